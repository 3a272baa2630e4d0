/* Turns the steps described in tree_visit.h into an rgi_structure.
 *
 * One ray's steps wait for each other and for memory. So a batch keeps many rays in flight, and
 * gives the same kind of step to all that need it: the processor overlaps those. */
#pragma once

#include "accel/item.h"
#include "accel/tree_visit.h"
#include "accel/walk.h"

/* A stack starts with a visit to the empty link, which ends the walk. */
RGI_INLINE rgi_visit *start_walk(const rg_accel *accel, const rg_ray *ray, const rgi_probe *probe,
                                 float stretch, ray_state *state, rgi_visit *stack, rgi_mode mode) {
  stack[0] = (rgi_visit){.entry = -INFINITY};
  const rgi_walker walker = {ray, rgi_has_remainders(probe, mode) ? &probe->remainder : NULL,
                             stretch, probe->tmin * stretch, probe->hit.t * stretch};
  return enter(accel, &walker, state, stack);
}

RGI_INLINE void probe_leaf(const rg_accel *accel, const rg_ray *ray, rgi_link leaf,
                           rgi_probe *probe, rgi_mode mode) {
  if (mode == RGI_GENERAL && accel->geometry != RG_GEOMETRY_TRIANGLES) {
    const uint32_t *items = rgi_follow(accel->tree.data, leaf);
    for (uint32_t i = 0; i < leaf.count; i++) rgi_probe_item(probe, accel, ray, items[i]);
    return;
  }
  const rgi_cluster *cluster = rgi_follow(accel->tree.data, leaf);
  for (; leaf.count; leaf.count -= cluster->triangle_count, cluster = rgi_next_cluster(cluster))
    rgi_probe_cluster(probe, accel, cluster, mode);
}

RGI_INLINE void walk_alone(const rg_accel *accel, const rg_ray *ray, rgi_probe *probe,
                           rgi_mode mode) {
  const void *tree = accel->tree.data;
  rgi_visit stack[STACK_SIZE + 1];
  ray_state state = {0};
  float stretch = rgi_stretch_of(ray), limit = probe->hit.t * stretch;
  uint32_t steps = 0;
  for (rgi_visit *top = start_walk(accel, ray, probe, stretch, &state, stack, mode); top > stack;) {
    rgi_visit visit = *top--;
    if (visit.entry > limit) continue;
    steps++;
    if (rgi_leads_to_leaf(visit.link)) {
      probe_leaf(accel, ray, visit.link, probe, mode);
      if (rgi_probe_is_done(probe, mode)) break;
      limit = probe->hit.t * stretch;
    } else {
      visit.exit = RGI_MIN(visit.exit, limit);
      top = step(tree, &state, visit, top, &steps);
    }
  }
  if (mode == RGI_GENERAL) probe->cost.steps += steps;
}

RGI_DEFINE_WALK(tree_alone, walk_alone)

/* ---- Many rays in flight */

enum { LEAST_RAYS_A_FLIGHT = 8, LEAF_LINES = 4 };

typedef uint64_t seats; /* a bit for each ray in flight */
#define FOR_EACH_SEAT(seat, set)                                                                   \
  for (seats rest = (set), seat; rest && (seat = (seats)__builtin_ctzll(rest), 1); rest &= rest - 1)

typedef struct {
  const rg_accel *accel;
  const void *tree;
  uint32_t places[FLIGHT]; /* of the links on top of the stacks */
  rgi_visit *tops[FLIGHT];
  const rgi_cluster *clusters[FLIGHT];
  unsigned candidates[FLIGHT]; /* lanes of that cluster, yet to be tested exactly */
  float stretches[FLIGHT];
  ray_state states[FLIGHT];
  rgi_probe probes[FLIGHT];
  rgi_visit stacks[FLIGHT][(STACK_SIZE + 1) | 1]; /* odd, to spread over the cache's sets */
} flight;

RGI_INLINE void set_top(flight *rays, const void *tree, size_t seat, rgi_visit *top) {
  rays->tops[seat] = top;
  rays->places[seat] = top->link.place;
  RGI_UNROLL
  for (int line = 0; line < NODE_LINES; line++)
    __builtin_prefetch((const char *)rgi_follow(tree, top->link) + line * RGI_CACHE_LINE);
}

