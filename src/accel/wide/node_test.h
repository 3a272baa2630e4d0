/* One ray against a node's children. */
#pragma once

#include "accel/wide/node.h"

/* The rgi_slabs of a ray, and its two ends, in one cache line. */
typedef struct {
  float inverse[3], stretch;
  float entry_offset[3], nearest;
  float exit_offset[3], farthest;
  uint32_t entry_plane[3]; /* for each axis, 0 or the size of a row of planes */
  uint32_t order_shift;
} rgi_node_ray;

/* The distances at which the ray enters and leaves each child. */
RGI_INLINE void rgi_clip_to_children(const rgi_wide_node *node, const rgi_node_ray *ray,
                                     vfloat *entry, vfloat *exit) {
  vfloat inverse[4], entries[4], exits[4];
  v_splat_four(ray->inverse, inverse);
  v_splat_four(ray->entry_offset, entries);
  v_splat_four(ray->exit_offset, exits);
  RGI_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    const char *planes = (const char *)node->planes[axis];
    size_t entry_plane = ray->entry_plane[axis], exit_plane = entry_plane ^ sizeof(vfloat);
    entries[axis] = v_msub(v_load(planes + entry_plane), inverse[axis], entries[axis]);
    exits[axis] = v_msub(v_load(planes + exit_plane), inverse[axis], exits[axis]);
  }
  *entry = v_max(v_max(entries[0], entries[1]), v_max(entries[2], entries[3]));
  *exit = v_min(v_min(exits[0], exits[1]), v_min(exits[2], exits[3]));
}

/* Stores at least the first `count` lanes. They are seldom more than eight, which straddle fewer
 * cache lines. */
RGI_INLINE void rgi_store_some(void *to, vuint values, unsigned count) {
  if (RGI_UNLIKELY(count > 8))
    vu_store(to, values);
  else
    memcpy(to, &values, 8 * sizeof(uint32_t));
}

/* Writes the children that are entered before they are left, nearest last, and returns how many.
 * It may write a whole vector to each array. */
RGI_INLINE unsigned rgi_push_children(const rgi_wide_node *node, unsigned order_shift, vfloat entry,
                                      vfloat exit, uint32_t *links, float *distances) {
  vuint order = node->order >> vu_splat(order_shift);
  vmask met = v_less_equal_at(entry, exit, order);
  vuint picks = vu_compress(met, order);
  rgi_store_some(links, vu_permute(node->links, picks), m_count(met));
  rgi_store_some(distances, vu_permute((vuint)entry, picks), m_count(met));
  return m_count(met);
}

/* The same in the order that suits any hit. */
RGI_INLINE unsigned rgi_push_unordered(const rgi_wide_node *node, vfloat entry, vfloat exit,
                                       uint32_t *links) {
  vmask met = v_less_equal(entry, exit);
  rgi_store_some(links, vu_compress(met, node->links), m_count(met));
  return m_count(met);
}

/* Drops from a stack what lies beyond `farthest`, and returns its new height. The arrays have a
 * multiple of 16 entries. */
RGI_INLINE uint32_t rgi_drop_behind(uint32_t *links, float *distances, uint32_t height,
                                    float farthest) {
  uint32_t kept = 0, at = 0;
  do {
    RGI_UNROLL
    for (int part = 0; part < 16 / RGI_WIDTH; part++) {
      vfloat entries = v_load(distances + at);
      vmask needed = m_and(v_less_equal(entries, v_splat(farthest)),
                           m_first(RGI_MIN(height - RGI_MIN(at, height), RGI_WIDTH)));
      vuint picks = vu_lanes_of(needed);
      vu_store(links + kept, vu_permute(vu_load(links + at), picks));
      v_store(distances + kept, v_permute(entries, picks));
      kept += m_count(needed);
      at += RGI_WIDTH;
    }
  } while (RGI_UNLIKELY(at < height));
  return kept;
}
