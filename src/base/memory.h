/* Memory from the host's allocator, or from the C library where it brings none. */
#pragma once

#include <raygrove.h>

#define RGI_CACHE_LINE 64
#define RGI_HUGE_PAGE ((size_t)2 << 20)

/* An allocation aligned to a cache line. A zeroed block is empty. */
typedef struct {
  void *data;
  size_t bytes;
} rgi_block;

/* `allocator` may be null. On failure the block is empty and the error message is set. */
rg_status rgi_allocate(const rg_allocator *allocator, size_t bytes, rgi_block *block);
/* Keeps the contents that fit. On failure the block is unchanged. */
rg_status rgi_resize(const rg_allocator *allocator, size_t bytes, rgi_block *block);
/* Makes room for at least `bytes`, doubling so that repeated growth stays linear. */
rg_status rgi_reserve(const rg_allocator *allocator, size_t bytes, rgi_block *block);
void rgi_release(const rg_allocator *allocator, rgi_block *block);

/* Rounds a size up to whole huge pages, unless it is small. One of those costs less time than an
 * eighth as much in small pages. */
static inline size_t rgi_scratch_bytes(size_t bytes) {
  return bytes < RGI_HUGE_PAGE / 8 ? bytes : (bytes + RGI_HUGE_PAGE - 1) & -RGI_HUGE_PAGE;
}

/* For reporting, on the calling thread, an allocation that failed on a worker. */
rg_status rgi_out_of_memory(void);
