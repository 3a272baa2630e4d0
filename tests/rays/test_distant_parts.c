/* Doubles keep their precision however far they lie from the rest of the structure. */
#include "support/distant.h"
#include "support/testing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { RAYS = 600, LISTED = 4 };

typedef struct {
  distant_twins twins;
  rg_ray near[RAYS];
  rg_ray_f64 far[RAYS];
} problem;

static rg_ray_f64 moved_ray(rg_ray ray, const double offset[3]) {
  rg_ray_f64 moved = {.tmin = ray.tmin, .tmax = ray.tmax};
  for (int k = 0; k < 3; k++) {
    moved.origin[k] = offset[k] + ray.origin[k];
    moved.direction[k] = ray.direction[k];
  }
  return moved;
}

/* Has triangles both far larger and far smaller than a float's step where it lies. */
static problem *make_problem(unsigned layout) {
  problem *made = NEW_ARRAY(problem, 1);
  test_random random = {layout};
  test_mesh part = {0};
  mesh_add_sphere(&part, 3, 0.2f, &random);
  mesh_add_soup(&part, 100, 0.002f, 1, &random);
  mesh_scale(&part, 12, 0);
  mesh_add_sphere(&part, 2, 0, NULL);
  made->twins = make_twins(&part, layout);
  mixed_rays(made->near, RAYS, &part, &random);
  for (size_t i = 0; i < RAYS; i++) {
    rg_ray *ray = made->near + i;
    float target[3];
    for (int k = 0; k < 3; k++) ray->origin[k] = on_lattice(ray->origin[k]);
    random_on_seam(&random, &part, target);
    if (i % 3 == 0) *ray = ray_through(ray->origin, target);
    made->far[i] = moved_ray(*ray, made->twins.offset);
  }
  mesh_free(&part);
  return made;
}

static void free_problem(problem *made) {
  free_twins(&made->twins);
  free(made);
}

static rg_accel *build(void **state, const rg_mesh *mesh) {
  rg_build_options options = variant_options(state);
  rg_accel *accel;
  assert_ok(rg_build(mesh, &options, &accel));
  return accel;
}

static void assert_like_twin(const problem *given, const rg_accel *far, const rg_accel *near) {
  static rg_hit hits[2][RAYS * LISTED];
  uint32_t counts[2][RAYS];
  bool occluded[RAYS];
  assert_ok(rg_intersect(near, given->near, hits[0], RAYS, NULL));
  for (size_t batch = 1; batch <= RAYS; batch *= RAYS) {
    for (size_t i = 0; i < RAYS; i += batch) {
      assert_ok(rg_intersect_f64(far, given->far + i, hits[1] + i, batch, NULL));
      assert_ok(rg_occluded_f64(far, given->far + i, occluded + i, batch, NULL));
    }
    assert_same_hits(given->near, hits[1], hits[0], RAYS);
    size_t found = 0;
    for (size_t i = 0; i < RAYS; i++) {
      assert_int_equal(occluded[i], hits[0][i].primitive != RG_MISS);
      found += occluded[i];
    }
    assert_true(found > RAYS / 4);
  }
  assert_ok(rg_intersect_all(near, given->near, hits[0], LISTED, counts[0], RAYS, NULL));
  assert_ok(rg_intersect_all_f64(far, given->far, hits[1], LISTED, counts[1], RAYS, NULL));
  assert_true(same_hits(hits[0], hits[1], (size_t)RAYS * LISTED));
  assert_ok(rg_count_f64(far, given->far, counts[1], RAYS, NULL));
  assert_memory_equal(counts[0], counts[1], sizeof *counts);
}

static void a_distant_part_gives_the_hits_of_a_near_one(void **state) {
  for (unsigned layout = 0; layout < DISTANT_LAYOUTS; layout++) {
    problem *given = make_problem(layout);
    rg_accel *near = build_brute(&given->twins.near), *far = build(state, &given->twins.far);
    assert_like_twin(given, far, near);
    rg_free(near), rg_free(far);
    free_problem(given);
  }
}

static void files_and_refits_keep_the_precision(void **state) {
  problem *first = make_problem(0), *second = make_problem(1);
  rg_accel *near = build_brute(&first->twins.near), *far = build(state, &first->twins.far), *loaded;
  assert_ok(rg_save(far, "distant.grove"));
  assert_ok(rg_load("distant.grove", &loaded));
  assert_like_twin(first, loaded, near);

  size_t count = first->twins.far.triangle_count;
  double *corners = NEW_ARRAY(double, 9 * count);
  assert_ok(rg_get_triangles(loaded, corners));
  for (size_t i = 0; i < 9 * count; i++)
    assert_near(corners[i], first->twins.vertices[3 * first->twins.far.indices[i / 3] + i % 3], 0);
  free(corners);

  assert_ok(rg_refit(far, &first->twins.near, NULL));
  assert_same_answers(far, near, first->near, RAYS, NULL);
  assert_ok(rg_refit(far, &second->twins.far, NULL));
  rg_free(near);
  near = build_brute(&second->twins.near);
  assert_like_twin(second, far, near);
  rg_free(near), rg_free(far), rg_free(loaded);
  free_problem(first), free_problem(second);
}

