/* Kinds of input that have broken other ray tracers. */
#include "rays/scenes.h"

static float sawtooth(unsigned x, unsigned y) { return (float)((3 * x + 5 * y) % 7); }

static void no_leak_through_a_height_field(void **state) {
  enum { SIDE = 31, RAYS = SIDE * SIDE };
  test_mesh mesh = {0};
  mesh_add_height_field(&mesh, 16, sawtooth);
  rg_accel *accel = build_variant(state, &mesh);
  rg_ray rays[RAYS];
  uint32_t counts[RAYS];
  for (unsigned i = 0; i < RAYS; i++) {
    unsigned column = i % SIDE + 1, row = i / SIDE + 1;
    rays[i] = make_ray((float)column / 2, (float)row / 2, 10, 0, 0, -1);
  }
  assert_int_equal(assert_matches_brute(accel, &mesh, rays, RAYS), RAYS);
  assert_ok(rg_count(accel, rays, counts, RAYS, NULL));
  for (unsigned i = 0; i < RAYS; i++) assert_int_equal(counts[i], 1);
  assert_near(closest_hit(accel, make_ray(3, 2, 10, 0, 0, -1)).t, 10 - sawtooth(3, 2), 1e-5);
  rg_free(accel);
  mesh_free(&mesh);
}

/* In the plane of a box's side, the slab test meets 0 * infinity. */
static void ray_down_the_side_of_a_box(void **state) {
  test_mesh mesh = {0};
  for (int i = -40; i < 40; i++) add_square(&mesh, 65538 + 2 * (float)i, 0, 0, 2);
  rg_accel *accel = build_variant(state, &mesh);
  for (int i = -39; i < 40; i++)
    assert_crosses_at(accel, make_ray(65538 + 2 * (float)i, 1, 5, 0, 0, -1), 5);
  rg_free(accel);
  mesh_free(&mesh);
}

static void the_sign_of_zero_changes_nothing(void **state) {
  test_random random = {1};
  test_mesh mesh = random_scene(2, 600, &random);
  rg_accel *accel = build_variant(state, &mesh);
  for (int trial = 0; trial < 120; trial++) {
    int axis = trial % 3;
    rg_ray rays[4] = {{.tmax = INFINITY}};
    random_on_seam(&random, &mesh, rays->origin);
    rays->direction[axis] = trial % 2 ? 1 : -1;
    rays->origin[axis] = -3 * rays->direction[axis];
    for (int signs = 1; signs < 4; signs++) {
      rays[signs] = *rays;
      rays[signs].direction[(axis + 1) % 3] = signs & 1 ? -0.0f : 0.0f;
      rays[signs].direction[(axis + 2) % 3] = signs & 2 ? -0.0f : 0.0f;
    }
    rg_hit hits[4];
    uint32_t counts[4];
    assert_ok(rg_intersect(accel, rays, hits, 4, NULL));
    assert_ok(rg_count(accel, rays, counts, 4, NULL));
    for (int signs = 1; signs < 4; signs++) {
      assert_same_hits(rays + signs, hits + signs, hits, 1);
      assert_int_equal(counts[signs], counts[0]);
    }
  }
  rg_free(accel);
  mesh_free(&mesh);
}

static uint64_t steps_downward(const rg_accel *accel, unsigned cells, float tilt, bool on_lattice) {
  enum { RAYS = 500 };
  test_random random = {2};
  rg_ray rays[RAYS];
  rg_cost costs[RAYS];
  for (size_t i = 0; i < RAYS; i++) {
    float x = random_between(&random, 1, (float)cells - 1);
    rays[i] = make_ray(on_lattice ? floorf(x) : x, random_between(&random, 1, (float)cells - 1), 10,
                       tilt, tilt, -1);
  }
  assert_ok(rg_trace_cost(accel, rays, costs, RAYS, NULL));
  uint64_t steps = 0;
  for (size_t i = 0; i < RAYS; i++) steps += costs[i].steps;
  return steps;
}

