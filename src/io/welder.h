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
/* Moves the triangles of `part` to the end of the welder's. `part` starts afresh in its memory. */
rg_status rgi_welder_append(rgi_welder *welder, rgi_welder *part);
/* Moves the arrays into the result, and frees the rest. */
rg_scene_mesh rgi_welder_finish(rgi_welder *welder);
void rgi_welder_free(rgi_welder *welder);
