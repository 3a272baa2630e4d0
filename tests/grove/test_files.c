/* Saving and loading. */
#include "api/grove/format.h"
#include "base/checksum.h"
#include "support/testing.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { RAYS = 400, CELLS = 6 };

typedef struct {
  char *bytes;
  size_t size;
} file;

static file serialize(const rg_accel *accel) {
  file result;
  assert_ok(rg_serialize(accel, NULL, 0, &result.size));
  result.bytes = NEW_ARRAY(char, result.size + 1);
  assert_fails(rg_serialize(accel, result.bytes, result.size - 1, &result.size), RG_ERROR_ARGUMENT,
               "capacity");
  assert_ok(rg_serialize(accel, result.bytes, result.size, &result.size));
  return result;
}

static void seal(file data) {
  uint64_t checksum = rgi_checksum(data.bytes, data.size - sizeof checksum, 0);
  memcpy(data.bytes + data.size - sizeof checksum, &checksum, sizeof checksum);
}

/* A terrain in map coordinates, with masks and a skipped triangle. */
static rg_accel *build_terrain(const rg_build_options *options) {
  enum { TRIANGLES = 2 * CELLS * CELLS };
  static const int steps[6][2] = {{0, 0}, {1, 0}, {1, 1}, {0, 0}, {1, 1}, {0, 1}};
  double corners[3 * TRIANGLES][3];
  uint32_t masks[TRIANGLES];
  for (int i = 0; i < 3 * TRIANGLES; i++) {
    int x = i / 6 % CELLS + steps[i % 6][0], y = i / 6 / CELLS + steps[i % 6][1];
    memcpy(corners[i], (double[]){x, 5400000.3 + y, (3 * x + 5 * y) % 7 / 4.0}, sizeof *corners);
    masks[i / 3] = 1U << i / 3 % 3;
  }
  corners[100][2] = NAN;
  rg_mesh mesh = {.vertices_f64 = corners[0],
                  .vertex_count = 3 * TRIANGLES,
                  .triangle_count = TRIANGLES,
                  .masks = masks};
  rg_accel *accel;
  assert_ok(rg_build(&mesh, options, &accel));
  return accel;
}

/* Has every list: its last triangle is flipped, and so far from the others that it needs
 * remainders. */
static rg_accel *build_far_apart(void) {
  const double y = 5400000.3, corners[][9] = {{0, 0, 0, 1, 0, 0, 0, 1, 0},
                                              {0, 0, 1, 1, 0, 1, 0, 1, 1},
                                              {0, y, 4, 6, y + 1, 4, 0, y + 6, 1}};
  rg_mesh mesh = {.vertices_f64 = *corners,
                  .vertex_count = 9,
                  .triangle_count = 3,
                  .masks = (const uint32_t[]){1, 1, 2},
                  .flipped = (const bool[]){false, false, true}};
  rg_accel *accel;
  assert_ok(rg_build(&mesh, NULL, &accel));
  return accel;
}

/* What version-1.grove holds, so it must not change. */
static rg_accel *build_everything(void) {
  rg_accel *parts[5] = {build_terrain(NULL),
                        build_terrain(&(rg_build_options){.method = RG_BVH_SAH, .leaf_size = 12})},
           *top;
  const rg_sphere spheres[] = {
      {{1, 5400002.1, 2}, 0.7}, {{4, 5400004.1, 3}, -1}, {{5, 5400001.1, 2}, 1}};
  assert_ok(rg_build_spheres(spheres, 3, NULL, parts + 2));
  assert_ok(rg_build(&(rg_mesh){0}, NULL, parts + 3));
  parts[4] = build_far_apart();
  const rg_instance instances[] = {{parts[2], {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}, 1},
                                   {parts[0], {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}, 0},
                                   {parts[1], {{1, 0, 0.5, 0}, {0, 1, 0, 0}, {0, 0, -1, 5}}, 6},
                                   {parts[0], {{0, 0, 1, 2}, {0, 1, 0, 0.25}, {1, 0, 0, 0}}, 3},
                                   {parts[3], {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}, 0},
                                   {parts[1], {{0}}, 0},
                                   {parts[4], {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}, 0}};
  assert_ok(rg_build_instances(instances, COUNT_OF(instances), NULL, &top));
  for (int i = 0; i < 5; i++) rg_free(parts[i]);
  return top;
}

