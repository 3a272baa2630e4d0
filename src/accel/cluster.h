/* A cluster is how every structure stores triangles: up to one vector's width of them, over as
 * many shared vertices. After the header come
 *
 *   float    x[vertex_count], y[vertex_count], z[vertex_count]
 *   uint32_t primitives[triangle_count]
 *   uint16_t slots[triangle_count]      three vertex numbers of four bits, first corner lowest
 *
 * and zeros up to a multiple of RGI_CLUSTER_ALIGNMENT. */
#pragma once

#include "base/compiler.h"

#include <float.h>
#include <stddef.h>
#include <stdint.h>

#define RGI_CLUSTER_ALIGNMENT 16
#define RGI_MAX_CLUSTER_BYTES 304
/* Whole vectors are read and written, so this much memory must follow the last cluster. */
#define RGI_CLUSTER_OVERRUN 64
#define RGI_ERROR_SLOPE (48 * 0x1p-24f)

typedef struct {
  /* The filter's rounding error at distance z is at most error_slope * z + error_floor. */
  float error_slope, error_floor;
  uint16_t vertex_count, triangle_count;
} rgi_cluster;

RGI_INLINE size_t rgi_cluster_bytes_for(size_t vertex_count, size_t triangle_count) {
  size_t bytes = sizeof(rgi_cluster) + 12 * vertex_count + 6 * triangle_count;
  return (bytes + RGI_CLUSTER_ALIGNMENT - 1) & -(size_t)RGI_CLUSTER_ALIGNMENT;
}

RGI_INLINE size_t rgi_cluster_bytes(const rgi_cluster *cluster) {
  return rgi_cluster_bytes_for(cluster->vertex_count, cluster->triangle_count);
}

RGI_INLINE const rgi_cluster *rgi_next_cluster(const rgi_cluster *cluster) {
  return (const rgi_cluster *)((const char *)cluster + rgi_cluster_bytes(cluster));
}

RGI_INLINE const float *rgi_cluster_row(const rgi_cluster *cluster, size_t axis) {
  return (const float *)(cluster + 1) + axis * cluster->vertex_count;
}

RGI_INLINE const uint32_t *rgi_cluster_primitives(const rgi_cluster *cluster) {
  return (const uint32_t *)rgi_cluster_row(cluster, 3);
}

RGI_INLINE const uint16_t *rgi_cluster_slots(const rgi_cluster *cluster) {
  return (const uint16_t *)(rgi_cluster_primitives(cluster) + cluster->triangle_count);
}

static const uint32_t rgi_xyz[3] = {0, 1, 2};

/* corners[i][k] is coordinate axis[k] of the triangle's corner i. */
RGI_INLINE void rgi_cluster_corners(const rgi_cluster *cluster, unsigned lane,
                                    const uint32_t axis[3], float corners[3][3]) {
  unsigned slots = rgi_cluster_slots(cluster)[lane];
  RGI_UNROLL
  for (int k = 0; k < 3; k++) {
    const float *row = rgi_cluster_row(cluster, axis[k]);
    RGI_UNROLL
    for (int i = 0; i < 3; i++) corners[i][k] = row[slots >> 4 * i & 15];
  }
}

/* `extent` is the longest side of any of the triangles' boxes. cluster_filter.h derives this. */
RGI_INLINE void rgi_set_cluster_error(rgi_cluster *cluster, float extent) {
  cluster->error_slope = RGI_ERROR_SLOPE * extent;
  cluster->error_floor = 2 * cluster->error_slope * extent + FLT_MIN;
}
