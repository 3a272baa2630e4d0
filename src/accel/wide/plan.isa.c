/* Chooses which branches become wide nodes, by the dynamic programme of Ylitie, Karras and Laine,
 * "Efficient Incoherent Ray Traversal on GPUs Through Compressed Wide BVHs" (2017). */
#include "accel/wide/branch.h"

enum { MAX_PARTS = 192, LEAST_UNITS_TO_SHARE = 1 << 12 };

/* The cheapest ways to spread a branch over 1, 2, ... lanes of a node above it. */
typedef struct {
  vfloat costs; /* the summed area of the wide nodes that it then needs */
  vuint nodes;  /* and their number */
  unsigned most_lanes;
} plan;

/* Subtrees that threads plan ahead, in the order in which a walk from the root meets them. */
typedef struct {
  plan plans[MAX_PARTS];
  rgi_branch *branches[MAX_PARTS];
  unsigned count, used;
  float scale;
} parts;

RGI_INLINE void join_plans(rgi_branch *branch, const plan children[2], float scale, plan *joined) {
  bool second_is_narrower = children[1].most_lanes < children[0].most_lanes;
  const plan *narrow = children + second_is_narrower, *wide = children + !second_is_narrower;
  vfloat costs = v_splat(INFINITY);
  vuint nodes = vu_splat(0), shares = vu_splat(0);
  for (unsigned share = 1; share <= narrow->most_lanes; share++) {
    vuint rest = vu_lanes() - share;
    vfloat cost = v_permute(wide->costs, rest) + narrow->costs[share - 1];
    vmask better = m_and(v_less(cost, costs), m_not(m_first(share)));
    costs = v_select(better, cost, costs);
    nodes = vu_select(better, vu_permute(wide->nodes, rest) + narrow->nodes[share - 1], nodes);
    shares = vu_select(better, vu_splat(share), shares);
  }
  if (second_is_narrower) shares = vu_lanes() + 1 - shares;

  float least = v_least(costs);
  unsigned last = 31 - (unsigned)__builtin_clz(m_bits(v_less_equal(costs, v_splat(least))));
  /* The least area keeps the nodes few where boxes are mere lines. */
  float area = rgi_scaled_area(branch->box, scale) + 0x1p-100f;
  branch->nodes = nodes[last] + 1;
  vu_store_u8(branch->shares, vu_select(m_first(1), vu_splat(last + 1), shares));
  joined->costs = v_select(m_first(1), v_splat(least + area), costs);
  joined->nodes = vu_select(m_first(1), vu_splat(branch->nodes), nodes);
  joined->most_lanes = RGI_MIN(narrow->most_lanes + wide->most_lanes, RGI_WIDTH - 1);
}

/* `ahead` may be null. */
static void plan_inner(rgi_branch *branch, float scale, parts *ahead, plan *result) {
  if (ahead && ahead->used < ahead->count && ahead->branches[ahead->used] == branch) {
    *result = ahead->plans[ahead->used++];
    return;
  }
  plan children[2];
  for (int side = 0; side < 2; side++) {
    if (rgi_is_leaf(branch->children + side))
      children[side] = (plan){v_select(m_first(1), v_splat(0), v_splat(INFINITY)), vu_splat(0), 1};
    else
      plan_inner(branch->children + side, scale, ahead, children + side);
  }
  join_plans(branch, children, scale, result);
}

static void list_parts(parts *ahead, rgi_branch *branch, uint32_t units) {
  if (rgi_is_leaf(branch) || branch->cluster_units <= units / 4 || ahead->count == MAX_PARTS)
    return;
  if (branch->cluster_units <= units) {
    ahead->branches[ahead->count++] = branch;
    return;
  }
  for (int side = 0; side < 2; side++) list_parts(ahead, branch->children + side, units);
}

static void plan_part(void *context, size_t part, unsigned worker) {
  (void)worker;
  parts *ahead = context;
  plan_inner(ahead->branches[part], ahead->scale, NULL, ahead->plans + part);
}

void rgi_plan_wide(rgi_branch *root, float scale, const rg_build_options *options) {
  if (rgi_is_leaf(root)) return;
  parts ahead;
  ahead.count = ahead.used = 0;
  ahead.scale = scale;
  if (options->threads > 1 && root->cluster_units > LEAST_UNITS_TO_SHARE)
    list_parts(&ahead, root, root->cluster_units / (MAX_PARTS / 4));
  rg_parallel_for(options->threads, options->tasks, ahead.count, plan_part, &ahead);
  plan whole;
  plan_inner(root, scale, &ahead, &whole);
}
