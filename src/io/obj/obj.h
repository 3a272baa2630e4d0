/* An OBJ file as read, before it becomes a mesh. */
#pragma once

#include "io/faces.h"
#include "io/obj/wavefront.h"

/* The parts of a corner, v/vt/vn. */
enum { RGI_OBJ_POSITION, RGI_OBJ_UV, RGI_OBJ_NORMAL, RGI_OBJ_PARTS };

typedef struct {
  char *name;
  size_t first_triangle;
} rgi_material_run;

typedef struct {
  rgi_array values[RGI_OBJ_PARTS]; /* of double[3], float[2] and float[3] */
  rgi_array colors;                /* of float[4], up to the last vertex that has one */
  rgi_faces faces;
  /* Beside faces.triangles, up to the last that has any: indices from 1, or 0 for none. */
  rgi_array corners[RGI_OBJ_PARTS];
  rgi_array runs;
  rgi_material_library library;
} rgi_obj_file;

/* Takes what it can use of `file`, whose indices are in range. */
rg_status rgi_add_obj_mesh(rgi_loader *loader, rgi_obj_file *file);

/* Makes the emitters that are ceiling panels one-sided. `mesh` has triangle_materials. */
void rgi_orient_lamps(rgi_loader *loader, const rg_scene_mesh *mesh);
