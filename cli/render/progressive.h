/* A render in rounds, between which it can show progress, save, and stop. */
#pragma once

#include "render/picture.h"
#include "render/ranks.h"

typedef struct {
  rg_sample_range samples;
  double time_limit, refresh; /* seconds; 0: never */
  const char *checkpoint;
  bool resume, keep_checkpoint;
  bool with_layers;
} progressive_settings;

typedef struct {
  uint32_t samples, resumed; /* in the picture, and in the checkpoint that it started from */
  uint64_t rays;
  double seconds;
  int stop_signal; /* that cut it short, or 0 */
  bool unfinished;
} progressive_result;

/* Every rank calls it. The result is that of all, and is complete on rank 0 only. */
rg_status render_progressively(rg_renderer *renderer, ranks group,
                               const progressive_settings *settings,
                               const picture_settings *picture, progressive_result *result);
