/* Angles and upright axes, for placing cameras and skies. */
#pragma once

#include "base/vector.h"

#include <raygrove.h>

#define RADIANS_PER_DEGREE (M_PI / 180)

static inline bool in_range(vec3 point) {
  return vec_is_finite(point) && vec_largest(vec_abs(point)) <= RG_MAX_COORDINATE;
}

/* Unit axes: `back` and `right` are +z and +x when `up` is +y. */
typedef struct {
  vec3 right, up, back;
} upright_axes;

static inline upright_axes axes_about(vec3 up) {
  up = vec_dot(up, up) > 0 ? vec_normalize(up) : (vec3){0, 1, 0};
  vec3 right = fabs(up.x) < 0.9 ? (vec3){1, 0, 0} : (vec3){0, 1, 0};
  right = vec_normalize(vec_along(right, -vec_dot(right, up), up));
  return (upright_axes){right, up, vec_cross(right, up)};
}
