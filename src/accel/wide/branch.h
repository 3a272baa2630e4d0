/* The binary tree that the builder makes first, and the plan for cutting it into wide nodes. */
#pragma once

#include "accel/wide/node.h"

typedef struct rgi_branch rgi_branch;

struct rgi_branch {
  rgi_box box;
  union {
    rgi_branch *children; /* two, side by side */
    const rgi_cluster *cluster;
    uint32_t item;
  };
  uint32_t nodes;         /* wide nodes at and below it, were it to become one; 0 in a leaf */
  uint32_t cluster_units; /* of RGI_CLUSTER_ALIGNMENT bytes, at and below it */
  /* shares[0] is how many children it has as a wide node. Spread over n > 1 lanes of a node, it
   * gives shares[n - 1] of them to its first child. */
  uint8_t shares[16];
};

RGI_INLINE bool rgi_is_leaf(const rgi_branch *branch) { return !branch->nodes; }

/* The cheapest ways to spread a branch over 1, 2, ... lanes of a node above it, by the dynamic
 * programme of Ylitie, Karras and Laine, "Efficient Incoherent Ray Traversal on GPUs Through
 * Compressed Wide BVHs" (2017). */
typedef struct {
  vfloat costs; /* the summed area of the wide nodes that it then needs */
  vuint nodes;  /* and their number */
  unsigned most_lanes;
} rgi_plan;

RGI_INLINE void rgi_plan_leaf(rgi_plan *plan) {
  plan->costs = v_select(m_first(1), v_splat(0), v_splat(INFINITY));
  plan->nodes = vu_splat(0);
  plan->most_lanes = 1;
}

/* Plans an inner branch from its children's plans. `scale` brings the whole scene near size 1. */
RGI_INLINE void rgi_plan_branch(rgi_branch *branch, const rgi_plan children[2], float scale,
                                rgi_plan *plan) {
  bool second_is_narrower = children[1].most_lanes < children[0].most_lanes;
  const rgi_plan *narrow = children + second_is_narrower, *wide = children + !second_is_narrower;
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
  quad sides = (branch->box.hi - branch->box.lo) * scale;
  /* The least area keeps the nodes few where boxes are mere lines. */
  float area = sides[0] * sides[1] + (sides[0] + sides[1]) * sides[2] + 0x1p-100f;
  branch->nodes = nodes[last] + 1;
  uint64_t units = (uint64_t)branch->children[0].cluster_units + branch->children[1].cluster_units;
  branch->cluster_units = (uint32_t)RGI_MIN(units, UINT32_MAX);
  vu_store_u8(branch->shares, vu_select(m_first(1), vu_splat(last + 1), shares));
  plan->costs = v_select(m_first(1), v_splat(least + area), costs);
  plan->nodes = vu_select(m_first(1), vu_splat(branch->nodes), nodes);
  plan->most_lanes = RGI_MIN(narrow->most_lanes + wide->most_lanes, RGI_WIDTH - 1);
}

/* Writes accel->tree, root and the cluster offsets from a planned tree. */
#define rgi_emit_wide RGI_PER_ISA(rgi_emit_wide)
rg_status rgi_emit_wide(rg_accel *accel, const rgi_branch *root, const rg_build_options *options);
