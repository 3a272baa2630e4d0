/* Scenes for point and region queries. */
#pragma once

#include "support/testing.h"

#define POINT_METHODS (METHOD(RG_BVH) | METHOD(RG_BRUTE))

/* Meshes of several characters and scales, some with bad triangles. */
enum { AWKWARD_MESHES = 9 };
test_mesh awkward_mesh(unsigned number, test_random *random);

rg_accel *brute_of(const test_mesh *mesh);

/* Turned, stretched, sheared and mirrored copies of `part`, one of them skipped. `flat` gets their
 * triangles, in order. */
enum { INSTANCE_COUNT = 20 };
rg_accel *build_scattered(const rg_build_options *options, const test_mesh *part, test_mesh *flat);
