/* Eight lanes in two NEON registers. portable.h says what each operation means. */
#pragma once

#define RGI_WIDTH 8
#include "simd/lane_table.h"
#include "simd/types.h"

#include <arm_neon.h>

typedef vuint vmask;

typedef union {
  vfloat floats;
  vuint uints;
  vdouble doubles;
  float32x4_t f32[2];
  uint32x4_t u32[2];
  float64x2_t f64[2];
  uint64x2_t u64[2];
  uint8x16x2_t bytes;
} rgi_pair;

/* Applies `operation` to the `in` registers of a and b, and reads its `out` registers as `whole`.
 */
#define RGI_PAIRWISE(whole, out, operation, in)                                                    \
  rgi_pair x = {.uints = (vuint)a}, y = {.uints = (vuint)b};                                       \
  return (rgi_pair){.out = {operation(x.in[0], y.in[0]), operation(x.in[1], y.in[1])}}.whole

RGI_INLINE vmask v_less(vfloat a, vfloat b) { RGI_PAIRWISE(uints, u32, vcltq_f32, f32); }
RGI_INLINE vmask v_less_equal(vfloat a, vfloat b) { RGI_PAIRWISE(uints, u32, vcleq_f32, f32); }
RGI_INLINE vmask vu_equal(vuint a, vuint b) { RGI_PAIRWISE(uints, u32, vceqq_u32, u32); }
RGI_INLINE vmask vu_less(vuint a, vuint b) { RGI_PAIRWISE(uints, u32, vcltq_u32, u32); }

RGI_INLINE vmask m_and(vmask a, vmask b) { return a & b; }
RGI_INLINE vmask m_or(vmask a, vmask b) { return a | b; }
RGI_INLINE vmask m_not(vmask a) { return ~a; }
RGI_INLINE unsigned m_bits(vmask a) {
  rgi_pair bits = {.uints = a & (vuint){1, 2, 4, 8, 16, 32, 64, 128}};
  return vaddvq_u32(vorrq_u32(bits.u32[0], bits.u32[1]));
}
RGI_INLINE vmask m_from_bits(unsigned bits) {
  vuint a = vu_splat(bits), b = {1, 2, 4, 8, 16, 32, 64, 128};
  RGI_PAIRWISE(uints, u32, vtstq_u32, u32);
}
RGI_INLINE vmask m_first(unsigned count) { return vu_less(vu_lanes(), vu_splat(count)); }

RGI_INLINE vfloat v_select(vmask mask, vfloat a, vfloat b) {
  rgi_pair m = {.uints = mask}, x = {.floats = a}, y = {.floats = b};
  return (rgi_pair){
      .f32 = {vbslq_f32(m.u32[0], x.f32[0], y.f32[0]), vbslq_f32(m.u32[1], x.f32[1], y.f32[1])}}
      .floats;
}
/* NEON's own minimum treats NaN and the sign of zero differently, so these compare and select. */
RGI_INLINE vfloat v_min(vfloat a, vfloat b) { return v_select(v_less(a, b), a, b); }
RGI_INLINE vfloat v_max(vfloat a, vfloat b) { return v_select(v_less(b, a), a, b); }
RGI_INLINE vfloat v_min_where(vmask mask, vfloat a, vfloat b) {
  return v_select(mask & v_less(a, b), a, b);
}

RGI_INLINE vfloat v_sqrt(vfloat a) {
  rgi_pair x = {.floats = a};
  return (rgi_pair){.f32 = {vsqrtq_f32(x.f32[0]), vsqrtq_f32(x.f32[1])}}.floats;
}
RGI_INLINE vfloat v_madd(vfloat a, vfloat b, vfloat c) {
  rgi_pair x = {.floats = a}, y = {.floats = b}, z = {.floats = c};
  return (rgi_pair){
      .f32 = {vfmaq_f32(z.f32[0], x.f32[0], y.f32[0]), vfmaq_f32(z.f32[1], x.f32[1], y.f32[1])}}
      .floats;
}
RGI_INLINE vfloat v_msub(vfloat a, vfloat b, vfloat c) { return v_madd(a, b, -c); }
RGI_INLINE vfloat v_nmadd(vfloat a, vfloat b, vfloat c) { return v_madd(-a, b, c); }

