/* The whole part of a winding number. */
#pragma once

#include "points/points.h"

/* The ray from a point takes the shortest way out of the bounds. Turned by this, it runs up z. */
typedef struct {
  uint32_t axis[3];
  float sign; /* of the last two axes */
} rgi_way_out;

RGI_INLINE rgi_way_out rgi_way_out_of(const rg_accel *accel, quad point) {
  quad down = point - accel->bounds.lo, up = accel->bounds.hi - point;
  uint32_t axis = (uint32_t)rgi_longest_axis(-q_min(down, up));
  return (rgi_way_out){{(axis + 1) % 3, (axis + 2) % 3, axis}, down[axis] < up[axis] ? -1 : 1};
}

/* The ray itself. */
RGI_INLINE rgi_box rgi_column_of(const rgi_way_out *way, quad point) {
  iquad is_along = (iquad){0, 1, 2, 3} == (int32_t)way->axis[2];
  quad end = point + (quad)((iquad)q_splat(way->sign * 0x1p100f) & is_along);
  return (rgi_box){q_min(point, end), q_max(point, end)};
}

/* `corner` is already in the order of way->axis. */
RGI_INLINE vec3 rgi_turned_offset(const rgi_way_out *way, const double corner[3], vec3 point) {
  const double at[3] = {point.x, point.y, point.z};
  return (vec3){corner[0] - at[way->axis[0]], (corner[1] - at[way->axis[1]]) * way->sign,
                (corner[2] - at[way->axis[2]]) * way->sign};
}

/* For each of up to RGI_POINTS_AT_ONCE points, the triangles that its way out crosses from
 * behind, less those from the front; or the spheres that hold it. A ray through an edge passes on
 * the side that geom/orientation.h gives. False if memory ran out. */
#define rgi_count_crossings RGI_PER_ISA(rgi_count_crossings)
bool rgi_count_crossings(const rg_accel *accel, bool from_behind_only, const vec3 *points,
                         size_t count, int32_t *counts);
