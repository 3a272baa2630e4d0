/* The 3D DDA of Amanatides and Woo, "A Fast Voxel Traversal Algorithm for Ray Tracing" (1987).
 * The rest of the ray's way counts as a node, whose children are the next occupied cell and the way
 * after that. */
#include "accel/grid/grid.h"
#include "accel/tree_visit.h"

enum { STACK_SIZE = 4 };

/* Ways are counted from where the ray enters, in ticks: whole numbers add up without rounding. */
#define TICKS_A_CELL 0x1p40
#define NEVER 0x1p60

typedef struct {
  int64_t crossings[3], spacings[3]; /* the next plane on each axis, and from one to the next */
  int64_t strides[3], number;
  int64_t way, end;
  double start, tick; /* as distances */
  const rgi_occupied_cell *cells;
} ray_state;

static const rgi_link onward = {.place = 1};

/* A hit's t is rounded, so it may be reported this far from where it is. */
RGI_INLINE double rounding_at(double distance) { return fabs(distance) * 0x1p-22 + 0x1p-140; }

RGI_INLINE rgi_visit *enter(const rg_accel *accel, const rg_ray *ray, float stretch, float entry,
                            float exit, ray_state *state, rgi_visit *top) {
  const rgi_grid *grid = rgi_grid_in(accel->tree.data);
  if (!grid->everything.count) return top;
  double origin[3], direction[3], inverse[3]; /* in cells, and cells for each unit of distance */
  double scale = 1 / grid->cell_size, fastest = 0, reach = 0;
  RGI_UNROLL
  for (int k = 0; k < 3; k++) {
    origin[k] = ((double)ray->origin[k] - accel->center[k] - grid->corner[k]) * scale;
    direction[k] = ray->direction[k] * (scale / stretch);
    fastest = RGI_MAX(fastest, fabs(direction[k]));
    reach = RGI_MAX(reach, fabs(origin[k]));
  }
  /* From so far away even a double cannot tell the cells apart; nor can a denormal t. */
  double longest = RGI_MAX(RGI_MAX(grid->cells[0], grid->cells[1]), grid->cells[2]);
  double blur = reach * 0x1p-48 + RGI_MAX(stretch, 0x1p28f) * 0x1p-148 * scale;
  if (RGI_UNLIKELY(blur > longest * (RGI_GRID_MARGIN / 8)))
    return rgi_push_visit(top, grid->everything, entry, exit);

  double start = RGI_MAX(entry, -FLT_MAX), end = RGI_MIN(exit, FLT_MAX);
  start -= rounding_at(start);
  end += rounding_at(end);
  RGI_UNROLL
  for (int k = 0; k < 3; k++) {
    inverse[k] = 1 / copysign(RGI_MAX(fabs(direction[k]), fastest * 0x1p-80), direction[k]);
    double lo = -origin[k] * inverse[k], hi = (grid->cells[k] - origin[k]) * inverse[k];
    start = RGI_MAX(start, RGI_MIN(lo, hi));
    end = RGI_MIN(end, RGI_MAX(lo, hi));
  }
  if (!(start <= end)) return top;

  double ticks = fastest * TICKS_A_CELL;
  *state = (ray_state){.end = (int64_t)((end - start) * ticks),
                       .start = start,
                       .tick = 1 / ticks,
                       .cells = (const void *)((const char *)accel->tree.data + accel->root)};
  RGI_UNROLL
  for (int k = 0; k < 3; k++) {
    double position = origin[k] + direction[k] * start, spacing = fabs(inverse[k]) * ticks;
    int32_t last = grid->cells[k] - 1, index = RGI_MIN(RGI_MAX((int32_t)position, 0), last);
    int64_t forward = inverse[k] > 0;
    double to_plane = (double)(index + forward) - position;
    state->crossings[k] = (int64_t)RGI_MIN(RGI_MAX(to_plane * inverse[k] * ticks, 0), NEVER);
    state->spacings[k] = (int64_t)RGI_MIN(spacing, NEVER);
    state->strides[k] = grid->strides[k] * (2 * forward - 1);
    state->number += (int64_t)index * grid->strides[k];
    /* Whatever the rounding, the way ends before the crossing that leaves the grid. */
    int64_t planes_left = index + forward * (last - 2 * index), leaving;
    bool overflows = __builtin_mul_overflow(planes_left, state->spacings[k], &leaving);
    leaving = overflows ? INT64_MAX : leaving;
    state->end = RGI_MIN(state->end, state->crossings[k] + RGI_MIN(leaving, (int64_t)NEVER) - 1);
  }
  return rgi_push_visit(top, onward, entry, exit);
}

RGI_INLINE float distance_before(const ray_state *state, int64_t way) {
  double distance = state->start + (double)way * state->tick;
  return (float)(distance - rounding_at(distance));
}

RGI_INLINE rgi_visit *step(const void *tree, ray_state *state, rgi_visit visit, rgi_visit *top,
                           uint32_t *steps) {
  const rgi_grid *grid = rgi_grid_in(tree);
  double to_exit = (visit.exit + rounding_at(visit.exit) - state->start) / state->tick;
  int64_t end = (int64_t)RGI_MIN(to_exit, NEVER), way = state->way, number = state->number;
  int64_t x = state->crossings[0], y = state->crossings[1], z = state->crossings[2];
  int64_t current, entered;
  bool is_occupied;
  end = RGI_MIN(end, state->end);
  --*steps;
  do {
    current = number;
    entered = way;
    is_occupied = rgi_is_occupied(grid, (uint64_t)current);
    *steps += !is_occupied;
    /* At an edge or corner, all its planes are crossed at once. */
    way = RGI_MIN(RGI_MIN(x, y), z);
    int64_t on_x = -(int64_t)(x == way), on_y = -(int64_t)(y == way), on_z = -(int64_t)(z == way);
    x += state->spacings[0] & on_x;
    y += state->spacings[1] & on_y;
    z += state->spacings[2] & on_z;
    number += (state->strides[0] & on_x) + (state->strides[1] & on_y) + (state->strides[2] & on_z);
  } while (!is_occupied & (way <= end));
  if (!is_occupied) return top;

  state->crossings[0] = x;
  state->crossings[1] = y;
  state->crossings[2] = z;
  state->number = number;
  state->way = way;
  top[1] = (rgi_visit){onward, distance_before(state, way), visit.exit};
  top += way <= end;
  rgi_link leaf = state->cells[rgi_rank_of(grid, (uint64_t)current)].leaf;
  return rgi_push_visit(top, leaf, distance_before(state, entered), visit.exit);
}

#include "accel/tree_walk.h"

RGI_DEFINE_TREE(uniform_grid, rgi_survey_uniform_grid, false)
