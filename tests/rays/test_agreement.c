/* Every structure gives the bits of brute force, however the rays are ordered and batched. */
#include "base/compiler.h"
#include "rays/scenes.h"

static void random_scenes(void **state) {
  enum { RAYS = 1000 };
  for (unsigned kind = 0; kind < SCENE_KINDS; kind++) {
    test_mesh mesh = random_scene(kind, 1200, &(test_random){kind});
    assert_true(check_mixed_rays(state, &mesh, RAYS) > RAYS / 10);
    mesh_free(&mesh);
  }
}

/* Large enough for the builders to sample and to work in parallel. */
static void large_scenes(void **state) {
  for (unsigned kind = 0; kind < 2; kind++) {
    test_mesh mesh = random_scene(kind, 70000, &(test_random){kind});
    mesh_add_box(&mesh, (rg_box){{-3, -3, -1}, {3, 3, 2}});
    assert_true(check_mixed_rays(state, &mesh, 256) > 0);
    mesh_free(&mesh);
  }
}

enum { SIDE = 24, PIXELS = SIDE * SIDE };

/* The view, and then shadow rays both ways between what it sees and one point. */
static void check_view(const rg_accel *accel, const rg_accel *brute, test_camera camera,
                       size_t tile, const float light[3]) {
  rg_ray rays[PIXELS], to_light[PIXELS], from_light[PIXELS];
  camera_rays(rays, SIDE, tile, camera);
  assert_same_answers(accel, brute, rays, PIXELS, NULL);
  rg_hit *hits = new_hits(brute, rays, PIXELS, NULL);
  for (size_t i = 0; i < PIXELS; i++) {
    float point[3], t = hits[i].primitive == RG_MISS ? 2 : hits[i].t;
    for (int axis = 0; axis < 3; axis++)
      point[axis] = rays[i].origin[axis] + t * rays[i].direction[axis];
    to_light[i] = ray_through(point, light);
    from_light[i] = ray_through(light, point);
    to_light[i].tmax = from_light[i].tmax = 1;
    to_light[i].tmin = tile == SIDE ? 0 : 1e-3f;
  }
  assert_same_answers(accel, brute, to_light, PIXELS, NULL);
  assert_same_answers(accel, brute, from_light, PIXELS, NULL);
  free(hits);
}

static void coherent_batches(void **state) {
  unsigned views = variant_options(state).method == RG_BVH ? 8 : 1;
  for (unsigned kind = 0; kind < SCENE_KINDS; kind++) {
    test_random random = {kind};
    test_mesh mesh = random_scene(kind, 500, &random);
    rg_mesh view = mesh_view(&mesh);
    rg_accel *accel = build_variant(state, &mesh), *brute = build_brute(&view);
    for (unsigned i = 0; i < views; i++) {
      float light[3];
      test_camera camera = {.spread = ldexpf(1, -(int)random_below(&random, 8)), .parallel = i & 1};
      random_in_box(&random, mesh_bounds(&mesh), 0.5f, camera.eye);
      random_in_box(&random, mesh_bounds(&mesh), 0.5f, light);
      random_on_seam(&random, &mesh, camera.target);
      /* Straight along an axis, the view spans four octants, or has zeros in every direction. */
      if (i & 4) camera.eye[kind % 3] = camera.target[kind % 3];
      if (i & 4) camera.eye[(kind + 1) % 3] = camera.target[(kind + 1) % 3];
      check_view(accel, brute, camera, i & 2 ? SIDE : 4, light);
    }
    rg_free(accel), rg_free(brute);
    mesh_free(&mesh);
  }
}

/* Bundles within a few units in the last place of a vertex or an edge test a beam's culling. */
static void narrow_beams_at_seams(void **state) {
  enum { BUNDLE = 128, BUNDLES = 12, RAYS = BUNDLE * BUNDLES };
  for (unsigned kind = 0; kind < SCENE_KINDS; kind++) {
    test_random random = {kind};
    test_mesh mesh = random_scene(kind, 500, &random);
    rg_ray *rays = new_mixed_rays(RAYS, &mesh, &random);
    for (size_t i = 0; i < RAYS; i++) {
      if (i % BUNDLE == 0) continue;
      size_t style = i / BUNDLE % 4;
      rays[i] = rays[i / BUNDLE * BUNDLE];
      float *varied = style == 0 ? rays[i].origin : rays[i].direction;
      for (int axis = 0; axis < 3 && style < 3; axis++)
        varied[axis] *= 1 + 0x1p-23f * ((float)random_below(&random, 5) - 2);
      if (style == 2) {
        rays[i].tmin = random_between(&random, -1, 1);
        rays[i].tmax = random_between(&random, 0, 2);
      }
    }
    rg_accel *accel = build_variant(state, &mesh);
    assert_matches_brute(accel, &mesh, rays, RAYS);
    rg_free(accel);
    free(rays);
    mesh_free(&mesh);
  }
}

static void any_batch_size(void **state) {
  enum { RAYS = 2 * PIXELS };
  const size_t sizes[] = {1, 2, 3, 7, 8, 9, 16, 17, 63, 64, 65, 257};
  test_random random = {1};
  test_mesh mesh = random_scene(2, 400, &random);
  rg_mesh view = mesh_view(&mesh);
  rg_accel *accel = build_variant(state, &mesh), *brute = build_brute(&view);
  rg_ray *rays = new_mixed_rays(RAYS, &mesh, &random);
  camera_rays(rays + PIXELS, SIDE, 4, (test_camera){{3, 2, 4}, {0, 0, 0}, 0.1f, false});
  for (size_t i = 0; i < COUNT_OF(sizes); i++)
    for (size_t first = 0; first < RAYS; first += sizes[i] + 40)
      assert_same_answers(accel, brute, rays + first, RGI_MIN(sizes[i], RAYS - first), NULL);
  free(rays);
  rg_free(accel), rg_free(brute);
  mesh_free(&mesh);
}

/* One ray a call takes a path of its own, which must cope with the same scenes. */
static void single_rays(void **state) {
  enum { RAYS = 400 };
  for (unsigned kind = 0; kind < SCENE_KINDS; kind++) {
    test_random random = {kind + 100};
    test_mesh mesh = random_scene(kind, 1200, &random);
    rg_mesh view = mesh_view(&mesh);
    rg_accel *accel = build_variant(state, &mesh), *brute = build_brute(&view);
    rg_ray *rays = new_mixed_rays(RAYS, &mesh, &random);
    for (size_t i = 0; i < RAYS; i++) assert_same_answers(accel, brute, rays + i, 1, NULL);
    free(rays);
    rg_free(accel), rg_free(brute);
    mesh_free(&mesh);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(random_scenes),
      cmocka_unit_test(coherent_batches),
      cmocka_unit_test(any_batch_size),
  };
  const struct CMUnitTest wide_tests[] = {
      cmocka_unit_test(large_scenes),
      cmocka_unit_test(narrow_beams_at_seams),
      cmocka_unit_test(single_rays),
  };
  return run_for_each(ALL_METHODS, tests) + run_for_each(METHOD(RG_BVH), wide_tests);
}
