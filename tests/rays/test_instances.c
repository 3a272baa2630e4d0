/* Two-level structures. */
#include "rays/scenes.h"

static rg_instance moved(const rg_accel *accel, double x) {
  return (rg_instance){accel, {{1, 0, 0, x}, {0, 1, 0, 0}, {0, 0, 1, 0}}, 0};
}

static rg_accel *build_cube(void **state) {
  test_mesh mesh = {0};
  mesh_add_box(&mesh, (rg_box){{-1, -1, -1}, {1, 1, 1}});
  rg_accel *cube = build_variant(state, &mesh);
  mesh_free(&mesh);
  return cube;
}

static rg_accel *build_top(void **state, const rg_instance *instances, size_t count) {
  rg_build_options options = variant_options(state);
  rg_accel *top;
  assert_ok(rg_build_instances(instances, count, &options, &top));
  return top;
}

static bool is_instance_one(void *user, size_t ray, const rg_hit *hit) {
  (void)user, (void)ray;
  return hit->instance == 1;
}

static void a_mirrored_instance_keeps_its_outside(void **state) {
  rg_accel *cube = build_cube(state);
  rg_instance instances[] = {moved(cube, -9),
                             {cube, {{-2, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 0.5, 0}}, 2}};
  instances[0].mask = 1;
  rg_accel *top = build_top(state, instances, 2);
  rg_free(cube); /* the top level shares it */
  rg_ray ray = make_ray(7, 0.25f, 0.125f, -1, 0, 0);
  assert_crosses_at(top, ray, 5, 9, 15, 17);
  assert_crossings(top, ray, &(rg_query_options){.mask = 1}, (float[]){15, 17}, 2);
  assert_crossings(top, ray, &(rg_query_options){.mask = 2}, (float[]){5, 9}, 2);
  assert_crossings(top, ray, &(rg_query_options){.mask = 4}, NULL, 0);
  assert_crossings(top, ray, &(rg_query_options){.cull_back_faces = true}, (float[]){5, 15}, 2);
  assert_crossings(top, ray, &(rg_query_options){.filter = is_instance_one}, (float[]){5, 9}, 2);

  rg_hit hit = closest_hit(top, ray);
  rg_surface surface;
  assert_int_equal(hit.instance, 1);
  assert_ok(rg_hit_surfaces(top, &ray, &hit, &surface, 1, NULL));
  assert_near(surface.normal[0], 1, 1e-6);
  rg_free(top);
}

static void a_tie_goes_to_the_lowest_instance(void **state) {
  enum { COPIES = 70 };
  rg_accel *cube = build_cube(state);
  rg_instance instances[COPIES];
  for (size_t i = 0; i < COPIES; i++) instances[i] = moved(cube, i < 3 ? -50 : 0);
  rg_accel *top = build_top(state, instances, COPIES);
  rg_ray ray = make_ray(4, 0, 0, -1, 0, 0);
  rg_hit hit = closest_hit(top, ray), expected = closest_hit(cube, ray), all[COPIES];
  expected.instance = 3;
  assert_same_hits(&ray, &hit, &expected, 1);
  uint32_t count;
  assert_ok(rg_intersect_all(top, &ray, all, COPIES, &count, 1, NULL));
  assert_int_equal(count, 2 * COPIES);
  for (uint32_t i = 0; i < COPIES - 3; i++) assert_int_equal(all[i].instance, i + 3);
  rg_free(top), rg_free(cube);
}

