/* The test of crossing.h with a ray and a triangle in each lane. */
#pragma once

#include "accel/crossing.h"
#include "simd/simd.h"

RGI_DEFINE_CROSSING(rgi_projections, vdouble, vd_min, vd_max, vd_abs)

typedef struct {
  vfloat t, u, v;
  unsigned hit, in_doubt, front; /* a bit for each lane; those in doubt are not among the hits */
} rgi_crossings;

typedef struct {
  vfloat origin[4], direction[4];
} rgi_remainder_lanes;

/* Coordinate k of corner i is corners[i][k]. All are in the axes of each lane's frame.
 * Either kind of remainders may be null. */
RGI_INLINE rgi_crossings rgi_cross_lanes(vfloat corners[3][3], const vfloat origin[3],
                                         const vfloat direction[3],
                                         const rgi_remainder_lanes *remainders,
                                         vfloat corner_remainders[3][3]) {
  rgi_crossings found = {0};
  vdouble tuv[2][3];
  RGI_UNROLL
  for (int half = 0; half < 2; half++) {
    vdouble relative[3][3], along[3];
    RGI_UNROLL
    for (int k = 0; k < 3; k++) {
      vdouble start = vd_widen(origin[k], half);
      along[k] = vd_widen(direction[k], half);
      if (remainders) {
        start += vd_widen(remainders->origin[k], half);
        along[k] += vd_widen(remainders->direction[k], half);
      }
      RGI_UNROLL
      for (int i = 0; i < 3; i++) {
        relative[i][k] = vd_widen(corners[i][k], half);
        if (corner_remainders) relative[i][k] += vd_widen(corner_remainders[i][k], half);
        relative[i][k] -= start;
      }
    }
    rgi_projections projected = rgi_projections_project(relative, along);
    vdouble facing = rgi_projections_locate(&projected, along[2], tuv[half]);
    unsigned clear = vd_less_bits(projected.doubt, vd_abs(projected.depth));
    found.hit |= vd_less_bits(projected.doubt, projected.depth) << half * RGI_HALF;
    found.in_doubt |= (~clear & ((1U << RGI_HALF) - 1)) << half * RGI_HALF;
    found.front |= vd_less_bits(vd_splat(0), facing) << half * RGI_HALF;
  }
  found.t = v_narrow(tuv[0][0], tuv[1][0]) + 0.0f;
  found.u = v_narrow(tuv[0][1], tuv[1][1]);
  found.v = v_narrow(tuv[0][2], tuv[1][2]);
  return found;
}
