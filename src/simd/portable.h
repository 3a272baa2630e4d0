/* Eight lanes in plain C. This header defines what each operation means. */
#pragma once

#define RGI_WIDTH 8
#include "simd/types.h"

#define RGI_EACH_LANE                                                                              \
  RGI_UNROLL                                                                                       \
  for (unsigned lane = 0; lane < RGI_WIDTH; lane++)

/* Compilers take comparisons of vectors wider than the hardware apart lane by lane. */
typedef union {
  vfloat floats;
  vuint uints;
  quad quads[2];
  iquad iquads[2];
} rgi_halves;
#define RGI_BY_HALVES(type, field, result, expression)                                             \
  rgi_halves x = {.floats = (vfloat)a}, y = {.floats = (vfloat)b}, z;                              \
  RGI_UNROLL                                                                                       \
  for (int h = 0; h < 2; h++) z.field[h] = (expression);                                           \
  return (type)z.result

/* A set of lanes. Use it through m_ functions only. */
typedef vuint vmask;

RGI_INLINE vmask m_and(vmask a, vmask b) { return a & b; }
RGI_INLINE vmask m_or(vmask a, vmask b) { return a | b; }
RGI_INLINE vmask m_not(vmask a) { return ~a; }

/* Lane i is bit i. */
RGI_INLINE unsigned m_bits(vmask a) {
  rgi_halves x = {.uints = a};
  return q_bits(x.iquads[0]) | q_bits(x.iquads[1]) << 4;
}

/* Comparisons with NaN are false. */
RGI_INLINE vmask v_less(vfloat a, vfloat b) {
  RGI_BY_HALVES(vmask, iquads, uints, x.quads[h] < y.quads[h]);
}
RGI_INLINE vmask v_less_equal(vfloat a, vfloat b) {
  RGI_BY_HALVES(vmask, iquads, uints, x.quads[h] <= y.quads[h]);
}
RGI_INLINE vmask vu_equal(vuint a, vuint b) {
  RGI_BY_HALVES(vmask, iquads, uints, x.iquads[h] == y.iquads[h]);
}
/* Unsigned. */
RGI_INLINE vmask vu_less(vuint a, vuint b) {
  RGI_BY_HALVES(vmask, iquads, uints, (x.iquads[h] ^ INT32_MIN) < (y.iquads[h] ^ INT32_MIN));
}

/* Bits beyond the width are ignored. */
RGI_INLINE vmask m_from_bits(unsigned bits) {
  const vuint lane_bits = {1, 2, 4, 8, 16, 32, 64, 128};
  return vu_equal(lane_bits & bits, lane_bits);
}
/* The first `count` <= RGI_WIDTH lanes. */
RGI_INLINE vmask m_first(unsigned count) { return vu_less(vu_lanes(), vu_splat(count)); }

/* `a` in the mask's lanes, `b` in the others. */
RGI_INLINE vfloat v_select(vmask mask, vfloat a, vfloat b) {
  return (vfloat)((mask & (vuint)a) | (~mask & (vuint)b));
}

/* Minimum and maximum give `b` where either is NaN or both are zero. */
RGI_INLINE vfloat v_min(vfloat a, vfloat b) {
  RGI_BY_HALVES(vfloat, quads, floats, q_min(x.quads[h], y.quads[h]));
}
RGI_INLINE vfloat v_max(vfloat a, vfloat b) {
  RGI_BY_HALVES(vfloat, quads, floats, q_max(x.quads[h], y.quads[h]));
}
/* v_min(a, b) in the mask's lanes, `b` in the others. */
RGI_INLINE vfloat v_min_where(vmask mask, vfloat a, vfloat b) {
  return v_min((vfloat)((vuint)a | ~mask), b);
}

/* Correctly rounded. */
RGI_INLINE vfloat v_sqrt(vfloat a) {
  RGI_EACH_LANE a[lane] = __builtin_sqrtf(a[lane]);
  return a;
}

/* a * b + c, a * b - c and c - a * b. They may or may not be fused, so use them only where the
 * rounding cannot reach a result. */
RGI_INLINE vfloat v_madd(vfloat a, vfloat b, vfloat c) { return a * b + c; }
RGI_INLINE vfloat v_msub(vfloat a, vfloat b, vfloat c) { return a * b - c; }
RGI_INLINE vfloat v_nmadd(vfloat a, vfloat b, vfloat c) { return c - a * b; }

