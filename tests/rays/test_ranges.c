/* Scales, bad rays, layouts of the input, and refused arguments. */
#include "rays/scenes.h"

#include <float.h>

static void scale_rays(rg_ray *scaled, const rg_ray *rays, size_t count, int size, int length) {
  for (size_t i = 0; i < count; i++) {
    for (int axis = 0; axis < 3; axis++) {
      scaled[i].origin[axis] = ldexpf(rays[i].origin[axis], size);
      scaled[i].direction[axis] = ldexpf(rays[i].direction[axis], length);
    }
    scaled[i].tmin = ldexpf(rays[i].tmin, size - length);
    scaled[i].tmax = ldexpf(rays[i].tmax, size - length);
  }
}

static void every_scale_works_alike(void **state) {
  enum { SIDE = 12, GENERIC = 2 * SIDE * SIDE, RAYS = GENERIC + 150 };
  const int sizes[] = {-50, -20, 20, 50}, lengths[] = {-70, 0, 70};
  test_random random = {1};
  test_mesh unit = random_scene(1, 300, &random);
  rg_ray *rays = new_mixed_rays(RAYS, &unit, &random), scaled[RAYS];
  camera_rays(rays, SIDE, 4, (test_camera){{1.1f, 2.3f, 3.2f}, {0.1f, 0, 0}, 0.2f, false});
  for (size_t i = GENERIC / 2; i < GENERIC; i++) {
    rays[i] = make_ray(0.1f, -0.2f, 0.3f, 0, 0, 0);
    random_direction(&random, rays[i].direction);
  }
  rg_accel *accel = build_variant(state, &unit);
  rg_hit *expected = new_hits(accel, rays, GENERIC, NULL);
  rg_free(accel);

  for (size_t s = 0; s < COUNT_OF(sizes); s++) {
    test_mesh mesh = {0};
    mesh_add_mesh(&mesh, &unit, NULL);
    mesh_scale(&mesh, ldexp(1, sizes[s]), 0);
    accel = build_variant(state, &mesh);
    for (size_t l = 0; l < COUNT_OF(lengths); l++) {
      scale_rays(scaled, rays, RAYS, sizes[s], lengths[l]);
      assert_matches_brute(accel, &mesh, scaled, RAYS);
      rg_hit *hits = new_hits(accel, scaled, GENERIC, NULL);
      for (size_t i = 0; i < GENERIC; i++) {
        assert_int_equal(hits[i].primitive, expected[i].primitive);
        assert_near(ldexpf(hits[i].t, lengths[l] - sizes[s]), expected[i].t, 1e-6);
        assert_near(hits[i].u, expected[i].u, 1e-6);
        assert_near(hits[i].v, expected[i].v, 1e-6);
      }
      free(hits);
    }
    rg_free(accel);
    mesh_free(&mesh);
  }
  free(expected), free(rays);
  mesh_free(&unit);
}

static void the_largest_coordinates(void **state) {
  const float edge = RG_MAX_COORDINATE;
  test_mesh mesh = {0};
  mesh_add_box(&mesh, (rg_box){{-edge, -edge, -edge}, {edge, edge, edge}});
  rg_accel *accel = build_variant(state, &mesh);
  assert_crosses_at(accel, make_ray(0, 0, 0, 1, 1, 1), edge);
  assert_crosses_at(accel, ((rg_ray){{-edge, -edge, -edge}, 1, {1, 0.5f, 0.75f}, INFINITY}),
                    2 * edge);
  assert_true(check_mixed_rays(state, &mesh, 500) > 0);
  rg_free(accel);
  mesh_free(&mesh);
}

/* Components of very different sizes, down to those whose reciprocal is infinite. */
static void nearly_axis_parallel_rays(void **state) {
  enum { RAYS = 600 };
  test_random random = {2};
  test_mesh mesh = random_scene(2, 400, &random);
  rg_ray *rays = new_mixed_rays(RAYS, &mesh, &random);
  for (size_t i = 0; i < RAYS; i++)
    for (int axis = 0; axis < 3; axis++)
      if (rays[i].direction[axis] == 0)
        rays[i].direction[axis] =
            ldexpf(random_between(&random, -1, 1), -20 - (int)random_below(&random, 130));
  rg_accel *accel = build_variant(state, &mesh);
  assert_true(assert_matches_brute(accel, &mesh, rays, RAYS) > RAYS / 4);
  rg_free(accel);
  free(rays);
  mesh_free(&mesh);
}

