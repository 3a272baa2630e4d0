/* A ray prepared for box tests that never lose a hit, whatever the order of visits.
 *
 * Rounding in the test, in the triangle test and in the final t moves a point by less than
 * RGI_AXIS_PAD of that coordinate of the box and of the ray's origin, plus RGI_CROSS_PAD of their
 * largest coordinates. Boxes are padded by their share when stored, and rays here by theirs. Both
 * are taken relative to a centre near the scene, so a scene far from the origin gets tight pads,
 * and a huge ground plane widens no box but its own.
 *
 * With u = 2^-24, that rounding takes 6u of the pad's 8u. The rest is for rays and vertices that
 * have remainders. They were rounded about 0, not the centre, so their rays add RGI_CENTER_PAD. */
#pragma once

#include "geom/turn.h"

#include <raygrove.h>

#define RGI_AXIS_PAD 0x1p-21f
#define RGI_CROSS_PAD 0x1p-28f
#define RGI_CENTER_PAD 0x1p-23f
/* Bending a ray that is parallel to an axis this much stays inside the pads, and avoids 0 * inf. */
#define RGI_LEAST_SLOPE 0x1p-40f
/* A denormal t is rounded in steps of 2^-149, however small the scene. */
#define RGI_LEAST_PAD(maximum, splat, stretch)                                                     \
  (maximum(stretch, splat(0x1p28f)) * 0x1p-100f * 0x1p-48f)

/* A plane at p, relative to the centre, is entered at p * inverse - entry_offset and left at
 * p * inverse - exit_offset. These distances are t * stretch, where stretch is the power of two
 * that brings the direction near unit length, so that nothing overflows. */
typedef struct {
  quad inverse, entry_offset, exit_offset;
} rgi_slabs;

/* The point of `bounds` nearest the origin: no coordinate grows by subtracting it. */
RGI_INLINE quad rgi_center_for(rgi_box bounds) {
  if (rgi_box_is_empty(bounds)) return q_splat(0);
  quad center = q_min(q_max(q_splat(0), bounds.lo), bounds.hi);
  center[3] = 0;
  return center;
}

/* A box that is not empty, as the slab test needs it stored. */
RGI_INLINE rgi_box rgi_padded_box(rgi_box box, quad center) {
  quad lo = box.lo - center, hi = box.hi - center, reach = q_max(q_abs(lo), q_abs(hi));
  quad pad = reach * RGI_AXIS_PAD + q_largest(reach) * RGI_CROSS_PAD;
  return (rgi_box){lo - pad, hi + pad};
}

RGI_INLINE float rgi_stretch_of(const rg_ray *ray) {
  quad longest = q_largest(q_abs(q_load(ray->direction)));
  return (
      (quad)((iquad)q_min(q_max(longest, q_splat(0x1p-126f)), q_splat(0x1p126f)) & 0x7f800000))[0];
}

/* `cross_pad` is RGI_CROSS_PAD, or more where the ray will be rounded again inside instances.
 * `turn` is that of the boxes, or null. */
RGI_INLINE rgi_slabs rgi_slabs_of(const rg_ray *ray, float stretch, quad center, float cross_pad,
                                  bool has_remainders, const rgi_turn *turn) {
  const iquad xyz = {-1, -1, -1, 0};
  quad origin = (quad)((iquad)(q_load(ray->origin) - center) & xyz);
  quad direction = (quad)((iquad)q_load(ray->direction) & xyz);
  iquad sign = (direction < 0) & INT32_MIN;
  direction *= rgi_bits_float(0x7f000000 - rgi_float_bits(stretch));
  if (turn) {
    origin = rgi_turned(turn, origin);
    direction = rgi_turned(turn, direction);
    sign = (direction < 0) & INT32_MIN;
    center = 2 * q_largest(q_abs(center));
    cross_pad = RGI_TURN_PAD;
  }

  quad length = q_abs(direction), reach = q_abs(origin);
  quad inverse = (quad)((iquad)(1 / q_max(length, q_largest(length) * RGI_LEAST_SLOPE)) | sign);
  quad pad = reach * RGI_AXIS_PAD +
             (q_largest(reach) * cross_pad + RGI_LEAST_PAD(q_max, q_splat, q_splat(stretch)));
  if (has_remainders) pad += q_abs(center) * RGI_CENTER_PAD;
  quad ahead = (quad)((iquad)pad | sign);
  return (rgi_slabs){inverse, (origin + ahead) * inverse, (origin - ahead) * inverse};
}
