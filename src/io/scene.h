/* What the readers need of a scene beyond its public calls. */
#pragma once

#include "io/array.h"

#include <raygrove_scene.h>

#define RGI_MAX_VERTICES ((size_t)3 * RG_MAX_PRIMITIVES)

enum { RGI_MESH_ARRAYS = 9 };

/* One of a mesh's arrays, so that code can treat them all alike. */
typedef struct {
  void **items;
  size_t count, item_size;
} rgi_mesh_array;

rg_status rgi_too_many_triangles(void);
void rgi_mesh_arrays(rg_scene_mesh *mesh, rgi_mesh_array arrays[RGI_MESH_ARRAYS]);
void rgi_mesh_free(rg_scene_mesh *mesh);

/* These take the arrays, also on failure, and leave their argument zeroed. */
rg_status rgi_scene_adopt_mesh(rg_scene *scene, rg_scene_mesh *mesh);
rg_status rgi_scene_adopt_image(rg_scene *scene, rg_image *image);
/* The same, and places the mesh once as it is. */
rg_status rgi_scene_adopt_placed_mesh(rg_scene *scene, rg_scene_mesh *mesh);

rg_status rgi_scene_add_warning(rg_scene *scene, const char *text);

/* As rg_scene_build. `about_zero` rounds a flat layout to floats about zero, wherever it lies. */
rg_status rgi_scene_build(const rg_scene *scene, rg_layout layout, bool about_zero,
                          const rg_build_options *options, rg_scene_accel *built);

/* As rg_scene_build in RG_LAYOUT_AUTO, in less memory: afterwards the scene can only be freed. */
rg_status rgi_scene_use_up(rg_scene *scene, const rg_build_options *options, rg_accel **accel);

/* Drops what was added since `earlier` was copied from the scene. */
void rgi_scene_roll_back(rg_scene *scene, const rg_scene *earlier);
