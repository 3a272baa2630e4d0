/* Measures one structure. A time is the best of the runs that fit the allowance. */
#include "comparison.h"

#include "base/compiler.h"

#include <math.h>
#include <stdlib.h>

enum { FIRST_SAMPLE = 64, GROWTH = 4, LONGEST_RUN = 64 };

/* A built structure, and room for a sample of the rays. */
typedef struct {
  rg_scene_accel built;
  rg_query_options options;
  double seconds;
  rg_ray *rays;
  rg_hit *hits;
  rg_cost *costs;
  double steps, tests; /* estimated, over the whole sets timed so far */
} trial;

static rg_status time_build(const workload *work, trial *run, contender *entry) {
  enum { MOST_BUILDS = 5 };
  double first_start = seconds_now(), best = INFINITY;
  for (int i = 0; i < MOST_BUILDS && (!i || seconds_now() - first_start < run->seconds / 2); i++) {
    rg_scene_accel_free(&run->built);
    double start = seconds_now();
    TRY(rg_scene_build(work->scene, RG_LAYOUT_FLAT, &entry->options, &run->built));
    best = fmin(best, seconds_now() - start);
  }
  entry->figures[BUILD_SECONDS] = best;
  return RG_OK;
}

static rg_status read_statistics(const rg_accel *accel, contender *entry) {
  rg_info info;
  rg_statistics statistics;
  TRY(rg_get_info(accel, &info));
  TRY(rg_get_statistics(accel, &statistics));
  entry->figures[MEMORY_BYTES] = (double)rg_memory_bytes(accel);
  entry->figures[NODES] = (double)statistics.nodes;
  entry->figures[DEPTH] = statistics.depth;
  entry->figures[REFERENCES_A_TRIANGLE] =
      (double)statistics.references / (double)(info.primitives - info.skipped);
  entry->figures[SAH_COST] = statistics.sah_cost;
  return RG_OK;
}

/* A run of neighbouring rays from each of many equal parts of the set, so that the sample is as
 * coherent as the whole. The runs lie at offsets that cannot line up in columns. */
static size_t sample_index(const ray_set *set, size_t count, size_t i) {
  const double golden_ratio = 0.6180339887498949;
  if (count == set->count) return i;
  size_t run = RGI_MIN(count / FIRST_SAMPLE, (size_t)LONGEST_RUN), part = i / run;
  size_t first = part * run * set->count / count, end = (part + 1) * run * set->count / count;
  return first + (size_t)(fmod((double)part * golden_ratio, 1) * (double)(end - first - run)) +
         i % run;
}

static rg_status time_sample(trial *run, size_t count, double *seconds) {
  double start = seconds_now();
  TRY(rg_intersect(run->built.accel, run->rays, run->hits, count, &run->options));
  *seconds = seconds_now() - start;
  return RG_OK;
}

/* Grows the sample until it is the whole set or takes long enough. Leaves it in run->rays. */
static rg_status choose_sample(trial *run, const ray_set *set, size_t *count, double *seconds) {
  for (*count = RGI_MIN(set->count, (size_t)FIRST_SAMPLE);;
       *count = RGI_MIN(set->count, *count * GROWTH)) {
    for (size_t i = 0; i < *count; i++) run->rays[i] = set->rays[sample_index(set, *count, i)];
    TRY(time_sample(run, *count, seconds));
    if (*count == set->count || *seconds > run->seconds / 2) return RG_OK;
  }
}

