/* Finds the beams in a batch and traces them, several at a time in rounds like those of single
 * rays. What forms no beam, or meets geometry too fine for one, is left to rounds.isa.c. */
#include "accel/wide/beam_cluster.h"
#include "accel/wide/wide.h"

enum { SLOTS = 20, STACK = 96, LONGEST_PAUSE = 15 };

/* In units of one triangle against a whole beam. Past the first limit single rays would have been
 * faster, and past the second they still are, even if they start over. */
enum { STEP_WORK = 2, FILTER_WORK = 3, EXACT_WORK = 6 };
enum { TOO_MUCH_WORK = 32 * RGI_WIDTH, HOPELESS = 4 * TOO_MUCH_WORK };

typedef struct {
  rgi_beam beam;
  rgi_beam *guide; /* walks the nodes: the beam itself, or its rays turned like the boxes */
  uint32_t links[STACK];
  float distances[STACK];
  uint32_t link, height, first_ray;
  uint32_t triangles; /* the survivors of its cluster */
  uint32_t work;
  vuint candidates[RGI_BEAM_VECTORS];
} slot;

typedef struct {
  const rg_accel *accel;
  rgi_batch *batch;
  rgi_ray_runs *left;
  size_t next_ray;
  size_t pause; /* how many beams' worth of rays to leave before the next try */
  size_t next_pause;
} source;

static void leave(source *rays, size_t first, size_t count) {
  rgi_ray_runs *left = rays->left;
  if (left->count && left->runs[left->count - 1].end == first)
    left->runs[left->count - 1].end += (uint32_t)count;
  else
    left->runs[left->count++] = (rgi_ray_run){(uint32_t)first, (uint32_t)(first + count)};
}

/* Failures come in runs, and trying costs a tenth of tracing, so each makes the next pause longer.
 */
static void back_off(source *rays) {
  rays->pause = rays->next_pause;
  rays->next_pause = RGI_MIN(2 * rays->next_pause + 1, LONGEST_PAUSE);
}

static RGI_NOINLINE bool start_guide(rgi_beam *guide, const rg_ray *rays, const rgi_turn *turn,
                                     quad center) {
  return rgi_load_beam(guide, rays, turn, center) &&
         rgi_bound_beam(guide, &turn->bounds, q_splat(0), RGI_TURN_PAD);
}

/* False when the batch has no more beams. */
static bool start_beam(source *rays, slot *place) {
  const rgi_batch *batch = rays->batch;
  while (rays->next_ray < batch->count) {
    size_t first = rays->next_ray, rest = batch->count - first;
    if (rays->pause || rest < RGI_BEAM_RAYS) {
      rays->next_ray += rest < RGI_BEAM_RAYS ? rest : RGI_MIN(rest, rays->pause * RGI_BEAM_RAYS);
      leave(rays, first, rays->next_ray - first);
      rays->pause = 0;
      continue;
    }
    rays->next_ray += RGI_BEAM_RAYS;
    RGI_UNROLL
    for (int i = 0; i < RGI_BEAM_RAYS; i += 2)
      __builtin_prefetch(batch->rays + rays->next_ray + RGI_BEAM_RAYS + i);
    const rg_accel *accel = rays->accel;
    const rgi_turn *turn = rgi_turn_of(accel);
    if (rgi_load_beam(&place->beam, batch->rays + first, NULL, accel->center) &&
        rgi_bound_beam(&place->beam, &accel->bounds, accel->center, RGI_CROSS_PAD) &&
        (!turn || start_guide(place->guide, batch->rays + first, turn, accel->center))) {
      place->links[0] = RGI_LINK_NONE;
      place->distances[0] = -INFINITY;
      place->links[1] = accel->root;
      place->height = 2;
      place->first_ray = (uint32_t)first;
      place->work = 0;
      return true;
    }
    leave(rays, first, RGI_BEAM_RAYS);
    back_off(rays);
  }
  return false;
}

RGI_INLINE void end_beam(source *rays, const slot *place, rgi_mode mode) {
  if (place->work > TOO_MUCH_WORK)
    back_off(rays);
  else
    rays->next_pause = 0;
  if (place->work > HOPELESS) {
    leave(rays, place->first_ray, RGI_BEAM_RAYS);
    return;
  }
  RGI_UNROLL
  for (size_t k = 0; k < RGI_BEAM_VECTORS; k++) {
    rgi_finish_lanes(&place->beam.rays[k].probes, rays->batch->hits, rays->batch->occluded,
                     place->first_ray + k * RGI_WIDTH, mode);
  }
}

RGI_INLINE void step_through_node(const rg_accel *accel, slot *place, rgi_mode mode) {
  const rgi_wide_node *node = rgi_wide_node_at(accel, place->link);
  vfloat entry, exit;
  rgi_clip_beam(node, place->guide, &entry, &exit);
  if (mode == RGI_ANY) {
    v_store(place->distances + place->height, v_compress(v_less_equal(entry, exit), entry));
    place->height += rgi_push_unordered(node, entry, exit, place->links + place->height);
    return;
  }
  place->height +=
      rgi_push_children(node, place->guide->order_shift, entry, exit, place->links + place->height,
                        place->distances + place->height);
}

