/* The rows of bench_queries. */
#pragma once

#include "support/embree.h"
#include "support/meshes.h"

enum { ROUNDS = 3 };

static const rg_build_options one_builder = {.threads = 1};
static const rg_query_options one_thread = {.threads = 1};

/* Returns whether the two libraries agree. */
bool race_closest_points(RTCDevice device, const test_mesh *mesh);
void race_refit(RTCDevice device, const test_mesh *mesh);
/* Against building. */
void race_loading(const test_mesh *mesh);
/* Those that Embree lacks. */
void time_other_queries(const test_mesh *mesh);

typedef enum { IN_BOUNDS, NEAR_SURFACE, ON_GRID } point_set;
/* side^3 points. Release them with free. */
float *make_points(const test_mesh *mesh, point_set set, size_t side);
