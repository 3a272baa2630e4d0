/* Distances to spheres, which an instance may have stretched into ellipsoids. */
#pragma once

#include "accel/item.h"

/* From `point` to the nearest point of the surface, in the top structure's space. `instance` may
 * be null. */
vec3 rgi_offset_to_sphere(const rg_sphere *sphere, const rgi_instance *instance, vec3 point,
                          bool *inside);
