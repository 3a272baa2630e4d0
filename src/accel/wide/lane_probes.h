/* What probe.h does for one ray, for a vector of rays that meet a cluster together: plain closest
 * and any hits only. */
#pragma once

#include "accel/crossing_lanes.h"
#include "accel/probe.h"
#include "accel/wide/ray_lanes.h"

/* A ray that needs nothing more has a t of -infinity. */
typedef struct {
  rgi_frame_lanes frames;
  vfloat tmin, t, u, v;
  vuint primitive;
} rgi_lane_probes;

RGI_INLINE void rgi_start_lanes(rgi_lane_probes *probes, const rgi_ray_lanes *rays) {
  probes->frames = rgi_frame_lanes_of(rays);
  probes->tmin = v_max(rays->origin[3], v_splat(-FLT_MAX));
  probes->t = v_min(rays->direction[3], v_splat(FLT_MAX));
  probes->u = probes->v = v_splat(0);
  probes->primitive = vu_splat(RG_MISS);
}

RGI_INLINE void rgi_record_lanes(rgi_lane_probes *probes, const rgi_crossings *found,
                                 vuint primitive, rgi_mode mode) {
  vmask better = m_and(m_from_bits(found->hit), v_less_equal(probes->tmin, found->t));
  better = m_and(better, v_less_equal(found->t, probes->t));
  if (mode == RGI_ANY) {
    probes->t = v_select(better, v_splat(-INFINITY), probes->t);
  } else {
    better =
        m_and(better, m_or(v_less(found->t, probes->t), vu_less(primitive, probes->primitive)));
    probes->t = v_select(better, found->t, probes->t);
    probes->u = v_select(better, found->u, probes->u);
    probes->v = v_select(better, found->v, probes->v);
  }
  probes->primitive = vu_select(better, primitive, probes->primitive);
}

static RGI_NOINLINE void rgi_settle_lanes(rgi_lane_probes *probes, const rgi_cluster *cluster,
                                          vuint triangle, unsigned lanes, rgi_mode mode) {
  rgi_crossings found = {0};
  for (; lanes; lanes &= lanes - 1) {
    unsigned lane = (unsigned)__builtin_ctz(lanes);
    rgi_frame frame = {0};
    float corners[3][3];
    for (int k = 0; k < 3; k++) {
      frame.origin[k] = probes->frames.origin[k][lane];
      frame.direction[k] = probes->frames.direction[k][lane];
      frame.axis[k] = probes->frames.axis[k][lane];
    }
    rgi_cluster_corners(cluster, triangle[lane], frame.axis, corners);
    rgi_crossing crossing = rgi_settle_crossing(rgi_sight(&frame, corners));
    found.t[lane] = crossing.t;
    found.u[lane] = crossing.u;
    found.v[lane] = crossing.v;
    found.hit |= (unsigned)crossing.hit << lane;
  }
  rgi_record_lanes(probes, &found, vu_permute(vu_load(rgi_cluster_primitives(cluster)), triangle),
                   mode);
}

/* Each ray has a bit for each of the cluster's triangles that it may cross. This runs the exact
 * test on its lowest. `shared_axis` gives the rays' axes where all have the same, or is null. */
RGI_INLINE void rgi_test_lanes(rgi_lane_probes *probes, const rgi_cluster *cluster,
                               vuint candidates, const iquad *shared_axis, rgi_mode mode) {
  unsigned testing = m_bits(m_not(vu_equal(candidates, vu_splat(0))));
  vuint triangle = ((vuint)v_from_int(candidates & -candidates) >> 23) - 127;
  vuint slots = vu_permute(vu_load_u16(rgi_cluster_slots(cluster)), triangle);
  vfloat corners[3][3];
  RGI_UNROLL
  for (int i = 0; i < 3; i++) {
    RGI_UNROLL
    for (int k = 0; k < 3; k++) {
      const float *row = rgi_cluster_row(cluster, (uint32_t)(shared_axis ? (*shared_axis)[k] : k));
      corners[i][k] = v_permute(v_load(row), slots >> 4 * i);
    }
    if (!shared_axis) rgi_rotate_lanes(probes->frames.axis[2], corners[i]);
  }
  rgi_crossings found =
      rgi_cross_lanes(corners, probes->frames.origin, probes->frames.direction, NULL, NULL);
  found.hit &= testing;
  rgi_record_lanes(probes, &found, vu_permute(vu_load(rgi_cluster_primitives(cluster)), triangle),
                   mode);
  if (RGI_UNLIKELY(found.in_doubt & testing))
    rgi_settle_lanes(probes, cluster, triangle, found.in_doubt & testing, mode);
}

RGI_INLINE bool rgi_any_candidates(vuint candidates) {
  return m_bits(vu_equal(candidates, vu_splat(0))) != RGI_ALL_LANES;
}

/* Writes the results of a whole vector of rays, into whichever array the mode has. */
RGI_INLINE void rgi_finish_lanes(const rgi_lane_probes *probes, rg_hit *hits, bool *occluded,
                                 size_t first, rgi_mode mode) {
  vmask missed = vu_equal(probes->primitive, vu_splat(RG_MISS));
  if (mode == RGI_ANY) {
    vu_store_u8(occluded + first, vu_select(missed, vu_splat(0), vu_splat(1)));
    return;
  }
  vfloat columns[4] = {v_select(missed, v_splat(INFINITY), probes->t), probes->u, probes->v,
                       (vfloat)probes->primitive};
  char *records[RGI_WIDTH];
  RGI_UNROLL
  for (int lane = 0; lane < RGI_WIDTH; lane++) {
    records[lane] = (char *)(hits + first + lane);
    hits[first + lane].instance = (uint32_t)((int32_t)probes->primitive[lane] >> 31);
  }
  v_store_four_columns(records, 0, columns);
}
