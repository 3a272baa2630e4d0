/* A film adds samples up in fixed point. Unlike a sum of floats, that does not depend on their
 * order, which is what lets threads, resumed runs and machines agree to the bit. */
#pragma once

#include "io/array.h"

#include <raygrove_render.h>

/* In units of 2^-56. With samples below 2^48, RG_MAX_SAMPLES of them cannot overflow it. */
typedef unsigned __int128 rgi_sum;

struct rg_film {
  uint32_t width, height;
  uint64_t fingerprint;
  rg_sample_range *ranges; /* rising, and neither empty nor touching */
  size_t range_count;
  rgi_sum *sums; /* red, green and blue for each pixel */
};

static inline size_t sum_count(const rg_film *film) {
  return 3 * (size_t)film->width * film->height;
}

/* With room for `range_count` ranges, which the caller fills in. Null if memory ran out. */
rg_film *rgi_new_film(uint32_t width, uint32_t height, uint64_t fingerprint, size_t range_count);
