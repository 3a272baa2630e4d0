/* A winding number that is being summed, and what the lids near its point add to it. Floats here
 * are never fused and are summed in a fixed order, so all kernels agree. */
#pragma once

#include "accel/cluster_filter.h"
#include "geom/orientation.h"
#include "points/crossings.h"
#include "points/lanes.h"
#include "points/solid.h"

typedef struct {
  const rg_accel *accel;
  const rgi_solid *solid;
  vec3 point;
  quad rounded, remainder;
  rgi_way_out way;
  rgi_box column; /* what the ray meets must be opened; among instances it is only the point */
  float blur;     /* within this, scaled, the rounding of the point and of the centres would show */
  float tolerance; /* a group is opened if its dipole may be wrong by more, in steradians */
  bool *out_of_memory;
  float angles[RGI_DIPOLE_WIDTH];  /* solid angles, summed lane by lane */
  float errors2[RGI_DIPOLE_WIDTH]; /* the squares of those bounds */
  double turns;                    /* the rest of the sum */
} rgi_winding;

RGI_INLINE vfloat rgi_plain_dot(const vfloat a[3], const vfloat b[3]) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

RGI_INLINE void rgi_add_where(float *totals, vmask lanes, vfloat values) {
  v_store(totals, v_load(totals) + v_select(lanes, values, v_splat(0)));
}

/* A Padé approximant, within 3e-4 for slopes up to 1. */
#define RGI_ARCTANGENT(slope, square)                                                              \
  ((slope) * (945 + (square) * (735 + (square)*64)) / (945 + (square) * (1050 + (square)*225)))

/* Of the point (x, y), where y >= 0. */
RGI_INLINE double rgi_angle_of(double x, double y) {
  double slope = (fabs(x) - y) / (y + fabs(x) + DBL_MIN);
  return M_PI / 2 - copysign(M_PI / 4 + RGI_ARCTANGENT(slope, slope * slope) *
                                            (M_PI / 4 / RGI_ARCTANGENT(1.0, 1.0)),
                             x);
}

/* Relative to the point, and turned so that the ray runs up. */
RGI_INLINE vec3 rgi_lid_corner(const rgi_winding *sum, rgi_lid_group lids, size_t lid,
                               size_t corner) {
  double xyz[3];
  for (size_t k = 0; k < 3; k++) {
    xyz[k] = rgi_lid_row(lids, corner, sum->way.axis[k])[lid];
    if (sum->solid->has_remainders)
      xyz[k] += rgi_lid_remainders(lids, corner, sum->way.axis[k])[lid];
  }
  return rgi_turned_offset(&sum->way, xyz, sum->point);
}

/* A lid's winding number less its crossing: that of the strips that hang down from its edges. A
 * corner is taken to the plane stereographically, as (x, y) over z. */
static RGI_NOINLINE double rgi_turns_of_strips(const rgi_winding *sum, rgi_lid_group lids,
                                               size_t lid) {
  vec3 corners[3];
  bool is_on_ray[3];
  for (size_t i = 0; i < 3; i++) {
    vec3 corner = rgi_lid_corner(sum, lids, lid, i);
    double aside2 = corner.x * corner.x + corner.y * corner.y;
    double far = sqrt(aside2 + corner.z * corner.z) + fabs(corner.z);
    corners[i] = (vec3){corner.x, corner.y, corner.z > 0 ? aside2 / far : far};
    is_on_ray[i] = corners[i].z == 0;
  }
  double angle = 0;
  for (int i = 0; i < 3; i++) {
    vec3 a = corners[i], b = corners[(i + 1) % 3];
    int side = rgi_nudged_side(rgi_swept_area(a.x, a.y, b.x, b.y), a.x, a.y, b.x, b.y);
    /* The nudged ray sees a corner that was on it in this direction. */
    if (is_on_ray[i]) a.x = -1;
    if (is_on_ray[(i + 1) % 3]) b.x = -1;
    angle += side * rgi_angle_of(vec_dot(a, b), fabs(a.x * b.y - a.y * b.x));
  }
  return -angle / (2 * M_PI);
}

