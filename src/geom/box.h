/* Axis-aligned boxes. The fourth lanes are ignored. */
#pragma once

#include "simd/quad.h"

#include <math.h>
#include <stdbool.h>

typedef struct {
  quad lo, hi;
} rgi_box;

RGI_INLINE rgi_box rgi_empty_box(void) { return (rgi_box){q_splat(INFINITY), q_splat(-INFINITY)}; }
RGI_INLINE bool rgi_box_is_empty(rgi_box box) { return (q_bits(box.lo <= box.hi) & 7) != 7; }

RGI_INLINE rgi_box rgi_box_union(rgi_box a, rgi_box b) {
  return (rgi_box){q_min(a.lo, b.lo), q_max(a.hi, b.hi)};
}

RGI_INLINE rgi_box rgi_box_intersection(rgi_box a, rgi_box b) {
  return (rgi_box){q_max(a.lo, b.lo), q_min(a.hi, b.hi)};
}

RGI_INLINE rgi_box rgi_box_with_point(rgi_box box, quad point) {
  return rgi_box_union(box, (rgi_box){point, point});
}

/* In double, where a cost can neither overflow nor underflow at any scale. */
RGI_INLINE double rgi_half_area(rgi_box box) {
  quad size = box.hi - box.lo;
  return (double)size[0] * size[1] + (double)size[1] * size[2] + (double)size[2] * size[0];
}

RGI_INLINE int rgi_longest_axis(quad size) {
  int axis = size[1] > size[0];
  return size[2] > size[axis] ? 2 : axis;
}

/* The nearest float at or below, and at or above, a double. */
RGI_INLINE float rgi_round_down(double value) {
  float rounded = (float)value;
  return rounded > value ? nextafterf(rounded, -INFINITY) : rounded;
}
RGI_INLINE float rgi_round_up(double value) { return -rgi_round_down(-value); }

/* The largest magnitude of its coordinates; 0 if it is empty. */
RGI_INLINE float rgi_reach_of(rgi_box box) {
  return q_largest(q_max(q_max(-box.lo, box.hi), q_splat(0)))[0];
}
