/* A beam against a cluster, before the exact test: first its bounds against all triangles at
 * once, then each survivor against all rays at once.
 */
#pragma once

#include "accel/cluster_filter.h"

#include "accel/wide/beam.h"

RGI_INLINE vfloat rgi_beam_row(const rgi_beam *beam, const rgi_cluster *cluster, int k) {
  return v_load(rgi_cluster_row(cluster, (uint32_t)beam->axis[k]));
}

/* A bit for each triangle that is not wholly beyond one of the beam's six sides. */
RGI_INLINE unsigned rgi_cull_cluster(const rgi_beam *beam, const rgi_cluster *cluster) {
  vfloat anchor[4], mirror[4], lower[4], upper[4], moved[3];
  v_splat_four(&beam->anchor, anchor);
  v_splat_four(&beam->mirror, mirror);
  v_splat_four(&beam->lower, lower);
  v_splat_four(&beam->upper, upper);
  RGI_UNROLL
  for (int k = 0; k < 3; k++) moved[k] = (rgi_beam_row(beam, cluster, k) - anchor[k]) * mirror[k];
  vfloat most_depth = moved[2] - lower[2], least_depth = moved[2] - upper[2];
  /* error_slope is well above the 2^-30 of its size by which a hit may lie off a triangle. */
  vfloat margin = v_madd(v_abs(most_depth), v_splat(0x1p-19f), v_splat(cluster->error_slope));
  /* The sign of each of these tells that a vertex is beyond one side. */
  vuint beyond = (vuint)(most_depth + margin) >> 31 |
                 (vuint)(beam->farthest - least_depth + margin) >> 31 << 1;
  RGI_UNROLL
  for (int k = 0; k < 2; k++) {
    vfloat below = v_nmadd(least_depth, v_splat(beam->lower_slope[k]), moved[k] - lower[k]);
    vfloat above = v_madd(most_depth, v_splat(beam->upper_slope[k]), upper[k] - moved[k]);
    beyond |= (vuint)(below + margin) >> 31 << (2 + k) | (vuint)(above + margin) >> 31 << (4 + k);
  }
  vuint slots = vu_load_u16(rgi_cluster_slots(cluster));
  beyond =
      vu_permute(beyond, slots) & vu_permute(beyond, slots >> 4) & vu_permute(beyond, slots >> 8);
  return m_bits(vu_equal(beyond, vu_splat(0))) & ((1U << cluster->triangle_count) - 1);
}

/* The filter of cluster_filter.h, with a ray in each lane. Gives each ray a bit for each triangle
 * that it may cross. */
RGI_INLINE void rgi_filter_beam(const rgi_beam *beam, const rgi_cluster *cluster,
                                unsigned triangles, vuint candidates[RGI_BEAM_VECTORS],
                                bool one_origin) {
  float corners[3][3][RGI_WIDTH], errors[RGI_WIDTH], nearest[RGI_WIDTH];
  vuint slots = vu_load_u16(rgi_cluster_slots(cluster));
  RGI_UNROLL
  for (int k = 0; k < 3; k++) {
    vfloat row = rgi_beam_row(beam, cluster, k) - beam->anchor[k];
    RGI_UNROLL
    for (int i = 0; i < 3; i++) v_store(corners[i][k], v_permute(row, slots >> 4 * i));
  }
  v_store(errors, rgi_filter_error(cluster, v_abs(v_load(corners[0][2])) + 4 * beam->spread));
  vfloat mirror = v_splat(beam->mirror[2]), needed[RGI_BEAM_VECTORS];
  vfloat depth = v_min3(v_load(corners[0][2]) * mirror, v_load(corners[1][2]) * mirror,
                        v_load(corners[2][2]) * mirror) -
                 beam->upper[2];
  v_store(nearest, v_max(depth * (1 - 0x1p-19f) - cluster->error_slope, v_splat(0)));
  RGI_UNROLL
  for (int k = 0; k < RGI_BEAM_VECTORS; k++) {
    candidates[k] = vu_splat(0);
    needed[k] = rgi_needed_depths(beam->rays + k);
  }
  for (; triangles; triangles &= triangles - 1) {
    size_t lane = (size_t)__builtin_ctz(triangles);
    vuint bit = vu_splat(triangles & -triangles);
    RGI_UNROLL
    for (int k = 0; k < RGI_BEAM_VECTORS; k++) {
      const rgi_beam_rays *rays = beam->rays + k;
      vfloat flat[2][3], weight[3];
      RGI_UNROLL
      for (int side = 0; side < 2; side++) RGI_UNROLL
      for (int i = 0; i < 3; i++) {
        vfloat across = v_splat(corners[i][side][lane]);
        if (!one_origin) across -= rays->sideways[side];
        flat[side][i] =
            v_nmadd(v_splat(corners[i][2][lane]), rays->probes.frames.shear[side], across);
      }
      rgi_edge_functions(flat[0], flat[1], weight);
      vmask possible = m_and(v_less_equal(v_splat(nearest[lane]), needed[k]),
                             rgi_may_be_inside(weight, v_splat(errors[lane])));
      candidates[k] = vu_select(possible, candidates[k] | bit, candidates[k]);
    }
  }
}