static rg_instance placed(const rg_accel *part, const double at[3]) {
  return (rg_instance){part, {{1, 0, 0, at[0]}, {0, 1, 0, at[1]}, {0, 0, 1, at[2]}}, 0};
}

/* The empty instances draw the origin away. */
static rg_accel *build_top(void **state, rg_instance instance) {
  rg_build_options options = variant_options(state);
  if (!(METHOD(options.method) & OBJECT_METHODS)) options.method = RG_BVH;
  rg_accel *empty = build(state, &(rg_mesh){0}), *top;
  rg_instance other = placed(empty, (double[]){-3e5, 1, 2});
  assert_ok(rg_build_instances((rg_instance[]){instance, other, other}, 3, &options, &top));
  rg_free(empty);
  return top;
}

static void so_do_distant_instances(void **state) {
  problem *given = make_problem(0);
  rg_accel *near = build(state, &given->twins.near), *far = build(state, &given->twins.far);
  rg_accel *tops[] = {build_top(state, placed(near, given->twins.offset)),
                      build_top(state, placed(far, (double[3]){0}))};
  for (size_t i = 0; i < COUNT_OF(tops); i++) {
    assert_like_twin(given, tops[i], near);
    rg_free(tops[i]);
  }
  rg_free(near), rg_free(far);
  free_problem(given);
}

static void new_rays_start_close_to_a_distant_surface(void **state) {
  problem *given = make_problem(0);
  rg_accel *near = build(state, &given->twins.near), *far = build(state, &given->twins.far);
  rg_accel *accels[] = {far, build_top(state, placed(near, given->twins.offset))};
  for (size_t a = 0; a < COUNT_OF(accels); a++)
    for (size_t i = 0; i < RAYS; i++) {
      rg_hit hit, next;
      rg_surface surface, expected;
      assert_ok(rg_intersect_f64(accels[a], given->far + i, &hit, 1, NULL));
      if (hit.primitive == RG_MISS) continue;
      assert_ok(rg_hit_surfaces_f64(accels[a], given->far + i, &hit, &surface, 1, NULL));
      assert_ok(rg_hit_surfaces(near, given->near + i, &hit, &expected, 1, NULL));
      for (int k = 0; k < 3; k++) {
        assert_near(surface.position[k] - given->twins.offset[k], expected.position[k], 1e-8);
        assert_near(surface.normal[k], expected.normal[k], 1e-6);
      }
      assert_true(surface.clearance < 1e-5);
      rg_ray_f64 spawned = rg_spawn_ray_f64(&surface, given->far[(i + 1) % RAYS].direction);
      assert_ok(rg_intersect_f64(accels[a], &spawned, &next, 1, NULL));
      assert_int_not_equal(next.primitive, hit.primitive);
    }
  rg_free(near), rg_free(far), rg_free(accels[1]);
  free_problem(given);
}

static float level(unsigned x, unsigned y) { return (void)x, (void)y, 0; }

/* As from a satellite, where a float's step is larger than the triangles. */
static void a_ray_from_afar_meets_the_point_that_it_is_aimed_at(void **state) {
  enum { CELLS = 16, AIMED = 200 };
  test_random random = {5};
  test_mesh ground = {0};
  mesh_add_height_field(&ground, CELLS, level);
  mesh_scale(&ground, 1, 1000);
  rg_accel *accel = build_variant(state, &ground);
  rg_ray_f64 rays[AIMED];
  rg_hit hits[AIMED];
  float targets[AIMED][3];
  for (size_t i = 0; i < AIMED; i++) {
    rays[i] = (rg_ray_f64){.tmax = INFINITY};
    for (int k = 0; k < 3; k++) {
      targets[i][k] = 1000 + (k < 2 ? random_between(&random, 0.1f, CELLS - 0.1f) : 0);
      rays[i].direction[k] = k < 2 ? random_between(&random, -1, 1) / 3.0 : -1 / 3.0;
      rays[i].origin[k] = targets[i][k] - 1.1e8 * rays[i].direction[k];
    }
  }
  assert_ok(rg_intersect_f64(accel, rays, hits, AIMED, NULL));
  /* A range that is only the t of the hit still holds it. */
  for (size_t i = 0; i < AIMED; i++) rays[i].tmin = rays[i].tmax = hits[i].t;
  assert_ok(rg_intersect_f64(accel, rays, hits, AIMED, NULL));
  for (size_t i = 0; i < AIMED; i++) {
    assert_int_not_equal(hits[i].primitive, RG_MISS);
    const float *a = mesh_corner(&ground, hits[i].primitive, 0),
                *b = mesh_corner(&ground, hits[i].primitive, 1),
                *c = mesh_corner(&ground, hits[i].primitive, 2);
    for (int k = 0; k < 2; k++)
      assert_near((b[k] - a[k]) * hits[i].u + (c[k] - a[k]) * hits[i].v, targets[i][k] - a[k],
                  1e-4);
  }
  rg_free(accel);
  mesh_free(&ground);
}

