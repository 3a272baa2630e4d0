/* Convex polygons in double, clipped as by Sutherland and Hodgman. */
#pragma once

#include "geom/box.h"

#define RGI_POLYGON_CAPACITY 24

typedef struct {
  unsigned count;
  double corners[RGI_POLYGON_CAPACITY][3];
} rgi_polygon;

/* Keeps what lies at a height of zero or less, given the height of each corner. A polygon with too
 * many corners is kept whole, which no structure minds. */
RGI_INLINE void rgi_clip_polygon(const rgi_polygon *polygon, const double *heights,
                                 rgi_polygon *part) {
  unsigned count = polygon->count, kept = 0;
  if (RGI_UNLIKELY(count + count / 2 >= RGI_POLYGON_CAPACITY)) {
    *part = *polygon;
    return;
  }
  for (unsigned from = count - 1, to = 0; to < count; from = to++) {
    const double *a = polygon->corners[from], *b = polygon->corners[to];
    if ((heights[from] <= 0) != (heights[to] <= 0)) {
      double along = heights[from] / (heights[from] - heights[to]);
      RGI_UNROLL
      for (int k = 0; k < 3; k++) part->corners[kept][k] = a[k] + along * (b[k] - a[k]);
      kept++;
    }
    memcpy(part->corners[kept], b, sizeof part->corners[kept]);
    kept += heights[to] <= 0;
  }
  part->count = kept;
}

/* Rounded to the nearest floats. */
RGI_INLINE quad rgi_polygon_corner(const rgi_polygon *polygon, unsigned index) {
  const double *corner = polygon->corners[index];
  return (quad){(float)corner[0], (float)corner[1], (float)corner[2], 0};
}

RGI_INLINE rgi_box rgi_polygon_bounds(const rgi_polygon *polygon) {
  rgi_box box = rgi_empty_box();
  for (unsigned i = 0; i < polygon->count; i++)
    box = rgi_box_with_point(box, rgi_polygon_corner(polygon, i));
  return box;
}
