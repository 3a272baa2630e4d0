#include "alike.h"

#include "reference.h"

#include <math.h>
#include <stdlib.h>

enum { QUERIES = 200, MOST_FOUND = 24 };

typedef struct {
  rg_surface surfaces[QUERIES];
  rg_nearest nearest[2][QUERIES];
  bool inside[QUERIES];
  float distances[QUERIES];
  uint32_t counts[4][QUERIES];
  rg_primitive_id found[2][QUERIES][MOST_FOUND];
} answers;

static void ask_regions(const rg_accel *accel, const float *points, answers *all) {
  rg_box_f64 boxes[QUERIES];
  rg_sphere balls[QUERIES];
  for (size_t i = 0; i < QUERIES; i++) {
    balls[i].radius = ldexp(3, -(int)(i % 23));
    for (size_t k = 0; k < 3; k++) {
      balls[i].center[k] = points[3 * i + k];
      boxes[i].lo[k] = points[3 * i + k] - balls[i].radius;
      boxes[i].hi[k] = points[3 * i + k] + balls[i].radius;
    }
  }
  assert_ok(rg_overlap_boxes(accel, boxes, *all->found[0], MOST_FOUND, all->counts[0], QUERIES, 0));
  assert_ok(rg_overlap_boxes(accel, boxes, NULL, 0, all->counts[1], QUERIES, NULL));
  assert_ok(
      rg_overlap_spheres(accel, balls, *all->found[1], MOST_FOUND, all->counts[2], QUERIES, NULL));
  assert_ok(rg_overlap_spheres(accel, balls, NULL, 0, all->counts[3], QUERIES, NULL));
}

static answers *ask(const rg_accel *accel, const rg_ray *rays, const float *points) {
  answers *all = calloc(1, sizeof *all);
  assert_non_null(all);
  rg_hit hits[QUERIES];
  assert_ok(rg_intersect(accel, rays, hits, QUERIES, NULL));
  assert_ok(rg_hit_surfaces(accel, rays, hits, all->surfaces, QUERIES, NULL));
  assert_ok(rg_closest_point(accel, points, INFINITY, all->nearest[0], QUERIES, NULL));
  assert_ok(rg_closest_point(accel, points, 0.05f, all->nearest[1], QUERIES, NULL));
  assert_ok(rg_contains(accel, points, all->inside, QUERIES, NULL));
  assert_ok(rg_signed_distance(accel, points, all->distances, QUERIES, NULL));
  ask_regions(accel, points, all);
  return all;
}

#define assert_same(field)                                                                         \
  assert_memory_equal(&actual->field, &expected->field, sizeof actual->field)

void assert_alike(const rg_accel *accel, const rg_accel *brute, const test_mesh *target) {
  test_random random = {22};
  rg_ray rays[QUERIES];
  mixed_rays(rays, QUERIES, target, &random);
  assert_same_answers(accel, brute, rays, QUERIES, NULL);
  float *points = mixed_points(target, QUERIES, &random);
  answers *actual = ask(accel, rays, points), *expected = ask(brute, rays, points);
  assert_same(surfaces);
  assert_same(inside);
  assert_same(distances);
  assert_same(counts);
  assert_same(found);
  for (size_t i = 0; i < 2 * (size_t)QUERIES; i++) {
    assert_same(nearest[i % 2][i / 2].position);
    assert_same(nearest[i % 2][i / 2].primitive);
    assert_same(nearest[i % 2][i / 2].instance);
  }
  free(actual);
  free(expected);
  free(points);
}
