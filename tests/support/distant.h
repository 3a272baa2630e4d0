/* A mesh in double, far from its structure's origin, and its twin in float at zero. Coordinates lie
 * on a lattice that both hold exactly, so the two must give the same answers. */
#pragma once

#include "support/meshes.h"

enum { DISTANT_LAYOUTS = 3 };

typedef struct {
  rg_mesh near, far; /* further triangles draw the far one's origin away; the near one skips them */
  double offset[3];
  test_mesh storage;
  double *vertices;
} distant_twins;

float on_lattice(float value);
/* Puts `part`, which lies within 64 of zero, on the lattice, and makes the twins from it. */
distant_twins make_twins(test_mesh *part, unsigned layout);
void free_twins(distant_twins *twins);
