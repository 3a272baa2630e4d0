/* Surfaces at hits, and the rays that leave them. */
#include "scenes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { RAYS = 1500 };

static rg_surface surface_of(const rg_accel *accel, rg_ray ray) {
  rg_hit hit = closest_hit(accel, ray);
  rg_surface surface;
  assert_ok(rg_hit_surfaces(accel, &ray, &hit, &surface, 1, NULL));
  return surface;
}

static float dot(const float a[3], const float b[3]) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* Rays come from all around a convex body. From their hits, no ray that leaves outward is blocked,
 * however flat, and one that goes straight in leaves through a back face. */
static void assert_rays_get_clear(const rg_accel *accel, const double center[3], double size) {
  test_random random = {7};
  static rg_ray_f64 rays[RAYS];
  static rg_hit hits[RAYS];
  static rg_surface surfaces[RAYS];
  for (size_t i = 0; i < RAYS; i++) {
    float from[3], aim[3];
    random_direction(&random, from);
    random_point(&random, 0.1f, aim);
    double distance = i % 2 ? 4 : 3000;
    rays[i] = (rg_ray_f64){.tmax = INFINITY};
    for (int k = 0; k < 3; k++) {
      rays[i].origin[k] = center[k] + size * distance * from[k];
      rays[i].direction[k] = aim[k] - distance * from[k];
    }
  }
  assert_ok(rg_intersect_f64(accel, rays, hits, RAYS, NULL));
  assert_ok(rg_hit_surfaces_f64(accel, rays, hits, surfaces, RAYS, NULL));
  for (size_t i = 0; i < RAYS; i++) {
    const float *normal = surfaces[i].normal;
    assert_int_not_equal(hits[i].primitive, RG_MISS);
    assert_near(dot(normal, normal), 1, 1e-6);
    assert_true(surfaces[i].clearance < size * 1e-3);
    float out[3];
    random_direction(&random, out);
    float rise = (i % 3 ? fabsf(dot(out, normal)) : 0) + 1e-5f - dot(out, normal);
    for (int k = 0; k < 3; k++) out[k] += rise * normal[k];
    assert_int_equal(closest_hit(accel, rg_spawn_ray(surfaces + i, out)).primitive, RG_MISS);

    rg_ray_f64 pair[2] = {
        rg_spawn_ray_f64(surfaces + i, (double[]){out[0], out[1], out[2]}),
        rg_spawn_ray_f64(surfaces + i, (double[]){-normal[0], -normal[1], -normal[2]})};
    uint32_t crossings[2];
    assert_ok(rg_count_f64(accel, pair, crossings, 2, NULL));
    assert_int_equal(crossings[0], 0);
    /* Beside a sharp edge the start may be beyond the next face. */
    rg_hit next;
    assert_ok(rg_intersect_f64(accel, pair + 1, &next, 1, NULL));
    if (crossings[1] != 1) assert_int_not_equal(next.primitive, hits[i].primitive);
  }
}

/* An octahedron stays convex when its corners are rounded. */
static rg_accel *build_octahedron(void **state, const double transform[3][4]) {
  test_mesh mesh = {0};
  mesh_add_sphere(&mesh, 1, 0, NULL);
  mesh_transform(&mesh, transform[0]);
  rg_accel *accel = build_variant(state, &mesh);
  mesh_free(&mesh);
  return accel;
}

static void rays_leave_convex_meshes(void **state) {
  const double sizes[] = {0x1p-50, 1e-3, 1, 1e4, 0x1p45};
  test_random random = {1};
  for (size_t i = 0; i < 2 * COUNT_OF(sizes); i++) {
    double size = sizes[i / 2], offset = i % 2 ? 1000 * size : 0, transform[3][4];
    random_rotation(&random, size, transform);
    transform[0][3] = transform[2][3] = offset;
    rg_accel *accel = build_octahedron(state, transform);
    assert_rays_get_clear(accel, (double[]){offset, 0, offset}, size);
    rg_free(accel);
  }
}

