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
  union {
    struct { /* until the tree is planned */
      rgi_branch *parent;
      uint32_t height;
      bool is_settled; /* no better place was found, and its parent has not changed since */
    };
    /* shares[0] is how many children it has as a wide node. Spread over n > 1 lanes of a node, it
     * gives shares[n - 1] of them to its first child. */
    uint8_t shares[16];
  };
};

RGI_INLINE bool rgi_is_leaf(const rgi_branch *branch) { return !branch->nodes; }

RGI_INLINE void rgi_total_children(rgi_branch *branch) {
  rgi_branch *children = branch->children;
  uint64_t units = (uint64_t)children[0].cluster_units + children[1].cluster_units;
  branch->cluster_units = (uint32_t)RGI_MIN(units, UINT32_MAX);
  branch->height = RGI_MAX(children[0].height, children[1].height) + 1;
  children[0].parent = children[1].parent = branch;
}

/* Here and below, `scale` brings the whole scene near size 1. */
RGI_INLINE float rgi_scaled_area(rgi_box box, float scale) {
  quad sides = (box.hi - box.lo) * scale;
  return sides[0] * sides[1] + (sides[0] + sides[1]) * sides[2];
}

/* Tries to move about this many of the largest branches, in each pass. */
#define rgi_reinsert_branches RGI_PER_ISA(rgi_reinsert_branches)
rg_status rgi_reinsert_branches(rgi_branch *root, size_t branches, unsigned passes, float scale,
                                const rg_allocator *allocator);

/* Sets every branch's nodes and shares. */
#define rgi_plan_wide RGI_PER_ISA(rgi_plan_wide)
void rgi_plan_wide(rgi_branch *root, float scale, const rg_build_options *options);

/* Writes accel->tree, root and the cluster offsets from a planned tree. */
#define rgi_emit_wide RGI_PER_ISA(rgi_emit_wide)
rg_status rgi_emit_wide(rg_accel *accel, const rgi_branch *root, const rgi_turn *turn, float scale,
                        const rg_build_options *options);
