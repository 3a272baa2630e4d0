/* All that a test needs: cmocka, generated meshes and rays, and comparisons with brute force. */
#pragma once

#include "support/allocator.h"
#include "support/rays.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Fails with the library's message. */
#define assert_ok(call) check_status(call, RG_OK, "", __FILE__, __LINE__)
/* The call must fail with `status`, and the message contain `text`. */
#define assert_fails(call, status, text) check_status(call, status, text, __FILE__, __LINE__)
void check_status(rg_status actual, rg_status expected, const char *text, const char *file,
                  int line);

#define assert_near(actual, expected, tolerance)                                                   \
  check_near(actual, expected, tolerance, __FILE__, __LINE__)
void check_near(double actual, double expected, double tolerance, const char *file, int line);

/* ---- One test for each structure and instruction set */

/* What `*state` points to in a test that run_for_each runs. RAYGROVE_ISA is set to `isa`. */
typedef struct {
  rg_build_options options;
  const char *isa;
} test_variant;

#define METHOD(method) (1u << (method))
#define ALL_METHODS (METHOD(RG_METHOD_COUNT) - 1)
/* Those that take spheres, custom primitives and instances. */
#define OBJECT_METHODS                                                                             \
  (METHOD(RG_BVH) | METHOD(RG_BVH_SAH) | METHOD(RG_BVH_MEDIAN) | METHOD(RG_BRUTE))

/* Runs the tests for each of `methods` (RG_BVH at each quality) on each instruction set, and
 * returns how many failed. Kernels that this processor cannot run are reported as skipped.
 * TEST_FILTER='*ties*kdtree*' in the environment selects by name. */
#define run_for_each(methods, tests) run_variants(methods, tests, COUNT_OF(tests))
int run_variants(unsigned methods, const struct CMUnitTest *tests, size_t count);

/* Sets RAYGROVE_ISA, and tells whether this processor runs those kernels. */
bool select_isa(const char *isa);

/* The build options of the running variant. */
rg_build_options variant_options(void **state);
rg_accel *build_variant(void **state, const test_mesh *mesh);
/* RG_BRUTE, with the widest kernels. */
rg_accel *build_brute(const rg_mesh *mesh);

/* ---- Comparing */

/* Bit for bit. A failure prints the ray and both hits. */
void assert_same_hits(const rg_ray *rays, const rg_hit *actual, const rg_hit *expected,
                      size_t count);
/* Closest hit, any hit, count and all hits must be the same from both structures, and agree with
 * each other. Returns how many rays hit. */
size_t assert_same_answers(const rg_accel *accel, const rg_accel *reference, const rg_ray *rays,
                           size_t count, const rg_query_options *options);
/* The same against RG_BRUTE. */
size_t assert_matches_brute(const rg_accel *accel, const test_mesh *mesh, const rg_ray *rays,
                            size_t count);

rg_hit closest_hit(const rg_accel *accel, rg_ray ray);
