#include "points/key_list.h"

#include <string.h>

enum { MOST_TO_INSERT = 48 };

bool rgi_reserve_keys(rgi_key_list *list, size_t count) {
  size_t bytes = RGI_MAX(count, 256) * sizeof(uint64_t);
  if (!list->out_of_memory)
    list->out_of_memory = rgi_reserve(list->allocator, bytes, &list->block) != RG_OK;
  return !list->out_of_memory;
}

static void sort_by_insertion(uint64_t *keys, size_t count) {
  for (size_t next = 1; next < count; next++) {
    uint64_t key = keys[next];
    size_t place = next;
    for (; place && keys[place - 1] > key; place--) keys[place] = keys[place - 1];
    keys[place] = key;
  }
}

/* Moves the keys between the two arrays, and returns the one where they end. */
static uint64_t *sort_by_bytes(uint64_t *keys, uint64_t *spare, size_t count) {
  uint64_t varying = 0;
  for (size_t i = 0; i < count; i++) varying |= keys[i] ^ keys[0];
  while (varying) {
    int shift = __builtin_ctzll(varying);
    varying &= ~((uint64_t)0xff << shift);
    size_t places[256] = {0};
    for (size_t i = 0; i < count; i++) places[keys[i] >> shift & 0xff]++;
    for (size_t digit = 0, total = 0; digit < 256; digit++) {
      total += places[digit];
      places[digit] = total;
    }
    for (size_t i = count; i-- > 0;) spare[--places[keys[i] >> shift & 0xff]] = keys[i];
    uint64_t *sorted = spare;
    spare = keys;
    keys = sorted;
  }
  return keys;
}

void rgi_sort_keys(rgi_key_list *list) {
  size_t count = list->count;
  if (list->counts_only || count < 2) return;
  if (count > MOST_TO_INSERT && !rgi_reserve_keys(list, 2 * count)) return;
  uint64_t *keys = list->block.data, *sorted = keys;
  if (count > MOST_TO_INSERT)
    sorted = sort_by_bytes(keys, keys + count, count);
  else
    sort_by_insertion(keys, count);
  keys[0] = sorted[0];
  list->count = 1;
  for (size_t i = 1; i < count; i++)
    if (sorted[i] != keys[list->count - 1]) keys[list->count++] = sorted[i];
}
