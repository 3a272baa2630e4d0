/* A flipped triangle faces the other way, and keeps the order of its corners. */
#include "support/testing.h"

#include <stdlib.h>

enum { RAYS = 400 };

static void assert_same_sides(const rg_accel *actual, const rg_accel *expected, const bool *flipped,
                              const rg_ray rays[RAYS]) {
  const rg_accel *accels[2] = {actual, expected};
  rg_hit hits[2][RAYS];
  rg_surface surfaces[2][RAYS];
  bool inside[2][RAYS];
  for (int a = 0; a < 2; a++) {
    assert_ok(
        rg_intersect(accels[a], rays, hits[a], RAYS, &(rg_query_options){.cull_back_faces = true}));
    assert_ok(rg_hit_surfaces(accels[a], rays, hits[a], surfaces[a], RAYS, NULL));
    for (size_t i = 0; i < RAYS; i++)
      assert_ok(rg_contains(accels[a], rays[i].origin, inside[a] + i, 1, NULL));
  }
  assert_memory_equal(inside[0], inside[1], RAYS);
  size_t on_flipped = 0;
  for (size_t i = 0; i < RAYS; i++) {
    rg_hit hit = hits[0][i];
    assert_int_equal(hit.primitive, hits[1][i].primitive);
    if (hit.primitive == RG_MISS) continue;
    on_flipped += flipped[hit.primitive];
    assert_near(flipped[hit.primitive] ? hit.v : hit.u, hits[1][i].u, 1e-6);
    for (int k = 0; k < 3; k++)
      assert_near(surfaces[0][i].normal[k], surfaces[1][i].normal[k], 1e-6);
  }
  assert_true(on_flipped > RAYS / 20);
}

static void flips_undo_exchanged_corners(void **state) {
  test_random random = {1};
  test_mesh mesh = {0};
  mesh_add_sphere(&mesh, 4, 0.1f, &random);
  mesh.triangle_count -= 5;
  rg_accel *expected = build_variant(state, &mesh), *actual, *loaded;
  bool *flipped = NEW_ARRAY(bool, 2 * mesh.triangle_count), *copy = flipped + mesh.triangle_count;
  for (size_t i = 0; i < mesh.triangle_count; i++) {
    uint32_t *corners = mesh.indices + 3 * i, second = corners[1];
    flipped[i] = random_below(&random, 2);
    if (flipped[i]) corners[1] = corners[2], corners[2] = second;
  }
  rg_ray rays[RAYS];
  for (size_t i = 0; i < RAYS; i++) {
    float from[3], to[3];
    random_point(&random, 1.3f, from);
    random_point(&random, 0.5f, to);
    rays[i] = ray_through(from, to);
  }
  rg_build_options options = variant_options(state);
  rg_mesh view = mesh_view(&mesh);
  view.flipped = flipped;
  assert_ok(rg_build(&view, &options, &actual));
  assert_same_sides(actual, expected, flipped, rays);

  view.flipped = NULL;
  assert_ok(rg_refit(actual, &view, NULL));
  assert_ok(rg_save(actual, "flipped.grove"));
  assert_ok(rg_load("flipped.grove", &loaded));
  assert_same_sides(loaded, expected, flipped, rays);
  assert_ok(rg_get_flipped(loaded, copy));
  assert_memory_equal(copy, flipped, mesh.triangle_count);
  rg_free(expected), rg_free(actual), rg_free(loaded);
  free(flipped);
  mesh_free(&mesh);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(flips_undo_exchanged_corners)};
  return run_for_each(METHOD(RG_BVH) | METHOD(RG_BRUTE), tests);
}
