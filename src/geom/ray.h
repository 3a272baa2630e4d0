/* Which rays can hit anything, and rays that are finer than floats. */
#pragma once

#include "base/vector.h"
#include "simd/quad.h"

#include <raygrove.h>

#include <float.h>

RGI_INLINE bool rgi_ray_is_valid(const rg_ray *ray) {
  quad origin = q_abs(q_load(ray->origin)), direction = q_abs(q_load(ray->direction));
  unsigned in_range =
      q_bits((origin <= RG_MAX_COORDINATE) & (direction <= FLT_MAX) & (q_largest(direction) > 0));
  return ((in_range & 7) == 7) & (ray->tmin <= ray->tmax);
}

/* What rounding a ray to floats left over. Structures are walked with the rounded ray, and hits are
 * decided on the sum of the two, which has 48 bits. */
typedef struct {
  quad origin, direction;
} rgi_ray_remainder;

typedef struct {
  vec3 origin, direction;
} rgi_line;

RGI_INLINE rgi_line rgi_line_of(const rg_ray *ray, rgi_ray_remainder remainder) {
  quad origin = remainder.origin, direction = remainder.direction;
  return (rgi_line){
      vec_add(vec_of_floats(ray->origin), (vec3){origin[0], origin[1], origin[2]}),
      vec_add(vec_of_floats(ray->direction), (vec3){direction[0], direction[1], direction[2]})};
}

/* Sets the ray's origin and direction. */
RGI_INLINE rgi_ray_remainder rgi_round_line(rgi_line line, rg_ray *ray) {
  vec_store_floats(ray->origin, line.origin);
  vec_store_floats(ray->direction, line.direction);
  vec3 origin = vec_sub(line.origin, vec_of_floats(ray->origin));
  vec3 direction = vec_sub(line.direction, vec_of_floats(ray->direction));
  return (rgi_ray_remainder){{(float)origin.x, (float)origin.y, (float)origin.z},
                             {(float)direction.x, (float)direction.y, (float)direction.z}};
}
