#include "accel/bsp/bsp.h"

#include "accel/plane_search.h"

/* Returns the greatest of them. */
RGI_INLINE double measure_heights(const rgi_polygon *polygon, rgi_plane plane, double tolerance,
                                  double *heights) {
  double highest = -INFINITY;
  for (unsigned i = 0; i < polygon->count; i++) {
    heights[i] = rgi_height_above(plane, polygon->corners[i]) - tolerance;
    highest = RGI_MAX(highest, heights[i]);
  }
  return highest;
}

rgi_polygon *rgi_polygon_in_cell(const rgi_builder *builder, const rgi_reference *reference,
                                 const rgi_polytope *cell, rgi_polygon scratch[2]) {
  unsigned current = 0;
  rgi_load_polygon(builder->job, reference, scratch);
  for (const rgi_face *face = cell->faces; face < cell->faces + cell->face_count; face++) {
    double heights[RGI_POLYGON_CAPACITY];
    if (measure_heights(scratch + current, face->plane, face->tolerance, heights) <= 0) continue;
    rgi_clip_polygon(scratch + current, heights, scratch + !current);
    current = !current;
  }
  return scratch + current;
}

static void add_reference(const rgi_builder *builder, rgi_region *half, rgi_reference reference) {
  rgi_references_of(builder, half)[half->count++] = reference;
}

static void split_triangle(const rgi_builder *builder, rgi_reference whole,
                           const rgi_polytope *cell, rgi_face face, rgi_region halves[2]) {
  rgi_polygon scratch[2], part;
  const rgi_polygon *polygon = rgi_polygon_in_cell(builder, &whole, cell, scratch);
  if (!polygon->count) return;
  double heights[2][RGI_POLYGON_CAPACITY];
  double above = measure_heights(polygon, face.plane, face.tolerance, heights[0]);
  double below = measure_heights(polygon, rgi_flipped(face.plane), face.tolerance, heights[1]);
  if (above <= 0 || below <= 0) {
    add_reference(builder, halves + (above >= below), whole);
    return;
  }
  for (int half = 0; half < 2; half++) {
    rgi_clip_polygon(polygon, heights[half], &part);
    add_reference(builder, halves + half, rgi_reference_to_part(whole, rgi_polygon_bounds(&part)));
  }
}

/* Not inlined, to keep its polygons out of the recursion's frames. */
static RGI_NOINLINE void split(rgi_builder *builder, const rgi_bsp_region *parent, rgi_face face,
                               rgi_region halves[2]) {
  if (!rgi_open_halves(builder, &parent->region, halves, halves + 1)) return;
  const rgi_reference *references = rgi_references_of(builder, &parent->region);
  for (size_t i = 0; i < parent->region.count; i++) {
    /* Most are settled by their boxes. */
    double lowest = -face.plane.offset, highest = lowest;
    RGI_UNROLL
    for (int k = 0; k < 3; k++) {
      double normal = face.plane.normal[k];
      double lo = normal * references[i].lo[k], hi = normal * references[i].hi[k];
      lowest += RGI_MIN(lo, hi);
      highest += RGI_MAX(lo, hi);
    }
    if ((lowest < 0) & (highest > 0))
      split_triangle(builder, references[i], &parent->cell, face, halves);
    else
      add_reference(builder, halves + (highest > 0), references[i]);
  }
  rgi_close_halves(builder, &parent->region, halves, halves + 1);
}

static void cell_of_half(const rgi_polytope *cell, rgi_face face, bool above, rgi_polytope *half) {
  if (above) face.plane = rgi_flipped(face.plane);
  if (!rgi_cut_polytope(cell, face, half)) *half = *cell;
}

static rgi_link divide(rgi_builder *builder, rgi_region *region) {
  const rg_build_options *options = &builder->job->options;
  const rgi_bsp_region *parent = (const rgi_bsp_region *)region;
  if (region->count <= options->leaf_size || region->depth >= options->max_depth ||
      !rgi_may_halve(region))
    return rgi_add_leaf(builder, region);
  rgi_box bounds = rgi_bounds_of(rgi_references_of(builder, region), region->count);
  float reach = rgi_reach_of(bounds), margin = bounds.hi[3];
  rgi_face face = {.tolerance = reach * RGI_BSP_TOLERANCE + margin};
  if (!rgi_choose_bsp_plane(builder, parent, face.tolerance, &face.plane))
    return rgi_add_leaf(builder, region);

  rgi_region halves[2];
  split(builder, parent, face, halves);
  size_t offset = rgi_add_node(builder, &(rgi_bsp_node){.plane = face.plane}, sizeof(rgi_bsp_node));
  for (size_t i = 0; i < 2; i++) {
    rgi_bsp_region child;
    child.region = halves[i];
    cell_of_half(&parent->cell, face, i, &child.cell);
    rgi_descend(builder, &child.region,
                offset + offsetof(rgi_bsp_node, children) + i * sizeof(rgi_link));
  }
  return rgi_tree_link(offset, 1, reach * RGI_BSP_PAD + 2 * margin);
}

rg_status rgi_build_bsp(rgi_tree_job *job) {
  rgi_bsp_region root;
  rg_status status =
      rgi_settle_option("candidates", &job->options.candidates, 1, RGI_MAX_CANDIDATES, 9);
  if (status == RG_OK) status = rgi_settle_plane_options(&job->options, job->source->count);
  if (status == RG_OK) status = rgi_gather_for_cells(job, 0, &root.region);
  if (status != RG_OK) return status;
  rgi_polytope_of_box(root.region.cell, &root.cell);
  return rgi_build_regions(job, divide, &root.region, sizeof root);
}

static void survey_below(const void *tree, rgi_survey *survey, rgi_link link,
                         const rgi_polytope *cell, unsigned depth) {
  bool is_leaf = rgi_leads_to_leaf(link);
  rgi_survey_cell(survey, rgi_polytope_half_area(cell, NULL), depth, is_leaf,
                  is_leaf ? link.count : 0);
  for (const rgi_edge *edge = cell->edges; edge < cell->edges + cell->edge_count; edge++)
    rgi_survey_edge(survey, cell->corners[edge->from], cell->corners[edge->to], depth);
  if (is_leaf || depth >= survey->max_depth) return;
  const rgi_bsp_node *node = rgi_follow(tree, link);
  for (int i = 0; i < 2; i++) {
    rgi_polytope half;
    cell_of_half(cell, (rgi_face){node->plane, 0}, i, &half);
    survey_below(tree, survey, node->children[i], &half, depth + 1);
  }
}

void rgi_survey_bsp(const rg_accel *accel, rgi_survey *survey) {
  const rgi_tree_header *header = rgi_begin_survey(accel, survey);
  rgi_polytope cell;
  rgi_polytope_of_box(header->cell, &cell);
  survey_below(header, survey, header->root, &cell, 0);
}
