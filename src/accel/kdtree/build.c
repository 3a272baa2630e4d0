/* Triangles are clipped to cells as in Wald and Havran, "On building fast kd-Trees for Ray Tracing,
 * and on doing that in O(N log N)" (2006). Each level takes linear time. */
#include "accel/kdtree/kdtree.h"

#include "accel/plane_search.h"
#include "accel/space_split.h"

/* These return the axis, or -1 for a leaf. */
static int plane_at_midpoint(const rgi_region *region, float *plane) {
  quad size = region->cell.hi - region->cell.lo, middle = region->cell.lo + size / 2;
  for (unsigned turn = region->depth; turn < region->depth + 3; turn++) {
    int axis = (int)(turn % 3);
    *plane = middle[axis];
    /* Halving a flat cell would only double its references. */
    bool is_flat = size[axis] < q_largest(size)[0] / 16;
    if (!is_flat && *plane > region->cell.lo[axis] && *plane < region->cell.hi[axis]) return axis;
  }
  return -1;
}

static int plane_by_cost(const rgi_builder *builder, const rgi_region *region, float *plane) {
  rgi_axis_plane best[3];
  rgi_search_planes(rgi_references_of(builder, region), region->count, region->cell, best);
  int axis = best[1].cost < best[0].cost;
  if (best[2].cost < best[axis].cost) axis = 2;
  *plane = best[axis].plane;
  if (best[axis].cost < rgi_half_area(region->cell) * (double)region->count) return axis;
  /* Costs see only boxes. Those of long diagonal triangles come apart once they are clipped. */
  bool worth_a_try = region->count >= 256 && region->allowance >= 8;
  return worth_a_try ? plane_at_midpoint(region, plane) : -1;
}

static rgi_link divide(rgi_builder *builder, rgi_region *region) {
  const rg_build_options *options = &builder->job->options;
  int axis = -1;
  float plane = 0;
  if (region->count > options->leaf_size && region->depth < options->max_depth &&
      rgi_may_halve(region))
    axis = options->split_rule == RG_SPLIT_SAH ? plane_by_cost(builder, region, &plane)
                                               : plane_at_midpoint(region, &plane);
  if (axis < 0) return rgi_add_leaf(builder, region);

  rgi_region halves[2];
  rgi_split_on_axis(builder, region, axis, plane, halves);
  size_t offset = rgi_add_node(builder, (rgi_link[2]){0}, 2 * sizeof(rgi_link));
  for (size_t i = 0; i < 2; i++) rgi_descend(builder, halves + i, offset + i * sizeof(rgi_link));
  return rgi_tree_link(offset, (unsigned)axis + 1, plane);
}

rg_status rgi_build_kdtree(rgi_tree_job *job) {
  if ((unsigned)job->options.split_rule > RG_SPLIT_MIDPOINT)
    return rg_fail(RG_ERROR_ARGUMENT, "split_rule %d is not an rg_split_rule",
                   (int)job->options.split_rule);
  rgi_region root;
  rg_status status = rgi_settle_plane_options(&job->options, job->source->count);
  if (status == RG_OK) status = rgi_gather_for_cells(job, 0, &root);
  if (status != RG_OK) return status;
  return rgi_build_regions(job, divide, &root, sizeof root);
}

static void survey_below(const void *tree, rgi_survey *survey, rgi_link link, rgi_box cell,
                         unsigned depth) {
  if (!rgi_survey_link(survey, link, cell, depth)) return;
  const rgi_link *children = rgi_follow(tree, link);
  rgi_box below = cell, above = cell;
  below.hi[rgi_link_tag(link) - 1] = above.lo[rgi_link_tag(link) - 1] = link.value;
  survey_below(tree, survey, children[0], below, depth + 1);
  survey_below(tree, survey, children[1], above, depth + 1);
}

void rgi_survey_kdtree(const rg_accel *accel, rgi_survey *survey) {
  const rgi_tree_header *header = rgi_begin_survey(accel, survey);
  survey_below(header, survey, header->root, header->cell, 0);
}
