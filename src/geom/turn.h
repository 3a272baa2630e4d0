/* The axes that a mesh is built along, where they are not the world's: those of a house on a map.
 * Boxes along them are far tighter. Only box tests are turned, so no result changes.
 *
 * With u = 2^-24, turning a vertex, a ray's origin and its direction moves them against each other
 * by less than 14u of their largest coordinates, and turning a box back by less than 11u more. */
#pragma once

#include "geom/box.h"

/* Takes the place of RGI_CROSS_PAD, for boxes and rays alike. */
#define RGI_TURN_PAD 0x1p-19f

/* Turned coordinates are relative to the structure's centre. */
typedef struct {
  quad columns[3]; /* where x, y and z go; orthonormal but for rounding */
  rgi_box bounds;  /* of the mesh, turned and padded */
} rgi_turn;

static const rgi_turn rgi_no_turn = {.columns = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

RGI_INLINE quad rgi_turned(const rgi_turn *turn, quad vector) {
  return turn->columns[0] * vector[0] + turn->columns[1] * vector[1] + turn->columns[2] * vector[2];
}

RGI_INLINE void rgi_set_turned_bounds(rgi_turn *turn, rgi_box tight) {
  float pad = rgi_reach_of(tight) * RGI_TURN_PAD;
  turn->bounds = (rgi_box){tight.lo - pad, tight.hi + pad};
}

RGI_INLINE bool rgi_turn_is_sound(const rgi_turn *turn) {
  bool sound = !rgi_box_is_empty(turn->bounds) && rgi_reach_of(turn->bounds) < INFINITY;
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 3; j++) {
      double dot = 0;
      for (int k = 0; k < 4; k++) dot += (double)turn->columns[i][k] * turn->columns[j][k];
      sound &= fabs(dot - (i == j)) <= 0x1p-22;
    }
  return sound;
}
