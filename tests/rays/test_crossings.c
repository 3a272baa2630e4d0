/* Counts and lists of all hits. */
#include "rays/scenes.h"

static void a_crossing_at_a_seam_counts_once(void **state) {
  test_mesh mesh = {0};
  mesh_add_box(&mesh, CUBE);
  for (int shared = 1; shared >= 0; shared--) {
    if (!shared) mesh_unshare(&mesh);
    rg_accel *accel = build_variant(state, &mesh);
    assert_crosses_at(accel, make_ray(1, 1, -3, 0, 0, 1), 3, 5);
    assert_crosses_at(accel, make_ray(-1, -1, -1, 1, 1, 1), 1, 3);
    assert_crosses_at(accel, make_ray(3, -1, 1, -1, 1, 0), 1, 3);
    for (int i = 0; i < 27; i++) {
      const int x = i % 3 - 1, y = i / 3 % 3 - 1, z = i / 9 - 1;
      if (x || y || z) assert_crosses_at(accel, make_ray(1, 1, 1, x, y, z), 1);
    }
    rg_free(accel);
  }
  mesh_free(&mesh);
}

/* Such rays touch corners, slide along edges and lie in faces. */
static void lines_through_lattice_points_cross_evenly(void **state) {
  enum { RAYS = 2000 };
  test_random random = {1};
  test_mesh mesh = random_scene(2, 300, &random);
  rg_ray *rays = NEW_ARRAY(rg_ray, RAYS);
  uint32_t counts[RAYS];
  for (size_t i = 0; i < RAYS; i++) {
    rays[i] = (rg_ray){.tmin = -INFINITY, .tmax = INFINITY};
    for (int axis = 0; axis < 3; axis++) {
      rays[i].origin[axis] = (float)random_below(&random, 16) / 8 - 1;
      rays[i].direction[axis] = (float)random_below(&random, 5) - 2;
    }
  }
  rg_accel *accel = build_variant(state, &mesh);
  assert_ok(rg_count(accel, rays, counts, RAYS, NULL));
  for (size_t i = 0; i < RAYS; i++) assert_int_equal(counts[i] % 2, 0);
  assert_true(assert_matches_brute(accel, &mesh, rays, RAYS) > RAYS / 10);
  rg_free(accel);
  free(rays);
  mesh_free(&mesh);
}

static void no_layer_is_lost(void **state) {
  enum { SHEETS = 150, KEPT = 10 };
  test_mesh mesh = {0};
  float distances[SHEETS];
  for (int i = 0; i < SHEETS; i++) {
    add_square(&mesh, 0, 0, (float)i / 1024, 1);
    distances[i] = 1 + (float)i / 1024;
  }
  mesh_add_triangle(&mesh, (float[]){1e6f, 0, 0, 1e6f, 1, 0, 1e6f, 0, 1});
  mesh_shuffle(&mesh, &(test_random){2});
  rg_accel *accel = build_variant(state, &mesh);
  rg_ray rays[] = {make_ray(0.25f, 0.5f, -1, 0, 0, 1), make_ray(0.5f, 0.5f, -1, 0, 0, 1)};
  for (size_t i = 0; i < 2; i++) assert_crossings(accel, rays[i], NULL, distances, SHEETS);

  /* A short list holds the nearest, and the count tells that it was cut. */
  rg_hit hits[2 * KEPT];
  uint32_t counts[2];
  assert_ok(rg_intersect_all(accel, rays, hits, KEPT, counts, 2, NULL));
  for (size_t i = 0; i < COUNT_OF(hits); i++) assert_near(hits[i].t, distances[i % KEPT], 0);
  assert_int_equal(counts[0], SHEETS);
  assert_int_equal(counts[1], SHEETS);
  rg_free(accel);
  mesh_free(&mesh);
}

static void equal_distances_are_listed_by_index(void **state) {
  enum { COPIES = 100 };
  test_mesh mesh = {0};
  for (int i = 0; i < COPIES; i++) {
    float size = ldexpf(1, i * 7 % 5);
    mesh_add_triangle(&mesh, (float[]){-size, -size, 0, size, -size, 0, 0, size, 0});
  }
  rg_accel *accel = build_variant(state, &mesh);
  rg_ray ray = make_ray(0, 0, 1, 0, 0, -1);
  rg_hit hits[COPIES / 2];
  uint32_t count;
  assert_ok(rg_intersect_all(accel, &ray, hits, COPIES / 2, &count, 1, NULL));
  for (uint32_t i = 0; i < COPIES / 2; i++) assert_int_equal(hits[i].primitive, i);
  rg_free(accel);
  mesh_free(&mesh);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_crossing_at_a_seam_counts_once),
      cmocka_unit_test(lines_through_lattice_points_cross_evenly),
      cmocka_unit_test(no_layer_is_lost),
      cmocka_unit_test(equal_distances_are_listed_by_index),
  };
  return run_for_each(ALL_METHODS, tests);
}