/* Lane i gets a[index[i] % RGI_WIDTH]. */
RGI_INLINE vfloat v_permute(vfloat a, vuint index) {
  vfloat result = {0};
  RGI_EACH_LANE result[lane] = a[index[lane] % RGI_WIDTH];
  return result;
}

/* Lane i compares lane index[i] of each. */
RGI_INLINE vmask v_less_equal_at(vfloat a, vfloat b, vuint index) {
  return (vmask)v_permute((vfloat)v_less_equal(a, b), index);
}

/* Moves the mask's lanes to the front, in order. The other lanes are unspecified. */
RGI_INLINE vuint vu_compress(vmask mask, vuint a) {
  uint32_t kept[RGI_WIDTH] = {0};
  unsigned count = 0;
  RGI_EACH_LANE {
    kept[count] = a[lane];
    count += mask[lane] & 1;
  }
  return vu_load(kept);
}

/* The numbers of the mask's lanes, in order. The other lanes are unspecified. */
RGI_INLINE vuint vu_lanes_of(vmask mask) { return vu_compress(mask, vu_lanes()); }

/* The numbers of the mask's lanes, and then those of the others, each in order. */
RGI_INLINE vuint vu_part_lanes(vmask mask) {
  uint32_t lanes[2 * RGI_WIDTH];
  vu_store(lanes, vu_lanes_of(mask));
  vu_store(lanes + __builtin_popcount(m_bits(mask)), vu_lanes_of(m_not(mask)));
  return vu_load(lanes);
}

/* These touch only the first `count` <= RGI_WIDTH floats; the load gives 0 in other lanes. */
RGI_INLINE vfloat v_load_first(const float *from, unsigned count) {
  if (count == RGI_WIDTH) return v_load(from);
  vfloat result = {0};
  memcpy(&result, from, count * sizeof(float));
  return result;
}
RGI_INLINE void v_store_first(float *to, vfloat a, unsigned count) {
  memcpy(to, &a, count * sizeof(float));
}

RGI_INLINE vuint vu_load_u16(const void *from) {
  uint16_t narrow[RGI_WIDTH];
  memcpy(narrow, from, sizeof narrow);
  vuint result = {0};
  RGI_EACH_LANE result[lane] = narrow[lane];
  return result;
}

/* Reads three floats at each pointer, and no more. */
RGI_INLINE void v_load_points(const float *const points[RGI_WIDTH], vfloat xyz[3]) {
  xyz[0] = xyz[1] = xyz[2] = (vfloat){0};
  RGI_EACH_LANE RGI_UNROLL
  for (int axis = 0; axis < 3; axis++) xyz[axis][lane] = points[lane][axis];
}

/* The least lane of each of four vectors without NaN. */
RGI_INLINE quad v_least_of_each(vfloat a, vfloat b, vfloat c, vfloat d) {
  quad result = {a[0], b[0], c[0], d[0]};
  RGI_EACH_LANE result = q_min(result, (quad){a[lane], b[lane], c[lane], d[lane]});
  return result;
}

/* The least lane of a vector without NaN. */
RGI_INLINE float v_least(vfloat a) {
  float result = a[0];
  RGI_EACH_LANE result = RGI_MIN(result, a[lane]);
  return result;
}

/* Widens RGI_HALF floats. */
RGI_INLINE vdouble vd_load_floats(const float *from) {
  return (vdouble){from[0], from[1], from[2], from[3]};
}
RGI_INLINE vdouble vd_min(vdouble a, vdouble b) {
  RGI_UNROLL
  for (int lane = 0; lane < RGI_HALF; lane++) a[lane] = RGI_MIN(a[lane], b[lane]);
  return a;
}
RGI_INLINE vdouble vd_max(vdouble a, vdouble b) {
  RGI_UNROLL
  for (int lane = 0; lane < RGI_HALF; lane++) a[lane] = RGI_MAX(a[lane], b[lane]);
  return a;
}
/* A bit for each lane where a < b. */
RGI_INLINE unsigned vd_less_bits(vdouble a, vdouble b) {
  unsigned bits = 0;
  RGI_UNROLL
  for (int lane = 0; lane < RGI_HALF; lane++) bits |= (a[lane] < b[lane]) << lane;
  return bits;
}

/* Lane i gets the word at base + byte_offsets[i], which is below 2^31. */
#define vu_gather vu_gather_by_lanes

RGI_INLINE vfloat v_repeat_quad(const void *four_floats) {
  return (rgi_halves){.quads = {q_load(four_floats), q_load(four_floats)}}.floats;
}
