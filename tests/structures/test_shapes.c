/* What the classic structures look like: their cells, budgets and the work that rays do in them. */
#include "geom/polytope.h"
#include "structures/classic.h"

static void references_stay_within_the_budget(void **state) {
  (void)state;
  enum { COUNT = 1000, BUDGET = 32 * COUNT + 65536 };
  test_mesh meshes[3] = {0};
  add_copies(meshes, COUNT);
  add_needles(meshes + 1, COUNT);
  mesh_add_soup(meshes + 2, COUNT, 0.5f, 1, &(test_random){1});
  for (size_t i = 0; i < COUNT_OF(meshes); i++) {
    FOR_EACH_METHOD(method, SPACE_METHODS) {
      rg_build_options greedy = {.method = method,
                                 .leaf_size = 1,
                                 .max_depth = method == RG_OCTREE ? 24 : 64,
                                 .split_rule = RG_SPLIT_MIDPOINT,
                                 .candidates = 3,
                                 .density = 65536};
      /* The grid goes by the number to be expected. */
      assert_in_range(statistics_of(meshes + i, greedy).references, COUNT,
                      method == RG_GRID ? 1.2 * BUDGET : BUDGET);
    }
    mesh_free(meshes + i);
  }
}

static void a_triangle_is_only_in_the_cells_that_it_touches(void **state) {
  (void)state;
  test_mesh mesh = {0};
  for (int i = 0; i < 2; i++)
    mesh_add_triangle(&mesh, (float[]){0, 0.01f, 0.02f, 1, 1.01f, 1.02f, 1, 1.011f, 1.02f});
  /* Their boxes cover all 16^3 cells. A line meets at most eight in each layer. */
  const rg_build_options sixteen_a_side[] = {
      {.method = RG_GRID, .density = 2048},
      {.method = RG_OCTREE, .leaf_size = 1, .max_depth = 4},
      {.method = RG_KDTREE, .leaf_size = 1, .max_depth = 12, .split_rule = RG_SPLIT_MIDPOINT}};
  for (size_t i = 0; i < COUNT_OF(sixteen_a_side); i++)
    assert_in_range(statistics_of(&mesh, sixteen_a_side[i]).references, 2 * 16, 2 * 8 * 16);
  mesh_free(&mesh);
}

static void add_rotated_building(test_mesh *mesh) {
  for (int storey = 0; storey < 8; storey++) {
    float y = (float)storey;
    mesh_add_box(mesh, (rg_box){{0, y, 0}, {8, y + 0.05f, 8}});
    for (int i = 0; i < 8; i++) {
      float x = (float)i + 0.5f;
      mesh_add_box(mesh, (rg_box){{x, y - 0.2f, 0}, {x + 0.05f, y - 0.05f, 8}});
      mesh_add_box(mesh, (rg_box){{x + 0.3f, -1, y}, {x + 0.4f, 8, y + 0.1f}});
    }
  }
  double turn[3][4];
  random_rotation(&(test_random){4}, 1, turn);
  mesh_transform(mesh, turn[0]);
}

static void oblique_planes_save_steps_and_tests(void **state) {
  (void)state;
  test_mesh building = {0}, needles = {0};
  add_rotated_building(&building);
  mean_cost bsp = cost_of(&building, (rg_build_options){.method = RG_BSP});
  mean_cost kdtree = cost_of(&building, (rg_build_options){.method = RG_KDTREE});
  assert_true(bsp.steps < 0.9 * kdtree.steps && bsp.tests < 0.7 * kdtree.tests);
  add_needles(&needles, 2000);
  bsp = cost_of(&needles, (rg_build_options){.method = RG_BSP});
  kdtree = cost_of(&needles, (rg_build_options){.method = RG_KDTREE});
  assert_true(bsp.steps < kdtree.steps && bsp.tests < 0.5 * kdtree.tests);
  mesh_free(&building), mesh_free(&needles);
}

static void a_ray_stops_at_the_first_of_many_layers(void **state) {
  (void)state;
  test_mesh mesh = {0};
  for (int i = 0; i < 1000; i++) {
    float z = (float)i;
    mesh_add_triangle(&mesh, (float[]){0, 0, z, 8, 0, z, 0, 8, z});
  }
  FOR_EACH_METHOD(method, CLASSIC_METHODS) {
    rg_accel *accel = build_with(&mesh, (rg_build_options){.method = method});
    const rg_ray rays[] = {make_ray(1, 2, -1, 0, 0, 1), make_ray(1, 2, 1000, 0, 0, -1)};
    rg_cost costs[2];
    assert_ok(rg_trace_cost(accel, rays, costs, 2, NULL));
    for (int i = 0; i < 2; i++) assert_in_range(costs[i].steps + costs[i].tests, 2, 48);
    rg_free(accel);
  }
  mesh_free(&mesh);
}

typedef struct {
  size_t edges[3], oblique;
  rg_box_f64 within;
} outline;

