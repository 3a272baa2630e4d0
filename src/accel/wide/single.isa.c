/* One ray at a time, for batches too small to fill rounds. */
#include "accel/item.h"
#include "accel/walk.h"
#include "accel/wide/node_test.h"
#include "accel/wide/wide.h"

RGI_INLINE void walk(const rg_accel *accel, const rg_ray *ray, rgi_probe *probe, rgi_mode mode) {
  uint32_t links[RGI_WIDE_STACK];
  float distances[RGI_WIDE_STACK];
  float stretch = rgi_stretch_of(ray);
  rgi_slabs slabs = rgi_slabs_of(ray, stretch, accel->center, accel->cross_pad);
  unsigned octant = q_bits((iquad)slabs.inverse) & 7;
  rgi_node_ray aimed = {.nearest = ray->tmin * stretch,
                        .farthest = probe->hit.t * stretch,
                        .order_shift = 4 * octant};
  RGI_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    aimed.inverse[axis] = slabs.inverse[axis];
    aimed.entry_offset[axis] = slabs.entry_offset[axis];
    aimed.exit_offset[axis] = slabs.exit_offset[axis];
    aimed.entry_plane[axis] = (octant >> axis & 1) * sizeof(vfloat);
  }
  size_t height = 0;
  for (uint32_t link = accel->root;;) {
    unsigned kind = rgi_link_kind(link);
    rgi_count_step(probe, mode);
    if (kind == RGI_LINK_NODE || (mode == RGI_GENERAL && kind == RGI_LINK_ITEM_NODE)) {
      const rgi_wide_node *node = rgi_wide_node_at(accel, link);
      vfloat entry, exit;
      rgi_clip_to_children(node, &aimed, &entry, &exit);
      height += rgi_push_children(node, aimed.order_shift, entry, exit, links + height,
                                  distances + height);
    } else {
      if (kind == RGI_LINK_CLUSTER)
        rgi_probe_cluster(probe, accel, rgi_cluster_at(accel, rgi_link_offset(link)), mode);
      else if (mode == RGI_GENERAL && kind == RGI_LINK_ITEM)
        rgi_probe_item(probe, accel, ray, rgi_link_item(link));
      if (rgi_probe_is_done(probe, mode)) return;
      aimed.farthest = probe->hit.t * stretch;
    }
    do {
      if (!height--) return;
    } while (mode != RGI_ANY && distances[height] > aimed.farthest);
    link = links[height];
  }
}

RGI_DEFINE_WALK(single, walk)

void rgi_trace_singly(const rg_accel *accel, rgi_batch *batch) { single_trace(accel, batch); }

void rgi_probe_wide(const rg_accel *accel, const rg_ray *ray, rgi_probe *probe) {
  single_probe(accel, ray, probe);
}
