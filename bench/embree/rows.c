#include "embree/rows.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum { TRACE, BUILD, MEMORY, TRACE_THREADS, BUILD_THREADS } measurement;

typedef struct {
  const char *name, *group;
  measurement measure;
  ray_kind rays;
  query_kind query;
  size_t batch;       /* 0: the whole set */
  rg_quality quality; /* 0: the one on the command line */
} row;

static const row rows[] = {
    {"build", "basic", .measure = BUILD},
    {"memory", "basic", .measure = MEMORY},
    {"camera", "basic", .rays = CAMERA_TILES},
    {"scanlines", "basic", .rays = CAMERA_SCANLINES},
    {"parallel", "basic", .rays = PARALLEL},
    {"to-light", "basic", .rays = TO_LIGHT, .query = ANY_HIT},
    {"diffuse", "basic", .rays = DIFFUSE},
    {"shadow", "basic", .rays = SHADOW, .query = ANY_HIT},
    {"random", "basic", .rays = RANDOM},
    {"camera-1", "batches", .rays = CAMERA_TILES, .batch = 1},
    {"camera-64", "batches", .rays = CAMERA_TILES, .batch = 64},
    {"shadow-1", "batches", .rays = SHADOW, .query = ANY_HIT, .batch = 1},
    {"diffuse-1", "batches", .rays = DIFFUSE, .batch = 1},
    {"diffuse-8", "batches", .rays = DIFFUSE, .batch = 8},
    {"diffuse-64", "batches", .rays = DIFFUSE, .batch = 64},
    {"diffuse-1M", "batches", .rays = DIFFUSE, .batch = 1 << 20},
    {"trace-2-threads", "threads", .measure = TRACE_THREADS, .rays = DIFFUSE},
    {"build-2-threads", "threads", .measure = BUILD_THREADS},
    {"count", "crossings", .rays = RANDOM, .query = HIT_COUNT},
    {"all-hits", "crossings", .rays = RANDOM, .query = ALL_HITS},
    {"build-fast", "qualities", .measure = BUILD, .quality = RG_QUALITY_FAST},
    {"diffuse-fast", "qualities", .rays = DIFFUSE, .quality = RG_QUALITY_FAST},
    {"build-high", "qualities", .measure = BUILD, .quality = RG_QUALITY_HIGH},
    {"diffuse-high", "qualities", .rays = DIFFUSE, .quality = RG_QUALITY_HIGH},
};
enum { ROWS = sizeof rows / sizeof *rows };

static struct {
  bool selected;
  unsigned scenes;
  double log_sum, lowest, highest;
} tallies[ROWS];

static bool is_named(const char *name, const char *text, size_t length) {
  return strlen(name) == length && strncmp(name, text, length) == 0;
}

bool select_rows(const char *names) {
  for (size_t length = 0; *names; names += length + (names[length] == ',')) {
    bool known = false;
    length = strcspn(names, ",");
    for (size_t i = 0; i < ROWS; i++)
      if (is_named(rows[i].name, names, length) || is_named(rows[i].group, names, length) ||
          is_named("all", names, length))
        known = tallies[i].selected = true;
    if (!known) return false;
  }
  return true;
}

void list_rows(void) {
  for (size_t i = 0; i < ROWS; i++) {
    if (i == 0 || strcmp(rows[i].group, rows[i - 1].group) != 0) printf("\n  %-10s", rows[i].group);
    printf(" %s", rows[i].name);
  }
  printf("\n");
}

static double run_row(contest *match, const row *entry, size_t side) {
  size_t items = match->scene->mesh.triangle_count + match->scene->instance_count;
  comparison result;
  if (entry->measure == MEMORY) {
    double ours = (double)rg_memory_bytes(match->ours), theirs = (double)match->their_bytes;
    printf("  %-22s %9.1f %9.1f %7.2f\n", "memory (bytes each)", ours / (double)items,
           theirs / (double)items, theirs / ours);
    return theirs / ours;
  }
  if (entry->measure == BUILD || entry->measure == BUILD_THREADS) {
    result = entry->measure == BUILD ? race_builds(match) : race_build_threads(match);
  } else {
    while (side * side < entry->batch) side += 4;
    items = side * side;
    rg_ray *rays = make_ray_set(match->scene, match->ours, entry->rays, side);
    result = entry->measure == TRACE_THREADS
                 ? race_ray_threads(match, rays, items)
                 : race_rays(match, rays, items, entry->query, entry->batch ? entry->batch : items);
    free(rays);
  }
  print_comparison(entry->name, items, result);
  return result.ratio;
}

void run_rows(contest *match, size_t side) {
  rg_quality chosen = match->options.quality;
  for (size_t i = 0; i < ROWS; i++) {
    if (!tallies[i].selected) continue;
    bool filters = rows[i].query == HIT_COUNT || rows[i].query == ALL_HITS;
    /* Embree's split triangles would reach a filter more than once. */
    rg_quality quality = filters ? RG_QUALITY_DEFAULT : rows[i].quality ? rows[i].quality : chosen;
    prepare_contest(match, quality,
                    filters ? RTC_SCENE_FLAG_FILTER_FUNCTION_IN_ARGUMENTS : RTC_SCENE_FLAG_NONE);
    double ratio = run_row(match, rows + i, side);
    tallies[i].lowest = tallies[i].scenes++ ? fmin(tallies[i].lowest, ratio) : ratio;
    tallies[i].highest = fmax(tallies[i].highest, ratio);
    tallies[i].log_sum += log(ratio);
  }
}

void print_means(void) {
  printf("\n%-44s %7s  %s\n", "geometric mean of the scenes", "ratio", "range");
  for (size_t i = 0; i < ROWS; i++)
    if (tallies[i].scenes)
      printf("  %-42s %7.2f  %.2f-%.2f\n", rows[i].name,
             exp(tallies[i].log_sum / tallies[i].scenes), tallies[i].lowest, tallies[i].highest);
}
