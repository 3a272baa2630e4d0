/* As in the k-d tree, but each step finds how fast the ray nears the plane. */
#include "accel/bsp/bsp.h"
#include "accel/tree_visit.h"

enum { STACK_SIZE = RGI_MAX_TREE_DEPTH + 2, FLIGHT = 64, NODE_LINES = 1 };

typedef struct {
  quad origin, direction; /* with -1 and 0 in the fourth lanes, to meet a plane's offset */
  float pad, least_speed;
} ray_state;

RGI_INLINE rgi_visit *enter(const rg_accel *accel, const rgi_walker *walker, ray_state *state,
                            rgi_visit *top) {
  state->origin = q_point(walker->ray->origin) - accel->center;
  state->origin[3] = -1;
  state->direction = q_point(walker->ray->direction) * (1 / walker->stretch);
  /* The last term and the least speed are there for the same reasons as in slabs.h. */
  state->pad = q_largest(q_abs(state->origin))[0] * RGI_BSP_PAD +
               RGI_MAX(walker->stretch, 0x1p28f) * 0x1p-100f * 0x1p-47f;
  if (walker->remainder) state->pad += q_largest(q_abs(accel->center))[0] * (2 * RGI_CENTER_PAD);
  state->least_speed = q_largest(q_abs(state->direction))[0] * 0x1p-40f;
  rgi_slabs slabs = rgi_walker_slabs(accel, walker);
  return rgi_push_root(accel, walker, &slabs, top);
}

RGI_INLINE rgi_visit *step(const void *tree, const ray_state *state, rgi_visit visit,
                           rgi_visit *top, const uint32_t *steps) {
  (void)steps;
  const rgi_bsp_node *node = rgi_follow(tree, visit.link);
  quad plane = q_load(&node->plane), a = plane * state->origin, b = plane * state->direction;
  quad sums = __builtin_shufflevector(a, b, 0, 4, 1, 5) + __builtin_shufflevector(a, b, 2, 6, 3, 7);
  sums += __builtin_shufflevector(sums, sums, 2, 3, 0, 1);
  quad height = q_splat(sums[0]), speed = q_splat(sums[1]);
  quad slowness = 1 / q_max(q_abs(speed), q_splat(state->least_speed));
  quad gap = (quad)((iquad)height ^ (~(iquad)speed & INT32_MIN));
  quad thickness = q_splat(visit.link.value) + state->pad;
  return rgi_push_halves(top, visit, node->children, q_bits((iquad)speed) & 1,
                         (gap - thickness) * slowness, (gap + thickness) * slowness);
}

#include "accel/tree_walk.h"

RGI_DEFINE_TREE(bsp, rgi_survey_bsp, false)
