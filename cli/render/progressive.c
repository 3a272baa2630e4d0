#include "render/progressive.h"

#include "terminal.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Long enough for full waves and few messages, and short enough for Ctrl-C to feel prompt. */
#define ROUND_SECONDS 0.5
/* Saving takes no more than one part in this many of the time. */
#define SAVE_SHARE 25

static volatile sig_atomic_t stop_signal;

/* A second signal ends the process at once, unless it is only the first one arriving twice, as
 * from `timeout`, which signals both a process and its group. */
static void request_stop(int number) {
  static time_t first;
  time_t now = time(NULL);
  if (!stop_signal) {
    first = now;
    stop_signal = number;
  } else if (now > first + 1) {
    (void)signal(number, SIG_DFL);
    (void)raise(number);
  }
}

/* What a rank tells the others before each round. */
typedef struct {
  double wish; /* samples that it could render in a round */
  uint64_t rays;
  rg_sample_range gap; /* this and what follows count from rank 0 only */
  int32_t stop_signal;
  bool stop, save;
} report;

typedef struct {
  rg_renderer *renderer;
  ranks group;
  const progressive_settings *settings;
  const picture_settings *picture;
  rg_film *film;
  picture_layers layers;
  report *reports;
  bool owns_checkpoint; /* the file there is this render's */
  double next_save;
} session;

static bool exists(const char *path) { return access(path, F_OK) == 0; }

static rg_status resume(session *run) {
  const char *path = run->settings->checkpoint;
  if (!run->settings->resume) {
    if (exists(path) && !run->settings->keep_checkpoint)
      warn_user("starting anew; --resume would continue from %s", path);
    return RG_OK;
  }
  if (!exists(path)) {
    warn_user("there is no %s to resume from, so starting anew", path);
    return RG_OK;
  }
  run->owns_checkpoint = true;
  return add_checkpoint(path, &run->film);
}

/* Hours of another render's samples should survive a forgotten --resume. */
static rg_status set_aside(const char *path) {
  char *older;
  if (asprintf(&older, "%s.old", path) < 0) return out_of_memory();
  rg_status status =
      rename(path, older) == 0 ? RG_OK : rg_fail(RG_ERROR_IO, "%s: %s", older, strerror(errno));
  free(older);
  return status;
}

static rg_status save_checkpoint(session *run) {
  const char *path = run->settings->checkpoint;
  if (!run->owns_checkpoint && exists(path)) TRY(set_aside(path));
  run->owns_checkpoint = true;
  return write_checkpoint(path, run->film);
}

static void save_on_the_way(session *run, progress_bar *bar) {
  double started = seconds_now();
  picture_settings preview = *run->picture;
  preview.denoise = false;
  rg_status status = save_checkpoint(run);
  if (status == RG_OK && !is_checkpoint_name(preview.path))
    status = write_film(&preview, run->film, &run->layers);
  if (status != RG_OK) {
    /* There may be room again by the end. */
    progress_clear(bar);
    warn_user("%s", rg_error_message());
  }
  double now = seconds_now();
  run->next_save = now + fmax(run->settings->refresh, SAVE_SHARE * (now - started));
}

static rg_status save_at_the_end(session *run, bool unfinished) {
  const char *path = run->settings->checkpoint;
  bool keep = unfinished || run->settings->keep_checkpoint;
  rg_status kept = keep ? save_checkpoint(run) : RG_OK;
  if (strcmp(path, run->picture->path) != 0) TRY(write_film(run->picture, run->film, &run->layers));
  if (!keep && run->owns_checkpoint) (void)remove(path);
  return kept;
}

static rg_status render_layers(session *run) {
  if (!run->settings->with_layers && !run->picture->denoise) return RG_OK;
  rg_film_info size = rg_film_get_info(run->film);
  size_t pixels = (size_t)size.width * size.height;
  float *all = malloc(7 * pixels * sizeof *all);
  if (!all) return out_of_memory();
  run->layers =
      (picture_layers){all, all + 3 * pixels, all + 6 * pixels, run->settings->with_layers};
  TRY(rg_render_layer(run->renderer, RG_LAYER_ALBEDO, run->layers.albedo));
  TRY(rg_render_layer(run->renderer, RG_LAYER_NORMAL, run->layers.normal));
  return rg_render_layer(run->renderer, RG_LAYER_DEPTH, run->layers.depth);
}

/* Divides the start of rank 0's gap as the ranks wish, and sets *end to where the round ends. */
static rg_sample_range own_share(const session *run, uint32_t *end) {
  rg_sample_range gap = run->reports[0].gap;
  double before = 0, all = 0;
  for (unsigned rank = 0; rank < run->group.count; rank++) {
    if (rank == run->group.own) before = all;
    all += run->reports[rank].wish;
  }
  double taken = fmin(all, gap.end - gap.first), after = before + run->reports[run->group.own].wish;
  *end = gap.first + (uint32_t)taken;
  return (rg_sample_range){gap.first + (uint32_t)(before * taken / all),
                           gap.first + (uint32_t)(after * taken / all)};
}

