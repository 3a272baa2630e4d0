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

/* The best of some candidates by the surface area heuristic, or RGI_SPLIT_ANYHOW if none divides
 * the range. `leaf_size` is how many references a leaf usually holds. */
#define rgi_choose_split RGI_PER_ISA(rgi_choose_split)
rgi_split rgi_choose_split(const rgi_references *references, const rgi_range *range,
                           rg_quality quality, float leaf_size);

/* Moves a range into the other copy of the rows, as two. One of them may be empty. */
#define rgi_partition RGI_PER_ISA(rgi_partition)
void rgi_partition(const rgi_references *references, const rgi_range *range, rgi_split split,
                   rgi_range sides[2]);

/* The same to the bit, on the threads of `options`. */
#define rgi_partition_together RGI_PER_ISA(rgi_partition_together)
void rgi_partition_together(const rgi_references *references, const rgi_range *range,
                            rgi_split split, const rg_build_options *options, rgi_range sides[2]);
