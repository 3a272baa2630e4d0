/* Doubles far from the origin keep their centimetres. */
#include "support/testing.h"

#include <math.h>

static void check_rays(void **state, rg_mesh wall, double y) {
  rg_build_options options = variant_options(state);
  rg_accel *accel;
  assert_ok(rg_build(&wall, &options, &accel));
  const rg_ray_f64 rays[] = {{{500005.01, y + 0.02, 4}, 0, {0, 1, 0}, INFINITY},
                             {{500005.01, y + 0.02, 4}, 0, {0, -1, 0}, INFINITY}};
  rg_hit hits[2];
  assert_ok(rg_intersect_f64(accel, rays, hits, 2, NULL));
  assert_int_equal(hits[0].primitive, RG_MISS);
  assert_near(hits[1].t, 0.02, 1e-6);
  assert_near(hits[1].u, 5.01 / 20, 1e-6);
  rg_free(accel);
}

static void check_wall(void **state, double y) {
  const double vertices[] = {500000, y, 0, 500020, y, 0, 500000, y, 20};
  check_rays(state, (rg_mesh){.vertices_f64 = vertices, .vertex_count = 3, .triangle_count = 1}, y);
}

static void floats_with_their_own_origin(void **state) {
  const float vertices[] = {0, 0, 0, 20, 0, 0, 0, 0, 20};
  rg_mesh wall = {.vertices = vertices,
                  .vertex_count = 3,
                  .triangle_count = 1,
                  .origin = {500000, 5400000.30, 0}};
  check_rays(state, wall, wall.origin[1]);
  rg_accel *accel;
  wall.origin[2] = NAN;
  assert_fails(rg_build(&wall, NULL, &accel), RG_ERROR_ARGUMENT, "origin");
}

static void a_wall_between_two_floats(void **state) { check_wall(state, 5400000.30); }

/* Floats could hold this mesh, but not its rays. */
static void a_wall_at_round_numbers(void **state) { check_wall(state, 5400000); }

/* Scanners leave the points that they could not measure at zero, and no triangle uses them. */
static void unused_vertices_have_no_say(void **state) {
  const double y = 5400000.30, vertices[60] = {500000, y, 0, 500020, y, 0, 500000, y, 20};
  check_rays(state,
             (rg_mesh){.vertices_f64 = vertices,
                       .vertex_count = 20,
                       .indices = (const uint32_t[]){0, 1, 2},
                       .triangle_count = 1},
             y);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_wall_between_two_floats),
                                     cmocka_unit_test(a_wall_at_round_numbers),
                                     cmocka_unit_test(unused_vertices_have_no_say),
                                     cmocka_unit_test(floats_with_their_own_origin)};
  return run_for_each(ALL_METHODS, tests);
}
