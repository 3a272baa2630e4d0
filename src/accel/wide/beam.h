/* A beam is some neighbouring rays that run nearly together: from one eye, towards one light, or in
 * parallel. It is bounded on each axis by two lines, which walk the tree in place of its rays.
 *
 * All here is in the axes of the rays' common frame, relative to the first ray's origin, and
 * mirrored so that every direction is positive. Depth is measured along the third axis from the
 * rearmost origin. */
#pragma once

#include "accel/wide/lane_probes.h"
#include "accel/wide/node_test.h"

enum { RGI_BEAM_VECTORS = 2, RGI_BEAM_RAYS = RGI_BEAM_VECTORS * RGI_WIDTH };

typedef struct {
  rgi_lane_probes probes; /* neither moved nor mirrored */
  vfloat sideways[2];     /* where the ray passes the first one's origin */
  vfloat start_depth;
} rgi_beam_rays;

typedef struct {
  /* As in rgi_node_ray, but entries are the upper lines' and exits the lower lines'. */
  quad entry_inverse, exit_inverse, entry_offset, exit_offset;
  uint32_t entry_plane[3], order_shift;
  float farthest;
  iquad axis;
  quad anchor, mirror; /* the first ray's origin; 1 or -1 */
  quad lower, upper;   /* the bounding lines at depth 0, with room for rounding */
  quad lower_slope, upper_slope;
  float spread; /* of the origins */
  rgi_beam_rays rays[RGI_BEAM_VECTORS];
} rgi_beam;

RGI_INLINE vuint rgi_octant_lanes(const vfloat direction[3]) {
  return (vuint)(direction[0] + 0.0f) >> 31 | (vuint)(direction[1] + 0.0f) >> 31 << 1 |
         (vuint)(direction[2] + 0.0f) >> 31 << 2;
}

/* False if a direction is so short that turning it would lose digits. */
RGI_INLINE bool rgi_turn_rays(const rgi_turn *turn, quad center, rgi_ray_lanes *rays) {
  rgi_turn_points(turn, center, rays->origin);
  rgi_turn_points(turn, q_splat(0), rays->direction);
  return !m_bits(v_less(rgi_largest_lanes(rays->direction), v_splat(0x1p-100f)));
}

/* False unless all the rays are valid, start forwards, and share an octant and a frame. With a
 * `turn`, they are turned about `center` first. */
RGI_INLINE bool rgi_load_beam(rgi_beam *beam, const rg_ray *given, const rgi_turn *turn,
                              quad center) {
  uint32_t kind = 0;
  RGI_UNROLL
  for (size_t k = 0; k < RGI_BEAM_VECTORS; k++) {
    rgi_ray_lanes loaded = rgi_load_rays(given + k * RGI_WIDTH, RGI_WIDTH);
    if (turn && !rgi_turn_rays(turn, center, &loaded)) return false;
    rgi_start_lanes(&beam->rays[k].probes, &loaded);
    vuint kinds = rgi_octant_lanes(loaded.direction) | beam->rays[k].probes.frames.axis[2] << 3;
    if (k == 0) kind = kinds[0];
    vmask fit = m_and(rgi_valid_lanes(&loaded), v_less_equal(v_splat(0), loaded.origin[3]));
    if (m_bits(m_and(fit, vu_equal(kinds, vu_splat(kind)))) != RGI_ALL_LANES) return false;
  }
  static const iquad rotations[3] = {{1, 2, 0, 0}, {2, 0, 1, 1}, {0, 1, 2, 2}};
  iquad axis = beam->axis = rotations[kind >> 3];
  iquad negative = (int32_t)kind >> axis & 1;
  iquad entry_plane = (2 * axis + negative) * (int32_t)sizeof(vfloat);
  memcpy(beam->entry_plane, &entry_plane, sizeof beam->entry_plane);
  beam->order_shift = 4 * (kind & 7);
  beam->mirror = (quad)((iquad)q_splat(1) | (-negative & INT32_MIN));
  const vfloat *first = beam->rays->probes.frames.origin;
  beam->anchor = (quad){first[0][0], first[1][0], first[2][0], first[2][0]};
  return true;
}

