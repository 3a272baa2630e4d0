/* Traces a batch in rounds. Each ray in flight waits in the queue for its next kind of step. A
 * round runs each queue in turn, and no step branches on its ray, so the processor overlaps the
 * steps and cache misses of many rays. A ray that ends hands its slot to the next. */
#include "accel/cluster_filter.h"
#include "accel/item.h"
#include "accel/wide/node_test.h"
#include "accel/wide/wide.h"

#ifndef SLOTS
#define SLOTS 48
#endif
#ifndef LINES
#define LINES 4
#endif
#ifndef LOCALITY
#define LOCALITY 2
#endif
enum { STACK = 80, QUEUE_ROOM = 64 };

/* The queues are the kinds of link, where RGI_LINK_NONE ends a ray, and this one: a cluster whose
 * candidates await the exact test. */
enum { CANDIDATES = RGI_LINK_CLUSTER | 4, QUEUES };

typedef struct {
  _Alignas(RGI_CACHE_LINE) rgi_node_ray ray;
  uint32_t height, candidates;
  rgi_probe probe;
  /* With items, `ray` is aimed at the instance being walked, and this at the top level. */
  const rg_accel *inner;
  const char *inner_tree;
  rgi_node_ray outer_ray;
  _Alignas(RGI_CACHE_LINE) uint32_t links[STACK];
  float distances[STACK];
} slot;

typedef struct {
  uint32_t link, slot_offset;
} ticket;

typedef struct {
  slot slots[SLOTS];
  ticket queues[QUEUES][QUEUE_ROOM];
} flight;

/* What every step needs. It stays in registers, and the last two fields are constants. */
typedef struct {
  flight *all;
  uint64_t lengths; /* a byte for each queue */
  const char *tree;
  const rg_accel *accel;
  rgi_batch *batch;
  size_t next_ray, end_ray;
  rgi_mode mode;
  bool has_items;
} rounds;

RGI_INLINE slot *slot_of(const rounds *run, ticket step) {
  return (slot *)((char *)run->all + step.slot_offset);
}

RGI_INLINE const char *tree_of(const rounds *run, const slot *ray) {
  return run->has_items ? ray->inner_tree : run->tree;
}

RGI_INLINE void enqueue(rounds *run, ticket step, uint32_t link) {
  const char *tree = run->tree;
  if (run->has_items && !(link & RGI_LINK_ITEM_NODE)) tree = slot_of(run, step)->inner_tree;
  const char *target = tree + (size_t)link * 2;
  RGI_UNROLL
  for (size_t line = 0; line < LINES; line++) {
    __builtin_prefetch(target + line * RGI_CACHE_LINE, 0, LOCALITY);
  }
  size_t shift = (size_t)rgi_link_kind(link) * 8;
  ticket *queue = run->all->queues[0] + shift * (QUEUE_ROOM / 8);
  queue[(uint8_t)(run->lengths >> shift)] = (ticket){link, step.slot_offset};
  run->lengths += (uint64_t)1 << shift;
}

/* Goes back to the top of the stack, unless `stay` has all bits set. */
RGI_INLINE void pop_unless(rounds *run, ticket step, size_t height, uint32_t stay) {
  slot *ray = slot_of(run, step);
  uint32_t link = ((step.link | CANDIDATES) & stay) | (ray->links[height - 1] & ~stay);
  ray->height = (uint32_t)height + ~stay;
  enqueue(run, step, link);
}

/* For the rare ray that outgrows its slot's stack. */
static RGI_NOINLINE void start_over_alone(const rg_accel *accel, const rgi_batch *batch,
                                          rgi_probe *probe) {
  const rg_ray *ray = batch->rays + probe->ray;
  rgi_start_probe(probe, ray, probe->ray, RGI_GENERAL);
  rgi_probe_wide(accel, ray, probe);
}

RGI_INLINE void step_through_node(rounds *run, ticket step, bool outer) {
  slot *ray = slot_of(run, step);
  const rgi_node_ray *aimed = outer ? &ray->outer_ray : &ray->ray;
  const rgi_wide_node *node =
      (const rgi_wide_node *)(outer ? run->tree + rgi_link_offset(step.link)
                                    : tree_of(run, ray) + (size_t)step.link * 2);
  vfloat entry, exit;
  rgi_clip_to_children(node, aimed, &ray->ray, &entry, &exit);
  size_t height = ray->height;
  height += rgi_push_children(node, aimed->order_shift, entry, exit, ray->links + height,
                              run->mode == RGI_ANY ? NULL : ray->distances + height);
  if (RGI_UNLIKELY(height > STACK - RGI_WIDTH)) {
    start_over_alone(run->accel, run->batch, &ray->probe);
    height = 1;
  }
  pop_unless(run, step, height, 0);
}

