/* Planes are sought along the world's axes, and along the axes that some triangles suggest: a
 * triangle's normal, one of its edges, and the direction across that edge. In each such frame the
 * k-d tree's search finds the best plane on each axis. Those then compete by the true areas of the
 * polytopes that they would leave. */
#include "accel/bsp/bsp.h"
#include "accel/plane_search.h"
#include "base/vector.h"

enum { LEAST_SAMPLE = 128, MOST_FRAMES = (RGI_MAX_CANDIDATES + 2) / 3 };

/* A point p has the coordinates columns[0] * p.x + columns[1] * p.y + columns[2] * p.z. */
typedef struct {
  quad columns[3];
} frame;

static const frame world = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};

RGI_INLINE rgi_box bounds_in(const frame *axes, const double (*points)[3], unsigned count) {
  rgi_box box = rgi_empty_box();
  for (unsigned i = 0; i < count; i++)
    box = rgi_box_with_point(box, axes->columns[0] * (float)points[i][0] +
                                      axes->columns[1] * (float)points[i][1] +
                                      axes->columns[2] * (float)points[i][2]);
  return box;
}

/* The edge of middle length runs along a needle, and along the side of half a rectangle. */
static bool frame_of(const rgi_polygon *triangle, frame *axes) {
  vec3 edges[3];
  double lengths[3];
  for (int k = 0; k < 3; k++) {
    edges[k] = vec_sub(vec_of(triangle->corners[(k + 1) % 3]), vec_of(triangle->corners[k]));
    lengths[k] = vec_length(edges[k]);
  }
  int middle = (lengths[0] < lengths[1]) == (lengths[1] < lengths[2])   ? 1
               : (lengths[1] < lengths[0]) == (lengths[0] < lengths[2]) ? 0
                                                                        : 2;
  vec3 normal = vec_cross(edges[0], edges[1]), across = vec_cross(normal, edges[middle]);
  if (!(vec_length(across) > 0x1p-500)) return false;
  const vec3 directions[3] = {normal, across, edges[middle]};
  *axes = (frame){0};
  for (int axis = 0; axis < 3; axis++) {
    double unit[3];
    vec_store(unit, vec_scale(directions[axis], 1 / vec_length(directions[axis])));
    for (int k = 0; k < 3; k++) axes->columns[k][axis] = (float)unit[k];
  }
  return true;
}

/* The largest triangle in each stretch of the list speaks for it: walls matter more than trim. */
static size_t suggest_frames(const rgi_builder *builder, const rgi_region *region, frame *frames) {
  const rgi_reference *references = rgi_references_of(builder, region);
  size_t stretches = RGI_MIN((builder->job->options.candidates + 2) / 3, region->count), found = 0;
  for (size_t stretch = 0, i = 0; stretch < stretches; stretch++) {
    size_t largest = i;
    for (double largest_area = 0; i < region->count * (stretch + 1) / stretches; i++) {
      double area = rgi_half_area(references[i]);
      largest = area > largest_area ? i : largest;
      largest_area = RGI_MAX(area, largest_area);
    }
    rgi_polygon triangle;
    rgi_load_polygon(builder->job, references + largest, &triangle);
    found += frame_of(&triangle, frames + found);
  }
  return found;
}

/* A triangle may stand a little out of its side, but a plane must be well clear of one that lies
 * flat along it, or rounding would choose the side. */
RGI_INLINE rgi_box with_tolerance(rgi_box box, float tolerance) {
  quad is_flat = -__builtin_convertvector(box.hi - box.lo < 2 * tolerance, quad);
  quad growth = (is_flat * 3 - 0.5f) * tolerance;
  return (rgi_box){box.lo - growth, box.hi + growth};
}

typedef struct {
  const rgi_polytope *cell;
  double count, area, cost;
  rgi_plane plane;
} contest;

/* `boxes` are in the frame, and may be a sample. That cannot show that a side is empty. */
static void compete(contest *best, const frame *axes, unsigned axis_count, const rgi_box *boxes,
                    size_t count) {
  rgi_axis_plane found[3];
  rgi_search_planes(boxes, count, bounds_in(axes, best->cell->corners, best->cell->corner_count),
                    found);
  double weight = best->count / (double)count, doubt = weight - 1;
  for (unsigned axis = 0; axis < axis_count; axis++) {
    double below_count = found[axis].below_count * weight + doubt;
    double above_count = found[axis].above_count * weight + doubt;
    rgi_plane plane = {{axes->columns[0][axis], axes->columns[1][axis], axes->columns[2][axis]},
                       found[axis].plane};
    /* The parts' areas add up to more than the whole's, which rules out many without a cut. */
    rgi_polytope below;
    if (found[axis].cost == INFINITY ||
        best->area * RGI_MIN(below_count, above_count) >= best->cost ||
        !rgi_cut_polytope(best->cell, (rgi_face){plane, 0}, &below))
      continue;
    double shared, below_area = rgi_polytope_half_area(&below, &shared);
    double above_area = RGI_MAX(best->area - below_area, 0) + 2 * shared;
    double cost = rgi_split_cost(best->area, below_area, below_count, above_area, above_count);
    if (cost < best->cost) {
      best->cost = cost;
      best->plane = plane;
    }
  }
}

bool rgi_choose_bsp_plane(rgi_builder *builder, const rgi_bsp_region *parent, float tolerance,
                          rgi_plane *plane) {
  const rgi_region *region = &parent->region;
  frame frames[MOST_FRAMES];
  size_t frame_count = suggest_frames(builder, region, frames);
  size_t sample = RGI_MIN(region->count, LEAST_SAMPLE + region->count / 16);
  if (!rgi_reserve_references(builder, frame_count * sample)) return false;
  const rgi_reference *references = rgi_references_of(builder, region);
  rgi_box *boxes = (rgi_box *)builder->references.data + builder->reference_count;
  size_t taken = 0;
  for (size_t i = 0; i < sample; i++) {
    rgi_polygon scratch[2];
    const rgi_polygon *polygon = rgi_polygon_in_cell(
        builder, references + i * region->count / sample, &parent->cell, scratch);
    if (!polygon->count) continue;
    for (size_t k = 0; k < frame_count; k++)
      boxes[k * sample + taken] =
          with_tolerance(bounds_in(frames + k, polygon->corners, polygon->count), tolerance);
    taken++;
  }

  double count = (double)region->count, area = rgi_polytope_half_area(&parent->cell, NULL);
  contest best = {.cell = &parent->cell, .count = count, .area = area, .cost = area * count};
  compete(&best, &world, 3, references, region->count);
  for (size_t k = 0; taken && k < frame_count; k++)
    compete(&best, frames + k, (unsigned)RGI_MIN(builder->job->options.candidates - 3 * k, 3),
            boxes + k * sample, taken);
  *plane = best.plane;
  return best.cost < area * count;
}
