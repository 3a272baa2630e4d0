/* Closest points. */
#include "reference.h"
#include "scenes.h"

#include <math.h>
#include <stdlib.h>

enum { POINTS = 1100, CHECKED = 48 };

static rg_nearest nearest_to(const rg_accel *accel, double x, double y, double z, float radius) {
  rg_nearest nearest;
  assert_ok(rg_closest_point_f64(accel, (double[]){x, y, z}, radius, &nearest, 1, NULL));
  return nearest;
}

static void assert_same(const rg_nearest *a, const rg_nearest *b) {
  assert_int_equal(a->primitive, b->primitive);
  assert_memory_equal(a, b, offsetof(rg_nearest, instance) + sizeof a->instance);
}

/* In one threaded batch and singly. Returns the answers, until the next call. */
static const rg_nearest *assert_agree(const rg_accel *accel, const rg_accel *brute,
                                      const float *points, float radius) {
  static rg_nearest actual[POINTS], expected[POINTS];
  assert_ok(
      rg_closest_point(accel, points, radius, actual, POINTS, &(rg_query_options){.threads = 2}));
  assert_ok(
      rg_closest_point(brute, points, radius, expected, POINTS, &(rg_query_options){.threads = 1}));
  for (size_t i = 0; i < POINTS; i++) {
    assert_same(actual + i, expected + i);
    if (i % 5) continue;
    rg_nearest alone =
        nearest_to(accel, points[3 * i], points[3 * i + 1], points[3 * i + 2], radius);
    assert_same(&alone, expected + i);
  }
  return actual;
}

static void assert_right(const test_mesh *mesh, size_t triangle, const float point[3],
                         const rg_nearest *nearest, double tolerance) {
  double distance = reference_mesh_distance(mesh, point), length2 = 0;
  assert_near(nearest->distance, distance, 1e-7 * distance + tolerance);
  for (int k = 0; k < 3; k++) {
    double a = mesh_corner(mesh, triangle, 0)[k], b = mesh_corner(mesh, triangle, 1)[k] - a;
    double c = mesh_corner(mesh, triangle, 2)[k] - a;
    assert_near(nearest->position[k], a + nearest->u * b + nearest->v * c,
                2e-7 * (fabs(b) + fabs(c)) + 1e-14 * distance + tolerance);
    length2 += pow(nearest->position[k] - point[k], 2);
  }
  assert_near(sqrt(length2), distance, 1e-12 * distance + tolerance);
}

static void meshes_match_brute_force_and_long_double(void **state) {
  test_random random = {5};
  for (unsigned number = 0; number < AWKWARD_MESHES; number++) {
    test_mesh mesh = awkward_mesh(number, &random);
    rg_accel *accel = build_variant(state, &mesh), *brute = brute_of(&mesh);
    float *points = mixed_points(&mesh, POINTS, &random);
    const rg_nearest *nearest = assert_agree(accel, brute, points, INFINITY);
    double size = mesh_bounds(&mesh).hi[0] - mesh_bounds(&mesh).lo[0];
    if (number == 6) mesh.triangle_count--;
    for (size_t i = 0; i < CHECKED; i++)
      assert_right(&mesh, nearest[i].primitive, points + 3 * i, nearest + i,
                   size * (number == 7 ? 1e-7 : 1e-12));
    float radius = nearest[2].distance;
    nearest = assert_agree(accel, brute, points, radius);
    assert_near(nearest[2].distance, radius, 0);
    free(points);
    rg_free(accel);
    rg_free(brute);
    mesh_free(&mesh);
  }
}

