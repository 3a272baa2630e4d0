/* The surface at a hit, and how far from it a new ray must start. */
#pragma once

#include "accel/accel.h"

enum { RGI_SURFACES_AT_ONCE = 64 };

/* For up to RGI_SURFACES_AT_ONCE rays, relative to accel->origin. It sets no message, and gives
 * RG_ERROR_ARGUMENT or RG_ERROR_UNSUPPORTED with the index of a hit that has no surface. */
rg_status rgi_find_surfaces(const rg_accel *accel, const rg_ray *rays, const rg_hit *hits,
                            rg_surface *surfaces, size_t count, size_t *culprit);