/* The depth beyond which a ray needs nothing; negative once it needs nothing at all. */
RGI_INLINE vfloat rgi_needed_depths(const rgi_beam_rays *rays) {
  return v_madd(rays->probes.t, v_abs(rays->probes.frames.direction[2]), rays->start_depth);
}

RGI_INLINE void rgi_update_farthest(rgi_beam *beam) {
  vfloat depths = rgi_needed_depths(beam->rays);
  RGI_UNROLL
  for (int k = 1; k < RGI_BEAM_VECTORS; k++) {
    depths = v_max(depths, rgi_needed_depths(beam->rays + k));
  }
  beam->farthest = v_greatest(depths) * (1 + 0x1p-21f);
}

/* The least and the greatest lane of two pairs of vectors, as (least, least, -greatest, -greatest).
 */
RGI_INLINE quad rgi_extremes(vfloat low[][2], vfloat high[][2]) {
  vfloat least[2] = {low[0][0], low[0][1]}, greatest[2] = {high[0][0], high[0][1]};
  RGI_UNROLL
  for (int k = 1; k < RGI_BEAM_VECTORS; k++) RGI_UNROLL
  for (int i = 0; i < 2; i++) {
    least[i] = v_min(least[i], low[k][i]);
    greatest[i] = v_max(greatest[i], high[k][i]);
  }
  return v_least_of_each(least[0], least[1], -greatest[0], -greatest[1]);
}

/* Fits the bounding lines, from the rays' two ends: a ray that is between the lines at both is
 * between them all along. False if the beam is too wide to be worth walking. */
