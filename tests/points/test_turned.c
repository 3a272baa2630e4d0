/* The wide BVH lays its boxes along the axes of a building, however that stands in the world. */
#include "alike.h"
#include "scenes.h"

#include <math.h>
#include <stdlib.h>

enum { SLATS = 150, RAYS = 1024 };

static const double tilt[12] = {2.0 / 3,  -1.0 / 3, 2.0 / 3,  0,       2.0 / 3, 2.0 / 3,
                                -1.0 / 3, 0,        -1.0 / 3, 2.0 / 3, 2.0 / 3, 0};

/* Long closed slats along each axis, within [-1, 1]^3. `transform` may be null. */
static test_mesh scaffold(const double *transform) {
  test_random random = {31};
  test_mesh mesh = {0};
  for (int i = 0; i < SLATS; i++) {
    rg_box slat;
    for (int k = 0; k < 3; k++) {
      slat.lo[k] = k == i % 3 ? -1 : random_between(&random, -1, 0.9f);
      slat.hi[k] = k == i % 3 ? 1 : slat.lo[k] + 0.03f;
    }
    mesh_add_box(&mesh, slat);
  }
  if (transform) mesh_transform(&mesh, transform);
  return mesh;
}

/* Of the same rays through the scaffold, wherever it stands. */
static double mean_steps(const rg_accel *accel, const double *transform) {
  static rg_ray rays[RAYS];
  static rg_cost costs[RAYS];
  test_random random = {32};
  for (size_t i = 0; i < RAYS; i++) {
    float ends[2][3];
    for (int end = 0; end < 2; end++) {
      random_direction(&random, ends[end]);
      if (transform) transform_point(transform, ends[end], ends[end]);
    }
    rays[i] = ray_through(ends[0], ends[1]);
  }
  assert_ok(rg_trace_cost(accel, rays, costs, RAYS, NULL));
  double steps = 0;
  for (size_t i = 0; i < RAYS; i++) steps += costs[i].steps;
  return steps / RAYS;
}

static void assert_as_quick_as_upright(void **state, const rg_accel *accel,
                                       const double *transform) {
  if (variant_options(state).quality == RG_QUALITY_FAST) return;
  test_mesh mesh = scaffold(NULL);
  rg_accel *upright = build_variant(state, &mesh);
  assert_true(mean_steps(accel, transform) < 1.3 * mean_steps(upright, NULL));
  rg_free(upright);
  mesh_free(&mesh);
}

/* Bundles from one point and to one point, at the seams of a triangle each, which go as beams. */
static void aim_bundles(const test_mesh *mesh, test_random *random, rg_ray rays[RAYS]) {
  test_mesh target = *mesh;
  target.triangle_count = 1;
  float eye[3], seam[3];
  for (size_t i = 0; i < RAYS; i++) {
    if (i % 64 == 0) {
      random_in_box(random, mesh_bounds(mesh), i % 256 ? 3 : 1000, eye);
      target.indices = mesh->indices + 3 * (size_t)random_below(random, mesh->triangle_count);
    }
    random_on_seam(random, &target, seam);
    rays[i] = i / 64 % 2 ? ray_through(seam, eye) : ray_through(eye, seam);
  }
}

static void assert_as_brute(const rg_accel *accel, const test_mesh *mesh) {
  static rg_ray rays[RAYS];
  test_random random = {33};
  rg_accel *brute = brute_of(mesh);
  assert_alike(accel, brute, mesh);
  aim_bundles(mesh, &random, rays);
  assert_true(assert_same_answers(accel, brute, rays, RAYS, NULL) > RAYS / 2);
  for (size_t i = 0; i < RAYS; i += 37) assert_same_answers(accel, brute, rays + i, 1, NULL);
  rg_info actual, expected;
  assert_ok(rg_get_info(accel, &actual));
  assert_ok(rg_get_info(brute, &expected));
  assert_memory_equal(&actual.bounds, &expected.bounds, sizeof actual.bounds);
  rg_free(brute);
}

static void any_size_and_place_answers_alike_and_as_quickly(void **state) {
  test_random random = {34};
  const double sizes[] = {1, 0x1p-48, 0x1p48, 1};
  for (size_t i = 0; i < COUNT_OF(sizes); i++) {
    double rows[3][4];
    random_rotation(&random, sizes[i], rows);
    for (int k = 0; k < 3; k++) rows[k][3] = i == 3 ? 300 * (k - 1) : 0;
    test_mesh mesh = scaffold(*rows);
    rg_accel *accel = build_variant(state, &mesh);
    assert_as_brute(accel, &mesh);
    assert_as_quick_as_upright(state, accel, *rows);
    rg_free(accel);
    mesh_free(&mesh);
  }
}

