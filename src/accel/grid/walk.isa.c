/* The 3D DDA of Amanatides and Woo, "A Fast Voxel Traversal Algorithm for Ray Tracing" (1987).
 * The rest of the ray's way counts as a node, whose children are the next occupied cell and the way
 * after that. */
#include "accel/grid/grid.h"
#include "accel/tree_visit.h"

enum { STACK_SIZE = 4, FLIGHT = 64, NODE_LINES = 1 };

/* Ways are counted from where the ray enters, in ticks: whole numbers add up without rounding. */
#define TICKS_A_CELL 0x1p40
#define NEVER 0x1p60

/* Looking up a cell's leaf is a step of its own, so that other rays run while memory answers. */
enum { ONWARD = 1, OCCUPIED_CELL = 2 };

typedef struct {
  uint64_t number; /* of the cell */
  int64_t way;     /* to where the ray enters it */
  /* The way to the next plane on each axis, in rising order. The two lowest bits name the axis. */
  int64_t crossings[3];
} ray_position;

typedef struct {
  ray_position position;
  int64_t spacings[3], strides[3]; /* from one plane, and one cell, to the next */
  int64_t end;
  double start, tick; /* as distances */
  size_t cells;       /* the offset of the occupied ones */
} ray_state;

RGI_INLINE void put_in_order(int64_t pair[2]) {
  int64_t first = RGI_MIN(pair[0], pair[1]);
  pair[1] = RGI_MAX(pair[0], pair[1]);
  pair[0] = first;
}

RGI_INLINE void advance(ray_position *at, const ray_state *state) {
  at->way = at->crossings[0];
  at->number += (uint64_t)state->strides[at->way & 3];
  at->crossings[0] += state->spacings[at->way & 3];
  put_in_order(at->crossings);
  put_in_order(at->crossings + 1);
}

/* A hit's t is rounded, so it may be reported this far from where it is. */
RGI_INLINE double rounding_at(double distance) { return fabs(distance) * 0x1p-22 + 0x1p-140; }

RGI_INLINE rgi_visit *enter(const rg_accel *accel, const rgi_walker *walker, ray_state *state,
                            rgi_visit *top) {
  const rgi_grid *grid = rgi_grid_in(accel->tree.data);
  if (!grid->everything.count) return top;
  const float stretch = walker->stretch, entry = walker->entry, exit = walker->exit;
  double origin[3], direction[3], inverse[3]; /* in cells, and cells for each unit of distance */
  double scale = 1 / grid->cell_size, fastest = 0, reach = 0;
  RGI_UNROLL
  for (int k = 0; k < 3; k++) {
    origin[k] = walker->ray->origin[k];
    direction[k] = walker->ray->direction[k];
    if (walker->remainder) {
      origin[k] += walker->remainder->origin[k];
      direction[k] += walker->remainder->direction[k];
    }
    origin[k] = (origin[k] - accel->center[k] - grid->corner[k]) * scale;
    direction[k] *= scale / stretch;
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
                       .cells = accel->root};
  int64_t *crossings = state->position.crossings;
  RGI_UNROLL
  for (int k = 0; k < 3; k++) {
    double position = origin[k] + direction[k] * start, spacing = fabs(inverse[k]) * ticks;
    int32_t last = grid->cells[k] - 1, index = RGI_MIN(RGI_MAX((int32_t)position, 0), last);
    int64_t forward = inverse[k] > 0;
    double to_plane = (double)(index + forward) - position;
    crossings[k] = ((int64_t)RGI_MIN(RGI_MAX(to_plane * inverse[k] * ticks, 0), NEVER) & ~3) | k;
    state->spacings[k] = (int64_t)RGI_MIN(spacing, NEVER) & ~3;
    state->strides[k] = grid->strides[k] * (2 * forward - 1);
    state->position.number += (uint64_t)(index * grid->strides[k]);
    /* Whatever the rounding, the way ends before the crossing that leaves the grid. */
    int64_t planes_left = index + forward * (last - 2 * index), leaving;
    bool overflows = __builtin_mul_overflow(planes_left, state->spacings[k], &leaving);
    leaving = overflows ? INT64_MAX : leaving;
    state->end = RGI_MIN(state->end, crossings[k] + RGI_MIN(leaving, (int64_t)NEVER) - 1);
  }
  put_in_order(crossings + 1);
  put_in_order(crossings);
  put_in_order(crossings + 1);
  return rgi_push_visit(top, rgi_tree_link(0, ONWARD, 0), entry, exit);
}

RGI_INLINE float distance_before(const ray_state *state, int64_t way) {
  double distance = state->start + (double)way * state->tick;
  return (float)(distance - rounding_at(distance));
}

RGI_INLINE rgi_visit *step(const void *tree, ray_state *state, rgi_visit visit, rgi_visit *top,
                           uint32_t *steps) {
  --*steps;
  if (rgi_link_tag(visit.link) == OCCUPIED_CELL) {
    const rgi_occupied_cell *cell = rgi_follow(tree, visit.link);
    return rgi_push_visit(top, cell->leaf, visit.entry, visit.exit);
  }
  const rgi_grid *grid = rgi_grid_in(tree);
  double to_exit = (visit.exit + rounding_at(visit.exit) - state->start) / state->tick;
  int64_t end = RGI_MIN((int64_t)RGI_MIN(to_exit, NEVER), state->end);
  ray_position at = state->position;
  while (!rgi_is_occupied(grid, at.number)) {
    ++*steps;
    if (at.crossings[0] > end) return top;
    advance(&at, state);
  }
  size_t cell = state->cells + rgi_rank_of(grid, at.number) * sizeof(rgi_occupied_cell);
  float entry = distance_before(state, at.way);
  advance(&at, state);
  state->position = at;
  top[1] = (rgi_visit){rgi_tree_link(0, ONWARD, 0), distance_before(state, at.way), visit.exit};
  return rgi_push_visit(top + (at.way <= end), rgi_tree_link(cell, OCCUPIED_CELL, 0), entry,
                        visit.exit);
}

#include "accel/tree_walk.h"

RGI_DEFINE_TREE(uniform_grid, rgi_survey_uniform_grid, false)
