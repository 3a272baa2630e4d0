/* A mesh, perhaps instanced, and some rays, made from a fuzzer's bytes. */
#pragma once

#include "support/allocator.h"
#include "support/rays.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RAYS = 96, MOST_INSTANCES = 4 };

typedef struct {
  const uint8_t *next, *end;
  float scale;
} input;

/* Zeros follow the end. */
static uint8_t take_byte(input *in) { return in->next < in->end ? *in->next++ : 0; }

/* Mostly points of a coarse lattice, where ties and exact hits on edges are common. */
static float take_float(input *in) {
  uint8_t code = take_byte(in);
  float coarse = (float)((code + 8) % 16 - 8) * in->scale, raw;
  if (code < 0xc0) return coarse;
  if (code < 0xd0) return nextafterf(coarse, take_byte(in) & 1 ? INFINITY : -INFINITY);
  if (code < 0xe0) return coarse + in->scale * (float)take_byte(in) / 255;
  if (code < 0xf8) return ldexpf(coarse, (int8_t)take_byte(in));
  uint8_t bytes[sizeof raw];
  for (size_t i = 0; i < sizeof raw; i++) bytes[i] = take_byte(in);
  memcpy(&raw, bytes, sizeof raw);
  return raw;
}

static void take_floats(input *in, float *values, size_t count) {
  for (size_t i = 0; i < count; i++) values[i] = take_float(in);
}

static void require(bool condition, const char *what) {
  if (condition) return;
  (void)fprintf(stderr, "%s (latest error: %s)\n", what, rg_error_message());
  abort();
}

static rg_build_options take_options(input *in) {
  static const char *const isas[] = {"avx512", "avx2", "portable"};
  rg_build_options options = {.threads = 1};
  uint8_t method = take_byte(in) % (RG_METHOD_COUNT + 6);
  options.method = method < RG_METHOD_COUNT ? method : RG_BVH;
  options.quality = take_byte(in) % 3;
  options.leaf_size = take_byte(in) % 4;
  options.split_rule = take_byte(in) % 2;
  setenv("RAYGROVE_ISA", isas[take_byte(in) % 3], 1);
  return options;
}

/* A few bytes stand for many triangles, so that short inputs build trees of some depth. */
static test_mesh take_mesh(input *in) {
  test_mesh part = {0}, mesh = {0};
  for (unsigned left = 1 + take_byte(in) % 24; left; left--) {
    float point[3];
    take_floats(in, point, 3);
    mesh_add_vertex(&part, point[0], point[1], point[2]);
  }
  for (unsigned left = take_byte(in) % 32; left; left--) {
    uint32_t corners[3];
    for (int i = 0; i < 3; i++) corners[i] = take_byte(in) % part.vertex_count;
    mesh_add_face(&part, corners[0], corners[1], corners[2]);
  }
  double step[3][4] = {{0}};
  for (int axis = 0; axis < 3; axis++) {
    step[axis][axis] = take_byte(in) % 4 ? 1 : 0.5;
    step[axis][3] = take_float(in);
  }
  for (unsigned left = 1 + take_byte(in) % 12; left; left--) {
    mesh_add_mesh(&mesh, &part, NULL);
    mesh_transform(&part, *step);
  }
  mesh_free(&part);
  return mesh;
}

/* One ray as given, a bundle like it, and then rays that suit the mesh. */
static void take_rays(input *in, const test_mesh *mesh, rg_ray rays[RAYS]) {
  test_random random = {take_byte(in)};
  mixed_rays(rays, RAYS, mesh, &random);
  float step[6];
  take_floats(in, rays->origin, 3);
  take_floats(in, rays->direction, 3);
  take_floats(in, step, 6);
  if (take_byte(in) & 1) rays->tmin = take_float(in);
  if (take_byte(in) & 1) rays->tmax = take_float(in);
  for (unsigned i = 1, bundle = take_byte(in) % RAYS; i < bundle; i++) {
    rays[i] = *rays;
    for (int axis = 0; axis < 3; axis++) {
      rays[i].origin[axis] += (float)i / 64 * step[axis];
      rays[i].direction[axis] += (float)i / 64 * step[3 + axis];
    }
  }
}

