/* Where a mesh is open: the edges that no edge in the other direction cancels. Vertices are the
 * same where their positions are. */
#pragma once

#include "accel/accel.h"

typedef struct {
  double corners[3][3];
} rgi_lid;

typedef struct {
  rgi_block lids; /* triangles that have the same boundary as the mesh, whatever its tree */
  size_t lid_count;
  /* Neighbours face different ways far more often than edges are open, so it gets no lids. */
  bool is_wound_unevenly;
  bool is_two_sided; /* it is closed twice, with each triangle facing each way */
} rgi_boundary;

/* False if memory ran out. The caller releases the lids in any case. */
bool rgi_find_boundary(const rg_accel *accel, rgi_boundary *boundary);
