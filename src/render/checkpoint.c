/* A film as a file. docs/rendering.md describes the format. */
#include "base/checksum.h"
#include "render/film.h"

#include <errno.h>

#define MAGIC "RGFILM\r\n"
#define VERSION 1

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "checkpoints are little-endian");

typedef struct {
  char magic[8];
  uint32_t version, width, height, range_count;
  uint64_t fingerprint;
} file_header;

static uint64_t checksum_of(const file_header *header, const rg_film *film) {
  uint64_t hash = rgi_checksum(header, sizeof *header, 0);
  hash = rgi_checksum(film->ranges, film->range_count * sizeof *film->ranges, hash);
  return rgi_checksum(film->sums, sum_count(film) * sizeof *film->sums, hash);
}

void rg_film_write(const rg_film *film, FILE *file) {
  file_header header = {
      MAGIC, VERSION, film->width, film->height, (uint32_t)film->range_count, film->fingerprint};
  uint64_t checksum = checksum_of(&header, film);
  (void)fwrite(&header, sizeof header, 1, file);
  (void)fwrite(film->ranges, sizeof *film->ranges, film->range_count, file);
  (void)fwrite(film->sums, sizeof *film->sums, sum_count(film), file);
  (void)fwrite(&checksum, sizeof checksum, 1, file);
}

static rg_status read_error(FILE *file, const char *name) {
  if (feof(file)) return rg_fail(RG_ERROR_FORMAT, "%s: the checkpoint is cut short", name);
  return rg_fail(RG_ERROR_IO, "%s: %s", name, strerror(errno));
}

/* Also checks that the file holds just what the header claims, before memory goes to it. */
static rg_status read_header(FILE *file, const char *name, file_header *header) {
  size_t got = fread(header, 1, sizeof *header, file);
  if (memcmp(header->magic, MAGIC, RGI_MIN(got, sizeof header->magic)) != 0)
    return rg_fail(RG_ERROR_FORMAT, "%s: not a raygrove checkpoint", name);
  if (got < sizeof *header) return read_error(file, name);
  if (header->version != VERSION)
    return rg_fail(RG_ERROR_UNSUPPORTED,
                   "%s: the checkpoint has version %u, and this release reads version %d", name,
                   header->version, VERSION);
  size_t pixels = (size_t)header->width * header->height;
  if (!pixels || pixels > RG_MAX_RENDER_PIXELS ||
      RGI_MAX(header->width, header->height) > RG_MAX_IMAGE_SIDE)
    return rg_fail(RG_ERROR_FORMAT, "%s: the checkpoint's size of %ux%u is invalid", name,
                   header->width, header->height);
  long start = ftell(file), end = -1;
  if (start < 0 || fseek(file, 0, SEEK_END) != 0 || (end = ftell(file)) < 0 ||
      fseek(file, start, SEEK_SET) != 0)
    return read_error(file, name);
  size_t rest = header->range_count * sizeof(rg_sample_range) + 3 * pixels * sizeof(rgi_sum) +
                sizeof(uint64_t);
  if ((size_t)(end - start) != rest)
    return rg_fail(
        RG_ERROR_FORMAT, "%s: the checkpoint is %s: it has %ld bytes and should have %zu", name,
        (size_t)(end - start) < rest ? "cut short" : "too long", end, (size_t)start + rest);
  return RG_OK;
}

static bool is_consistent(const rg_film *film) {
  bool valid = true;
  for (size_t i = 0; i < film->range_count; i++) {
    rg_sample_range range = film->ranges[i];
    valid &= range.first < range.end && range.end <= RG_MAX_SAMPLES &&
             (i == 0 || film->ranges[i - 1].end < range.first);
  }
  return valid;
}

static rg_status read_body(FILE *file, const char *name, const file_header *header, rg_film *film) {
  uint64_t checksum;
  if (fread(film->ranges, sizeof *film->ranges, film->range_count, file) != film->range_count ||
      fread(film->sums, sizeof *film->sums, sum_count(film), file) != sum_count(film) ||
      fread(&checksum, sizeof checksum, 1, file) != 1)
    return read_error(file, name);
  if (!is_consistent(film))
    return rg_fail(RG_ERROR_FORMAT, "%s: the checkpoint is damaged: its sample ranges are invalid",
                   name);
  if (checksum != checksum_of(header, film))
    return rg_fail(RG_ERROR_FORMAT, "%s: the checkpoint is damaged: its checksum differs", name);
  return RG_OK;
}

rg_status rg_film_read(FILE *file, const char *name, rg_film **film) {
  if (film) *film = NULL;
  if (!file || !name || !film)
    return rg_fail(RG_ERROR_ARGUMENT, "the file, its name or the film is null");
  file_header header = {0};
  rg_status status = read_header(file, name, &header);
  if (status != RG_OK) return status;
  rg_film *read = rgi_new_film(header.width, header.height, header.fingerprint, header.range_count);
  status = read ? read_body(file, name, &header, read) : RG_ERROR_MEMORY;
  if (status == RG_OK)
    *film = read;
  else
    rg_film_free(read);
  return status;
}
