/* Binary bounding volume hierarchies. The two methods differ only in how they part a node. */
#pragma once

#include "accel/tree_build.h"

typedef struct {
  float sides[3][2][2]; /* [axis][child][lower, upper] */
  rgi_link children[2];
} rgi_binary_node;

/* Twice the centre of the box, which orders primitives just as well. */
RGI_INLINE quad rgi_centroid_of(const rgi_reference *reference) {
  return reference->lo + reference->hi;
}

/* Moves the references whose centroid lies below `limit` to the front, and returns their number. */
RGI_INLINE size_t rgi_partition_below(rgi_reference *references, size_t count, int axis,
                                      float limit) {
  size_t below = 0;
  for (size_t i = 0; i < count; i++) {
    bool is_below = references[i].lo[axis] + references[i].hi[axis] < limit;
    rgi_reference moved = references[i];
    references[i] = references[below];
    references[below] = moved;
    below += is_below;
  }
  return below;
}

/* Each reorders the references and returns how many go to the first child. `centroids` bounds
 * theirs. The first returns 0 where no plane separates them. */
size_t rgi_part_by_area(rgi_reference *references, size_t count, rgi_box centroids,
                        unsigned buckets);
size_t rgi_part_at_median(rgi_reference *references, size_t count, rgi_box centroids);
#define RGI_MAX_BUCKETS 256

rg_status rgi_build_binary_bvh(rgi_tree_job *job);
void rgi_survey_binary_bvh(const rg_accel *accel, rgi_survey *survey);
