/* A block that is made by the first query that needs it, while other threads may be querying. */
#pragma once

#include "base/compiler.h"
#include "base/memory.h"

#include <stdatomic.h>

enum { RGI_LAZY_ABSENT, RGI_LAZY_READY = -1 };

/* Zeroed, it is absent. */
typedef struct {
  rgi_block block;
  atomic_int state; /* one of the above, or the process in which a thread is making it */
} rgi_lazy;

/* Fills a block that is not empty, on the calling thread; or runs out of memory and leaks none. */
typedef bool rgi_maker(const rg_accel *accel, rgi_block *block);

const void *rgi_make_lazy(rgi_lazy *lazy, rgi_maker *make, const rg_accel *accel);

RGI_INLINE bool rgi_lazy_is_ready(const rgi_lazy *lazy) {
  return atomic_load_explicit(&lazy->state, memory_order_acquire) == RGI_LAZY_READY;
}

/* Null if memory ran out; the next call then tries again. */
RGI_INLINE const void *rgi_get_lazy(const rgi_lazy *lazy, rgi_maker *make, const rg_accel *accel) {
  if (RGI_UNLIKELY(!rgi_lazy_is_ready(lazy))) return rgi_make_lazy((rgi_lazy *)lazy, make, accel);
  return lazy->block.data;
}

RGI_INLINE size_t rgi_lazy_bytes(const rgi_lazy *lazy) {
  return rgi_lazy_is_ready(lazy) ? lazy->block.bytes : 0;
}

/* Must not overlap with other calls. */
RGI_INLINE void rgi_drop_lazy(const rg_allocator *allocator, rgi_lazy *lazy) {
  rgi_release(allocator, &lazy->block);
  atomic_store(&lazy->state, RGI_LAZY_ABSENT);
}
