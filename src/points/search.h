/* One point's search for the nearest primitive, or for all within a radius. Triangles that pass
 * the filter wait, since most are outdone before the end; the rest are decided together. */
#pragma once

#include "points/distance_filter.h"

enum { RGI_MOST_WAITING = 8 };

typedef struct {
  rgi_view view;
  float bound; /* scaled: nothing beyond it matters */
  unsigned waiting;
  const rgi_cluster *clusters[RGI_MOST_WAITING];

  vec3 point;
  const rg_accel *top;
  const rgi_instance *instance; /* being searched, or null */
  uint32_t instance_index;
  rgi_key_list *found; /* if not null it gets all within distance2, which then stays */

  /* The best so far. */
  double distance2, u, v;
  uint64_t key;
  vec3 offset;

  vfloat lower[RGI_MOST_WAITING];
} rgi_search;

/* `point` is within reach. */
RGI_INLINE void rgi_start_search(rgi_search *search, const rg_accel *accel, vec3 point,
                                 double radius) {
  float scale = rgi_scale_to(
      rgi_reach_of(rgi_box_with_point(accel->bounds, rgi_rounded_point(point))), RGI_VIEW_BITS);
  rgi_view_directly(&search->view, accel, point, scale);
  search->bound = (float)RGI_MIN(radius * scale * (1 + RGI_RELATIVE_SLACK), 0x1p60);
  search->waiting = 0;
  search->point = point;
  search->top = accel;
  search->instance = NULL;
  search->instance_index = 0;
  search->found = NULL;
  search->distance2 = INFINITY;
  search->key = UINT64_MAX;
}

/* Decides the waiting triangles. */
#define rgi_settle_search RGI_PER_ISA(rgi_settle_search)
void rgi_settle_search(rgi_search *search);
/* Searches a whole structure, depth first, and leaves nothing waiting. */
#define rgi_search_structure RGI_PER_ISA(rgi_search_structure)
void rgi_search_structure(rgi_search *search, const rg_accel *accel);

RGI_INLINE void rgi_let_wait(rgi_search *search, const rgi_cluster *cluster, vfloat lower) {
  search->clusters[search->waiting] = cluster;
  search->lower[search->waiting] = lower;
  search->waiting += m_bits(v_less_equal(lower, v_splat(search->bound))) != 0;
  if (RGI_UNLIKELY(search->waiting == RGI_MOST_WAITING)) rgi_settle_search(search);
}

RGI_INLINE void rgi_search_for_nearest(rgi_search *search, const rgi_cluster *cluster,
                                       bool in_instance) {
  vfloat lower, upper;
  rgi_bound_triangles(cluster, &search->view, in_instance, &lower, &upper);
  search->bound = v_least(v_min(upper, v_splat(search->bound)));
  rgi_let_wait(search, cluster, lower);
}

/* The lane with the least distance, give or take its last bits, which only blurs the order of
 * visits. Without any lane the result is still a valid index. */
RGI_INLINE unsigned rgi_nearest_lane(vfloat distances, vmask lanes) {
  vuint keys = (vuint)v_select(lanes, distances, v_splat(FLT_MAX));
  keys = (keys & -(uint32_t)RGI_WIDTH) | vu_lanes();
  return rgi_float_bits(v_least((vfloat)keys)) % RGI_WIDTH;
}
