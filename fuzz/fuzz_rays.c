/* Builds a structure from the input and compares its answers with brute force, bit for bit. */
#include "query_problem.h"

enum { LISTED = 3 };

typedef struct {
  rg_hit closest[RAYS], lists[RAYS][LISTED];
  uint32_t counts[RAYS];
  bool occluded[RAYS];
} answers;

static bool ask(const rg_accel *accel, const problem *given, size_t first, size_t count,
                answers *out) {
  const rg_query_options *query = &given->query;
  const rg_ray *rays = given->rays + first;
  const rg_ray_f64 *precise = given->precise_rays + first;
  if (given->precise_vertices)
    return !rg_intersect_f64(accel, precise, out->closest + first, count, query) &&
           !rg_occluded_f64(accel, precise, out->occluded + first, count, query) &&
           !rg_intersect_all_f64(accel, precise, out->lists[first], LISTED, out->counts + first,
                                 count, query);
  return !rg_intersect(accel, rays, out->closest + first, count, query) &&
         !rg_occluded(accel, rays, out->occluded + first, count, query) &&
         !rg_intersect_all(accel, rays, out->lists[first], LISTED, out->counts + first, count,
                           query);
}

static void solve(rg_accel *accel, const problem *given, size_t batch, answers *out) {
  for (size_t i = 0; i < RAYS; i += batch)
    require(ask(accel, given, i, batch, out), "a query failed");
  rg_free(accel);
}

static void compare(const problem *given, const answers *actual, const answers *expected) {
  for (size_t i = 0; i < RAYS; i++) {
    const rg_hit *a = actual->closest + i, *b = expected->closest + i;
    if (same_hits(a, b, 1) && same_hits(actual->lists[i], expected->lists[i], LISTED) &&
        actual->counts[i] == expected->counts[i] &&
        actual->occluded[i] == (b->primitive != RG_MISS))
      continue;
    (void)fprintf(
        stderr, "%s, quality %d, %zu triangles, %zu instances: %u crossings, expected %u\n",
        rg_method_name(given->options.method), given->options.quality, given->mesh.triangle_count,
        given->instance_count, actual->counts[i], expected->counts[i]);
    print_difference(given->rays, i, *a, *b);
    abort();
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  problem given = take_problem(data, size);
  answers actual, expected;
  solve(build_problem(&given, given.options), &given, given.batch, &actual);
  solve(build_reference(&given), &given, RAYS, &expected);
  compare(&given, &actual, &expected);
  free_problem(&given);
  return 0;
}
