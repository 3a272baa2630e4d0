/* Replaces the references of triangles that fill their boxes badly, long diagonal ones above all,
 * by several pieces. After Karras and Aila, "Fast Parallel Construction of High-Quality Bounding
 * Volume Hierarchies" (2013). */
#include "accel/wide/references.h"
#include "base/vector.h"
#include "geom/polygon.h"

enum { MOST_PIECES = 256 };

typedef struct {
  rgi_rows rows;
  rgi_range *all;
  rgi_box whole; /* of the triangle being split */
  uint32_t triangle;
  uint32_t place; /* for its next piece */
} splitter;

static rgi_box box_at(rgi_rows rows, uint32_t index) {
  rgi_box box = {0};
  for (int axis = 0; axis < 3; axis++) {
    box.lo[axis] = rgi_row(rows, axis)[index];
    box.hi[axis] = -rgi_row(rows, axis + 3)[index];
  }
  return box;
}

static rgi_polygon polygon_of(const rgi_source *source, uint32_t triangle) {
  rgi_polygon polygon;
  polygon.count = 3;
  for (int i = 0; i < 3; i++) {
    quad corner = q_point(rgi_source_corner(source, triangle, i));
    if (source->turn) corner = rgi_turned(source->turn, corner - source->center);
    for (int k = 0; k < 3; k++) polygon.corners[i][k] = corner[k];
  }
  return polygon;
}

/* How much of its box's area a triangle wastes, beyond what half of a rectangle does. */
static double waste_of(const rgi_polygon *triangle, rgi_box box) {
  vec3 a = vec_of(triangle->corners[0]);
  vec3 shadows = vec_abs(vec_cross(vec_sub(vec_of(triangle->corners[1]), a),
                                   vec_sub(vec_of(triangle->corners[2]), a)));
  return fmax(rgi_half_area(box) - (shadows.x + shadows.y + shadows.z), 0);
}

static void add_piece(splitter *split, rgi_box box) {
  /* Room for the rounding of its corners, and for a hit that lies a little off the triangle. */
  quad pad = q_max(q_abs(box.lo), q_abs(box.hi)) * 0x1p-22f + rgi_size_of(split->whole) * 0x1p-28f +
             0x1p-126f;
  box = rgi_box_intersection((rgi_box){box.lo - pad, box.hi + pad}, split->whole);
  for (int axis = 0; axis < 3; axis++) {
    rgi_row(split->rows, axis)[split->place] = box.lo[axis];
    rgi_row(split->rows, axis + 3)[split->place] = -box.hi[axis];
  }
  rgi_row(split->rows, RGI_BOUND_ROWS)[split->place] = rgi_bits_float(split->triangle);
  split->place = split->all->count++;
}

/* The roundest binary number in the middle half, so that neighbours are cut in the same places. */
static double plane_between(double lo, double hi) {
  double step = exp2(ceil(log2(hi - lo))), middle = (lo + hi) / 2;
  while (fabs(rint(middle / step) * step - middle) > (hi - lo) / 4) step /= 2;
  return rint(middle / step) * step;
}

static void cut(splitter *split, const rgi_polygon *polygon, unsigned pieces) {
  if (!polygon->count) return;
  rgi_box box = rgi_polygon_bounds(polygon);
  int axis = rgi_longest_axis(box.hi - box.lo);
  double lo = box.lo[axis], hi = box.hi[axis];
  if (pieces < 2 || !(lo < hi)) {
    add_piece(split, box);
    return;
  }
  double plane = plane_between(lo, hi), heights[RGI_POLYGON_CAPACITY];
  unsigned below = (unsigned)(pieces * (plane - lo) / (hi - lo) + 0.5);
  below = RGI_MIN(RGI_MAX(below, 1), pieces - 1);
  for (int side = 1; side >= -1; side -= 2) {
    rgi_polygon part;
    for (unsigned i = 0; i < polygon->count; i++)
      heights[i] = side * (polygon->corners[i][axis] - plane);
    rgi_clip_polygon(polygon, heights, &part);
    cut(split, &part, side > 0 ? below : pieces - below);
  }
}

static unsigned cuts_for(float demand, float rate) {
  return (unsigned)RGI_MIN(demand * rate, MOST_PIECES - 1);
}

/* The highest rate, up to the one given, whose cuts are within the budget. */
static float affordable_rate(const float *demands, uint32_t count, float rate, size_t budget) {
  for (;; rate *= 0.75f) {
    size_t cuts = 0;
    for (uint32_t i = 0; i < count; i++) cuts += cuts_for(demands[i], rate);
    if (cuts <= budget) return rate;
  }
}

bool rgi_split_references(const rgi_source *source, size_t spare, rgi_references *references) {
  splitter split = {.rows = references->rows, .all = &references->all};
  const uint32_t count = split.all->count;
  const float *triangles = rgi_row(split.rows, RGI_BOUND_ROWS);
  const double scene_area = rgi_half_area(split.all->box);
  if (!(scene_area > 0)) return false;

  /* Cutting a diagonal triangle into n leaves about 1 / n of its waste. */
  float *demands = rgi_row(split.rows, RGI_ROWS);
  double sum_of_roots = 0;
  for (uint32_t i = 0; i < count; i++) {
    rgi_box box = box_at(split.rows, i);
    rgi_polygon polygon = polygon_of(source, rgi_float_bits(triangles[i]));
    demands[i] = (float)sqrt(waste_of(&polygon, box) / scene_area);
    sum_of_roots += sqrt(rgi_half_area(box) / scene_area);
  }
  /* Pieces smaller than a typical cluster would only share one again. */
  float rate =
      affordable_rate(demands, count, (float)fmin(count / sum_of_roots / 25, 0x1p30), spare);

  for (uint32_t i = 0; i < count; i++) {
    unsigned cuts = cuts_for(demands[i], rate);
    if (!cuts) continue;
    split.whole = box_at(split.rows, i);
    split.triangle = rgi_float_bits(triangles[i]);
    split.place = i;
    rgi_polygon polygon = polygon_of(source, split.triangle);
    cut(&split, &polygon, cuts + 1);
    split.all->count--; /* the place kept for a next piece */
  }
  return split.all->count > count;
}
