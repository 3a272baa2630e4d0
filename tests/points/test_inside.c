/* Inside tests and signed distances. */
#include "reference.h"
#include "scenes.h"

#include <math.h>
#include <stdlib.h>

enum { POINTS = 1100, CHECKED = 120 };

static float signed_distance(const rg_accel *accel, double x, double y, double z) {
  float distance;
  assert_ok(rg_signed_distance_f64(accel, (double[]){x, y, z}, &distance, 1, NULL));
  return distance;
}

static void flip(test_mesh *mesh, size_t triangle) {
  uint32_t *corners = mesh->indices + 3 * triangle, first = corners[0];
  corners[0] = corners[1];
  corners[1] = first;
}

/* `accel` must agree with `brute` everywhere, and with the winding number of `shape` wherever that
 * is clear. Frees both structures. */
static void assert_follows(rg_accel *accel, rg_accel *brute, const test_mesh *shape,
                           double margin) {
  test_random random = {4};
  float *points = mixed_points(shape, POINTS, &random);
  static float actual[POINTS], expected[POINTS];
  static bool inside[POINTS];
  assert_ok(rg_signed_distance(accel, points, actual, POINTS, &(rg_query_options){.threads = 2}));
  assert_ok(rg_signed_distance(brute, points, expected, POINTS, &(rg_query_options){.threads = 1}));
  assert_ok(rg_contains(accel, points, inside, POINTS, NULL));
  assert_memory_equal(actual, expected, sizeof actual);
  for (size_t i = 0; i < POINTS; i++) {
    if (fabsf(actual[i]) <= margin) continue;
    assert_int_equal(inside[i], actual[i] < 0);
    double winding = i < CHECKED ? fabs(reference_winding(shape, points + 3 * i)) : 0.5;
    if (fabs(winding - 0.5) > 0.005) assert_int_equal(inside[i], winding > 0.5);
  }
  free(points);
  rg_free(accel);
  rg_free(brute);
}

static void closed_meshes_may_be_wound_any_way(void **state) {
  test_random random = {1};
  const double scales[] = {1, 0x1p-50, 0x1p50};
  for (size_t way = 0; way < 3; way++) {
    test_mesh shape = {0}, mesh = {0};
    mesh_add_sphere(&shape, 7, 0.4f, &random);
    mesh_scale(&shape, scales[way], 0);
    mesh_add_mesh(&mesh, &shape, NULL);
    for (size_t i = 0; i < mesh.triangle_count; i++)
      if (way == 1 || (way == 2 && random_below(&random, 2))) flip(&mesh, i);
    mesh_shuffle(&mesh, &random);
    mesh_unshare(&mesh);
    assert_follows(build_variant(state, &mesh), brute_of(&mesh), &shape, 1e-13 * scales[way]);
    mesh_free(&shape);
    mesh_free(&mesh);
  }
}

static void open_meshes_follow_their_winding_number(void **state) {
  test_random random = {2};
  for (unsigned number = 0; number < 6; number++) {
    test_mesh mesh = awkward_mesh(number, &random);
    mesh_shuffle(&mesh, &random);
    if (number >= 2) mesh.triangle_count -= mesh.triangle_count / number;
    double size = mesh_bounds(&mesh).hi[0] - mesh_bounds(&mesh).lo[0];
    assert_follows(build_variant(state, &mesh), brute_of(&mesh), &mesh, 1e-9 * size);
    mesh_free(&mesh);
  }
}

/* Rays from lattice points run along faces, edges and the lids of holes. */
static void a_lattice_in_a_box_with_a_face_missing(void **state) {
  for (size_t missing = 0; missing <= 6; missing++) {
    test_mesh box = {0}, mesh = {0};
    mesh_add_box(&box, (rg_box){{0, 0, 0}, {2, 2, 2}});
    for (size_t i = 0; i < 12; i++) {
      float corners[9];
      int on_face = 0;
      for (size_t k = 0; k < 9; k++) corners[k] = mesh_corner(&box, i, k / 3)[k % 3];
      for (size_t k = missing / 2; missing < 6 && k < 9; k += 3)
        on_face += corners[k] == (missing % 2 ? 2 : 0);
      if (on_face < 3) mesh_add_triangle(&mesh, corners);
    }
    rg_accel *accel = build_variant(state, &mesh);
    for (int i = 0; i < 343; i++) {
      const int cell[3] = {i % 7, i / 7 % 7, i / 49};
      float point[3];
      for (int k = 0; k < 3; k++) point[k] = 0.5f * (float)(cell[k] - 1);
      float distance = signed_distance(accel, point[0], point[1], point[2]);
      double winding = reference_winding(&mesh, point);
      if (distance == 0)
        assert_false(signbit(distance));
      else if (fabs(winding - 0.5) > 1e-3)
        assert_int_equal(distance<0, winding> 0.5);
    }
    rg_free(accel);
    mesh_free(&box);
    mesh_free(&mesh);
  }
}