typedef struct {
  test_mesh mesh;
  rg_instance instances[MOST_INSTANCES];
  size_t instance_count;
  rg_ray rays[RAYS];
  rg_query_options query;
  rg_build_options options;
  size_t batch;             /* how many queries a call */
  double *precise_vertices; /* if not null, these and the precise rays are used */
  rg_ray_f64 precise_rays[RAYS];
} problem;

/* Gives the coordinates more digits than a float has, and moves most of them far away. */
static void take_precise_form(input *in, problem *given) {
  double stretch = 1 + take_byte(in) * 0x1.555555555p-28, offset[3];
  for (int k = 0; k < 3; k++) offset[k] = ldexp(take_float(in) / 3.0, take_byte(in) % 28);
  size_t count = 3 * given->mesh.vertex_count, unmoved = count * (take_byte(in) % 4) / 12 * 3;
  given->precise_vertices = NEW_ARRAY(double, count);
  for (size_t i = 0; i < count; i++)
    given->precise_vertices[i] =
        given->mesh.vertices[i] * stretch + (i < unmoved ? 0 : offset[i % 3]);
  for (size_t i = 0; i < RAYS; i++) {
    const rg_ray *ray = given->rays + i;
    rg_ray_f64 *precise = given->precise_rays + i;
    *precise = (rg_ray_f64){.tmin = ray->tmin, .tmax = ray->tmax};
    for (int k = 0; k < 3; k++) {
      precise->origin[k] = ray->origin[k] * stretch + offset[k];
      precise->direction[k] = ray->direction[k] * stretch;
    }
  }
}

static problem take_problem(const uint8_t *data, size_t size) {
  input in = {data, data + size, 1};
  in.scale = ldexpf(1, (int8_t)take_byte(&in) * 50 / 128);
  rg_build_options options = take_options(&in);
  problem given = {.options = options,
                   .query = {.threads = 1, .cull_back_faces = take_byte(&in) % 8 == 7}};
  given.batch = (const size_t[]){RAYS, RAYS, 8, 1}[take_byte(&in) % 4];
  given.mesh = take_mesh(&in);
  take_rays(&in, &given.mesh, given.rays);
  given.instance_count = take_byte(&in) % (MOST_INSTANCES + 1);
  for (size_t i = 0; i < given.instance_count; i++)
    for (int k = 0; k < 12; k++)
      given.instances[i].transform[k / 4][k % 4] =
          (k % 5 == 0) + (double)take_float(&in) / (k % 4 == 3 ? 1 : 4 * in.scale);

  if (take_byte(&in) & 1) take_precise_form(&in, &given);
  return given;
}

static void free_problem(problem *given) {
  mesh_free(&given->mesh);
  free(given->precise_vertices);
}

static rg_accel *build_problem(problem *given, rg_build_options options) {
  rg_mesh view = mesh_view(&given->mesh);
  if ((view.vertices_f64 = given->precise_vertices)) view.vertices = NULL;
  rg_accel *accel;
  require(rg_build(&view, &options, &accel) == RG_OK, "rg_build failed");
  if (given->instance_count) {
    rg_accel *object = accel;
    for (size_t i = 0; i < given->instance_count; i++) given->instances[i].accel = object;
    if (options.method > RG_BVH_MEDIAN && options.method != RG_BRUTE) options.method = RG_BVH;
    require(rg_build_instances(given->instances, given->instance_count, &options, &accel) == RG_OK,
            "rg_build_instances failed");
    rg_free(object);
  }
  return accel;
}

/* On the best kernels, whichever the input chose. */
static rg_accel *build_reference(problem *given) {
  unsetenv("RAYGROVE_ISA");
  return build_problem(given, (rg_build_options){.method = RG_BRUTE, .threads = 1});
}
