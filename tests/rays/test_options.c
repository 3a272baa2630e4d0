/* Masks, back-face culling and filters. */
#include "rays/scenes.h"

enum { TRIANGLES = 600, SIDE = 16, RAYS = 2 * SIDE * SIDE };

/* Mixed rays and then a camera's, at a scene whose triangles have one of four mask bits. */
typedef struct {
  test_mesh mesh;
  uint32_t masks[TRIANGLES];
  rg_ray rays[RAYS];
  rg_accel *accel;
} masked_scene;

static void build_masked(void **state, masked_scene *scene) {
  test_random random = {3};
  scene->mesh = random_scene(2, TRIANGLES, &random);
  for (size_t i = 0; i < TRIANGLES; i++) scene->masks[i] = 1u << 10 * random_below(&random, 4);
  mixed_rays(scene->rays, RAYS, &scene->mesh, &random);
  camera_rays(scene->rays + RAYS / 2, SIDE, 4, (test_camera){{3, 2, 4}, {0, 0, 0}, 0.1f, false});
  rg_mesh view = mesh_view(&scene->mesh);
  view.masks = scene->masks;
  rg_build_options options = variant_options(state);
  assert_ok(rg_build(&view, &options, &scene->accel));
}

static void free_masked(masked_scene *scene) {
  rg_free(scene->accel);
  mesh_free(&scene->mesh);
}

/* Brute force over the triangles that `mask` sees. The others are made invalid, and have no mask,
 * so this reference does not depend on how options are applied. */
static rg_accel *build_visible(masked_scene *scene, uint32_t mask) {
  test_mesh visible = {0};
  mesh_add_mesh(&visible, &scene->mesh, NULL);
  uint32_t invalid = mesh_add_vertex(&visible, NAN, 0, 0);
  for (size_t i = 0; i < TRIANGLES; i++)
    if (!(scene->masks[i] & mask)) visible.indices[3 * i] = invalid;
  rg_mesh view = mesh_view(&visible);
  rg_accel *brute = build_brute(&view);
  mesh_free(&visible);
  return brute;
}

static void check_visible(masked_scene *scene, const rg_query_options *options, uint32_t mask) {
  rg_accel *brute = build_visible(scene, mask);
  size_t hits = assert_same_answers(scene->accel, brute, scene->rays, RAYS, options);
  assert_int_equal(hits > 0, (mask & 0x40100401) != 0);
  rg_free(brute);
}

static void a_mask_hides_triangles(void **state) {
  masked_scene scene;
  build_masked(state, &scene);
  check_visible(&scene, NULL, UINT32_MAX);
  const uint32_t masks[] = {1, 1u << 30 | 1u << 10, 2, UINT32_MAX};
  for (size_t i = 0; i < COUNT_OF(masks); i++)
    check_visible(&scene, &(rg_query_options){.mask = masks[i]}, masks[i]);
  free_masked(&scene);
}

static bool shares_a_bit(void *user, size_t ray, const rg_hit *hit) {
  const masked_scene *scene = user;
  return scene->masks[hit->primitive] >> ray % 31 & 1;
}

/* The batch is long, so that a ray's index must survive being split over threads. */
static void each_ray_may_have_its_own_mask_or_filter(void **state) {
  const size_t count = variant_options(state).method == RG_BRUTE ? RAYS : 20 * RAYS;
  masked_scene scene;
  build_masked(state, &scene);
  rg_ray *rays = NEW_ARRAY(rg_ray, count);
  uint32_t *masks = NEW_ARRAY(uint32_t, count);
  for (size_t i = 0; i < count; i++) rays[i] = scene.rays[i % RAYS], masks[i] = 1u << i % 31 & ~2u;
  rg_query_options masked = {.threads = 3, .mask = 2, .ray_masks = masks};
  rg_query_options filtered = {.threads = 3, .filter = shares_a_bit, .filter_user = &scene};
  rg_hit *hits = new_hits(scene.accel, rays, count, &masked);
  rg_hit *filtered_hits = new_hits(scene.accel, rays, count, &filtered);
  assert_same_hits(rays, filtered_hits, hits, count);
  const unsigned bits[] = {0, 1, 10, 20, 30};
  for (const unsigned *bit = bits; bit < bits + COUNT_OF(bits); bit++) {
    rg_accel *brute = build_visible(&scene, masks[*bit]);
    for (size_t i = *bit; i < count; i += 31) {
      rg_hit expected = closest_hit(brute, rays[i]);
      assert_same_hits(rays + i, hits + i, &expected, 1);
    }
    rg_free(brute);
  }
  free(hits), free(filtered_hits), free(masks), free(rays);
  free_masked(&scene);
}

static bool is_in_a_stripe(void *user, size_t ray, const rg_hit *hit) {
  (void)user;
  return ((size_t)(8 * hit->u) + (size_t)(8 * hit->v) + (hit->t > 1) + ray) % 2;
}

static void options_combine(void **state) {
  masked_scene scene;
  build_masked(state, &scene);
  rg_mesh view = mesh_view(&scene.mesh);
  view.masks = scene.masks;
  rg_accel *brute = build_brute(&view);
  for (unsigned set = 1; set < 8; set++) {
    rg_query_options options = {.mask = set & 1 ? 0x401 : 0,
                                .cull_back_faces = set & 2,
                                .filter = set & 4 ? is_in_a_stripe : NULL};
    assert_true(assert_same_answers(scene.accel, brute, scene.rays, RAYS, &options) > 0);
  }
  rg_free(brute);
  free_masked(&scene);
}

static bool is_beyond_four(void *user, size_t ray, const rg_hit *hit) {
  (void)user, (void)ray;
  return hit->t > 4;
}

static void culling_and_filters_on_a_cube(void **state) {
  const rg_query_options cull = {.cull_back_faces = true}, filter = {.filter = is_beyond_four};
  test_mesh mesh = {0};
  mesh_add_box(&mesh, CUBE);
  rg_accel *accel = build_variant(state, &mesh);
  for (int i = 0; i < 6; i++) {
    rg_ray ray = make_ray(1, 1, 1, 0, 0, 0);
    ray.direction[i % 3] = i < 3 ? 1 : -1;
    assert_crossings(accel, ray, &cull, NULL, 0);
    ray.origin[i % 3] -= 4 * ray.direction[i % 3];
    assert_crossings(accel, ray, &cull, (float[]){3}, 1);
    assert_crossings(accel, ray, &filter, (float[]){5}, 1);
    /* A mesh without masks is seen by every mask. */
    assert_crossings(accel, ray, &(rg_query_options){.mask = 4}, (float[]){3, 5}, 2);
    assert_crossings(accel, ray, &(rg_query_options){.ray_masks = &(uint32_t){0}}, NULL, 0);
  }
  rg_free(accel);
  mesh_free(&mesh);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_mask_hides_triangles),
      cmocka_unit_test(each_ray_may_have_its_own_mask_or_filter),
      cmocka_unit_test(options_combine),
      cmocka_unit_test(culling_and_filters_on_a_cube),
  };
  return run_for_each(ALL_METHODS, tests);
}
