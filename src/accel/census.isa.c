#include "accel/census.h"

#include "accel/cluster.h"
#include "simd/simd.h"

#include <raygrove.h>

enum { WIDEST = 16 };

RGI_INLINE vmask lanes_below(unsigned part, unsigned count) {
  return vu_less(vu_lanes() + part, vu_splat(count));
}

/* Each is true if all is in range. */
RGI_INLINE bool mark_triangles(const rgi_cluster *cluster, const rgi_census *census) {
  uint8_t *present = census->present;
  for (unsigned part = 0; part < cluster->triangle_count; part += RGI_WIDTH) {
    const uint32_t *primitives = rgi_cluster_primitives(cluster) + part;
    vmask used = lanes_below(part, cluster->triangle_count);
    vuint indices = vu_select(used, vu_load(primitives), vu_splat(primitives[0]));
    vuint slots = vu_load_u16(rgi_cluster_slots(cluster) + part),
          limit = vu_splat(cluster->vertex_count);
    vmask sound = m_and(m_and(vu_less(slots & 15, limit), vu_less(slots >> 4 & 15, limit)),
                        m_and(vu_less(slots >> 8, limit),
                              vu_less(indices, vu_splat((uint32_t)census->primitives))));
    if (m_bits(used) & ~m_bits(sound)) return false;
    RGI_UNROLL
    for (int lane = 0; lane < RGI_WIDTH; lane++) present[indices[lane]] = 1;
  }
  return true;
}

RGI_INLINE bool bound_vertices(const rgi_cluster *cluster, vfloat lo[3], vfloat negated_hi[3]) {
  unsigned stray = 0;
  for (unsigned part = 0; part < cluster->vertex_count; part += RGI_WIDTH) {
    vmask used = lanes_below(part, cluster->vertex_count);
    RGI_UNROLL
    for (size_t axis = 0; axis < 3; axis++) {
      vfloat row = v_load(rgi_cluster_row(cluster, axis) + part);
      stray |= m_bits(used) & ~m_bits(v_less_equal(v_abs(row), v_splat(RG_MAX_COORDINATE)));
      lo[axis] = v_min_where(used, row, lo[axis]);
      negated_hi[axis] = v_min_where(used, -row, negated_hi[axis]);
    }
  }
  return !stray;
}

RGI_INLINE rgi_box box_around(const vfloat lo[3], const vfloat negated_hi[3]) {
  return (rgi_box){v_least_of_each(lo[0], lo[1], lo[2], v_splat(0)),
                   -v_least_of_each(negated_hi[0], negated_hi[1], negated_hi[2], v_splat(0))};
}

rgi_box rgi_bound_clusters(const char *tree, size_t begin, size_t end) {
  vfloat lo[3], negated_hi[3];
  for (int axis = 0; axis < 3; axis++) lo[axis] = negated_hi[axis] = v_splat(INFINITY);
  for (const rgi_cluster *cluster = (const rgi_cluster *)(tree + begin);
       (const char *)cluster < tree + end; cluster = rgi_next_cluster(cluster)) {
    __builtin_prefetch((const char *)cluster + 2048);
    bound_vertices(cluster, lo, negated_hi);
  }
  return box_around(lo, negated_hi);
}

rgi_census_taker RGI_PER_ISA(rgi_take_census);
bool RGI_PER_ISA(rgi_take_census)(const char *tree, size_t begin, size_t end, rgi_census *census) {
  vfloat lo[3], negated_hi[3];
  for (int axis = 0; axis < 3; axis++) lo[axis] = negated_hi[axis] = v_splat(INFINITY);
  rgi_census found = {.primitives = census->primitives, .present = census->present};
  memset(found.present, 0, found.primitives);
  for (size_t offset = begin; offset < end;) {
    const rgi_cluster *cluster = (const rgi_cluster *)(tree + offset);
    offset += rgi_cluster_bytes(cluster);
    RGI_UNROLL
    for (size_t line = 0; line < 4; line++)
      __builtin_prefetch(tree + RGI_MIN(offset + 2048 + 64 * line, end));
    if (cluster->vertex_count - 1U >= WIDEST || cluster->triangle_count - 1U >= WIDEST ||
        offset > end || !mark_triangles(cluster, &found) ||
        !bound_vertices(cluster, lo, negated_hi))
      return false;
    found.references += cluster->triangle_count;
    found.vertices += cluster->vertex_count;
  }
  uint32_t distinct = 0;
  for (size_t i = 0; i < found.primitives; i++) distinct += found.present[i];
  found.distinct = distinct;
  found.bounds = box_around(lo, negated_hi);
  *census = found;
  return true;
}
