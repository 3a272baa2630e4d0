/* Traces a batch in rounds. Each ray in flight waits in the queue for its next kind of step. A
 * round runs each queue in turn, and no step branches on its ray, so the processor overlaps the
 * steps and cache misses of many rays. A ray that ends hands its slot to the next.
 *
 * Loops are short and leave their outcomes in arrays, because the processor can overlap only as
 * many steps as its schedulers hold, and whatever waits for a long chain takes up room there. */
#include "accel/cluster_filter.h"
#include "accel/crossing_lanes.h"
#include "accel/wide/flight_rays.h"
#include "accel/wide/wide.h"

/* How many steps ahead, and how much, to prefetch. */
enum {
  AHEAD = 3 * RGI_WIDTH / 4,
  NODE_LINES = sizeof(rgi_wide_node) / RGI_CACHE_LINE,
  CLUSTER_LINES = RGI_WIDTH == 16 ? 5 : 3
};

/* For the rare ray that outgrows its slot's stack. */
static RGI_NOINLINE void start_over_alone(const rg_accel *accel, const rgi_batch *batch,
                                          rgi_probe *probe) {
  const rg_ray *ray = batch->rays + probe->ray;
  rgi_start_probe(probe, ray, probe->ray, RGI_GENERAL);
  rgi_probe_wide(accel, ray, probe);
}

/* For a ray very near an edge. */
static RGI_NOINLINE void test_alone(rgi_probe *probe, const rg_accel *accel,
                                    const rgi_cluster *cluster, unsigned lane) {
  rgi_probe_triangle(probe, accel, cluster, lane, RGI_GENERAL);
}

/* Returns the ray's new place. */
RGI_INLINE uint32_t step_through_node(const rgi_flight *flight, uint32_t link, uint32_t place,
                                      bool outer) {
  rgi_slot *slot = rgi_slot_at(flight, place);
  size_t height = place & RGI_HEIGHT_BITS;
  if (RGI_UNLIKELY(height >= RGI_SLOT_STACK - RGI_WIDTH)) {
    start_over_alone(flight->accel, flight->batch, &slot->probe);
    return (place & ~RGI_HEIGHT_BITS) + 1;
  }
  const rgi_node_ray *ray = outer ? &slot->outer_ray : &slot->ray;
  const rgi_wide_node *node =
      (const rgi_wide_node *)(outer ? flight->tree + rgi_link_offset(link)
                                    : rgi_tree_of(flight, slot) + (size_t)link * 2);
  vfloat entry, exit;
  rgi_clip_to_children(node, ray, &entry, &exit);
  if (flight->mode == RGI_ANY || (flight->mode == RGI_GENERAL && flight->only_counts))
    return place + rgi_push_unordered(node, entry, exit, slot->links + height);
  return place + rgi_push_children(node, ray->order_shift, entry, exit, slot->links + height,
                                   slot->distances + height);
}

RGI_INLINE void prefetch(const rgi_flight *flight, unsigned kind, size_t index) {
  const rgi_queue *queue = flight->memory->queues + kind;
  /* Past the queue's end lies garbage, which may be prefetched but not followed to a slot. */
  uint32_t place = queue->places[index] & -(uint32_t)(index < flight->lengths[kind]);
  const char *tree =
      kind == RGI_LINK_ITEM_NODE ? flight->tree : rgi_tree_of(flight, rgi_slot_at(flight, place));
  /* An integer, because an empty structure has no tree to point into. */
  uintptr_t target = (uintptr_t)tree + (size_t)queue->links[index] * 2;
  /* Rays that need any hit leave the last row, the order, unread. */
  const int lines = kind == RGI_LINK_CLUSTER
                        ? CLUSTER_LINES
                        : NODE_LINES - (flight->mode == RGI_ANY && RGI_WIDTH == 16);
  RGI_UNROLL
  for (int line = 0; line < lines; line++) {
    __builtin_prefetch((const void *)(target + (size_t)line * RGI_CACHE_LINE));
  }
}

RGI_INLINE void prefetch_head(const rgi_flight *flight, unsigned kind) {
  RGI_UNROLL
  for (size_t i = 0; i < AHEAD; i++) prefetch(flight, kind, i);
}

