/* What a classic structure's traversal is made of. Its *.isa.c file defines
 *
 *   STACK_SIZE   the most visits that are ever pending, plus the most that a step writes
 *   FLIGHT       how many rays to keep in flight: 32 or 64
 *   NODE_LINES   how many cache lines of a node to prefetch
 *   ray_state    what it keeps about one ray
 *   rgi_visit *enter(const rg_accel *, const rgi_walker *, ray_state *, rgi_visit *top)
 *   rgi_visit *step(const void *tree, ray_state *, rgi_visit node, rgi_visit *top, uint32_t *steps)
 *
 * and then includes tree_walk.h. Both functions push visits above `top`, the nearest last, and
 * return the new top; `step` pushes a node's children, and adds to *steps where it did the work of
 * more than one. Neither should branch on the ray. */
#pragma once

#include "accel/cluster_pack.h"
#include "accel/tree.h"
#include "geom/ray.h"
#include "geom/slabs.h"

/* The ray is in the node or leaf between two distances, which are t * stretch as in slabs.h. */
typedef struct {
  rgi_link link;
  float entry, exit;
} rgi_visit;

/* A ray that is about to walk, between two such distances. */
typedef struct {
  const rg_ray *ray;
  const rgi_ray_remainder *remainder; /* null where neither it nor the triangles have any */
  float stretch, entry, exit;
} rgi_walker;

RGI_INLINE rgi_slabs rgi_walker_slabs(const rg_accel *accel, const rgi_walker *walker) {
  return rgi_slabs_of(walker->ray, walker->stretch, accel->center, accel->cross_pad,
                      walker->remainder, NULL);
}

/* Writes above `top` in any case. */
RGI_INLINE rgi_visit *rgi_push_visit(rgi_visit *top, rgi_link link, float entry, float exit) {
  top[1] = (rgi_visit){link, entry, exit};
  return top + ((entry <= exit) & (link.place != 0));
}

RGI_INLINE rgi_visit *rgi_push_root(const rg_accel *accel, const rgi_walker *walker,
                                    const rgi_slabs *slabs, rgi_visit *top) {
  const rgi_tree_header *header = accel->tree.data;
  quad lo = header->bounds.lo * slabs->inverse, hi = header->bounds.hi * slabs->inverse;
  float first = q_largest(q_min(lo, hi) - slabs->entry_offset)[0];
  float last = -q_largest(slabs->exit_offset - q_max(lo, hi))[0];
  return rgi_push_visit(top, header->root, RGI_MAX(walker->entry, first),
                        RGI_MIN(walker->exit, last));
}

/* Pushes those of two visits that the ray meets, `second` first where `swap` is set in the first
 * lane. The lanes of `entry` and `exit` go first, first, second, second, as in `links`.
 * What is stored depends on the tests, but where does not: loads need not wait to find out. */
RGI_INLINE rgi_visit *rgi_push_pair(rgi_visit *top, quad links, quad entry, quad exit, iquad swap) {
  iquad is_met = (entry <= exit) & ((iquad)links != 0);
  quad spans = __builtin_shufflevector(entry, exit, 0, 5, 2, 7);
  iquad first = (iquad)__builtin_shufflevector(links, spans, 0, 1, 4, 5);
  iquad second = (iquad)__builtin_shufflevector(links, spans, 2, 3, 6, 7);
  swap = ~is_met | (swap & __builtin_shufflevector(is_met, is_met, 2, 2, 2, 2));
  iquad change = (first ^ second) & __builtin_shufflevector(swap, swap, 0, 0, 0, 0);
  first ^= change;
  second ^= change;
  memcpy(top + 1, &first, sizeof first);
  memcpy(top + 2, &second, sizeof second);
  return top + __builtin_popcount(q_bits(is_met) & 5);
}

/* Near a plane a ray is on both sides: it enters the far child before it leaves the near one.
 * Both distances are in every lane. */
RGI_INLINE rgi_visit *rgi_push_halves(rgi_visit *top, rgi_visit node, const rgi_link children[2],
                                      size_t near, quad far_entry, quad near_exit) {
  typedef uint64_t link_pair __attribute__((vector_size(16)));
  uint64_t far_link, near_link;
  memcpy(&far_link, children + (near ^ 1), sizeof far_link);
  memcpy(&near_link, children + near, sizeof near_link);
  quad entry = q_splat(node.entry), exit = q_splat(node.exit);
  return rgi_push_pair(top, (quad)(link_pair){far_link, near_link},
                       __builtin_shufflevector(q_max(entry, far_entry), entry, 0, 1, 6, 7),
                       __builtin_shufflevector(exit, q_min(exit, near_exit), 0, 1, 6, 7),
                       (iquad){0});
}

/* Planes are stored bare, so each is padded as it is met: by a box's share in slabs.h, and by the
 * rounding in space_split.h. */
#define RGI_PLANE_PAD (2 * RGI_AXIS_PAD)
