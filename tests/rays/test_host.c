/* The host's allocator and floating-point mode. */
#include "rays/scenes.h"

#include <fenv.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

static void memory_comes_from_the_host_and_is_reported(void **state) {
  enum { RAYS = 200 };
  test_random random = {1};
  test_mesh mesh = random_scene(1, 2000, &random);
  rg_mesh view = mesh_view(&mesh);
  counting_allocator counter;
  start_counting(&counter, 0);
  rg_allocator allocator = counter.allocator;
  rg_build_options options = variant_options(state);
  options.allocator = &allocator;
  rg_accel *accel;
  assert_ok(rg_build(&view, &options, &accel));
  memset(&allocator, 0, sizeof allocator); /* the library has its own copy */
  assert_int_equal(rg_memory_bytes(accel), counter.live_bytes);

  rg_ray *rays = new_mixed_rays(RAYS, &mesh, &random);
  assert_matches_brute(accel, &mesh, rays, RAYS);
  assert_int_equal(rg_memory_bytes(accel), counter.live_bytes);
  rg_free(accel);
  assert_int_equal(counter.live_blocks, 0);
  free(rays);
  mesh_free(&mesh);
}

typedef rg_status build_function(const void *input, const rg_build_options *options,
                                 rg_accel **accel);

static void fail_each_allocation(void **state, build_function *build, const void *input) {
  rg_build_options options = variant_options(state);
  counting_allocator counter;
  options.allocator = &counter.allocator;
  options.threads = 3;
  for (size_t failing = 1;; failing++) {
    start_counting(&counter, failing);
    rg_accel *accel = (rg_accel *)&counter;
    rg_status status = build(input, &options, &accel);
    if (counter.calls < failing) {
      assert_ok(status);
      assert_true(failing > 1);
      rg_free(accel);
      assert_int_equal(counter.live_blocks, 0);
      return;
    }
    assert_fails(status, RG_ERROR_MEMORY, "memory");
    assert_null(accel);
    assert_int_equal(counter.live_blocks, 0);
  }
}

static rg_status build_mesh(const void *input, const rg_build_options *options, rg_accel **accel) {
  return rg_build(input, options, accel);
}

static void a_failed_allocation_leaks_nothing(void **state) {
  /* Only a large build is parallel. Allocation does not depend on the kernels, so one set will do.
   */
  bool large = variant_options(state).method == RG_BVH && strcmp(rg_isa_name(), "avx2") == 0;
  test_mesh mesh = random_scene(0, large ? 40000 : 300, &(test_random){2});
  rg_mesh view = mesh_view(&mesh);
  uint32_t *masks = NEW_ARRAY(uint32_t, mesh.triangle_count);
  view.masks = masks;
  fail_each_allocation(state, build_mesh, &view);
  free(masks);
  mesh_free(&mesh);
}

enum { OBJECTS = 100 };

static rg_status build_spheres(const void *input, const rg_build_options *options,
                               rg_accel **accel) {
  return rg_build_spheres(input, OBJECTS, options, accel);
}

static rg_status build_instances(const void *input, const rg_build_options *options,
                                 rg_accel **accel) {
  return rg_build_instances(input, OBJECTS, options, accel);
}

static void nor_does_one_among_spheres_and_instances(void **state) {
  rg_sphere spheres[OBJECTS];
  rg_instance instances[OBJECTS];
  for (int i = 0; i < OBJECTS; i++) spheres[i] = (rg_sphere){{i, i % 7, i % 3}, 0.5};
  fail_each_allocation(state, build_spheres, spheres);

  /* A reference that a failed build kept would keep this structure alive. */
  counting_allocator counter;
  start_counting(&counter, 0);
  rg_accel *object;
  assert_ok(build_spheres(spheres, &(rg_build_options){.allocator = &counter.allocator}, &object));
  for (int i = 0; i < OBJECTS; i++)
    instances[i] = (rg_instance){object, {{1, 0, 0, 0}, {0, 1, 0, 10.0 * i}, {0, 0, 1, 0}}, 0};
  fail_each_allocation(state, build_instances, instances);
  rg_free(object);
  assert_int_equal(counter.live_blocks, 0);
}