static void note_edge(void *user, const double from[3], const double to[3], unsigned depth) {
  outline *seen = user;
  assert_true(depth < 3);
  seen->edges[depth]++;
  int moving_axes = 0;
  for (int axis = 0; axis < 3; axis++) {
    moving_axes += from[axis] != to[axis];
    assert_true(fmin(from[axis], to[axis]) > seen->within.lo[axis] - 1e-3);
    assert_true(fmax(from[axis], to[axis]) < seen->within.hi[axis] + 1e-3);
  }
  seen->oblique += moving_axes > 1;
}

static void outlines_follow_the_cells(void **state) {
  (void)state;
  test_mesh mesh = {0};
  add_needles(&mesh, 500);
  mesh_scale(&mesh, 1, 100);
  FOR_EACH_METHOD(method, CLASSIC_METHODS) {
    rg_accel *accel = build_with(&mesh, (rg_build_options){.method = method});
    rg_info info;
    assert_ok(rg_get_info(accel, &info));
    outline seen = {.within = info.bounds};
    assert_ok(rg_outline(accel, 2, note_edge, &seen));
    assert_int_equal(seen.edges[0], 12);
    assert_int_equal(seen.oblique > 0, method == RG_BSP);
    if (method != RG_BSP && method != RG_GRID)
      assert_int_equal(seen.edges[1], method == RG_OCTREE ? 8 * 12 : 2 * 12);
    assert_int_equal(seen.edges[2] > 0, method != RG_GRID);
    rg_free(accel);
  }
  mesh_free(&mesh);
}

static void the_cost_of_eight_cells_is_as_worked_out(void **state) {
  (void)state;
  test_mesh mesh = {0};
  mesh_add_triangle(&mesh, (float[]){0, 0, 0, 0.1f, 0, 0, 0, 0.1f, 0.1f});
  mesh_add_triangle(&mesh, (float[]){1, 1, 1, 0.9f, 1, 1, 1, 0.9f, 0.9f});
  /* A line meets each cell with a chance of 1/4. Two of them hold a triangle. */
  rg_statistics grid = statistics_of(&mesh, (rg_build_options){RG_GRID, .density = 4});
  rg_statistics octree = statistics_of(&mesh, (rg_build_options){RG_OCTREE, .leaf_size = 1});
  assert_true(grid.nodes == 8 && grid.references == 2);
  assert_true(octree.nodes == 9 && octree.leaves == 8 && octree.references == 2);
  assert_near(grid.sah_cost, 2.5, 1e-4);
  assert_near(octree.sah_cost, 3.5, 1e-4);
  mesh_free(&mesh);
}

static void polytopes_are_cut_and_measured(void **state) {
  (void)state;
  rgi_polytope cube, corner, shapes[2];
  rgi_polytope_of_box((rgi_box){q_splat(0), q_splat(2)}, &cube);
  assert_near(rgi_polytope_half_area(&cube, NULL), 12, 1e-12);
  float k = 1 / sqrtf(3);
  double cap;
  assert_true(rgi_cut_polytope(&cube, (rgi_face){{{k, k, k}, k}, 0}, &corner));
  assert_true(corner.face_count == 4 && corner.edge_count == 6 && corner.corner_count == 4);
  assert_near(rgi_polytope_half_area(&corner, &cap), (1.5 + sqrt(0.75)) / 2, 1e-6);
  assert_near(cap, sqrt(0.75) / 2, 1e-6);
  assert_false(rgi_cut_polytope(&cube, (rgi_face){{{1, 0, 0}, 2}, 0}, &corner));
  assert_false(rgi_cut_polytope(&cube, (rgi_face){{{1, 0, 0}, 0}, 0}, &corner));

  /* More planes around a ball than a polytope has room for. */
  rgi_polytope_of_box((rgi_box){q_splat(-2), q_splat(2)}, shapes);
  test_random random = {1};
  for (int i = 0, current = 0; i < 200; i++) {
    rgi_face face = {.plane.offset = 1};
    random_direction(&random, face.plane.normal);
    current ^= rgi_cut_polytope(shapes + current, face, shapes + !current);
    const rgi_polytope *shape = shapes + current;
    assert_int_equal(shape->corner_count + shape->face_count, shape->edge_count + 2);
    assert_true(rgi_polytope_half_area(shape, NULL) > 2 * M_PI);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(references_stay_within_the_budget),
      cmocka_unit_test(a_triangle_is_only_in_the_cells_that_it_touches),
      cmocka_unit_test(oblique_planes_save_steps_and_tests),
      cmocka_unit_test(a_ray_stops_at_the_first_of_many_layers),
      cmocka_unit_test(outlines_follow_the_cells),
      cmocka_unit_test(the_cost_of_eight_cells_is_as_worked_out),
      cmocka_unit_test(polytopes_are_cut_and_measured),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