RGI_INLINE bool rgi_bound_beam(rgi_beam *beam, const rgi_box *bounds, quad center,
                               float cross_pad) {
  vfloat anchor[4], mirror[4], moved[RGI_BEAM_VECTORS][3];
  vfloat rear = v_splat(0), reach = v_splat(0), spreads = v_splat(0), longest = v_splat(0);
  v_splat_four(&beam->anchor, anchor);
  v_splat_four(&beam->mirror, mirror);
  RGI_UNROLL
  for (int k = 0; k < RGI_BEAM_VECTORS; k++) {
    rgi_beam_rays *rays = beam->rays + k;
    RGI_UNROLL
    for (int axis = 0; axis < 3; axis++)
      moved[k][axis] = rays->probes.frames.origin[axis] - anchor[axis];
    RGI_UNROLL
    for (int i = 0; i < 2; i++)
      rays->sideways[i] = v_nmadd(moved[k][2], rays->probes.frames.shear[i], moved[k][i]);
    RGI_UNROLL
    for (int axis = 0; axis < 3; axis++) moved[k][axis] *= mirror[axis];
    rear = v_min(rear, moved[k][2]);
    reach =
        v_max(reach, v_madd(rays->probes.t, v_abs(rays->probes.frames.direction[2]), moved[k][2]));
    spreads = v_max(spreads, rgi_largest_lanes(moved[k]));
    longest = v_max(longest, v_abs(rays->probes.frames.direction[2]));
  }
  quad ends = v_least_of_each(rear, -reach, -spreads, -longest);
  float back = ends[0], spread = beam->spread = -ends[2];
  quad scene = q_max((q_permute(bounds->lo, beam->axis) - beam->anchor) * beam->mirror,
                     (q_permute(bounds->hi, beam->axis) - beam->anchor) * beam->mirror);
  /* A beam that has the scene behind it may have any length. */
  float length = (RGI_MIN(-ends[1], fabsf(scene[2])) - back) * (1 + 0x1p-18f);

  vfloat starts[RGI_BEAM_VECTORS][2], lower[RGI_BEAM_VECTORS][2], upper[RGI_BEAM_VECTORS][2];
  RGI_UNROLL
  for (int k = 0; k < RGI_BEAM_VECTORS; k++) {
    rgi_beam_rays *rays = beam->rays + k;
    rays->start_depth = moved[k][2] - back;
    RGI_UNROLL
    for (int i = 0; i < 2; i++) {
      starts[k][i] = v_nmadd(v_abs(rays->probes.frames.shear[i]), rays->start_depth, moved[k][i]);
    }
  }
  quad near = rgi_extremes(starts, starts);
  float per_depth = 1 / RGI_MAX(length, FLT_MIN);
  RGI_UNROLL
  for (int k = 0; k < RGI_BEAM_VECTORS; k++) RGI_UNROLL
  for (int i = 0; i < 2; i++) {
    vfloat slope = v_abs(beam->rays[k].probes.frames.shear[i]);
    lower[k][i] = v_madd(starts[k][i] - near[i], v_splat(per_depth), slope);
    upper[k][i] = v_madd(starts[k][i] + near[2 + i], v_splat(per_depth), slope);
  }
  quad slopes = rgi_extremes(lower, upper);

  quad origin = beam->anchor - q_permute(center, beam->axis), size = q_abs(origin);
  quad pad = size * RGI_AXIS_PAD + q_largest(size) * cross_pad + spread * 0x1p-18f +
             RGI_LEAST_PAD(q_max, q_splat, q_splat(-ends[3]));
  beam->lower = (quad){near[0], near[1], back, back} - pad;
  beam->upper = (quad){-near[2], -near[3], back, back} + pad;
  quad lower_slope = (quad){slopes[0], slopes[1], 1, 1},
       upper_slope = (quad){-slopes[2], -slopes[3], 1, 1};
  beam->lower_slope = q_max(lower_slope * (1 - 0x1p-20f), q_splat(RGI_LEAST_SLOPE));
  beam->upper_slope = q_max(upper_slope * (1 + 0x1p-20f), q_splat(RGI_LEAST_SLOPE));
  beam->entry_inverse = beam->mirror / beam->upper_slope;
  beam->exit_inverse = beam->mirror / beam->lower_slope;
  beam->entry_offset = (origin + beam->upper * beam->mirror) * beam->entry_inverse;
  beam->exit_offset = (origin + beam->lower * beam->mirror) * beam->exit_inverse;
  beam->farthest = (-ends[1] - back) * (1 + 0x1p-21f) + pad[2];

  /* Its widths at the two ends, over its length. */
  quad widths = 2 * (beam->upper - beam->lower - 2 * pad) * per_depth + (upper_slope - lower_slope);
  return widths[0] + widths[1] < 0.5f && length >= FLT_MIN;
}

RGI_INLINE void rgi_clip_beam(const rgi_wide_node *node, const rgi_beam *beam, vfloat *entry,
                              vfloat *exit) {
  vfloat entry_inverse[4], exit_inverse[4], entries[4], exits[4];
  v_splat_four(&beam->entry_inverse, entry_inverse);
  v_splat_four(&beam->exit_inverse, exit_inverse);
  v_splat_four(&beam->entry_offset, entries);
  v_splat_four(&beam->exit_offset, exits);
  RGI_UNROLL
  for (int k = 0; k < 3; k++) {
    size_t plane = beam->entry_plane[k];
    entries[k] = v_msub(v_load((const char *)node + plane), entry_inverse[k], entries[k]);
    exits[k] =
        v_msub(v_load((const char *)node + (plane ^ sizeof(vfloat))), exit_inverse[k], exits[k]);
  }
  *entry = v_max(v_max(entries[0], entries[1]), v_max(entries[2], v_splat(0)));
  *exit = v_min(v_min(exits[0], exits[1]), v_min(exits[2], v_splat(beam->farthest)));
}
