/* Spheres and custom primitives. */
#include "rays/scenes.h"

static const rg_build_options brute_force = {.method = RG_BRUTE};

static rg_accel *build_spheres(rg_build_options options, const rg_sphere *spheres, size_t count) {
  rg_accel *accel;
  assert_ok(rg_build_spheres(spheres, count, &options, &accel));
  return accel;
}

static void a_sphere_is_entered_and_left(void **state) {
  for (int exponent = -50; exponent <= 50; exponent += 25) {
    float size = ldexpf(1, exponent);
    rg_accel *accel =
        build_spheres(variant_options(state), &(rg_sphere){{0, 0, 8.0 * size}, 5.0 * size}, 1);
    rg_ray ray = make_ray(3 * size, 0, 0, 0, 0, 2);
    assert_crosses_at(accel, ray, 2 * size, 6 * size);
    assert_crossings(accel, ray, &(rg_query_options){.cull_back_faces = true}, (float[]){2 * size},
                     1);
    assert_crosses_at(accel, make_ray(0, 0, 8 * size, 0x1p-60f, 0, 0), 0x1p60f * 5 * size);
    assert_misses(accel, make_ray(4 * size, 4 * size, 0, 0, 0, 1));
    assert_misses(accel, make_ray(0, 0, 0, 0, 0, -1));
    assert_misses(accel, make_ray(0, 0, 8 * size, 0, 0, 0));
    assert_misses(accel, ((rg_ray){{0, 0, 0}, 4 * size, {0, 0, 1}, 12 * size}));
    rg_free(accel);
  }
}

/* The textbook quadratic loses such a sphere to cancellation. */
static void a_small_distant_sphere_keeps_its_outline(void **state) {
  rg_accel *accel = build_spheres(variant_options(state), &(rg_sphere){{0, 0, 1e6}, 1e-3}, 1);
  assert_near(closest_hit(accel, make_ray(0.99e-3f, 0, 0, 0, 0, 1)).t, 1e6, 0.1);
  assert_misses(accel, make_ray(1.01e-3f, 0, 0, 0, 0, 1));
  rg_free(accel);
}

static void bad_spheres_are_skipped(void **state) {
  const rg_sphere spheres[] = {{{NAN, 0, 0}, 1},   {{0, 0, 0}, INFINITY}, {{0, 0, 0}, -1},
                               {{1e300, 0, 0}, 1}, {{0, 0, 0}, 2},        {{0, 0, 0}, 2}};
  rg_accel *accel = build_spheres(variant_options(state), spheres, COUNT_OF(spheres));
  rg_info info;
  assert_ok(rg_get_info(accel, &info));
  assert_int_equal(info.skipped, 4);
  rg_ray ray = make_ray(5, 0, 0, -1, 0, 0);
  rg_hit hit = closest_hit(accel, ray);
  assert_same_hits(&ray, &hit, &(rg_hit){3, 0, 0, 4, 0}, 1);
  assert_crosses_at(accel, ray, 3, 3, 7, 7);
  rg_free(accel);
  accel = build_spheres(variant_options(state), NULL, 0);
  assert_misses(accel, ray);
  rg_free(accel);
}

enum { OBJECTS = 300, RAYS = 1000 };

static bool is_odd(void *user, size_t ray, const rg_hit *hit) {
  (void)user;
  return (hit->primitive + ray) % 2;
}

/* Random boxes on a lattice, and rays that aim at their corners, edges and faces. */
static rg_ray *make_boxes(rg_box boxes[OBJECTS]) {
  test_random random = {1};
  test_mesh mesh = {0};
  for (size_t i = 0; i < OBJECTS; i++) {
    float side = ldexpf(1, -(int)random_below(&random, 4));
    for (int axis = 0; axis < 3; axis++) {
      boxes[i].lo[axis] = (float)random_below(&random, 32) / 4;
      boxes[i].hi[axis] = boxes[i].lo[axis] + side;
    }
    mesh_add_box(&mesh, boxes[i]);
  }
  rg_ray *rays = new_mixed_rays(RAYS, &mesh, &random);
  camera_rays(rays, 16, 4, (test_camera){{15, 11, 19}, {4, 4, 4}, 0.1f, false});
  mesh_free(&mesh);
  return rays;
}

/* Alone, with options, and as instances. Frees its arguments. */
static void check_objects(void **state, rg_accel *accel, rg_accel *brute, rg_ray *rays) {
  assert_true(assert_same_answers(accel, brute, rays, RAYS, NULL) > RAYS / 5);
  assert_same_answers(accel, brute, rays, RAYS / 2, &(rg_query_options){.filter = is_odd});
  rg_build_options options = variant_options(state);
  rg_accel *tops[2];
  for (int side = 0; side < 2; side++) {
    const rg_accel *object = side ? brute : accel;
    const rg_instance instances[] = {{object, {{0, 1, 0, 0}, {1, 0, 0, 0}, {0, 0, 1, 0}}, 0},
                                     {object, {{1, 0.3, 0, 0}, {0, 0.7, 0, 1}, {0, 0, 1, 0}}, 0}};
    assert_ok(rg_build_instances(instances, 2, side ? &brute_force : &options, tops + side));
  }
  assert_true(assert_same_answers(tops[0], tops[1], rays, RAYS / 2, NULL) > RAYS / 10);
  rg_free(tops[0]), rg_free(tops[1]), rg_free(accel), rg_free(brute);
  free(rays);
}

