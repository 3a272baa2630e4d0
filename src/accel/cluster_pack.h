/* Packs triangles into clusters. Vertices are shared by position, so a triangle soup packs as
 * tightly as an indexed mesh. */
#pragma once

#include "accel/cluster.h"
#include "accel/source.h"
#include "simd/simd.h"

/* Packs 1 to RGI_WIDTH triangles, and returns the cluster's bytes, or 0 if they have more than
 * RGI_WIDTH vertices. `to` needs room for RGI_MAX_CLUSTER_BYTES + RGI_CLUSTER_OVERRUN. */
#define rgi_pack_cluster RGI_PER_ISA(rgi_pack_cluster)
size_t rgi_pack_cluster(const rgi_source *source, const uint32_t *triangles, unsigned count,
                        void *to);

/* Packs as many of `count` > 0 triangles as go well into one cluster, and returns its bytes. Its
 * triangle_count tells how many that was. */
#define rgi_pack_some RGI_PER_ISA(rgi_pack_some)
size_t rgi_pack_some(const rgi_source *source, const uint32_t *triangles, size_t count, void *to);

/* corners[i][axis] holds corner i of each triangle. Lanes past `count` repeat the last one. */
RGI_INLINE void rgi_load_triangles(const rgi_source *source, const uint32_t *triangles,
                                   unsigned count, vfloat corners[3][3]) {
  const float *points[3][RGI_WIDTH];
  const rgi_source mesh = *source;
  for (unsigned lane = 0; lane < RGI_WIDTH; lane++) {
    uint32_t triangle = triangles[RGI_MIN(lane, count - 1)];
    RGI_UNROLL
    for (int i = 0; i < 3; i++) points[i][lane] = rgi_source_corner(&mesh, triangle, i);
  }
  RGI_UNROLL
  for (int i = 0; i < 3; i++) v_load_points(points[i], corners[i]);
}

/* The longest side of each lane's box. */
RGI_INLINE vfloat rgi_extents(vfloat corners[3][3]) {
  vfloat side[3];
  RGI_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    side[axis] = v_max3(corners[0][axis], corners[1][axis], corners[2][axis]) -
                 v_min3(corners[0][axis], corners[1][axis], corners[2][axis]);
  }
  return v_max3(side[0], side[1], side[2]);
}
