/* Running a ray query: argument checks, the shift to the structure's origin, and threads. */
#pragma once

#include "accel/probe.h"

RGI_INLINE bool rgi_has_own_origin(const rg_accel *accel) {
  return ((accel->origin[0] != 0) | (accel->origin[1] != 0) | (accel->origin[2] != 0));
}

/* A ray of `precise`, or of `rays` if that is null, as the structure sees it. */
RGI_INLINE rg_ray rgi_local_ray(const rg_accel *accel, const rg_ray *rays,
                                const rg_ray_f64 *precise, size_t index) {
  const double *origin = accel->origin;
  if (!precise) {
    rg_ray ray = rays[index];
    for (int k = 0; k < 3; k++) ray.origin[k] = (float)(ray.origin[k] - origin[k]);
    return ray;
  }
  const rg_ray_f64 *given = precise + index;
  rg_ray ray = {.tmin = (float)given->tmin, .tmax = (float)given->tmax};
  for (int k = 0; k < 3; k++) {
    ray.origin[k] = (float)(given->origin[k] - origin[k]);
    ray.direction[k] = (float)given->direction[k];
  }
  return ray;
}

/* `batch` has the query, the count and the outputs, and its rays unless `precise` gives them. */
rg_status rgi_run_rays(const rg_accel *accel, rgi_batch *batch, const rg_ray_f64 *precise,
                       const rg_query_options *options);
