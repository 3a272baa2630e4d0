/* The wide BVH's layout. accel->tree holds the nodes, each before those below it, and then the
 * clusters. Each node and cluster has one parent. In a turned tree, the rgi_turn takes the room of
 * a first node. */
#pragma once

#include "accel/accel.h"
#include "accel/wide/turn_lanes.h"
#include "geom/slabs.h"

/* Saved nodes are used only by the same layout. Raise this when a field changes its meaning. */
#define RGI_WIDE_REVISION 1
/* Of the binary tree that the nodes are cut from, so also of the nodes. */
#define RGI_WIDE_MAX_DEPTH 92
/* Enough for any depth-first walk, and a whole vector more. */
#define RGI_WIDE_STACK (RGI_WIDE_MAX_DEPTH * (RGI_WIDTH - 1) + 2 * RGI_WIDTH)
#define RGI_WIDE_MAX_BYTES ((uint64_t)1 << 33)

/* A link has its kind in three low bits, below half a byte offset or eight times an item. */
enum {
  RGI_LINK_NODE,
  RGI_LINK_CLUSTER,
  RGI_LINK_ITEM_NODE, /* a node in a tree of items */
  RGI_LINK_ITEM,
  RGI_LINK_NONE,
};

RGI_INLINE unsigned rgi_link_kind(uint32_t link) { return link & 7; }
RGI_INLINE size_t rgi_link_offset(uint32_t link) { return (size_t)(link & ~7U) * 2; }
RGI_INLINE uint32_t rgi_link_item(uint32_t link) { return link >> 3; }
RGI_INLINE uint32_t rgi_link_to(size_t offset, unsigned kind) {
  return (uint32_t)(offset / 2) | kind;
}
RGI_INLINE uint32_t rgi_link_to_item(uint32_t item) { return item << 3 | RGI_LINK_ITEM; }

/* Children fill the first lanes. The rest have RGI_LINK_NONE and a box that nothing meets. */
typedef struct {
  vfloat planes[3][2]; /* low and high, relative to accel->center, perhaps turned, and padded */
  vuint links;
  /* Nibble n of lane i names the child that comes i-th, from far to near, for rays whose
   * direction is negative on the axes in the bits of n. */
  vuint order;
} rgi_wide_node;

RGI_INLINE const rgi_wide_node *rgi_wide_node_at(const rg_accel *accel, uint32_t link) {
  return (const rgi_wide_node *)((const char *)accel->tree.data + rgi_link_offset(link));
}

/* The children's boxes as stored. They hold the primitives with room to spare. */
RGI_INLINE void rgi_get_child_boxes(const rgi_wide_node *node, vfloat lo[3], vfloat hi[3]) {
  RGI_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    lo[axis] = node->planes[axis][0];
    hi[axis] = node->planes[axis][1];
  }
}

/* The same along the world's axes. `turn` may be null. */
RGI_INLINE void rgi_get_upright_boxes(const rgi_wide_node *node, const rgi_turn *turn, vfloat lo[3],
                                      vfloat hi[3]) {
  rgi_get_child_boxes(node, lo, hi);
  if (turn) rgi_turn_boxes_back(turn, lo, hi);
}

/* Stores the tight boxes of the first `count` children, with the pads of rgi_padded_box. Turned
 * ones are relative to the centre already. */
RGI_INLINE void rgi_set_child_boxes(rgi_wide_node *node, const vfloat lo[3], const vfloat hi[3],
                                    unsigned count, quad center, bool are_turned) {
  if (are_turned) center = q_splat(0);
  vfloat reach[3];
  RGI_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    reach[axis] = v_max(v_abs(lo[axis] - center[axis]), v_abs(hi[axis] - center[axis]));
  }
  vfloat cross_pad =
      v_max3(reach[0], reach[1], reach[2]) * (are_turned ? RGI_TURN_PAD : RGI_CROSS_PAD);
  vmask used = m_first(count);
  RGI_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    vfloat pad = reach[axis] * RGI_AXIS_PAD + cross_pad;
    node->planes[axis][0] = v_select(used, lo[axis] - center[axis] - pad, v_splat(INFINITY));
    node->planes[axis][1] = v_select(used, hi[axis] - center[axis] + pad, v_splat(-INFINITY));
  }
}

RGI_INLINE unsigned rgi_child_count(const rgi_wide_node *node) {
  return RGI_WIDTH - m_count(vu_equal(node->links, vu_splat(RGI_LINK_NONE)));
}

/* Whether a node from a file is as traversals expect, but for where its links lead. */
RGI_INLINE bool rgi_wide_node_is_sound(const rgi_wide_node *node) {
  unsigned count = rgi_child_count(node), sound = count ? RGI_ALL_LANES : 0;
  vfloat lo[3], hi[3], far = v_splat(INFINITY), limit = v_splat(4 * RG_MAX_COORDINATE);
  rgi_get_child_boxes(node, lo, hi);
  for (int axis = 0; axis < 3; axis++) {
    vmask proper =
        m_and(v_less_equal(lo[axis], hi[axis]), v_less(v_max(-lo[axis], hi[axis]), limit));
    vmask empty = m_and(v_equal(lo[axis], far), v_equal(hi[axis], -far));
    sound &= m_bits(m_or(m_and(m_first(count), proper), m_and(m_not(m_first(count)), empty)));
  }
  /* Each octant's order names every lane once. */
  vuint named = vu_splat(0);
  for (int lane = 0; lane < RGI_WIDTH; lane++)
    named |= vu_splat(1) << (vu_splat(node->order[lane]) >> (vu_lanes() & 7) * 4 & 15);
  return (sound & m_bits(vu_equal(named, vu_splat(RGI_ALL_LANES)))) == RGI_ALL_LANES;
}
