/* What the ray tests share. */
#pragma once

#include "support/testing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define CUBE ((rg_box){{0, 0, 0}, {2, 2, 2}})

enum { SCENE_KINDS = 7 };

/* Of about `triangles` triangles and size 1. The kinds stress builders in different ways. */
test_mesh random_scene(unsigned kind, size_t triangles, test_random *random);
/* Two triangles at height z. */
void add_square(test_mesh *mesh, float x, float y, float z, float side);

/* The caller frees these. */
rg_ray *new_mixed_rays(size_t count, const test_mesh *mesh, test_random *random);
rg_hit *new_hits(const rg_accel *accel, const rg_ray *rays, size_t count,
                 const rg_query_options *options);

/* Builds the running variant and compares it with brute force on `count` mixed rays. Returns how
 * many of them hit. */
size_t check_mixed_rays(void **state, const test_mesh *mesh, size_t count);

/* Each of the four queries must find these crossings, in this order, and no others. */
void assert_crossings(const rg_accel *accel, rg_ray ray, const rg_query_options *options,
                      const float *distances, uint32_t count);
#define assert_crosses_at(accel, ray, ...)                                                         \
  assert_crossings(accel, ray, NULL, (const float[]){__VA_ARGS__},                                 \
                   COUNT_OF(((const float[]){__VA_ARGS__})))
#define assert_misses(accel, ray) assert_crossings(accel, ray, NULL, NULL, 0)

extern const rg_hit no_hit;

/* FNV-1a, continued from `hash`. */
uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size);
