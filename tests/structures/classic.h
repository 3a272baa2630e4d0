/* What the tests of the classic structures share. */
#pragma once

#include "support/testing.h"

#include <math.h>
#include <stdlib.h>

#define BINARY_BVHS (METHOD(RG_BVH_SAH) | METHOD(RG_BVH_MEDIAN))
#define SPACE_TREES (METHOD(RG_KDTREE) | METHOD(RG_BSP) | METHOD(RG_OCTREE))
#define SPACE_METHODS (SPACE_TREES | METHOD(RG_GRID))
#define CLASSIC_METHODS (BINARY_BVHS | SPACE_METHODS)

/* Builders do not depend on the instruction set, so their tests run once for each method. */
#define FOR_EACH_METHOD(method, methods)                                                           \
  for (rg_method method = 0; (method) < RG_METHOD_COUNT; (method)++)                               \
    if ((methods)&METHOD(method))

rg_accel *build_with(const test_mesh *mesh, rg_build_options options);
rg_statistics statistics_of(const test_mesh *mesh, rg_build_options options);

/* The mean work of rays that start anywhere in the mesh's bounds. */
typedef struct {
  double steps, tests;
} mean_cost;
mean_cost cost_of(const test_mesh *mesh, rg_build_options options);

void add_copies(test_mesh *mesh, size_t count);
/* Thin triangles along the main diagonal, each half as long as their bounds. */
void add_needles(test_mesh *mesh, size_t count);