static void distant_origins(void **state) {
  enum { RAYS = 600 };
  test_random random = {3};
  test_mesh mesh = random_scene(0, 400, &random);
  rg_ray *rays = new_mixed_rays(RAYS, &mesh, &random);
  for (size_t i = 0; i < RAYS; i++)
    for (int axis = 0; axis < 3; axis++) {
      rays[i].origin[axis] -= ldexpf(rays[i].direction[axis], (int)(i % 30));
      rays[i].tmax = INFINITY;
    }
  rg_accel *accel = build_variant(state, &mesh);
  assert_true(assert_matches_brute(accel, &mesh, rays, RAYS) > RAYS / 20);
  rg_free(accel);
  free(rays);
  mesh_free(&mesh);
}

enum { FLAWS = 8 + 12 + 5 };

static rg_ray with_flaw(rg_ray ray, size_t flaw) {
  float *fields[] = {ray.origin,        ray.origin + 1,    ray.origin + 2, ray.direction,
                     ray.direction + 1, ray.direction + 2, &ray.tmin,      &ray.tmax};
  if (flaw < 8) *fields[flaw] = flaw % 2 ? NAN : -NAN;
  if (flaw >= 8 && flaw < 20) *fields[(flaw - 8) / 2] = flaw % 2 ? INFINITY : -INFINITY;
  if (flaw == 20) ray.direction[0] = ray.direction[1] = ray.direction[2] = 0;
  if (flaw == 21) ray.direction[0] = ray.direction[1] = ray.direction[2] = -0.0f;
  if (flaw == 22) ray.tmin = 100, ray.tmax = 0;
  if (flaw == 23) ray.tmin = INFINITY, ray.tmax = -INFINITY;
  if (flaw == 24) ray.origin[2] = FLT_MAX;
  return ray;
}

static void a_bad_ray_misses_and_disturbs_no_other(void **state) {
  enum { SIDE = 16, RAYS = SIDE * SIDE };
  test_mesh mesh = random_scene(1, 200, &(test_random){4});
  rg_accel *accel = build_variant(state, &mesh);
  rg_ray good[RAYS], rays[RAYS];
  camera_rays(good, SIDE, 4, (test_camera){{1, 2, 3}, {0, 0, 0}, 0.1f, false});
  rg_hit *clean = new_hits(accel, good, RAYS, NULL), expected[RAYS];
  for (size_t flaw = 0; flaw < FLAWS; flaw++) {
    assert_misses(accel, with_flaw(good[0], flaw));
    /* The first ray, one in the middle of a flight, and a whole flight. */
    for (size_t i = 0; i < RAYS; i++) {
      bool bad = i == 0 || i == 70 + flaw || i >= 192;
      rays[i] = bad ? with_flaw(good[i], flaw) : good[i];
      expected[i] = bad ? no_hit : clean[i];
    }
    rg_hit *hits = new_hits(accel, rays, RAYS, NULL);
    assert_same_hits(rays, hits, expected, RAYS);
    assert_int_equal(assert_matches_brute(accel, &mesh, rays, RAYS), 190);
    free(hits);
  }
  free(clean);
  rg_free(accel);
  mesh_free(&mesh);
}

static void strided_and_unindexed_input(void **state) {
  enum { RAYS = 200, STRIDE = 7 };
  test_random random = {5};
  test_mesh mesh = random_scene(1, 200, &random);
  rg_ray *rays = new_mixed_rays(RAYS, &mesh, &random);
  rg_mesh view = mesh_view(&mesh);
  rg_accel *brute = build_brute(&view), *accel;
  rg_build_options options = variant_options(state);
  for (int indexed = 1; indexed >= 0; indexed--) {
    if (!indexed) mesh_unshare(&mesh);
    /* It ends with the last coordinate, so that a sanitizer sees any read beyond. */
    size_t floats = (mesh.vertex_count - 1) * STRIDE + 3;
    float *wide = NEW_ARRAY(float, floats);
    for (size_t i = 0; i < floats; i++)
      wide[i] = i % STRIDE < 3 ? mesh.vertices[i / STRIDE * 3 + i % STRIDE] : NAN;
    view = (rg_mesh){wide, mesh.vertex_count, indexed ? mesh.indices : NULL, mesh.triangle_count,
                     .vertex_stride = STRIDE * sizeof(float)};
    assert_ok(rg_build(&view, &options, &accel));
    /* The structure owns what it needs. */
    memset(wide, 0xff, floats * sizeof *wide);
    free(wide);
    assert_same_answers(accel, brute, rays, RAYS, NULL);
    rg_free(accel);
  }
  rg_free(brute);
  free(rays);
  mesh_free(&mesh);
}

