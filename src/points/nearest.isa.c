/* Closest points. On a wide BVH of triangles they are found in rounds, as rays are: many searches
 * are in flight, and no step branches on its point, so their cache misses overlap. */
#include "points/search.h"

enum { SLOTS = 24, STACK = 240, FEWEST_FOR_ROUNDS = 4, PREFETCHED_LINES = 5 };

typedef struct {
  rgi_search search;
  uint32_t index, link, height;
  uint32_t links[STACK + RGI_WIDTH];
  float distances[STACK + RGI_WIDTH];
} slot;

/* The queues are named by what a slot does next. */
enum { NODES = RGI_LINK_NODE, CLUSTERS = RGI_LINK_CLUSTER, EMPTY_HANDED, QUEUES };

typedef struct {
  const rg_accel *accel;
  const vec3 *points;
  size_t count, next;
  float radius;
  rg_nearest *nearest;
} job;

static const rg_nearest nothing = {{NAN, NAN, NAN}, INFINITY, 0, 0, RG_MISS, RG_MISS};

RGI_INLINE void report(const job *work, const rgi_search *search, size_t index) {
  float distance = (float)sqrt(search->distance2);
  if (search->key == UINT64_MAX || distance > work->radius) {
    work->nearest[index] = nothing;
    return;
  }
  vec3 position = vec_add(vec_add(search->point, search->offset), vec_of(work->accel->origin));
  work->nearest[index] = (rg_nearest){{position.x, position.y, position.z},
                                      distance,
                                      (float)search->u + 0.0f,
                                      (float)search->v + 0.0f,
                                      (uint32_t)search->key,
                                      (uint32_t)(search->key >> 32)};
}

/* False when no point is left. */
RGI_INLINE bool start_next(job *work, rgi_search *search, uint32_t *index) {
  while (work->next < work->count && RGI_UNLIKELY(!rgi_is_within_reach(work->points[work->next])))
    work->nearest[work->next++] = nothing;
  if (work->next == work->count) return false;
  *index = (uint32_t)work->next++;
  /* A distance that rounds to the radius is still within it. */
  rgi_start_search(search, work->accel, work->points[*index], work->radius + 0x1p-149);
  return true;
}

RGI_INLINE void step_through_node(const rg_accel *accel, slot *point, uint32_t link) {
  rgi_search *search = &point->search;
  const rgi_wide_node *node = rgi_wide_node_at(accel, link);
  vfloat distances = rgi_child_distances(node, &search->view, NULL);
  vmask near = v_less_equal(distances, v_splat(rgi_child_limit(&search->view, search->bound)));
  vuint picks = vu_lanes_of(near);
  uint32_t height = point->height;
  v_store(point->distances + height, v_permute(distances, picks));
  vu_store(point->links + height, vu_permute(node->links, picks));
  point->height = height + m_count(near);
  if (RGI_UNLIKELY(point->height > STACK)) {
    rgi_search_structure(search, accel);
    point->height = 0;
  }
}

/* Takes the nearest of the top entries of the stack, and drops those out of bounds among them.
 * Returns the queue for the slot. */
RGI_INLINE unsigned pop(const rg_accel *accel, slot *point) {
  uint32_t seen = RGI_MIN(point->height, RGI_WIDTH), base = point->height - seen;
  vfloat distances = v_load(point->distances + base);
  float limit = rgi_child_limit(&point->search.view, point->search.bound);
  vmask near = m_and(v_less_equal(distances, v_splat(limit)), m_first(seen));
  unsigned lane = rgi_nearest_lane(distances, near);
  uint32_t any = -(uint32_t)(m_bits(near) != 0), link = point->links[base + lane] & any;
  vmask kept = m_and(near, m_not(m_from_bits(1U << lane)));
  vuint picks = vu_lanes_of(kept);
  v_store(point->distances + base, v_permute(distances, picks));
  vu_store(point->links + base, vu_permute(vu_load(point->links + base), picks));
  point->height = base + m_count(kept);
  point->link = link;
  const char *target = (const char *)accel->tree.data + rgi_link_offset(link);
  RGI_UNROLL
  for (size_t line = 0; line < PREFETCHED_LINES; line++) {
    __builtin_prefetch(target + line * RGI_CACHE_LINE);
  }
  return RGI_MIN(rgi_link_kind(link), EMPTY_HANDED) | (EMPTY_HANDED & ~any);
}

RGI_INLINE bool start_in_slot(job *work, slot *point) {
  if (!start_next(work, &point->search, &point->index)) return false;
  point->height = 0;
  step_through_node(work->accel, point, work->accel->root);
  return true;
}

static void search_in_rounds(job *work) {
  const rg_accel *accel = work->accel;
  slot slots[SLOTS], *active[SLOTS], *queues[QUEUES][SLOTS];
  size_t count = 0;
  for (; count < SLOTS && start_in_slot(work, slots + count); count++)
    active[count] = slots + count;
  while (count) {
    uint32_t lengths = 0; /* a byte for each queue */
    for (size_t i = 0; i < count; i++) {
      unsigned queue = pop(accel, active[i]);
      queues[queue][lengths >> 8 * queue & 0xff] = active[i];
      lengths += 1U << 8 * queue;
    }
    count = 0;
    for (size_t i = 0; i < (lengths >> 8 * EMPTY_HANDED & 0xff); i++) {
      slot *point = queues[EMPTY_HANDED][i];
      if (!point->height) {
        rgi_settle_search(&point->search);
        report(work, &point->search, point->index);
        if (!start_in_slot(work, point)) continue;
      }
      active[count++] = point;
    }
    for (size_t i = 0; i < (lengths >> 8 * NODES & 0xff); i++) {
      slot *point = active[count++] = queues[NODES][i];
      step_through_node(accel, point, point->link);
    }
    for (size_t i = 0; i < (lengths >> 8 * CLUSTERS & 0xff); i++) {
      slot *point = active[count++] = queues[CLUSTERS][i];
      rgi_search_for_nearest(&point->search, rgi_cluster_at(accel, rgi_link_offset(point->link)),
                             false);
    }
  }
}

void rgi_find_nearest(const rg_accel *accel, const vec3 *points, size_t count, float radius,
                      rg_nearest *nearest) {
  job work = {accel, points, count, 0, radius, nearest};
  if (count >= FEWEST_FOR_ROUNDS && accel->options.method == RG_BVH &&
      rgi_link_kind(accel->root) == RGI_LINK_NODE) {
    search_in_rounds(&work);
    return;
  }
  rgi_search search;
  for (uint32_t index; start_next(&work, &search, &index);) {
    rgi_search_structure(&search, accel);
    report(&work, &search, index);
  }
}
