/* Shares the vertices of a triangle soup as it arrives. It remembers only recent positions, which
 * finds most repeats in real files without leaving the cache. */
#pragma once

#include "io/scene.h"

/* A zeroed one is empty. */
typedef struct {
  rgi_array vertices, triangles;
  struct rgi_recent_vertex *recent;
} rgi_welder;

/* Takes nine coordinates for each of `count` triangles. */
rg_status rgi_welder_add(rgi_welder *welder, const double *corners, size_t count);
/* Optional: makes room for the triangles to come. */
rg_status rgi_welder_expect(rgi_welder *welder, size_t count);
/* Moves the arrays into `mesh`, and frees the rest. */
void rgi_welder_finish(rgi_welder *welder, rg_scene_mesh *mesh);
