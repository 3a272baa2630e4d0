/* The uniform grid. Most cells are empty, so each has one bit, and the bits that are set before it
 * tell where an occupied cell is in the list of them. */
#pragma once

#include "accel/tree_build.h"

/* Triangles are grown by this much of the grid's longest side. That covers the builder's rounding
 * in float, so that a ray can be walked as a plain line, in double. */
#define RGI_GRID_MARGIN 0x1p-20f

typedef struct {
  uint32_t occupied; /* 32 cells */
  uint32_t occupied_before;
} rgi_cell_group;

/* These are the tree's nodes, from accel->root on, in the order of their numbers. */
typedef struct {
  rgi_link leaf;
  uint64_t number;
} rgi_occupied_cell;

/* It follows the rgi_tree_header. */
typedef struct {
  double corner[3], cell_size; /* cells are cubes; the corner is relative to the centre */
  int32_t cells[3], strides[3];
  rgi_link everything; /* one leaf of all the clusters */
  rgi_cell_group groups[];
} rgi_grid;

RGI_INLINE const rgi_grid *rgi_grid_in(const void *tree) {
  return (const rgi_grid *)((const rgi_tree_header *)tree + 1);
}

RGI_INLINE bool rgi_is_occupied(const rgi_grid *grid, uint64_t number) {
  return grid->groups[number / 32].occupied >> number % 32 & 1;
}

RGI_INLINE size_t rgi_rank_of(const rgi_grid *grid, uint64_t number) {
  rgi_cell_group group = grid->groups[number / 32];
  return group.occupied_before +
         (size_t)__builtin_popcount(group.occupied & ((1U << number % 32) - 1));
}

rg_status rgi_build_uniform_grid(rgi_tree_job *job);
void rgi_survey_uniform_grid(const rg_accel *accel, rgi_survey *survey);
