#include "accel/space_split.h"

#include "geom/slabs.h"

rg_status rgi_gather_for_cells(rgi_tree_job *job, float least_margin, rgi_region *root) {
  rg_status status = rgi_gather_references(job, root);
  rg_accel *accel = job->accel;
  accel->repeats_primitives = true;
  if (status != RG_OK || !root->count) return status;
  rgi_reference *references = job->references.data;
  quad least = q_largest(accel->bounds.hi - accel->bounds.lo) * least_margin;
  for (size_t i = 0; i < root->count; i++) {
    rgi_box box = {references[i].lo - accel->center, references[i].hi - accel->center};
    quad size = q_largest(references[i].hi - references[i].lo);
    quad reach = q_largest(q_max(q_abs(box.lo), q_abs(box.hi)));
    /* The second term is for the bend that slabs.h gives to rays along an axis. */
    quad margin = size * RGI_CROSS_PAD + reach * 0x1p-38f + least;
    if (rgi_remainders_of(accel)) margin += (reach + q_largest(q_abs(accel->center))) * 0x1p-23f;
    references[i].hi[3] = margin[0];
    references[i] = rgi_reference_to_part(references[i], box);
  }
  root->cell = rgi_bounds_of(references, root->count);
  root->cell.lo[3] = root->cell.hi[3] = 0;
  root->allowance = (float)(rgi_reference_budget(root->count) / (double)root->count);
  return RG_OK;
}

bool rgi_open_halves(rgi_builder *builder, const rgi_region *parent, rgi_region *below,
                     rgi_region *above) {
  *above = (rgi_region){.cell = parent->cell, .first = parent->first, .depth = parent->depth + 1};
  *below = *above;
  below->first = builder->reference_count;
  return rgi_reserve_references(builder, parent->count);
}

void rgi_close_halves(rgi_builder *builder, const rgi_region *parent, rgi_region *below,
                      rgi_region *above) {
  builder->reference_count += below->count;
  size_t count = RGI_MAX(below->count + above->count, 1);
  below->allowance = above->allowance = parent->allowance * (float)parent->count / (float)count;
}

/* Keeps the side of `plane` that `outward`, 1 or -1, points away from. */
RGI_INLINE void clip_on_axis(const rgi_polygon *polygon, int axis, double plane, double outward,
                             double margin, rgi_polygon *part) {
  double heights[RGI_POLYGON_CAPACITY], slack = fabs(plane) * 0x1p-22 + margin;
  for (unsigned i = 0; i < polygon->count; i++)
    heights[i] = (polygon->corners[i][axis] - plane) * outward - slack;
  rgi_clip_polygon(polygon, heights, part);
}

RGI_INLINE quad clamped(quad point, rgi_box cell) {
  quad result = q_min(q_max(point, cell.lo), cell.hi);
  result[3] = point[3];
  return result;
}

static RGI_NOINLINE void split_triangle(const rgi_builder *builder, rgi_reference whole,
                                        const rgi_box *cell, int axis, rgi_region halves[2]) {
  rgi_polygon polygons[2];
  unsigned current = 0;
  rgi_load_polygon(builder->job, &whole, polygons);
  rgi_box bounds = rgi_polygon_bounds(polygons);
  unsigned crossed_sides = (q_bits(bounds.lo < cell->lo) & 7) | (q_bits(bounds.hi > cell->hi) & 7)
                                                                    << 4;
  for (; crossed_sides; crossed_sides &= crossed_sides - 1, current ^= 1) {
    int side = __builtin_ctz(crossed_sides), upper = side >> 2, across = side & 3;
    clip_on_axis(polygons + current, across, (upper ? cell->hi : cell->lo)[across], 2 * upper - 1,
                 whole.hi[3], polygons + !current);
  }
  for (int half = 0; half < 2; half++) {
    rgi_polygon *part = polygons + !current;
    clip_on_axis(polygons + current, axis, halves[0].cell.hi[axis], 1 - 2 * half, whole.hi[3],
                 part);
    if (!part->count) continue;
    rgi_reference reference = rgi_reference_to_part(whole, rgi_polygon_bounds(part));
    rgi_references_of(builder, halves + half)[halves[half].count++] = (rgi_reference){
        clamped(reference.lo, halves[half].cell), clamped(reference.hi, halves[half].cell)};
  }
}

void rgi_split_on_axis(rgi_builder *builder, const rgi_region *parent, int axis, float plane,
                       rgi_region halves[2]) {
  if (!rgi_open_halves(builder, parent, halves, halves + 1)) return;
  halves[0].cell.hi[axis] = halves[1].cell.lo[axis] = plane;
  rgi_reference *below = rgi_references_of(builder, halves);
  rgi_reference *above = rgi_references_of(builder, halves + 1);
  size_t below_count = 0, above_count = 0;
  for (const rgi_reference *next = above, *end = next + parent->count; next < end; next++) {
    bool is_below = next->lo[axis]<plane, is_above = next->hi[axis]> plane;
    if (is_below & is_above) {
      halves[0].count = below_count;
      halves[1].count = above_count;
      split_triangle(builder, *next, &parent->cell, axis, halves);
      below_count = halves[0].count;
      above_count = halves[1].count;
    } else {
      below[below_count] = above[above_count] = *next;
      below_count += is_below;
      above_count += !is_below;
    }
  }
  halves[0].count = below_count;
  halves[1].count = above_count;
  rgi_close_halves(builder, parent, halves, halves + 1);
}
