/* A step finds the ray's span in all eight children at once. Mirrored so that the ray runs towards
 * negative on every axis, their numbers are in order from back to front, as in Revelles, Urena and
 * Lastra, "An Efficient Parametric Algorithm for Octree Traversal" (2000). */
#include "accel/octree/octree.h"
#include "accel/tree_visit.h"

enum { STACK_SIZE = 7 * RGI_MAX_OCTREE_DEPTH + 4, FLIGHT = 32, NODE_LINES = 2 };

typedef struct {
  rgi_slabs slabs;
  unsigned mirror;
} ray_state;

RGI_INLINE rgi_visit *enter(const rg_accel *accel, const rgi_walker *walker, ray_state *state,
                            rgi_visit *top) {
  state->slabs = rgi_walker_slabs(accel, walker);
  state->mirror = ~q_bits((iquad)state->slabs.inverse) & 7;
  return rgi_push_root(accel, walker, &state->slabs, top);
}

RGI_INLINE rgi_visit *step(const void *tree, const ray_state *state, rgi_visit visit,
                           rgi_visit *top, const uint32_t *steps) {
  (void)steps;
  const rgi_octree_node *node = rgi_follow(tree, visit.link);
  quad middle = (quad)((iquad)q_load(node->middle) & (iquad){-1, -1, -1, 0});
  quad inverse = state->slabs.inverse;
  quad ahead = (quad)((iquad)(q_abs(middle) * RGI_PLANE_PAD) | ((iquad)inverse & INT32_MIN));
  quad far_entry = (middle - ahead) * inverse - state->slabs.entry_offset;
  quad near_exit = (middle + ahead) * inverse - state->slabs.exit_offset;

  vfloat entry = v_splat(visit.entry), exit = v_splat(visit.exit);
  RGI_UNROLL
  for (unsigned axis = 0; axis < 3; axis++) {
    vmask is_far = vu_equal(vu_lanes() & (1U << axis), vu_splat(0));
    entry = v_select(is_far, v_max(v_splat(far_entry[axis]), entry), entry);
    exit = v_min_where(m_not(is_far), v_splat(near_exit[axis]), exit);
  }
  vuint occupied = vu_splat(node->occupied) >> (vu_lanes() ^ state->mirror) & 1;
  unsigned met = m_bits(m_and(v_less_equal(entry, exit), vu_equal(occupied, vu_splat(1))));

  /* Few rays meet more than three. Spare writes land above the new top, and do no harm. */
  rgi_visit *new_top = top + __builtin_popcount(met);
  do {
    vfloat entries = v_compress(m_from_bits(met), entry),
           exits = v_compress(m_from_bits(met), exit);
    RGI_UNROLL
    for (int i = 0; i < 3; i++, met &= met - 1) {
      unsigned lane = (unsigned)__builtin_ctz(met | 0x80);
      *++top = (rgi_visit){node->children[lane ^ state->mirror], entries[i], exits[i]};
    }
  } while (RGI_UNLIKELY(met));
  return new_top;
}

#include "accel/tree_walk.h"

RGI_DEFINE_TREE(octree, rgi_survey_octree, false)