static void no_grazing_ray_or_normal_flips_a_sign(void **state) {
  test_mesh cube = {0}, corner = {0};
  mesh_add_box(&cube, (rg_box){{0, 0, 0}, {2, 2, 2}});
  rg_accel *accel = build_variant(state, &cube);
  assert_near(signed_distance(accel, -3, -3, -1), sqrtf(19), 0);
  assert_near(signed_distance(accel, 1, 1, 1), -1, 0);
  assert_near(signed_distance(accel, 2 - 0x1p-40, 1, 1), -0x1p-40, 0);
  assert_near(signed_distance(accel, 2 + 0x1p-40, 1, 1), 0x1p-40, 0);
  rg_free(accel);
  for (int i = 0; i < 4; i++)
    mesh_add_vertex(&corner, 3.0f * (i == 1), 3.0f * (i == 2), 3.0f * (i == 3));
  mesh_add_face(&corner, 0, 2, 1);
  mesh_add_face(&corner, 0, 1, 3);
  mesh_add_face(&corner, 0, 3, 2);
  mesh_add_face(&corner, 1, 2, 3);
  accel = build_variant(state, &corner);
  assert_near(signed_distance(accel, 4, -1, -1), sqrtf(3), 0);
  rg_free(accel);
  mesh_free(&cube);
  mesh_free(&corner);
}

static void overlaps_are_inside_and_cavities_are_not(void **state) {
  test_mesh mesh = {0};
  mesh_add_box(&mesh, (rg_box){{1, 1, 1}, {2, 2, 2}});
  for (size_t i = 0; i < 12; i++) flip(&mesh, i);
  mesh_add_box(&mesh, (rg_box){{0, 0, 0}, {5, 5, 5}});
  mesh_add_box(&mesh, (rg_box){{3, 3, 3}, {8, 8, 8}});
  rg_accel *accel = build_variant(state, &mesh);
  assert_near(signed_distance(accel, 1.5, 1.5, 1.5), 0.5, 0);
  assert_near(signed_distance(accel, 4, 4, 4), -1, 0);
  rg_free(accel);
  mesh_free(&mesh);
}

static void add_reverses(test_mesh *mesh) {
  for (size_t i = 0, count = mesh->triangle_count; i < count; i++)
    mesh_add_face(mesh, mesh->indices[3 * i], mesh->indices[3 * i + 2], mesh->indices[3 * i + 1]);
}

/* Returns how many points of a lattice in the unit ball are inside. Frees the mesh. */
static int count_inside_ball(void **state, test_mesh mesh) {
  rg_accel *accel = build_variant(state, &mesh);
  int inside = 0;
  for (int i = 0; i < 125; i++)
    inside += signed_distance(accel, 0.23 * (i % 5 - 2), 0.23 * (i % 25 - i % 5 - 10) / 5,
                              0.23 * (i - i % 25 - 50) / 25) < 0;
  assert_true(signed_distance(accel, 0.8, 0.8, 0.8) > 0);
  rg_free(accel);
  mesh_free(&mesh);
  return inside;
}

static void careless_exports_still_have_an_inside(void **state) {
  test_random random = {2};
  test_mesh two_sided = {0}, sheet = {0}, uneven = {0};
  mesh_add_sphere(&two_sided, 12, 0, NULL);
  mesh_add_mesh(&uneven, &two_sided, NULL);
  mesh_add_mesh(&sheet, &two_sided, NULL);
  add_reverses(&two_sided);
  assert_int_equal(count_inside_ball(state, two_sided), 125);
  sheet.triangle_count /= 2;
  add_reverses(&sheet);
  assert_int_equal(count_inside_ball(state, sheet), 0);
  uneven.triangle_count--;
  for (size_t i = 0; i < uneven.triangle_count; i++)
    if (random_below(&random, 2)) flip(&uneven, i);
  assert_in_range(count_inside_ball(state, uneven), 123, 125);
}

static void closed_instances_form_a_union(void **state) {
  test_random random = {3};
  test_mesh part = {0}, flat = {0};
  mesh_add_sphere(&part, 2, 0.3f, &random);
  rg_build_options options = variant_options(state);
  rg_accel *accel = build_scattered(&options, &part, &flat);
  for (size_t i = 0; i < flat.triangle_count; i++)
    if (i / part.triangle_count % 4 == 1) flip(&flat, i); /* the mirrored ones */
  assert_follows(accel, build_scattered(&(rg_build_options){.method = RG_BRUTE}, &part, NULL),
                 &flat, 1e-6);
  mesh_free(&part);
  mesh_free(&flat);
}

