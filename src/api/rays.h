/* Running a ray query: argument checks, the shift to the structure's origin, and threads. */
#pragma once

#include "accel/probe.h"

RGI_INLINE bool rgi_has_own_origin(const rg_accel *accel) {
  return ((accel->origin[0] != 0) | (accel->origin[1] != 0) | (accel->origin[2] != 0));
}

/* Puts `count` rays of `precise`, or of `rays` if that is null, relative to the structure's origin.
 * Returns `remainders`, filled in, or null if they would all be zero. */
const rgi_ray_remainder *rgi_localize_rays(const rg_accel *accel, const rg_ray *rays,
                                           const rg_ray_f64 *precise, size_t first, size_t count,
                                           rg_ray *local, rgi_ray_remainder *remainders);

/* `batch` has the query, the count and the outputs, and its rays unless `precise` gives them. */
rg_status rgi_run_rays(const rg_accel *accel, rgi_batch *batch, const rg_ray_f64 *precise,
                       const rg_query_options *options);