static void bad_instances_are_skipped_or_refused(void **state) {
  rg_accel *cube = build_cube(state), *empty = build_variant(state, &(test_mesh){0}), *failed;
  rg_instance instances[] = {moved(cube, NAN), moved(cube, 0), moved(cube, INFINITY),
                             moved(empty, 0), moved(cube, 0)};
  instances[1].transform[1][1] = 0;
  rg_accel *top = build_top(state, instances, COUNT_OF(instances));
  rg_info info;
  assert_ok(rg_get_info(top, &info));
  assert_int_equal(info.geometry, RG_GEOMETRY_INSTANCES);
  assert_int_equal(info.primitives, 5);
  assert_int_equal(info.skipped, 3);
  rg_ray ray = make_ray(4, 0, 0, -1, 0, 0);
  assert_crosses_at(top, ray, 3, 5);
  assert_int_equal(closest_hit(top, ray).instance, 4);

  instances[2] = moved(NULL, 0);
  assert_fails(rg_build_instances(instances, 3, NULL, &failed), RG_ERROR_ARGUMENT, "instance 2");
  instances[2] = moved(top, 0);
  assert_int_not_equal(rg_build_instances(instances, 3, NULL, &failed), RG_OK);
  assert_null(failed);
  assert_int_not_equal(rg_update_instances(top, instances, 3, NULL), RG_OK);
  assert_int_not_equal(rg_update_instances(cube, instances, 1, NULL), RG_OK);
  assert_fails(rg_build_instances(instances, 1, &(rg_build_options){.method = RG_GRID}, &failed),
               RG_ERROR_UNSUPPORTED, "grid");
  assert_crosses_at(top, ray, 3, 5);

  assert_ok(rg_update_instances(top, NULL, 0, NULL));
  assert_misses(top, ray);
  rg_free(top), rg_free(empty), rg_free(cube);
}

static void shared_geometry_is_counted_once(void **state) {
  enum { COPIES = 20 };
  test_mesh mesh = random_scene(1, 5000, &(test_random){1});
  rg_accel *object = build_variant(state, &mesh);
  rg_instance instances[COPIES];
  for (int i = 0; i < COPIES; i++) instances[i] = moved(object, i);
  rg_accel *top = build_top(state, instances, COPIES);
  assert_in_range(rg_memory_bytes(top), rg_memory_bytes(object), 2 * rg_memory_bytes(object));
  rg_free(top), rg_free(object);
  mesh_free(&mesh);
}

enum { OBJECTS = 4, INSTANCES = 40, SIDE = 16, RAYS = 700 };

/* The same instances of structures under test and of brute force, and as one mesh. */
typedef struct {
  rg_instance tested[INSTANCES], reference[INSTANCES];
  test_mesh flat;
  size_t first_triangle[INSTANCES];
} crowd;

static void place_crowd(crowd *placed, const test_mesh *meshes, rg_accel *const *objects,
                        rg_accel *const *brutes, test_random *random) {
  placed->flat = (test_mesh){0};
  for (size_t i = 0; i < INSTANCES; i++) {
    rg_instance *instance = placed->tested + i;
    *instance = moved(objects[i % OBJECTS], 0);
    instance->mask = random_below(random, 4);
    /* Some stay on the lattice and make ties; the others are sheared, squashed or mirrored. */
    if (i % 3)
      random_rotation(random, ldexp(1, 1 - (int)random_below(random, 5)), instance->transform);
    double stretch = i % 3 == 2 ? random_between(random, 0.05f, 2) * (i % 2 ? 1.0 : -1.0) : 1;
    for (int axis = 0; axis < 3; axis++) {
      instance->transform[0][axis] *= stretch;
      instance->transform[axis][3] = (double)random_below(random, 12) / 2;
    }
    placed->reference[i] = *instance;
    placed->reference[i].accel = brutes[i % OBJECTS];
    placed->first_triangle[i] = placed->flat.triangle_count;
    mesh_add_mesh(&placed->flat, meshes + i % OBJECTS, *instance->transform);
  }
}

/* A camera's rays avoid seams, so rounding rarely changes what they hit. */
static void check_against_flat_mesh(const rg_accel *top, const crowd *placed, const rg_ray *rays) {
  rg_mesh view = mesh_view(&placed->flat);
  rg_accel *flat = build_brute(&view);
  rg_hit *hits = new_hits(top, rays, SIDE * SIDE, NULL);
  rg_hit *expected = new_hits(flat, rays, SIDE * SIDE, NULL);
  size_t same = 0;
  for (size_t i = 0; i < SIDE * SIDE; i++) {
    assert_near(hits[i].t, expected[i].t, 1e-3);
    if (hits[i].primitive == RG_MISS ||
        placed->first_triangle[hits[i].instance] + hits[i].primitive != expected[i].primitive)
      continue;
    assert_near(hits[i].u, expected[i].u, 1e-2);
    same++;
  }
  assert_true(same > 20);
  free(hits), free(expected);
  rg_free(flat);
}

