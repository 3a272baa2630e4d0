/* A camera as the numbers that turn pixel coordinates into rays. */
#pragma once

#include "render/space.h"

#include <raygrove_render.h>

/* The ray through (x, y), in pixels from the top left, starts at origin[0] + x origin[1] +
 * y origin[2]. Its direction is formed likewise, and advances by 1 along the camera's axis. */
typedef struct {
  vec3 origin[3], direction[3];
  vec3 right, up;
} rgi_frustum;

/* Checks the camera and the size. */
rg_status rgi_frustum_of(const rg_scene_camera *camera, uint32_t width, uint32_t height,
                         rgi_frustum *frustum);

static inline vec3 at_pixel(const vec3 terms[3], double x, double y) {
  return vec_along(vec_along(terms[0], x, terms[1]), y, terms[2]);
}
