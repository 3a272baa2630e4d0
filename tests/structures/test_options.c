/* Each option of the classic structures is checked, and does what it says. */
#include "structures/classic.h"

static test_mesh soup(size_t count) {
  test_mesh mesh = {0};
  mesh_add_soup(&mesh, count, 0.01f, 0.1f, &(test_random){1});
  return mesh;
}

static void an_option_out_of_range_is_named(void **state) {
  (void)state;
  const struct {
    unsigned methods;
    rg_build_options options;
    const char *name;
  } cases[] = {
      {BINARY_BVHS | SPACE_TREES, {.leaf_size = 65537}, "leaf_size"},
      {METHOD(RG_BVH_SAH), {.buckets = 1}, "buckets"},
      {METHOD(RG_BVH_SAH), {.buckets = 257}, "buckets"},
      {SPACE_TREES, {.max_depth = 65}, "max_depth"},
      {METHOD(RG_OCTREE), {.max_depth = 25}, "max_depth"},
      {METHOD(RG_KDTREE), {.split_rule = (rg_split_rule)2}, "split_rule"},
      {METHOD(RG_BSP), {.candidates = 257}, "candidates"},
      {METHOD(RG_GRID), {.density = -1}, "density"},
      {METHOD(RG_GRID), {.density = NAN}, "density"},
      {METHOD(RG_GRID), {.density = 65537}, "density"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    FOR_EACH_METHOD(method, CLASSIC_METHODS) {
      rg_build_options options = cases[i].options;
      options.method = method;
      rg_accel *accel;
      if (cases[i].methods & METHOD(method))
        assert_fails(rg_build(&(rg_mesh){0}, &options, &accel), RG_ERROR_ARGUMENT, cases[i].name);
    }
  }
}

static void a_method_ignores_the_options_of_others(void **state) {
  (void)state;
  test_mesh mesh = soup(20);
  rg_free(build_with(&mesh, (rg_build_options){.method = RG_BVH_MEDIAN, .buckets = 1}));
  rg_free(build_with(&mesh, (rg_build_options){.method = RG_GRID, .max_depth = 1000}));
  mesh_free(&mesh);
}

static void binary_leaves_keep_their_size_where_centroids_coincide(void **state) {
  (void)state;
  test_mesh mesh = {0};
  add_copies(&mesh, 640);
  /* Halving gives leaves of 5, then of 2 and 3, then of 1. */
  const struct {
    rg_build_options options;
    size_t leaves;
  } cases[] = {{{.method = RG_BVH_MEDIAN}, 128},
               {{.method = RG_BVH_SAH}, 256},
               {{.method = RG_BVH_SAH, .leaf_size = 1}, 640},
               {{.method = RG_BVH_MEDIAN, .leaf_size = 640}, 1}};
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    rg_statistics statistics = statistics_of(&mesh, cases[i].options);
    assert_int_equal(statistics.leaves, cases[i].leaves);
    assert_int_equal(statistics.nodes, 2 * cases[i].leaves - 1);
    assert_int_equal(statistics.references, 640);
  }
  mesh_free(&mesh);
}

static void medians_balance_the_tree_and_part_the_triangles(void **state) {
  (void)state;
  /* Across zero and over many octaves, shuffled. Each box then holds a run of neighbours. */
  test_mesh mesh = {0};
  for (int i = 0; i < 256; i++) {
    float x = ldexpf(i & 1 ? 1 : -1, i / 2 - 100);
    mesh_add_triangle(&mesh, (float[]){x, 0, 0, x, 1e-3f, 0, x, 0, 1e-3f});
  }
  mesh_shuffle(&mesh, &(test_random){3});
  assert_int_equal(
      statistics_of(&mesh, (rg_build_options){.method = RG_BVH_MEDIAN, .leaf_size = 1}).depth, 8);
  rg_accel *accel = build_with(&mesh, (rg_build_options){.method = RG_BVH_MEDIAN, .leaf_size = 1});
  rg_ray between_two = make_ray(3, -1, 1e-4f, 0, 1, 0);
  rg_cost cost;
  assert_ok(rg_trace_cost(accel, &between_two, &cost, 1, NULL));
  assert_true(cost.steps <= 8 && cost.tests == 0);
  rg_free(accel);
  mesh_free(&mesh);
}

static void areas_beat_medians_and_midpoints_on_uneven_scenes(void **state) {
  (void)state;
  test_mesh mesh = {0};
  mesh_add_sphere(&mesh, 16, 0, NULL);
  mesh_add_box(&mesh, (rg_box){{-2, -2, -2}, {30, 20, 10}});
  double by_median = statistics_of(&mesh, (rg_build_options){.method = RG_BVH_MEDIAN}).sah_cost;
  double by_two = statistics_of(&mesh, (rg_build_options){RG_BVH_SAH, .buckets = 2}).sah_cost;
  double by_many = statistics_of(&mesh, (rg_build_options){RG_BVH_SAH, .buckets = 64}).sah_cost;
  assert_true(by_many < by_two && by_many < by_median);
  rg_build_options midpoints = {.method = RG_KDTREE, .split_rule = RG_SPLIT_MIDPOINT};
  assert_true(statistics_of(&mesh, (rg_build_options){.method = RG_KDTREE}).sah_cost <
              statistics_of(&mesh, midpoints).sah_cost);
  mesh_free(&mesh);
}

static void depth_and_leaf_size_end_the_division(void **state) {
  (void)state;
  test_mesh mesh = soup(1000);
  FOR_EACH_METHOD(method, SPACE_TREES) {
    for (unsigned depth = 1; depth < 4; depth++) {
      rg_build_options options = {.method = method, .leaf_size = 1, .max_depth = depth};
      assert_int_equal(statistics_of(&mesh, options).depth, depth);
    }
    assert_int_equal(statistics_of(&mesh, (rg_build_options){method, .leaf_size = 1000}).nodes, 1);
    assert_int_equal(statistics_of(&mesh, (rg_build_options){method, .leaf_size = 999}).depth, 1);
  }
  mesh_free(&mesh);
}

static void density_sets_the_number_of_cells(void **state) {
  (void)state;
  test_mesh mesh = soup(1000);
  const float densities[] = {1, 0, 200};
  for (size_t i = 0; i < COUNT_OF(densities); i++) {
    double wanted = densities[i] ? 1000 * densities[i] : 27000;
    size_t cells = statistics_of(&mesh, (rg_build_options){RG_GRID, .density = densities[i]}).nodes;
    assert_in_range(cells, 0.8 * wanted, wanted);
  }
  assert_int_equal(statistics_of(&mesh, (rg_build_options){RG_GRID, .density = 1e-9f}).nodes, 1);
  mesh_free(&mesh);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(an_option_out_of_range_is_named),
      cmocka_unit_test(a_method_ignores_the_options_of_others),
      cmocka_unit_test(binary_leaves_keep_their_size_where_centroids_coincide),
      cmocka_unit_test(medians_balance_the_tree_and_part_the_triangles),
      cmocka_unit_test(areas_beat_medians_and_midpoints_on_uneven_scenes),
      cmocka_unit_test(depth_and_leaf_size_end_the_division),
      cmocka_unit_test(density_sets_the_number_of_cells),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
