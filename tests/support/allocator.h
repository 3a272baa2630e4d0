/* Memory for tests and benchmarks. */
#pragma once

#include <raygrove.h>

#include <stdatomic.h>

/* Zeroed and never null. Release it with free. */
void *zeroed_array(size_t count, size_t size) __attribute__((returns_nonnull));
#define NEW_ARRAY(type, count) ((type *)zeroed_array(count, sizeof(type)))

/* A host allocator that counts, fails on request, hands out dirty memory, and aborts if a block
 * comes back with the wrong size. Give the library `&counter.allocator`. */
typedef struct {
  rg_allocator allocator;
  size_t failing_call; /* counted from 1; 0: none fails */
  atomic_size_t calls, live_blocks, live_bytes, peak_bytes;
} counting_allocator;

void start_counting(counting_allocator *counter, size_t failing_call);
