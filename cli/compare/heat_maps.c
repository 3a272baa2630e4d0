/* The report's heat maps. They share one logarithmic scale, which runs between powers of two. */
#include "comparison.h"

#include "base/compiler.h"

#include <math.h>
#include <stdlib.h>

enum { OCTAVES = 32 };

typedef struct {
  int low, high; /* exponents */
} colour_scale;

static size_t pixels_of(const heat_map *heat) { return (size_t)heat->width * heat->height; }

/* Covers all but the map's rarest costs. */
static colour_scale scale_of(const heat_map *heat) {
  enum { ONE_IN = 200 };
  colour_scale scale = {.low = OCTAVES};
  size_t pixels = pixels_of(heat), counts[OCTAVES] = {0}, below = 0;
  for (size_t i = 0; i < pixels; i++) counts[ilogb(heat->costs[i] | 1)]++;
  for (int octave = 0; octave < OCTAVES; below += counts[octave++]) {
    if (below + counts[octave] > pixels / ONE_IN) scale.low = RGI_MIN(scale.low, octave);
    if (pixels - below > pixels / ONE_IN) scale.high = octave + 1;
  }
  return scale;
}

/* A single map that is far hotter than the rest saturates, or it would leave them all dark. */
static colour_scale common_scale(const comparison *results) {
  enum { MOST_ABOVE_RUNNER_UP = 1 };
  colour_scale all = {.low = OCTAVES};
  int runner_up = 0;
  for (size_t i = 0; i < results->count; i++) {
    if (!sets_the_scale(results, &results->contenders[i])) continue;
    colour_scale own = scale_of(&results->contenders[i].heat);
    runner_up = RGI_MAX(runner_up, RGI_MIN(own.high, all.high));
    all = (colour_scale){RGI_MIN(all.low, own.low), RGI_MAX(all.high, own.high)};
  }
  if (runner_up) all.high = RGI_MIN(all.high, runner_up + MOST_ABOVE_RUNNER_UP);
  return all;
}

static void write_legend(FILE *file, colour_scale scale) {
  enum { STOPS = 16, MOST_LABELS = 10 };
  fputs("<div class=\"legend\"><div style=\"background:linear-gradient(90deg", file);
  for (int stop = 0; stop <= STOPS; stop++) {
    uint8_t colour[3];
    rg_heat_color((float)stop / STOPS, colour);
    fprintf(file, ",#%02x%02x%02x", colour[0], colour[1], colour[2]);
  }
  fputs(")\"></div><p>", file);
  int stride = (scale.high - scale.low) / MOST_LABELS + 1;
  for (int octave = scale.low; octave <= scale.high; octave++) {
    const char *sign = octave == scale.high ? "&ge; " : octave == scale.low ? "&le; " : "";
    if ((scale.high - octave) % stride)
      fputs("<span></span>", file);
    else
      fprintf(file, "<span>%s%s</span>", sign, format_count((size_t)1 << octave).text);
  }
  fputs("</p></div>\n", file);
}

static void write_base64(FILE *file, const uint8_t *bytes, size_t size) {
  static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  for (size_t at = 0; at < size; at += 3) {
    uint32_t group = 0;
    for (size_t i = 0; i < 3; i++) group = group << 8 | (at + i < size ? bytes[at + i] : 0);
    for (size_t i = 0; i < 4; i++)
      fputc(at + i <= size ? digits[group >> (18 - 6 * i) & 63] : '=', file);
  }
}

static rg_status write_picture(FILE *file, const heat_map *heat, colour_scale scale) {
  uint8_t *colours = malloc(3 * pixels_of(heat));
  char *png = NULL;
  size_t size = 0;
  FILE *memory = colours ? open_memstream(&png, &size) : NULL;
  for (size_t i = 0; memory && i < pixels_of(heat); i++)
    rg_heat_color((log2f((float)RGI_MAX(heat->costs[i], 1)) - scale.low) / (scale.high - scale.low),
                  colours + 3 * i);
  bool written = memory && rg_write_png(memory, heat->width, heat->height, colours) == RG_OK &&
                 !ferror(memory);
  if (memory && fclose(memory) != 0) written = false;
  if (written) write_base64(file, (const uint8_t *)png, size);
  free(png);
  free(colours);
  return written ? RG_OK : out_of_memory();
}

static rg_status write_figure(FILE *file, const workload *work, const contender *entry,
                              colour_scale scale) {
  const heat_map *heat = &entry->heat;
  double total = 0;
  for (size_t i = 0; i < pixels_of(heat); i++) total += heat->costs[i];
  fprintf(file,
          "<figure><img alt=\"Traversal cost of %s\" style=\"aspect-ratio:%u/%u\" "
          "src=\"data:image/png;base64,",
          contender_name(entry).text, work->width, work->height);
  TRY(write_picture(file, heat, scale));
  fprintf(file, "\"><figcaption><b>%s</b> <small>mean %s</small></figcaption></figure>\n",
          contender_name(entry).text,
          format_count((size_t)llround(total / (double)pixels_of(heat))).text);
  return RG_OK;
}

rg_status write_heat_maps(FILE *file, const comparison *results) {
  const contender *first = results->contenders, *end = first + results->count;
  colour_scale scale = common_scale(results);

  fputs("<h2>Traversal cost</h2>\n<p>Steps plus triangle tests of each camera ray, on one "
        "logarithmic "
        "scale. A step of <b>bvh</b> tests a whole vector of boxes, and its triangles are tested a "
        "vector at a time. A slow method has larger pixels.</p>\n",
        file);
  write_legend(file, scale);
  fputs("<div class=\"maps\">\n", file);
  for (const contender *entry = first; entry < end; entry++)
    if (!entry->failure[0]) TRY(write_figure(file, &results->work, entry, scale));
  fputs("</div>\n", file);
  return RG_OK;
}