static rg_status time_rays(trial *run, const ray_set *set, ray_kind kind, contender *entry) {
  size_t count;
  double best, deadline = seconds_now() + run->seconds;
  TRY(choose_sample(run, set, &count, &best));
  for (double seconds; seconds_now() + best < deadline; best = fmin(best, seconds))
    TRY(time_sample(run, count, &seconds));
  entry->rays_timed[kind] = count;
  entry->figures[CAMERA_MRAYS + kind] = (double)count / best / 1e6;

  TRY(rg_trace_cost(run->built.accel, run->rays, run->costs, count, &run->options));
  uint64_t steps = 0, tests = 0;
  for (size_t i = 0; i < count; i++) {
    const rg_hit *found = &run->hits[i], *expected = &set->expected[sample_index(set, count, i)];
    entry->disagreements += found->t != expected->t || found->u != expected->u ||
                            found->v != expected->v || found->primitive != expected->primitive ||
                            found->instance != expected->instance;
    steps += run->costs[i].steps;
    tests += run->costs[i].tests;
  }
  double stands_for = (double)set->count / (double)count;
  run->steps += (double)steps * stands_for;
  run->tests += (double)tests * stands_for;
  return RG_OK;
}

/* A slow structure gets larger pixels. */
static rg_status trace_heat_map(const workload *work, trial *run, contender *entry) {
  const double pixels_a_timed_ray = 4;
  const ray_set *set = &work->sets[CAMERA_RAYS];
  double scale = fmin(
      1, sqrt(pixels_a_timed_ray * (double)entry->rays_timed[CAMERA_RAYS] / (double)set->count));
  heat_map *heat = &entry->heat;
  heat->width = (unsigned)ceil(work->width * scale);
  heat->height = (unsigned)ceil(work->height * scale);
  size_t count = 0;
  for (size_t y = 0; y < heat->height; y++)
    for (size_t x = 0; x < heat->width; x++)
      run->rays[count++] = set->rays[(2 * y + 1) * work->height / (2 * heat->height) * work->width +
                                     (2 * x + 1) * work->width / (2 * heat->width)];
  heat->costs = malloc(RGI_MAX(count, 1) * sizeof *heat->costs);
  if (!heat->costs) return out_of_memory();
  TRY(rg_trace_cost(run->built.accel, run->rays, run->costs, count, &run->options));
  for (size_t i = 0; i < count; i++) heat->costs[i] = run->costs[i].steps + run->costs[i].tests;
  return RG_OK;
}

static rg_status run_trial(const workload *work, trial *run, bool with_heat_map, contender *entry) {
  rg_status status = time_build(work, run, entry);
  if (status == RG_ERROR_LIMIT || status == RG_ERROR_MEMORY) {
    snprintf(entry->failure, sizeof entry->failure, "%s", rg_error_message());
    return RG_OK;
  }
  TRY(status);
  rg_info info;
  TRY(rg_get_info(run->built.accel, &info));
  if (!work->triangles && info.method != entry->options.method) {
    snprintf(entry->failure, sizeof entry->failure, "holds only triangles");
    return RG_OK;
  }
  TRY(read_statistics(run->built.accel, entry));
  double rays = 0;
  for (ray_kind kind = 0; kind < RAY_KINDS; kind++) {
    if (work->sets[kind].count) TRY(time_rays(run, &work->sets[kind], kind, entry));
    rays += (double)work->sets[kind].count;
  }
  entry->figures[STEPS_A_RAY] = run->steps / rays;
  entry->figures[TESTS_A_RAY] = run->tests / rays;
  return with_heat_map ? trace_heat_map(work, run, entry) : RG_OK;
}

rg_status measure(const workload *work, double seconds, bool with_heat_map, contender *entry) {
  for (figure which = 0; which < FIGURE_COUNT; which++) entry->figures[which] = NAN;
  size_t most = work->sets[CAMERA_RAYS].count;
  trial run = {.options.threads = entry->options.threads,
               .seconds = seconds,
               .rays = malloc(most * sizeof *run.rays),
               .hits = malloc(most * sizeof *run.hits),
               .costs = malloc(most * sizeof *run.costs)};
  rg_status status = run.rays && run.hits && run.costs ? run_trial(work, &run, with_heat_map, entry)
                                                       : out_of_memory();
  rg_scene_accel_free(&run.built);
  free(run.costs);
  free(run.hits);
  free(run.rays);
  return status;
}
