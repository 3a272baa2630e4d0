/* The wide BVH as a structure: which way a batch is traced, and its description. */
#include "accel/wide/wide.h"

#include "accel/survey.h"
#include "accel/wide/faces.h"
#include "accel/wide/node.h"

/* Measured points at which one way of tracing overtakes another. */
enum { FEWEST_FOR_LANES = 4, FEWEST_FOR_ROUNDS = RGI_WIDTH == 16 ? 10 : 8 };

static void trace(const rg_accel *accel, rgi_batch *batch) {
  bool is_plain = rgi_mode_of(accel, batch) != RGI_GENERAL;
  size_t cluster_bytes = accel->clusters_end - accel->clusters_begin;
  bool is_tiny = is_plain && cluster_bytes <= RGI_TINY_BYTES;
  if (batch->count < (is_tiny ? FEWEST_FOR_LANES : FEWEST_FOR_ROUNDS) ||
      batch->query == RGI_FIND_COST || accel->root == RGI_LINK_NONE) {
    rgi_trace_singly(accel, batch);
    return;
  }
  rgi_ray_runs left;
  left.count = 1;
  left.runs[0] = (rgi_ray_run){0, (uint32_t)batch->count};
  if (is_plain && cluster_bytes > RGI_MAX_CLUSTER_BYTES) rgi_trace_beams(accel, batch, &left);
  if (is_tiny && rgi_trace_tiny(accel, batch, &left)) return;
  if (left.count) rgi_trace_in_rounds(accel, batch, &left);
}

static void survey_link(const rg_accel *accel, rgi_survey *survey, uint32_t link, rgi_box box,
                        unsigned depth) {
  unsigned kind = rgi_link_kind(link);
  if (kind == RGI_LINK_NONE || depth > survey->max_depth) return;
  if (kind == RGI_LINK_CLUSTER || kind == RGI_LINK_ITEM) {
    size_t held =
        kind == RGI_LINK_ITEM ? 1 : rgi_cluster_at(accel, rgi_link_offset(link))->triangle_count;
    rgi_survey_box(survey, box, depth, true, held);
    return;
  }
  rgi_survey_box(survey, box, depth, false, 0);
  const rgi_wide_node *node = rgi_wide_node_at(accel, link);
  vfloat lo[3], hi[3];
  rgi_get_child_boxes(node, lo, hi);
  for (int lane = 0; lane < RGI_WIDTH; lane++) {
    rgi_box child = {{lo[0][lane], lo[1][lane], lo[2][lane]},
                     {hi[0][lane], hi[1][lane], hi[2][lane]}};
    survey_link(accel, survey, node->links[lane], child, depth + 1);
  }
}

static void survey_tree(const rg_accel *accel, rgi_survey *survey) {
  for (int axis = 0; axis < 3; axis++) survey->shift[axis] += accel->center[axis];
  rgi_box bounds = {accel->bounds.lo - accel->center, accel->bounds.hi - accel->center};
  survey->turn = rgi_turn_of(accel);
  survey_link(accel, survey, accel->root, survey->turn ? survey->turn->bounds : bounds, 0);
}

const rgi_structure RGI_PER_ISA(rgi_wide) = {.holds_items = true,
                                             .build = rgi_build_wide,
                                             .trace = trace,
                                             .probe = rgi_probe_wide,
                                             .survey = survey_tree,
                                             .refit = rgi_refit_wide,
                                             .layout_tag = rgi_wide_layout_tag,
                                             .check_tree = rgi_check_wide};
