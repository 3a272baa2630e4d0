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
