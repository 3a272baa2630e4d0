#include "support/testing.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void check_status(rg_status actual, rg_status expected, const char *text, const char *file,
                  int line) {
  if (actual == expected && strstr(rg_error_message(), text)) return;
  print_error("status %d (\"%s\"), expected %d (\"%s\")\n", actual,
              actual == RG_OK ? "" : rg_error_message(), expected, text);
  _fail(file, line);
}

void check_near(double actual, double expected, double tolerance, const char *file, int line) {
  if (actual == expected || fabs(actual - expected) <= tolerance) return;
  print_error("%.17g is not within %g of %.17g\n", actual, tolerance, expected);
  _fail(file, line);
}

#if defined(__x86_64__)
static const char *const isas[] = {"avx512", "avx2", "portable"};
#elif defined(__aarch64__)
static const char *const isas[] = {"neon", "portable"};
#else
static const char *const isas[] = {"portable"};
#endif

bool select_isa(const char *isa) {
  setenv("RAYGROVE_ISA", isa, 1);
  return strcmp(rg_isa_name(), isa) == 0;
}

typedef struct {
  test_variant variant; /* first, so that tests can read it through their state */
  CMUnitTestFunction body;
  char name[128];
} variant_run;

static void run_variant(void **state) {
  const variant_run *run = *state;
  if (!select_isa(run->variant.isa)) skip();
  run->body(state);
}

int run_variants(unsigned methods, const struct CMUnitTest *tests, size_t count) {
  static const char *const qualities[] = {"", "-fast", "-high"};
  size_t most = count * COUNT_OF(isas) * RG_METHOD_COUNT * COUNT_OF(qualities), total = 0;
  variant_run *runs = NEW_ARRAY(variant_run, most);
  struct CMUnitTest *expanded = NEW_ARRAY(struct CMUnitTest, most);
  for (size_t test = 0; test < count; test++)
    for (rg_method method = 0; method < RG_METHOD_COUNT; method++)
      for (rg_quality quality = 0; quality < COUNT_OF(qualities); quality++) {
        if (!(methods & METHOD(method)) || (quality && method != RG_BVH)) continue;
        for (size_t isa = 0; isa < COUNT_OF(isas); isa++) {
#ifdef RGI_SANITIZED
          /* Sanitized code is many times slower, so all but the default take turns on the kernels.
           */
          if ((method || quality) && (test + method + quality) % COUNT_OF(isas) != isa) continue;
#endif
          variant_run *run = runs + total;
          run->variant = (test_variant){{.method = method, .quality = quality}, isas[isa]};
          run->body = tests[test].test_func;
          (void)snprintf(run->name, sizeof run->name, "%s %s%s %s", tests[test].name,
                         rg_method_name(method), qualities[quality], isas[isa]);
          expanded[total++] = (struct CMUnitTest){
              .name = run->name, .test_func = run_variant, .initial_state = run};
        }
      }
  cmocka_set_test_filter(getenv("TEST_FILTER"));
  int failed = _cmocka_run_group_tests("variants", expanded, total, NULL, NULL);
  unsetenv("RAYGROVE_ISA");
  free(expanded);
  free(runs);
  return failed;
}

rg_build_options variant_options(void **state) { return ((const test_variant *)*state)->options; }

rg_accel *build_variant(void **state, const test_mesh *mesh) {
  rg_build_options options = variant_options(state);
  rg_mesh view = mesh_view(mesh);
  rg_accel *accel;
  assert_ok(rg_build(&view, &options, &accel));
  return accel;
}

static void assert_same_hit(const char *query, const rg_ray *rays, size_t index, rg_hit actual,
                            rg_hit expected) {
  if (same_hits(&actual, &expected, 1)) return;
  print_difference(rays, index, actual, expected);
  fail_msg("%s differs", query);
}

static void assert_same_number(const char *query, const rg_ray *rays, size_t index, uint32_t actual,
                               uint32_t expected) {
  if (actual == expected) return;
  print_ray(rays, index);
  fail_msg("%s gives %u, expected %u", query, actual, expected);
}

void assert_same_hits(const rg_ray *rays, const rg_hit *actual, const rg_hit *expected,
                      size_t count) {
  for (size_t i = 0; i < count; i++) assert_same_hit("the hit", rays, i, actual[i], expected[i]);
}

enum { LISTED = 6 };

typedef struct {
  rg_hit *closest, *lists;
  uint32_t *listed;
} answers;

static answers ask(const rg_accel *accel, const rg_ray *rays, size_t count,
                   const rg_query_options *options) {
  answers got = {NEW_ARRAY(rg_hit, count), NEW_ARRAY(rg_hit, count * LISTED),
                 NEW_ARRAY(uint32_t, count)};
  assert_ok(rg_intersect(accel, rays, got.closest, count, options));
  assert_ok(rg_intersect_all(accel, rays, got.lists, LISTED, got.listed, count, options));
  return got;
}

static void free_answers(answers got) {
  free(got.closest);
  free(got.lists);
  free(got.listed);
}

size_t assert_same_answers(const rg_accel *accel, const rg_accel *reference, const rg_ray *rays,
                           size_t count, const rg_query_options *options) {
  answers actual = ask(accel, rays, count, options),
          expected = ask(reference, rays, count, options);
  bool *occluded = NEW_ARRAY(bool, count);
  uint32_t *counts = NEW_ARRAY(uint32_t, count);
  assert_ok(rg_occluded(accel, rays, occluded, count, options));
  assert_ok(rg_count(accel, rays, counts, count, options));
  size_t hits = 0;
  for (size_t i = 0; i < count; i++) {
    bool hit = expected.closest[i].primitive != RG_MISS;
    hits += hit;
    assert_same_hit("rg_intersect", rays, i, actual.closest[i], expected.closest[i]);
    assert_same_number("rg_occluded", rays, i, occluded[i], hit);
    assert_same_number("rg_count", rays, i, counts[i], expected.listed[i]);
    assert_same_number("rg_intersect_all", rays, i, actual.listed[i], expected.listed[i]);
    for (size_t k = i * LISTED; k < (i + 1) * LISTED; k++)
      assert_same_hit("rg_intersect_all", rays, i, actual.lists[k], expected.lists[k]);
  }
  free(counts);
  free(occluded);
  free_answers(actual);
  free_answers(expected);
  return hits;
}

rg_accel *build_brute(const rg_mesh *mesh) {
  const char *isa = rg_isa_name();
  rg_accel *brute;
  select_isa(isas[0]);
  assert_ok(rg_build(mesh, &(rg_build_options){.method = RG_BRUTE}, &brute));
  select_isa(isa);
  return brute;
}

size_t assert_matches_brute(const rg_accel *accel, const test_mesh *mesh, const rg_ray *rays,
                            size_t count) {
  rg_mesh view = mesh_view(mesh);
  rg_accel *brute = build_brute(&view);
  size_t hits = assert_same_answers(accel, brute, rays, count, NULL);
  rg_free(brute);
  return hits;
}

rg_hit closest_hit(const rg_accel *accel, rg_ray ray) {
  rg_hit hit;
  assert_ok(rg_intersect(accel, &ray, &hit, 1, NULL));
  return hit;
}
