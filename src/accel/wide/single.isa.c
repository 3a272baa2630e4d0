/* One ray at a time, for batches too small to fill rounds. */
#include "accel/item.h"
#include "accel/walk.h"
#include "accel/wide/node_test.h"
#include "accel/wide/wide.h"

/* A lone ray waits for each step's result, so what counts here is the length of the chain from one
 * link to the next. */
typedef struct {
  uint32_t links[(RGI_WIDE_STACK + 15) / 16 * 16];
  float distances[(RGI_WIDE_STACK + 15) / 16 * 16];
} stack;

RGI_INLINE rgi_node_ray aim(const rg_accel *accel, const rg_ray *ray, const rgi_probe *probe,
                            float stretch, rgi_mode mode) {
  rgi_slabs slabs = rgi_slabs_of(ray, stretch, accel->center, accel->cross_pad,
                                 rgi_has_remainders(probe, mode), rgi_turn_of(accel));
  unsigned octant =
      q_bits(rgi_turn_of(accel) ? (iquad)slabs.inverse : q_load(ray->direction) < 0) & 7;
  slabs.inverse[3] = stretch;
  slabs.entry_offset[3] = ray->tmin * stretch;
  slabs.exit_offset[3] = probe->hit.t * stretch;
  rgi_node_ray aimed = {.order_shift = 4 * octant};
  memcpy(&aimed, &slabs, sizeof slabs);
  RGI_UNROLL
  for (int axis = 0; axis < 3; axis++)
    aimed.entry_plane[axis] = (octant >> axis & 1) * sizeof(vfloat);
  return aimed;
}

/* Pushes the children that the ray meets and pops the next link, without waiting for the stack. */
RGI_INLINE uint32_t descend(const rgi_wide_node *node, const rgi_node_ray *ray, stack *pending,
                            size_t *height, rgi_mode mode) {
  vfloat entry, exit;
  rgi_clip_to_children(node, ray, &entry, &exit);
  uint32_t ordered[RGI_WIDTH];
  const uint32_t *links = mode == RGI_ANY ? (const uint32_t *)&node->links : ordered;
  vuint order = node->order >> vu_splat(ray->order_shift);
  if (mode != RGI_ANY) {
    vu_store(ordered, vu_permute(node->links, order));
    entry = v_permute(entry, order);
    exit = v_permute(exit, order);
  }
  vmask met = v_less_equal(entry, exit);
  unsigned bits = m_bits(met);
  if (!bits) return pending->links[--*height];
  uint32_t nearest = links[31 - __builtin_clz(bits)];
  vu_store(pending->links + *height, vu_compress(met, vu_load(links)));
  if (mode != RGI_ANY) v_store(pending->distances + *height, v_compress(met, entry));
  *height = *height + m_count(met) - 1;
  return nearest;
}

RGI_INLINE void walk(const rg_accel *accel, const rg_ray *ray, rgi_probe *probe, rgi_mode mode) {
  stack pending;
  pending.links[0] = RGI_LINK_NONE;
  pending.distances[0] = -INFINITY;
  /* Directions of ordinary length need no stretch, nor the wait for it. */
  float stretch = rgi_stretch_of(ray);
  rgi_node_ray aimed = RGI_UNLIKELY(stretch < 0x1p-20f || stretch > 0x1p20f)
                           ? aim(accel, ray, probe, stretch, mode)
                           : aim(accel, ray, probe, 1, mode);
  size_t height = 1;
  for (uint32_t link = accel->root;;) {
    unsigned kind = rgi_link_kind(link);
    if (kind == RGI_LINK_NODE || (mode == RGI_GENERAL && kind == RGI_LINK_ITEM_NODE)) {
      rgi_count_step(probe, mode);
      size_t offset = mode == RGI_GENERAL ? rgi_link_offset(link) : (size_t)link * 2;
      link = descend((const rgi_wide_node *)((const char *)accel->tree.data + offset), &aimed,
                     &pending, &height, mode);
      continue;
    }
    if (kind == RGI_LINK_NONE) return;
    rgi_count_step(probe, mode);
    float before = probe->hit.t;
    if (mode == RGI_GENERAL && kind == RGI_LINK_ITEM)
      rgi_probe_item(probe, accel, ray, rgi_link_item(link));
    else
      rgi_probe_cluster(probe, accel, rgi_cluster_at(accel, rgi_link_offset(link)), mode);
    if (rgi_probe_is_done(probe, mode)) return;
    if (mode != RGI_ANY && probe->hit.t < before) {
      quad ends = q_load(aimed.exit_offset);
      ends[3] = probe->hit.t * aimed.stretch;
      memcpy(aimed.exit_offset, &ends, sizeof ends);
      height = rgi_drop_behind(pending.links, pending.distances, (uint32_t)height, ends[3]);
    }
    link = pending.links[--height];
  }
}

RGI_DEFINE_WALK(single, walk)

void rgi_trace_singly(const rg_accel *accel, rgi_batch *batch) { single_trace(accel, batch); }

void rgi_probe_wide(const rg_accel *accel, const rg_ray *ray, rgi_probe *probe) {
  single_probe(accel, ray, probe);
}
