#include "accel/binary_bvh/binary_bvh.h"

#include "geom/slabs.h"

/* A region's cell bounds its centroids. Returns the bounds of its boxes. */
static rgi_box measure(const rgi_reference *references, rgi_region *region) {
  rgi_box bounds = rgi_empty_box(), centroids = bounds;
  for (size_t i = 0; i < region->count; i++) {
    bounds = rgi_box_union(bounds, references[i]);
    centroids = rgi_box_with_point(centroids, rgi_centroid_of(references + i));
  }
  region->cell = centroids;
  return bounds;
}

static size_t part(const rg_build_options *options, rgi_reference *references,
                   const rgi_region *region) {
  /* Medians take over in time to end within the stack of a traversal. */
  unsigned halvings = 64 - (unsigned)__builtin_clzll(region->count);
  size_t first_count = 0;
  if (options->method == RG_BVH_SAH && region->depth + halvings < RGI_MAX_TREE_DEPTH)
    first_count = rgi_part_by_area(references, region->count, region->cell, options->buckets);
  return first_count ? first_count : rgi_part_at_median(references, region->count, region->cell);
}

static rgi_link divide(rgi_builder *builder, rgi_region *region) {
  const rg_build_options *options = &builder->job->options;
  if (region->count <= options->leaf_size) return rgi_add_leaf(builder, region);
  size_t first_count = part(options, rgi_references_of(builder, region), region);
  rgi_region children[2] = {
      {.first = region->first, .count = first_count},
      {.first = region->first + first_count, .count = region->count - first_count}};
  rgi_binary_node node = {0};
  for (int i = 0; i < 2; i++) {
    children[i].depth = region->depth + 1;
    rgi_box bounds = measure(rgi_references_of(builder, children + i), children + i);
    for (int axis = 0; axis < 3; axis++) {
      node.sides[axis][i][0] = bounds.lo[axis];
      node.sides[axis][i][1] = bounds.hi[axis];
    }
  }
  size_t offset = rgi_add_node(builder, &node, sizeof node);
  for (size_t i = 0; i < 2; i++)
    rgi_descend(builder, children + i,
                offset + offsetof(rgi_binary_node, children) + i * sizeof(rgi_link));
  return rgi_tree_link(offset, 1, 0);
}

rg_status rgi_build_binary_bvh(rgi_tree_job *job) {
  rg_build_options *options = &job->options;
  bool by_area = options->method == RG_BVH_SAH;
  rg_status status =
      rgi_settle_option("leaf_size", &options->leaf_size, 1, RGI_MAX_LEAF_SIZE, by_area ? 4 : 5);
  if (status == RG_OK && by_area)
    status = rgi_settle_option("buckets", &options->buckets, 2, RGI_MAX_BUCKETS, 8);
  rgi_region root;
  if (status == RG_OK) status = rgi_gather_references(job, &root);
  if (status != RG_OK) return status;

  rgi_reference *references = job->references.data;
  for (size_t i = 0; i < root.count; i++) {
    float name = references[i].lo[3];
    references[i] = rgi_padded_box(references[i], job->accel->center);
    references[i].lo[3] = name;
  }
  measure(references, &root);
  return rgi_build_regions(job, divide, &root, sizeof root);
}

static void survey_below(const void *tree, rgi_survey *survey, rgi_link link, rgi_box box,
                         unsigned depth) {
  if (!rgi_survey_link(survey, link, box, depth)) return;
  const rgi_binary_node *node = rgi_follow(tree, link);
  for (int i = 0; i < 2; i++) {
    for (int axis = 0; axis < 3; axis++) {
      box.lo[axis] = node->sides[axis][i][0];
      box.hi[axis] = node->sides[axis][i][1];
    }
    survey_below(tree, survey, node->children[i], box, depth + 1);
  }
}

void rgi_survey_binary_bvh(const rg_accel *accel, rgi_survey *survey) {
  const rgi_tree_header *header = rgi_begin_survey(accel, survey);
  survey_below(header, survey, header->root, header->bounds, 0);
}
