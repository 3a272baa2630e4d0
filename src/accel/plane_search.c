/* The cost is least at a side of some reference's box (Havran, "Heuristic Ray Shooting Algorithms",
 * 2000). In place of sorting the sides, they are dropped into bins, and each bin offers its first
 * lower side and its last upper side. So planes lie exactly on walls and at the ends of gaps. */
#include "accel/plane_search.h"

enum { MOST_BINS = 128 };

typedef struct {
  float first_start, last_end;
  uint32_t starts, ends;
} bin;

static void fill_bins(const rgi_reference *references, size_t count, rgi_box bounds,
                      unsigned bin_count, bin bins[3][MOST_BINS]) {
  for (unsigned i = 0; i < bin_count; i++)
    bins[0][i] = bins[1][i] = bins[2][i] = (bin){INFINITY, -INFINITY, 0, 0};
  quad scale = ((float)bin_count - 0.5f) / q_max(bounds.hi - bounds.lo, q_splat(0x1p-100f));
  scale[3] = 0;
  for (const rgi_reference *box = references; box < references + count; box++) {
    iquad first = __builtin_convertvector((box->lo - bounds.lo) * scale, iquad);
    iquad last = __builtin_convertvector((box->hi - bounds.lo) * scale, iquad);
    RGI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
      bin *start = bins[axis] + first[axis], *end = bins[axis] + last[axis];
      start->first_start = RGI_MIN(start->first_start, box->lo[axis]);
      start->starts++;
      end->last_end = RGI_MAX(end->last_end, box->hi[axis]);
      end->ends++;
    }
  }
}

static rgi_axis_plane sweep(const bin *bins, unsigned bin_count, uint32_t count, rgi_box cell,
                            int axis) {
  quad size = cell.hi - cell.lo;
  double width = size[(axis + 1) % 3], height = size[(axis + 2) % 3];
  double face = width * height, girth = width + height, area = rgi_half_area(cell);
  double lo = cell.lo[axis], hi = cell.hi[axis];
  rgi_axis_plane best = {.cost = INFINITY};
  uint32_t started = 0, unended = count;
  for (const bin *own = bins; own < bins + bin_count; own++) {
    /* Where starts and ends may mingle in a bin, the counts are upper bounds. */
    bool mingle = own->first_start < own->last_end;
    const float planes[2] = {own->first_start, own->last_end};
    const uint32_t below[2] = {started, started + own->starts * mingle};
    const uint32_t above[2] = {unended - own->ends * !mingle, unended - own->ends};
    RGI_UNROLL
    for (int i = 0; i < 2; i++) {
      double cost = rgi_split_cost(area, face + girth * (planes[i] - lo), below[i],
                                   face + girth * (hi - planes[i]), above[i]);
      if ((cost < best.cost) & (planes[i] > lo) & (planes[i] < hi))
        best = (rgi_axis_plane){cost, planes[i], below[i], above[i]};
    }
    started += own->starts;
    unended -= own->ends;
  }
  return best;
}

void rgi_search_planes(const rgi_reference *references, size_t count, rgi_box cell,
                       rgi_axis_plane best[3]) {
  bin bins[3][MOST_BINS];
  unsigned bin_count = (unsigned)RGI_MIN(count / 2 + 8, MOST_BINS);
  fill_bins(references, count, rgi_bounds_of(references, count), bin_count, bins);
  for (int axis = 0; axis < 3; axis++)
    best[axis] = sweep(bins[axis], bin_count, (uint32_t)count, cell, axis);
}

rg_status rgi_settle_plane_options(rg_build_options *options, size_t triangles) {
  unsigned depth = (unsigned)(20 + 1.3 * log2((double)triangles + 1));
  rg_status status = rgi_settle_option("leaf_size", &options->leaf_size, 1, RGI_MAX_LEAF_SIZE, 12);
  if (status != RG_OK) return status;
  return rgi_settle_option("max_depth", &options->max_depth, 1, RGI_MAX_TREE_DEPTH, depth);
}
