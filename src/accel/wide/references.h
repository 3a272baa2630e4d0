/* What the builder sorts: a box for each primitive, for each short run of neighbouring
 * triangles, or for each piece of a split one. */
#pragma once

#include "accel/accel.h"
#include "simd/simd.h"

/* Rows 0 to 2 hold the low bounds and 3 to 5 the negated high ones, so that one minimum grows a
 * box on all sides. The last row holds a name: the number of the first primitive, below the
 * number of those that follow it in its run. */
enum { RGI_BOUND_ROWS = 6, RGI_ROWS = 7, RGI_RUN_SHIFT = 30, RGI_LONGEST_RUN = 4 };
#define RGI_FIRST_PRIMITIVE ((1U << RGI_RUN_SHIFT) - 1)

typedef struct {
  float *data;
  size_t pitch;
} rgi_rows;

RGI_INLINE float *rgi_row(rgi_rows rows, size_t row) { return rows.data + row * rows.pitch; }

/* Some references, side by side in the rows. */
typedef struct {
  rgi_box box;
  float largest; /* rgi_sizes of the largest among them */
  /* The scene's scaled area over its number of references, or that of a far denser part which
   * this range is in. The builder sets it. */
  float usual_area;
  uint32_t first, count, depth;
} rgi_range;

typedef struct {
  rgi_block memory;
  rgi_rows rows;
  rgi_range all;
  size_t skipped;
  bool repeats; /* some triangles are in pieces */
} rgi_references;

/* The sum of a box's sides: unlike its area, this shows long thin triangles for what they are. */
RGI_INLINE vfloat rgi_sizes(const vfloat bounds[RGI_BOUND_ROWS]) {
  return -((bounds[0] + bounds[3]) + (bounds[1] + bounds[4]) + (bounds[2] + bounds[5]));
}

RGI_INLINE float rgi_size_of(rgi_box box) {
  quad sides = box.hi - box.lo;
  return sides[0] + sides[1] + sides[2];
}

/* The box and the negated largest size of some references, lane by lane. */
typedef struct {
  vfloat least[RGI_ROWS];
} rgi_summary;

RGI_INLINE rgi_summary rgi_empty_summary(void) {
  rgi_summary summary;
  RGI_UNROLL
  for (int row = 0; row < RGI_ROWS; row++) summary.least[row] = v_splat(INFINITY);
  return summary;
}

RGI_INLINE void rgi_summarize(rgi_summary *summary, vmask lanes, const vfloat *bounds) {
  RGI_UNROLL
  for (int row = 0; row < RGI_BOUND_ROWS; row++) {
    summary->least[row] = v_min_where(lanes, bounds[row], summary->least[row]);
  }
  summary->least[6] = v_min_where(lanes, -rgi_sizes(bounds), summary->least[6]);
}

RGI_INLINE void rgi_describe_range(rgi_range *range, const rgi_summary *summary) {
  const vfloat *least = summary->least;
  range->box.lo = v_least_of_each(least[0], least[1], least[2], least[6]);
  range->box.hi = -v_least_of_each(least[3], least[4], least[5], least[6]);
  range->largest = range->box.hi[3];
}

RGI_INLINE void rgi_extend_range(rgi_range *range, const rgi_range *more) {
  range->box = rgi_box_union(range->box, more->box);
  range->largest = RGI_MAX(range->largest, more->largest);
  range->count += more->count;
}

/* Lists the primitives that are not skipped, leaving room for `spare` more references and, if
 * there are to be any, a scratch row after the others. */
#define rgi_list_references RGI_PER_ISA(rgi_list_references)
rg_status rgi_list_references(const rgi_source *source, size_t spare,
                              const rg_build_options *options, rgi_references *references);

/* Sets the turn's columns and returns true, if the triangles' boxes are much smaller along them. */
#define rgi_choose_turn RGI_PER_ISA(rgi_choose_turn)
bool rgi_choose_turn(const rgi_source *source, const rgi_references *references, rgi_turn *turn);

/* Splits triangles into up to `spare` more references, and returns whether it split any. */
#define rgi_split_references RGI_PER_ISA(rgi_split_references)
bool rgi_split_references(const rgi_source *source, size_t spare, rgi_references *references);
