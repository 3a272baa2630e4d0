/* A refitted structure answers as a new one does. */
#include "reference.h"
#include "scenes.h"

#include <math.h>
#include <stdlib.h>

enum { QUERIES = 300 };

static void assert_as_new(const rg_accel *accel, const test_mesh *mesh) {
  test_random random = {1};
  rg_ray rays[QUERIES];
  mixed_rays(rays, QUERIES, mesh, &random);
  rg_accel *brute = brute_of(mesh);
  assert_same_answers(accel, brute, rays, QUERIES, NULL);
  rg_info info[2];
  rg_hit hits[QUERIES];
  rg_surface surfaces[2][QUERIES];
  float *points = mixed_points(mesh, QUERIES, &random), distances[2][QUERIES];
  assert_ok(rg_intersect(accel, rays, hits, QUERIES, NULL));
  for (int i = 0; i < 2; i++) {
    assert_ok(rg_get_info(i ? brute : accel, info + i));
    assert_ok(rg_hit_surfaces(i ? brute : accel, rays, hits, surfaces[i], QUERIES, NULL));
    if (METHOD(info->method) & POINT_METHODS)
      assert_ok(rg_signed_distance(i ? brute : accel, points, distances[i], QUERIES, NULL));
  }
  assert_int_equal(info[0].skipped, info[1].skipped);
  for (int k = 0; k < 3; k++) assert_near(info[0].bounds.hi[k], info[1].bounds.hi[k], 0);
  assert_memory_equal(surfaces[0], surfaces[1], sizeof surfaces[0]);
  if (METHOD(info->method) & POINT_METHODS)
    assert_memory_equal(distances[0], distances[1], sizeof distances[0]);
  free(points);
  rg_free(brute);
}

static void refit_and_compare(rg_accel *accel, const test_mesh *mesh) {
  rg_mesh view = mesh_view(mesh);
  assert_ok(rg_refit(accel, &view, NULL));
  assert_as_new(accel, mesh);
}

static void shake(test_mesh *mesh, float reach, test_random *random) {
  for (size_t i = 0; i < 3 * mesh->vertex_count; i++)
    mesh->vertices[i] += random_between(random, -reach, reach);
}

static void any_mesh_of_the_same_size_fits(void **state) {
  test_random random = {2};
  test_mesh mesh = {0};
  mesh_add_sphere(&mesh, 5, 0, NULL);
  rg_accel *accel = build_variant(state, &mesh);
  assert_as_new(accel, &mesh);
  shake(&mesh, 0.1f, &random);
  refit_and_compare(accel, &mesh);
  mesh_scale(&mesh, 1, 5000);
  refit_and_compare(accel, &mesh);
  mesh_scale(&mesh, -0x1p-40, 0);
  refit_and_compare(accel, &mesh);
  mesh_scale(&mesh, 0x1p40, 5000);
  mesh_unshare(&mesh);
  refit_and_compare(accel, &mesh);
  mesh.vertices[40] += 0.5f; /* parts from its twins */
  refit_and_compare(accel, &mesh);
  mesh.vertices[100] = 3e38f;
  refit_and_compare(accel, &mesh);
  mesh_scale(&mesh, 0.5, 0);
  refit_and_compare(accel, &mesh);
  mesh.vertices[100] = 0; /* as many are skipped, but not the same */
  mesh.vertices[200] = 3e38f;
  refit_and_compare(accel, &mesh);
  mesh.vertices[200] = 0;
  refit_and_compare(accel, &mesh);
  mesh_shuffle(&mesh, &random);
  refit_and_compare(accel, &mesh);
  rg_free(accel);
  mesh_free(&mesh);
}

static void tiny_meshes_refit(void **state) {
  test_random random = {3};
  for (size_t count = 0; count < 8; count += 2) {
    test_mesh mesh = {0};
    mesh_add_soup(&mesh, count, 0.3f, 1, &random);
    rg_accel *accel = build_variant(state, &mesh);
    shake(&mesh, 1, &random);
    rg_mesh view = mesh_view(&mesh);
    assert_ok(rg_refit(accel, &view, NULL));
    if (count) assert_as_new(accel, &mesh);
    rg_free(accel);
    mesh_free(&mesh);
  }
}

