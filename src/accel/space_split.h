/* Sharing out triangles among cells, for the structures that divide space.
 *
 * A hit lies within its reference's margin of the triangle, so boxes are grown by that. They are
 * then rounded to the nearest floats: the margin mostly vanishes, and a plane through a vertex
 * separates the triangles that meet there. The rounding can leave a hit outside its cell by
 * 2^-23 of the plane's coordinate, which clipping and traversal allow for. */
#pragma once

#include "accel/tree_build.h"
#include "geom/polygon.h"

/* The most references in a structure of so many triangles. */
RGI_INLINE double rgi_reference_budget(size_t triangles) {
  double count = (double)triangles;
  return fmin(fmin(32 * count + 0x1p16, 8 * count + 0x1p22), (double)RG_MAX_PRIMITIVES);
}

/* rgi_gather_references, with boxes relative to the centre and the root's cell around them.
 * Margins are at least `least_margin` times the longest side of the bounds. */
rg_status rgi_gather_for_cells(rgi_tree_job *job, float least_margin, rgi_region *root);

/* The whole triangle, relative to the centre. */
RGI_INLINE void rgi_load_polygon(const rgi_tree_job *job, const rgi_reference *reference,
                                 rgi_polygon *polygon) {
  polygon->count = 3;
  RGI_UNROLL
  for (int i = 0; i < 3; i++) {
    const float *corner = rgi_source_corner(job->source, rgi_primitive_of(reference), i);
    RGI_UNROLL
    for (int k = 0; k < 3; k++) polygon->corners[i][k] = (double)corner[k] - job->accel->center[k];
  }
}

/* `whole` with the bounds of a part of it. No side is flat, so no reference lies in a plane. */
RGI_INLINE rgi_reference rgi_reference_to_part(rgi_reference whole, rgi_box part) {
  quad lo = part.lo - whole.hi[3], hi = part.hi + whole.hi[3];
  quad thickness = (quad)((iquad)(q_abs(lo) * 0x1p-23f + FLT_MIN) & (lo == hi));
  rgi_reference reference = {lo - thickness, hi + thickness};
  reference.lo[3] = whole.lo[3];
  reference.hi[3] = whole.hi[3];
  return reference;
}

/* Starts two children a level down, with no references yet. The one above reuses the parent's list,
 * which may be read as it is written. Returns false if there is no memory. */
bool rgi_open_halves(rgi_builder *builder, const rgi_region *parent, rgi_region *below,
                     rgi_region *above);
/* Once their counts are known, shares out the parent's budget in proportion to them. */
void rgi_close_halves(rgi_builder *builder, const rgi_region *parent, rgi_region *below,
                      rgi_region *above);

/* Whether the budget has room for each reference to go to both halves. */
RGI_INLINE bool rgi_may_halve(const rgi_region *region) { return region->allowance >= 2; }

/* Halves a region at a plane inside its cell. A triangle goes only where a part of it truly is. */
void rgi_split_on_axis(rgi_builder *builder, const rgi_region *parent, int axis, float plane,
                       rgi_region halves[2]);
