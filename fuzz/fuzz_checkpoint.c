/* Render checkpoints. Each input is tried as it is, and again with its checksum put right. */
#include "base/checksum.h"

#include <raygrove_render.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

static rg_film *read_film(void *bytes, size_t size) {
  FILE *file = fmemopen(bytes, size, "rb");
  rg_film *film = NULL;
  if (file && rg_film_read(file, "input", &film) != RG_OK && !strstr(rg_error_message(), "input"))
    abort();
  if (file) (void)fclose(file);
  return film;
}

static void try_film(void *bytes, size_t size) {
  rg_film *film = read_film(bytes, size);
  if (!film) return;
  rg_film_info info = rg_film_get_info(film);
  size_t count = 3 * (size_t)info.width * info.height, written_size = 0;
  float *rgb = calloc(count, sizeof *rgb);
  char *written = NULL;
  FILE *file = open_memstream(&written, &written_size);
  if (!rgb || !file || info.samples > RG_MAX_SAMPLES) abort();

  rg_film_develop(film, rgb);
  for (size_t i = 0; i < count; i++)
    if (!isfinite(rgb[i])) abort();
  rg_film_write(film, file);
  if (fclose(file) != 0 || written_size != size || memcmp(written, bytes, size) != 0) abort();

  uint32_t missing = 0;
  for (rg_sample_range gap = {0, 0}; gap.end < RG_MAX_SAMPLES; missing += gap.end - gap.first)
    gap = rg_film_gap(film, (rg_sample_range){gap.end, RG_MAX_SAMPLES});
  if (missing + info.samples != RG_MAX_SAMPLES) abort();
  if ((rg_film_merge(film, film) == RG_OK) != (info.samples == 0)) abort();
  free(written);
  free(rgb);
  rg_film_free(film);
}

enum { HEADER_SIZE = 32, RANGE_COUNT_AT = 20 };

static void seal(uint8_t *bytes, size_t size) {
  uint32_t range_count;
  memcpy(&range_count, bytes + RANGE_COUNT_AT, sizeof range_count);
  size_t sums_at = HEADER_SIZE + range_count * sizeof(rg_sample_range),
         end = size - sizeof(uint64_t);
  if (sums_at > end) return;
  uint64_t checksum = rgi_checksum(bytes, HEADER_SIZE, 0);
  checksum = rgi_checksum(bytes + HEADER_SIZE, sums_at - HEADER_SIZE, checksum);
  checksum = rgi_checksum(bytes + sums_at, end - sums_at, checksum);
  memcpy(bytes + end, &checksum, sizeof checksum);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  uint8_t *bytes = malloc(size + 1);
  if (!bytes) abort();
  memcpy(bytes, data, size);
  try_film(bytes, size);
  if (size >= HEADER_SIZE) {
    seal(bytes, size);
    try_film(bytes, size);
  }
  free(bytes);
  return 0;
}
