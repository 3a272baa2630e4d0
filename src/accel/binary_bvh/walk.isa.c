/* A step tests both children's boxes in one four-lane vector, and visits the nearer first. */
#include "accel/binary_bvh/binary_bvh.h"
#include "accel/tree_visit.h"

enum { STACK_SIZE = RGI_MAX_TREE_DEPTH + 2, FLIGHT = 64, NODE_LINES = 1 };

/* For each axis, in the lanes of a node's sides. */
typedef struct {
  quad inverse[3], offset[3];
} ray_state;

RGI_INLINE rgi_visit *enter(const rg_accel *accel, const rgi_walker *walker, ray_state *state,
                            rgi_visit *top) {
  rgi_slabs slabs = rgi_walker_slabs(accel, walker);
  iquad swap = ((iquad)slabs.entry_offset ^ (iquad)slabs.exit_offset) & (slabs.inverse < 0);
  quad lower = (quad)((iquad)slabs.entry_offset ^ swap);
  quad upper = (quad)((iquad)slabs.exit_offset ^ swap);
  RGI_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    state->inverse[axis] = q_splat(slabs.inverse[axis]);
    state->offset[axis] = (quad){lower[axis], upper[axis], lower[axis], upper[axis]};
  }
  return rgi_push_root(accel, walker, &slabs, top);
}

RGI_INLINE rgi_visit *step(const void *tree, const ray_state *state, rgi_visit visit,
                           rgi_visit *top, const uint32_t *steps) {
  (void)steps;
  const rgi_binary_node *node = rgi_follow(tree, visit.link);
  quad entry = q_splat(visit.entry), exit = q_splat(visit.exit);
  RGI_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    quad at = q_load(node->sides[axis]) * state->inverse[axis] - state->offset[axis];
    quad opposite = __builtin_shufflevector(at, at, 1, 0, 3, 2);
    entry = q_max(entry, q_min(at, opposite));
    exit = q_min(exit, q_max(at, opposite));
  }
  iquad first_is_nearer = entry <= __builtin_shufflevector(entry, entry, 2, 3, 0, 1);
  return rgi_push_pair(top, q_load(node->children), entry, exit, first_is_nearer);
}

#include "accel/tree_walk.h"

RGI_DEFINE_TREE(binary_bvh, rgi_survey_binary_bvh, true)