static void rays_leave_spheres_and_instances(void **state) {
  rg_build_options options = variant_options(state);
  rg_accel *shapes[2] = {
      build_octahedron(state, (double[3][4]){{1, 0, 0, 300}, {0, 1, 0, 0}, {0, 0, 1, 0}})};
  assert_ok(rg_build_spheres(&(rg_sphere){{300, 0, 0}, 1}, 1, &options, shapes + 1));
  assert_rays_get_clear(shapes[1], (double[]){300, 0, 0}, 1);
  for (size_t i = 0; i < 4; i++) {
    double north = i < 2 ? 0.3 : 5400000.3;
    rg_instance instance = {
        .accel = shapes[i % 2],
        .transform = {{-2, 0.3, 0.1, 600}, {0.5, 1, 0, north - 150}, {0, 0.4, 0.9}}};
    rg_accel *top;
    assert_ok(rg_build_instances(&instance, 1, &options, &top));
    assert_rays_get_clear(top, (double[]){0, north, 0}, 1);
    rg_free(top);
  }
  rg_free(shapes[0]);
  rg_free(shapes[1]);
}

static void a_huge_ground_lifts_no_ray(void **state) {
  test_mesh mesh = {0};
  mesh_add_triangle(&mesh, (float[]){-1e6f, -1e6f, 0, 3e6f, -1e6f, 0, -1e6f, 3e6f, 0});
  rg_accel *accel = build_variant(state, &mesh);
  rg_surface surface = surface_of(accel, make_ray(0.25f, 0.5f, 3, 0.125f, 0, -1));
  assert_near(surface.position[0], 0.625, 1e-9);
  assert_near(surface.position[1], 0.5, 1e-9);
  assert_near(surface.position[2], 0, 0);
  assert_near(surface.normal[2], 1, 0);
  assert_true(surface.clearance < 1e-6);
  const float directions[][3] = {{0, 0, 0x1p70f}, {1, 0, 1e-9f}, {0, 1, -1e-9f}};
  for (size_t i = 0; i < COUNT_OF(directions); i++)
    assert_int_equal(closest_hit(accel, rg_spawn_ray(&surface, directions[i])).primitive, RG_MISS);
  rg_free(accel);
  mesh_free(&mesh);
}

static void map_coordinates_keep_their_precision(void **state) {
  const double north = 5400000.3, wall[] = {0, north, 0, 9, north, 0, 0, north, 9};
  rg_build_options options = variant_options(state);
  rg_accel *accel;
  assert_ok(rg_build(&(rg_mesh){.vertices_f64 = wall, .vertex_count = 3, .triangle_count = 1},
                     &options, &accel));
  rg_ray_f64 ray = {{1, north + 0.02, 1}, 0, {0, -1, 0}, INFINITY};
  rg_hit hit;
  rg_surface surface;
  assert_ok(rg_intersect_f64(accel, &ray, &hit, 1, NULL));
  assert_ok(rg_hit_surfaces_f64(accel, &ray, &hit, &surface, 1, NULL));
  ray = rg_spawn_ray_f64(&surface, (double[]){0, 1, 0});
  assert_near(ray.origin[1], north, 1e-6);
  assert_ok(rg_intersect_f64(accel, &ray, &hit, 1, NULL));
  assert_int_equal(hit.primitive, RG_MISS);
  assert_int_equal(closest_hit(accel, rg_spawn_ray(&surface, (float[]){0, 1, 0})).primitive,
                   RG_MISS);
  rg_free(accel);
}

static void a_mirrored_instance_keeps_its_outside(void **state) {
  test_mesh cube = {0};
  mesh_add_box(&cube, (rg_box){{-1, -1, -1}, {1, 1, 1}});
  rg_build_options options = variant_options(state);
  rg_accel *part = build_variant(state, &cube), *top;
  rg_instance mirrored = {.accel = part, .transform = {{-2, 0, 0}, {0, 1, 0}, {0, 0, 0.5}}};
  assert_ok(rg_build_instances(&mirrored, 1, &options, &top));
  rg_surface surface = surface_of(top, make_ray(7, 0.2f, 0.1f, -1, 0, 0));
  assert_near(surface.position[0], 2, 0);
  assert_near(surface.normal[0], 1, 0);
  rg_free(top);
  rg_free(part);
  mesh_free(&cube);
}

