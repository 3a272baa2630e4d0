#include "points/box_walk.h"

#include "accel/wide/node.h"

/* Above CROWDED entries, one is taken at a time, which is a depth-first walk. */
enum { GROUP = 32, CROWDED = 512, STACK = CROWDED + GROUP * RGI_WIDTH + RGI_WIDE_STACK };

static void walk_list(const rg_accel *accel, size_t region, rgi_leaf_visitor *visit,
                      void *context) {
  if (accel->geometry != RG_GEOMETRY_TRIANGLES)
    for (size_t i = 0; i < accel->primitives - accel->skipped; i++)
      visit(context, region, NULL, ((const uint32_t *)accel->tree.data)[i]);
  for (size_t offset = accel->clusters_begin; offset < accel->clusters_end;
       offset += rgi_cluster_bytes(rgi_cluster_at(accel, offset)))
    visit(context, region, rgi_cluster_at(accel, offset), 0);
}

typedef struct {
  uint32_t link, region;
} ticket;

static void walk_tree(const rg_accel *accel, const rgi_box *regions, size_t count,
                      rgi_leaf_visitor *visit, void *context) {
  uint32_t links[STACK], owners[STACK];
  for (size_t height = 0, next = 0; height || next < count;) {
    for (; height < GROUP && next < count; next++) {
      links[height] = accel->root;
      owners[height] = (uint32_t)next;
      height += !rgi_box_is_empty(regions[next]);
    }
    /* Nodes fill the group from its start, and leaves from its end. */
    ticket group[GROUP + 1], *nodes_end = group, *leaves = group + GROUP;
    for (size_t taken = height > CROWDED ? 1 : RGI_MIN(height, GROUP); taken; taken--) {
      height--;
      uint32_t link = links[height];
      unsigned kind = rgi_link_kind(link);
      bool is_node = (kind == RGI_LINK_NODE) | (kind == RGI_LINK_ITEM_NODE);
      *nodes_end = *leaves = (ticket){link, owners[height]};
      nodes_end += is_node;
      leaves -= !is_node;
      RGI_UNROLL
      for (size_t line = 0; line < 4; line++) {
        uintptr_t at = (uintptr_t)accel->tree.data + rgi_link_offset(link) + line * RGI_CACHE_LINE;
        __builtin_prefetch((const void *)at); /* NOLINT(performance-no-int-to-ptr) */
      }
    }
    for (const ticket *step = group; step < nodes_end; step++) {
      const rgi_wide_node *node = rgi_wide_node_at(accel, step->link);
      const rgi_box *region = regions + step->region;
      vfloat lo[3], hi[3];
      rgi_get_upright_boxes(node, rgi_turn_of(accel), lo, hi);
      vmask met = rgi_boxes_touch(
          lo, hi, (rgi_box){region->lo - accel->center, region->hi - accel->center});
      vu_store(links + height, vu_compress(met, node->links));
      vu_store(owners + height, vu_splat(step->region));
      height += m_count(met);
    }
    for (const ticket *step = group + GROUP; step > leaves; step--) {
      if (rgi_link_kind(step->link) == RGI_LINK_CLUSTER)
        visit(context, step->region, rgi_cluster_at(accel, rgi_link_offset(step->link)), 0);
      else if (rgi_link_kind(step->link) == RGI_LINK_ITEM)
        visit(context, step->region, NULL, rgi_link_item(step->link));
    }
  }
}

void rgi_walk_boxes(const rg_accel *accel, const rgi_box *regions, size_t count,
                    rgi_leaf_visitor *visit, void *context) {
  if (accel->options.method == RG_BVH) {
    walk_tree(accel, regions, count, visit, context);
    return;
  }
  for (size_t i = 0; i < count; i++)
    if (!rgi_box_is_empty(regions[i])) walk_list(accel, i, visit, context);
}
