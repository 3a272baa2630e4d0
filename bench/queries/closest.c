/* Closest points against rtcPointQuery. Embree leaves the distance to a callback: this one is the
 * usual test by Voronoi regions, in float (Ericson, "Real-Time Collision Detection", 5.1.5). */
#include "queries.h"
#include "support/allocator.h"
#include "support/rays.h"
#include "support/timing.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 32, POINTS = SIDE * SIDE * SIDE };

float *make_points(const test_mesh *mesh, point_set set, size_t side) {
  test_random random = {1};
  rg_box box = mesh_bounds(mesh);
  float *points = NEW_ARRAY(float, 3 * side * side * side);
  for (size_t i = 0; i < side * side * side; i++) {
    float *point = points + 3 * i, seam[3];
    random_in_box(&random, box, 0, point);
    random_on_seam(&random, mesh, seam);
    const size_t cell[3] = {i / side / side, i / side % side, i % side};
    for (int k = 0; k < 3; k++) {
      if (set == NEAR_SURFACE) point[k] = seam[k] + 0.005f * (point[k] - seam[k]);
      if (set == ON_GRID)
        point[k] = box.lo[k] + (box.hi[k] - box.lo[k]) * ((float)cell[k] + 0.5f) / (float)side;
    }
  }
  return points;
}

typedef float vector __attribute__((vector_size(16), aligned(4)));

static float dot(vector a, vector b) {
  vector products = a * b;
  return products[0] + products[1] + products[2];
}

/* Corners are relative to the query point. */
static vector foot_on_triangle(vector a, vector b, vector c) {
  vector ab = b - a, ac = c - a;
  float ab_a = -dot(ab, a), ac_a = -dot(ac, a);
  if (ab_a <= 0 && ac_a <= 0) return a;
  float ab_b = -dot(ab, b), ac_b = -dot(ac, b);
  if (ab_b >= 0 && ac_b <= ab_b) return b;
  float ab_c = -dot(ab, c), ac_c = -dot(ac, c);
  if (ac_c >= 0 && ab_c <= ac_c) return c;
  float weight_c = ab_a * ac_b - ab_b * ac_a;
  if (weight_c <= 0 && ab_a >= 0 && ab_b <= 0) return a + ab * (ab_a / (ab_a - ab_b));
  float weight_b = ab_c * ac_a - ab_a * ac_c;
  if (weight_b <= 0 && ac_a >= 0 && ac_c <= 0) return a + ac * (ac_a / (ac_a - ac_c));
  float weight_a = ab_b * ac_c - ab_c * ac_b, from_b = ac_b - ab_b, from_c = ab_c - ac_c;
  if (weight_a <= 0 && from_b >= 0 && from_c >= 0)
    return b + (c - b) * (from_b / (from_b + from_c));
  return a + (ab * weight_b + ac * weight_c) * (1 / (weight_a + weight_b + weight_c));
}

typedef struct {
  const test_mesh *mesh;
  const rg_accel *accel;
  RTCScene scene;
  float *points;
  size_t batch;
  rg_nearest *ours;
  float *theirs;
} race;

static bool shrink_radius(struct RTCPointQueryFunctionArguments *arguments) {
  const test_mesh *mesh = arguments->userPtr;
  struct RTCPointQuery *query = arguments->query;
  vector point = {query->x, query->y, query->z, 0}, corners[3];
  for (size_t i = 0; i < 3; i++)
    corners[i] = *(const vector *)(mesh->vertices +
                                   3 * (size_t)mesh->indices[3 * (size_t)arguments->primID + i]) -
                 point;
  vector foot = foot_on_triangle(corners[0], corners[1], corners[2]);
  float distance2 = dot(foot, foot);
  if (!(distance2 < query->radius * query->radius)) return false;
  query->radius = sqrtf(distance2);
  return true;
}

static void run_theirs(void *context) {
  const race *job = context;
  unsigned mode = embree_enter_float_mode();
  for (size_t i = 0; i < POINTS; i++) {
    const float *point = job->points + 3 * i;
    struct RTCPointQuery query = {point[0], point[1], point[2], 0, INFINITY};
    struct RTCPointQueryContext state;
    rtcInitPointQueryContext(&state);
    rtcPointQuery(job->scene, &query, &state, shrink_radius, (void *)job->mesh);
    job->theirs[i] = query.radius;
  }
  embree_leave_float_mode(mode);
}

static void run_ours(void *context) {
  const race *job = context;
  for (size_t i = 0; i < POINTS; i += job->batch)
    require_ok(rg_closest_point(job->accel, job->points + 3 * i, INFINITY, job->ours + i,
                                job->batch, &one_thread));
}

bool race_closest_points(RTCDevice device, const test_mesh *mesh) {
  static const struct {
    const char *name;
    point_set set;
    size_t batch;
  } rows[] = {{"closest, in bounds", IN_BOUNDS, POINTS},
              {"closest, near surface", NEAR_SURFACE, POINTS},
              {"closest, on a grid", ON_GRID, POINTS},
              {"closest, one a call", IN_BOUNDS, 1}};
  rg_mesh view = mesh_view(mesh);
  rg_accel *accel;
  require_ok(rg_build(&view, &one_builder, &accel));
  race job = {mesh, accel, embree_scene(device, &view, RTC_BUILD_QUALITY_MEDIUM, 0),
              .ours = NEW_ARRAY(rg_nearest, POINTS), .theirs = NEW_ARRAY(float, POINTS)};
  rg_box box = mesh_bounds(mesh);
  float tolerance = 1e-4f * (box.hi[0] - box.lo[0] + box.hi[1] - box.lo[1] + box.hi[2] - box.lo[2]);
  size_t differences = 0;
  for (size_t row = 0; row < sizeof rows / sizeof *rows; row++) {
    job.points = make_points(mesh, rows[row].set, SIDE);
    job.batch = rows[row].batch;
    print_comparison(rows[row].name, POINTS,
                     compare_speed((contender){run_ours, &job, NULL},
                                   (contender){run_theirs, &job, NULL}, ROUNDS));
    for (size_t i = 0; i < POINTS; i++)
      differences += !(fabsf(job.ours[i].distance - job.theirs[i]) <= tolerance);
    free(job.points);
  }
  if (differences) printf("  %zu distances differ\n", differences);
  free(job.ours);
  free(job.theirs);
  rtcReleaseScene(job.scene);
  rg_free(accel);
  return differences * 1000 <= POINTS; /* the callback is unreliable on slivers */
}
