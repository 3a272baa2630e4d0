/* On which side of an edge the origin of a plane lies, exactly. */
#pragma once

#include "base/compiler.h"

#include <math.h>

/* Twice the area that the edge from a to b sweeps anticlockwise. By Kahan's method it is within
 * two units in the last place, and zero only if it truly is. */
RGI_INLINE double rgi_swept_area(double ax, double ay, double bx, double by) {
  double rounded = ay * bx;
  return fma(ax, by, -rounded) + fma(-ay, bx, rounded);
}

RGI_INLINE int rgi_sign_of(double value) { return (value > 0) - (value < 0); }

/* The sign of that area, with the origin nudged to (e, e * e) where it is on the line. All edges
 * see the same nudge, so triangles agree on which of them holds the origin. */
RGI_INLINE int rgi_nudged_side(double area, double ax, double ay, double bx, double by) {
  if (RGI_UNLIKELY(area == 0)) area = ay != by ? ay - by : bx - ax;
  return rgi_sign_of(area);
}