/* Frees `loaded`. */
static void assert_same(rg_accel *loaded, const rg_accel *original) {
  rg_info actual, expected;
  assert_ok(rg_get_info(loaded, &actual));
  assert_ok(rg_get_info(original, &expected));
  assert_true(actual.method == expected.method && actual.quality == expected.quality &&
              actual.geometry == expected.geometry);
  assert_true(actual.primitives == expected.primitives && actual.skipped == expected.skipped);
  assert_memory_equal(actual.origin, expected.origin, sizeof actual.origin);
  assert_near(actual.bounds.lo[1], expected.bounds.lo[1], 0);
  test_random random = {1};
  rg_ray rays[RAYS];
  for (int i = 0; i < RAYS; i++) {
    float ends[2][3];
    for (int k = 0; k < 2; k++)
      random_in_box(&random, (rg_box){{0, 5400000, 0}, {6, 5400006, 5}}, 0, ends[k]);
    rays[i] = ray_through(ends[0], ends[1]);
  }
  assert_true(assert_same_answers(loaded, original, rays, RAYS, NULL) > RAYS / 8);
  assert_same_answers(loaded, original, rays, RAYS, &(rg_query_options){.mask = 2});
  assert_same_answers(loaded, original, rays, RAYS, &(rg_query_options){.cull_back_faces = true});
  rg_free(loaded);
}

static void every_method_opens_on_every_instruction_set(void **state) {
  rg_build_options options = variant_options(state);
  rg_accel *accel = build_terrain(&options), *loaded;
  assert_ok(rg_save(accel, "terrain.grove"));
  assert_ok(rg_load("terrain.grove", &loaded));
  if (options.method == RG_BVH) {
    file first = serialize(accel), second = serialize(loaded);
    assert_int_equal(first.size, second.size);
    assert_memory_equal(first.bytes, second.bytes, first.size);
    assert_int_equal(rg_memory_bytes(loaded), rg_memory_bytes(accel));
    free(first.bytes);
    free(second.bytes);
  }
  assert_same(loaded, accel);
  const char *const others[] = {"portable", "avx512"};
  for (int i = 0; i < 2; i++) {
    select_isa(others[i]);
    assert_ok(rg_load("terrain.grove", &loaded));
    assert_same(loaded, accel);
  }
  rg_free(accel);
}

static void version_1_still_opens(void **state) {
  (void)state;
  rg_accel *original = build_everything(), *loaded;
  assert_ok(rg_load(TEST_SOURCE_DIR "/version-1.grove", &loaded));
  rg_instance instances[7];
  assert_ok(rg_get_instances(loaded, instances));
  assert_ptr_equal(instances[1].accel, instances[3].accel);
  assert_same(loaded, original);
  rg_free(original);
}

static void another_layout_is_rebuilt_unseen(void **state) {
  (void)state;
  rg_accel *accel = build_terrain(NULL), *loaded;
  file data = serialize(accel);
  rgi_grove_structure *record = (rgi_grove_structure *)(data.bytes + sizeof(rgi_grove_header));
  memset(record + 1, 0xee, record->node_bytes);
  seal(data);
  assert_fails(rg_deserialize(data.bytes, data.size, NULL, &loaded), RG_ERROR_FORMAT, "nodes");
  record->layout_tag += 2;
  seal(data);
  assert_ok(rg_deserialize(data.bytes, data.size, NULL, &loaded));
  assert_same(loaded, accel);
  record->primitives = RG_MAX_PRIMITIVES;
  assert_fails(rg_deserialize(data.bytes, data.size, NULL, &loaded), RG_ERROR_FORMAT, "damaged");
  free(data.bytes);
  rg_free(accel);
}

static void any_damage_is_refused(void **state) {
  (void)state;
  rg_accel *accel = build_everything(), *loaded;
  file data = serialize(accel);
  counting_allocator counter;
  start_counting(&counter, 0);
  const rg_build_options counted = {.allocator = &counter.allocator};
  for (size_t at = 0; at < data.size; at++) {
    assert_fails(rg_deserialize(data.bytes, at, &counted, &loaded), RG_ERROR_FORMAT,
                 at ? "truncated" : "empty");
    data.bytes[at] ^= 1 << at % 7;
    assert_fails(rg_deserialize(data.bytes, data.size, &counted, &loaded), RG_ERROR_FORMAT, "");
    assert_null(loaded);
    data.bytes[at] ^= 1 << at % 7;
  }
  assert_true(counter.live_blocks == 0 && counter.peak_bytes < 3 * data.size);
  assert_fails(rg_deserialize(data.bytes, data.size + 1, NULL, &loaded), RG_ERROR_FORMAT,
               "should end");
  ((rgi_grove_header *)data.bytes)->version = 2;
  assert_fails(rg_deserialize(data.bytes, data.size, NULL, &loaded), RG_ERROR_FORMAT, "version 2");
  free(data.bytes);
  rg_free(accel);
}