RGI_INLINE const rgi_cluster *cluster_of(const rounds *run, ticket step) {
  return (const rgi_cluster *)(tree_of(run, slot_of(run, step)) + rgi_link_offset(step.link));
}

RGI_INLINE void step_through_cluster(rounds *run, ticket step) {
  slot *ray = slot_of(run, step);
  unsigned candidates = rgi_filter_cluster(cluster_of(run, step), &ray->probe.frame);
  ray->candidates = candidates;
  pop_unless(run, step, ray->height, -(uint32_t)(candidates != 0));
}

/* Drops from the stack what lies behind the hit, and returns the new height. */
RGI_INLINE size_t prune(const rounds *run, slot *ray) {
  size_t height = ray->height, kept = 0, at = 0;
  if (run->mode == RGI_ANY) return ray->probe.hit.primitive == RG_MISS ? height : 1;
  if (run->mode == RGI_GENERAL && run->batch->query == RGI_FIND_ALL) return height;
  if (rgi_probe_is_done(&ray->probe, run->mode)) return 1;
  float farthest = ray->ray.farthest = ray->probe.hit.t * ray->ray.stretch;
  do {
    RGI_UNROLL
    for (int part = 0; part < 16 / RGI_WIDTH; part++) {
      vfloat distances = v_load(ray->distances + at);
      vuint links = vu_load(ray->links + at);
      vmask needed = m_and(v_less_equal(distances, v_splat(farthest)),
                           vu_less(vu_lanes() + (uint32_t)at, vu_splat((uint32_t)height)));
      v_store(ray->distances + kept, v_compress(needed, distances));
      vu_store(ray->links + kept, vu_compress(needed, links));
      kept += m_count(needed);
      at += RGI_WIDTH;
    }
  } while (RGI_UNLIKELY(at < height));
  return kept;
}

RGI_INLINE void step_through_candidate(rounds *run, ticket step) {
  slot *ray = slot_of(run, step);
  unsigned lane = (unsigned)__builtin_ctz(ray->candidates);
  unsigned rest = ray->candidates &= ray->candidates - 1;
  rgi_probe_triangle(&ray->probe, run->has_items ? ray->inner : run->accel, cluster_of(run, step),
                     lane, run->mode);
  pop_unless(run, step, prune(run, ray), -(uint32_t)(rest != 0));
}

/* Returns the link to go on with, or RGI_LINK_NONE if the ray cannot enter. */
RGI_INLINE uint32_t enter_instance(const rounds *run, slot *ray, uint32_t item) {
  const rgi_instance *instance = rgi_instance_at(run->accel, item);
  const rg_accel *inner = instance->given.accel;
  rg_ray local = rgi_ray_in_instance(instance, run->batch->rays + ray->probe.ray);
  if (run->mode == RGI_GENERAL && !rgi_probe_sees(&ray->probe, instance->given.mask))
    return RGI_LINK_NONE;
  if (RGI_UNLIKELY(!rgi_ray_is_valid(&local))) return RGI_LINK_NONE;
  rgi_set_frame(&ray->probe.frame, &local);
  rgi_aim(&ray->ray, inner, &local, ray->ray.stretch);
  ray->probe.instance = item;
  ray->inner = inner;
  ray->inner_tree = inner->tree.data;
  return inner->root;
}

RGI_INLINE void step_through_item(rounds *run, ticket step) {
  slot *ray = slot_of(run, step);
  uint32_t item = rgi_link_item(step.link);
  if (run->accel->geometry != RG_GEOMETRY_INSTANCES ||
      !rgi_instance_at(run->accel, item)->joins_rounds) {
    rgi_probe_item(&ray->probe, run->accel, run->batch->rays + ray->probe.ray, item);
    pop_unless(run, step, prune(run, ray), 0);
    return;
  }
  uint32_t link = enter_instance(run, ray, item);
  if (link == RGI_LINK_NONE)
    pop_unless(run, step, ray->height, 0);
  else
    enqueue(run, step, link);
}