static void surfaces_lie_on_their_triangles(void **state) {
  test_random random = {3};
  test_mesh mesh = {0};
  mesh_add_soup(&mesh, 300, 0.01f, 1, &random);
  counting_allocator counter;
  start_counting(&counter, 0);
  rg_build_options options = variant_options(state);
  options.allocator = &counter.allocator;
  rg_mesh view = mesh_view(&mesh);
  rg_accel *accel;
  assert_ok(rg_build(&view, &options, &accel));
  static rg_ray rays[RAYS];
  static rg_hit hits[RAYS];
  static rg_surface surfaces[RAYS];
  mixed_rays(rays, RAYS, &mesh, &random);
  assert_ok(rg_intersect(accel, rays, hits, RAYS, NULL));
  counter.failing_call = counter.calls + 1;
  assert_fails(rg_hit_surfaces(accel, rays, hits, surfaces, RAYS, NULL), RG_ERROR_MEMORY, "memory");
  assert_ok(rg_hit_surfaces(accel, rays, hits, surfaces, RAYS, NULL));
  assert_int_equal(rg_memory_bytes(accel), counter.live_bytes);
  for (size_t i = 0; i < RAYS; i++) {
    const rg_hit *hit = hits + i;
    assert_near(dot(surfaces[i].normal, surfaces[i].normal), hit->primitive != RG_MISS, 1e-6);
    for (int k = 0; k < 3 && hit->primitive != RG_MISS; k++)
      assert_near(surfaces[i].position[k],
                  (1.0 - hit->u - hit->v) * mesh_corner(&mesh, hit->primitive, 0)[k] +
                      (double)hit->u * mesh_corner(&mesh, hit->primitive, 1)[k] +
                      (double)hit->v * mesh_corner(&mesh, hit->primitive, 2)[k],
                  1e-6);
  }
  hits[700].primitive = hits[900].primitive = 300;
  assert_fails(rg_hit_surfaces(accel, rays, hits, surfaces, RAYS, NULL), RG_ERROR_ARGUMENT,
               "hit 700");
  rg_free(accel);
  assert_int_equal(counter.live_blocks, 0);
  mesh_free(&mesh);
}

/* RAYGROVE_ISA may change between two builds, and with it the width of clusters. */
static void instances_may_hold_structures_of_wider_kernels(void **state) {
  test_random random = {9};
  test_mesh mesh = {0};
  mesh_add_sphere(&mesh, 6, 0, NULL);
  rg_ray rays[RAYS];
  mixed_rays(rays, RAYS, &mesh, &random);
  rg_accel *parts[] = {build_variant(state, &mesh), brute_of(&mesh)};
  rg_surface surfaces[2][RAYS];
  for (int i = 0; i < 2; i++) {
    rg_instance instance = {parts[i], .transform = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
    rg_accel *top;
    rg_hit hits[RAYS];
    rg_info info;
    assert_ok(rg_build_instances(&instance, 1, NULL, &top));
    assert_ok(rg_intersect(top, rays, hits, RAYS, NULL));
    assert_ok(rg_hit_surfaces(top, rays, hits, surfaces[i], RAYS, NULL));
    assert_ok(rg_get_info(parts[i], &info));
    if (strcmp(info.isa, rg_isa_name()) != 0)
      assert_fails(rg_contains(top, rays->origin, &(bool){0}, 1, NULL), RG_ERROR_UNSUPPORTED,
                   "RAYGROVE_ISA");
    rg_free(top);
    rg_free(parts[i]);
  }
  assert_memory_equal(surfaces[0], surfaces[1], sizeof surfaces[0]);
  mesh_free(&mesh);
}

int main(void) {
  const struct CMUnitTest on_triangles[] = {
      cmocka_unit_test(rays_leave_convex_meshes),
      cmocka_unit_test(a_huge_ground_lifts_no_ray),
      cmocka_unit_test(map_coordinates_keep_their_precision),
      cmocka_unit_test(surfaces_lie_on_their_triangles),
  };
  const struct CMUnitTest on_objects[] = {
      cmocka_unit_test(rays_leave_spheres_and_instances),
      cmocka_unit_test(a_mirrored_instance_keeps_its_outside),
      cmocka_unit_test(instances_may_hold_structures_of_wider_kernels),
  };
  return run_for_each(ALL_METHODS, on_triangles) + run_for_each(OBJECT_METHODS, on_objects);
}