static void a_failed_update_changes_nothing(void **state) {
  counting_allocator counter;
  start_counting(&counter, 0);
  rg_build_options options = variant_options(state);
  options.allocator = &counter.allocator;
  rg_accel *ball, *top;
  assert_ok(rg_build_spheres(&(rg_sphere){{0, 0, 0}, 1}, 1, &options, &ball));
  rg_instance instance = {ball, {{1, 0, 0, 4}, {0, 1, 0, 0}, {0, 0, 1, 0}}, 0};
  assert_ok(rg_build_instances(&instance, 1, &options, &top));
  instance.transform[0][3] = 8;
  for (size_t failing = 1;; failing++) {
    counter.failing_call = counter.calls + failing;
    rg_status status = rg_update_instances(top, &instance, 1, NULL);
    counter.failing_call = 0;
    if (status == RG_OK) break;
    assert_int_equal(status, RG_ERROR_MEMORY);
    assert_crosses_at(top, make_ray(0, 0, 0, 1, 0, 0), 3, 5);
  }
  assert_crosses_at(top, make_ray(0, 0, 0, 1, 0, 0), 7, 9);
  rg_free(ball), rg_free(top);
  assert_int_equal(counter.live_blocks, 0);
}

/* The control bits, without the flags that any arithmetic raises. */
#ifdef __x86_64__
enum { UNUSUAL_MODE = 0xc040 }; /* flushes, rounds up, and traps on everything */
static unsigned float_mode(void) { return _mm_getcsr() & ~0x3fu; }
static void set_float_mode(unsigned mode) { _mm_setcsr(mode); }
#elif defined(__aarch64__)
enum { UNUSUAL_MODE = 1 << 24 | 1 << 22 }; /* flushes and rounds up */
static unsigned float_mode(void) {
  uint64_t mode;
  __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
  return (unsigned)mode;
}
static void set_float_mode(unsigned mode) {
  __asm__ volatile("msr fpcr, %0" ::"r"((uint64_t)mode));
}
#else
enum { UNUSUAL_MODE = FE_UPWARD };
static unsigned float_mode(void) { return (unsigned)fegetround(); }
static void set_float_mode(unsigned mode) { fesetround((int)mode); }
#endif

/* Hosts flush denormals for Embree or audio, and simulation codes trap on invalid operations. */
static void the_float_mode_neither_matters_nor_changes(void **state) {
  enum { RAYS = 5000 };
  test_random random = {3};
  test_mesh mesh = random_scene(1, 100, &random);
  mesh_scale(&mesh, 0x1p-50, 0);
  rg_ray *rays = new_mixed_rays(RAYS, &mesh, &random);
  mesh_add_triangle(&mesh, (float[]){0, 0, 0, 1, 0, 0, 0, 1, NAN});
  rg_accel *accel = build_variant(state, &mesh);
  rg_hit *expected = new_hits(accel, rays, RAYS, NULL);
  rg_free(accel);

  const unsigned usual = float_mode();
  set_float_mode(UNUSUAL_MODE);
  const unsigned unusual = float_mode();
  accel = build_variant(state, &mesh);
  rg_hit *hits = new_hits(accel, rays, RAYS, &(rg_query_options){.threads = 2});
  rg_hit single = closest_hit(accel, rays[0]);
  const unsigned afterwards = float_mode();
  set_float_mode(usual);

  assert_int_equal(afterwards, unusual);
  assert_same_hits(rays, hits, expected, RAYS);
  assert_same_hits(rays, &single, expected, 1);
  free(hits), free(expected), free(rays);
  rg_free(accel);
  mesh_free(&mesh);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(memory_comes_from_the_host_and_is_reported),
      cmocka_unit_test(a_failed_allocation_leaks_nothing),
      cmocka_unit_test(the_float_mode_neither_matters_nor_changes),
  };
  const struct CMUnitTest object_tests[] = {
      cmocka_unit_test(nor_does_one_among_spheres_and_instances),
      cmocka_unit_test(a_failed_update_changes_nothing),
  };
  return run_for_each(ALL_METHODS, tests) + run_for_each(OBJECT_METHODS, object_tests);
}