RGI_INLINE void pop_stepped(rgi_flight *flight) {
  for (size_t i = 0; i < flight->stepped; i += RGI_WIDTH)
    rgi_pop(flight, m_first(RGI_MIN(flight->stepped - i, RGI_WIDTH)),
            vu_load(flight->memory->stepped + i));
  flight->stepped = 0;
}

/* Also fetches the waiting clusters, which are the likeliest to come from main memory. */
RGI_INLINE void step_through_nodes(rgi_flight *flight, unsigned kind) {
  uint32_t *stepped = flight->memory->stepped + flight->stepped;
  const rgi_queue *queue = flight->memory->queues + kind;
  size_t count = flight->lengths[kind],
         clusters = kind == RGI_LINK_NODE ? flight->lengths[RGI_LINK_CLUSTER] : 0, i = 0;
  for (; i < clusters; i++) {
    prefetch(flight, RGI_LINK_CLUSTER, i);
    if (RGI_UNLIKELY(i >= count)) continue;
    prefetch(flight, kind, i + AHEAD);
    stepped[i] = step_through_node(flight, queue->links[i], queue->places[i], false);
  }
  for (; i < count; i++) {
    prefetch(flight, kind, i + AHEAD);
    stepped[i] =
        step_through_node(flight, queue->links[i], queue->places[i], kind == RGI_LINK_ITEM_NODE);
  }
  flight->lengths[kind] = 0;
  flight->stepped += (unsigned)count;
}

/* A ray rejoins the queue at or before its own position, so the queue refills in place. */
RGI_INLINE void step_through_clusters(rgi_flight *flight) {
  const rgi_queue *queue = flight->memory->queues + RGI_LINK_CLUSTER;
  uint32_t *filtered = flight->memory->filtered;
  size_t count = flight->lengths[RGI_LINK_CLUSTER];
  for (size_t i = 0; i < count; i++) {
    const rgi_slot *slot = rgi_slot_at(flight, queue->places[i]);
    filtered[i] = rgi_filter_cluster(rgi_cluster_of(flight, slot, queue->links[i]),
                                     &slot->probe.frame, flight->has_remainders);
  }
  flight->lengths[RGI_LINK_CLUSTER] = 0;
  for (size_t i = 0; i < count; i += RGI_WIDTH)
    rgi_pop_unless_candidates(flight, m_first(RGI_MIN(count - i, RGI_WIDTH)),
                              vu_load(queue->links + i), vu_load(queue->places + i),
                              vu_load(filtered + i));
}

/* rgi_cross_lanes for the rays in `slots`, with their remainders and those of their triangles. */
static RGI_NOINLINE rgi_crossings cross_finely(char *const slots[RGI_WIDTH],
                                               const float *const of_corners[RGI_WIDTH],
                                               vfloat corners[3][3], const vfloat origin[3],
                                               const vfloat direction[3]) {
  vfloat axes[4], corner_remainders[3][3];
  rgi_remainder_lanes remainders;
  v_load_columns(slots, offsetof(rgi_slot, probe.frame.axis), axes);
  v_load_columns(slots, offsetof(rgi_slot, probe.remainder.origin), remainders.origin);
  v_load_columns(slots, offsetof(rgi_slot, probe.remainder.direction), remainders.direction);
  rgi_rotate_lanes((vuint)axes[2], remainders.origin);
  rgi_rotate_lanes((vuint)axes[2], remainders.direction);
  for (size_t i = 0; of_corners && i < 3; i++) {
    const float *points[RGI_WIDTH];
    for (int lane = 0; lane < RGI_WIDTH; lane++) points[lane] = of_corners[lane] + 3 * i;
    v_load_points(points, corner_remainders[i]);
    rgi_rotate_lanes((vuint)axes[2], corner_remainders[i]);
  }
  return rgi_cross_lanes(corners, origin, direction, &remainders,
                         of_corners ? corner_remainders : NULL);
}

