/* Points and directions in double. */
#pragma once

#include "base/compiler.h"

#include <math.h>
#include <stdbool.h>

typedef struct {
  double x, y, z;
} vec3;

RGI_INLINE vec3 vec_of(const double xyz[3]) { return (vec3){xyz[0], xyz[1], xyz[2]}; }
RGI_INLINE vec3 vec_of_floats(const float xyz[3]) { return (vec3){xyz[0], xyz[1], xyz[2]}; }
RGI_INLINE void vec_store(double xyz[3], vec3 a) {
  xyz[0] = a.x;
  xyz[1] = a.y;
  xyz[2] = a.z;
}

RGI_INLINE void vec_store_floats(float xyz[3], vec3 a) {
  xyz[0] = (float)a.x;
  xyz[1] = (float)a.y;
  xyz[2] = (float)a.z;
}

RGI_INLINE vec3 vec_add(vec3 a, vec3 b) { return (vec3){a.x + b.x, a.y + b.y, a.z + b.z}; }
RGI_INLINE vec3 vec_sub(vec3 a, vec3 b) { return (vec3){a.x - b.x, a.y - b.y, a.z - b.z}; }
RGI_INLINE vec3 vec_scale(vec3 a, double by) { return (vec3){a.x * by, a.y * by, a.z * by}; }
/* a + t * b */
RGI_INLINE vec3 vec_along(vec3 a, double t, vec3 b) { return vec_add(a, vec_scale(b, t)); }
RGI_INLINE vec3 vec_abs(vec3 a) { return (vec3){fabs(a.x), fabs(a.y), fabs(a.z)}; }
RGI_INLINE double vec_dot(vec3 a, vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
RGI_INLINE double vec_length(vec3 a) { return sqrt(vec_dot(a, a)); }
RGI_INLINE vec3 vec_cross(vec3 a, vec3 b) {
  return (vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

RGI_INLINE vec3 vec_min(vec3 a, vec3 b) {
  return (vec3){RGI_MIN(a.x, b.x), RGI_MIN(a.y, b.y), RGI_MIN(a.z, b.z)};
}

RGI_INLINE vec3 vec_max(vec3 a, vec3 b) {
  return (vec3){RGI_MAX(a.x, b.x), RGI_MAX(a.y, b.y), RGI_MAX(a.z, b.z)};
}

RGI_INLINE double vec_largest(vec3 a) {
  double xy = RGI_MAX(a.x, a.y);
  return RGI_MAX(xy, a.z);
}

RGI_INLINE bool vec_is_finite(vec3 a) { return isfinite(a.x) && isfinite(a.y) && isfinite(a.z); }

/* Zero stays zero. */
RGI_INLINE vec3 vec_normalize(vec3 a) {
  double length = vec_length(a);
  return length > 0 ? vec_scale(a, 1 / length) : a;
}

/* The linear part of an affine map. */
RGI_INLINE vec3 vec_by_affine(const double rows[3][4], vec3 a) {
  return (vec3){vec_dot(vec_of(rows[0]), a), vec_dot(vec_of(rows[1]), a),
                vec_dot(vec_of(rows[2]), a)};
}

RGI_INLINE vec3 vec_map_point(const double rows[3][4], vec3 a) {
  return vec_add(vec_by_affine(rows, a), (vec3){rows[0][3], rows[1][3], rows[2][3]});
}

RGI_INLINE double affine_determinant(const double rows[3][4]) {
  return vec_dot(vec_cross(vec_of(rows[0]), vec_of(rows[1])), vec_of(rows[2]));
}

RGI_INLINE vec3 vec_by_matrix(const double rows[3][3], vec3 a) {
  return (vec3){vec_dot(vec_of(rows[0]), a), vec_dot(vec_of(rows[1]), a),
                vec_dot(vec_of(rows[2]), a)};
}

RGI_INLINE vec3 vec_by_transpose(const double rows[3][3], vec3 a) {
  return vec_along(vec_along(vec_scale(vec_of(rows[0]), a.x), a.y, vec_of(rows[1])), a.z,
                   vec_of(rows[2]));
}
