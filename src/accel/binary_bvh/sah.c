/* After Wald, "On fast Construction of SAH-based Bounding Volume Hierarchies" (2007). */
#include "accel/binary_bvh/binary_bvh.h"

typedef struct {
  rgi_box bounds;
  float least_centroid;
  uint32_t count;
} bucket;

size_t rgi_part_by_area(rgi_reference *references, size_t count, rgi_box centroids,
                        unsigned buckets) {
  bucket rows[3][RGI_MAX_BUCKETS];
  for (unsigned i = 0; i < buckets; i++)
    rows[0][i] = rows[1][i] = rows[2][i] = (bucket){rgi_empty_box(), INFINITY, 0};
  quad scale = (float)buckets * 0.9999f / q_max(centroids.hi - centroids.lo, q_splat(0x1p-100f));
  scale[3] = 0;
  for (size_t i = 0; i < count; i++) {
    quad centroid = rgi_centroid_of(references + i);
    iquad index = __builtin_convertvector((centroid - centroids.lo) * scale, iquad);
    RGI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
      bucket *own = rows[axis] + index[axis];
      own->bounds = rgi_box_union(own->bounds, references[i]);
      own->least_centroid = RGI_MIN(own->least_centroid, centroid[axis]);
      own->count++;
    }
  }

  /* The parent's area divides every cost alike, so it is left out. */
  double best_cost = INFINITY, costs_below[RGI_MAX_BUCKETS];
  int best_axis = 0;
  float best_limit = -INFINITY;
  for (int axis = 0; axis < 3; axis++) {
    const bucket *row = rows[axis];
    rgi_box below = rgi_empty_box(), above = below;
    uint32_t below_count = 0, above_count = 0;
    /* The first bucket is never empty. */
    for (unsigned i = 1; i < buckets; i++) {
      below = rgi_box_union(below, row[i - 1].bounds);
      below_count += row[i - 1].count;
      costs_below[i] = rgi_half_area(below) * below_count;
    }
    for (unsigned i = buckets; i-- > 1;) {
      above = rgi_box_union(above, row[i].bounds);
      above_count += row[i].count;
      double cost = costs_below[i] + rgi_half_area(above) * above_count;
      if ((cost < best_cost) & (row[i].count > 0)) {
        best_cost = cost;
        best_axis = axis;
        best_limit = row[i].least_centroid;
      }
    }
  }
  return rgi_partition_below(references, count, best_axis, best_limit);
}
