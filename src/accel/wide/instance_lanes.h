/* How item.c moves a ray into an instance, to the bit, with a ray and an instance in each lane. */
#pragma once

#include "accel/crossing_lanes.h"
#include "accel/item.h"
#include "accel/wide/ray_lanes.h"

_Static_assert(offsetof(rgi_instance, anchor) == sizeof(double[9]),
               "an instance begins with its inverse and its anchor");

/* Sets the rows `rounded` and `remainder` from the two halves of the lanes. */
RGI_INLINE void rgi_round_lanes(vdouble lower, vdouble upper, vfloat *rounded, vfloat *remainder) {
  *rounded = v_narrow(lower, upper);
  *remainder = v_narrow(lower - vd_widen(*rounded, 0), upper - vd_widen(*rounded, 1));
}

/* Moves the rays and their remainders into the instances' spaces. */
RGI_INLINE void rgi_lanes_into_instances(char *const instances[RGI_WIDTH], rgi_ray_lanes *rays,
                                         rgi_remainder_lanes *remainders) {
  vdouble origin[2][3], direction[2][3];
  RGI_UNROLL
  for (int half = 0; half < 2; half++) {
    vdouble numbers[12], offset[3], along[3];
    RGI_UNROLL
    for (size_t i = 0; i < 12; i += 2)
      vd_load_columns(instances + (ptrdiff_t)half * RGI_HALF, i * sizeof(double), numbers + i);
    RGI_UNROLL
    for (int k = 0; k < 3; k++) {
      offset[k] =
          vd_widen(rays->origin[k], half) + vd_widen(remainders->origin[k], half) - numbers[9 + k];
      along[k] = vd_widen(rays->direction[k], half) + vd_widen(remainders->direction[k], half);
    }
    RGI_UNROLL
    for (size_t k = 0; k < 3; k++) {
      origin[half][k] = vd_dot(numbers + 3 * k, offset);
      direction[half][k] = vd_dot(numbers + 3 * k, along);
    }
  }
  RGI_UNROLL
  for (int k = 0; k < 3; k++) {
    rgi_round_lanes(origin[0][k], origin[1][k], rays->origin + k, remainders->origin + k);
    rgi_round_lanes(direction[0][k], direction[1][k], rays->direction + k,
                    remainders->direction + k);
  }
  vfloat reach[4];
  v_load_columns(instances, offsetof(rgi_instance, rounding_reach), reach);
  vmask is_rounded = v_less_equal(rgi_largest_lanes(rays->origin), reach[0]);
  RGI_UNROLL
  for (int k = 0; k < 3; k++)
    remainders->origin[k] = v_select(is_rounded, v_splat(0), remainders->origin[k]);
}
