/* The primitives as a builder sees them. Indices have been checked. */
#pragma once

#include "geom/turn.h"

#include <raygrove.h>

typedef struct {
  uint32_t count;
  /* Triangles: */
  const char *vertices;
  size_t stride;
  const uint32_t *indices; /* may be null */
  /* Or items (spheres, custom primitives, instances), of which a builder sees only boxes: */
  const rg_box *boxes;
  /* If not null, the wide BVH bounds triangles in these axes, about this centre. */
  const rgi_turn *turn;
  quad center;
} rgi_source;

RGI_INLINE const float *rgi_source_corner(const rgi_source *source, size_t triangle, int corner) {
  size_t index = 3 * triangle + (size_t)corner;
  if (source->indices) index = source->indices[index];
  return (const float *)(source->vertices + index * source->stride);
}

RGI_INLINE bool rgi_point_is_in_range(quad point) {
  return (q_bits(q_abs(point) <= RG_MAX_COORDINATE) & 7) == 7;
}

/* False for a primitive that must be skipped. */
RGI_INLINE bool rgi_source_box(const rgi_source *source, size_t primitive, rgi_box *box) {
  if (source->boxes) {
    *box = (rgi_box){q_point(source->boxes[primitive].lo), q_point(source->boxes[primitive].hi)};
    return rgi_point_is_in_range(box->lo) && rgi_point_is_in_range(box->hi) &&
           !rgi_box_is_empty(*box);
  }
  bool in_range = true;
  *box = rgi_empty_box();
  for (int corner = 0; corner < 3; corner++) {
    quad point = q_point(rgi_source_corner(source, primitive, corner));
    in_range &= rgi_point_is_in_range(point);
    *box = rgi_box_with_point(*box, point);
  }
  return in_range;
}
