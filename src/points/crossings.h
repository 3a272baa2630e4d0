/* The whole part of a winding number. */
#pragma once

#include "points/points.h"

/* For each of up to RGI_POINTS_AT_ONCE points, the triangles that a ray straight up crosses from
 * behind, less those from the front; or the spheres that hold it. A ray through an edge passes on
 * the side that geom/orientation.h gives. False if memory ran out. */
#define rgi_count_crossings RGI_PER_ISA(rgi_count_crossings)
bool rgi_count_crossings(const rg_accel *accel, const vec3 *points, size_t count, int32_t *counts);