static void rays_along_an_axis_are_not_slow(void **state) {
  unsigned cells = variant_options(state).method == RG_BVH ? 300 : 50;
  test_mesh mesh = {0};
  mesh_add_height_field(&mesh, cells, sawtooth);
  rg_accel *accel = build_variant(state, &mesh);
  uint64_t tilted = steps_downward(accel, cells, 1e-4f, false);
  assert_in_range(steps_downward(accel, cells, 0, false), 0, 2 * tilted);
  /* A ray between two cells must look at both. */
  assert_in_range(steps_downward(accel, cells, 0, true), 0, 3 * tilted);
  rg_free(accel);
  mesh_free(&mesh);
}

static void a_small_triangle_is_hit(void **state) {
  test_mesh mesh = {0};
  mesh_add_triangle(&mesh, (float[]){0, 0, 0, 5e-5f, 0, 0, 0, 5e-5f, 0});
  rg_accel *accel = build_variant(state, &mesh);
  rg_hit hit = closest_hit(accel, make_ray(1e-5f, 2e-5f, 1, 0, 0, -1));
  assert_near(hit.t, 1, 0);
  assert_near(hit.u, 0.2, 1e-6);
  assert_near(hit.v, 0.4, 1e-6);
  assert_misses(accel, make_ray(3e-5f, 3e-5f, 1, 0, 0, -1));
  rg_free(accel);
  mesh_free(&mesh);
}

static void flat_bounds(void **state) {
  test_mesh mesh = {0};
  for (int y = 0; y < 10; y++)
    for (int x = 0; x < 10; x++) add_square(&mesh, (float)x, (float)y, 3, 1);
  rg_accel *accel = build_variant(state, &mesh);
  for (int i = 1; i < 40; i++)
    assert_crosses_at(accel, make_ray((float)i / 4, (float)(i * 7 % 40) / 4, 0, 0, 0, 1), 3);
  assert_misses(accel, make_ray(-1, 5, 3, 1, 0, 0));
  assert_true(check_mixed_rays(state, &mesh, 500) > 100);
  rg_free(accel);
  mesh_free(&mesh);
}

static void check_pile(void **state, size_t count, float growth) {
  test_mesh mesh = {0};
  for (size_t i = 0; i < count; i++) {
    float size = 1 + growth * (float)i;
    mesh_add_triangle(&mesh, (float[]){-size, -size, 0, size, -size, 0, 0, size, 0});
  }
  rg_accel *accel = build_variant(state, &mesh);
  rg_ray ray = make_ray(0, 0, 4, 0, 0, -1);
  uint32_t crossings;
  assert_int_equal(closest_hit(accel, ray).primitive, 0);
  assert_ok(rg_count(accel, &ray, &crossings, 1, NULL));
  assert_int_equal(crossings, count);
  rg_ray *rays = new_mixed_rays(20, &mesh, &(test_random){3});
  assert_matches_brute(accel, &mesh, rays, 20);
  free(rays);
  rg_free(accel);
  mesh_free(&mesh);
}

static void equal_centroids(void **state) {
  check_pile(state, 20000, 0);
  check_pile(state, 500, 0.25f);
}

static void empty_and_tiny_meshes(void **state) {
  for (size_t count = 0; count <= 35; count++) {
    test_mesh mesh = {0};
    mesh_add_soup(&mesh, count, 0.25f, 1, &(test_random){count});
    assert_int_equal(check_mixed_rays(state, &mesh, 70) > 0, count > 0);
    rg_accel *accel = build_variant(state, &mesh);
    assert_ok(rg_intersect(accel, NULL, NULL, 0, NULL));
    assert_ok(rg_occluded(accel, NULL, NULL, 0, NULL));
    assert_ok(rg_count(accel, NULL, NULL, 0, NULL));
    assert_ok(rg_intersect_all(accel, NULL, NULL, 4, NULL, 0, NULL));
    rg_free(accel);
    mesh_free(&mesh);
  }
}