/* The table lookup moves bytes, so each lane's index becomes four. */
RGI_INLINE vfloat v_permute(vfloat a, vuint index) {
  rgi_pair table = {.floats = a}, at = {.uints = (index & 7) * 0x04040404 + 0x03020100};
  return (rgi_pair){.bytes = {{vqtbl2q_u8(table.bytes, at.bytes.val[0]),
                               vqtbl2q_u8(table.bytes, at.bytes.val[1])}}}
      .floats;
}
RGI_INLINE vmask v_less_equal_at(vfloat a, vfloat b, vuint index) {
  return (vmask)v_permute((vfloat)v_less_equal(a, b), index);
}
RGI_INLINE vuint vu_part_lanes(vmask mask) {
  uint16x8_t lanes = vmovl_u8(vcreate_u8(rgi_lane_table[m_bits(mask)]));
  uint32_t wide[RGI_WIDTH];
  vst1q_u32(wide, vmovl_u16(vget_low_u16(lanes)));
  vst1q_u32(wide + 4, vmovl_high_u16(lanes));
  return vu_load(wide);
}
RGI_INLINE vuint vu_lanes_of(vmask mask) { return vu_part_lanes(mask); }
RGI_INLINE vuint vu_compress(vmask mask, vuint a) {
  return (vuint)v_permute((vfloat)a, vu_lanes_of(mask));
}

RGI_INLINE vfloat v_load_first(const float *from, unsigned count) {
  float padded[RGI_WIDTH] = {0};
  return v_load(count == RGI_WIDTH ? from : memcpy(padded, from, count * sizeof(float)));
}
RGI_INLINE void v_store_first(float *to, vfloat a, unsigned count) {
  memcpy(to, &a, count * sizeof(float));
}
RGI_INLINE vuint vu_load_u16(const void *from) {
  uint16x8_t narrow = vreinterpretq_u16_u8(vld1q_u8(from));
  return (rgi_pair){.u32 = {vmovl_u16(vget_low_u16(narrow)), vmovl_high_u16(narrow)}}.uints;
}

RGI_INLINE void v_load_points(const float *const points[RGI_WIDTH], vfloat xyz[3]) {
  float32x4x3_t rows[2];
  RGI_UNROLL
  for (int half = 0; half < 2; half++) {
    const float *const *four = points + 4 * half;
    rows[half] = vld3q_lane_f32(four[1], vld3q_dup_f32(four[0]), 1);
    rows[half] = vld3q_lane_f32(four[2], rows[half], 2);
    rows[half] = vld3q_lane_f32(four[3], rows[half], 3);
  }
  RGI_UNROLL
  for (int axis = 0; axis < 3; axis++)
    xyz[axis] = (rgi_pair){.f32 = {rows[0].val[axis], rows[1].val[axis]}}.floats;
}

RGI_INLINE float32x4_t rgi_lesser_half(vfloat a) {
  rgi_pair x = {.floats = a};
  return vminq_f32(x.f32[0], x.f32[1]);
}
RGI_INLINE quad v_least_of_each(vfloat a, vfloat b, vfloat c, vfloat d) {
  return (quad)vpminq_f32(vpminq_f32(rgi_lesser_half(a), rgi_lesser_half(b)),
                          vpminq_f32(rgi_lesser_half(c), rgi_lesser_half(d)));
}
RGI_INLINE float v_least(vfloat a) { return vminvq_f32(rgi_lesser_half(a)); }

RGI_INLINE vdouble vd_load_floats(const float *from) {
  float32x4_t narrow = vld1q_f32(from);
  return (rgi_pair){.f64 = {vcvt_f64_f32(vget_low_f32(narrow)), vcvt_high_f64_f32(narrow)}}.doubles;
}
/* Both 32-bit lanes of each double where a < b. */
RGI_INLINE vmask rgi_doubles_less(vdouble a, vdouble b) {
  RGI_PAIRWISE(uints, u64, vcltq_f64, f64);
}
RGI_INLINE vdouble vd_min(vdouble a, vdouble b) {
  return (vdouble)v_select(rgi_doubles_less(a, b), (vfloat)a, (vfloat)b);
}
RGI_INLINE vdouble vd_max(vdouble a, vdouble b) {
  return (vdouble)v_select(rgi_doubles_less(b, a), (vfloat)a, (vfloat)b);
}
RGI_INLINE unsigned vd_less_bits(vdouble a, vdouble b) {
  rgi_pair bits = {.uints = rgi_doubles_less(a, b) & (vuint){1, 0, 2, 0, 4, 0, 8, 0}};
  return vaddvq_u32(vorrq_u32(bits.u32[0], bits.u32[1]));
}

#define vu_gather vu_gather_by_lanes

RGI_INLINE vfloat v_repeat_quad(const void *four_floats) {
  float32x4_t four = (float32x4_t)q_load(four_floats);
  return (rgi_pair){.f32 = {four, four}}.floats;
}