static bool keeps_t(void *user, size_t ray, const rg_hit *hit) {
  ((float *)user)[ray] = hit->t;
  return true;
}

static void a_ray_from_afar_meets_the_nearer_of_two_close_sheets(void **state) {
  const float corners[] = {-9, -9, 0, 9, -9, 0, 0, 9, 0, -9, -9, 0.02f, 9, -9, 0.02f, 0, 9, 0.02f};
  rg_accel *accel =
      build(state, &(rg_mesh){.vertices = corners, .vertex_count = 6, .triangle_count = 2});
  const double height = 36000000.1;
  const rg_ray_f64 rays[] = {{{0, 0, height}, 0, {0, 0, -1}, INFINITY},
                             {{0, 0, height}, height - 0.01, {0, 0, -1}, INFINITY},
                             {{0, 0, height}, 0, {0, 0, -1}, height - 0.03},
                             {{0, 0, height}, 0, {0, 0, 1}, INFINITY}};
  rg_hit hits[4], lists[4][2];
  uint32_t counts[4];
  float filtered[4] = {0};
  assert_ok(rg_intersect_f64(accel, rays, hits, 4,
                             &(rg_query_options){.filter = keeps_t, .filter_user = filtered}));
  assert_ok(rg_intersect_all_f64(accel, rays, *lists, 2, counts, 4, NULL));
  for (size_t i = 0; i < 4; i++) {
    assert_int_equal(hits[i].primitive, i < 2 ? 1 - i : RG_MISS);
    assert_int_equal(counts[i], i < 2 ? 2 - i : 0);
    assert_true(hits[i].t == (i < 2 ? (float)height : INFINITY) &&
                same_hits(hits + i, lists[i], 1));
  }
  assert_true(filtered[0] == hits[0].t);
  rg_free(accel);
}

/* Floats do not hold 0.7, so each tile's vertices are rounded; rays must be rounded with them. */
static void rounded_tiles_still_meet_rays_along_their_seam(void **state) {
  const double corners[] = {0, 0, 0.7, 0.7, 0, 0.7, 0.7, 0.7, 0.7, 0, 0.7, 0.7};
  rg_accel *tile = build(state, &(rg_mesh){.vertices_f64 = corners,
                                           .vertex_count = 4,
                                           .indices = (const uint32_t[]){0, 1, 2, 0, 2, 3},
                                           .triangle_count = 2}),
           *tops[2];
  assert_ok(rg_build_instances(
      (rg_instance[]){placed(tile, (double[3]){0}), placed(tile, (double[3]){0.7})}, 2, NULL,
      tops));
  assert_ok(rg_save(tops[0], "tiles.grove"));
  assert_ok(rg_load("tiles.grove", tops + 1));
  rg_ray_f64 rays[40];
  bool occluded[40];
  for (int i = 0; i < 40; i++)
    rays[i] = i % 2 ? (rg_ray_f64){{0.7, 0.01 * i, 1}, 0, {0, 0, -1}, 9}
                    : (rg_ray_f64){{0.3, 0.01 * i, 0.7}, 1e-12, {0, 0, -1}, 9};
  for (size_t k = 0; k < 2; k++) {
    assert_ok(rg_occluded_f64(tops[k], rays, occluded, 4, NULL));
    assert_ok(rg_occluded_f64(tops[k], rays + 4, occluded + 4, 36, NULL));
    for (size_t i = 0; i < 40; i++) assert_int_equal(occluded[i], i % 2);
    rg_free(tops[k]);
  }
  rg_free(tile);
}

