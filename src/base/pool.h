/* Small pieces of scratch memory for one thread, all released together. */
#pragma once

#include "base/compiler.h"
#include "base/memory.h"

typedef struct {
  _Alignas(RGI_CACHE_LINE) char *next; /* the caller moves this past what it keeps */
  rgi_block newest;                    /* begins with the block before it */
  size_t block_bytes;
  const rg_allocator *allocator;
} rgi_pool;

/* For about `expected_bytes`. A whole huge page costs less than a fraction of it in small ones. */
RGI_INLINE rgi_pool rgi_empty_pool(size_t expected_bytes, const rg_allocator *allocator) {
  size_t pages = RGI_MIN(expected_bytes / 4 / RGI_HUGE_PAGE + 1, 4);
  bool is_small = expected_bytes < RGI_HUGE_PAGE / 4;
  return (rgi_pool){.block_bytes = is_small ? 4096 + expected_bytes / 2 : pages * RGI_HUGE_PAGE,
                    .allocator = allocator};
}

/* Makes room for `bytes`, well below block_bytes, at `next`. False if memory ran out. */
RGI_INLINE bool rgi_pool_reserve(rgi_pool *pool, size_t bytes) {
  if (pool->next && pool->next + bytes <= (char *)pool->newest.data + pool->newest.bytes)
    return true;
  rgi_block block;
  if (rgi_allocate(pool->allocator, pool->block_bytes, &block) != RG_OK || !block.data)
    return false;
  *(rgi_block *)block.data = pool->newest;
  pool->newest = block;
  pool->next = (char *)block.data + RGI_CACHE_LINE;
  return true;
}

RGI_INLINE void rgi_pool_release(rgi_pool *pool) {
  while (pool->newest.data) {
    rgi_block block = pool->newest;
    pool->newest = *(rgi_block *)block.data;
    rgi_release(pool->allocator, &block);
  }
}
