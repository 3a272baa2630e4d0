/* geom/turn.h with a point or a box in each lane. */
#pragma once

#include "geom/turn.h"
#include "simd/simd.h"

typedef struct {
  vfloat columns[3][4];
} rgi_turn_lanes;

RGI_INLINE rgi_turn_lanes rgi_splat_turn(const rgi_turn *turn) {
  rgi_turn_lanes lanes;
  RGI_UNROLL
  for (int k = 0; k < 3; k++) v_splat_four(turn->columns + k, lanes.columns[k]);
  return lanes;
}

RGI_INLINE void rgi_turn_vectors(const rgi_turn_lanes *turns, vfloat xyz[3]) {
  const vfloat x = xyz[0], y = xyz[1], z = xyz[2];
  RGI_UNROLL
  for (int k = 0; k < 3; k++) {
    xyz[k] =
        v_madd(turns->columns[2][k], z, v_madd(turns->columns[1][k], y, turns->columns[0][k] * x));
  }
}

RGI_INLINE void rgi_turn_points(const rgi_turn *turn, quad center, vfloat xyz[3]) {
  const rgi_turn_lanes turns = rgi_splat_turn(turn);
  RGI_UNROLL
  for (int k = 0; k < 3; k++) xyz[k] -= center[k];
  rgi_turn_vectors(&turns, xyz);
}

/* Replaces turned boxes by those around them along the world's axes. Empty ones become NaN. */
RGI_INLINE void rgi_turn_boxes_back(const rgi_turn *turn, vfloat lo[3], vfloat hi[3]) {
  vfloat middle[3], half[3];
  RGI_UNROLL
  for (int k = 0; k < 3; k++) {
    middle[k] = (lo[k] + hi[k]) * 0.5f;
    half[k] = hi[k] - middle[k];
  }
  RGI_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    vfloat weights[4], place = v_splat(0), reach = v_splat(0);
    v_splat_four(turn->columns + axis, weights);
    RGI_UNROLL
    for (int k = 0; k < 3; k++) {
      place = v_madd(weights[k], middle[k], place);
      reach = v_madd(v_abs(weights[k]), half[k], reach);
    }
    lo[axis] = place - reach;
    hi[axis] = place + reach;
  }
}
