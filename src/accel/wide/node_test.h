/* One ray against a node's children. */
#pragma once

#include "accel/wide/node.h"

/* One cache line. Distances are stretched as in geom/slabs.h. */
typedef struct {
  rgi_slabs slabs;
  uint8_t entry_plane[3]; /* for each axis, 0 or the size of a row of planes */
  uint8_t order_shift;
  float stretch, nearest, farthest;
} rgi_node_ray;

RGI_INLINE void rgi_aim(rgi_node_ray *aimed, const rg_accel *accel, const rg_ray *ray,
                        float stretch) {
  rgi_slabs slabs = rgi_slabs_of(ray, stretch, accel->center, accel->cross_pad);
  unsigned octant = q_bits((iquad)slabs.inverse) & 7;
  /* Spreads the octant's bits to the three bytes of entry_plane. */
  uint32_t bytes = (octant * 0x4081U & 0x010101) * (uint32_t)sizeof(vfloat) | octant << 26;
  aimed->slabs = slabs;
  memcpy(aimed->entry_plane, &bytes, sizeof bytes);
}

RGI_INLINE void rgi_start_node_ray(rgi_node_ray *aimed, const rg_accel *accel, const rg_ray *ray) {
  float stretch = rgi_stretch_of(ray);
  rgi_aim(aimed, accel, ray, stretch);
  aimed->stretch = stretch;
  aimed->nearest = ray->tmin * stretch;
  aimed->farthest = ray->tmax * stretch;
}

/* The distances at which the ray enters and leaves each child. `reach` gives its two ends. */
RGI_INLINE void rgi_clip_to_children(const rgi_wide_node *node, const rgi_node_ray *ray,
                                     const rgi_node_ray *reach, vfloat *entry, vfloat *exit) {
  vfloat entries[3], exits[3];
  const float *slabs = (const float *)&ray->slabs;
  RGI_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    const char *planes = (const char *)node->planes[axis];
    size_t entry_plane = ray->entry_plane[axis];
    vfloat inverse = v_splat(slabs[axis]);
    entries[axis] = v_msub(v_load(planes + entry_plane), inverse, v_splat(slabs[4 + axis]));
    exits[axis] =
        v_msub(v_load(planes + (entry_plane ^ sizeof(vfloat))), inverse, v_splat(slabs[8 + axis]));
  }
  *entry = v_max(v_max(entries[0], entries[1]), v_max(entries[2], v_splat(reach->nearest)));
  *exit = v_min(v_min(exits[0], exits[1]), v_min(exits[2], v_splat(reach->farthest)));
}

/* Writes the children that are entered before they are left, nearest last, and returns how many.
 * It may write a whole vector to each array. `distances` may be null. */
RGI_INLINE unsigned rgi_push_children(const rgi_wide_node *node, unsigned order_shift, vfloat entry,
                                      vfloat exit, uint32_t *links, float *distances) {
  vuint order = node->order >> vu_splat(order_shift);
  vmask met = v_less_equal(v_permute(entry, order), v_permute(exit, order));
  vuint picks = vu_compress(met, order);
  vu_store(links, vu_permute(node->links, picks));
  if (distances) v_store(distances, v_permute(entry, picks));
  return m_count(met);
}
