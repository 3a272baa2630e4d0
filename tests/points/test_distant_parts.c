/* Point and region queries on doubles that lie far from the rest of the structure. */
#include "support/distant.h"
#include "support/testing.h"

#include <math.h>

enum { POINTS = 500, LISTED = 8 };

typedef struct {
  double xyz[POINTS][3];
  rg_nearest nearest[POINTS];
  bool inside[POINTS];
  rg_primitive_id found[2][POINTS][LISTED];
  uint32_t counts[2][POINTS];
} answers;

static void ask(const rg_accel *accel, float points[POINTS][3], const double offset[3],
                answers *got) {
  rg_box_f64 boxes[POINTS];
  rg_sphere balls[POINTS];
  for (size_t i = 0; i < POINTS; i++) {
    balls[i].radius = 0.046875;
    for (int k = 0; k < 3; k++) {
      double at = got->xyz[i][k] = balls[i].center[k] = offset[k] + points[i][k];
      boxes[i].lo[k] = at - balls[i].radius;
      boxes[i].hi[k] = at + balls[i].radius;
    }
  }
  assert_ok(rg_closest_point_f64(accel, *got->xyz, INFINITY, got->nearest, POINTS, NULL));
  assert_ok(rg_contains_f64(accel, *got->xyz, got->inside, POINTS, NULL));
  assert_ok(rg_overlap_boxes(accel, boxes, *got->found[0], LISTED, got->counts[0], POINTS, NULL));
  assert_ok(rg_overlap_spheres(accel, balls, *got->found[1], LISTED, got->counts[1], POINTS, NULL));
}

/* Returns for how many points the inside tests differ. */
static size_t compare(const answers *actual, const answers *expected, const double offset[3]) {
  size_t differing = 0, inside = 0;
  for (size_t i = 0; i < POINTS; i++) {
    assert_int_equal(actual->nearest[i].primitive, expected->nearest[i].primitive);
    assert_near(actual->nearest[i].distance, expected->nearest[i].distance, 0);
    for (int k = 0; k < 3; k++)
      assert_near(actual->nearest[i].position[k] - offset[k], expected->nearest[i].position[k],
                  1e-8);
    differing += actual->inside[i] != expected->inside[i];
    inside += expected->inside[i];
  }
  assert_in_range(inside, POINTS / 8, POINTS - POINTS / 8);
  assert_memory_equal(actual->counts, expected->counts, sizeof actual->counts);
  assert_memory_equal(actual->found, expected->found, sizeof actual->found);
  return differing;
}

static void check_layout(void **state, unsigned layout, size_t missing, size_t may_differ) {
  static answers actual, expected;
  test_random random = {layout};
  test_mesh part = {0};
  mesh_add_sphere(&part, 5, 0.1f, &random);
  mesh_scale(&part, layout == 1 ? 20 : 1, 0);
  part.triangle_count -= missing;
  distant_twins twins = make_twins(&part, layout);
  float points[POINTS][3], step[3];
  for (size_t i = 0; i < POINTS; i++) {
    random_on_seam(&random, &part, points[i]);
    random_point(&random, i % 2 ? 0.03f : 0.5f, step);
    for (int k = 0; k < 3; k++) points[i][k] = on_lattice(points[i][k] + step[k]);
  }
  rg_build_options options = variant_options(state);
  rg_accel *near = build_brute(&twins.near), *far[2];
  assert_ok(rg_build(&twins.far, &options, far));
  rg_instance instance = {far[0], {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, 0};
  assert_ok(rg_build_instances(&instance, 1, &options, far + 1));
  ask(near, points, (double[3]){0}, &expected);
  for (size_t i = 0; i < COUNT_OF(far); i++) {
    ask(far[i], points, twins.offset, &actual);
    assert_in_range(compare(&actual, &expected, twins.offset), 0, may_differ);
    rg_free(far[i]);
  }
  rg_free(near);
  free_twins(&twins);
  mesh_free(&part);
}

static void a_distant_solid_answers_as_a_near_one(void **state) {
  for (unsigned layout = 0; layout < DISTANT_LAYOUTS; layout++) check_layout(state, layout, 0, 0);
}

/* The winding number is approximate, so a point on the film over the hole may go either way. */
static void so_does_one_with_a_hole(void **state) {
  for (unsigned layout = 0; layout < DISTANT_LAYOUTS; layout++) check_layout(state, layout, 30, 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_distant_solid_answers_as_a_near_one),
                                     cmocka_unit_test(so_does_one_with_a_hole)};
  return run_for_each(METHOD(RG_BVH) | METHOD(RG_BRUTE), tests);
}
