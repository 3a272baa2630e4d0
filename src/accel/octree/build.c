#include "accel/octree/octree.h"

#include "accel/space_split.h"

/* Judged by the references' boxes, so the budget is never passed. */
static bool can_afford(const rgi_builder *builder, const rgi_region *region, quad middle) {
  if (region->allowance >= 8) return true;
  static const uint8_t children_met[8] = {1, 2, 2, 4, 2, 4, 4, 8};
  const rgi_reference *references = rgi_references_of(builder, region);
  size_t count = 0;
  for (size_t i = 0; i < region->count; i++)
    count += children_met[q_bits((references[i].lo < middle) & (references[i].hi > middle)) & 7];
  return (float)count <= region->allowance * (float)region->count;
}

static rgi_link divide(rgi_builder *builder, rgi_region *region) {
  const rg_build_options *options = &builder->job->options;
  quad middle = (region->cell.lo + region->cell.hi) / 2;
  bool has_middle = (q_bits((middle > region->cell.lo) & (middle < region->cell.hi)) & 7) == 7;
  if (region->count <= options->leaf_size || region->depth >= options->max_depth || !has_middle ||
      !can_afford(builder, region, middle))
    return rgi_add_leaf(builder, region);

  rgi_region children[8] = {*region};
  for (int axis = 0; axis < 3; axis++) {
    for (int i = 0; i < 1 << axis; i++) {
      rgi_region halves[2];
      rgi_split_on_axis(builder, children + i, axis, middle[axis], halves);
      children[i] = halves[0];
      children[i + (1 << axis)] = halves[1];
    }
  }
  rgi_octree_node node = {.middle = {middle[0], middle[1], middle[2]}};
  size_t count = 0;
  for (unsigned i = 0; i < 8; i++) {
    node.occupied |= (uint32_t)(children[i].count > 0) << i;
    count += children[i].count;
  }
  size_t offset = rgi_add_node(builder, &node, sizeof node);
  for (size_t i = 0; count && i < 8; i++) {
    children[i].depth = region->depth + 1;
    children[i].allowance = region->allowance * (float)region->count / (float)count;
    rgi_descend(builder, children + i,
                offset + offsetof(rgi_octree_node, children) + i * sizeof(rgi_link));
  }
  return rgi_tree_link(offset, 1, 0);
}

rg_status rgi_build_octree(rgi_tree_job *job) {
  rg_build_options *options = &job->options;
  rg_status status = rgi_settle_option("leaf_size", &options->leaf_size, 1, RGI_MAX_LEAF_SIZE, 24);
  if (status == RG_OK)
    status = rgi_settle_option("max_depth", &options->max_depth, 1, RGI_MAX_OCTREE_DEPTH,
                               RGI_MAX_OCTREE_DEPTH);
  rgi_region root;
  if (status == RG_OK) status = rgi_gather_for_cells(job, 0, &root);
  if (status != RG_OK) return status;
  if (root.count)
    root.cell.hi = q_max(root.cell.hi, root.cell.lo + q_largest(root.cell.hi - root.cell.lo));
  return rgi_build_regions(job, divide, &root, sizeof root);
}

/* Rays are cut off at the bounds, so that is where cells are reported to end. */
static void survey_below(const void *tree, rgi_survey *survey, rgi_link link, rgi_box cell,
                         unsigned depth) {
  if (!rgi_survey_link(survey, link, cell, depth)) return;
  const rgi_octree_node *node = rgi_follow(tree, link);
  for (unsigned i = 0; i < 8; i++) {
    rgi_box child = cell;
    for (unsigned axis = 0; axis < 3; axis++) {
      if (i >> axis & 1)
        child.lo[axis] = fmaxf(cell.lo[axis], node->middle[axis]);
      else
        child.hi[axis] = fminf(cell.hi[axis], node->middle[axis]);
    }
    if (!rgi_box_is_empty(child)) survey_below(tree, survey, node->children[i], child, depth + 1);
  }
}

void rgi_survey_octree(const rg_accel *accel, rgi_survey *survey) {
  const rgi_tree_header *header = rgi_begin_survey(accel, survey);
  survey_below(header, survey, header->root, header->bounds, 0);
}
