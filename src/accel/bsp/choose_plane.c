/* The candidates are the best plane on each axis, and those that triangles suggest: one just above
 * and one just below the triangle, and one upright on each edge. Costs use the true areas of the
 * polytopes that a plane would leave. */
#include "accel/bsp/bsp.h"
#include "accel/plane_search.h"
#include "geom/vector.h"

enum { PLANES_A_TRIANGLE = 5, LEAST_SAMPLE = 32 };

/* In rows, so that a triangle meets four planes at once. */
typedef struct {
  unsigned count;
  struct {
    quad normal[3], offset, below, above;
  } rows[RGI_MAX_CANDIDATES / 4];
} candidates;

static void suggest(candidates *list, unsigned most, vec3 normal, vec3 point, double shift) {
  double length = vec_length(normal);
  if (list->count == most || !(length > 0x1p-500)) return;
  unsigned row = list->count / 4, lane = list->count++ % 4;
  if (!lane) memset(list->rows + row, 0, sizeof *list->rows);
  normal = vec_scale(normal, 1 / length);
  const float rounded[3] = {(float)normal.x, (float)normal.y, (float)normal.z};
  for (int k = 0; k < 3; k++) list->rows[row].normal[k][lane] = rounded[k];
  list->rows[row].offset[lane] = (float)(vec_dot(vec_of_floats(rounded), point) + shift);
}

/* The largest triangle in each stretch of the list speaks for it: walls matter more than trim. */
static void gather_candidates(const rgi_builder *builder, const rgi_region *region, float tolerance,
                              candidates *list) {
  const rgi_reference *references = rgi_references_of(builder, region);
  unsigned most = builder->job->options.candidates;
  size_t stretches = RGI_MIN((most + PLANES_A_TRIANGLE - 1) / PLANES_A_TRIANGLE, region->count);
  list->count = 0;
  for (size_t stretch = 0, i = 0; stretch < stretches; stretch++) {
    size_t largest = i;
    for (double largest_area = 0; i < region->count * (stretch + 1) / stretches; i++) {
      double area = rgi_half_area(references[i]);
      largest = area > largest_area ? i : largest;
      largest_area = RGI_MAX(area, largest_area);
    }
    rgi_polygon triangle;
    rgi_load_polygon(builder->job, references + largest, &triangle);
    vec3 corners[3], edges[3];
    for (int k = 0; k < 3; k++) corners[k] = vec_of(triangle.corners[k]);
    for (int k = 0; k < 3; k++) edges[k] = vec_sub(corners[(k + 1) % 3], corners[k]);
    vec3 normal = vec_cross(edges[0], edges[1]);
    suggest(list, most, normal, corners[0], 4 * tolerance);
    suggest(list, most, normal, corners[0], -4 * tolerance);
    for (int k = 0; k < 3; k++) suggest(list, most, vec_cross(edges[k], normal), corners[k], 0);
  }
}

static void count_sides(candidates *list, const rgi_polygon *polygon, float tolerance) {
  quad corners[RGI_POLYGON_CAPACITY][3];
  for (unsigned i = 0; i < polygon->count; i++)
    for (int k = 0; k < 3; k++) corners[i][k] = q_splat((float)polygon->corners[i][k]);
  const iquad one = (iquad)q_splat(1);
  for (unsigned row = 0; 4 * row < list->count; row++) {
    const quad *normal = list->rows[row].normal;
    quad lowest = q_splat(INFINITY), highest = -lowest;
    for (unsigned i = 0; i < polygon->count; i++) {
      quad height = normal[0] * corners[i][0] + normal[1] * corners[i][1] +
                    normal[2] * corners[i][2] - list->rows[row].offset;
      lowest = q_min(lowest, height);
      highest = q_max(highest, height);
    }
    iquad mostly_below = lowest + highest < 0;
    list->rows[row].below += (quad)(((lowest < -tolerance) | mostly_below) & one);
    list->rows[row].above += (quad)(((highest > tolerance) | ~mostly_below) & one);
  }
}

typedef struct {
  const rgi_polytope *cell;
  double area, cost;
  rgi_plane plane;
} contest;

static void compete(contest *best, rgi_plane plane, double below_count, double above_count) {
  /* The parts' areas add up to more than the whole's. */
  if (best->area * RGI_MIN(below_count, above_count) >= best->cost) return;
  rgi_polytope below;
  if (!rgi_cut_polytope(best->cell, (rgi_face){plane, 0}, &below)) return;
  double shared, below_area = rgi_polytope_half_area(&below, &shared);
  double above_area = RGI_MAX(best->area - below_area, 0) + 2 * shared;
  double cost = rgi_split_cost(best->area, below_area, below_count, above_area, above_count);
  if (cost < best->cost) {
    best->cost = cost;
    best->plane = plane;
  }
}

bool rgi_choose_bsp_plane(const rgi_builder *builder, const rgi_bsp_region *region, rgi_box bounds,
                          float tolerance, rgi_plane *plane) {
  const rgi_reference *references = rgi_references_of(builder, &region->region);
  size_t count = region->region.count;
  double area = rgi_polytope_half_area(&region->cell, NULL), leaf_cost = area * (double)count;
  contest best = {.cell = &region->cell, .area = area, .cost = leaf_cost};

  rgi_axis_plane on_axis[3];
  rgi_search_planes(references, count, bounds, rgi_polytope_bounds(&region->cell), on_axis);
  for (int axis = 0; axis < 3; axis++) {
    rgi_plane upright = {.offset = on_axis[axis].plane};
    upright.normal[axis] = 1;
    if (on_axis[axis].cost < INFINITY)
      compete(&best, upright, on_axis[axis].below_count, on_axis[axis].above_count);
  }

  /* Oblique planes are judged by an even sample. It cannot show that a side is empty. */
  candidates list;
  gather_candidates(builder, &region->region, tolerance, &list);
  size_t sample = RGI_MIN(count, LEAST_SAMPLE + count / 16);
  for (size_t i = 0; i < sample; i++) {
    rgi_polygon scratch[2];
    const rgi_polygon *polygon =
        rgi_polygon_in_cell(builder, references + i * count / sample, &region->cell, scratch);
    if (polygon->count) count_sides(&list, polygon, tolerance);
  }
  double weight = (double)count / (double)sample, doubt = (weight - 1) / 2;
  for (unsigned i = 0; i < list.count; i++) {
    unsigned row = i / 4, lane = i % 4;
    const quad *normal = list.rows[row].normal;
    compete(&best,
            (rgi_plane){{normal[0][lane], normal[1][lane], normal[2][lane]},
                        list.rows[row].offset[lane]},
            list.rows[row].below[lane] * weight + doubt,
            list.rows[row].above[lane] * weight + doubt);
  }
  *plane = best.plane;
  return best.cost < leaf_cost;
}
