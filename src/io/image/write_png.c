/* 8-bit sRGB PNG, after the W3C's specification. */
#include "io/image/deflate.h"
#include "io/image/image.h"

enum { BLOCK_BYTES = 1 << 17, FILTER_AVERAGE = 3, FILTER_PAETH = 4 };

static uint32_t update_crc(uint32_t crc, const uint8_t *bytes, size_t size) {
  uint32_t table[256];
  for (uint32_t i = 0; i < 256; i++) {
    table[i] = i;
    for (int bit = 0; bit < 8; bit++) table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xEDB88320u : 0);
  }
  for (size_t i = 0; i < size; i++) crc = table[(crc ^ bytes[i]) & 255] ^ crc >> 8;
  return crc;
}

static void put_big_endian(FILE *file, uint32_t value) {
  value = __builtin_bswap32(value);
  (void)fwrite(&value, sizeof value, 1, file);
}

static void put_chunk(FILE *file, const char type[4], const void *data, size_t size) {
  put_big_endian(file, (uint32_t)size);
  (void)fwrite(type, 4, 1, file);
  (void)fwrite(data, 1, size, file);
  put_big_endian(file, ~update_crc(update_crc(~0u, (const uint8_t *)type, 4), data, size));
}

static int predict(int filter, int left, int above, int corner) {
  if (filter == FILTER_AVERAGE) return (left + above) / 2;
  int to_left = abs(above - corner), to_above = abs(left - corner);
  int to_corner = abs(left + above - 2 * corner);
  int other = to_above <= to_corner ? above : corner;
  return to_left <= RGI_MIN(to_above, to_corner) ? left : other;
}

/* Writes the filter's number and the row's differences, and returns their size. */
RGI_INLINE size_t filter_row(int filter, const uint8_t *row, const uint8_t *above, size_t size,
                             uint8_t *restrict filtered) {
  size_t cost = 0;
  *filtered++ = (uint8_t)filter;
  for (size_t i = 0; i < 3; i++) filtered[i] = (uint8_t)(row[i] - predict(filter, 0, above[i], 0));
  for (size_t i = 3; i < size; i++) {
    filtered[i] = (uint8_t)(row[i] - predict(filter, row[i - 3], above[i], above[i - 3]));
    cost += (size_t)abs((int8_t)filtered[i]);
  }
  return cost;
}

static void put_header(FILE *file, uint32_t width, uint32_t height) {
  enum { BITS = 8, TRUE_COLOR = 2, PERCEPTUAL_INTENT = 0 };
  const uint32_t size[] = {__builtin_bswap32(width), __builtin_bswap32(height)};
  uint8_t header[13] = {[8] = BITS, [9] = TRUE_COLOR};
  memcpy(header, size, sizeof size);
  (void)fputs("\x89PNG\r\n\x1A\n", file);
  put_chunk(file, "IHDR", header, sizeof header);
  put_chunk(file, "sRGB", &(uint8_t){PERCEPTUAL_INTENT}, 1);
}

rg_status rg_write_png(FILE *file, uint32_t width, uint32_t height, const uint8_t *srgb) {
  rg_status status = rgi_check_image_size(width, height);
  if (status) return status;
  size_t row_bytes = (size_t)3 * width, filled = 0;
  /* A block, room for the row that overfills it, and the black row above the first. */
  uint8_t *block = rgi_new_zeroed(BLOCK_BYTES + 2 * row_bytes + 1, 1);
  if (!block) return RG_ERROR_MEMORY;
  const uint8_t *above = block + BLOCK_BYTES + row_bytes + 1;
  rgi_deflater deflater = {0};
  put_header(file, width, height);
  for (size_t y = 0; y < height && !status; y++) {
    const uint8_t *row = srgb + y * row_bytes;
    /* The average suits noise, and Paeth's predictor smooth areas and edges. */
    size_t average_cost = filter_row(FILTER_AVERAGE, row, above, row_bytes, block + filled);
    if (filter_row(FILTER_PAETH, row, above, row_bytes, block + filled) > average_cost)
      (void)filter_row(FILTER_AVERAGE, row, above, row_bytes, block + filled);
    filled += row_bytes + 1;
    above = row;
    if (filled < BLOCK_BYTES && y + 1 < height) continue;
    status = rgi_deflate(&deflater, block, filled, y + 1 == height);
    if (!status) put_chunk(file, "IDAT", deflater.output.items, deflater.output.count);
    filled = deflater.output.count = 0;
  }
  if (!status) put_chunk(file, "IEND", "", 0);
  free(deflater.output.items);
  free(block);
  return status;
}
