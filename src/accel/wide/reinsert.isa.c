/* Improves the binary tree by moving branches to where they add the least area: Meister and
 * Bittner, "Parallel Reinsertion for Bounding Volume Hierarchy Optimization" (2018). It mends what
 * greedy splits get wrong near the root, where every ray pays for it. */
#include "accel/wide/branch.h"

typedef struct {
  float scale;
  int64_t visits_left; /* bounds the time, also where everything overlaps */
  const rgi_branch *moved;
  float moved_area, best_gain;
  rgi_branch *best_place;
} search;

RGI_INLINE float area_of(const search *best, rgi_box box) {
  return rgi_scaled_area(box, best->scale);
}

static rgi_branch *sibling_of(const rgi_branch *branch) {
  rgi_branch *pair = branch->parent->children;
  return pair + (pair == branch);
}

/* `gain` is what the move has won so far, before the new parent's area. */
static void search_below(search *best, rgi_branch *place, float gain, unsigned depth) {
  for (;; depth++, place = place->children + 1) {
    best->visits_left--;
    gain -= area_of(best, rgi_box_union(place->box, best->moved->box));
    if (gain > best->best_gain &&
        depth + RGI_MAX(place->height, best->moved->height) < RGI_WIDE_MAX_DEPTH) {
      best->best_gain = gain;
      best->best_place = place;
    }
    gain += area_of(best, place->box);
    if (rgi_is_leaf(place) || gain - best->moved_area <= best->best_gain) return;
    search_below(best, place->children, gain, depth + 1);
  }
}

static void find_place(search *best, rgi_branch *moved) {
  float gain = area_of(best, moved->parent->box);
  unsigned depth = 1;
  for (const rgi_branch *above = moved->parent; above->parent; above = above->parent) depth++;
  best->moved = moved;
  best->moved_area = area_of(best, moved->box);
  best->best_gain = gain / 64;
  best->best_place = NULL;
  rgi_box left_behind = rgi_empty_box();
  for (rgi_branch *path = moved; path->parent; path = path->parent, depth--) {
    rgi_branch *sibling = sibling_of(path);
    search_below(best, sibling, gain, depth);
    left_behind = rgi_box_union(left_behind, sibling->box);
    if (path != moved) gain += area_of(best, path->parent->box) - area_of(best, left_behind);
  }
}

static void put(rgi_branch *place, rgi_branch *parent, rgi_branch branch) {
  *place = branch;
  place->parent = parent;
  place->is_settled = false;
  if (!rgi_is_leaf(place)) place->children[0].parent = place->children[1].parent = place;
}

static void refit_upwards(rgi_branch *branch) {
  for (; branch; branch = branch->parent) {
    rgi_box box = rgi_box_union(branch->children[0].box, branch->children[1].box);
    if ((q_bits(box.lo != branch->box.lo) | q_bits(box.hi != branch->box.hi)) & 7)
      branch->is_settled = branch->children[0].is_settled = branch->children[1].is_settled = false;
    branch->box = box;
    rgi_total_children(branch);
  }
}

/* The sibling takes the parent's place, and their pair of branches goes under `place`. */
static void move(rgi_branch *branch, rgi_branch *place) {
  rgi_branch moved = *branch, *parent = branch->parent, *pair = parent->children;
  put(parent, parent->parent, *sibling_of(branch));
  put(pair, place, *place);
  put(pair + 1, place, moved);
  place->children = pair;
  place->nodes = 1;
  refit_upwards(parent->parent);
  refit_upwards(place);
}

typedef struct {
  rgi_branch **branches;
  size_t count, capacity;
} list;

static void list_children(list *listed, const rgi_branch *branch, float least_area, float scale) {
  if (rgi_is_leaf(branch) || listed->count + 2 > listed->capacity ||
      !(rgi_scaled_area(branch->box, scale) > least_area))
    return;
  for (int side = 0; side < 2; side++) listed->branches[listed->count++] = branch->children + side;
  for (int side = 0; side < 2; side++)
    list_children(listed, branch->children + side, least_area, scale);
}

/* The children of about the `wanted` / 2 largest branches. Lowers `least_area` until they are. */
static void list_largest(list *listed, const rgi_branch *root, size_t wanted, float *least_area,
                         float scale) {
  for (int tries = 0; tries < 64; tries++) {
    size_t before = listed->count;
    listed->count = 0;
    list_children(listed, root, *least_area, scale);
    if (listed->count >= wanted || (listed->count == before && tries > 24)) return;
    *least_area *= listed->count * 4 < wanted ? 0.25f : 0.7f;
  }
}

rg_status rgi_reinsert_branches(rgi_branch *root, size_t branches, unsigned passes, float scale,
                                const rg_allocator *allocator) {
  rgi_block memory;
  rg_status status = rgi_allocate(allocator, 2 * branches * sizeof(rgi_branch *), &memory);
  if (status != RG_OK) return status;
  search best = {.scale = scale, .visits_left = (int64_t)(256 * branches * passes)};
  float least_area = rgi_scaled_area(root->box, scale);
  for (size_t pass = 0, moves = 1; pass < passes && moves; pass++) {
    list listed = {memory.data, 0, 2 * branches};
    list_largest(&listed, root, branches, &least_area, scale);
    moves = 0;
    for (size_t i = 0; i < listed.count && best.visits_left > 0; i++) {
      rgi_branch *branch = listed.branches[i];
      if (branch->is_settled) continue;
      branch->is_settled = true;
      find_place(&best, branch);
      if (!best.best_place) continue;
      move(branch, best.best_place);
      moves++;
    }
  }
  rgi_release(allocator, &memory);
  return RG_OK;
}
