/* Triangles reach their cells by halving blocks of cells, clipped as they go. So the work is in
 * proportion to the cells that they truly touch, not to those in their boxes. */
#include "accel/grid/grid.h"

#include "accel/space_split.h"

#define MOST_CELLS 0x1p28
#define MOST_CELLS_AN_AXIS 0x1p16
#define MOST_DENSITY 0x1p16f

typedef struct {
  rgi_region region;
  int32_t first[3], end[3];
} cell_block;

static float plane_at(const rgi_grid *grid, int axis, int32_t index) {
  return (float)(grid->corner[axis] + grid->cell_size * index);
}

static rgi_link divide(rgi_builder *builder, rgi_region *region) {
  const rgi_grid *grid = builder->job->context;
  cell_block *block = (cell_block *)region;
  int axis = 0;
  for (int k = 1; k < 3; k++)
    if (block->end[k] - block->first[k] >= block->end[axis] - block->first[axis]) axis = k;
  if (block->end[axis] - block->first[axis] == 1) {
    rgi_occupied_cell cell = {0};
    for (int k = 0; k < 3; k++) cell.number += (uint64_t)(block->first[k] * grid->strides[k]);
    rgi_set_link(builder, rgi_add_node(builder, &cell, sizeof cell), rgi_add_leaf(builder, region));
    return (rgi_link){0};
  }
  int32_t middle = (block->first[axis] + block->end[axis]) / 2;
  rgi_region halves[2];
  rgi_split_on_axis(builder, region, axis, plane_at(grid, axis, middle), halves);
  for (int i = 0; i < 2; i++) {
    cell_block half = *block;
    half.region = halves[i];
    (i ? half.first : half.end)[axis] = middle;
    rgi_descend(builder, &half.region, RGI_UNLINKED);
  }
  return (rgi_link){0};
}

/* A triangle meets 1 + lengths / s + areas / s^2 cells of size s on average, where those are the
 * sums of its projections onto the axes and the coordinate planes. */
typedef struct {
  double count, lengths, areas;
} projections;

static projections project(const rgi_tree_job *job, size_t count) {
  projections sums = {.count = (double)count};
  for (const rgi_reference *box = job->references.data; count--; box++) {
    rgi_polygon triangle;
    rgi_load_polygon(job, box, &triangle);
    const double *a = triangle.corners[0], *b = triangle.corners[1], *c = triangle.corners[2];
    RGI_UNROLL
    for (int k = 0; k < 3; k++) {
      int j = (k + 1) % 3;
      sums.lengths += box->hi[k] - box->lo[k];
      sums.areas += fabs((b[k] - a[k]) * (c[j] - a[j]) - (b[j] - a[j]) * (c[k] - a[k])) / 2;
    }
  }
  return sums;
}

/* The smallest cells that keep within the density, the caps and the reference budget. */
static double choose_cell_size(quad size, projections sums, double density) {
  double most_cells = fmin(density * sums.count, MOST_CELLS);
  double fits = q_largest(size)[0], too_small = fits / MOST_CELLS_AN_AXIS;
  for (int i = 0; i < 24; i++) {
    double s = sqrt(fits * too_small);
    double cells = ceil(size[0] / s) * ceil(size[1] / s) * ceil(size[2] / s);
    double references = sums.count + (sums.lengths + sums.areas / s) / s;
    bool is_within = cells <= most_cells && references <= rgi_reference_budget((size_t)sums.count);
    *(is_within ? &fits : &too_small) = s;
  }
  return fits;
}

static size_t cell_count(const rgi_grid *grid) {
  return (size_t)grid->cells[2] * (size_t)grid->strides[2];
}

static void lay_out(const rgi_tree_job *job, cell_block *root, rgi_grid *grid) {
  rgi_box bounds = root->region.cell;
  quad size = bounds.hi - bounds.lo;
  grid->cell_size = choose_cell_size(size, project(job, root->region.count), job->options.density);
  for (int axis = 0, stride = 1; axis < 3; stride *= grid->cells[axis++]) {
    grid->corner[axis] = bounds.lo[axis];
    grid->cells[axis] = root->end[axis] = (int32_t)ceil(size[axis] / grid->cell_size);
    grid->strides[axis] = stride;
  }
}

