/* What an inside test needs beyond the tree: how the mesh is closed, and a tree of dipoles over
 * the lids of its holes, or over its instances (Barill et al., "Fast Winding Numbers for Soups and
 * Clouds", 2018). It is the same for every instruction set and every tree of the structure. */
#pragma once

#include "accel/accel.h"
#include "base/vector.h"

enum { RGI_DIPOLE_WIDTH = 16 };

/* A child's dipole stands for it until it is opened. All but the boxes is scaled by the solid's
 * `scale`. */
typedef struct {
  float lo[3][RGI_DIPOLE_WIDTH], hi[3][RGI_DIPOLE_WIDTH];
  float center[3][RGI_DIPOLE_WIDTH], area[3][RGI_DIPOLE_WIDTH];
  float weight[RGI_DIPOLE_WIDTH],
      radius2[RGI_DIPOLE_WIDTH]; /* weight: the sum of its lids' areas */
  /* `count` lids from `first` on, or instance `first`; with a count of 0, node `first`. */
  uint32_t first[RGI_DIPOLE_WIDTH], count[RGI_DIPOLE_WIDTH];
} rgi_dipole_node;

/* It is followed by its nodes, root first; by its groups of lids; and by room to read a node's
 * width beyond. */
typedef struct {
  _Alignas(RGI_CACHE_LINE) bool is_wound_unevenly;
  bool is_two_sided, has_remainders;
  float scale;
  vec3 area;     /* the sum of the lids' normals times their areas */
  double weight; /* and of their areas alone */
  size_t lid_count, node_count;
} rgi_solid;

RGI_INLINE const rgi_dipole_node *rgi_dipole_at(const rgi_solid *solid, size_t index) {
  return (const rgi_dipole_node *)(solid + 1) + index;
}

/* A leaf's lids have a row for each coordinate of each corner, and then as many for any remainders.
 */
typedef struct {
  const float *rows;
  size_t count;
} rgi_lid_group;

RGI_INLINE size_t rgi_rows_a_lid(const rgi_solid *solid) { return solid->has_remainders ? 18 : 9; }

RGI_INLINE rgi_lid_group rgi_lids_at(const rgi_solid *solid, const rgi_dipole_node *node,
                                     size_t lane) {
  const float *all = (const float *)rgi_dipole_at(solid, solid->node_count);
  return (rgi_lid_group){all + rgi_rows_a_lid(solid) * node->first[lane], node->count[lane]};
}

RGI_INLINE const float *rgi_lid_row(rgi_lid_group lids, size_t corner, size_t axis) {
  return lids.rows + (3 * corner + axis) * lids.count;
}

RGI_INLINE const float *rgi_lid_remainders(rgi_lid_group lids, size_t corner, size_t axis) {
  return rgi_lid_row(lids, corner + 3, axis);
}

/* Made on first use. Null if memory ran out. */
const rgi_solid *rgi_solid_of(const rg_accel *accel);
