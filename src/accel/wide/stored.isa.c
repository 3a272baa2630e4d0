/* Wide nodes that come from a file. */
#include "accel/wide/node.h"
#include "accel/wide/wide.h"
#include "base/checksum.h"

/* A digest of what node.h and cluster.h make of a fixed input, so it follows their changes. */
uint64_t rgi_wide_layout_tag(void) {
  rgi_wide_node node;
  memset(&node, 0, sizeof node);
  vfloat lanes = v_from_int(vu_lanes());
  vfloat lo[3] = {lanes, lanes * -3, lanes + 1000}, hi[3] = {lanes + 1, lanes, lanes + 1e6f};
  rgi_set_child_boxes(&node, lo, hi, RGI_WIDTH - 1, (quad){1, 2, 3, 0}, false);
  node.links = vu_lanes() + rgi_link_to(sizeof node, RGI_LINK_CLUSTER);
  rgi_cluster cluster = {0};
  rgi_set_cluster_error(&cluster, 3);
  const uint32_t facts[] = {RGI_WIDTH, RGI_WIDE_MAX_DEPTH, RGI_LINK_NODE, RGI_LINK_NONE,
                            RGI_WIDE_REVISION};
  uint64_t tag = rgi_checksum(&node, sizeof node, rgi_checksum(facts, sizeof facts, 0));
  return rgi_checksum(&cluster, sizeof cluster, tag) | 1;
}

typedef struct {
  const rg_accel *accel;
  uint8_t *unclaimed; /* a bit for each multiple of the alignment where a node or cluster starts */
  size_t unclaimed_count;
} claims;

static void offer(claims *all, size_t offset) {
  size_t unit = offset / RGI_CLUSTER_ALIGNMENT;
  all->unclaimed[unit / 8] |= 1U << unit % 8;
  all->unclaimed_count++;
}

static bool claim(claims *all, uint32_t link, unsigned depth) {
  size_t offset = rgi_link_offset(link), unit = offset / RGI_CLUSTER_ALIGNMENT;
  unsigned kind = offset < all->accel->clusters_begin ? RGI_LINK_NODE : RGI_LINK_CLUSTER;
  if (offset >= all->accel->clusters_end || link != rgi_link_to(offset, kind) ||
      !(all->unclaimed[unit / 8] >> unit % 8 & 1))
    return false;
  all->unclaimed[unit / 8] ^= 1U << unit % 8;
  all->unclaimed_count--;
  if (kind == RGI_LINK_CLUSTER) return true;
  const rgi_wide_node *node = rgi_wide_node_at(all->accel, link);
  if (depth >= RGI_WIDE_MAX_DEPTH || !rgi_wide_node_is_sound(node)) return false;
  for (unsigned lane = 0, count = rgi_child_count(node); lane < count; lane++)
    if (rgi_link_offset(node->links[lane]) <= offset || !claim(all, node->links[lane], depth + 1))
      return false;
  return true;
}

rg_status rgi_check_wide(rg_accel *accel) {
  rgi_block bits;
  if (rgi_allocate(accel->options.allocator, accel->clusters_end / RGI_CLUSTER_ALIGNMENT / 8 + 1,
                   &bits) != RG_OK)
    return RG_ERROR_MEMORY;
  claims all = {accel, memset(bits.data, 0, bits.bytes), 0};
  bool sound =
      accel->clusters_begin % sizeof(rgi_wide_node) == 0 && rgi_point_is_in_range(accel->center);
  accel->is_turned = accel->root == rgi_link_to(sizeof(rgi_wide_node), RGI_LINK_NODE);
  size_t offset = accel->is_turned ? sizeof(rgi_wide_node) : 0;
  if (accel->is_turned)
    sound = sound && offset < accel->clusters_begin && rgi_turn_is_sound(rgi_turn_of(accel));
  for (; sound && offset < accel->clusters_begin; offset += sizeof(rgi_wide_node))
    offer(&all, offset);
  while (sound && offset < accel->clusters_end) {
    const rgi_cluster *cluster = rgi_cluster_at(accel, offset);
    sound = cluster->vertex_count <= RGI_WIDTH && cluster->triangle_count <= RGI_WIDTH;
    offer(&all, offset);
    offset += rgi_cluster_bytes(cluster);
    RGI_UNROLL
    for (size_t line = 0; line < 4; line++) {
      __builtin_prefetch(
          rgi_cluster_at(accel, RGI_MIN(offset + 2048 + 64 * line, accel->clusters_end)));
    }
  }
  sound = sound && claim(&all, accel->root, 0) && !all.unclaimed_count;
  rgi_release(accel->options.allocator, &bits);
  return sound ? RG_OK : rg_fail(RG_ERROR_FORMAT, "its nodes do not form a tree");
}
