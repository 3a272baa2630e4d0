/* Where to put a structure's origin, so that coordinates given in double keep their precision. */
#pragma once

#include "base/compiler.h"

#include <raygrove.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { RGI_ORIGIN_SAMPLES = 127 };

static inline double rgi_coordinate(const void *points, size_t index, size_t stride, int axis) {
  double value;
  memcpy(&value, (const char *)points + index * stride + (size_t)axis * sizeof value, sizeof value);
  return value;
}

static inline int rgi_compare_doubles(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median of a sample, so that a stray vertex far away does not draw the origin after it. */
static inline double rgi_origin_on_axis(const void *points, size_t count, size_t stride, int axis) {
  double sample[RGI_ORIGIN_SAMPLES];
  size_t wanted = RGI_MIN(count, RGI_ORIGIN_SAMPLES), taken = 0;
  for (size_t i = 0; i < wanted; i++) {
    sample[taken] = rgi_coordinate(points, i * count / wanted, stride, axis);
    taken += fabs(sample[taken]) <= RG_MAX_COORDINATE;
  }
  if (!taken) return 0;
  qsort(sample, taken, sizeof *sample, rgi_compare_doubles);
  double median = sample[taken / 2], spread = sample[taken - 1 - taken / 8] - sample[taken / 8];
  if (fabs(median) <= 4 * spread) return 0;
  /* A float, so that float rays nearby can subtract it without rounding. */
  return (float)median;
}

static inline bool rgi_floats_hold(const void *points, size_t count, size_t stride) {
  for (size_t i = 0; i < count; i++)
    for (int axis = 0; axis < 3; axis++) {
      double value = rgi_coordinate(points, i, stride, axis);
      if (fabs(value) <= RG_MAX_COORDINATE && (float)value != value) return false;
    }
  return true;
}

/* Zero on each axis where floats lose nothing by it; otherwise a round number among the points.
 * Each of the `count` points is three doubles, `stride` bytes after the one before. */
static inline void rgi_choose_origin(const void *points, size_t count, size_t stride,
                                     double origin[3]) {
  bool exact = rgi_floats_hold(points, count, stride);
  for (int axis = 0; axis < 3; axis++)
    origin[axis] = exact ? 0 : rgi_origin_on_axis(points, count, stride, axis);
}
