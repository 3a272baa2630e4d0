/* The primitives that touch boxes and spheres. */
#include "reference.h"
#include "scenes.h"

#include <math.h>
#include <stdlib.h>

enum { REGIONS = 300, CHECKED = 24, MOST = 512 };

typedef struct {
  rg_primitive_id found[REGIONS][MOST];
  uint32_t counts[REGIONS];
} answers;

/* Boxes, or the spheres in them. */
static void ask(const rg_accel *accel, const rg_box_f64 *boxes, const rg_sphere *spheres,
                uint32_t most, answers *result) {
  const rg_query_options two = {.threads = 2};
  rg_primitive_id *found = most ? result->found[0] : NULL;
  assert_ok(boxes ? rg_overlap_boxes(accel, boxes, found, most, result->counts, REGIONS, &two)
                  : rg_overlap_spheres(accel, spheres, found, most, result->counts, REGIONS, &two));
}

/* `flat` has `each` triangles for each instance. Frees both structures. */
static void assert_finds_all(rg_accel *accel, rg_accel *brute, const test_mesh *flat, size_t each,
                             double size, double tolerance) {
  test_random random = {3};
  static answers actual, expected;
  rg_box_f64 boxes[REGIONS];
  rg_sphere spheres[REGIONS];
  float *points = mixed_points(flat, REGIONS, &random);
  for (size_t i = 0; i < REGIONS; i++) {
    spheres[i].radius = i % 7 ? size * ldexp(0.3, -(int)random_below(&random, 8)) : 0;
    for (size_t k = 0; k < 3; k++) {
      double center = spheres[i].center[k] = points[3 * i + k];
      boxes[i].lo[k] = center - spheres[i].radius * random_between(&random, 0, 1);
      boxes[i].hi[k] = center + spheres[i].radius;
    }
  }
  for (int of_boxes = 0; of_boxes < 2; of_boxes++) {
    ask(brute, of_boxes ? boxes : NULL, spheres, MOST, &expected);
    ask(accel, of_boxes ? boxes : NULL, spheres, 0, &actual);
    assert_memory_equal(actual.counts, expected.counts, sizeof actual.counts);
    ask(accel, of_boxes ? boxes : NULL, spheres, MOST, &actual);
    assert_memory_equal(&actual, &expected, sizeof actual);
    for (size_t i = 0; i < CHECKED; i++) {
      const rg_primitive_id *next = actual.found[i], *end = next + MOST;
      for (size_t j = 0; j < flat->triangle_count && next < end; j++) {
        bool listed = next->primitive != RG_MISS && next->instance * each + next->primitive == j;
        double margin = listed ? tolerance : -tolerance;
        next += listed;
        if (spheres[i].radius + margin < 0) continue;
        assert_int_equal(listed, of_boxes ? reference_touches(flat, j, boxes + i, margin)
                                          : reference_distance(flat, j, points + 3 * i) <=
                                                spheres[i].radius + margin);
      }
      if (next < end) assert_int_equal(next - actual.found[i], actual.counts[i]);
    }
  }
  free(points);
  rg_free(accel);
  rg_free(brute);
}

static void meshes_match_brute_force_and_long_double(void **state) {
  test_random random = {5};
  for (unsigned number = 0; number < AWKWARD_MESHES; number++) {
    test_mesh mesh = awkward_mesh(number, &random);
    rg_accel *accel = build_variant(state, &mesh), *brute = brute_of(&mesh);
    if (number == 6) mesh.triangle_count--;
    double size = number == 6 ? 3 : mesh_bounds(&mesh).hi[0] - mesh_bounds(&mesh).lo[0];
    assert_finds_all(accel, brute, &mesh, 0, size, 1e-7 * size);
    mesh_free(&mesh);
  }
}

static void instances_are_met_in_the_world(void **state) {
  test_mesh part = {0}, flat = {0};
  mesh_add_sphere(&part, 2, 0, NULL);
  rg_build_options options = variant_options(state);
  rg_accel *accel = build_scattered(&options, &part, &flat);
  assert_finds_all(accel, build_scattered(&(rg_build_options){.method = RG_BRUTE}, &part, NULL),
                   &flat, part.triangle_count, 6, 2e-6);
  mesh_free(&part);
  mesh_free(&flat);
}

static uint32_t count_in_box(const rg_accel *accel, rg_box_f64 box) {
  uint32_t count;
  assert_ok(rg_overlap_boxes(accel, &box, NULL, 0, &count, 1, NULL));
  return count;
}

static uint32_t count_in_sphere(const rg_accel *accel, rg_sphere sphere) {
  uint32_t count;
  assert_ok(rg_overlap_spheres(accel, &sphere, NULL, 0, &count, 1, NULL));
  return count;
}

