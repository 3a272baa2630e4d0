/* A step cuts the ray's span at the plane. Cells come front to back, and a hit hides only those
 * that start behind it, so one that lies beyond its own cell ends nothing early. */
#include "accel/kdtree/kdtree.h"
#include "accel/tree_visit.h"

enum { STACK_SIZE = RGI_MAX_TREE_DEPTH + 2, FLIGHT = 64, NODE_LINES = 1 };

typedef struct {
  struct {
    float inverse, entry_offset, exit_offset, pad; /* the pad has the direction's sign */
  } axes[3];
} ray_state;

RGI_INLINE rgi_visit *enter(const rg_accel *accel, const rgi_walker *walker, ray_state *state,
                            rgi_visit *top) {
  rgi_slabs slabs = rgi_walker_slabs(accel, walker);
  RGI_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    state->axes[axis].inverse = slabs.inverse[axis];
    state->axes[axis].entry_offset = slabs.entry_offset[axis];
    state->axes[axis].exit_offset = slabs.exit_offset[axis];
    state->axes[axis].pad = copysignf(RGI_PLANE_PAD, slabs.inverse[axis]);
  }
  return rgi_push_root(accel, walker, &slabs, top);
}

RGI_INLINE rgi_visit *step(const void *tree, const ray_state *state, rgi_visit visit,
                           rgi_visit *top, const uint32_t *steps) {
  (void)steps;
  size_t axis = (size_t)rgi_link_tag(visit.link) - 1;
  quad plane = q_splat(visit.link.value), ahead = q_abs(plane) * state->axes[axis].pad;
  float inverse = state->axes[axis].inverse;
  return rgi_push_halves(top, visit, rgi_follow(tree, visit.link), rgi_float_bits(inverse) >> 31,
                         (plane - ahead) * inverse - state->axes[axis].entry_offset,
                         (plane + ahead) * inverse - state->axes[axis].exit_offset);
}

#include "accel/tree_walk.h"

RGI_DEFINE_TREE(kdtree, rgi_survey_kdtree, false)
