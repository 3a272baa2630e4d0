/* Convex polytopes, as the edges between their faces. They guide costs and draw outlines; no hit
 * depends on their corners. */
#pragma once

#include "geom/box.h"

/* The points p with normal . p = offset. The normal has unit length. */
typedef struct {
  float normal[3], offset;
} rgi_plane;

RGI_INLINE double rgi_height_above(rgi_plane plane, const double point[3]) {
  return plane.normal[0] * point[0] + plane.normal[1] * point[1] + plane.normal[2] * point[2] -
         plane.offset;
}

RGI_INLINE rgi_plane rgi_flipped(rgi_plane plane) {
  return (rgi_plane){{-plane.normal[0], -plane.normal[1], -plane.normal[2]}, -plane.offset};
}

typedef struct {
  rgi_plane plane; /* with its normal outward */
  float tolerance; /* how far above it a point still counts as inside */
} rgi_face;

/* Three faces meet at each corner. */
#define RGI_MAX_FACES 20
#define RGI_MAX_CORNERS (2 * RGI_MAX_FACES - 4)
#define RGI_MAX_EDGES (3 * RGI_MAX_FACES - 6)

typedef struct {
  uint8_t from, to;    /* corners */
  uint8_t left, right; /* faces, as seen from outside */
} rgi_edge;

typedef struct {
  unsigned corner_count, edge_count, face_count;
  double corners[RGI_MAX_CORNERS][3];
  rgi_edge edges[RGI_MAX_EDGES];
  rgi_face faces[RGI_MAX_FACES];
} rgi_polytope;

/* The tolerance of its faces is infinite. */
void rgi_polytope_of_box(rgi_box box, rgi_polytope *polytope);
rgi_box rgi_polytope_bounds(const rgi_polytope *polytope);

/* The part below `face`, which becomes the last face. False if that is all of it or nothing.
 * A polytope with RGI_MAX_FACES is first replaced by its bounds, so the part may be too large. */
bool rgi_cut_polytope(const rgi_polytope *polytope, rgi_face face, rgi_polytope *part);

/* Half the surface area, as rgi_half_area gives for a box, and the last face's share of that. */
double rgi_polytope_half_area(const rgi_polytope *polytope, double *last_face);
