/* The BSP tree, after Ize, Wald and Parker, "Ray Tracing with the BSP Tree" (2008).
 *
 * No float plane passes exactly through a vertex, so planes are thick. With u = 2^-24 and `reach`
 * the largest coordinate in the node, a triangle may stand 8u * reach, plus its margin, out of its
 * side. The traversal's rounding adds under 14u * reach, and 21u of the origin's largest
 * coordinate; a ray's remainder adds 2u and 4u. The link to a node holds the node's share of all
 * this as its value. */
#pragma once

#include "accel/space_split.h"
#include "geom/polytope.h"

#define RGI_BSP_TOLERANCE 0x1p-21f
#define RGI_BSP_PAD 0x1p-19f
#define RGI_MAX_CANDIDATES 256

typedef struct {
  rgi_plane plane;
  rgi_link children[2]; /* below, above */
} rgi_bsp_node;

/* The rgi_region's cell is not used. */
typedef struct {
  rgi_region region;
  rgi_polytope cell;
} rgi_bsp_region;

/* The part of a reference's triangle that lies in the cell. It is one of `scratch`. */
rgi_polygon *rgi_polygon_in_cell(const rgi_builder *builder, const rgi_reference *reference,
                                 const rgi_polytope *cell, rgi_polygon scratch[2]);

/* The cheapest plane, or false where a leaf is cheaper still. */
bool rgi_choose_bsp_plane(rgi_builder *builder, const rgi_bsp_region *parent, float tolerance,
                          rgi_plane *plane);

rg_status rgi_build_bsp(rgi_tree_job *job);
void rgi_survey_bsp(const rg_accel *accel, rgi_survey *survey);
