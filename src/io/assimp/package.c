/* A 3MF file is a ZIP archive. Assimp 5.2 cannot open the ZIP64 form that lib3mf writes, and aborts
 * on a thumbnail. So it gets a plain directory that lists no images. The records are those of
 * PKWARE's APPNOTE, section 4.3. */
#include "io/assimp/convert.h"

#include "base/compiler.h"
#include "io/number.h"

#include <strings.h>

enum { LOCAL_BYTES = 30, ENTRY_BYTES = 46, END_BYTES = 22, END64_BYTES = 56, LOCATOR_BYTES = 20 };

typedef struct {
  char *bytes;
  uint64_t size;
} archive;

/* Null unless a whole record of this kind lies at `offset`. */
static char *record_at(archive zip, uint64_t offset, uint64_t size, const char *signature) {
  bool fits = offset <= zip.size && size <= zip.size - offset;
  return fits && memcmp(zip.bytes + offset, signature, 4) == 0 ? zip.bytes + offset : NULL;
}

static uint16_t u16_at(const char *bytes) { return rgi_load_u16(bytes, false); }

static bool find_directory(archive zip, uint64_t *offset, uint64_t *end) {
  uint64_t last = zip.size;
  while (last && !record_at(zip, last, END_BYTES, "PK\5\6")) last--;
  if (!last) return false;
  *end = last;
  *offset = rgi_load_u32(zip.bytes + last + 16, false);
  const char *locator = record_at(zip, last - LOCATOR_BYTES, LOCATOR_BYTES, "PK\6\7");
  if (locator) {
    *end = rgi_load_u64(locator + 8, false);
    const char *wide = record_at(zip, *end, END64_BYTES, "PK\6\6");
    if (!wide) return false;
    *offset = rgi_load_u64(wide + 48, false);
  }
  return *offset <= *end && *end < UINT32_MAX;
}

/* Moves the sizes and the offset from the entry's ZIP64 field to their usual places. */
static bool narrow_entry(archive zip, char *entry) {
  static const size_t places[] = {24, 20, 42};
  const char *field = entry + ENTRY_BYTES + u16_at(entry + 28), *end = field + u16_at(entry + 30);
  while (end - field >= 4 && u16_at(field) != 1)
    field += RGI_MIN(4 + u16_at(field + 2), end - field);
  for (size_t i = 0, next = 4; i < RGI_COUNT_OF(places); i++) {
    if (rgi_load_u32(entry + places[i], false) != UINT32_MAX) continue;
    if ((size_t)(end - field) < next + 8 || rgi_load_u64(field + next, false) >= UINT32_MAX)
      return false;
    memcpy(entry + places[i], field + next, 4);
    next += 8;
  }
  /* A local header lies before the directory, so this spoils no entry. */
  zip.size = RGI_MIN(zip.size, (uint64_t)(entry - zip.bytes));
  char *local = record_at(zip, rgi_load_u32(entry + 42, false), LOCAL_BYTES, "PK\3\4");
  if (local) memcpy(local + 18, entry + 20, 8);
  return local;
}

static bool name_ends_in(const char *entry, const char *ending) {
  size_t length = u16_at(entry + 28), wanted = strlen(ending);
  return length >= wanted &&
         strncasecmp(entry + ENTRY_BYTES + length - wanted, ending, wanted) == 0;
}

rg_status rgi_simplify_3mf(char *bytes, size_t *size, size_t *model_count) {
  const archive zip = {bytes, *size};
  uint64_t first, end;
  if (!find_directory(zip, &first, &end))
    return rg_fail(RG_ERROR_FORMAT, "this is not a ZIP archive, as 3MF is, or it is truncated");
  char *kept = bytes + first;
  uint16_t count = 0;
  *model_count = 0;
  for (uint64_t at = first, next; at < end; at = next) {
    char *entry = record_at((archive){bytes, end}, at, ENTRY_BYTES, "PK\1\2");
    size_t named = entry ? ENTRY_BYTES + (size_t)u16_at(entry + 28) : 0;
    next = entry ? at + named + u16_at(entry + 30) + u16_at(entry + 32) : UINT64_MAX;
    if (!entry || next > end || !narrow_entry(zip, entry))
      return rg_fail(RG_ERROR_FORMAT, "byte %zu: the ZIP directory is damaged, or lists over 4 GiB",
                     (size_t)at);
    if (name_ends_in(entry, ".png") || name_ends_in(entry, ".jpg") || name_ends_in(entry, ".jpeg"))
      continue;
    *model_count += name_ends_in(entry, ".model");
    memmove(kept, entry, named);
    memset(kept + 30, 0, 4);
    kept += named;
    count++;
  }
  const uint16_t counts[2] = {count, count};
  const uint32_t extent[2] = {(uint32_t)(kept - bytes - (ptrdiff_t)first), (uint32_t)first};
  memcpy(memset(kept, 0, END_BYTES), (const char[]){'P', 'K', 5, 6}, 4);
  memcpy(kept + 8, counts, sizeof counts);
  memcpy(kept + 12, extent, sizeof extent);
  *size = (size_t)(kept - bytes) + END_BYTES;
  return RG_OK;
}
