/* Films: which samples they hold, and adding more. */
#include "render/film.h"

#include "render/renderer.h"
#include "render/surface.h"

rg_film *rgi_new_film(uint32_t width, uint32_t height, uint64_t fingerprint, size_t range_count) {
  rg_film *film = rgi_new_zeroed(1, sizeof *film);
  if (!film) return NULL;
  *film = (rg_film){width, height, fingerprint, .range_count = range_count};
  film->ranges = rgi_new_zeroed(range_count, sizeof *film->ranges);
  film->sums = rgi_new_zeroed(sum_count(film), sizeof *film->sums);
  if (film->ranges && film->sums) return film;
  rg_film_free(film);
  return NULL;
}

static uint64_t fingerprint_of(rg_renderer *renderer) {
  if (!renderer->fingerprint)
    renderer->fingerprint = rgi_fingerprint(renderer->stage.scene, &renderer->options);
  return renderer->fingerprint;
}

rg_status rg_film_create(rg_renderer *renderer, rg_film **film) {
  if (film) *film = NULL;
  if (!renderer || !film) return rg_fail(RG_ERROR_ARGUMENT, "the renderer or the film is null");
  *film = rgi_new_film(renderer->options.crop.width, renderer->options.crop.height,
                       fingerprint_of(renderer), 0);
  return *film ? RG_OK : RG_ERROR_MEMORY;
}

void rg_film_free(rg_film *film) {
  if (!film) return;
  free(film->ranges);
  free(film->sums);
  free(film);
}

rg_film_info rg_film_get_info(const rg_film *film) {
  rg_film_info info = {film->width, film->height, 0};
  for (size_t i = 0; i < film->range_count; i++)
    info.samples += film->ranges[i].end - film->ranges[i].first;
  return info;
}

rg_sample_range rg_film_gap(const rg_film *film, rg_sample_range within) {
  for (size_t i = 0; i < film->range_count; i++) {
    rg_sample_range held = film->ranges[i];
    if (held.first <= within.first)
      within.first = RGI_MAX(within.first, held.end);
    else
      return (rg_sample_range){RGI_MIN(within.first, within.end), RGI_MIN(held.first, within.end)};
  }
  return (rg_sample_range){RGI_MIN(within.first, within.end), within.end};
}

/* Records that the film holds these rising ranges too. On failure it is unchanged. */
static rg_status claim(rg_film *film, const rg_sample_range *more, size_t more_count) {
  rg_sample_range *joined = rgi_new_zeroed(film->range_count + more_count, sizeof *joined);
  if (!joined) return RG_ERROR_MEMORY;
  size_t count = 0;
  for (size_t i = 0, k = 0; i < film->range_count || k < more_count;) {
    bool own = k == more_count || (i < film->range_count && film->ranges[i].first < more[k].first);
    rg_sample_range next = own ? film->ranges[i++] : more[k++];
    if (count && next.first < joined[count - 1].end) {
      free(joined);
      return rg_fail(RG_ERROR_ARGUMENT, "sample %u would be counted twice", next.first);
    }
    if (count && next.first == joined[count - 1].end)
      joined[count - 1].end = next.end;
    else
      joined[count++] = next;
  }
  free(film->ranges);
  film->ranges = joined;
  film->range_count = count;
  return RG_OK;
}

static rg_status check_match(const rg_film *film, uint32_t width, uint32_t height,
                             uint64_t fingerprint) {
  if (film->width != width || film->height != height)
    return rg_fail(RG_ERROR_ARGUMENT, "samples of a %ux%u picture do not fit one of %ux%u", width,
                   height, film->width, film->height);
  if (film->fingerprint != fingerprint)
    return rg_fail(RG_ERROR_ARGUMENT,
                   "the samples are of another scene, camera, environment, crop, depth or seed");
  return RG_OK;
}

rg_status rg_film_merge(rg_film *film, const rg_film *other) {
  if (!film || !other) return rg_fail(RG_ERROR_ARGUMENT, "a film is null");
  rg_status status = check_match(film, other->width, other->height, other->fingerprint);
  if (status == RG_OK) status = claim(film, other->ranges, other->range_count);
  for (size_t i = 0; status == RG_OK && i < sum_count(film); i++) film->sums[i] += other->sums[i];
  return status;
}

