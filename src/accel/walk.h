/* Turns a structure's walk of one ray into its entry points.
 *
 * A walk offers every cluster or item that the ray meets between probe->tmin and probe->hit.t,
 * both included, rereading hit.t as it shrinks. It may offer one twice if it has set
 * repeats_primitives, and may stop once rgi_probe_is_done. */
#pragma once

#include "accel/cluster_filter.h"
#include "accel/probe.h"

RGI_INLINE void rgi_probe_lanes(rgi_probe *probe, const rg_accel *accel, const rgi_cluster *cluster,
                                unsigned lanes, rgi_mode mode) {
  if (mode == RGI_GENERAL)
    probe->cost.tests +=
        (uint32_t)__builtin_popcount(lanes & ((1U << cluster->triangle_count) - 1));
  lanes &= rgi_filter_cluster(cluster, &probe->frame, rgi_has_remainders(probe, mode));
  for (; lanes; lanes &= lanes - 1)
    rgi_probe_triangle(probe, accel, cluster, (unsigned)__builtin_ctz(lanes), mode);
}

RGI_INLINE void rgi_probe_cluster(rgi_probe *probe, const rg_accel *accel,
                                  const rgi_cluster *cluster, rgi_mode mode) {
  rgi_probe_lanes(probe, accel, cluster, ~0U, mode);
}

/* Defines `name`_trace and `name`_probe for rgi_structure, from an inline function
 * walk(const rg_accel *, const rg_ray *, rgi_probe *, rgi_mode). Items are offered with
 * rgi_probe_item, and a structure that holds them is always walked in RGI_GENERAL mode. */
#define RGI_DEFINE_WALK(name, walk)                                                                \
  static RGI_NOINLINE void name##_probe(const rg_accel *accel, const rg_ray *ray,                  \
                                        rgi_probe *probe) {                                        \
    walk(accel, ray, probe, RGI_GENERAL);                                                          \
  }                                                                                                \
                                                                                                   \
  RGI_INLINE void name##_trace_in(const rg_accel *accel, rgi_batch *batch, rgi_mode mode) {        \
    rgi_probe probe;                                                                               \
    if (mode == RGI_GENERAL) rgi_open_probe(&probe, accel, batch);                                 \
    for (size_t i = 0; i < batch->count; i++) {                                                    \
      bool valid = rgi_start_probe(&probe, batch->rays + i, i, mode);                              \
      if (valid && mode == RGI_GENERAL) name##_probe(accel, batch->rays + i, &probe);              \
      if (valid && mode != RGI_GENERAL) walk(accel, batch->rays + i, &probe, mode);                \
      rgi_finish_probe(&probe, batch, mode);                                                       \
    }                                                                                              \
    if (mode == RGI_GENERAL) rgi_close_probe(&probe);                                              \
  }                                                                                                \
                                                                                                   \
  static void name##_trace(const rg_accel *accel, rgi_batch *batch) {                              \
    rgi_mode mode = rgi_mode_of(accel, batch);                                                     \
    if (mode == RGI_CLOSEST)                                                                       \
      name##_trace_in(accel, batch, RGI_CLOSEST);                                                  \
    else if (mode == RGI_ANY)                                                                      \
      name##_trace_in(accel, batch, RGI_ANY);                                                      \
    else                                                                                           \
      name##_trace_in(accel, batch, RGI_GENERAL);                                                  \
  }