static void check_bad_triangle(void **state, float value, uint32_t place) {
  enum { RAYS = 100 };
  test_mesh cube = {0}, mesh = {0};
  mesh_add_box(&cube, CUBE);
  mesh_add_box(&mesh, CUBE);
  mesh_add_face(&mesh, 0, 7, mesh_add_vertex(&mesh, 1, value, 5));
  uint32_t *slot = mesh.indices + 3 * (size_t)place;
  memmove(slot + 3, slot, 3 * sizeof *slot * (12 - place));
  slot[0] = 0, slot[1] = 7, slot[2] = 8;

  rg_accel *clean = build_variant(state, &cube), *accel = build_variant(state, &mesh);
  rg_info info;
  assert_ok(rg_get_info(accel, &info));
  assert_int_equal(info.primitives, 13);
  assert_int_equal(info.skipped, 1);
  assert_near(info.bounds.hi[2], 2, 0);
  rg_ray *rays = new_mixed_rays(RAYS, &cube, &(test_random){4});
  rg_hit *hits = new_hits(accel, rays, RAYS, NULL), *expected = new_hits(clean, rays, RAYS, NULL);
  for (rg_hit *hit = expected; hit < expected + RAYS; hit++)
    hit->primitive += hit->primitive != RG_MISS && hit->primitive >= place;
  assert_same_hits(rays, hits, expected, RAYS);
  free(expected), free(hits), free(rays);
  rg_free(accel), rg_free(clean);
  mesh_free(&mesh), mesh_free(&cube);
}

static void one_bad_vertex(void **state) {
  const float values[] = {NAN, INFINITY, -INFINITY, 3e38f, -2 * RG_MAX_COORDINATE};
  for (size_t i = 0; i < COUNT_OF(values); i++)
    for (uint32_t place = 0; place <= 12; place += 6) check_bad_triangle(state, values[i], place);
}

static void only_bad_triangles(void **state) {
  test_mesh mesh = {0};
  for (int i = 0; i < 40; i++) mesh_add_triangle(&mesh, (float[]){0, 0, 0, 1, 0, 0, 0, 1, NAN});
  rg_accel *accel = build_variant(state, &mesh);
  rg_info info;
  assert_ok(rg_get_info(accel, &info));
  assert_int_equal(info.skipped, 40);
  assert_misses(accel, make_ray(0.2f, 0.2f, 1, 0, 0, -1));
  rg_free(accel);
  mesh_free(&mesh);
}

static void t_counts_in_lengths_of_the_direction(void **state) {
  test_mesh mesh = {0};
  add_square(&mesh, -1, -1, 6, 2);
  rg_accel *accel = build_variant(state, &mesh);
  assert_crosses_at(accel, make_ray(0.5f, 0, 0, 0, 0, 3), 2);
  assert_crosses_at(accel, ((rg_ray){{0.5f, 0, 0}, 2, {0, 0, 3}, 2}), 2);
  assert_crosses_at(accel, ((rg_ray){{0.5f, 0, 0}, -5, {0, 0, -3}, 0}), -2);
  assert_misses(accel, ((rg_ray){{0.5f, 0, 0}, 0, {0, 0, 3}, nextafterf(2, 0)}));
  assert_misses(accel, ((rg_ray){{0.5f, 0, 0}, nextafterf(2, 3), {0, 0, 3}, 9}));
  rg_free(accel);
  mesh_free(&mesh);
}

static void a_hit_beyond_the_cell_waits(void **state) {
  test_mesh mesh = {0};
  mesh_add_triangle(&mesh, (float[]){-1, -4, 0, -1, 4, 0, 1, 0, 14});
  mesh_add_triangle(&mesh, (float[]){-0.25f, -0.25f, 5, 0.25f, -0.25f, 5, 0, 0.25f, 5});
  /* Clutter beside the ray makes the structures subdivide. */
  for (int i = 0; i < 140; i++) add_square(&mesh, 0.5f, -0.1f, (float)i / 10, 0.2f);
  rg_accel *accel = build_variant(state, &mesh);
  assert_crosses_at(accel, make_ray(0, 0, 0, 0, 0, 1), 5, 7);
  rg_free(accel);
  mesh_free(&mesh);
}

