/* Preparing a vector of rays at once: geom/ray.h, geom/slabs.h and rgi_set_frame, a ray a lane. */
#pragma once

#include "accel/wide/turn_lanes.h"
#include "geom/slabs.h"

#include <float.h>

/* The fourth rows are tmin and tmax. */
typedef struct {
  vfloat origin[4], direction[4];
} rgi_ray_lanes;

RGI_INLINE rgi_ray_lanes rgi_load_ray_records(char *const records[RGI_WIDTH]) {
  rgi_ray_lanes rays;
  v_load_columns(records, offsetof(rg_ray, origin), rays.origin);
  v_load_columns(records, offsetof(rg_ray, direction), rays.direction);
  return rays;
}

/* Lanes past `count` repeat the last ray. */
RGI_INLINE rgi_ray_lanes rgi_load_rays(const rg_ray *rays, unsigned count) {
  char *records[RGI_WIDTH];
  rg_ray padded[RGI_WIDTH];
  if (RGI_UNLIKELY(count < RGI_WIDTH)) {
    for (unsigned lane = 0; lane < RGI_WIDTH; lane++) padded[lane] = rays[RGI_MIN(lane, count - 1)];
    rays = padded;
  }
  RGI_UNROLL
  for (int lane = 0; lane < RGI_WIDTH; lane++) records[lane] = (char *)(rays + lane);
  return rgi_load_ray_records(records);
}

RGI_INLINE vfloat rgi_largest_lanes(const vfloat xyz[3]) {
  return v_max3(v_abs(xyz[0]), v_abs(xyz[1]), v_abs(xyz[2]));
}

RGI_INLINE vmask rgi_valid_lanes(const rgi_ray_lanes *rays) {
  vmask valid = m_and(v_less_equal(rays->origin[3], rays->direction[3]),
                      v_less(v_splat(0), rgi_largest_lanes(rays->direction)));
  RGI_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    valid = m_and(valid, v_less_equal(v_abs(rays->origin[axis]), v_splat(RG_MAX_COORDINATE)));
    valid = m_and(valid, v_less_equal(v_abs(rays->direction[axis]), v_splat(FLT_MAX)));
  }
  return valid;
}

RGI_INLINE vfloat rgi_stretch_lanes(const rgi_ray_lanes *rays) {
  vfloat longest = v_max(rgi_largest_lanes(rays->direction), v_splat(0x1p-126f));
  return (vfloat)((vuint)v_min(longest, v_splat(0x1p126f)) & 0x7f800000);
}

typedef struct {
  vfloat inverse[3], entry_offset[3], exit_offset[3];
} rgi_slab_lanes;

RGI_INLINE rgi_slab_lanes rgi_slab_lanes_of(const rgi_ray_lanes *rays, vfloat stretch,
                                            const vfloat center[3], float cross_pad,
                                            bool has_remainders, const rgi_turn_lanes *turns) {
  rgi_slab_lanes slabs;
  vfloat origin[3], direction[3], shrink = (vfloat)(0x7f000000 - (vuint)stretch);
  RGI_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    origin[axis] = rays->origin[axis] - center[axis];
    direction[axis] = rays->direction[axis] * shrink;
  }
  /* In an instance the direction may be far longer than the stretch, which is the outer ray's. */
  vfloat shared_pad = RGI_LEAST_PAD(v_max, v_splat, rgi_largest_lanes(rays->direction));
  if (turns) {
    rgi_turn_vectors(turns, origin);
    rgi_turn_vectors(turns, direction);
    if (has_remainders) shared_pad += rgi_largest_lanes(center) * (2 * RGI_CENTER_PAD);
    cross_pad = RGI_TURN_PAD;
  }
  shared_pad += rgi_largest_lanes(origin) * cross_pad;
  vfloat shortest = rgi_largest_lanes(direction) * RGI_LEAST_SLOPE;
  RGI_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    vuint sign = (vuint)(direction[axis] + 0.0f) & 0x80000000;
    vfloat length = v_max(v_abs(direction[axis]), shortest);
    vfloat pad = v_abs(origin[axis]) * RGI_AXIS_PAD + shared_pad;
    if (has_remainders) pad += v_abs(center[axis]) * RGI_CENTER_PAD;
    vfloat ahead = (vfloat)((vuint)pad | sign);
    slabs.inverse[axis] = (vfloat)((vuint)(1 / length) | sign);
    slabs.entry_offset[axis] = (origin[axis] + ahead) * slabs.inverse[axis];
    slabs.exit_offset[axis] = (origin[axis] - ahead) * slabs.inverse[axis];
  }
  return slabs;
}

typedef struct {
  vfloat origin[3], direction[3], shear[2];
  vuint axis[3];
} rgi_frame_lanes;

/* Turns x, y, z into the axes of frames whose third is `longest_axis`. */
RGI_INLINE void rgi_rotate_lanes(vuint longest_axis, vfloat xyz[3]) {
  vmask along_x = vu_equal(longest_axis, vu_splat(0)),
        along_y = vu_equal(longest_axis, vu_splat(1));
  const vfloat given[3] = {xyz[0], xyz[1], xyz[2]};
  RGI_UNROLL
  for (int k = 0; k < 3; k++) {
    xyz[k] = v_select(along_x, given[(k + 1) % 3], v_select(along_y, given[(k + 2) % 3], given[k]));
  }
}

RGI_INLINE rgi_frame_lanes rgi_frame_lanes_of(const rgi_ray_lanes *rays) {
  rgi_frame_lanes frames;
  vfloat longest = rgi_largest_lanes(rays->direction);
  vmask along_x = v_less_equal(longest, v_abs(rays->direction[0]));
  vmask along_y = v_less_equal(longest, v_abs(rays->direction[1]));
  RGI_UNROLL
  for (unsigned k = 0; k < 3; k++) {
    frames.origin[k] = rays->origin[k];
    frames.direction[k] = rays->direction[k];
    frames.axis[k] = vu_select(along_x, vu_splat((k + 1) % 3),
                               vu_select(along_y, vu_splat((k + 2) % 3), vu_splat(k)));
  }
  rgi_rotate_lanes(frames.axis[2], frames.origin);
  rgi_rotate_lanes(frames.axis[2], frames.direction);
  frames.shear[0] = frames.direction[0] / frames.direction[2];
  frames.shear[1] = frames.direction[1] / frames.direction[2];
  return frames;
}
