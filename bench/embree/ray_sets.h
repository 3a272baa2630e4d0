/* The rays that applications trace. */
#pragma once

#include "support/scenes.h"

typedef enum {
  CAMERA_TILES,     /* a pinhole view in tiles of 4x4 pixels, which suit packets best */
  CAMERA_SCANLINES, /* the same view, row by row */
  PARALLEL,         /* an orthographic view, row by row: sunlight or a scanner */
  DIFFUSE,          /* the second cosine-weighted bounce of the camera's rays */
  SHADOW,           /* from the first bounce's hits to random points; any hit */
  TO_LIGHT,         /* from the camera's hits to one point; any hit */
  RANDOM            /* from among the geometry, in any direction */
} ray_kind;

/* side * side rays, which the caller frees. `accel` is the scene's structure. */
rg_ray *make_ray_set(const bench_scene *scene, const rg_accel *accel, ray_kind kind, size_t side);
