/* Selection by bisecting the range of the keys. A pass halves the floats that lie in that range, so
 * there are 32 at most, and the time is linear on any input. */
#include "accel/binary_bvh/binary_bvh.h"

/* Maps a float's bits to integers in the same order, and back. */
static int32_t flip_negative(int32_t bits) { return bits < 0 ? INT32_MIN - bits : bits; }

/* Above `lo`, and not above `hi`. */
static float halfway(float lo, float hi) {
  int64_t first = flip_negative((int32_t)rgi_float_bits(lo));
  int64_t last = flip_negative((int32_t)rgi_float_bits(hi));
  return rgi_bits_float((uint32_t)flip_negative((int32_t)(last - (last - first) / 2)));
}

size_t rgi_part_at_median(rgi_reference *references, size_t count, rgi_box centroids) {
  int axis = rgi_longest_axis(centroids.hi - centroids.lo);
  size_t begin = 0, end = count, median = count / 2;
  while (centroids.lo[axis] < centroids.hi[axis]) {
    float limit = halfway(centroids.lo[axis], centroids.hi[axis]);
    size_t split = begin + rgi_partition_below(references + begin, end - begin, axis, limit);
    if (split == median) break;
    *(split < median ? &begin : &end) = split;
    centroids = rgi_empty_box();
    for (size_t i = begin; i < end; i++)
      centroids = rgi_box_with_point(centroids, rgi_centroid_of(references + i));
  }
  return median;
}