static void doubles_get_a_new_origin_and_masks_stay(void **state) {
  double wall[] = {0, 0.3, 0, 9, 0.3, 0, 0, 0.3, 9};
  rg_mesh mesh = {
      .vertices_f64 = wall, .vertex_count = 3, .triangle_count = 1, .masks = (uint32_t[]){2}};
  rg_build_options options = variant_options(state);
  rg_accel *accel;
  assert_ok(rg_build(&mesh, &options, &accel));
  wall[1] = wall[4] = wall[7] = 5400000.3;
  const rg_ray_f64 ray = {{1, 5400000.32, 1}, 0, {0, -1, 0}, INFINITY};
  for (uint32_t seen = 2; seen <= 4; seen += 2) {
    mesh.masks = seen == 2 ? NULL : &seen;
    assert_ok(rg_refit(accel, &mesh, NULL));
    rg_hit hit;
    assert_ok(rg_intersect_f64(accel, &ray, &hit, 1, &(rg_query_options){.mask = seen}));
    assert_near(hit.t, 0.02, 1e-7);
    assert_ok(rg_intersect_f64(accel, &ray, &hit, 1, &(rg_query_options){.mask = ~seen}));
    assert_int_equal(hit.primitive, RG_MISS);
  }
  mesh.triangle_count = 2;
  assert_fails(rg_refit(accel, &mesh, NULL), RG_ERROR_ARGUMENT, "built with 1");
  mesh.triangle_count = 1;
  mesh.indices = (uint32_t[]){0, 1, 3};
  assert_fails(rg_refit(accel, &mesh, NULL), RG_ERROR_ARGUMENT, "triangle 0");
  rg_free(accel);
}

static rg_accel *build_counted(void **state, const test_mesh *mesh, counting_allocator *counter) {
  start_counting(counter, 0);
  rg_build_options options = variant_options(state);
  options.allocator = &counter->allocator;
  rg_mesh view = mesh_view(mesh);
  rg_accel *accel;
  assert_ok(rg_build(&view, &options, &accel));
  return accel;
}

static void threads_keep_the_tree_and_allocate_nothing(void **state) {
  test_random random = {4};
  test_mesh mesh = {0};
  mesh_add_sphere(&mesh, 65, 0, NULL);
  counting_allocator counter;
  rg_accel *accel = build_counted(state, &mesh, &counter);
  for (int frame = 0; frame < 2; frame++) {
    shake(&mesh, 0.002f, &random);
    if (frame) mesh_unshare(&mesh);
    size_t calls = counter.calls;
    rg_mesh view = mesh_view(&mesh);
    assert_ok(rg_refit(accel, &view, &(rg_build_options){.threads = 2}));
    if (frame) assert_int_equal(counter.calls, calls);
  }
  rg_ray rays[QUERIES];
  mixed_rays(rays, QUERIES, &mesh, &random);
  assert_matches_brute(accel, &mesh, rays, QUERIES);
  rg_free(accel);
  mesh_free(&mesh);
}

static void any_allocation_may_fail(void **state) {
  test_random random = {5};
  test_mesh mesh = {0}, parted = {0};
  mesh_add_sphere(&mesh, 3, 0, NULL);
  mesh_add_mesh(&parted, &mesh, NULL);
  mesh_unshare(&parted);
  shake(&parted, 0.1f, &random);
  rg_mesh view = mesh_view(&parted);
  view.masks = parted.indices;
  rg_status status = RG_ERROR_MEMORY;
  for (size_t failing = 1; status != RG_OK; failing++) {
    counting_allocator counter;
    rg_accel *accel = build_counted(state, &mesh, &counter);
    counter.failing_call = counter.calls + failing;
    status = rg_refit(accel, &view, NULL);
    assert_int_equal(status, counter.calls < counter.failing_call ? RG_OK : RG_ERROR_MEMORY);
    counter.failing_call = 0;
    if (status != RG_OK)
      assert_int_not_equal(closest_hit(accel, make_ray(0, 0, 0, 1, 2, 3)).primitive, RG_MISS);
    refit_and_compare(accel, &parted);
    rg_free(accel);
    assert_int_equal(counter.live_blocks, 0);
  }
  mesh_free(&mesh);
  mesh_free(&parted);
}

int main(void) {
  const struct CMUnitTest on_all[] = {cmocka_unit_test(tiny_meshes_refit),
                                      cmocka_unit_test(doubles_get_a_new_origin_and_masks_stay)};
  const struct CMUnitTest on_some[] = {cmocka_unit_test(any_mesh_of_the_same_size_fits),
                                       cmocka_unit_test(any_allocation_may_fail)};
  const struct CMUnitTest on_wide[] = {
      cmocka_unit_test(threads_keep_the_tree_and_allocate_nothing)};
  return run_for_each(ALL_METHODS, on_all) +
         run_for_each(METHOD(RG_BVH) | METHOD(RG_BVH_SAH), on_some) +
         run_for_each(METHOD(RG_BVH), on_wide);
}
