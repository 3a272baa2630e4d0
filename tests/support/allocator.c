#include "support/allocator.h"

#include "base/compiler.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *zeroed_array(size_t count, size_t size) {
  void *memory = calloc(RGI_MAX(count, 1), size);
  if (!memory) abort();
  return memory;
}

typedef struct {
  void *start;
  size_t bytes;
} block_header;

static void *allocate(void *user, size_t bytes, size_t alignment) {
  counting_allocator *counter = user;
  if (++counter->calls == counter->failing_call) return NULL;
  block_header header = {.bytes = bytes};
  size_t offset = RGI_MAX(alignment, sizeof header);
  if (posix_memalign(&header.start, offset, offset + bytes) != 0) return NULL;
  char *memory = (char *)header.start + offset;
  memcpy(memory - sizeof header, &header, sizeof header);
  memset(memory, 0xa5, bytes);
  counter->live_blocks++;
  size_t live = atomic_fetch_add(&counter->live_bytes, bytes) + bytes, peak = counter->peak_bytes;
  while (peak < live && !atomic_compare_exchange_weak(&counter->peak_bytes, &peak, live)) continue;
  return memory;
}

static void release(void *user, void *memory, size_t bytes) {
  counting_allocator *counter = user;
  block_header header;
  memcpy(&header, (char *)memory - sizeof header, sizeof header);
  if (header.bytes != bytes) {
    (void)fprintf(stderr, "a block of %zu bytes was released as %zu\n", header.bytes, bytes);
    abort();
  }
  counter->live_blocks--;
  counter->live_bytes -= bytes;
  free(header.start);
}

void start_counting(counting_allocator *counter, size_t failing_call) {
  *counter =
      (counting_allocator){.allocator = {allocate, release, counter}, .failing_call = failing_call};
}
