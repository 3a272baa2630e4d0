/* The layout that the classic structures share: a header, the nodes, and then the leaves.
 * A leaf is a run of clusters, or a list of item numbers. */
#pragma once

#include "accel/survey.h"

/* Nodes and leaves start at multiples of this. */
#define RGI_TREE_UNIT 16
#define RGI_MAX_TREE_BYTES ((size_t)RGI_TREE_UNIT << 30)
#define RGI_MAX_TREE_DEPTH 64

/* Leads to a node or a leaf. A zeroed link is an empty leaf. */
typedef struct {
  uint32_t place; /* the offset in units, times four, plus a tag: 0 for a leaf, else 1 to 3 */
  union {
    uint32_t count; /* of a leaf's primitives */
    float value;    /* a node's, like the tag, for the structure to use */
  };
} rgi_link;

typedef struct {
  rgi_box bounds; /* padded, and relative to the centre like all else in the nodes */
  rgi_box cell;   /* the root's */
  rgi_link root;
} rgi_tree_header;

RGI_INLINE rgi_link rgi_tree_link(size_t offset, unsigned tag, float value) {
  return (rgi_link){.place = (uint32_t)(offset / 4) + tag, .value = value};
}
RGI_INLINE unsigned rgi_link_tag(rgi_link link) { return link.place & 3; }
RGI_INLINE bool rgi_leads_to_leaf(rgi_link link) { return !rgi_link_tag(link); }
RGI_INLINE const void *rgi_follow(const void *tree, rgi_link link) {
  return (const char *)tree + (size_t)(link.place & ~3U) * 4;
}

RGI_INLINE const rgi_tree_header *rgi_begin_survey(const rg_accel *accel, rgi_survey *survey) {
  for (int axis = 0; axis < 3; axis++) survey->shift[axis] += accel->center[axis];
  return accel->tree.data;
}

/* Names a node or leaf whose cell is a box, and tells whether to go on to its children. */
RGI_INLINE bool rgi_survey_link(rgi_survey *survey, rgi_link link, rgi_box box, unsigned depth) {
  rgi_survey_box(survey, box, depth, rgi_leads_to_leaf(link),
                 rgi_leads_to_leaf(link) ? link.count : 0);
  return !rgi_leads_to_leaf(link) && depth < survey->max_depth;
}