static void crowds_match_brute_force(void **state) {
  static unsigned next_method;
  test_random random = {2};
  test_mesh meshes[OBJECTS];
  rg_accel *objects[OBJECTS], *brutes[OBJECTS], *top = NULL, *reference;
  for (unsigned i = 0; i < OBJECTS; i++) {
    meshes[i] = random_scene(i % 3, 120, &random);
    uint32_t *masks = NEW_ARRAY(uint32_t, meshes[i].triangle_count);
    for (size_t k = 0; k < meshes[i].triangle_count; k++) masks[k] = random_below(&random, 4);
    rg_mesh view = mesh_view(meshes + i);
    view.masks = i % 2 ? masks : NULL;
    rg_build_options options = variant_options(state);
    if (i == OBJECTS - 1) options.method = next_method++ % RG_METHOD_COUNT;
    assert_ok(rg_build(&view, &options, objects + i));
    brutes[i] = build_brute(&view);
    free(masks);
  }
  for (int frame = 0; frame < 2; frame++) {
    crowd placed;
    place_crowd(&placed, meshes, objects, brutes, &random);
    /* The second frame has only the variant's own structures, which may take a faster path. */
    for (size_t i = OBJECTS - 1; frame && i < INSTANCES; i += OBJECTS)
      placed.tested[i] = placed.tested[i - 1], placed.reference[i] = placed.reference[i - 1];
    if (frame)
      assert_ok(rg_update_instances(top, placed.tested, INSTANCES, NULL));
    else
      top = build_top(state, placed.tested, INSTANCES);
    assert_ok(rg_build_instances(placed.reference, INSTANCES,
                                 &(rg_build_options){.method = RG_BRUTE}, &reference));
    rg_ray *rays = new_mixed_rays(RAYS, &placed.flat, &random);
    camera_rays(rays, SIDE, 4, (test_camera){{11.3f, 9.1f, 14.7f}, {3, 3, 3}, 0.2f, false});
    if (!frame) check_against_flat_mesh(top, &placed, rays);
    assert_true(assert_same_answers(top, reference, rays, RAYS, NULL) > RAYS / 3);
    assert_same_answers(top, reference, rays + 200, RAYS - 400,
                        &(rg_query_options){.mask = 2, .cull_back_faces = true});
    for (size_t i = RAYS - 30; i < RAYS; i++)
      assert_same_answers(top, reference, rays + i, 1, NULL);
    free(rays);
    rg_free(reference);
    mesh_free(&placed.flat);
  }
  rg_free(top);
  for (size_t i = 0; i < OBJECTS; i++)
    rg_free(objects[i]), rg_free(brutes[i]), mesh_free(meshes + i);
}

/* A structure keeps the kernels that it was built with. */
static void instances_may_mix_instruction_sets(void **state) {
  const char *isa = rg_isa_name();
  rg_accel *own = build_cube(state);
  select_isa(strcmp(isa, "portable") == 0 ? "avx512" : "portable");
  rg_accel *other = build_cube(state);
  select_isa(isa);
  rg_accel *top = build_top(state, (rg_instance[]){moved(own, 2), moved(other, 6)}, 2);
  assert_crosses_at(top, make_ray(0, 0, 0, 1, 0, 0), 1, 3, 5, 7);
  rg_free(top), rg_free(other), rg_free(own);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_mirrored_instance_keeps_its_outside),
      cmocka_unit_test(a_tie_goes_to_the_lowest_instance),
      cmocka_unit_test(bad_instances_are_skipped_or_refused),
      cmocka_unit_test(shared_geometry_is_counted_once),
      cmocka_unit_test(crowds_match_brute_force),
      cmocka_unit_test(instances_may_mix_instruction_sets),
  };
  return run_for_each(OBJECT_METHODS, tests);
}
