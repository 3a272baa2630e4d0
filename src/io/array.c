#include "io/array.h"

#include <string.h>
#include <sys/mman.h>

/* Filling fresh memory costs more in page faults than in stores, unless the pages are huge. */
static void prefer_huge_pages(void *memory, size_t size) {
#ifdef MADV_HUGEPAGE
  enum { PAGE = 4096, WORTHWHILE = 4 << 20 };
  /* All of the allocation's pages, or realloc could no longer move them without a copy. */
  size_t lead = (uintptr_t)memory % PAGE;
  if (memory && size >= WORTHWHILE)
    (void)madvise((char *)memory - lead, lead + size + sizeof(size_t), MADV_HUGEPAGE);
#else
  (void)memory, (void)size;
#endif
}

void *rgi_new_zeroed(size_t count, size_t item_size) {
  void *items = calloc(RGI_MAX(count, 1), item_size);
  if (!items) (void)rgi_out_of_memory();
  prefer_huge_pages(items, count * item_size);
  return items;
}

void *rgi_new_copy(const void *items, size_t count, size_t item_size) {
  void *copy = rgi_new_zeroed(count, item_size);
  if (copy && count) memcpy(copy, items, count * item_size);
  return copy;
}

char *rgi_new_text(const char *text) { return rgi_new_copy(text, strlen(text) + 1, 1); }

/* Keeps one item spare, so that a successful call always leaves `items` allocated. */
bool rgi_array_reserve(rgi_array *array, size_t more, size_t item_size) {
  if (array->capacity - array->count > more) return true;
  void *items = NULL;
  size_t capacity = RGI_MAX(array->count + more + 1, 2 * array->capacity);
  if (more < PTRDIFF_MAX / item_size / 4) items = realloc(array->items, capacity * item_size);
  if (!items) {
    (void)rgi_out_of_memory();
    return false;
  }
  prefer_huge_pages(items, capacity * item_size);
  array->items = items;
  array->capacity = capacity;
  return true;
}

bool rgi_array_pad(rgi_array *array, size_t count, size_t item_size) {
  if (count <= array->count) return true;
  size_t more = count - array->count;
  void *added = rgi_array_add(array, more, item_size);
  if (added) memset(added, 0, more * item_size);
  return added != NULL;
}

void *rgi_array_take(rgi_array *array, size_t item_size) {
  void *items = array->items;
  void *trimmed = array->count ? realloc(items, array->count * item_size) : NULL;
  *array = (rgi_array){0};
  return trimmed ? trimmed : items;
}
