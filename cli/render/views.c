#include "render/views.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  double least, most, mean; /* `least` leaves out zeros, which are misses */
} value_range;

static value_range range_of(const float *values, size_t count) {
  value_range range = {INFINITY, 0, 0};
  for (size_t i = 0; i < count; i++) {
    if (values[i] > 0) range.least = fmin(range.least, values[i]);
    range.most = fmax(range.most, values[i]);
    range.mean += values[i] / (double)count;
  }
  range.least = fmin(range.least, range.most);
  return range;
}

/* Near is white, far is dark and a miss is black, in equal steps for equal ratios. */
static uint8_t depth_shade(double depth, value_range range) {
  if (depth == 0) return 0;
  double far =
      range.most > range.least ? log(depth / range.least) / log(range.most / range.least) : 0;
  return (uint8_t)lrint(255 - 215 * far);
}

/* Also repeats each value in the three channels of `values`. */
static void color_scalars(view_kind view, float *values, size_t pixels, value_range range,
                          uint8_t *srgb) {
  for (size_t i = pixels; i-- > 0;) {
    float value = values[3 * i] = values[3 * i + 1] = values[3 * i + 2] = values[i];
    if (view == VIEW_COST)
      rg_heat_color((float)(value / range.most), srgb + 3 * i);
    else
      memset(srgb + 3 * i, depth_shade(value, range), 3);
  }
}

static void color_normals(const float *normals, size_t pixels, uint8_t *srgb) {
  for (size_t i = 0; i < 3 * pixels; i += 3) {
    const float *n = normals + i;
    /* A pixel that is partly a miss has a shorter normal, and fades to black. */
    float length = sqrtf(n[0] * n[0] + n[1] * n[1] + n[2] * n[2]);
    for (size_t c = 0; c < 3; c++) srgb[i + c] = (uint8_t)lrintf(127.49f * (length + n[c]));
  }
}

static rg_status draw_view(rg_renderer *renderer, view_kind view, rg_film_info size,
                           const picture_settings *picture, float *values, uint8_t *srgb) {
  static const rg_layer layers[] = {[VIEW_COST] = RG_LAYER_COST,
                                    [VIEW_NORMAL] = RG_LAYER_NORMAL,
                                    [VIEW_DEPTH] = RG_LAYER_DEPTH,
                                    [VIEW_ALBEDO] = RG_LAYER_ALBEDO};
  size_t pixels = (size_t)size.width * size.height;
  TRY(rg_render_layer(renderer, layers[view], values));
  value_range range = range_of(values, pixels);
  if (view == VIEW_COST || view == VIEW_DEPTH) color_scalars(view, values, pixels, range, srgb);
  if (view == VIEW_NORMAL) color_normals(values, pixels, srgb);
  TRY(write_picture(picture, size, values, view == VIEW_ALBEDO ? NULL : srgb, NULL));

  (void)fprintf(stderr, "%s: %ux%u, ", picture->path, size.width, size.height);
  if (view == VIEW_COST)
    (void)fprintf(stderr, "steps and tests from 0 (black) to %.0f (pale yellow), %.1f on average\n",
                  range.most, range.mean);
  else if (view == VIEW_DEPTH)
    (void)fprintf(stderr, "depth from %g (white) to %g (dark grey)\n", range.least, range.most);
  else
    (void)fprintf(stderr, "%s\n", view == VIEW_NORMAL ? "normals" : "albedo");
  return RG_OK;
}

rg_status write_view(rg_renderer *renderer, view_kind view, rg_film_info size,
                     const picture_settings *picture) {
  size_t pixels = (size_t)size.width * size.height;
  float *values = malloc(3 * pixels * sizeof *values);
  uint8_t *srgb = malloc(3 * pixels);
  rg_status status =
      values && srgb ? draw_view(renderer, view, size, picture, values, srgb) : out_of_memory();
  free(values);
  free(srgb);
  return status;
}
