/* Radiance pictures (Ward 1991, "Real pixels"): bytes for red, green and blue, and an exponent. */
#include "io/image/image.h"

#include <math.h>

typedef struct {
  rgi_image_file file;
  size_t at;
} hdr_reader;

/* Each of the four components by itself, as runs and literal stretches. */
static rg_status read_packed_row(hdr_reader *reader, uint8_t (*row)[4], size_t width) {
  const uint8_t *bytes = reader->file.bytes;
  for (size_t component = 0; component < 4; component++)
    for (size_t x = 0; x < width;) {
      size_t code = bytes[reader->at], count = code > 128 ? code - 128 : code;
      size_t step = code <= 128, stored = step ? count : 1;
      if (reader->at + 1 + stored > reader->file.size) return rgi_image_truncated(reader->file);
      if (!count || count > width - x)
        return rg_fail(RG_ERROR_FORMAT, "byte %zu: a run does not fit its row", reader->at);
      for (size_t i = 0; i < count; i++) row[x++][component] = bytes[reader->at + 1 + i * step];
      reader->at += 1 + stored;
    }
  return RG_OK;
}

static rg_status read_row(hdr_reader *reader, uint8_t (*row)[4], size_t width) {
  const uint8_t *start = reader->file.bytes + reader->at;
  size_t left = reader->file.size - reader->at;
  if (left >= 4 && width >= 8 && width < 0x8000 && start[0] == 2 && start[1] == 2 &&
      rgi_load_u16(start + 2, true) == width) {
    reader->at += 4;
    return read_packed_row(reader, row, width);
  }
  if (left < 4 * width) return rgi_image_truncated(reader->file);
  memcpy(row, start, 4 * width);
  reader->at += 4 * width;
  return RG_OK;
}

/* Reads "+X 640" or the like, and returns what follows, or null. */
static const char *read_axis(const char *text, char axis, char *sign, int64_t *size) {
  text = rgi_skip_blanks(text);
  if ((*text != '+' && *text != '-') || text[1] != axis) return NULL;
  *sign = *text;
  return rgi_parse_integer(rgi_skip_blanks(text + 2), size);
}

rg_status rgi_decode_hdr(rgi_image_file file, rg_image *image) {
  const char *start = (const char *)file.bytes, *text = start;
  /* EXPOSURE is ignored, as in other renderers: the pixels count as stored. */
  while (text && *text != '\n' && *text != '\r') {
    if (strncmp(text, "FORMAT=32-bit_rle_xyze", 22) == 0)
      return rg_fail(RG_ERROR_UNSUPPORTED, "the picture holds XYZ, not RGB");
    text = strchr(text, '\n');
    if (text) text++;
  }
  char y_sign = 0, x_sign = 0;
  int64_t width = 0, height = 0;
  if (text) text = read_axis(text, 'Y', &y_sign, &height);
  if (text) text = read_axis(text, 'X', &x_sign, &width);
  if (text) text = strchr(text, '\n');
  if (!text) return rg_fail(RG_ERROR_FORMAT, "the header lacks a size such as '-Y 512 +X 1024'");
  hdr_reader reader = {file, (size_t)(text + 1 - start)};
  rg_status status = rgi_allocate_image(image, width, height, true, (uint64_t)file.size * 16);
  if (status) return status;
  uint8_t(*row)[4] = rgi_new_zeroed(image->width, sizeof *row);
  if (!row) return RG_ERROR_MEMORY;
  float scales[256] = {0};
  for (int exponent = 1; exponent < 256; exponent++) scales[exponent] = ldexpf(1, exponent - 136);
  for (size_t y = 0; y < image->height && !status; y++) {
    status = read_row(&reader, row, image->width);
    float *pixel = image->floats + 4 * (y_sign == '-' ? y : image->height - 1 - y) * image->width;
    for (size_t x = 0; x < image->width; x++, pixel += 4) {
      const uint8_t *stored = row[x_sign == '+' ? x : image->width - 1 - x];
      for (int i = 0; i < 3; i++) pixel[i] = (float)stored[i] * scales[stored[3]];
      pixel[3] = 1;
    }
  }
  free(row);
  return status;
}
