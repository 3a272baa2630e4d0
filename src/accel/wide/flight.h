/* The rays that are being traced in rounds: their slots, and the queues in which they wait. */
#pragma once

#include "accel/wide/node_test.h"
#include "accel/wide/wide.h"

/* Processors with narrower vectors have smaller caches. */
enum { RGI_SLOTS = 8 * RGI_WIDTH, RGI_SLOT_STACK = 64, RGI_QUEUE_ROOM = RGI_SLOTS + 32 };

/* The queues are the kinds of link, where RGI_LINK_NONE ends a ray, and one for clusters whose
 * candidates await the exact test. */
enum { RGI_CANDIDATES = RGI_LINK_NONE + 1, RGI_QUEUES };

typedef struct {
  _Alignas(RGI_CACHE_LINE) rgi_node_ray ray;
  rgi_probe probe;
  /* With items, `ray` is aimed at the instance being walked, and outer_ray at the top level. */
  const rg_accel *inner;
  const char *inner_tree;
  _Alignas(RGI_CACHE_LINE) rgi_node_ray outer_ray;
  uint32_t links[RGI_SLOT_STACK];
  float distances[RGI_SLOT_STACK];
} rgi_slot;

/* A ray waits with the link that it visits next and its place: the offset of its slot, plus the
 * height of its stack in the low bits. */
typedef struct {
  _Alignas(RGI_CACHE_LINE) uint32_t links[RGI_QUEUE_ROOM];
  uint32_t places[RGI_QUEUE_ROOM];
} rgi_queue;

typedef struct {
  rgi_slot slots[RGI_SLOTS];
  rgi_queue queues[RGI_QUEUES];
  uint32_t candidates[RGI_QUEUE_ROOM]; /* a bit a triangle, beside their queue */
  uint32_t filtered[RGI_QUEUE_ROOM];   /* the same, beside the queue of clusters */
  uint32_t stepped[RGI_QUEUE_ROOM];    /* the places of rays that have yet to pop their next link */
} rgi_flight_memory;

/* Every function on this is inlined, so it stays in registers and the last fields are constants. */
typedef struct {
  rgi_flight_memory *memory;
  unsigned lengths[RGI_QUEUES], stepped;
  const char *tree;
  const rg_accel *accel;
  rgi_batch *batch;
  const rgi_ray_run *run, *last_run;
  size_t next_ray;  /* in `run` */
  bool only_lists;  /* every crossing goes straight into its ray's list */
  bool only_counts; /* every crossing just adds one, so order does not matter */
  rgi_mode mode;
  bool has_items, has_remainders;
} rgi_flight;

#define RGI_HEIGHT_BITS (RGI_SLOT_STACK - 1U)

RGI_INLINE rgi_slot *rgi_slot_at(const rgi_flight *flight, uint32_t place) {
  return (rgi_slot *)((char *)flight->memory + (place & ~RGI_HEIGHT_BITS));
}

RGI_INLINE const rg_accel *rgi_holder_of(const rgi_flight *flight, const rgi_slot *slot) {
  return flight->has_items ? slot->inner : flight->accel;
}

RGI_INLINE const char *rgi_tree_of(const rgi_flight *flight, const rgi_slot *slot) {
  return flight->has_items ? slot->inner_tree : flight->tree;
}

RGI_INLINE const rgi_cluster *rgi_cluster_of(const rgi_flight *flight, const rgi_slot *slot,
                                             uint32_t link) {
  return (const rgi_cluster *)(rgi_tree_of(flight, slot) + ((size_t)link - RGI_LINK_CLUSTER) * 2);
}

RGI_INLINE void rgi_append(rgi_flight *flight, unsigned queue, vmask lanes, vuint links,
                           vuint places) {
  unsigned length = flight->lengths[queue];
  vu_store(flight->memory->queues[queue].links + length, vu_compress(lanes, links));
  vu_store(flight->memory->queues[queue].places + length, vu_compress(lanes, places));
  flight->lengths[queue] = length + m_count(lanes);
}

RGI_INLINE void rgi_enqueue(rgi_flight *flight, vmask lanes, vuint links, vuint places) {
  RGI_UNROLL
  for (unsigned kind = 0; kind <= RGI_LINK_NONE; kind++) {
    if (flight->has_items || (kind != RGI_LINK_ITEM && kind != RGI_LINK_ITEM_NODE))
      rgi_append(flight, kind, m_and(lanes, vu_equal(links & 7, vu_splat(kind))), links, places);
  }
}

/* Sends rays on to the link at the top of their stacks. */
RGI_INLINE void rgi_pop(rgi_flight *flight, vmask lanes, vuint places) {
  places = vu_select(lanes, places - 1, vu_splat(0));
  vuint links = vu_gather(flight->memory->slots->links, places + 3 * (places & RGI_HEIGHT_BITS));
  rgi_enqueue(flight, lanes, links, places);
}

RGI_INLINE void rgi_pop_later(rgi_flight *flight, vmask lanes, vuint places) {
  vu_store(flight->memory->stepped + flight->stepped, vu_compress(lanes, places));
  flight->stepped += m_count(lanes);
}

/* Sends rays to the exact test if they have candidates, and on their way if not. */
RGI_INLINE void rgi_pop_unless_candidates(rgi_flight *flight, vmask lanes, vuint links,
                                          vuint places, vuint candidates) {
  vmask none = vu_equal(candidates, vu_splat(0)), some = m_and(lanes, m_not(none));
  vu_store(flight->memory->candidates + flight->lengths[RGI_CANDIDATES],
           vu_compress(some, candidates));
  rgi_append(flight, RGI_CANDIDATES, some, links, places);
  rgi_pop_later(flight, m_and(lanes, none), places);
}

/* Drops from a ray's stack what lies behind its hit, and returns its new place. */
RGI_INLINE uint32_t rgi_prune(const rgi_flight *flight, uint32_t place) {
  rgi_slot *slot = rgi_slot_at(flight, place);
  uint32_t height = place & RGI_HEIGHT_BITS;
  if (rgi_probe_is_done(&slot->probe, flight->mode)) return place - height + 1;
  if (flight->mode == RGI_ANY ||
      (flight->mode == RGI_GENERAL && flight->batch->query == RGI_FIND_ALL))
    return place;
  float farthest = slot->ray.farthest = slot->probe.hit.t * slot->ray.stretch;
  if (flight->has_items) slot->outer_ray.farthest = farthest;
  return place - height + rgi_drop_behind(slot->links, slot->distances, height, farthest);
}
