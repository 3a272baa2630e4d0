/* Dividing a range of references in two. */
#pragma once

#include "accel/wide/references.h"

/* Axes 0 to 2 divide by twice the centre of a reference's box. */
enum { RGI_SPLIT_BY_SIZE = 3, RGI_SPLIT_ANYHOW };

typedef struct {
  unsigned axis;
  float threshold;  /* what lies below goes left */
  float area_ratio; /* the two sides' areas over the whole's */
} rgi_split;

/* Threads share a large range in parts that depend on its size alone. */
enum { RGI_LEAST_A_PART = 1 << 12, RGI_MOST_PARTS = 32 };

RGI_INLINE uint32_t rgi_count_parts(const rgi_range *range) {
  return RGI_MIN(range->count / RGI_LEAST_A_PART + 1, RGI_MOST_PARTS);
}

RGI_INLINE rgi_range rgi_part_of(const rgi_range *range, size_t index) {
  rgi_range part = *range;
  uint32_t parts = rgi_count_parts(range), each = range->count / parts;
  part.first += (uint32_t)index * each;
  part.count = index + 1 < parts ? each : range->count - (uint32_t)index * each;
  return part;
}

/* The best of some candidates by the surface area heuristic, or RGI_SPLIT_ANYHOW if none divides
 * the range. `leaf_size` is how many references a leaf usually holds. `together` has the threads to
 * work on, or is null. */
#define rgi_choose_split RGI_PER_ISA(rgi_choose_split)
rgi_split rgi_choose_split(rgi_rows rows, const rgi_range *range, rg_quality quality,
                           float leaf_size, const rg_build_options *together);

/* Reorders a range into two. One of them may be empty. */
#define rgi_partition RGI_PER_ISA(rgi_partition)
void rgi_partition(rgi_rows rows, const rgi_range *range, rgi_split split, rgi_range sides[2]);

/* The same in parts, on the threads of `options`. It leaves each side in another order. */
#define rgi_partition_together RGI_PER_ISA(rgi_partition_together)
void rgi_partition_together(rgi_rows rows, const rgi_range *range, rgi_split split,
                            const rg_build_options *options, rgi_range sides[2]);
