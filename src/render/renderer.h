/* A renderer's state, and how it deals a picture out to threads in waves. */
#pragma once

#include "render/wave.h"

struct rg_renderer {
  rgi_stage stage;
  rg_render_options options; /* with every default filled in; it points to the two below */
  rg_scene_camera camera;
  rg_environment environment;
  const rgi_shading_kernels *kernels;
  unsigned threads;
  rgi_wave *waves; /* one for each thread */
  void *wave_memory;
  uint64_t fingerprint; /* 0 until a film needs it */
};

/* Uses a wave whose paths have started: `samples` in each of its first `pixels` pixels.
 * No other thread has those pixels. */
typedef rg_status rgi_wave_task(const rg_renderer *renderer, rgi_wave *wave, size_t pixels,
                                size_t samples, void *user);

/* Runs `task` over these samples of every pixel. */
rg_status rgi_sweep(const rg_renderer *renderer, rg_sample_range samples, bool centred,
                    rgi_wave_task *task, void *user);

/* Where the wave's pixel is in the results. */
static inline size_t result_index(const rg_renderer *renderer, const rgi_wave *wave, size_t pixel) {
  const rg_crop *crop = &renderer->options.crop;
  return (size_t)((wave->pixels[pixel] >> 16) - crop->y) * crop->width +
         (wave->pixels[pixel] & 0xffff) - crop->x;
}

/* Tells apart any two scenes or sets of options whose pictures differ. */
uint64_t rgi_fingerprint(const rg_scene *scene, const rg_render_options *options);
