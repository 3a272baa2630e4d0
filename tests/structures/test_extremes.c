/* The classic structures give the bits of brute force with any options, with cells as fine as
 * floats allow, and when they are built in pieces. */
#include "structures/classic.h"

static rg_build_options random_options(rg_method method, test_random *random) {
  return (rg_build_options){.method = method,
                            .leaf_size = 1 + random_below(random, 3) * random_below(random, 12),
                            .max_depth = random_below(random, 2) * (method == RG_OCTREE ? 24 : 64),
                            .buckets = 2U << random_below(random, 8),
                            .split_rule = (rg_split_rule)random_below(random, 2),
                            .candidates = 1 + random_below(random, 16),
                            .density = ldexpf(1, (int)random_below(random, 10) - 3)};
}

/* Corners on a lattice put triangles in the planes that structures choose, and rays along them. */
static void add_lattice_soup(test_mesh *mesh, test_random *random) {
  for (int i = 0; i < 40; i++) {
    float corners[9];
    for (int k = 0; k < 9; k++)
      corners[k] = k < 3 ? (float)random_below(random, 9) - 4
                         : corners[k % 3] + (float)random_below(random, 3) - 1;
    mesh_add_triangle(mesh, corners);
  }
}

static test_mesh random_mesh(unsigned kind, test_random *random) {
  test_mesh mesh = {0};
  if (kind == 0) add_lattice_soup(&mesh, random);
  if (kind == 1) mesh_add_sphere(&mesh, 2, 0.2f, random);
  if (kind == 2) mesh_add_soup(&mesh, 40, 1e-6f, 1, random);
  for (int i = 0; kind == 3 && i < 4; i++) {
    float k = ldexpf(1, (int)random_below(random, 24) - 12);
    mesh_add_box(&mesh, (rg_box){{-k, 0, -k}, {k, (float)i * k, k}});
  }
  double turn[3][4];
  random_rotation(random, 1, turn);
  if (random_below(random, 2)) mesh_transform(&mesh, turn[0]);
  double scale = ldexp(1, (int)random_below(random, 61) - 40);
  mesh_scale(&mesh, scale, random_below(random, 2) * ldexp(scale, (int)random_below(random, 22)));
  return mesh;
}

static void any_options_give_the_same_answers(void **state) {
  enum { SEEDS = 24, RAYS = 200 };
  for (unsigned seed = 0; seed < SEEDS; seed++) {
    test_random random = {seed + 1000 * (uint64_t)*rg_isa_name()};
    test_mesh mesh = random_mesh(seed % 4, &random);
    rg_ray rays[RAYS];
    mixed_rays(rays, RAYS, &mesh, &random);
    rg_accel *accel = build_with(&mesh, random_options(variant_options(state).method, &random));
    rg_mesh view = mesh_view(&mesh);
    rg_accel *brute = build_brute(&view);
    /* With one rounded t as its whole range, a ray cannot find its hit in the next cell. */
    for (size_t i = 0; i < RAYS; i += 2) {
      rg_hit hit = closest_hit(brute, rays[i]);
      if (hit.primitive != RG_MISS) rays[i].tmin = rays[i].tmax = hit.t;
    }
    assert_same_answers(accel, brute, rays, RAYS, NULL);
    rg_free(accel), rg_free(brute);
    mesh_free(&mesh);
  }
}

static void the_deepest_trees_fit_the_stack(void **state) {
  /* Each corner is nearer the origin than the last. A ray from there meets every level. */
  test_mesh mesh = {0};
  for (int i = 0; i < 100; i++) {
    for (int axis = 0; axis < 3; axis++) {
      float corners[9] = {0}, x = ldexpf(1, 50 - i);
      for (int k = 0; k < 9; k++) corners[k] = k % 3 == axis ? x : k / 3 == k % 3 ? x / 4 : 0;
      mesh_add_triangle(&mesh, corners);
    }
  }
  rg_build_options options = variant_options(state);
  options.leaf_size = 1;
  options.buckets = 2;
  options.max_depth = options.method == RG_OCTREE ? 24 : 64;
  rg_accel *accel = build_with(&mesh, options);
  rg_ray rays[27];
  for (int i = 0; i < 27; i++) {
    const int steps[3] = {i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1};
    rays[i] = make_ray(0, 0, 0, (float)steps[0], (float)steps[1], (float)steps[2]);
  }
  assert_true(assert_matches_brute(accel, &mesh, rays, 27) > 0);
  rg_free(accel);
  mesh_free(&mesh);
}

static test_mesh mesh_of_several_pieces(void) {
  test_mesh mesh = {0};
  mesh_add_sphere(&mesh, 66, 0.005f, &(test_random){1});
  mesh_add_box(&mesh, (rg_box){{-2, -2, -1}, {2, 2, 2}});
  return mesh;
}

static void pieces_join_alike_on_any_threads(void **state) {
  (void)state;
  enum { RAYS = 100 };
  test_mesh mesh = mesh_of_several_pieces();
  rg_ray rays[RAYS];
  mixed_rays(rays, RAYS, &mesh, &(test_random){2});
  FOR_EACH_METHOD(method, CLASSIC_METHODS) {
    rg_cost costs[2][RAYS];
    size_t bytes[2];
    for (unsigned i = 0; i < 2; i++) {
      rg_build_options options = {method, .threads = 1 + 4 * i, .candidates = 3, .density = 2};
      rg_accel *accel = build_with(&mesh, options);
      assert_ok(rg_trace_cost(accel, rays, costs[i], RAYS, NULL));
      bytes[i] = rg_memory_bytes(accel);
      if (i) assert_matches_brute(accel, &mesh, rays, RAYS);
      rg_free(accel);
    }
    assert_int_equal(bytes[0], bytes[1]);
    assert_memory_equal(costs[0], costs[1], sizeof *costs);
  }
  mesh_free(&mesh);
}

static void a_failed_allocation_among_pieces_leaks_nothing(void **state) {
  (void)state;
  test_mesh mesh = mesh_of_several_pieces();
  rg_mesh view = mesh_view(&mesh);
  FOR_EACH_METHOD(method, METHOD(RG_BVH_MEDIAN) | METHOD(RG_OCTREE)) {
    rg_status status = RG_ERROR_MEMORY;
    for (size_t failing = 1; status == RG_ERROR_MEMORY; failing++) {
      counting_allocator counter;
      start_counting(&counter, failing);
      rg_build_options options = {method, .threads = 2, .allocator = &counter.allocator,
                                  .leaf_size = 4000};
      rg_accel *accel;
      status = rg_build(&view, &options, &accel);
      assert_int_equal(status, counter.calls < failing ? RG_OK : RG_ERROR_MEMORY);
      rg_free(accel);
      assert_int_equal(counter.live_blocks, 0);
    }
  }
  mesh_free(&mesh);
}

int main(void) {
  const struct CMUnitTest for_each[] = {cmocka_unit_test(any_options_give_the_same_answers),
                                        cmocka_unit_test(the_deepest_trees_fit_the_stack)};
  const struct CMUnitTest once[] = {
      cmocka_unit_test(pieces_join_alike_on_any_threads),
      cmocka_unit_test(a_failed_allocation_among_pieces_leaks_nothing)};
  return run_for_each(CLASSIC_METHODS, for_each) + cmocka_run_group_tests(once, NULL, NULL);
}
