/* The vector half of the triangle test: in float, which of a cluster's triangles a ray's line may
 * cross. It never drops one that crossing.h accepts, so its own rounding reaches no result.
 *
 * With u = 2^-24, a triangle of extent e that is crossed at depth z has sheared coordinates below
 * 2e, each wrong by at most d = u (5 (z + e) + 4e). Its edge functions are then wrong by at most
 * 8ed + 2d^2 + 16ue^2, which is below 64 u^2 z^2 + 48uez + 96ue^2.
 *
 * Leaving out the remainders of the corners and of a ray from o raises d to u (9z + 15e + 4|o|),
 * and may hide u (z + |o|) of e. The same bound covers that at a depth of 3 (z + e) + 1.5|o|. */
#pragma once

#include "accel/cluster.h"
#include "accel/crossing.h"
#include "simd/simd.h"

RGI_INLINE vfloat rgi_filter_error(const rgi_cluster *cluster, vfloat depth) {
  vfloat slope = v_madd(depth, v_splat(0x1p-42f), v_splat(cluster->error_slope));
  return v_madd(slope, depth, v_splat(cluster->error_floor));
}

/* Whether edge functions that may be wrong by `error` could all have one sign. */
RGI_INLINE vmask rgi_may_be_inside(const vfloat weight[3], vfloat error) {
  vfloat outside =
      v_min(-v_min3(weight[0], weight[1], weight[2]), v_max3(weight[0], weight[1], weight[2]));
  return v_less_equal(outside, error);
}

RGI_INLINE void rgi_edge_functions(const vfloat x[3], const vfloat y[3], vfloat weight[3]) {
  RGI_UNROLL
  for (int k = 0; k < 3; k++) {
    weight[k] = v_msub(x[(k + 2) % 3], y[(k + 1) % 3], y[(k + 2) % 3] * x[(k + 1) % 3]);
  }
}

/* A bit for each candidate triangle. */
RGI_INLINE unsigned rgi_filter_cluster(const rgi_cluster *cluster, const rgi_frame *frame,
                                       bool has_remainders) {
  vfloat origin[4], relative[3], x[3], y[3], weight[3];
  v_splat_four(frame->origin, origin);
  RGI_UNROLL
  for (int k = 0; k < 3; k++) {
    relative[k] = v_load(rgi_cluster_row(cluster, frame->axis[k])) - origin[k];
  }
  vfloat sheared_x = v_nmadd(relative[2], origin[3], relative[0]);
  vfloat sheared_y = v_nmadd(relative[2], v_splat(frame->shear_y), relative[1]);
  vuint slots = vu_load_u16(rgi_cluster_slots(cluster));
  RGI_UNROLL
  for (int k = 0; k < 3; k++) {
    x[k] = v_permute(sheared_x, slots >> 4 * k);
    y[k] = v_permute(sheared_y, slots >> 4 * k);
  }
  rgi_edge_functions(x, y, weight);
  vfloat depth = v_abs(v_permute(relative[2], slots));
  if (has_remainders) {
    float reach = q_largest(q_abs(q_load(frame->origin)))[0];
    depth = v_madd(depth, v_splat(3),
                   v_splat(cluster->error_slope * (3 / RGI_ERROR_SLOPE) + 1.5f * reach));
  }
  vfloat error = rgi_filter_error(cluster, depth);
  return m_bits(rgi_may_be_inside(weight, error)) & ((1U << cluster->triangle_count) - 1);
}
