/* Rays aimed at the vertices and edges of closed meshes: none may escape, and each must cross an
 * odd number of times from inside and an even number from outside.
 * Each instruction set gets 700,000 rays, which LEAK_TEST_SCALE in the environment multiplies. */
#include "rays/scenes.h"

enum { BATCH = 2048 };
typedef enum { BALL, CRUMPLED_BALL, TORUS, BOX, SHAPES } shape;

static test_mesh closed_mesh(shape kind, test_random *random) {
  test_mesh mesh = {0};
  if (kind == TORUS) mesh_add_torus(&mesh, 1 + random_below(random, 4));
  if (kind == BOX) mesh_add_box(&mesh, (rg_box){{-1, -1, -1}, {1, 1, 1}});
  if (kind == BALL || kind == CRUMPLED_BALL)
    mesh_add_sphere(&mesh, 1 + random_below(random, 14), kind == BALL ? 0 : 0.3f, random);
  if (random_below(random, 4) == 0) mesh_unshare(&mesh);
  return mesh;
}

/* Well clear of the surface, in the shape's own space. */
static void random_origin(shape kind, bool inside, test_random *random, float point[3]) {
  random_direction(random, point);
  float radius = inside ? random_between(random, 0, 0.2f) : random_between(random, 2.5f, 6);
  /* From the very middle, rays at a symmetric mesh meet many vertices exactly. */
  if (inside && random_below(random, 4) == 0) radius = 0;
  for (int axis = 0; axis < 3; axis++) point[axis] *= radius;
  if (inside && kind == TORUS) point[random_below(random, 2)] += 1;
}

/* Any size; perhaps rotated, squashed, mirrored, or far from the origin. */
static void random_placement(test_random *random, double transform[3][4]) {
  double size = ldexp(1, random_below(random, 2) ? (int)random_below(random, 91) - 45 : 0);
  random_rotation(random, size, transform);
  if (random_below(random, 3) == 0)
    for (int i = 0; i < 9; i++) transform[i / 3][i % 3] = i % 4 ? 0 : size;
  double squash = random_below(random, 2) ? 1 : random_between(random, 0.02f, 1);
  if (random_below(random, 2)) squash = -squash;
  double offset = random_below(random, 2) ? 0 : size * ldexp(1, (int)random_below(random, 11));
  for (int axis = 0; axis < 3; axis++) {
    transform[axis][0] *= squash;
    transform[axis][3] = offset * random_between(random, -1, 1);
  }
}

static void check_batch(const rg_accel *accel, const rg_ray *rays, bool inside) {
  static rg_hit hits[BATCH];
  static uint32_t counts[BATCH];
  static bool occluded[BATCH];
  assert_ok(rg_intersect(accel, rays, hits, BATCH, NULL));
  assert_ok(rg_occluded(accel, rays, occluded, BATCH, NULL));
  assert_ok(rg_count(accel, rays, counts, BATCH, NULL));
  for (size_t i = 0; i < BATCH; i++) {
    bool hit = hits[i].primitive != RG_MISS;
    if (counts[i] % 2 == inside && occluded[i] == hit && (hit || !counts[i])) continue;
    print_ray(rays, i);
    fail_msg("from %s: hit %d, occluded %d, %u crossings", inside ? "inside" : "outside", hit,
             occluded[i], counts[i]);
  }
}

static void check_scene(void **state, uint64_t seed, size_t batches) {
  static rg_ray rays[BATCH];
  test_random random = {seed};
  rg_build_options options = variant_options(state);
  shape kind = random_below(&random, SHAPES);
  test_mesh local = closed_mesh(kind, &random), world = {0};
  rg_instance instance = {0};
  random_placement(&random, instance.transform);
  mesh_add_mesh(&world, &local, *instance.transform);

  bool instanced = seed % 3 == 0;
  rg_accel *accel = build_variant(state, instanced ? &local : &world);
  if (instanced) {
    rg_accel *object = accel;
    instance.accel = object;
    if (!(OBJECT_METHODS & METHOD(options.method))) options.method = RG_BVH;
    assert_ok(rg_build_instances(&instance, 1, &options, &accel));
    rg_free(object);
  }
  for (size_t batch = 0; batch < batches; batch++) {
    /* Every other pair of batches comes in bundles from one point at one triangle, as beams. */
    bool inside = batch % 2 == 0, bundled = batch / 2 % 2;
    test_mesh targets = world;
    float from[3], to[3];
    for (size_t i = 0; i < BATCH; i++) {
      if (!bundled || i % 128 == 0) {
        random_origin(kind, inside, &random, from);
        transform_point(*instance.transform, from, from);
      }
      if (bundled && i % 128 == 0) {
        targets.indices = world.indices + 3 * (size_t)random_below(&random, world.triangle_count);
        targets.triangle_count = 1;
      }
      random_on_seam(&random, &targets, to);
      rays[i] = ray_through(from, to);
    }
    check_batch(accel, rays, inside);
  }
  rg_free(accel);
  mesh_free(&local), mesh_free(&world);
}

static void no_ray_leaks_and_parity_is_right(void **state) {
  static uint64_t seed; /* runs on, so that each variant meets other scenes */
  const char *scale = getenv("LEAK_TEST_SCALE");
  rg_method method = variant_options(state).method;
  size_t scenes = method == RG_BVH ? 21 : method == RG_BRUTE ? 1 : 4;
  if (scale) scenes *= strtoul(scale, NULL, 10);
  for (size_t scene = 0; scene < scenes; scene++) check_scene(state, ++seed, 4);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(no_ray_leaks_and_parity_is_right)};
  return run_for_each(ALL_METHODS, tests);
}