static rg_accel *build_from_tiles(const rg_build_options *options, const test_mesh *mesh) {
  enum { TILES = 50 };
  rg_instance tiles[TILES];
  for (size_t i = 0; i < TILES; i++) {
    rg_mesh view = mesh_view(mesh);
    view.triangle_count /= TILES;
    view.indices += 3 * i * view.triangle_count;
    rg_accel *tile;
    assert_ok(rg_build(&view, options, &tile));
    tiles[i] = (rg_instance){.accel = tile, .transform = {{-1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  }
  rg_accel *top;
  assert_ok(rg_build_instances(tiles, TILES, options, &top));
  for (size_t i = 0; i < TILES; i++) rg_free((rg_accel *)tiles[i].accel);
  return top;
}

static void open_instances_close_together(void **state) {
  test_mesh sphere = {0};
  mesh_add_sphere(&sphere, 5, 0, NULL);
  rg_build_options options = variant_options(state);
  assert_follows(build_from_tiles(&options, &sphere),
                 build_from_tiles(&(rg_build_options){.method = RG_BRUTE}, &sphere), &sphere, 1e-6);
  mesh_free(&sphere);
}

static void a_flattened_open_instance_holds_nothing(void **state) {
  test_mesh bowl = {0};
  mesh_add_sphere(&bowl, 3, 0, NULL);
  bowl.triangle_count--;
  rg_accel *part = build_variant(state, &bowl), *top;
  rg_build_options options = variant_options(state);
  for (int exponent = -30; exponent > -1000; exponent -= 45) {
    rg_instance instance = {part, {{1, 0, 0}, {0, 1, 0}, {0, 0, ldexp(1, exponent)}}, 0};
    assert_ok(rg_build_instances(&instance, 1, &options, &top));
    assert_near(signed_distance(top, 0.1, 0.2, 0x1p-26), 0x1p-26, 0x1p-29);
    rg_free(top);
  }
  rg_free(part);
  mesh_free(&bowl);
}

static void spheres_are_solid(void **state) {
  rg_build_options options = variant_options(state);
  rg_accel *balls, *top;
  assert_ok(rg_build_spheres((rg_sphere[]){{{0, 0, 0}, 1}, {{9, 0, 0}, 2}}, 2, &options, &balls));
  assert_near(signed_distance(balls, 9, 0.5, 0), -1.5, 0);
  assert_near(signed_distance(balls, 3, 0, 0), 2, 0);
  rg_instance instance = {.accel = balls, .transform = {{0, 2, 0}, {-2, 0, 0}, {0, 0, 2}}};
  assert_ok(rg_build_instances(&instance, 1, &options, &top));
  assert_near(signed_distance(top, 1, -18, 0), -3, 1e-6);
  assert_near(signed_distance(top, 0, -6, 0), 4, 1e-6);
  rg_free(top);
  rg_free(balls);
}

static void any_allocation_may_fail(void **state) {
  test_random random = {9};
  test_mesh part = {0};
  mesh_add_sphere(&part, 6, 0, NULL);
  mesh_shuffle(&part, &random);
  part.triangle_count -= 60;
  for (size_t failing = 1;; failing++) {
    counting_allocator counter;
    start_counting(&counter, 0);
    rg_build_options options = variant_options(state);
    options.allocator = &counter.allocator;
    rg_accel *accel = build_scattered(&options, &part, NULL);
    rg_instance instances[INSTANCE_COUNT + 1];
    assert_ok(rg_get_instances(accel, instances));
    const double center[] = {instances->transform[0][3], instances->transform[1][3],
                             instances->transform[2][3]};
    counter.failing_call = counter.calls + failing;
    bool inside;
    rg_status status = rg_contains_f64(accel, center, &inside, 1, NULL);
    assert_int_equal(status, counter.calls < counter.failing_call ? RG_OK : RG_ERROR_MEMORY);
    counter.failing_call = 0;
    assert_true(signed_distance(accel, center[0], center[1], center[2]) < 0);
    assert_int_equal(rg_memory_bytes(accel), counter.live_bytes);
    rg_free(accel);
    assert_int_equal(counter.live_blocks, 0);
    if (status == RG_OK) break;
  }
  mesh_free(&part);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(closed_meshes_may_be_wound_any_way),
      cmocka_unit_test(open_meshes_follow_their_winding_number),
      cmocka_unit_test(a_lattice_in_a_box_with_a_face_missing),
      cmocka_unit_test(no_grazing_ray_or_normal_flips_a_sign),
      cmocka_unit_test(overlaps_are_inside_and_cavities_are_not),
      cmocka_unit_test(careless_exports_still_have_an_inside),
      cmocka_unit_test(closed_instances_form_a_union),
      cmocka_unit_test(open_instances_close_together),
      cmocka_unit_test(a_flattened_open_instance_holds_nothing),
      cmocka_unit_test(spheres_are_solid),
      cmocka_unit_test(any_allocation_may_fail),
  };
  return run_for_each(POINT_METHODS, tests);
}
