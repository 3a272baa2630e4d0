/* A tiny mesh as a list of planes, each with one triangle or two that share an edge. The numbers
 * serve a filter in float, and come with bounds on its rounding. */
#pragma once

#include "accel/accel.h"

/* Up to this many bytes of clusters, meeting every face is faster than walking the tree. */
enum { RGI_TINY_BYTES = 1152, RGI_MOST_TINY_TRIANGLES = RGI_TINY_BYTES / 6 };

/* A triangle's place: its lane, and above that the number of its cluster. */
enum { RGI_LANE_BITS = 4, RGI_PLACE_MASK = (1 << 10) - 1 };

/* All is relative to the anchor, in axes x, y, z that start at `first_axis`. The plane is
 * z + slope[0] x + slope[1] y = 0. Where a direction's longest component is 1, a crossing at t is
 * computed to be no further from it along z than thickness + drift |t|. */
typedef struct {
  float anchor[3], slope[2], thickness, drift;
  /* a x + b y + c, with |a| + |b| = 1, is positive inside and wrong by at most `pad`. The second
   * triangle has the last two, and the other side of the first. */
  float edges[5][3], pad;
  uint32_t places[2];
  uint16_t first_axis, triangle_count;
} rgi_face;

typedef struct {
  size_t count;
  rgi_face faces[];
} rgi_face_list;

/* Makes an rgi_face_list, for accel->faces. */
rgi_maker rgi_list_faces;