RGI_INLINE const rgi_cluster *cluster_of(const rg_accel *accel, const slot *place) {
  return rgi_cluster_at(accel, rgi_link_offset(place->link));
}

typedef struct {
  slot *place;
  size_t vector;
} test;

/* Each stage runs for all the beams before the next, so that their latencies overlap. */
RGI_INLINE void step_through_clusters(const rg_accel *accel, slot **places, size_t count,
                                      rgi_mode mode) {
  size_t kept = 0, waiting = 0;
  for (size_t i = 0; i < count; i++) {
    slot *place = places[kept] = places[i];
    place->triangles = rgi_cull_cluster(&place->beam, cluster_of(accel, place));
    kept += place->triangles != 0;
  }
  test tests[SLOTS * RGI_BEAM_VECTORS];
  for (size_t i = 0; i < kept; i++) {
    slot *place = places[i];
    vuint candidates[RGI_BEAM_VECTORS];
    place->work += FILTER_WORK + (uint32_t)__builtin_popcount(place->triangles);
    if (place->beam.spread == 0)
      rgi_filter_beam(&place->beam, cluster_of(accel, place), place->triangles, candidates, true);
    else
      rgi_filter_beam(&place->beam, cluster_of(accel, place), place->triangles, candidates, false);
    RGI_UNROLL
    for (size_t k = 0; k < RGI_BEAM_VECTORS; k++) {

      place->candidates[k] = candidates[k];
      tests[waiting] = (test){place, k};
      waiting += rgi_any_candidates(candidates[k]);
    }
  }
  while (waiting) {
    size_t again = 0;
    for (size_t i = 0; i < waiting; i++) {
      test next = tests[again] = tests[i];
      slot *place = next.place;
      vuint candidates = place->candidates[next.vector];
      vuint rest = place->candidates[next.vector] = candidates & (candidates - 1);
      again += rgi_any_candidates(rest);
      place->work += EXACT_WORK;
      rgi_test_lanes(&place->beam.rays[next.vector].probes, cluster_of(accel, place), candidates,
                     &place->beam.axis, mode);
    }
    waiting = again;
  }
  for (size_t i = 0; i < kept; i++) {
    slot *place = places[i];
    rgi_update_farthest(&place->beam);
    if (rgi_turn_of(accel)) {
      for (size_t k = 0; k < RGI_BEAM_VECTORS; k++)
        place->guide->rays[k].probes.t = place->beam.rays[k].probes.t;
      rgi_update_farthest(place->guide);
    }
    place->height =
        rgi_drop_behind(place->links, place->distances, place->height, place->guide->farthest);
  }
}

RGI_INLINE void trace_beams(source rays, rgi_mode mode) {
  const rg_accel *accel = rays.accel;
  slot slots[SLOTS], *flying[SLOTS], *nodes[SLOTS], *clusters[SLOTS], *ended[SLOTS];
  rgi_beam guides[SLOTS];
  for (size_t i = 0; i < SLOTS; i++)
    slots[i].guide = accel->is_turned ? guides + i : &slots[i].beam;
  size_t count = 0;
  for (; count < SLOTS && start_beam(&rays, slots + count); count++) flying[count] = slots + count;
  while (count) {
    size_t node_count = 0, cluster_count = 0, ended_count = 0, going = 0;
    for (size_t i = 0; i < count; i++) {
      slot *place = flying[i];
      if (RGI_UNLIKELY(place->height >= STACK - RGI_WIDTH)) place->work = HOPELESS + 1;
      if (RGI_UNLIKELY(place->work > HOPELESS)) place->height = 1;
      unsigned kind = rgi_link_kind(place->link = place->links[--place->height]);
      RGI_UNROLL
      for (size_t line = 0; line < 4; line++) {
        __builtin_prefetch((const char *)accel->tree.data + rgi_link_offset(place->link) +
                           line * RGI_CACHE_LINE);
      }
      place->work += STEP_WORK;
      flying[going] = nodes[node_count] = clusters[cluster_count] = ended[ended_count] = place;
      node_count += kind == RGI_LINK_NODE;
      cluster_count += kind == RGI_LINK_CLUSTER;
      ended_count += kind == RGI_LINK_NONE;
      going += kind != RGI_LINK_NONE;
    }
    for (size_t i = 0; i < ended_count; i++) {
      end_beam(&rays, ended[i], mode);
      if (start_beam(&rays, ended[i])) flying[going++] = ended[i];
    }
    for (size_t i = 0; i < node_count; i++) step_through_node(accel, nodes[i], mode);
    step_through_clusters(accel, clusters, cluster_count, mode);
    count = going;
  }
}

void rgi_trace_beams(const rg_accel *accel, rgi_batch *batch, rgi_ray_runs *left) {
  source rays = {.accel = accel, .batch = batch, .left = left};
  left->count = 0;
  if (batch->query == RGI_FIND_ANY)
    trace_beams(rays, RGI_ANY);
  else
    trace_beams(rays, RGI_CLOSEST);
}