RGI_INLINE void step_nodes(flight *rays, seats chosen) {
  const void *tree = rays->tree;
  uint32_t steps = 0;
  FOR_EACH_SEAT(seat, chosen) {
    rgi_visit *top = rays->tops[seat];
    rays->tops[seat] = step(tree, rays->states + seat, *top, top - 1, &steps);
  }
  FOR_EACH_SEAT(seat, chosen) set_top(rays, tree, seat, rays->tops[seat]);
}

/* The first line was asked for when the leaf came to the top. */
RGI_INLINE void prefetch_leaves(const flight *rays, seats chosen) {
  FOR_EACH_SEAT(seat, chosen) {
    const char *cluster = rgi_follow(rays->tree, (rgi_link){.place = rays->places[seat]});
    RGI_UNROLL
    for (int line = 1; line < LEAF_LINES; line++)
      __builtin_prefetch(cluster + line * RGI_CACHE_LINE);
  }
}

/* Filters one cluster of each leaf, and returns the rays that have candidates. */
RGI_INLINE seats step_leaves(flight *rays, seats chosen, rgi_mode mode) {
  const void *tree = rays->tree;
  seats with_candidates = 0;
  FOR_EACH_SEAT(seat, chosen) {
    rgi_visit *top = rays->tops[seat];
    const rgi_cluster *cluster = rays->clusters[seat] = rgi_follow(tree, top->link);
    const rgi_probe *probe = rays->probes + seat;
    rays->candidates[seat] =
        rgi_filter_cluster(cluster, &probe->frame, rgi_has_remainders(probe, mode));
    with_candidates |= (seats)(rays->candidates[seat] != 0) << seat;
    top->link.place += (uint32_t)rgi_cluster_bytes(cluster) / 4;
    top->link.count -= cluster->triangle_count;
    set_top(rays, tree, seat, top - !top->link.count);
  }
  return with_candidates;
}

/* Nothing behind a hit is left on the stack, so the other steps need not look at the hit. */
RGI_INLINE void drop_hidden_visits(flight *rays, size_t seat) {
  float limit = rays->probes[seat].hit.t * rays->stretches[seat];
  rgi_visit *kept = rays->stacks[seat];
  for (const rgi_visit *visit = kept + 1; visit <= rays->tops[seat]; visit++)
    kept = rgi_push_visit(kept, visit->link, visit->entry, RGI_MIN(visit->exit, limit));
  set_top(rays, rays->tree, seat, kept);
}

/* Tests one candidate of each ray, and returns the rays that have more. */
RGI_INLINE seats step_triangles(flight *rays, seats chosen, rgi_mode mode) {
  seats with_candidates = 0, with_new_hit = 0;
  FOR_EACH_SEAT(seat, chosen) {
    rgi_probe *probe = rays->probes + seat;
    unsigned lanes = rays->candidates[seat];
    uint32_t earlier = probe->hit.primitive;
    rgi_probe_triangle(probe, rays->accel, rays->clusters[seat], (unsigned)__builtin_ctz(lanes),
                       mode);
    rays->candidates[seat] = lanes &= lanes - 1;
    with_candidates |= (seats)(lanes != 0) << seat;
    with_new_hit |= (seats)(probe->hit.primitive != earlier) << seat;
  }
  FOR_EACH_SEAT(seat, with_new_hit) {
    if (mode == RGI_ANY || rgi_probe_is_done(rays->probes + seat, mode)) {
      set_top(rays, rays->tree, seat, rays->stacks[seat]);
      with_candidates &= ~((seats)1 << seat);
    } else {
      drop_hidden_visits(rays, seat);
    }
  }
  return with_candidates;
}

