/* Where to put a structure's origin, so that coordinates given in double keep their precision. */
#pragma once

#include <stddef.h>

/* Zero on each axis where floats lose nothing by it; otherwise a round number among the points.
 * Each of the `count` points is three doubles, `stride` bytes after the one before. */
void rgi_choose_origin(const void *points, size_t count, size_t stride, double origin[3]);