RGI_INLINE void start_next_ray(rounds *run, ticket step) {
  slot *ray = slot_of(run, step);
  size_t index = run->next_ray++;
  const rg_ray *given = run->batch->rays + index;
  __builtin_prefetch(given + 32);
  bool valid = rgi_start_probe(&ray->probe, given, index, run->mode);
  rgi_start_node_ray(&ray->ray, run->accel, given);
  if (run->has_items) ray->outer_ray = ray->ray;
  ray->height = 1;
  uint32_t root = run->accel->root;
  if (RGI_UNLIKELY(!valid)) root = RGI_LINK_NONE;
  size_t shift = (size_t)rgi_link_kind(root) * 8;
  run->all->queues[rgi_link_kind(root)][(uint8_t)(run->lengths >> shift)] =
      (ticket){root, step.slot_offset};
  run->lengths += (uint64_t)1 << shift;
}

/* A step adds at most one ticket, so a queue can be refilled while it is read. */
RGI_INLINE void run_queue(rounds *run, unsigned kind) {
  const ticket *queue = run->all->queues[kind];
  const ticket *end = queue + (uint8_t)(run->lengths >> 8 * kind);
  run->lengths &= ~((uint64_t)0xff << 8 * kind);
  for (; queue < end; queue++) {
    ticket step = *queue;
    if (kind == RGI_LINK_NODE || kind == RGI_LINK_ITEM_NODE) {
      step_through_node(run, step, kind == RGI_LINK_ITEM_NODE);
    } else if (kind == RGI_LINK_CLUSTER) {
      step_through_cluster(run, step);
    } else if (kind == CANDIDATES) {
      step_through_candidate(run, step);
    } else if (kind == RGI_LINK_ITEM) {
      step_through_item(run, step);
    } else {
      rgi_finish_probe(&slot_of(run, step)->probe, run->batch, run->mode);
      if (run->next_ray < run->end_ray) start_next_ray(run, step);
    }
  }
}

RGI_INLINE void fly(rounds run) {
  size_t used = RGI_MIN(run.end_ray - run.next_ray, SLOTS);
  for (size_t i = 0; i < used; i++) {
    slot *ray = run.all->slots + i;
    rgi_open_probe(&ray->probe, run.accel, run.batch);
    ray->links[0] = RGI_LINK_NONE;
    ray->distances[0] = -INFINITY;
    ray->inner_tree = run.tree;
    start_next_ray(&run, (ticket){0, (uint32_t)(i * sizeof *ray)});
  }
  while (run.lengths) {
    if (run.has_items) {
      run_queue(&run, RGI_LINK_ITEM_NODE);
      run_queue(&run, RGI_LINK_ITEM);
    }
    run_queue(&run, RGI_LINK_NODE);
    run_queue(&run, RGI_LINK_CLUSTER);
    run_queue(&run, CANDIDATES);
    run_queue(&run, RGI_LINK_NONE);
  }
  for (size_t i = 0; i < used; i++) rgi_close_probe(&run.all->slots[i].probe);
}

#define DEFINE_FLIGHT(name, query_mode, items)                                                     \
  static RGI_NOINLINE void name(const rg_accel *accel, rgi_batch *batch, size_t first,             \
                                size_t end) {                                                      \
    flight all;                                                                                    \
    fly((rounds){&all, 0, accel->tree.data, accel, batch, first, end, query_mode, items});         \
  }
DEFINE_FLIGHT(fly_closest, RGI_CLOSEST, false)
DEFINE_FLIGHT(fly_any, RGI_ANY, false)
DEFINE_FLIGHT(fly_general, RGI_GENERAL, false)
DEFINE_FLIGHT(fly_closest_items, RGI_CLOSEST, true)
DEFINE_FLIGHT(fly_any_items, RGI_ANY, true)
DEFINE_FLIGHT(fly_general_items, RGI_GENERAL, true)

void rgi_trace_in_rounds(const rg_accel *accel, rgi_batch *batch, size_t first, size_t end) {
  static void (*const flights[2][3])(const rg_accel *, rgi_batch *, size_t, size_t) = {
      {fly_closest, fly_any, fly_general}, {fly_closest_items, fly_any_items, fly_general_items}};
  flights[accel->geometry != RG_GEOMETRY_TRIANGLES][rgi_mode_of(batch)](accel, batch, first, end);
}