static void any_allocation_may_fail(void **state) {
  (void)state;
  rg_accel *accel = build_everything(), *loaded = NULL;
  file data = serialize(accel);
  counting_allocator counter;
  for (size_t failing = 1; !loaded; failing++) {
    start_counting(&counter, failing);
    rg_status status = rg_deserialize(
        data.bytes, data.size, &(rg_build_options){.allocator = &counter.allocator}, &loaded);
    assert_int_equal(status, counter.calls < failing ? RG_OK : RG_ERROR_MEMORY);
    assert_int_equal(counter.live_bytes, rg_memory_bytes(loaded));
  }
  assert_ok(rg_save(accel, "whole.grove"));
  rg_status status = RG_ERROR_MEMORY;
  for (size_t failing = 1; status != RG_OK; failing++) {
    counter.failing_call = counter.calls + failing;
    status = rg_save(loaded, "whole.grove");
    assert_int_equal(status, counter.calls < counter.failing_call ? RG_OK : RG_ERROR_MEMORY);
    rg_accel *again;
    assert_ok(rg_load("whole.grove", &again));
    assert_same(again, accel);
  }
  rg_free(loaded);
  assert_int_equal(counter.live_blocks, 0);
  free(data.bytes);
  rg_free(accel);
}

static bool never_hit(void *user, uint32_t primitive, const rg_ray *ray, rg_hit *hit) {
  (void)user, (void)primitive, (void)ray, (void)hit;
  return false;
}

static void errors_name_the_file_and_the_cause(void **state) {
  (void)state;
  rg_accel *accel;
  assert_fails(rg_load("absent.grove", &accel), RG_ERROR_IO, "absent.grove: cannot read: No such");
  assert_fails(rg_load(".", &accel), RG_ERROR_IO, "not a regular file");
  assert_fails(rg_load(__FILE__, &accel), RG_ERROR_FORMAT, "test_files.c: not a .grove file");
  assert_ok(rg_build_custom(&(rg_custom_primitives){.intersect = never_hit}, NULL, &accel));
  assert_fails(rg_save(accel, "custom.grove"), RG_ERROR_UNSUPPORTED, "custom");
  assert_null(fopen("custom.grove", "rb"));
  rg_free(accel);
  accel = build_terrain(NULL);
  assert_fails(rg_save(accel, "absent/a.grove"), RG_ERROR_IO, "absent/a.grove");
  rg_free(accel);
}

/* The values are those of the xxHash library. */
static void the_checksum_is_xxh64(void **state) {
  (void)state;
  unsigned char bytes[111];
  for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = (unsigned char)(7 * i);
  assert_int_equal(rgi_checksum(NULL, 0, 0), 0xef46db3751d8e999U);
  for (size_t cut = 0; cut <= sizeof bytes; cut++) {
    rgi_digest digest = rgi_start_digest(5);
    rgi_add_to_digest(&digest, bytes, cut);
    rgi_add_to_digest(&digest, bytes + cut, sizeof bytes - cut);
    assert_int_equal(rgi_finish_digest(&digest), 0xdd8936d0fcd97791U);
  }
}

int main(void) {
  const struct CMUnitTest once[] = {
      cmocka_unit_test(another_layout_is_rebuilt_unseen),
      cmocka_unit_test(any_damage_is_refused),
      cmocka_unit_test(any_allocation_may_fail),
      cmocka_unit_test(errors_name_the_file_and_the_cause),
      cmocka_unit_test(the_checksum_is_xxh64),
  };
  const struct CMUnitTest for_methods[] = {
      cmocka_unit_test(every_method_opens_on_every_instruction_set)};
  const struct CMUnitTest for_kernels[] = {cmocka_unit_test(version_1_still_opens)};
  int failures = cmocka_run_group_tests(once, NULL, NULL);
  return failures + run_for_each(ALL_METHODS, for_methods) +
         run_for_each(METHOD(RG_BRUTE), for_kernels);
}
