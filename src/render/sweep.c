/* Deals a picture out to threads in waves. */
#include "base/float_mode.h"
#include "render/renderer.h"

#include <stdatomic.h>

enum { BAND_HEIGHT = 8, MOST_SAMPLES_AT_ONCE = 256 };

typedef struct {
  const rg_renderer *renderer;
  rg_sample_range samples;
  bool centred;
  rgi_wave_task *task;
  void *user;
  uint32_t samples_a_wave;
  size_t pixels_a_wave, pixels;
  atomic_bool failed;
} sweep;

/* Pixels run down the columns of narrow bands, so that neighbouring rays make compact beams. */
static void list_pixels(const rg_crop *crop, size_t first, size_t count, uint32_t *pixels) {
  size_t band_size = (size_t)BAND_HEIGHT * crop->width;
  uint32_t top = (uint32_t)(first / band_size) * BAND_HEIGHT,
           within = (uint32_t)(first % band_size);
  uint32_t rows = RGI_MIN(crop->height - top, BAND_HEIGHT), x = within / rows, y = within % rows;
  for (size_t i = 0; i < count; i++) {
    pixels[i] = (crop->x + x) | (crop->y + top + y) << 16;
    if (++y < rows) continue;
    y = 0;
    if (++x < crop->width) continue;
    x = 0;
    top += rows;
    rows = RGI_MIN(crop->height - top, BAND_HEIGHT);
  }
}

static void run_job(void *context, size_t job, unsigned worker) {
  sweep *all = context;
  const rg_renderer *renderer = all->renderer;
  rgi_wave *wave = renderer->waves + worker;
  size_t first = job * all->pixels_a_wave,
         pixels = RGI_MIN(all->pixels_a_wave, all->pixels - first);
  list_pixels(&renderer->options.crop, first, pixels, wave->pixels);
  rgi_float_mode callers = rgi_enter_standard_mode();
  for (uint32_t next = all->samples.first; next < all->samples.end && !all->failed;
       next += all->samples_a_wave) {
    rg_sample_range part = {next, RGI_MIN(next + all->samples_a_wave, all->samples.end)};
    renderer->kernels->start_paths(&renderer->stage.view, wave, pixels, part, all->centred);
    if (all->task(renderer, wave, pixels, part.end - part.first, all->user) != RG_OK)
      all->failed = true;
  }
  rgi_restore_mode(callers);
}

rg_status rgi_sweep(const rg_renderer *renderer, rg_sample_range samples, bool centred,
                    rgi_wave_task *task, void *user) {
  /* Many samples of few pixels keep a wave's rays, and what they touch, close together. */
  uint32_t count = samples.end - samples.first,
           parts = (count + MOST_SAMPLES_AT_ONCE - 1) / MOST_SAMPLES_AT_ONCE;
  sweep all = {renderer,
               samples,
               centred,
               task,
               user,
               .samples_a_wave = (count + parts - 1) / parts,
               .pixels = (size_t)renderer->options.crop.width * renderer->options.crop.height};
  all.pixels_a_wave = WAVE_SIZE / all.samples_a_wave;
  rg_parallel_for(renderer->threads, renderer->options.build.tasks,
                  (all.pixels + all.pixels_a_wave - 1) / all.pixels_a_wave, run_job, &all);
  /* With valid arguments, that is the only way for a query to fail. */
  return all.failed ? rgi_out_of_memory() : RG_OK;
}