static void a_distant_sphere_keeps_its_place(void **state) {
  rg_build_options options = variant_options(state);
  const rg_sphere spheres[] = {{{0, 5400000.30, 0}, 0.01}, {{9, 0, 0}, 1}, {{9, 1, 0}, 1}};
  rg_accel *accel;
  assert_ok(rg_build_spheres(spheres, COUNT_OF(spheres), &options, &accel));
  rg_ray_f64 rays[64];
  rg_hit hits[64];
  for (size_t i = 0; i < 64; i++) rays[i] = (rg_ray_f64){{0, 5400000.33, 0}, 0, {0, -1, 0}, 9};
  assert_ok(rg_intersect_f64(accel, rays, hits, 1, NULL));
  assert_ok(rg_intersect_f64(accel, rays + 1, hits + 1, 63, NULL));
  for (size_t i = 0; i < 64; i++) assert_near(hits[i].t, 0.02, 1e-7);
  rg_free(accel);
}

/* Tiles of a terrain, some of them mirrored or turned. */
static void no_ray_passes_between_instances_that_abut(void **state) {
  enum { CELLS = 4, SIDE = 6, TILES = SIDE * SIDE, AIMED = 6000 };
  test_random random = {7};
  test_mesh tile = {0};
  mesh_add_height_field(&tile, CELLS, level);
  rg_accel *part = build_variant(state, &tile), *top;
  rg_instance tiles[TILES];
  for (int i = 0; i < TILES; i++) {
    int column = i % SIDE, row = i / SIDE, mirrored = (column + row) % 2, turned = i % 5 % 2;
    tiles[i] = (rg_instance){
        part, {{0, 0, 0, CELLS * (column + mirrored)}, {0, 0, 0, CELLS * row}, {0, 0, 1, 0}}, 0};
    tiles[i].transform[0][turned] = 1 - 2 * mirrored;
    tiles[i].transform[1][!turned] = 1;
  }
  assert_ok(rg_build_instances(tiles, TILES, NULL, &top));
  static rg_ray_f64 rays[AIMED];
  static bool occluded[AIMED];
  for (size_t i = 0; i < AIMED; i++) {
    double seam[3] = {0};
    seam[i % 2] = CELLS * (1 + random_below(&random, SIDE - 1));
    seam[1 - i % 2] = random_between(&random, 1, CELLS * SIDE - 1);
    rays[i] = (rg_ray_f64){.tmax = INFINITY};
    for (int k = 0; k < 3; k++) {
      double eye = (k == 2 ? 9 : 0) + random_between(&random, -7, 7) / 3.0;
      rays[i].origin[k] = i % 3 ? eye : (float)eye;
      rays[i].direction[k] = i % 3 ? seam[k] - eye : (float)(seam[k] - eye);
    }
  }
  assert_ok(rg_occluded_f64(top, rays, occluded, AIMED / 2, NULL));
  for (size_t i = AIMED / 2; i < AIMED; i += 5)
    assert_ok(rg_occluded_f64(top, rays + i, occluded + i, 5, NULL));
  assert_null(memchr(occluded, false, AIMED));
  rg_free(part), rg_free(top);
  mesh_free(&tile);
}

/* Remainders cost memory and speed, so an ordinary mesh in double must do without. */
static void floats_suffice_for_an_ordinary_mesh(void **state) {
  test_random random = {3};
  test_mesh mesh = {0};
  mesh_add_soup(&mesh, 300, 1e-7f, 1, &random);
  mesh_add_torus(&mesh, 4);
  double *vertices = NEW_ARRAY(double, 3 * mesh.vertex_count);
  for (size_t i = 0; i < 3 * mesh.vertex_count; i++) vertices[i] = mesh.vertices[i] * (1 + 0x1p-26);
  rg_mesh view = mesh_view(&mesh);
  rg_accel *floats = build(state, &view);
  view.vertices = NULL;
  view.vertices_f64 = vertices;
  rg_accel *doubles = build(state, &view);
  assert_int_equal(rg_memory_bytes(doubles), rg_memory_bytes(floats));
  rg_free(floats), rg_free(doubles);
  free(vertices);
  mesh_free(&mesh);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_distant_part_gives_the_hits_of_a_near_one),
      cmocka_unit_test(files_and_refits_keep_the_precision),
      cmocka_unit_test(so_do_distant_instances),
      cmocka_unit_test(new_rays_start_close_to_a_distant_surface),
      cmocka_unit_test(a_ray_from_afar_meets_the_point_that_it_is_aimed_at),
      cmocka_unit_test(a_ray_from_afar_meets_the_nearer_of_two_close_sheets),
      cmocka_unit_test(rounded_tiles_still_meet_rays_along_their_seam),
      cmocka_unit_test(no_ray_passes_between_instances_that_abut),
      cmocka_unit_test(floats_suffice_for_an_ordinary_mesh)};
  const struct CMUnitTest of_objects[] = {cmocka_unit_test(a_distant_sphere_keeps_its_place)};
  return run_for_each(ALL_METHODS, tests) + run_for_each(OBJECT_METHODS, of_objects);
}
