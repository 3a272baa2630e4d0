/* A growing list of 64-bit keys. */
#pragma once

#include "base/compiler.h"
#include "base/memory.h"

/* Start with all but the allocator zeroed, and release `block`. */
typedef struct {
  const rg_allocator *allocator;
  rgi_block block;
  size_t count;
  bool counts_only;
  bool out_of_memory; /* keys were lost */
} rgi_key_list;

/* Makes room for `count` keys in all. */
bool rgi_reserve_keys(rgi_key_list *list, size_t count);

RGI_INLINE void rgi_add_key(rgi_key_list *list, uint64_t key) {
  if (list->counts_only)
    list->count++;
  else if (list->count < list->block.bytes / sizeof key || rgi_reserve_keys(list, list->count + 1))
    ((uint64_t *)list->block.data)[list->count++] = key;
}

/* Sorts the keys and drops repeats. */
void rgi_sort_keys(rgi_key_list *list);
