/* The queries that have no peer in Embree. */
#include "queries.h"
#include "support/allocator.h"
#include "support/rays.h"
#include "support/timing.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 32, COUNT = SIDE * SIDE * SIDE, MOST_FOUND = 16 };

typedef struct {
  rg_accel *accel;
  float *points, distances[COUNT];
  bool inside[COUNT];
  rg_box_f64 boxes[COUNT];
  rg_sphere spheres[COUNT];
  rg_primitive_id found[COUNT * MOST_FOUND];
  uint32_t counts[COUNT];
  rg_ray rays[COUNT], spawned[COUNT];
  rg_hit hits[COUNT];
  rg_surface surfaces[COUNT];
} batch;

static void find_inside(void *context) {
  batch *all = context;
  require_ok(rg_contains(all->accel, all->points, all->inside, COUNT, &one_thread));
}

static void find_distances(void *context) {
  batch *all = context;
  require_ok(rg_signed_distance(all->accel, all->points, all->distances, COUNT, &one_thread));
}

static void overlap_boxes(void *context) {
  batch *all = context;
  require_ok(rg_overlap_boxes(all->accel, all->boxes, all->found, MOST_FOUND, all->counts, COUNT,
                              &one_thread));
}

static void overlap_spheres(void *context) {
  batch *all = context;
  require_ok(rg_overlap_spheres(all->accel, all->spheres, all->found, MOST_FOUND, all->counts,
                                COUNT, &one_thread));
}

static void find_surfaces(void *context) {
  batch *all = context;
  require_ok(rg_hit_surfaces(all->accel, all->rays, all->hits, all->surfaces, COUNT, &one_thread));
}

static void spawn_rays(void *context) {
  batch *all = context;
  for (size_t i = 0; i < COUNT; i++)
    all->spawned[i] = rg_spawn_ray(all->surfaces + i, all->rays[i].direction);
}

static void print_rate(const char *name, void (*run)(void *context), batch *all) {
  printf("  %-22s %9.2f\n", name, 1e-6 * COUNT / best_seconds((contender){run, all, NULL}, ROUNDS));
}

void time_other_queries(const test_mesh *mesh) {
  batch *all = NEW_ARRAY(batch, 1);
  rg_mesh view = mesh_view(mesh);
  require_ok(rg_build(&view, &one_builder, &all->accel));
  all->points = make_points(mesh, IN_BOUNDS, SIDE);
  float *near = make_points(mesh, NEAR_SURFACE, SIDE);
  rg_box bounds = mesh_bounds(mesh);
  double reach = 0.001 * (bounds.hi[0] - bounds.lo[0]);
  for (size_t i = 0; i < COUNT; i++) {
    all->rays[i] = ray_through(all->points + 3 * ((i + 1) % COUNT), near + 3 * i);
    all->spheres[i].radius = reach;
    for (size_t k = 0; k < 3; k++) {
      all->spheres[i].center[k] = near[3 * i + k];
      all->boxes[i].lo[k] = near[3 * i + k] - reach;
      all->boxes[i].hi[k] = near[3 * i + k] + reach;
    }
  }
  require_ok(rg_intersect(all->accel, all->rays, all->hits, COUNT, &one_thread));
  double start = seconds_now();
  require_ok(rg_contains(all->accel, near, all->inside, 1, &one_thread));
  printf("  %-22s %9.2f  triangles\n", "first inside test",
         1e-6 * (double)mesh->triangle_count / (seconds_now() - start));
  print_rate("contains", find_inside, all);
  print_rate("signed distance", find_distances, all);
  print_rate("overlap boxes", overlap_boxes, all);
  print_rate("overlap spheres", overlap_spheres, all);
  print_rate("hit surfaces", find_surfaces, all);
  print_rate("spawn rays", spawn_rays, all);
  rg_free(all->accel);
  free(all->points);
  free(near);
  free(all);
}