static void many_spheres_match_brute_force(void **state) {
  rg_box boxes[OBJECTS];
  rg_sphere spheres[OBJECTS];
  rg_ray *rays = make_boxes(boxes);
  for (size_t i = 0; i < OBJECTS; i++) {
    spheres[i].radius = (boxes[i].hi[0] - boxes[i].lo[0]) / 2;
    for (int axis = 0; axis < 3; axis++)
      spheres[i].center[axis] = boxes[i].lo[axis] + spheres[i].radius;
  }
  rg_accel *accel = build_spheres(variant_options(state), spheres, OBJECTS);
  rg_hit *hits = new_hits(accel, rays, RAYS, NULL);
  for (size_t i = 0; i < RAYS; i++) {
    if (hits[i].primitive == RG_MISS) continue;
    const rg_sphere *sphere = spheres + hits[i].primitive;
    double squared = 0;
    for (int axis = 0; axis < 3; axis++)
      squared += pow(rays[i].origin[axis] + (double)hits[i].t * rays[i].direction[axis] -
                         sphere->center[axis],
                     2);
    assert_near(sqrt(squared), sphere->radius, 1e-5);
  }
  free(hits);
  check_objects(state, accel, build_spheres(brute_force, spheres, OBJECTS), rays);
}

/* A solid box, whose hits lie exactly on the bounds. */
static bool intersect_box(void *user, uint32_t primitive, const rg_ray *ray, rg_hit *hit) {
  const rg_box *box = (const rg_box *)user + primitive;
  double entry = -INFINITY, exit = INFINITY;
  for (int axis = 0; axis < 3; axis++) {
    double lo = (double)box->lo[axis] - ray->origin[axis];
    double hi = (double)box->hi[axis] - ray->origin[axis], step = ray->direction[axis];
    if (step == 0 && (lo > 0 || hi < 0)) return false;
    if (step == 0) continue;
    entry = fmax(entry, fmin(lo / step, hi / step));
    exit = fmin(exit, fmax(lo / step, hi / step));
  }
  bool entering = (float)entry >= ray->tmin;
  hit->t = (float)(entering ? entry : exit);
  hit->u = entering;
  hit->v = (float)primitive;
  return entry <= exit && hit->t >= ray->tmin && hit->t <= ray->tmax;
}

static rg_accel *build_boxes(rg_build_options options, rg_box *boxes, size_t count) {
  rg_accel *accel;
  assert_ok(rg_build_custom(&(rg_custom_primitives){boxes, count, intersect_box, boxes}, &options,
                            &accel));
  return accel;
}

static void a_custom_primitive_gives_all_its_hits(void **state) {
  rg_box boxes[] = {{{0, 0, NAN}, {1, 1, 1}}, {{0, 0, 4}, {2, 2, 8}}, CUBE};
  rg_accel *accel = build_boxes(variant_options(state), boxes, COUNT_OF(boxes));
  rg_ray ray = make_ray(1, 1, -2, 0, 0, 2);
  rg_hit hit = closest_hit(accel, ray);
  assert_same_hits(&ray, &hit, &(rg_hit){1, 1, 2, 2, 0}, 1);
  assert_crosses_at(accel, ray, 1, 2, 3, 5);
  rg_free(accel);
  assert_fails(rg_build_custom(&(rg_custom_primitives){boxes, 1, NULL, NULL}, NULL, &accel),
               RG_ERROR_ARGUMENT, "");
}

static bool hit_at_infinity(void *user, uint32_t primitive, const rg_ray *ray, rg_hit *hit) {
  (void)user, (void)primitive, (void)ray;
  hit->t = INFINITY;
  return true;
}

static void a_custom_hit_out_of_range_is_a_miss(void **state) {
  const rg_box box = {{-1, -1, 1}, {1, 1, 2}};
  const rg_ray ray = {.direction = {0, 0, 1}, .tmax = INFINITY};
  rg_build_options options = variant_options(state);
  rg_accel *accel;
  uint32_t count;
  assert_ok(
      rg_build_custom(&(rg_custom_primitives){&box, 1, hit_at_infinity, NULL}, &options, &accel));
  assert_ok(rg_count(accel, &ray, &count, 1, NULL));
  assert_int_equal(count, 0);
  rg_free(accel);
}

static void many_custom_primitives_match_brute_force(void **state) {
  rg_box boxes[OBJECTS];
  rg_ray *rays = make_boxes(boxes);
  check_objects(state, build_boxes(variant_options(state), boxes, OBJECTS),
                build_boxes(brute_force, boxes, OBJECTS), rays);
}

static void other_methods_say_that_they_cannot(void **state) {
  rg_build_options options = variant_options(state);
  rg_accel *accel;
  assert_fails(rg_build_spheres(&(rg_sphere){{0, 0, 0}, 1}, 1, &options, &accel),
               RG_ERROR_UNSUPPORTED, rg_method_name(options.method));
  assert_null(accel);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_sphere_is_entered_and_left),
      cmocka_unit_test(a_small_distant_sphere_keeps_its_outline),
      cmocka_unit_test(bad_spheres_are_skipped),
      cmocka_unit_test(many_spheres_match_brute_force),
      cmocka_unit_test(a_custom_primitive_gives_all_its_hits),
      cmocka_unit_test(a_custom_hit_out_of_range_is_a_miss),
      cmocka_unit_test(many_custom_primitives_match_brute_force),
  };
  const struct CMUnitTest refusals[] = {cmocka_unit_test(other_methods_say_that_they_cannot)};
  return run_for_each(OBJECT_METHODS, tests) +
         run_for_each(ALL_METHODS & ~OBJECT_METHODS, refusals);
}