static void show_progress(progress_bar *bar, const progressive_settings *settings, double fraction,
                          const progressive_result *result) {
  if (settings->time_limit > 0) fraction = fmax(fraction, result->seconds / settings->time_limit);
  char detail[32];
  (void)snprintf(detail, sizeof detail, "%u spp", result->samples);
  progress_update(bar, fmin(fraction, 1), detail);
}

static uint32_t count_missing(const rg_film *film, rg_sample_range within) {
  uint32_t missing = 0;
  for (rg_sample_range gap; gap = rg_film_gap(film, within), gap.first < gap.end;
       within.first = gap.end)
    missing += gap.end - gap.first;
  return missing;
}

/* Renders this rank's share of a round, and returns through `wish` what it could do in the next. */
static rg_status render_share(session *run, rg_sample_range share, double deadline, double *wish) {
  if (share.first == share.end) return RG_OK;
  double started = seconds_now(), count = share.end - share.first;
  TRY(rg_render_samples(run->renderer, run->film, share));
  double now = seconds_now(), span = fmin(ROUND_SECONDS, deadline - now);
  if (run->settings->refresh > 0) span = fmin(span, run->settings->refresh);
  *wish = floor(fmax(1, fmin(count * span / (now - started), fmin(16 * count, RG_MAX_SAMPLES))));
  return RG_OK;
}

static rg_status run_rounds(session *run, progress_bar *bar, progressive_result *result) {
  const progressive_settings *settings = run->settings;
  double started = seconds_now(),
         deadline = settings->time_limit > 0 ? started + settings->time_limit : INFINITY;
  uint64_t rays_before = rg_renderer_rays(run->renderer);
  rg_sample_range rest = settings->samples;
  double missing = count_missing(run->film, rest);
  run->next_save = settings->refresh > 0 ? started + settings->refresh : INFINITY;
  for (report own = {.wish = 1};;) {
    own.rays = rg_renderer_rays(run->renderer) - rays_before;
    own.gap = rg_film_gap(run->film, rest);
    own.stop_signal = stop_signal;
    own.stop = own.gap.first == own.gap.end ||
               (result->samples && (stop_signal || seconds_now() >= deadline));
    own.save = seconds_now() >= run->next_save;
    ranks_exchange(run->group, &own, run->reports, sizeof own);
    const report *lead = run->reports;
    result->seconds = seconds_now() - started;
    if (lead->stop || lead->save) TRY(ranks_collect(run->group, run->renderer, &run->film));
    if (lead->stop) break;
    if (lead->save && run->group.own == 0) save_on_the_way(run, bar);
    if (run->group.own == 0)
      show_progress(bar, settings, (result->samples - result->resumed) / missing, result);
    TRY(render_share(run, own_share(run, &rest.first), deadline, &own.wish));
    result->samples += rest.first - lead->gap.first;
  }
  result->unfinished = run->reports->gap.first < run->reports->gap.end;
  result->stop_signal = result->unfinished ? run->reports->stop_signal : 0;
  for (unsigned rank = 0; rank < run->group.count; rank++) result->rays += run->reports[rank].rays;
  return RG_OK;
}

static rg_status run_session(session *run, progressive_result *result) {
  run->reports = calloc(run->group.count, sizeof *run->reports);
  if (!run->reports) return out_of_memory();
  TRY(rg_film_create(run->renderer, &run->film));
  if (run->group.own == 0) {
    TRY(resume(run));
    TRY(render_layers(run));
  }
  result->samples = result->resumed = rg_film_get_info(run->film).samples;
  const struct sigaction action = {.sa_handler = request_stop, .sa_flags = SA_RESTART};
  sigaction(SIGINT, &action, NULL);
  sigaction(SIGTERM, &action, NULL);
  progress_bar bar = progress_start("Rendering");
  rg_status status = run_rounds(run, &bar, result);
  progress_clear(&bar);
  return status == RG_OK && run->group.own == 0 ? save_at_the_end(run, result->unfinished) : status;
}

rg_status render_progressively(rg_renderer *renderer, ranks group,
                               const progressive_settings *settings,
                               const picture_settings *picture, progressive_result *result) {
  session run = {renderer, group, settings, picture, .film = NULL};
  *result = (progressive_result){0};
  rg_status status = run_session(&run, result);
  rg_film_free(run.film);
  free(run.layers.albedo);
  free(run.reports);
  return status;
}