static void instances_are_measured_in_the_world(void **state) {
  test_random random = {6};
  test_mesh part = {0}, flat = {0};
  mesh_add_sphere(&part, 3, 0.3f, &random);
  rg_build_options options = variant_options(state);
  rg_accel *accel = build_scattered(&options, &part, &flat);
  rg_accel *brute = build_scattered(&(rg_build_options){.method = RG_BRUTE}, &part, NULL);
  float *points = mixed_points(&flat, POINTS, &random);
  const rg_nearest *nearest = assert_agree(accel, brute, points, INFINITY);
  for (size_t i = 0; i < CHECKED; i++)
    assert_right(&flat, nearest[i].instance * part.triangle_count + nearest[i].primitive,
                 points + 3 * i, nearest + i, 1e-6);
  free(points);
  rg_free(accel);
  rg_free(brute);
  mesh_free(&part);
  mesh_free(&flat);
}

static void spheres_may_be_stretched(void **state) {
  rg_build_options options = variant_options(state);
  const rg_sphere spheres[] = {{{0, 0, 0}, 1}, {{100, 0, 0}, 2}, {{0, 0, 0}, NAN}};
  rg_accel *balls, *top;
  assert_ok(rg_build_spheres(spheres, 3, &options, &balls));
  rg_nearest nearest = nearest_to(balls, 103, 4, 0, INFINITY);
  assert_int_equal(nearest.primitive, 1);
  assert_near(nearest.distance, 3, 0);
  assert_near(nearest.position[1], 1.6, 1e-14);
  assert_near(nearest_to(balls, 0, 0, 0, INFINITY).distance, 1, 0);

  /* Semi-axes 5, 3 and 4 along x, y and z, in a turned frame. */
  rg_instance instance = {.accel = balls, .transform = {{3, 4, 0}, {-2.4, 1.8, 0}, {0, 0, 4}}};
  assert_ok(rg_build_instances(&instance, 1, &options, &top));
  assert_near(nearest_to(top, 0, 0, 0, INFINITY).distance, 3, 1e-6);
  assert_near(nearest_to(top, 2, 0, 0, INFINITY).distance, 3 * sqrt(0.75), 1e-6);
  test_random random = {2};
  for (int i = 0; i < 100; i++) {
    float unit[3];
    random_direction(&random, unit);
    double normal[3] = {unit[0] / 5.0, unit[1] / 3.0, unit[2] / 4.0},
           height = random_between(&random, -1.5f, 9);
    double step =
        height / sqrt(normal[0] * normal[0] + normal[1] * normal[1] + normal[2] * normal[2]);
    nearest = nearest_to(top, 5 * unit[0] + step * normal[0], 3 * unit[1] + step * normal[1],
                         4 * unit[2] + step * normal[2], INFINITY);
    assert_near(nearest.distance, fabs(height), 1e-5);
    assert_near(nearest.position[0], 5 * unit[0], 1e-4);
  }
  rg_free(top);
  rg_free(balls);
}

static void a_triangle_without_area_is_its_edges(void **state) {
  test_mesh mesh = {0};
  mesh_add_triangle(&mesh, (float[]){0, 0, 0, 2, 0, 0, 5, 0, 0});
  mesh_add_triangle(&mesh, (float[]){9, 9, 9, 9, 9, 9, 9, 9, 9});
  rg_accel *accel = build_variant(state, &mesh);
  rg_nearest nearest = nearest_to(accel, 3, 4, 0, 4);
  assert_near(nearest.distance, 4, 0);
  assert_near(nearest.position[0], 3, 1e-15);
  assert_near(2 * nearest.u + 5 * nearest.v, 3, 1e-6);
  assert_near(nearest_to(accel, 9, 9, 11, INFINITY).distance, 2, 0);
  nearest = nearest_to(accel, 3, 4, 0, 3.999f);
  assert_true(nearest.primitive == RG_MISS && nearest.instance == RG_MISS);
  assert_true(nearest.distance == INFINITY && isnan(nearest.position[0]));
  rg_free(accel);
  mesh_free(&mesh);
}