/* Lanes where the ray passes beside the triangle or starts beyond it, whatever the rounding. */
RGI_INLINE vmask rgi_is_clear_of_ray(const rgi_winding *sum, const vfloat a[3], const vfloat b[3],
                                     const vfloat c[3]) {
  vfloat x[3] = {a[0], b[0], c[0]}, y[3] = {a[1], b[1], c[1]}, weights[3], reach = v_splat(0);
  RGI_EACH_OF_THREE(i) {
    weights[i] = x[i] * y[(i + 1) % 3] - y[i] * x[(i + 1) % 3];
    reach = v_max3(reach, v_abs(x[i]), v_abs(y[i]));
  }
  float up = sum->way.sign;
  vfloat apart = v_max3(v_max(v_min3(x[0], x[1], x[2]), -v_max3(x[0], x[1], x[2])),
                        v_max(v_min3(y[0], y[1], y[2]), -v_max3(y[0], y[1], y[2])),
                        -v_max3(a[2] * up, b[2] * up, c[2] * up));
  return m_or(v_less(v_splat(sum->blur), apart),
              m_not(rgi_may_be_inside(weights, reach * (reach * 0x1p-20f + sum->blur) + FLT_MIN)));
}

/* One corner of the lids from `first` on: relative to the point, scaled, and in the ray's axes. */
RGI_INLINE void rgi_load_corner(const rgi_winding *sum, rgi_lid_group lids, size_t first,
                                size_t corner, vfloat offset[3]) {
  RGI_EACH_OF_THREE(k) {
    size_t axis = sum->way.axis[k];
    offset[k] =
        v_load(rgi_lid_row(lids, corner, axis) + first) - sum->rounded[axis] - sum->remainder[axis];
    if (RGI_UNLIKELY(sum->solid->has_remainders))
      offset[k] += v_load(rgi_lid_remainders(lids, corner, axis) + first);
    offset[k] *= sum->solid->scale;
  }
}

/* Van Oosterom and Strackee's solid angle, where it is small and the ray is clear of the lid. */
RGI_INLINE void rgi_add_lids(rgi_winding *sum, rgi_lid_group lids) {
  for (unsigned part = 0; part < lids.count; part += RGI_WIDTH) {
    vfloat a[3], b[3], c[3], across[3];
    rgi_load_corner(sum, lids, part, 0, a);
    rgi_load_corner(sum, lids, part, 1, b);
    rgi_load_corner(sum, lids, part, 2, c);
    RGI_EACH_OF_THREE(k)
    across[k] = b[(k + 1) % 3] * c[(k + 2) % 3] - b[(k + 2) % 3] * c[(k + 1) % 3];
    vfloat to_a = v_sqrt(rgi_plain_dot(a, a)), to_b = v_sqrt(rgi_plain_dot(b, b)),
           to_c = v_sqrt(rgi_plain_dot(c, c));
    vfloat product = to_a * to_b * to_c, rise = rgi_plain_dot(a, across);
    vfloat run = product + rgi_plain_dot(a, b) * to_c + rgi_plain_dot(b, c) * to_a +
                 rgi_plain_dot(c, a) * to_b;
    vmask used = m_first(RGI_MIN((unsigned)lids.count - part, RGI_WIDTH));
    vmask plain = m_and(v_less(v_abs(rise) + product * 0x1p-8f + 0x1p-100f, run),
                        rgi_is_clear_of_ray(sum, a, b, c));
    vfloat slope = rise / run, half = RGI_ARCTANGENT(slope, slope * slope);
    rgi_add_where(sum->angles + part, m_and(used, plain), half + half);
    for (unsigned lanes = m_bits(used) & ~m_bits(plain); lanes; lanes &= lanes - 1)
      sum->turns += rgi_turns_of_strips(sum, lids, part + (unsigned)__builtin_ctz(lanes));
  }
}
