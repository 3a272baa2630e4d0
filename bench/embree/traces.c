/* Tracing the same rays in both libraries, and checking that they agree. */
#include "base/compiler.h"
#include "embree/contest.h"
#include "support/allocator.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LISTED = 8 }; /* hits kept for each ray in ALL_HITS */

typedef struct {
  struct RTCRayQueryContext embree; /* first: Embree hands it to the filter */
  query_kind query;
  size_t count;
  rg_hit *hits;
  bool *occluded;
  uint32_t *counts;
} answers;

static answers new_answers(query_kind query, size_t count) {
  answers made = {.query = query,
                  .count = count,
                  .hits = NEW_ARRAY(rg_hit, query == ALL_HITS ? count * LISTED : count),
                  .occluded = NEW_ARRAY(bool, count),
                  .counts = NEW_ARRAY(uint32_t, count)};
  rtcInitRayQueryContext(&made.embree);
  return made;
}

static void free_answers(answers *held) {
  free(held->hits);
  free(held->occluded);
  free(held->counts);
}

typedef struct {
  const rg_accel *accel;
  const rg_ray *rays;
  answers *out;
  size_t batch;
  rg_query_options options;
} our_job;

static void trace_ours(void *context) {
  const our_job job = *(our_job *)context;
  const answers out = *job.out;
  for (size_t i = 0; i < out.count; i += job.batch) {
    size_t count = RGI_MIN(job.batch, out.count - i);
    const rg_ray *rays = job.rays + i;
    rg_status status;
    if (out.query == FIRST_HIT)
      status = rg_intersect(job.accel, rays, out.hits + i, count, &job.options);
    else if (out.query == ANY_HIT)
      status = rg_occluded(job.accel, rays, out.occluded + i, count, &job.options);
    else if (out.query == HIT_COUNT)
      status = rg_count(job.accel, rays, out.counts + i, count, &job.options);
    else
      status = rg_intersect_all(job.accel, rays, out.hits + i * LISTED, LISTED, out.counts + i,
                                count, &job.options);
    if (status != RG_OK) require_ok(status);
  }
}

/* Notes each hit and rejects it, so that Embree goes on. It is spared the search for repeats that
 * a user's filter would need. */
static void note_hits(const struct RTCFilterFunctionNArguments *call) {
  answers *out = (answers *)call->context;
  for (unsigned lane = 0, width = call->N; lane < width; lane++) {
    if (!call->valid[lane]) continue;
    call->valid[lane] = 0;
    const embree_word *ray_lane = (const embree_word *)call->ray + lane;
    size_t ray = ray_lane[RAY_ID * width].bits, place = out->counts[ray]++;
    if (out->query != ALL_HITS) continue;
    rg_hit *list = out->hits + ray * LISTED;
    rg_hit hit = embree_hit(ray_lane, (const embree_word *)call->hit + lane, width);
    for (place = RGI_MIN(place, LISTED); place && list[place - 1].t > hit.t; place--)
      if (place < LISTED) list[place] = list[place - 1];
    if (place < LISTED) list[place] = hit;
  }
}

static embree_job their_job(RTCScene scene, const rg_ray *rays, answers *out) {
  embree_job job = {scene, rays, out->count, .occluded = out->occluded, .width = 1};
  if (out->query == FIRST_HIT) job.hits = out->hits;
  /* The any-hit traversal serves a filter best, since it does not sort children. */
  if (out->query == HIT_COUNT || out->query == ALL_HITS) {
    job.filter = note_hits;
    job.context = &out->embree;
  }
  return job;
}

static void clear_counts(void *context) {
  answers *out = (answers *)((embree_job *)context)->context;
  if (out) memset(out->counts, 0, out->count * sizeof *out->counts);
}

static bool same_place(const rg_ray *ray, rg_hit ours, rg_hit theirs, float size) {
  if (ours.primitive == RG_MISS || theirs.primitive == RG_MISS)
    return ours.primitive == theirs.primitive;
  float length = hypotf(hypotf(ray->direction[0], ray->direction[1]), ray->direction[2]);
  return ours.primitive == theirs.primitive ||
         fabsf(ours.t - theirs.t) * length <= 1e-4f * (size + ours.t * length);
}

static void check_agreement(contest *match, const rg_ray *rays, const answers *ours) {
  answers theirs = new_answers(ours->query, ours->count);
  embree_job job = their_job(referee_scene(match), rays, &theirs);
  embree_trace(&job);
  float size = scene_size(match->scene);
  for (size_t i = 0; i < ours->count; i++) {
    bool same = ours->occluded[i] == theirs.occluded[i] && ours->counts[i] == theirs.counts[i];
    if (ours->query == FIRST_HIT) same = same_place(rays + i, ours->hits[i], theirs.hits[i], size);
    for (size_t k = 0; ours->query == ALL_HITS && k < RGI_MIN(ours->counts[i], LISTED); k++)
      same = same &&
             same_place(rays + i, ours->hits[i * LISTED + k], theirs.hits[i * LISTED + k], size);
    match->disagreements += !same;
  }
  match->checked_rays += ours->count;
  free_answers(&theirs);
}

comparison race_rays(contest *match, const rg_ray *rays, size_t count, query_kind query,
                     size_t batch) {
  answers ours = new_answers(query, count), theirs = new_answers(query, count);
  our_job job = {match->ours, rays, &ours, batch, {.threads = 1}};
  embree_job peer = their_job(match->theirs, rays, &theirs);
  if (batch > 1) embree_tune(&peer, (unsigned)RGI_MIN(batch, 16));
  comparison result = compare_speed((contender){trace_ours, &job, NULL},
                                    (contender){embree_trace, &peer, clear_counts}, match->rounds);
  check_agreement(match, rays, &ours);
  free_answers(&ours);
  free_answers(&theirs);
  return result;
}

comparison race_ray_threads(contest *match, const rg_ray *rays, size_t count) {
  answers out = new_answers(FIRST_HIT, count);
  our_job one = {match->ours, rays, &out, count, {.threads = 1}}, two = one;
  two.options.threads = 2;
  comparison result = compare_speed((contender){trace_ours, &two, NULL},
                                    (contender){trace_ours, &one, NULL}, match->rounds);
  free_answers(&out);
  return result;
}
