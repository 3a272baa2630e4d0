/* Vector arithmetic for point queries: a point or a triangle in each lane. */
#pragma once

#include "accel/item.h"
#include "simd/simd.h"

#define RGI_EACH_OF_THREE(k)                                                                       \
  RGI_UNROLL                                                                                       \
  for (int k = 0; k < 3; k++) /* NOLINT(bugprone-macro-parentheses) */

/* Perhaps fused, so only for filters. */
RGI_INLINE vfloat v_rough_dot(const vfloat a[3], const vfloat b[3]) {
  return v_madd(a[2], b[2], v_madd(a[1], b[1], a[0] * b[0]));
}

RGI_INLINE vdouble vd_select(vlong mask, vdouble a, vdouble b) {
  return (vdouble)((mask & (vlong)a) | (~mask & (vlong)b));
}

RGI_INLINE void vd_cross(const vdouble a[3], const vdouble b[3], vdouble result[3]) {
  RGI_EACH_OF_THREE(k) {
    result[k] = a[(k + 1) % 3] * b[(k + 2) % 3] - a[(k + 2) % 3] * b[(k + 1) % 3];
  }
}

/* Gives each triangle's lane the values that `row` has for its corners. */
RGI_INLINE void rgi_spread_to_corners(vuint slots, vfloat row, vfloat corners[3]) {
  RGI_EACH_OF_THREE(i) corners[i] = v_permute(row, slots >> 4 * i);
}

/* Triangles that passed a filter, packed for the test in double. */
typedef struct {
  unsigned count;
  uint32_t primitives[2 * RGI_WIDTH];
  float corners[3][3][2 * RGI_WIDTH];
} rgi_gathered;

/* There is room while count <= RGI_WIDTH. */
RGI_INLINE void rgi_gather(rgi_gathered *to, const rgi_cluster *cluster, vmask lanes) {
  vuint slots = vu_compress(lanes, vu_load_u16(rgi_cluster_slots(cluster)));
  unsigned at = to->count;
  RGI_EACH_OF_THREE(k) {
    vfloat corners[3];
    rgi_spread_to_corners(slots, v_load(rgi_cluster_row(cluster, k)), corners);
    RGI_EACH_OF_THREE(i) v_store(to->corners[i][k] + at, corners[i]);
  }
  vu_store(to->primitives + at, vu_compress(lanes, vu_load(rgi_cluster_primitives(cluster))));
  to->count = at + m_count(lanes);
}

RGI_INLINE vdouble rgi_load_remainders(const rgi_corner_remainders *remainders,
                                       const uint32_t *primitives, unsigned count, int corner,
                                       int axis) {
  float lanes[RGI_HALF] = {0};
  for (unsigned lane = 0; lane < count; lane++)
    lanes[lane] = remainders[primitives[lane]][corner][axis];
  return vd_load_floats(lanes);
}

/* Loads RGI_HALF triangles of `holder` in the top structure's space, and returns a bit for each
 * real one. `instance` may be null. */
RGI_INLINE unsigned rgi_load_gathered(const rgi_gathered *from, unsigned first,
                                      const rg_accel *holder, const rgi_instance *instance,
                                      vdouble corners[3][3]) {
  const rgi_corner_remainders *remainders = rgi_remainders_of(holder);
  unsigned count = RGI_MIN(from->count - first, RGI_HALF);
  RGI_EACH_OF_THREE(i) {
    vdouble stored[3];
    RGI_EACH_OF_THREE(k) {
      stored[k] = vd_load_floats(from->corners[i][k] + first);
      if (RGI_UNLIKELY(remainders))
        stored[k] += rgi_load_remainders(remainders, from->primitives + first, count, i, k);
      corners[i][k] = stored[k];
    }
    if (!instance) continue;
    RGI_EACH_OF_THREE(k) {
      const double *row = instance->given.transform[k];
      corners[i][k] =
          row[0] * stored[0] + row[1] * stored[1] + row[2] * stored[2] + instance->anchor[k];
    }
  }
  return (1U << count) - 1;
}
