/* What a classic structure's traversal is made of. Its *.isa.c file defines
 *
 *   STACK_SIZE   the most visits that are ever pending, plus the most that a step writes
 *   ray_state    what it keeps about one ray
 *   rgi_visit *enter(const rg_accel *, const rg_ray *, float stretch, float entry, float exit,
 *                    ray_state *, rgi_visit *top)
 *   rgi_visit *step(const void *tree, ray_state *, rgi_visit node, rgi_visit *top, uint32_t *steps)
 *
 * and then includes tree_walk.h. Both functions push visits above `top`, the nearest last, and
 * return the new top; `step` pushes a node's children, and adds to *steps where it did the work of
 * more than one. Neither should branch on the ray. */
#pragma once

#include "accel/cluster_pack.h"
#include "accel/tree.h"
#include "geom/slabs.h"

/* The ray is in the node or leaf between two distances, which are t * stretch as in slabs.h. */
typedef struct {
  rgi_link link;
  float entry, exit;
} rgi_visit;

/* Writes above `top` in any case. */
RGI_INLINE rgi_visit *rgi_push_visit(rgi_visit *top, rgi_link link, float entry, float exit) {
  top[1] = (rgi_visit){link, entry, exit};
  return top + ((entry <= exit) & (link.place != 0));
}

RGI_INLINE rgi_visit *rgi_push_root(const rg_accel *accel, const rgi_slabs *slabs, float entry,
                                    float exit, rgi_visit *top) {
  const rgi_tree_header *header = accel->tree.data;
  quad lo = header->bounds.lo * slabs->inverse, hi = header->bounds.hi * slabs->inverse;
  float first = q_largest(q_min(lo, hi) - slabs->entry_offset)[0];
  float last = -q_largest(slabs->exit_offset - q_max(lo, hi))[0];
  return rgi_push_visit(top, header->root, RGI_MAX(entry, first), RGI_MIN(exit, last));
}

/* Near a plane a ray is on both sides: it enters the far child before it leaves the near one. */
RGI_INLINE rgi_visit *rgi_push_halves(rgi_visit *top, rgi_visit node, const rgi_link children[2],
                                      size_t near, float far_entry, float near_exit) {
  top = rgi_push_visit(top, children[near ^ 1], RGI_MAX(node.entry, far_entry), node.exit);
  return rgi_push_visit(top, children[near], node.entry, RGI_MIN(node.exit, near_exit));
}

/* Planes are stored bare, so each is padded as it is met: by a box's share in slabs.h, and by the
 * rounding in space_split.h. */
#define RGI_PLANE_PAD (2 * RGI_AXIS_PAD)