static void a_huge_slope_does_not_turn_what_stands_on_it(void **state) {
  test_mesh mesh = scaffold(NULL), ground = {0};
  mesh_add_box(&ground, (rg_box){{-1e4f, -1e4f, -9}, {1e4f, 1e4f, -8}});
  mesh_add_mesh(&mesh, &ground, tilt);
  rg_accel *accel = build_variant(state, &mesh);
  test_mesh plain = scaffold(NULL);
  rg_accel *alone = build_variant(state, &plain);
  assert_true(mean_steps(accel, NULL) < 1.3 * mean_steps(alone, NULL) + 6);
  rg_free(accel), rg_free(alone);
  mesh_free(&mesh), mesh_free(&plain), mesh_free(&ground);
}

static void turned_and_upright_instances_mix(void **state) {
  test_mesh meshes[] = {scaffold(tilt), scaffold(NULL)};
  rg_accel *tops[2];
  for (int i = 0; i < 2; i++) {
    const rg_build_options options =
        i ? (rg_build_options){.method = RG_BRUTE} : variant_options(state);
    const rg_mesh views[] = {mesh_view(meshes), mesh_view(meshes + 1)};
    rg_accel *turned, *upright;
    assert_ok(rg_build(views, &options, &turned));
    assert_ok(rg_build(views + 1, &options, &upright));
    const rg_instance instances[] = {
        {.accel = turned, .transform = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}},
        {.accel = upright, .transform = {{1, 0, 0, 0.5}, {0, 1, 0, 0}, {0, 0, 1, 0}}},
        {.accel = turned, .transform = {{0, 0.5, 0.2, 1}, {1, 0, 0, 0}, {0.3, 0, 2, -1}}}};
    assert_ok(rg_build_instances(instances, COUNT_OF(instances), &options, tops + i));
    rg_free(turned), rg_free(upright);
  }
  assert_alike(tops[0], tops[1], meshes);
  rg_free(tops[0]), rg_free(tops[1]);
  mesh_free(meshes), mesh_free(meshes + 1);
}

static void refits_and_files_keep_the_axes(void **state) {
  test_mesh mesh = scaffold(tilt);
  rg_accel *accel = build_variant(state, &mesh), *loaded;
  double moved[12];
  for (int i = 0; i < 12; i++) moved[i] = i % 4 == 3 ? 100 : 2 * tilt[i];
  mesh_scale(&mesh, 2, 100);
  rg_mesh view = mesh_view(&mesh);
  assert_ok(rg_refit(accel, &view, NULL));
  assert_as_brute(accel, &mesh);
  assert_ok(rg_save(accel, "turned.grove"));
  assert_ok(rg_load("turned.grove", &loaded));
  assert_as_brute(loaded, &mesh);
  assert_as_quick_as_upright(state, loaded, moved);

  mesh_transform(&mesh, tilt);
  assert_ok(rg_refit(loaded, &view, NULL));
  assert_as_brute(loaded, &mesh);
  rg_free(accel), rg_free(loaded);
  mesh_free(&mesh);
}

static void check_corner(void *edges, const double from[3], const double to[3], unsigned depth) {
  (void)to, (void)depth;
  ++*(int *)edges;
  for (int k = 0; k < 3; k++)
    assert_near(fabs(tilt[k] * from[0] + tilt[4 + k] * from[1] + tilt[8 + k] * from[2]), 1, 0.01);
}

static void the_outline_follows_the_building(void **state) {
  if (variant_options(state).quality == RG_QUALITY_FAST) return;
  test_mesh mesh = scaffold(tilt);
  rg_accel *accel = build_variant(state, &mesh);
  int edges = 0;
  assert_ok(rg_outline(accel, 0, check_corner, &edges));
  assert_int_equal(edges, 12);
  rg_free(accel);
  mesh_free(&mesh);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(any_size_and_place_answers_alike_and_as_quickly),
      cmocka_unit_test(a_huge_slope_does_not_turn_what_stands_on_it),
      cmocka_unit_test(turned_and_upright_instances_mix),
      cmocka_unit_test(refits_and_files_keep_the_axes),
      cmocka_unit_test(the_outline_follows_the_building)};
  return run_for_each(METHOD(RG_BVH), tests);
}