/* Runs the exact test on one candidate each of the last `count` rays that wait for it. */
RGI_INLINE void test_candidates(rgi_flight *flight, unsigned count) {
  size_t first = flight->lengths[RGI_CANDIDATES] -= count;
  const uint32_t *links = flight->memory->queues[RGI_CANDIDATES].links + first;
  const uint32_t *candidates = flight->memory->candidates + first;
  uint32_t *places = flight->memory->queues[RGI_CANDIDATES].places + first;
  quad rows[RGI_WIDTH][3];
  uint32_t primitives[RGI_WIDTH];
  char *slots[RGI_WIDTH], *records[RGI_WIDTH];
  static const rgi_corner_remainders none;
  const float *of_corners[RGI_WIDTH];
  bool corners_have_remainders = false;
  for (unsigned lane = 0; lane < RGI_WIDTH; lane++) {
    unsigned entry = RGI_MIN(lane, count - 1),
             triangle = (unsigned)__builtin_ctz(candidates[entry]);
    rgi_slot *slot = rgi_slot_at(flight, places[entry]);
    const rgi_cluster *cluster = rgi_cluster_of(flight, slot, links[entry]);
    vuint corners = vu_splat(rgi_cluster_slots(cluster)[triangle]) >> 4 * (vu_lanes() & 3);
    RGI_UNROLL
    for (int k = 0; k < 3; k++) {
      vfloat row = v_load(rgi_cluster_row(cluster, slot->probe.frame.axis[k]));
      rows[lane][k] = v_first_quad(v_permute(row, corners));
    }
    primitives[lane] = rgi_cluster_primitives(cluster)[triangle];
    slots[lane] = (char *)slot;
    if (!flight->has_remainders) continue;
    const rgi_corner_remainders *remainders = rgi_remainders_of(rgi_holder_of(flight, slot));
    of_corners[lane] = remainders ? *remainders[primitives[lane]] : *none;
    __builtin_prefetch(of_corners[lane] + 4);
    corners_have_remainders |= remainders != NULL;
  }
  vfloat columns[4], corners[3][3], origin[4], direction[4], ends[4];
  RGI_UNROLL
  for (int lane = 0; lane < RGI_WIDTH; lane++) records[lane] = (char *)rows[lane];
  RGI_UNROLL
  for (int k = 0; k < 3; k++) {
    v_load_columns(records, k * sizeof(quad), columns);
    RGI_UNROLL
    for (int i = 0; i < 3; i++) corners[i][k] = columns[i];
  }
  v_load_columns(slots, offsetof(rgi_slot, probe.frame.origin), origin);
  v_load_columns(slots, offsetof(rgi_slot, probe.frame.direction), direction);
  v_load_columns(slots, offsetof(rgi_slot, probe.tmin), ends);
  rgi_crossings found = flight->has_remainders
                            ? cross_finely(slots, corners_have_remainders ? of_corners : NULL,
                                           corners, origin, direction)
                            : rgi_cross_lanes(corners, origin, direction, NULL, NULL);
  unsigned used = (1U << count) - 1;
  unsigned hits = found.hit & used &
                  m_bits(m_and(v_less_equal(ends[0], found.t), v_less_equal(found.t, ends[1])));
  for (unsigned lanes = hits; lanes; lanes &= lanes - 1) {
    unsigned lane = (unsigned)__builtin_ctz(lanes);
    rgi_slot *slot = (rgi_slot *)slots[lane];
    if (flight->mode == RGI_GENERAL && flight->only_counts) {
      slot->probe.crossings++;
      continue;
    }
    if (flight->mode == RGI_GENERAL && flight->only_lists) {
      rgi_insert_in_order(&slot->probe, (rg_hit){found.t[lane], found.u[lane], found.v[lane],
                                                 primitives[lane], slot->probe.instance});
      continue;
    }
    rgi_crossing crossing = {found.t[lane], found.u[lane], found.v[lane],
                             true,          true,          found.front >> lane & 1};
    rgi_record_in_range(&slot->probe, rgi_holder_of(flight, slot), crossing, primitives[lane],
                        flight->mode);
    places[lane] = rgi_prune(flight, places[lane]);
  }
  for (unsigned lanes = found.in_doubt & used; RGI_UNLIKELY(lanes); lanes &= lanes - 1) {
    unsigned lane = (unsigned)__builtin_ctz(lanes);
    rgi_slot *slot = (rgi_slot *)slots[lane];
    test_alone(&slot->probe, rgi_holder_of(flight, slot), rgi_cluster_of(flight, slot, links[lane]),
               (unsigned)__builtin_ctz(candidates[lane]));
    places[lane] = rgi_prune(flight, places[lane]);
  }
  vuint rest = vu_load(candidates) & (vu_load(candidates) - 1);
  if (flight->mode == RGI_ANY) rest = vu_select(m_from_bits(hits), vu_splat(0), rest);
  rgi_pop_unless_candidates(flight, m_first(count), vu_load(links), vu_load(places), rest);
}

