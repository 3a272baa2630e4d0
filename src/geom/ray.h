/* Which rays can hit anything. */
#pragma once

#include "simd/quad.h"

#include <raygrove.h>

#include <float.h>

RGI_INLINE bool rgi_ray_is_valid(const rg_ray *ray) {
  quad origin = q_abs(q_load(ray->origin)), direction = q_abs(q_load(ray->direction));
  unsigned in_range =
      q_bits((origin <= RG_MAX_COORDINATE) & (direction <= FLT_MAX) & (q_largest(direction) > 0));
  return ((in_range & 7) == 7) & (ray->tmin <= ray->tmax);
}
