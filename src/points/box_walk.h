/* Finds the leaves that boxes touch. Rounding a box to the nearest floats loses no leaf, since
 * rounding keeps the order of coordinates. */
#pragma once

#include "points/lanes.h"
#include "points/points.h"

/* Gets a cluster, or null and an item. */
typedef void rgi_leaf_visitor(void *context, size_t region, const rgi_cluster *cluster,
                              uint32_t item);

/* The regions take turns, so that their cache misses overlap. An empty one meets nothing. */
#define rgi_walk_boxes RGI_PER_ISA(rgi_walk_boxes)
void rgi_walk_boxes(const rg_accel *accel, const rgi_box *regions, size_t count,
                    rgi_leaf_visitor *visit, void *context);

RGI_INLINE vmask rgi_boxes_touch(const vfloat lo[3], const vfloat hi[3], rgi_box region) {
  vmask touch = m_first(RGI_WIDTH);
  RGI_EACH_OF_THREE(k) {
    touch = m_and(touch, m_and(v_less_equal(lo[k], v_splat(region.hi[k])),
                               v_less_equal(v_splat(region.lo[k]), hi[k])));
  }
  return touch;
}

/* The triangles whose own boxes touch the region. */
RGI_INLINE vmask rgi_triangles_near(const rgi_cluster *cluster, rgi_box region, vfloat lo[3],
                                    vfloat hi[3]) {
  vuint slots = vu_load_u16(rgi_cluster_slots(cluster));
  RGI_EACH_OF_THREE(k) {
    vfloat corners[3];
    rgi_spread_to_corners(slots, v_load(rgi_cluster_row(cluster, k)), corners);
    lo[k] = v_min3(corners[0], corners[1], corners[2]);
    hi[k] = v_max3(corners[0], corners[1], corners[2]);
  }
  return m_and(rgi_boxes_touch(lo, hi, region), m_first(cluster->triangle_count));
}
