/* What an inside test needs beyond the tree: how the mesh is closed, and a tree of dipoles over
 * the lids of its holes, or over its instances (Barill et al., "Fast Winding Numbers for Soups and
 * Clouds", 2018). It is the same for every instruction set and every tree of the structure. */
#pragma once

#include "accel/accel.h"
#include "base/vector.h"

enum { RGI_DIPOLE_WIDTH = 16 };

/* A child must be opened for a point in its box, or near it; otherwise its dipole will do. All but
 * the boxes is scaled by the solid's `scale`. */
typedef struct {
  float lo[3][RGI_DIPOLE_WIDTH], hi[3][RGI_DIPOLE_WIDTH];
  float center[3][RGI_DIPOLE_WIDTH], area[3][RGI_DIPOLE_WIDTH], radius2[RGI_DIPOLE_WIDTH];
  /* `count` lids from `first` on, or instance `first`; with a count of 0, node `first`. */
  uint32_t first[RGI_DIPOLE_WIDTH], count[RGI_DIPOLE_WIDTH];
} rgi_dipole_node;

/* It is followed by its nodes, root first; by a row for each coordinate of each corner of the lids;
 * by as many rows of their remainders, if it has them; and by room to read a node's width beyond.
 */
typedef struct {
  _Alignas(RGI_CACHE_LINE) bool is_wound_unevenly;
  bool has_remainders;
  float scale;
  vec3 area; /* the sum of the lids' normals times their areas */
  size_t lid_count, node_count;
} rgi_solid;

RGI_INLINE const rgi_dipole_node *rgi_dipole_at(const rgi_solid *solid, size_t index) {
  return (const rgi_dipole_node *)(solid + 1) + index;
}

RGI_INLINE const float *rgi_lid_row(const rgi_solid *solid, size_t corner, size_t axis) {
  return (const float *)rgi_dipole_at(solid, solid->node_count) +
         (3 * corner + axis) * solid->lid_count;
}

RGI_INLINE const float *rgi_lid_remainders(const rgi_solid *solid, size_t corner, size_t axis) {
  return rgi_lid_row(solid, corner + 3, axis);
}

/* Made on first use. Null if memory ran out. */
const rgi_solid *rgi_solid_of(const rg_accel *accel);
