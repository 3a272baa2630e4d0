/* The octree: cubes, halved on all three axes at once. */
#pragma once

#include "accel/tree_build.h"

#define RGI_MAX_OCTREE_DEPTH 24

/* Bit k of a child's number is set if it lies above the middle on axis k. */
typedef struct {
  float middle[3];
  uint32_t occupied; /* a bit for each child that is not empty */
  rgi_link children[8];
} rgi_octree_node;

rg_status rgi_build_octree(rgi_tree_job *job);
void rgi_survey_octree(const rg_accel *accel, rgi_survey *survey);
