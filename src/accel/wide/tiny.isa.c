/* A mesh of a few clusters needs no tree: a vector of rays, however they run, meets every triangle
 * sooner than it could be set up for rounds. */
#include "accel/cluster_filter.h"
#include "accel/wide/lane_probes.h"
#include "accel/wide/wide.h"

/* The filter of cluster_filter.h, with a ray in each lane. It also drops what lies wholly before or
 * after a ray. */
RGI_INLINE vuint filter(const rgi_lane_probes *probes, const rgi_cluster *cluster) {
  const rgi_frame_lanes *frames = &probes->frames;
  vfloat sheared[RGI_WIDTH][2];
  vuint outside[RGI_WIDTH];
  vfloat ends[2] = {probes->tmin * frames->direction[2], probes->t * frames->direction[2]};
  vfloat margin = v_max(v_abs(frames->direction[2]), v_splat(1)) * 0x1p-126f + cluster->error_slope;
  vfloat first = v_min(ends[0], ends[1]), last = v_max(ends[0], ends[1]), deepest = v_splat(0);
  first = v_min(first * (1 - 0x1p-20f), first * (1 + 0x1p-20f)) - margin;
  last = v_max(last * (1 - 0x1p-20f), last * (1 + 0x1p-20f)) + margin;
#pragma GCC unroll 1
  for (size_t vertex = 0; vertex < cluster->vertex_count; vertex++) {
    vfloat relative[3];
    RGI_UNROLL
    for (int k = 0; k < 3; k++) relative[k] = v_splat(rgi_cluster_row(cluster, k)[vertex]);
    rgi_rotate_lanes(frames->axis[2], relative);
    RGI_UNROLL
    for (int k = 0; k < 3; k++) relative[k] -= frames->origin[k];
    RGI_UNROLL
    for (int k = 0; k < 2; k++)
      sheared[vertex][k] = v_nmadd(relative[2], frames->shear[k], relative[k]);
    outside[vertex] =
        ((vuint)(relative[2] - first) >> 31) | ((vuint)(last - relative[2]) & 0x80000000);
    deepest = v_max(deepest, v_abs(relative[2]));
  }
  vfloat error = rgi_filter_error(cluster, deepest);
  vuint candidates = vu_splat(0), bit = vu_splat(1);
#pragma GCC unroll 1
  for (size_t triangle = 0; triangle < cluster->triangle_count; triangle++, bit += bit) {
    vfloat x[3], y[3], weight[3];
    vuint all_outside = vu_splat(UINT32_MAX);
    RGI_UNROLL
    for (int i = 0; i < 3; i++) {
      size_t vertex = rgi_cluster_slots(cluster)[triangle] >> 4 * i & 15;
      x[i] = sheared[vertex][0];
      y[i] = sheared[vertex][1];
      all_outside &= outside[vertex];
    }
    rgi_edge_functions(x, y, weight);
    vmask possible = m_and(vu_equal(all_outside, vu_splat(0)), rgi_may_be_inside(weight, error));
    candidates = vu_select(possible, candidates | bit, candidates);
  }
  return candidates;
}

RGI_INLINE void trace_tiny(const rg_accel *accel, const rgi_batch *batch, rgi_ray_run run,
                           rgi_mode mode) {
  const rgi_cluster *end = rgi_cluster_at(accel, accel->clusters_end);
  for (size_t first = run.first; first < run.end; first += RGI_WIDTH) {
    unsigned count = (unsigned)RGI_MIN(run.end - first, RGI_WIDTH);
    rgi_ray_lanes rays = rgi_load_rays(batch->rays + first, count);
    rgi_lane_probes probes;
    rgi_start_lanes(&probes, &rays);
    vuint wanted = vu_select(rgi_valid_lanes(&rays), vu_splat(UINT32_MAX), vu_splat(0));
    for (const rgi_cluster *cluster = rgi_cluster_at(accel, accel->clusters_begin); cluster < end;
         cluster = rgi_next_cluster(cluster)) {
      for (vuint candidates = filter(&probes, cluster) & wanted; rgi_any_candidates(candidates);
           candidates &= (candidates - 1) & wanted) {
        rgi_test_lanes(&probes, cluster, candidates, NULL, mode);
        if (mode == RGI_ANY) wanted &= (vuint)((vint)probes.primitive >> 31);
      }
    }
    if (count == RGI_WIDTH) {
      rgi_finish_lanes(&probes, batch->hits, batch->occluded, first, mode);
      continue;
    }
    rg_hit hits[RGI_WIDTH];
    bool occluded[RGI_WIDTH];
    rgi_finish_lanes(&probes, hits, occluded, 0, mode);
    if (mode == RGI_ANY)
      memcpy(batch->occluded + first, occluded, count);
    else
      memcpy(batch->hits + first, hits, count * sizeof *hits);
  }
}

void rgi_trace_tiny(const rg_accel *accel, const rgi_batch *batch, rgi_ray_run run) {
  if (batch->query == RGI_FIND_ANY)
    trace_tiny(accel, batch, run, RGI_ANY);
  else
    trace_tiny(accel, batch, run, RGI_CLOSEST);
}
