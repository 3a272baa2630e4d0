/* One ray's progress through a query. A structure only finds the primitives that a ray may meet;
 * what becomes of a hit is decided here, so each kind of query is written once. */
#pragma once

#include "accel/accel.h"
#include "accel/crossing.h"
#include "geom/ray.h"

typedef enum { RGI_FIND_CLOSEST, RGI_FIND_ANY, RGI_FIND_ALL, RGI_FIND_COST } rgi_query;

enum { RGI_MAX_BATCH = 16384 };

/* Up to RGI_MAX_BATCH rays for one thread. Each array that the query uses has an entry for each
 * ray. */
struct rgi_batch {
  rgi_query query;
  uint32_t max_hits;
  const rg_ray *rays;
  const rgi_ray_remainder *remainders; /* null if all are zero */
  const double *head_starts;           /* likewise: the t by which each ray was moved forward */
  size_t count;
  rg_hit *hits;
  bool *occluded;
  uint32_t *counts;
  rg_cost *costs;
  const rg_query_options *rules; /* null unless masks, culling or a filter apply */
  size_t first_index;            /* of rays[0] in the caller's batch, for the rules */
  bool out_of_memory;
};

/* Traversals take this as a constant, so that the two common queries carry nothing else. */
typedef enum { RGI_CLOSEST, RGI_ANY, RGI_GENERAL } rgi_mode;

struct rgi_probe {
  rgi_frame frame;
  float tmin;
  rg_hit hit;        /* the best so far; nothing beyond hit.t matters, found or not */
  uint32_t instance; /* being walked */
  uint32_t ray;      /* its index in the batch */

  /* RGI_GENERAL only: */
  uint32_t crossings;
  bool has_remainders;         /* the ray or the triangles may have some */
  rgi_ray_remainder remainder; /* of the ray in the structure being walked; set only then */
  rg_cost cost;
  rgi_batch *batch;
  const rg_accel *top;
  rgi_block gathered; /* all crossings, where some may repeat; kept from ray to ray */
};

static const rg_hit rgi_miss = {INFINITY, 0, 0, RG_MISS, RG_MISS};

/* Rays get remainders when they enter an instance. */
RGI_INLINE bool rgi_needs_remainders(const rg_accel *accel, const rgi_batch *batch) {
  return batch->remainders || rgi_remainders_of(accel) || accel->geometry != RG_GEOMETRY_TRIANGLES;
}

RGI_INLINE rgi_mode rgi_mode_of_query(const rgi_batch *batch) {
  if (batch->rules || batch->query > RGI_FIND_ANY) return RGI_GENERAL;
  return batch->query == RGI_FIND_ANY ? RGI_ANY : RGI_CLOSEST;
}

RGI_INLINE rgi_mode rgi_mode_of(const rg_accel *accel, const rgi_batch *batch) {
  return rgi_needs_remainders(accel, batch) ? RGI_GENERAL : rgi_mode_of_query(batch);
}

RGI_INLINE bool rgi_has_remainders(const rgi_probe *probe, rgi_mode mode) {
  return mode == RGI_GENERAL && probe->has_remainders;
}

RGI_INLINE rgi_ray_remainder rgi_remainder_at(const rgi_batch *batch, size_t index) {
  return batch->remainders ? batch->remainders[index] : (rgi_ray_remainder){0};
}

RGI_INLINE float rgi_callers_t(const rgi_batch *batch, size_t index, float t) {
  return batch->head_starts ? (float)(batch->head_starts[index] + t) : t;
}

/* A probe is opened once, then started and finished for each ray, and closed. */
RGI_INLINE void rgi_open_probe(rgi_probe *probe, const rg_accel *accel, rgi_batch *batch) {
  probe->batch = batch;
  probe->top = accel;
  probe->has_remainders = rgi_needs_remainders(accel, batch);
  probe->gathered = (rgi_block){0};
}

RGI_INLINE void rgi_close_probe(rgi_probe *probe) {
  if (probe->gathered.data) rgi_release(probe->top->options.allocator, &probe->gathered);
}

/* The part of starting that does not depend on the ray itself. */
RGI_INLINE void rgi_assign_probe(rgi_probe *probe, size_t index, rgi_mode mode) {
  probe->hit.instance = RG_MISS;
  probe->instance = 0;
  probe->ray = (uint32_t)index;
  if (mode == RGI_GENERAL) {
    probe->crossings = 0;
    probe->cost = (rg_cost){0, 0};
  }
}

/* False if the ray cannot hit anything; it must still be finished. */
RGI_INLINE bool rgi_start_probe(rgi_probe *probe, const rg_ray *ray, size_t index, rgi_mode mode) {
  rgi_set_frame(&probe->frame, ray);
  probe->tmin = RGI_MAX(ray->tmin, -FLT_MAX);
  probe->hit = (rg_hit){.t = RGI_MIN(ray->tmax, FLT_MAX), .primitive = RG_MISS};
  rgi_assign_probe(probe, index, mode);
  if (rgi_has_remainders(probe, mode)) probe->remainder = rgi_remainder_at(probe->batch, index);
  return rgi_ray_is_valid(ray);
}

/* Whether the walk may stop, whatever it has yet to visit. */
RGI_INLINE bool rgi_probe_is_done(const rgi_probe *probe, rgi_mode mode) {
  bool any = mode == RGI_ANY || (mode == RGI_GENERAL && probe->batch->query == RGI_FIND_ANY);
  return any && probe->hit.primitive != RG_MISS;
}

RGI_INLINE void rgi_count_step(rgi_probe *probe, rgi_mode mode) {
  if (mode == RGI_GENERAL) probe->cost.steps++;
}

