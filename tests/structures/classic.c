#include "structures/classic.h"

rg_accel *build_with(const test_mesh *mesh, rg_build_options options) {
  rg_mesh view = mesh_view(mesh);
  rg_accel *accel;
  assert_ok(rg_build(&view, &options, &accel));
  return accel;
}

rg_statistics statistics_of(const test_mesh *mesh, rg_build_options options) {
  rg_accel *accel = build_with(mesh, options);
  rg_statistics statistics;
  assert_ok(rg_get_statistics(accel, &statistics));
  rg_free(accel);
  return statistics;
}

mean_cost cost_of(const test_mesh *mesh, rg_build_options options) {
  enum { RAYS = 1000 };
  rg_ray rays[RAYS];
  rg_cost costs[RAYS];
  test_random random = {7};
  rg_box bounds = mesh_bounds(mesh);
  for (size_t i = 0; i < RAYS; i++) {
    rays[i] = (rg_ray){.tmax = INFINITY};
    random_in_box(&random, bounds, 0, rays[i].origin);
    random_direction(&random, rays[i].direction);
  }
  rg_accel *accel = build_with(mesh, options);
  assert_ok(rg_trace_cost(accel, rays, costs, RAYS, NULL));
  rg_free(accel);
  mean_cost mean = {0};
  for (size_t i = 0; i < RAYS; i++) {
    mean.steps += (double)costs[i].steps / RAYS;
    mean.tests += (double)costs[i].tests / RAYS;
  }
  return mean;
}

void add_copies(test_mesh *mesh, size_t count) {
  for (size_t i = 0; i < count; i++)
    mesh_add_triangle(mesh, (float[]){0, 0, 0, 1, 0.3f, 0.2f, 0.1f, 1, 0.9f});
}

void add_needles(test_mesh *mesh, size_t count) {
  test_random random = {5};
  for (size_t i = 0; i < count; i++) {
    float p[3];
    random_point(&random, 1, p);
    mesh_add_triangle(mesh, (float[]){p[0], p[1], p[2], p[0] + 2, p[1] + 2, p[2] + 2, p[0] + 2.01f,
                                      p[1] + 2, p[2] + 2});
  }
}
