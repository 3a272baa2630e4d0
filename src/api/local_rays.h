/* From the caller's rays to those that a structure sees: floats, relative to its origin. */
#pragma once

#include "accel/probe.h"

RGI_INLINE bool rgi_has_own_origin(const rg_accel *accel) {
  return ((accel->origin[0] != 0) | (accel->origin[1] != 0) | (accel->origin[2] != 0));
}

/* Each array has an entry for each ray. */
typedef struct {
  rg_ray *rays;
  rgi_ray_remainder *remainders;
  double *head_starts; /* null leaves every ray where it starts */
} rgi_ray_room;

/* Converts the batch's rays, or `precise` if that is not null, and points the batch at the results.
 * A precise ray from afar is moved up to the bounds: from there, a float t tells surfaces apart,
 * and the pads of its boxes are tight. */
void rgi_localize_rays(const rg_accel *accel, rgi_batch *batch, const rg_ray_f64 *precise,
                       rgi_ray_room room);

/* Makes the t of each hit count from where its ray was given. */
void rgi_add_head_starts(const rgi_batch *batch);