RGI_INLINE void prefetch_instances(const rgi_flight *flight) {
  const uint32_t *links = flight->memory->queues[RGI_LINK_ITEM].links;
  for (size_t i = 0; flight->accel->instances_join_rounds && i < flight->lengths[RGI_LINK_ITEM];
       i++) {
    const rgi_instance *instance = rgi_instance_at(flight->accel, rgi_link_item(links[i]));
    __builtin_prefetch(instance);
    __builtin_prefetch((const char *)instance + RGI_CACHE_LINE);
    __builtin_prefetch(&instance->given.accel);
  }
}

RGI_INLINE void run_items(rgi_flight *flight, unsigned count) {
  size_t first = flight->lengths[RGI_LINK_ITEM] -= count;
  const uint32_t *links = flight->memory->queues[RGI_LINK_ITEM].links + first;
  uint32_t *places = flight->memory->queues[RGI_LINK_ITEM].places + first;
  if (flight->accel->instances_join_rounds) {
    rgi_enter_instances(flight, links, places, count);
  } else {
    for (unsigned lane = 0; lane < count; lane++) {
      rgi_probe *probe = &rgi_slot_at(flight, places[lane])->probe;
      rgi_probe_item(probe, flight->accel, flight->batch->rays + probe->ray,
                     rgi_link_item(links[lane]));
      places[lane] = rgi_prune(flight, places[lane]);
    }
  }
  rgi_pop_later(flight, m_first(count), vu_load(places));
}

RGI_INLINE void replace_ended_rays(rgi_flight *flight, unsigned count) {
  if (flight->next_ray == flight->run->end && flight->run < flight->last_run)
    flight->next_ray = (++flight->run)->first;
  size_t unstarted = flight->run->end - flight->next_ray;
  if (unstarted) count = (unsigned)RGI_MIN(count, unstarted);
  size_t first = flight->lengths[RGI_LINK_NONE] -= count;
  const uint32_t *places = flight->memory->queues[RGI_LINK_NONE].places + first;
  for (unsigned lane = 0; lane < count; lane++) {
    rgi_probe *probe = &rgi_slot_at(flight, places[lane])->probe;
    if (probe->ray != RG_MISS) rgi_finish_probe(probe, flight->batch, flight->mode);
  }
  if (!unstarted) return;
  vmask valid = rgi_start_rays(flight, places, count);
  vuint fresh = (vu_load(places) & ~RGI_HEIGHT_BITS) + 1;
  rgi_enqueue(flight, m_first(count),
              vu_select(valid, vu_splat(flight->accel->root), vu_splat(RGI_LINK_NONE)), fresh);
}

/* How many to take from a queue whose step works on a vector of rays: a whole vector, unless
 * there is little else to do. */
RGI_INLINE unsigned ready(const rgi_flight *flight, unsigned kind) {
  unsigned waiting = flight->lengths[kind];
  unsigned walking =
      flight->stepped + flight->lengths[RGI_LINK_NODE] + flight->lengths[RGI_LINK_CLUSTER];
  if (flight->has_items) walking += flight->lengths[RGI_LINK_ITEM_NODE];
  return waiting >= RGI_WIDTH ? RGI_WIDTH : waiting > walking ? waiting : 0;
}

