#include "base/memory.h"

#include "base/compiler.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Huge pages save builds most of their page faults, and queries their TLB misses. The block is
 * aligned here because malloc, unlike its aligning cousins, hands the same memory to the next
 * frame's build. */
static void *allocate_from_system(size_t bytes) {
  size_t alignment = bytes >= RGI_HUGE_PAGE ? RGI_HUGE_PAGE : RGI_CACHE_LINE;
  char *start = bytes < SIZE_MAX / 2 ? malloc(bytes + alignment + sizeof start) : NULL;
  if (!start) return NULL;
  char *memory = start + sizeof start;
  memory += -(uintptr_t)memory & (alignment - 1);
  memcpy(memory - sizeof start, &start, sizeof start);
#ifdef MADV_HUGEPAGE
  if (bytes >= RGI_HUGE_PAGE) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
  return memory;
}

rg_status rgi_out_of_memory(void) { return rg_fail(RG_ERROR_MEMORY, "out of memory"); }

rg_status rgi_allocate(const rg_allocator *allocator, size_t bytes, rgi_block *block) {
  *block = (rgi_block){0};
  if (!bytes) return RG_OK;
  block->data = allocator ? allocator->allocate(allocator->user, bytes, RGI_CACHE_LINE)
                          : allocate_from_system(bytes);
  if (!block->data) {
    rgi_out_of_memory();
    return RG_ERROR_MEMORY;
  }
  block->bytes = bytes;
  return RG_OK;
}

rg_status rgi_resize(const rg_allocator *allocator, size_t bytes, rgi_block *block) {
  rgi_block resized;
  rg_status status = rgi_allocate(allocator, bytes, &resized);
  if (status != RG_OK) return status;
  if (resized.data && block->data) memcpy(resized.data, block->data, RGI_MIN(bytes, block->bytes));
  rgi_release(allocator, block);
  *block = resized;
  return RG_OK;
}

rg_status rgi_reserve(const rg_allocator *allocator, size_t bytes, rgi_block *block) {
  if (bytes <= block->bytes) return RG_OK;
  return rgi_resize(allocator, RGI_MAX(bytes, 2 * block->bytes), block);
}

void rgi_release(const rg_allocator *allocator, rgi_block *block) {
  rgi_block released = *block;
  *block = (rgi_block){0};
  if (!released.data) return;
  if (allocator)
    allocator->release(allocator->user, released.data, released.bytes);
  else
    free(((void **)released.data)[-1]);
}