static void ties_go_to_the_lowest_index(void **state) {
  test_random random = {8};
  test_mesh mesh = {0};
  mesh_add_sphere(&mesh, 6, 0, NULL);
  mesh_shuffle(&mesh, &random);
  rg_accel *accel = build_variant(state, &mesh);
  for (size_t i = 0; i < 3 * mesh.triangle_count; i++) {
    const float *corner = mesh_corner(&mesh, i / 3, i % 3);
    assert_true(nearest_to(accel, 1.7 * corner[0], 1.7 * corner[1], 1.7 * corner[2], 1).primitive <=
                i / 3);
  }
  rg_free(accel);
  /* So many that the stack and the list of waiting clusters overflow. */
  mesh.triangle_count = 1;
  for (int i = 0; i < 20000; i++)
    mesh_add_face(&mesh, mesh.indices[0], mesh.indices[1], mesh.indices[2]);
  accel = build_variant(state, &mesh);
  rg_nearest nearest[8];
  assert_ok(rg_closest_point(accel, mesh.vertices, INFINITY, nearest, 8, NULL));
  for (int i = 0; i < 8; i++) assert_int_equal(nearest[i].primitive, 0);
  rg_free(accel);
  mesh_free(&mesh);
}

static void map_coordinates_keep_their_centimetres(void **state) {
  const double north = 5400000.3, wall[] = {0, north, 0, 9, north, 0, 0, north, 9};
  rg_build_options options = variant_options(state);
  rg_accel *accel;
  assert_ok(rg_build(&(rg_mesh){.vertices_f64 = wall, .vertex_count = 3, .triangle_count = 1},
                     &options, &accel));
  rg_nearest nearest = nearest_to(accel, 1, north + 0.02, 1, INFINITY);
  assert_near(nearest.distance, 0.02, 1e-7);
  assert_near(nearest.position[1], north, 1e-7);
  rg_free(accel);
}

static void bad_input_finds_nothing_or_is_refused(void **state) {
  test_mesh mesh = {0};
  rg_accel *empty = build_variant(state, &mesh), *other;
  assert_int_equal(nearest_to(empty, 0, 0, 0, INFINITY).primitive, RG_MISS);
  mesh_add_sphere(&mesh, 4, 0, NULL);
  rg_accel *accel = build_variant(state, &mesh);
  const float points[] = {NAN, 0, 0, 2, 0, 0, 0, INFINITY, 0, 0, 0, 3e38f, 0, 3, 0, 0, NAN, 0};
  rg_nearest nearest[6];
  bool inside[6];
  assert_ok(rg_closest_point(accel, points, INFINITY, nearest, 6, NULL));
  assert_ok(rg_contains(accel, points, inside, 6, NULL));
  for (int i = 0; i < 6; i++)
    assert_true(!inside[i] && nearest[i].distance == (i == 1 ? 1 : i == 4 ? 2 : INFINITY));
  assert_ok(rg_closest_point(accel, NULL, 1, NULL, 0, NULL));
  assert_fails(rg_closest_point(accel, NULL, 1, nearest, 1, NULL), RG_ERROR_ARGUMENT, "null");
  assert_fails(rg_closest_point(accel, points, NAN, nearest, 1, NULL), RG_ERROR_ARGUMENT, "radius");
  rg_mesh view = mesh_view(&mesh);
  assert_ok(rg_build(&view, &(rg_build_options){.method = RG_KDTREE}, &other));
  assert_fails(rg_contains(other, points, inside, 1, NULL), RG_ERROR_UNSUPPORTED, "kdtree");
  rg_free(other);
  rg_free(empty);
  rg_free(accel);
  mesh_free(&mesh);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(meshes_match_brute_force_and_long_double),
      cmocka_unit_test(instances_are_measured_in_the_world),
      cmocka_unit_test(spheres_may_be_stretched),
      cmocka_unit_test(a_triangle_without_area_is_its_edges),
      cmocka_unit_test(ties_go_to_the_lowest_index),
      cmocka_unit_test(map_coordinates_keep_their_centimetres),
      cmocka_unit_test(bad_input_finds_nothing_or_is_refused),
  };
  return run_for_each(POINT_METHODS, tests);
}
