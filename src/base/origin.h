/* Where to put a structure's origin, so that coordinates given in double keep their precision, and
 * whether floats about it are fine enough. */
#pragma once

#include "base/compiler.h"

#include <raygrove.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { RGI_ORIGIN_SAMPLES = 127 };

/* Floats stand for doubles only if they move them by no more than this: of a unit, which is two
 * millimetres on a map, and twice as much of a triangle. */
#define RGI_TOLERANCE 0x1p-9

/* Each of the `count` points is three doubles, `stride` bytes after the one before. */
typedef struct {
  const void *first;
  size_t count, stride;
  const uint32_t *used; /* the indices of those that matter; null: all */
  size_t used_count;
} rgi_point_set;

static inline double rgi_coordinate(const rgi_point_set *points, size_t index, int axis) {
  double value;
  memcpy(&value, (const char *)points->first + index * points->stride + (size_t)axis * sizeof value,
         sizeof value);
  return value;
}

static inline int rgi_compare_doubles(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median of a sample, so that a stray vertex far away does not draw the origin after it. It is
 * a float, so that float rays nearby can subtract it without rounding. */
static inline double rgi_middle_on_axis(const rgi_point_set *points, int axis, double *spread) {
  double sample[RGI_ORIGIN_SAMPLES];
  size_t count = points->used ? points->used_count : points->count;
  size_t wanted = RGI_MIN(count, RGI_ORIGIN_SAMPLES), taken = 0;
  for (size_t i = 0; i < wanted; i++) {
    size_t place = i * count / wanted;
    sample[taken] = rgi_coordinate(points, points->used ? points->used[place] : place, axis);
    taken += fabs(sample[taken]) <= RG_MAX_COORDINATE;
  }
  *spread = 0;
  if (!taken) return 0;
  qsort(sample, taken, sizeof *sample, rgi_compare_doubles);
  *spread = sample[taken - 1 - taken / 8] - sample[taken / 8];
  return (float)sample[taken / 2];
}

static inline bool rgi_floats_hold(const rgi_point_set *points, const double origin[3]) {
  for (size_t i = 0; i < points->count; i++)
    for (int axis = 0; axis < 3; axis++) {
      double value = rgi_coordinate(points, i, axis) - origin[axis];
      if (fabs(value) <= RG_MAX_COORDINATE && (float)value != value) return false;
    }
  return true;
}

/* A point among the points on each axis where they lie far from zero, and zero on the others.
 *
 * Points that floats hold keep the origin that they would have as floats, and so the same results.
 * The exception is round map coordinates, where the rays still need the precision. */
static inline void rgi_choose_origin(const rgi_point_set *points, double origin[3]) {
  const double zero[3] = {0};
  double middle[3], spread[3];
  for (int axis = 0; axis < 3; axis++)
    middle[axis] = rgi_middle_on_axis(points, axis, spread + axis);
  bool exact = rgi_floats_hold(points, zero), moved = false;
  double on_a_map = fmax(16 * fmax(fmax(spread[0], spread[1]), spread[2]), 4096);
  for (int axis = 0; axis < 3; axis++) {
    origin[axis] = fabs(middle[axis]) > (exact ? on_a_map : 4 * spread[axis]) ? middle[axis] : 0;
    moved |= origin[axis] != 0;
  }
  if (exact && moved && !rgi_floats_hold(points, origin)) memcpy(origin, zero, sizeof zero);
}

/* The rest takes the points as the corners of triangles. */
static inline double rgi_corner_coordinate(const rgi_point_set *points, size_t corner, int axis) {
  return rgi_coordinate(points, points->used ? points->used[corner] : corner, axis);
}

/* Zero for a coordinate that has its triangle skipped. */
static inline double rgi_remainder(double value) {
  return fabs(value) <= RG_MAX_COORDINATE ? value - (float)value : 0;
}

/* Zero instead of NaN. */
static inline double rgi_triangle_size(const rgi_point_set *points, size_t triangle) {
  double size = 0;
  for (int axis = 0; axis < 3; axis++)
    for (size_t i = 1; i < 3; i++) {
      double side = fabs(rgi_corner_coordinate(points, 3 * triangle + i, axis) -
                         rgi_corner_coordinate(points, 3 * triangle, axis));
      size = side > size ? side : size;
    }
  return size;
}

static inline double rgi_usual_triangle_size(const rgi_point_set *points) {
  double sample[RGI_ORIGIN_SAMPLES];
  size_t count = points->used_count / 3, taken = RGI_MIN(count, RGI_ORIGIN_SAMPLES);
  for (size_t i = 0; i < taken; i++) sample[i] = rgi_triangle_size(points, i * count / taken);
  qsort(sample, taken, sizeof *sample, rgi_compare_doubles);
  return taken ? sample[taken / 2] : 0;
}

typedef enum { RGI_FLOATS_HOLD, RGI_FLOATS_SUFFICE, RGI_FLOATS_FALL_SHORT } rgi_fit;

/* A triangle counts as no smaller than the usual one, since scans are full of specks. */
static inline rgi_fit rgi_fit_of_floats(const rgi_point_set *points, const double origin[3]) {
  double worst = 0;
  for (size_t i = 0; i < points->count; i++)
    for (int axis = 0; axis < 3; axis++) {
      double moved = fabs(rgi_remainder(rgi_coordinate(points, i, axis) - origin[axis]));
      worst = RGI_MAX(worst, moved);
    }
  if (worst == 0) return RGI_FLOATS_HOLD;
  double harmless = RGI_TOLERANCE * fmin(2 * rgi_usual_triangle_size(points), 1);
  for (size_t corner = 0; worst > harmless && corner < points->used_count; corner++)
    for (int axis = 0; axis < 3; axis++) {
      double moved =
          fabs(rgi_remainder(rgi_corner_coordinate(points, corner, axis) - origin[axis]));
      if (moved > harmless &&
          moved > RGI_TOLERANCE * fmin(2 * rgi_triangle_size(points, corner / 3), 1))
        return RGI_FLOATS_FALL_SHORT;
    }
  return RGI_FLOATS_SUFFICE;
}