/* `bits` are those of a float from 0 to below 2^48. */
RGI_INLINE rgi_sum to_fixed(uint32_t bits) {
  rgi_sum mantissa = (rgi_sum)((bits & 0x7fffff) | 0x800000) << 103;
  return mantissa >> RGI_MIN(197 - (bits >> 23), 127);
}

static rg_status expose(const rg_renderer *renderer, rgi_wave *wave, size_t pixels, size_t samples,
                        void *user) {
  enum { PIXELS_AHEAD = 16 };
  rg_film *film = user;
  rg_status status = rgi_follow_paths(&renderer->stage, renderer->kernels, wave, pixels * samples,
                                      renderer->options.max_depth);
  for (size_t pixel = 0; pixel < pixels; pixel++) {
    if (pixel + PIXELS_AHEAD < pixels)
      __builtin_prefetch(film->sums + 3 * result_index(renderer, wave, pixel + PIXELS_AHEAD), 1);
    rgi_sum red = 0, green = 0, blue = 0,
            *sums = film->sums + 3 * result_index(renderer, wave, pixel);
    for (size_t i = pixel * samples; i < (pixel + 1) * samples; i++) {
      vfloat light = positive(load(wave->radiance[i])), units = light * 0x1p56f;
      if (!any(units >= 0x1p63f)) {
        red += (uint64_t)(int64_t)units[0], green += (uint64_t)(int64_t)units[1];
        blue += (uint64_t)(int64_t)units[2];
        continue;
      }
      vuint bits = (vuint)vmin(light, splat(0x1p48f * BELOW_ONE));
      red += to_fixed(bits[0]), green += to_fixed(bits[1]), blue += to_fixed(bits[2]);
    }
    sums[0] += red, sums[1] += green, sums[2] += blue;
  }
  return status;
}

static rg_status add_samples(const rg_renderer *renderer, rg_film *film, rg_sample_range samples) {
  if (samples.first > samples.end || samples.end > RG_MAX_SAMPLES)
    return rg_fail(RG_ERROR_ARGUMENT, "samples %u to %u run backwards or past the limit of %u",
                   samples.first, samples.end, RG_MAX_SAMPLES);
  if (samples.first == samples.end) return RG_OK;
  rg_status status = claim(film, &samples, 1);
  return status == RG_OK ? rgi_sweep(renderer, samples, false, expose, film) : status;
}

rg_status rg_render_samples(rg_renderer *renderer, rg_film *film, rg_sample_range samples) {
  if (!renderer || !film) return rg_fail(RG_ERROR_ARGUMENT, "the renderer or the film is null");
  const rg_crop *crop = &renderer->options.crop;
  rg_status status = check_match(film, crop->width, crop->height, fingerprint_of(renderer));
  return status == RG_OK ? add_samples(renderer, film, samples) : status;
}

void rg_film_develop(const rg_film *film, float *rgb) {
  double unit = 0x1p-56 / RGI_MAX(rg_film_get_info(film).samples, 1);
  for (size_t i = 0; i < sum_count(film); i++) {
    double sum = (double)(uint64_t)(film->sums[i] >> 64) * 0x1p64 + (double)(uint64_t)film->sums[i];
    rgb[i] = (float)(sum * unit);
  }
}

rg_status rg_render(const rg_scene *scene, const rg_render_options *options, uint32_t samples,
                    float *rgb) {
  if (!rgb || !samples)
    return rg_fail(RG_ERROR_ARGUMENT, "a render needs an array and at least one sample");
  rg_renderer *renderer;
  rg_status status = rg_renderer_create(scene, options, &renderer);
  if (status != RG_OK) return status;
  /* Nobody else sees this film, so it can do without a fingerprint. */
  rg_film *film = rgi_new_film(renderer->options.crop.width, renderer->options.crop.height, 0, 0);
  status = film ? add_samples(renderer, film, (rg_sample_range){0, samples}) : RG_ERROR_MEMORY;
  if (status == RG_OK) rg_film_develop(film, rgb);
  rg_film_free(film);
  rg_renderer_free(renderer);
  return status;
}
