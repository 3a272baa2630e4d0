/* Generated meshes. Start from `test_mesh mesh = {0};`; each mesh_add_ call appends to it.
 * Closed shapes face outward. The same calls give the same bits on every platform. */
#pragma once

#include "support/random.h"

#include <raygrove.h>

typedef struct {
  float *vertices; /* with room after the last one, which Embree reads */
  uint32_t *indices;
  size_t vertex_count, triangle_count;
  size_t vertex_capacity, triangle_capacity;
} test_mesh;

/* Valid until the mesh changes. */
rg_mesh mesh_view(const test_mesh *mesh);
const float *mesh_corner(const test_mesh *mesh, size_t triangle, size_t corner);
/* Of the corners that the library accepts; [-1, 1]^3 if there are none. */
rg_box mesh_bounds(const test_mesh *mesh);
void mesh_free(test_mesh *mesh);

uint32_t mesh_add_vertex(test_mesh *mesh, float x, float y, float z);
void mesh_add_face(test_mesh *mesh, uint32_t a, uint32_t b, uint32_t c);
/* Three new vertices and their triangle. */
void mesh_add_triangle(test_mesh *mesh, const float corners[9]);
/* A copy of `part`. `transform` holds three rows of four, and may be null. */
void mesh_add_mesh(test_mesh *mesh, const test_mesh *part, const double *transform);

/* Closed: 12 triangles. */
void mesh_add_box(test_mesh *mesh, rg_box box);
/* Closed: 8 * detail^2 triangles around the origin, each vertex at a radius of 1 +- roughness.
 * With no roughness it is convex, and `random` may be null. */
void mesh_add_sphere(test_mesh *mesh, unsigned detail, float roughness, test_random *random);
/* Closed: 64 * detail^2 triangles around the z axis, with radii 1 and 0.4. */
void mesh_add_torus(test_mesh *mesh, unsigned detail);
/* 2 * cells^2 triangles over the integer points from (0, 0) to (cells, cells), facing +z. */
void mesh_add_height_field(test_mesh *mesh, unsigned cells,
                           float (*height)(unsigned x, unsigned y));
/* Unconnected triangles in [-1, 1]^3, whose sizes spread over the octaves between the two given. */
void mesh_add_soup(test_mesh *mesh, size_t count, float smallest, float largest,
                   test_random *random);

void transform_point(const double *transform, const float from[3], float to[3]);
void mesh_transform(test_mesh *mesh, const double *transform);
/* Scales, then moves by `offset` along every axis. */
void mesh_scale(test_mesh *mesh, double scale, double offset);
/* Puts the triangles in random order. */
void mesh_shuffle(test_mesh *mesh, test_random *random);
/* Gives each triangle three vertices of its own, in order, as an STL file does. */
void mesh_unshare(test_mesh *mesh);
