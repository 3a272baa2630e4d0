/* Meshes of a few clusters have a filter of their own, which must drop no hit and invent none. */
#include "rays/scenes.h"

enum { RAYS = 600, SHAPES = 6 };

static void add_shape(test_mesh *mesh, unsigned shape, test_random *random) {
  if (shape == 0) *mesh = random_scene(random_below(random, SCENE_KINDS), 24, random);
  if (shape >= 1 && shape <= 3) mesh_add_box(mesh, CUBE);
  if (shape == 1) mesh_add_box(mesh, (rg_box){{0.5f, 0, 0.5f}, {1, 1.25f, 1.5f}});
  if (shape == 2) mesh_add_box(mesh, CUBE);
  if (shape == 3) add_square(mesh, -1e4f, -1e4f, 0, 2e4f);
  for (int i = 0; shape == 4 && i < 10; i++) add_square(mesh, 0, 0, 1 + (float)i * 0x1p-23f, 1);
  if (shape == 5) {
    mesh_add_box(mesh, (rg_box){{0, 0, 0}, {2, 1e-7f, 1e-3f}});
    mesh_add_box(mesh, (rg_box){{0, 1, 1}, {2, 1, 1}});
  }
}

/* From one hit to another, each moved by a few units in the last place; or from far away; or with a
 * range that ends at the hit. */
static rg_ray ray_near(rg_ray ray, float t, const float other[3], test_random *random) {
  float point[3];
  for (int axis = 0; axis < 3; axis++)
    point[axis] = (ray.origin[axis] + t * ray.direction[axis]) *
                  (1 + ((float)random_below(random, 33) - 16) * 0x1p-24f);
  unsigned style = random_below(random, 6);
  if (style == 0) ray.tmin = random_below(random, 2) ? t : nextafterf(t, INFINITY);
  if (style == 1) ray.tmax = random_below(random, 2) ? t : nextafterf(t, -INFINITY);
  if (style < 2) return ray;
  ray = ray_through(point, other);
  if (style == 2) ray.tmax = 1;
  if (style == 3) ray.tmin = -INFINITY;
  float back = style == 4 ? ldexpf(1, (int)random_below(random, 24)) : 0,
        length = style == 5 ? ldexpf(1, (int)random_below(random, 140) - 70) : 1;
  for (int axis = 0; axis < 3; axis++) {
    ray.origin[axis] -= back * ray.direction[axis];
    ray.direction[axis] *= length;
  }
  return ray;
}

static void check_rays_between_hits(void **state, const test_mesh *mesh, test_random *random) {
  rg_mesh view = mesh_view(mesh);
  rg_accel *accel = build_variant(state, mesh), *brute = build_brute(&view);
  rg_ray *rays = new_mixed_rays(RAYS, mesh, random);
  for (int round = 0; round < 3; round++) {
    assert_same_answers(accel, brute, rays, RAYS, NULL);
    rg_hit *hits = new_hits(brute, rays, RAYS, NULL);
    for (size_t i = 0; i < RAYS; i++) {
      float other[3];
      random_on_seam(random, mesh, other);
      if (i % 2) random_in_box(random, mesh_bounds(mesh), 0, other);
      if (hits[i].primitive != RG_MISS) rays[i] = ray_near(rays[i], hits[i].t, other, random);
    }
    free(hits);
  }
  free(rays);
  rg_free(accel), rg_free(brute);
}

static void tiny_meshes_agree_with_brute_force(void **state) {
  for (unsigned trial = 0; trial < 12 * SHAPES; trial++) {
    test_random random = {trial};
    test_mesh mesh = {0};
    add_shape(&mesh, trial % SHAPES, &random);
    unsigned pose = trial / SHAPES;
    double map[12], scale = ldexp(1, (const int[]){0, -45, 40}[pose % 3]);
    for (unsigned i = 0; i < 12; i++) {
      double any = random_below(&random, 2001) / 1000.0 - 1;
      map[i] = scale * (i % 4 == 3 ? (pose >= 9) * 300 * any : pose < 3 ? i % 5 == 0 : any);
    }
    mesh_transform(&mesh, map);
    check_rays_between_hits(state, &mesh, &random);
    mesh_free(&mesh);
  }
}

static void refit_moves_the_faces(void **state) {
  enum { COUNT = 20 };
  test_mesh mesh = {0};
  mesh_add_box(&mesh, CUBE);
  rg_accel *accel = build_variant(state, &mesh);
  rg_ray rays[COUNT];
  for (size_t i = 0; i < COUNT; i++) rays[i] = (rg_ray){{0.5f, 1, -1}, 0, {0, 0, 1}, 9};
  for (int moves = 0; moves < 2; moves++) {
    rg_hit *hits = new_hits(accel, rays, COUNT, NULL);
    assert_near(hits[COUNT - 1].t, 1 + 3 * moves, 0);
    free(hits);
    mesh_transform(&mesh, (const double[]){1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 3});
    rg_mesh view = mesh_view(&mesh);
    assert_ok(rg_refit(accel, &view, NULL));
  }
  rg_free(accel);
  mesh_free(&mesh);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(tiny_meshes_agree_with_brute_force),
                                     cmocka_unit_test(refit_moves_the_faces)};
  return run_for_each(METHOD(RG_BVH), tests);
}