/* Seats the next rays of the batch, and returns the seats that got one. */
RGI_INLINE seats board(flight *rays, seats vacant, const rgi_batch *batch, size_t *next,
                       rgi_mode mode) {
  FOR_EACH_SEAT(seat, vacant) {
    if (*next == batch->count) return vacant & ~rest;
    const rg_ray *ray = batch->rays + *next;
    rgi_visit *top = rays->stacks[seat];
    top->link = (rgi_link){0};
    if (rgi_start_probe(rays->probes + seat, ray, (*next)++, mode)) {
      rays->stretches[seat] = rgi_stretch_of(ray);
      top = start_walk(rays->accel, ray, rays->probes + seat, rays->stretches[seat],
                       rays->states + seat, top, mode);
    }
    set_top(rays, rays->tree, seat, top);
  }
  return vacant;
}

RGI_INLINE seats seats_without(const flight *rays, uint32_t bits) {
  seats found = 0;
  RGI_UNROLL
  for (unsigned first = 0; first < FLIGHT; first += RGI_WIDTH)
    found |= (seats)m_bits(vu_equal(vu_load(rays->places + first) & bits, vu_splat(0))) << first;
  return found;
}

RGI_INLINE void fly(flight *rays, rgi_batch *batch, rgi_mode mode) {
  size_t next = 0;
  seats taken = board(rays, ~(seats)0 >> (64 - FLIGHT), batch, &next, mode), at_triangle = 0;
  while (taken) {
    seats walking = taken & ~at_triangle, ended = walking & seats_without(rays, ~0U);
    seats at_node = walking & ~seats_without(rays, 3), at_leaf = walking & ~at_node & ~ended;
    /* Nodes come first while they keep enough rays busy; then the other steps catch up. */
    bool catch_up = 2 * __builtin_popcountll(at_node) <= __builtin_popcountll(taken);
    if (catch_up) prefetch_leaves(rays, at_leaf);
    step_nodes(rays, at_node);
    if (!catch_up) continue;
    at_triangle = step_triangles(rays, at_triangle | step_leaves(rays, at_leaf, mode), mode);
    ended = taken & ~at_triangle & seats_without(rays, ~0U);
    FOR_EACH_SEAT(seat, ended) rgi_finish_probe(rays->probes + seat, batch, mode);
    taken = (taken & ~ended) | board(rays, ended, batch, &next, mode);
  }
}

static RGI_NOINLINE void trace_in_flight(const rg_accel *accel, rgi_batch *batch) {
  flight rays;
  rays.accel = accel;
  rays.tree = accel->tree.data;
  memset(rays.places, 0, sizeof rays.places);
  rgi_mode mode = rgi_mode_of(accel, batch);
  if (mode == RGI_CLOSEST) {
    fly(&rays, batch, RGI_CLOSEST);
  } else if (mode == RGI_ANY) {
    fly(&rays, batch, RGI_ANY);
  } else {
    for (size_t seat = 0; seat < FLIGHT; seat++) rgi_open_probe(rays.probes + seat, accel, batch);
    fly(&rays, batch, RGI_GENERAL);
    for (size_t seat = 0; seat < FLIGHT; seat++) rgi_close_probe(rays.probes + seat);
  }
}

static void tree_trace(const rg_accel *accel, rgi_batch *batch) {
  if (batch->count >= LEAST_RAYS_A_FLIGHT && accel->geometry == RG_GEOMETRY_TRIANGLES &&
      batch->query != RGI_FIND_COST)
    trace_in_flight(accel, batch);
  else
    tree_alone_trace(accel, batch);
}

/* Defines rgi_`name`, given rgi_build_`name`(rgi_tree_job *). */
#define RGI_DEFINE_TREE(name, survey_function, with_items)                                         \
  static rg_status build_##name(rg_accel *accel, const rgi_source *source,                         \
                                const rg_build_options *options) {                                 \
    return rgi_build_##name(&(rgi_tree_job){                                                       \
        .accel = accel, .source = source, .options = *options, .pack = rgi_pack_some});            \
  }                                                                                                \
  const rgi_structure RGI_PER_ISA(rgi_##name) = {.holds_items = (with_items),                      \
                                                 .build = build_##name,                            \
                                                 .trace = tree_trace,                              \
                                                 .probe = tree_alone_probe,                        \
                                                 .survey = (survey_function)};