static void an_index_out_of_range_names_its_triangle(void **state) {
  test_mesh mesh = random_scene(1, 2000, &(test_random){6});
  rg_build_options options = variant_options(state);
  rg_mesh view = mesh_view(&mesh);
  const uint32_t indices[] = {(uint32_t)mesh.vertex_count, 1u << 31, UINT32_MAX};
  for (size_t corner = 0; corner < 3; corner++) {
    rg_accel *accel = (rg_accel *)&mesh;
    mesh.indices[3 * 1234 + corner] = indices[corner];
    assert_fails(rg_build(&view, &options, &accel), RG_ERROR_ARGUMENT, "triangle 1234");
    assert_null(accel);
    mesh.indices[3 * 1234 + corner] = 0;
  }
  mesh_free(&mesh);
}

static void bad_arguments_are_refused(void **state) {
  (void)state;
  const float corners[9] = {0, 0, 0, 1, 0, 0, 0, 1, 0};
  const rg_mesh good = {corners, 3, .triangle_count = 1};
  const rg_mesh bad[] = {{NULL, 3, .triangle_count = 1},
                         {corners, 3, .triangle_count = 2},
                         {corners, 3, .triangle_count = 1, .vertex_stride = 8}};
  rg_accel *accel;
  for (size_t i = 0; i < COUNT_OF(bad); i++)
    assert_fails(rg_build(bad + i, NULL, &accel), RG_ERROR_ARGUMENT, "");
  assert_fails(rg_build(NULL, NULL, &accel), RG_ERROR_ARGUMENT, "");
  assert_fails(rg_build(&good, NULL, NULL), RG_ERROR_ARGUMENT, "");
  assert_fails(rg_build(&good, &(rg_build_options){.method = RG_METHOD_COUNT}, &accel),
               RG_ERROR_ARGUMENT, "method");
  assert_fails(rg_build(&good, &(rg_build_options){.quality = 3}, &accel), RG_ERROR_ARGUMENT,
               "quality");
  /* Refused before any of it is read. */
  const rg_mesh huge = {corners, 3 * (RG_MAX_PRIMITIVES + 1),
                        .triangle_count = RG_MAX_PRIMITIVES + 1};
  assert_fails(rg_build(&huge, NULL, &accel), RG_ERROR_LIMIT, "");

  assert_ok(rg_build(&good, NULL, &accel));
  rg_ray ray = make_ray(0.25f, 0.5f, 1, 0, 0, -1);
  rg_hit hit;
  uint32_t count;
  assert_fails(rg_intersect(NULL, &ray, &hit, 1, NULL), RG_ERROR_ARGUMENT, "");
  assert_fails(rg_intersect(accel, NULL, &hit, 1, NULL), RG_ERROR_ARGUMENT, "");
  assert_fails(rg_intersect(accel, &ray, NULL, 1, NULL), RG_ERROR_ARGUMENT, "");
  assert_fails(rg_occluded(accel, &ray, NULL, 1, NULL), RG_ERROR_ARGUMENT, "");
  assert_fails(rg_count(accel, &ray, NULL, 1, NULL), RG_ERROR_ARGUMENT, "");
  assert_fails(rg_intersect_all(accel, &ray, NULL, 1, &count, 1, NULL), RG_ERROR_ARGUMENT, "");
  assert_fails(rg_intersect_all(accel, &ray, &hit, 1, NULL, 1, NULL), RG_ERROR_ARGUMENT, "");
  hit = closest_hit(accel, ray);
  assert_same_hits(&ray, &hit, &(rg_hit){1, 0.25f, 0.5f, 0, 0}, 1);
  rg_free(accel);
  rg_free(NULL);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_scale_works_alike),
      cmocka_unit_test(the_largest_coordinates),
      cmocka_unit_test(nearly_axis_parallel_rays),
      cmocka_unit_test(distant_origins),
      cmocka_unit_test(a_bad_ray_misses_and_disturbs_no_other),
      cmocka_unit_test(strided_and_unindexed_input),
      cmocka_unit_test(an_index_out_of_range_names_its_triangle),
  };
  const struct CMUnitTest once[] = {cmocka_unit_test(bad_arguments_are_refused)};
  return run_for_each(ALL_METHODS, tests) + cmocka_run_group_tests(once, NULL, NULL);
}