static void touching_counts_and_regions_may_be_endless(void **state) {
  test_mesh mesh = {0};
  mesh_add_triangle(&mesh, (float[]){3, 0, 0, 0, 3, 0, 0, 0, 3});
  rg_accel *accel = build_variant(state, &mesh);
  const double far = INFINITY;
  assert_int_equal(count_in_box(accel, (rg_box_f64){{0, 0, 0}, {1, 1, 1}}), 1);
  assert_int_equal(count_in_box(accel, (rg_box_f64){{-far, -far, -far}, {1, 1, 1 - 1e-12}}), 0);
  assert_int_equal(count_in_box(accel, (rg_box_f64){{-far, -far, -far}, {far, far, far}}), 1);
  assert_int_equal(count_in_box(accel, (rg_box_f64){{2, 0, 0}, {1, 9, 9}}), 0);
  assert_int_equal(count_in_box(accel, (rg_box_f64){{NAN, 0, 0}, {9, 9, 9}}), 0);
  assert_int_equal(count_in_sphere(accel, (rg_sphere){{5, 0, 0}, 2}), 1);
  assert_int_equal(count_in_sphere(accel, (rg_sphere){{5, 0, 0}, 2 - 1e-12}), 0);
  assert_int_equal(count_in_sphere(accel, (rg_sphere){{5, 0, 0}, far}), 1);
  assert_int_equal(count_in_sphere(accel, (rg_sphere){{3, 0, 0}, -1}), 0);
  rg_free(accel);
  mesh_free(&mesh);
}

static void balls_are_solid(void **state) {
  rg_build_options options = variant_options(state);
  rg_accel *balls, *top;
  assert_ok(rg_build_spheres((rg_sphere[]){{{0, 0, 0}, 5}, {{50, 0, 0}, 1}}, 2, &options, &balls));
  assert_int_equal(count_in_sphere(balls, (rg_sphere){{1, 0, 0}, 1}), 1);
  assert_int_equal(count_in_sphere(balls, (rg_sphere){{27, 0, 0}, 22}), 2);
  assert_int_equal(count_in_box(balls, (rg_box_f64){{3, 4, 0}, {9, 9, 9}}), 1);
  assert_int_equal(count_in_box(balls, (rg_box_f64){{3, 4, 0.1}, {9, 9, 9}}), 0);
  rg_instance instance = {.accel = balls, .transform = {{2, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  assert_ok(rg_build_instances(&instance, 1, &options, &top));
  assert_int_equal(count_in_box(top, (rg_box_f64){{5.9, 4, 0}, {INFINITY, 9, 9}}), 1);
  assert_int_equal(count_in_box(top, (rg_box_f64){{6.1, 4, 0}, {INFINITY, 9, 9}}), 0);
  assert_int_equal(count_in_box(top, (rg_box_f64){{1, 1, 1}, {2, 2, 2}}), 1);
  assert_int_equal(count_in_sphere(top, (rg_sphere){{0, 7, 0}, 1.9}), 0);
  assert_int_equal(count_in_sphere(top, (rg_sphere){{12, 0, 0}, 2.1}), 1);
  rg_free(top);
  rg_free(balls);
}

static void short_lists_keep_the_lowest_and_any_allocation_may_fail(void **state) {
  test_random random = {2};
  test_mesh mesh = {0};
  mesh_add_soup(&mesh, 3000, 0.01f, 0.1f, &random);
  counting_allocator counter;
  start_counting(&counter, 0);
  rg_build_options options = variant_options(state);
  options.allocator = &counter.allocator;
  rg_mesh view = mesh_view(&mesh);
  rg_accel *accel;
  assert_ok(rg_build(&view, &options, &accel));
  rg_primitive_id found[3];
  uint32_t count;
  rg_status status = RG_ERROR_MEMORY;
  for (size_t failing = 1; status != RG_OK; failing++) {
    counter.failing_call = counter.calls + failing;
    status = rg_overlap_spheres(accel, &(rg_sphere){.radius = 9}, found, 3, &count, 1, NULL);
    assert_int_equal(status, counter.calls < counter.failing_call ? RG_OK : RG_ERROR_MEMORY);
    assert_int_equal(counter.live_bytes, rg_memory_bytes(accel));
  }
  assert_int_equal(count, 3000);
  for (uint32_t i = 0; i < 3; i++) assert_int_equal(found[i].primitive, i);
  rg_free(accel);
  mesh_free(&mesh);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(meshes_match_brute_force_and_long_double),
      cmocka_unit_test(instances_are_met_in_the_world),
      cmocka_unit_test(touching_counts_and_regions_may_be_endless),
      cmocka_unit_test(balls_are_solid),
      cmocka_unit_test(short_lists_keep_the_lowest_and_any_allocation_may_fail),
  };
  return run_for_each(POINT_METHODS, tests);
}
