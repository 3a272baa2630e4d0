/* One scene in both libraries, and the measurements that compare them. */
#pragma once

#include "embree/ray_sets.h"
#include "support/embree.h"
#include "support/timing.h"

typedef struct {
  const bench_scene *scene;
  rg_build_options options;
  unsigned rounds;
  RTCDevice device;
  rg_accel *ours;
  RTCScene theirs;
  RTCScene referee;
  enum RTCSceneFlags flags; /* of `theirs` */
  size_t their_bytes;
  size_t checked_rays, disagreements;
} contest;

/* Builds both sides at `quality`, unless that is how they stand. */
void prepare_contest(contest *match, rg_quality quality, enum RTCSceneFlags flags);
/* Embree in its robust mode, whose answers ours are checked against. */
RTCScene referee_scene(contest *match);
void end_contest(contest *match);

comparison race_builds(contest *match);
/* Ours on two threads against ours on one. */
comparison race_build_threads(contest *match);

typedef enum { FIRST_HIT, ANY_HIT, HIT_COUNT, ALL_HITS } query_kind;

/* Both sides get `batch` rays a call, or as many of them as Embree takes. */
comparison race_rays(contest *match, const rg_ray *rays, size_t count, query_kind query,
                     size_t batch);
comparison race_ray_threads(contest *match, const rg_ray *rays, size_t count);
