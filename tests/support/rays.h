/* Generated rays. Each function fills `count` of them. */
#pragma once

#include "support/meshes.h"

/* From 0 to infinity. */
rg_ray make_ray(float x, float y, float z, float dx, float dy, float dz);
/* At `from` for t = 0 and, but for rounding, at `to` for t = 1. It runs on without end. */
rg_ray ray_through(const float from[3], const float to[3]);

/* A point in the box grown by `margin` times its longest side. */
void random_in_box(test_random *random, rg_box box, float margin, float point[3]);
/* A corner of a triangle, or a rounded point on one of its edges. */
void random_on_seam(test_random *random, const test_mesh *mesh, float point[3]);

/* From in and around the mesh: a mixture of aimless rays, rays at its triangles, vertices and
 * edges, rays along the axes, rays that start on it, and rays with a limited range. */
void mixed_rays(rg_ray *rays, size_t count, const test_mesh *mesh, test_random *random);

typedef struct {
  float eye[3], target[3];
  float spread;  /* the picture's half width at distance 1 */
  bool parallel; /* an orthographic view of what the pinhole sees at the target */
} test_camera;

/* A square picture of side * side rays, in square tiles whose width divides `side`. With
 * tile == side it comes in scanlines. */
void camera_rays(rg_ray *rays, size_t side, size_t tile, test_camera camera);

/* Bit for bit. */
bool same_hits(const rg_hit *a, const rg_hit *b, size_t count);
/* These print to standard error, exactly. */
void print_ray(const rg_ray *rays, size_t index);
void print_difference(const rg_ray *rays, size_t index, rg_hit actual, rg_hit expected);
