/* Collects a mesh's polygons as triangles, in the file's order: n corners give n - 2. */
#pragma once

#include "base/vector.h"
#include "io/scene.h"

/* Of a concave polygon. Convex ones have no limit. */
#define RGI_MAX_CONCAVE_CORNERS 65536u

/* A zeroed one is empty. Polygons are fans until rgi_faces_finish, as vertices may come later. */
typedef struct {
  rgi_array triangles; /* of uint32_t[3] */
  rgi_array polygons;  /* where those with over three corners lie */
} rgi_faces;

/* Appends to an array of uint32_t[3] the fan around the first of `count` >= 3 corners. */
static inline bool rgi_add_fan(rgi_array *triangles, const uint32_t *corners, size_t count) {
  uint32_t *triangle = rgi_array_add(triangles, count - 2, sizeof(uint32_t[3]));
  for (size_t i = 2; triangle && i < count; i++, triangle += 3) {
    triangle[0] = corners[0];
    triangle[1] = corners[i - 1];
    triangle[2] = corners[i];
  }
  return triangle != NULL;
}

/* Along the triangle's normal, and twice as long as its area. */
static inline vec3 rgi_doubled_area(const double *vertices, const uint32_t triangle[3]) {
  vec3 first = vec_of(vertices + 3 * (size_t)triangle[0]);
  return vec_cross(vec_sub(vec_of(vertices + 3 * (size_t)triangle[1]), first),
                   vec_sub(vec_of(vertices + 3 * (size_t)triangle[2]), first));
}

rg_status rgi_faces_note_polygon(rgi_faces *faces, size_t corner_count);

/* Needs three corners or more. */
static inline rg_status rgi_faces_add(rgi_faces *faces, const uint32_t *corners, size_t count) {
  if (count > 3 || faces->triangles.count == RG_MAX_PRIMITIVES) {
    rg_status status = rgi_faces_note_polygon(faces, count);
    if (status) return status;
  }
  return rgi_add_fan(&faces->triangles, corners, count) ? RG_OK : RG_ERROR_MEMORY;
}

/* Cuts the concave polygons properly and moves the triangles into `mesh`, whose vertices must be
 * there and cover every index. */
rg_status rgi_faces_finish(rgi_faces *faces, rg_scene_mesh *mesh);
void rgi_faces_free(rgi_faces *faces);
