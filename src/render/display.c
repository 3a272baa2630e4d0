/* From radiance and costs to colours on a screen. */
#include <raygrove_render.h>

#include <math.h>

/* Fine enough that neighbours differ by a fifth of a byte's step where sRGB is steepest. */
enum { ENCODING_STEPS = 16384 };

static float srgb_of(float linear) {
  return linear <= 0.0031308f ? 12.92f * linear : 1.055f * powf(linear, 1 / 2.4f) - 0.055f;
}

/* Colours up to the knee stay as they are. Above it the brightest channel approaches 1, with the
 * same hue, and what was taken off turns the colour towards white as on film. */
static void roll_off(float color[3]) {
  const float knee = 0.75f, room = 1 - knee;
  float peak = color[0] > color[1] ? color[0] : color[1];
  peak = peak > color[2] ? peak : color[2];
  if (peak <= knee) return;
  float shown = 1 - room * room / (peak - knee + room);
  float kept = 1 / (1 + 0.2f * (peak - shown));
  for (unsigned c = 0; c < 3; c++) color[c] = shown * (kept * color[c] / peak + 1 - kept);
}

void rg_tone_map(const float *rgb, size_t pixels, float exposure, uint8_t *srgb) {
  uint8_t encoded[ENCODING_STEPS + 1];
  for (unsigned i = 0; i <= ENCODING_STEPS; i++)
    encoded[i] = (uint8_t)lrintf(255 * srgb_of((float)i / ENCODING_STEPS));
  float gain = exp2f(exposure);
  for (size_t i = 0; i < 3 * pixels; i += 3) {
    float color[3];
    for (unsigned c = 0; c < 3; c++) {
      float value = rgb[i + c] * gain;
      color[c] = value > 0 ? (value < 1e30f ? value : 1e30f) : 0;
    }
    roll_off(color);
    for (unsigned c = 0; c < 3; c++)
      srgb[i + c] = encoded[(unsigned)(color[c] * (2 * ENCODING_STEPS) + 1) / 2];
  }
}

void rg_heat_color(float fraction, uint8_t srgb[3]) {
  /* Lightness rises throughout, so the order survives colour blindness and printing. */
  static const float stops[][3] = {{8, 6, 30},    {62, 18, 110},  {140, 36, 112},
                                   {212, 72, 66}, {247, 152, 24}, {252, 244, 170}};
  enum { SPANS = sizeof stops / sizeof *stops - 1 };
  float position = (fraction > 0 ? fminf(fraction, 1) : 0) * SPANS;
  unsigned span = position < SPANS ? (unsigned)position : SPANS - 1;
  float along = position - (float)span;
  for (unsigned c = 0; c < 3; c++)
    srgb[c] = (uint8_t)lrintf(stops[span][c] + along * (stops[span + 1][c] - stops[span][c]));
}
