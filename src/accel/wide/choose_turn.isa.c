/* Finds the axes that a mesh is built along. Some triangles each propose their normal and an edge,
 * and a sample of triangles is measured by the area of its boxes along each proposal. */
#include "accel/cluster_pack.h"
#include "accel/wide/references.h"
#include "accel/wide/turn_lanes.h"
#include "base/vector.h"

enum { LEAST_REFERENCES = 256, MOST_WEIGHED = 8192, SAMPLES = 64, SAMPLES_A_PROPOSAL = 4 };

/* Turned boxes make beams and inside tests a little dearer, so they must be clearly smaller. */
#define WORTHWHILE_AREA 0.7f

/* Vectors of references at even steps, each reference weighed by the square of its size. */
typedef struct {
  vfloat weights[MOST_WEIGHED / RGI_WIDTH];
  uint32_t count, step;
} weighing;

/* Two edges of each triangle, in units of its size. */
typedef struct {
  vfloat edges[SAMPLES / RGI_WIDTH][2][3];
} sample;

static float sum_of(vfloat lanes) { return v_sum_of_each((const vfloat[4]){lanes})[0]; }

/* False if they are too few to be worth turning, or have no size. */
static bool weigh(weighing *seen, const rgi_references *references) {
  const rgi_range *all = &references->all;
  uint32_t wanted = RGI_MIN(RGI_MAX(all->count / 8, 1024), MOST_WEIGHED);
  seen->count = RGI_MIN(wanted, all->count) / RGI_WIDTH;
  if (seen->count < LEAST_REFERENCES / RGI_WIDTH || !(all->largest > 0)) return false;
  seen->step = (all->count - RGI_WIDTH) / (seen->count - 1);
  for (uint32_t i = 0; i < seen->count; i++) {
    vfloat bounds[RGI_BOUND_ROWS];
    RGI_UNROLL
    for (int row = 0; row < RGI_BOUND_ROWS; row++)
      bounds[row] = v_load(rgi_row(references->rows, row) + (size_t)i * seen->step);
    vfloat size = rgi_sizes(bounds) / all->largest;
    seen->weights[i] = size * size;
  }
  return true;
}

/* A few huge triangles, such as a ground plane, cost a ray a test each at most, so no weight may
 * be much of the total. Returns the total. */
static float cap_weights(weighing *seen) {
  float total = INFINITY, before;
  do {
    vfloat sums = v_splat(0), cap = v_splat(total / 32);
    for (uint32_t i = 0; i < seen->count; i++)
      sums += seen->weights[i] = v_min(seen->weights[i], cap);
    before = total;
    total = sum_of(sums);
  } while (total < 0.8f * before);
  return total;
}

static void take_sample(const weighing *seen, float total, const rgi_source *source, rgi_rows rows,
                        sample *taken) {
  uint32_t triangles[SAMPLES], vector = 0;
  float passed = 0;
  for (unsigned i = 0; i < SAMPLES; i++) {
    float goal = total * ((float)i + 0.5f) / SAMPLES;
    for (; vector + 1 < seen->count && passed + sum_of(seen->weights[vector]) < goal; vector++)
      passed += sum_of(seen->weights[vector]);
    unsigned lane = 0;
    for (goal -= passed; lane + 1 < RGI_WIDTH && seen->weights[vector][lane] < goal; lane++)
      goal -= seen->weights[vector][lane];
    float name = rgi_row(rows, RGI_BOUND_ROWS)[vector * seen->step + lane];
    triangles[i] = rgi_float_bits(name) & RGI_FIRST_PRIMITIVE;
  }
  for (size_t part = 0; part < SAMPLES / RGI_WIDTH; part++) {
    vfloat corners[3][3];
    rgi_load_triangles(source, triangles + part * RGI_WIDTH, RGI_WIDTH, corners);
    vfloat scale = 1 / v_max(rgi_extents(corners), v_splat(FLT_MIN));
    for (int i = 0; i < 2; i++)
      for (int k = 0; k < 3; k++)
        taken->edges[part][i][k] = (corners[i + 1][k] - corners[0][k]) * scale;
  }
}

static float area_along(const sample *taken, const rgi_turn *turn) {
  const rgi_turn_lanes turns = rgi_splat_turn(turn);
  vfloat area = v_splat(0), zero = v_splat(0);
  for (size_t part = 0; part < SAMPLES / RGI_WIDTH; part++) {
    vfloat edges[2][3], side[3];
    memcpy(edges, taken->edges[part], sizeof edges);
    rgi_turn_vectors(&turns, edges[0]);
    rgi_turn_vectors(&turns, edges[1]);
    RGI_UNROLL
    for (int k = 0; k < 3; k++)
      side[k] = v_max3(edges[0][k], edges[1][k], zero) - v_min3(edges[0][k], edges[1][k], zero);
    area += side[0] * side[1] + (side[0] + side[1]) * side[2];
  }
  return sum_of(area);
}

/* Along the middle edge, which is the longer side of half a rectangle. Unsound without an area. */
static rgi_turn proposal_of(const sample *taken, unsigned index) {
  vec3 edges[3];
  for (int i = 0; i < 2; i++) {
    const vfloat *edge = taken->edges[index / RGI_WIDTH][i];
    unsigned lane = index % RGI_WIDTH;
    edges[i] = (vec3){edge[0][lane], edge[1][lane], edge[2][lane]};
  }
  edges[2] = vec_sub(edges[1], edges[0]);
  double a = vec_dot(edges[0], edges[0]), b = vec_dot(edges[1], edges[1]),
         c = vec_dot(edges[2], edges[2]);
  vec3 along = vec_normalize(edges[(a < b) != (a < c) ? 0 : (a < b) == (b < c) ? 1 : 2]);
  vec3 across = vec_normalize(vec_cross(vec_cross(edges[0], edges[1]), along));
  vec3 normal = vec_cross(along, across);
  return (rgi_turn){.columns = {{(float)along.x, (float)across.x, (float)normal.x},
                                {(float)along.y, (float)across.y, (float)normal.y},
                                {(float)along.z, (float)across.z, (float)normal.z}}};
}

bool rgi_choose_turn(const rgi_source *source, const rgi_references *references, rgi_turn *turn) {
  weighing seen;
  sample taken;
  if (!weigh(&seen, references)) return false;
  take_sample(&seen, cap_weights(&seen), source, references->rows, &taken);
  const float allowed = area_along(&taken, &rgi_no_turn) * WORTHWHILE_AREA;
  float least = allowed;
  for (unsigned i = 0; i < SAMPLES; i += SAMPLES_A_PROPOSAL) {
    rgi_turn proposed = proposal_of(&taken, i);
    float area = area_along(&taken, &proposed);
    if (!(area < least) || !rgi_turn_is_sound(&proposed)) continue;
    least = area;
    *turn = proposed;
  }
  return least < allowed;
}