RGI_INLINE bool rgi_hit_precedes(const rg_hit *a, const rg_hit *b) {
  uint64_t a_name = (uint64_t)a->instance << 32 | a->primitive;
  uint64_t b_name = (uint64_t)b->instance << 32 | b->primitive;
  return (a->t < b->t) | ((a->t == b->t) & (a_name < b_name));
}

/* Crossings arrive nearly in order, so few entries move. */
RGI_INLINE void rgi_insert_in_order(rgi_probe *probe, rg_hit hit) {
  const size_t room = probe->batch->max_hits, listed = probe->crossings++;
  if (!room) return;
  rg_hit *list = probe->batch->hits + probe->ray * room, *place = list + listed;
  if (listed >= room) {
    place = list + room - 1;
    if (!rgi_hit_precedes(&hit, place)) return;
  }
  for (; place > list && hit.t <= place[-1].t && rgi_hit_precedes(&hit, place - 1); place--)
    *place = place[-1];
  *place = hit;
}

/* Insertion cannot tell a repeat of a crossing that it has dropped, and is slow on long lists. */
RGI_INLINE bool rgi_must_gather(const rg_accel *top, const rgi_batch *batch) {
  return top->repeats_primitives || batch->max_hits > 256;
}

/* Whether the ray sees something that has this mask. */
bool rgi_probe_sees(const rgi_probe *probe, uint32_t mask);
void rgi_record_by_rules(rgi_probe *probe, const rg_accel *accel, rgi_crossing crossing,
                         uint32_t primitive);
void rgi_finish_list(rgi_probe *probe);

/* Takes note of a crossing of a primitive of `accel` that lies between tmin and hit.t. */
RGI_INLINE void rgi_record_in_range(rgi_probe *probe, const rg_accel *accel, rgi_crossing crossing,
                                    uint32_t primitive, rgi_mode mode) {
  if (mode == RGI_CLOSEST) {
    rg_hit hit = {crossing.t, crossing.u, crossing.v, primitive, probe->instance};
    if (!RGI_UNLIKELY(hit.t == probe->hit.t) || rgi_hit_precedes(&hit, &probe->hit))
      probe->hit = hit;
  } else if (mode == RGI_ANY) {
    probe->hit.primitive = primitive;
  } else {
    rgi_record_by_rules(probe, accel, crossing, primitive);
  }
}

RGI_INLINE void rgi_record(rgi_probe *probe, const rg_accel *accel, rgi_crossing crossing,
                           uint32_t primitive, rgi_mode mode) {
  if (crossing.hit & (crossing.t >= probe->tmin) & (crossing.t <= probe->hit.t))
    rgi_record_in_range(probe, accel, crossing, primitive, mode);
}

RGI_INLINE rgi_sighting rgi_sight_triangle(const rgi_probe *probe, const rg_accel *accel,
                                           const rgi_cluster *cluster, unsigned lane,
                                           rgi_mode mode) {
  const rgi_frame *frame = &probe->frame;
  if (!rgi_has_remainders(probe, mode)) {
    float corners[3][3];
    rgi_cluster_corners(cluster, lane, frame->axis, corners);
    return rgi_sight(frame, corners);
  }
  rgi_sighting seen;
  rgi_whole_corners(accel, cluster, lane, frame->axis, seen.corners);
  RGI_UNROLL
  for (int k = 0; k < 3; k++) {
    double origin = (double)frame->origin[k] + probe->remainder.origin[frame->axis[k]];
    seen.direction[k] = (double)frame->direction[k] + probe->remainder.direction[frame->axis[k]];
    RGI_UNROLL
    for (int i = 0; i < 3; i++) seen.corners[i][k] -= origin;
  }
  return seen;
}

/* For a triangle that the test left in doubt. It starts afresh, so the common case keeps nothing.
 */
rgi_crossing rgi_settle_triangle(const rgi_probe *probe, const rg_accel *accel,
                                 const rgi_cluster *cluster, unsigned lane, rgi_mode mode);

RGI_INLINE void rgi_probe_triangle(rgi_probe *probe, const rg_accel *accel,
                                   const rgi_cluster *cluster, unsigned lane, rgi_mode mode) {
  rgi_sighting seen = rgi_sight_triangle(probe, accel, cluster, lane, mode);
  rgi_projection projection = rgi_projection_project(seen.corners, seen.direction);
  uint32_t primitive = rgi_cluster_primitives(cluster)[lane];
  if (RGI_UNLIKELY(rgi_is_in_doubt(&projection)))
    rgi_record(probe, accel, rgi_settle_triangle(probe, accel, cluster, lane, mode), primitive,
               mode);
  else
    rgi_record(probe, accel,
               rgi_crossing_at(&projection, seen.direction[2], projection.depth > 0, true),
               primitive, mode);
}

/* Writes the ray's results into the batch. */
RGI_INLINE void rgi_finish_probe(rgi_probe *probe, rgi_batch *batch, rgi_mode mode) {
  rgi_query query = mode == RGI_CLOSEST ? RGI_FIND_CLOSEST
                    : mode == RGI_ANY   ? RGI_FIND_ANY
                                        : batch->query;
  bool found = probe->hit.primitive != RG_MISS;
  if (query == RGI_FIND_CLOSEST) {
    const rg_hit *sources[2] = {&rgi_miss, &probe->hit};
    batch->hits[probe->ray] = *sources[found];
  } else if (query == RGI_FIND_ANY) {
    batch->occluded[probe->ray] = found;
  } else if (query == RGI_FIND_ALL) {
    rgi_finish_list(probe);
  } else {
    batch->costs[probe->ray] = probe->cost;
  }
}