static void rays_along_cell_edges(void **state) {
  enum { CELLS = 6, LINES = (CELLS + 1) * (CELLS + 1), RAYS = 9 * LINES };
  test_mesh mesh = {0};
  for (int i = 0; i < CELLS * CELLS * CELLS; i += 5) {
    const int x = i % CELLS, y = i / CELLS % CELLS, z = i / CELLS / CELLS;
    mesh_add_box(&mesh, (rg_box){{x, y, z}, {x + 1, y + 1, z + 1}});
  }
  rg_ray rays[RAYS];
  for (int i = 0; i < RAYS; i++) {
    int axis = i / LINES % 3, diagonals = i / LINES / 3, row = i % LINES / (CELLS + 1);
    rays[i] = (rg_ray){.tmax = INFINITY};
    rays[i].origin[(axis + 1) % 3] = (float)(i % (CELLS + 1));
    rays[i].origin[(axis + 2) % 3] = (float)row;
    for (int k = 0; k <= diagonals; k++) {
      rays[i].origin[(axis + k) % 3] += 11;
      rays[i].direction[(axis + k) % 3] = -1;
    }
  }
  rg_accel *accel = build_variant(state, &mesh);
  assert_true(assert_matches_brute(accel, &mesh, rays, RAYS) > RAYS / 4);
  rg_free(accel);
  mesh_free(&mesh);
}

/* Each triangle is half the size of the last, so a tree that splits well is very deep. */
static void a_geometric_series(void **state) {
  enum { SQUARES = 110 };
  test_mesh mesh = {0};
  rg_ray rays[SQUARES];
  for (int i = 0; i < SQUARES; i++) {
    float size = ldexpf(1, 55 - i);
    for (int layer = 0; layer < 4; layer++)
      add_square(&mesh, size, size, size * (float)layer, size);
    rays[i] = make_ray(1.25f * size, 1.5f * size, -size, 0, 0, size);
  }
  rg_accel *accel = build_variant(state, &mesh);
  assert_int_equal(assert_matches_brute(accel, &mesh, rays, SQUARES), SQUARES);
  for (int i = 0; i < SQUARES; i++) assert_crosses_at(accel, rays[i], 1, 2, 3, 4);
  for (int i = 0; i < SQUARES; i++) rays[i] = make_ray(0, 0, 0, 1, 1.25f, (float)i / 32);
  assert_true(assert_matches_brute(accel, &mesh, rays, SQUARES) > 0);
  rg_free(accel);
  mesh_free(&mesh);
}

/* Every box holds the apex, so a ray through it visits all of them. */
static void a_fan_around_one_vertex(void **state) {
  enum { BLADES = 3000 };
  test_mesh mesh = {0};
  uint32_t apex = mesh_add_vertex(&mesh, 0, 0, 1);
  for (uint32_t i = 0; i < BLADES; i++) {
    float angle = 2 * (float)M_PI * (float)i / BLADES;
    mesh_add_face(&mesh, apex, mesh_add_vertex(&mesh, cosf(angle), sinf(angle), 0),
                  1 + (i + 1) % BLADES);
  }
  rg_accel *accel = build_variant(state, &mesh);
  assert_crosses_at(accel, make_ray(0, 0, 3, 0, 0, -1), 2);
  assert_int_equal(closest_hit(accel, make_ray(0, 0, 3, 0, 0, -1)).primitive, 0);
  rg_ray *rays = new_mixed_rays(100, &mesh, &(test_random){5});
  assert_matches_brute(accel, &mesh, rays, 100);
  free(rays);
  rg_free(accel);
  mesh_free(&mesh);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(no_leak_through_a_height_field),
      cmocka_unit_test(ray_down_the_side_of_a_box),
      cmocka_unit_test(the_sign_of_zero_changes_nothing),
      cmocka_unit_test(rays_along_an_axis_are_not_slow),
      cmocka_unit_test(a_small_triangle_is_hit),
      cmocka_unit_test(flat_bounds),
      cmocka_unit_test(equal_centroids),
      cmocka_unit_test(empty_and_tiny_meshes),
      cmocka_unit_test(one_bad_vertex),
      cmocka_unit_test(only_bad_triangles),
      cmocka_unit_test(t_counts_in_lengths_of_the_direction),
      cmocka_unit_test(a_hit_beyond_the_cell_waits),
      cmocka_unit_test(rays_along_cell_edges),
      cmocka_unit_test(a_geometric_series),
      cmocka_unit_test(a_fan_around_one_vertex),
  };
  return run_for_each(ALL_METHODS, tests);
}
