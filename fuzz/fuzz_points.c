/* Builds a wide BVH from the input and compares its point and region queries with brute force. */
#include "query_problem.h"

enum { POINTS = RAYS, LISTED = 3 };

typedef struct {
  double points[POINTS][3];
  rg_box_f64 boxes[POINTS];
  rg_sphere spheres[POINTS];
} questions;

typedef struct {
  rg_nearest nearest[POINTS];
  float distances[POINTS];
  rg_primitive_id found[2][POINTS][LISTED];
  uint32_t counts[2][POINTS];
} answers;

/* Points lie at both ends of the rays, many of which are aimed at vertices and edges. */
static void pose(const problem *given, questions *out) {
  for (size_t i = 0; i < POINTS; i++)
    for (int k = 0; k < 3; k++) {
      bool is_precise = given->precise_vertices;
      double start = is_precise ? given->precise_rays[i].origin[k] : given->rays[i].origin[k];
      double way = is_precise ? given->precise_rays[i].direction[k] : given->rays[i].direction[k];
      out->spheres[i].center[k] = out->points[i][k] = i % 2 ? start + way : start;
      out->spheres[i].radius = fabs(way);
      out->boxes[i].lo[k] = fmin(start, start + way);
      out->boxes[i].hi[k] = fmax(start, start + way);
    }
}

static void solve(rg_accel *accel, const questions *asked, size_t batch, answers *out) {
  for (size_t i = 0; i < POINTS; i += batch)
    require(
        !rg_closest_point_f64(accel, asked->points[i], INFINITY, out->nearest + i, batch, NULL) &&
            !rg_signed_distance_f64(accel, asked->points[i], out->distances + i, batch, NULL) &&
            !rg_overlap_boxes(accel, asked->boxes + i, out->found[0][i], LISTED, out->counts[0] + i,
                              batch, NULL) &&
            !rg_overlap_spheres(accel, asked->spheres + i, out->found[1][i], LISTED,
                                out->counts[1] + i, batch, NULL),
        "a query failed");
  rg_free(accel);
}

static void compare(const answers *actual, const answers *expected) {
  for (size_t i = 0; i < POINTS; i++) {
    const rg_nearest *a = actual->nearest + i, *b = expected->nearest + i;
    require(a->distance == b->distance && a->primitive == b->primitive &&
                a->instance == b->instance && a->u == b->u && a->v == b->v,
            "the closest points differ");
    require(actual->distances[i] == expected->distances[i], "the signed distances differ");
  }
  require(!memcmp(actual->counts, expected->counts, sizeof actual->counts) &&
              !memcmp(actual->found, expected->found, sizeof actual->found),
          "the overlaps differ");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  problem given = take_problem(data, size);
  given.options.method = RG_BVH;
  questions asked;
  answers actual = {0}, expected = {0};
  pose(&given, &asked);
  solve(build_problem(&given, given.options), &asked, given.batch, &actual);
  solve(build_reference(&given), &asked, POINTS, &expected);
  compare(&actual, &expected);
  free_problem(&given);
  return 0;
}
