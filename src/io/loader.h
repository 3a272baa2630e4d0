/* The state of one rg_scene_load, and the services that all readers share. */
#pragma once

#include "base/extension.h"
#include "io/scene.h"
#include "io/stream.h"
#include "io/transform.h"

#include <limits.h>

typedef struct {
  rg_scene *scene;
  rg_scene earlier; /* the counts before this load */
  const char *path;
  bool geometry_only;
  rgi_stream stream;        /* open on `path`, and not empty */
  rgi_array image_requests; /* of rgi_image_request */
} rgi_loader;

/* The readers. Their messages need not name the file: rg_scene_load adds that. */
rg_status rgi_read_obj(rgi_loader *loader);
rg_status rgi_read_ply(rgi_loader *loader);
rg_status rgi_read_stl(rgi_loader *loader);
rg_status rgi_read_off(rgi_loader *loader);
rg_status rgi_read_gltf(rgi_loader *loader);
rg_status rgi_read_grove(rgi_loader *loader);
rg_status rgi_read_with_assimp(rgi_loader *loader);
bool rgi_assimp_reads(const char *extension);

/* Adds "PATH: ..." to the scene's warnings, once. */
rg_status rgi_warn(rgi_loader *loader, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Add a light or camera that is given in the coordinates which `map` takes to the world.
 * One that this makes degenerate is left out with a warning. */
rg_status rgi_place_light(rgi_loader *loader, const rg_scene_light *light,
                          const rgi_transform *map);
rg_status rgi_place_camera(rgi_loader *loader, const rg_scene_camera *camera,
                           const rgi_transform *map);

/* ---- paths.c */

/* Finds the regular file that `referrer` calls `name`, as written on any system. */
bool rgi_find_file(const char *referrer, const char *name, char found[PATH_MAX]);
/* Replaces control characters, so that a name from a file cannot steer a terminal. */
void rgi_make_printable(char *text);
/* Makes the error message start with `path`, and returns `status`. */
rg_status rgi_name_file(rg_status status, const char *path);

/* ---- textures.c. Images are decoded together, on all cores, when the reader has ended. */

typedef struct {
  char *name;  /* the file's path, where there are no bytes */
  void *bytes; /* of an embedded file */
  size_t size;
  uint32_t image;
  rg_status status;
  char message[512];
} rgi_image_request;

/* For rg_texture.channel until then: alpha where the image has any, else red. */
#define RGI_ALPHA_OR_GREY 2

/* Sets *image; to RG_NONE, with a warning, where the file is missing. */
rg_status rgi_request_image_file(rgi_loader *loader, const char *referrer, const char *name,
                                 uint32_t *image);
/* The same for the bytes of an image file, which it copies, or without bytes for a found path. */
rg_status rgi_request_image(rgi_loader *loader, const char *name, const void *bytes, size_t size,
                            uint32_t *image);
/* An image that cannot be decoded is a warning, and its textures are dropped. */
rg_status rgi_finish_images(rgi_loader *loader);
void rgi_free_image_requests(rgi_loader *loader);

/* ---- materials.c */

/* What MTL and the formats of its age say about a surface. */
typedef struct {
  float specular[3], shininess; /* Phong's colour and exponent */
  float filter[3];              /* of transmitted light */
  bool mirror, glass;
} rgi_phong;

/* Completes a material whose base colour is the diffuse one. */
void rgi_convert_phong(const rgi_phong *phong, rg_material *material);
/* Brings every value into its range. */
void rgi_clamp_material(rg_material *material);
/* For UVs whose v ran up the image: scales and offsets them as they were in the file. */
void rgi_scale_upward_texture(rg_texture *texture, const double scale[2], const double offset[2]);
float rgi_srgb_to_linear(float value);
/* Takes a mesh's colours, if it has any, as sRGB from 0 to 1 or from 0 to 255, which they are in
 * OBJ, PLY and their like. Puts white under them where the mesh has no material. */
rg_status rgi_show_colors(rg_scene *scene, rg_scene_mesh *mesh);
/* The white diffuse material under vertex colours, for a mesh that has no other. */
rg_status rgi_add_white_material(rg_scene *scene, uint32_t *index);