static size_t occupied_count(const rg_accel *accel) {
  return (accel->clusters_begin - accel->root) / sizeof(rgi_occupied_cell);
}

/* Sets the bits, and puts the occupied cells in order. */
static void index_cells(rg_accel *accel, rgi_grid *grid) {
  rgi_occupied_cell *cells = (rgi_occupied_cell *)((char *)accel->tree.data + accel->root);
  size_t count = occupied_count(accel);
  grid->everything = rgi_tree_link(accel->clusters_begin, 0, 0);
  for (const rgi_cluster *cluster = rgi_cluster_at(accel, accel->clusters_begin);
       cluster < rgi_cluster_at(accel, accel->clusters_end); cluster = rgi_next_cluster(cluster))
    grid->everything.count += cluster->triangle_count;
  for (size_t i = 0; i < count; i++)
    grid->groups[cells[i].number / 32].occupied |= 1U << cells[i].number % 32;
  uint32_t before = 0;
  for (size_t i = 0; 32 * i < cell_count(grid); i++) {
    grid->groups[i].occupied_before = before;
    before += (uint32_t)__builtin_popcount(grid->groups[i].occupied);
  }
  for (size_t i = 0; i < count; i++) {
    for (size_t rank; (rank = rgi_rank_of(grid, cells[i].number)) != i;) {
      rgi_occupied_cell displaced = cells[rank];
      cells[rank] = cells[i];
      cells[i] = displaced;
    }
  }
}

rg_status rgi_build_uniform_grid(rgi_tree_job *job) {
  if (job->options.density == 0) job->options.density = 27;
  if (!(job->options.density > 0 && job->options.density <= MOST_DENSITY))
    return rg_fail(RG_ERROR_ARGUMENT, "density %g is not above 0 and at most %g",
                   job->options.density, MOST_DENSITY);
  cell_block root = {0};
  rgi_grid layout = {0};
  rg_status status = rgi_gather_for_cells(job, RGI_GRID_MARGIN, &root.region);
  if (status != RG_OK) return status;
  if (root.region.count) lay_out(job, &root, &layout);
  job->context = &layout;
  job->header_bytes = sizeof layout + (cell_count(&layout) + 31) / 32 * sizeof(rgi_cell_group);
  status = rgi_build_regions(job, divide, &root.region, sizeof root);
  if (status != RG_OK || !root.region.count) return status;
  rgi_grid *grid = (rgi_grid *)rgi_grid_in(job->accel->tree.data);
  *grid = layout;
  index_cells(job->accel, grid);
  return RG_OK;
}

/* An outline has the bounds at depth 0, and the occupied cells at depth 1. */
void rgi_survey_uniform_grid(const rg_accel *accel, rgi_survey *survey) {
  const rgi_tree_header *header = rgi_begin_survey(accel, survey);
  const rgi_grid *grid = rgi_grid_in(header);
  const rgi_occupied_cell *cells = (const void *)((const char *)header + accel->root);
  if (survey->edge) rgi_survey_box(survey, header->cell, 0, false, 0);
  double occupied_area = 0;
  for (size_t i = 0; survey->max_depth > 0 && i < occupied_count(accel); i++) {
    rgi_box box = header->cell;
    for (int axis = 0; axis < 3; axis++) {
      int32_t index = (int32_t)cells[i].number / grid->strides[axis] % grid->cells[axis];
      box.lo[axis] = fminf(plane_at(grid, axis, index), box.hi[axis]);
      box.hi[axis] = fminf(plane_at(grid, axis, index + 1), box.hi[axis]);
    }
    rgi_survey_link(survey, cells[i].leaf, box, 1);
    occupied_area += rgi_half_area(box);
  }
  /* The empty cells are too many to name. */
  quad size = header->cell.hi - header->cell.lo;
  survey->statistics.nodes = survey->statistics.leaves = cell_count(grid);
  survey->statistics.sah_cost -= occupied_area;
  for (int axis = 0; axis < 3; axis++)
    survey->statistics.sah_cost +=
        (double)grid->cells[axis] * size[(axis + 1) % 3] * size[(axis + 2) % 3];
}