RGI_INLINE void fly(rgi_flight flight) {
  const rgi_batch *batch = flight.batch;
  flight.only_lists =
      batch->query == RGI_FIND_ALL && !batch->rules && !rgi_must_gather(flight.accel, batch);
  flight.only_counts = flight.only_lists && !batch->max_hits;

  unsigned used = (unsigned)RGI_MIN(batch->count, RGI_SLOTS);
  /* Prefetches and whole vectors read past the queues' ends. */
  for (rgi_queue *queue = flight.memory->queues; queue < flight.memory->queues + RGI_QUEUES;
       queue++)
    for (unsigned i = 0; i < used + RGI_MAX(AHEAD, RGI_WIDTH); i += RGI_WIDTH) {
      vu_store(queue->links + i, vu_splat(0));
      vu_store(queue->places + i, vu_splat(0));
    }
  for (unsigned i = 0; i < used; i++) {
    rgi_slot *slot = flight.memory->slots + i;
    rgi_open_probe(&slot->probe, flight.accel, flight.batch);
    slot->probe.ray = RG_MISS;
    slot->links[0] = RGI_LINK_NONE;
    slot->distances[0] = -INFINITY;
    slot->inner_tree = flight.tree;
    flight.memory->queues[RGI_LINK_NONE].places[i] = i * sizeof *slot;
  }
  flight.lengths[RGI_LINK_NONE] = used;
  for (unsigned count, waiting = used; waiting;) {
    prefetch_head(&flight, RGI_LINK_NODE);
    while ((count = ready(&flight, RGI_CANDIDATES))) test_candidates(&flight, count);
    while ((count = ready(&flight, RGI_LINK_NONE))) replace_ended_rays(&flight, count);
    if (flight.has_items) {
      prefetch_instances(&flight);
      step_through_nodes(&flight, RGI_LINK_ITEM_NODE);
      while ((count = ready(&flight, RGI_LINK_ITEM))) run_items(&flight, count);
    }
    step_through_nodes(&flight, RGI_LINK_NODE);
    step_through_clusters(&flight);
    pop_stepped(&flight);
    waiting = 0;
    RGI_UNROLL
    for (int kind = 0; kind < RGI_QUEUES; kind++) waiting |= flight.lengths[kind];
  }
  for (unsigned i = 0; i < used; i++) rgi_close_probe(&flight.memory->slots[i].probe);
}

#define DEFINE_FLIGHT(name, query_mode, items, remainders)                                         \
  static RGI_NOINLINE void name(const rg_accel *accel, rgi_batch *batch,                           \
                                const rgi_ray_runs *rays) {                                        \
    rgi_flight_memory memory;                                                                      \
    fly((rgi_flight){.memory = &memory,                                                            \
                     .tree = accel->tree.data,                                                     \
                     .accel = accel,                                                               \
                     .batch = batch,                                                               \
                     .run = rays->runs,                                                            \
                     .last_run = rays->runs + rays->count - 1,                                     \
                     .next_ray = rays->runs->first,                                                \
                     .mode = (query_mode),                                                         \
                     .has_items = (items),                                                         \
                     .has_remainders = (remainders)});                                             \
  }
DEFINE_FLIGHT(fly_closest, RGI_CLOSEST, false, false)
DEFINE_FLIGHT(fly_any, RGI_ANY, false, false)
DEFINE_FLIGHT(fly_general, RGI_GENERAL, false, false)
DEFINE_FLIGHT(fly_with_remainders, RGI_GENERAL, false, true)
DEFINE_FLIGHT(fly_closest_items, RGI_CLOSEST, true, true)
DEFINE_FLIGHT(fly_any_items, RGI_ANY, true, true)
DEFINE_FLIGHT(fly_general_items, RGI_GENERAL, true, true)

void rgi_trace_in_rounds(const rg_accel *accel, rgi_batch *batch, const rgi_ray_runs *rays) {
  static void (*const flights[2][3])(const rg_accel *, rgi_batch *, const rgi_ray_runs *) = {
      {fly_closest, fly_any, fly_general}, {fly_closest_items, fly_any_items, fly_general_items}};
  bool has_items = accel->geometry != RG_GEOMETRY_TRIANGLES;
  if (!has_items && rgi_needs_remainders(accel, batch))
    fly_with_remainders(accel, batch, rays);
  else
    flights[has_items][rgi_mode_of_query(batch)](accel, batch, rays);
}
