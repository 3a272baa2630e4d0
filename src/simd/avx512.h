/* Sixteen lanes of AVX-512 (F, VL, DQ, BW). portable.h says what each operation means. */
#pragma once

#define RGI_WIDTH 16
#include "simd/types.h"

#include <immintrin.h>

typedef __mmask16 vmask;

RGI_INLINE vmask m_and(vmask a, vmask b) { return a & b; }
RGI_INLINE vmask m_or(vmask a, vmask b) { return a | b; }
RGI_INLINE vmask m_not(vmask a) { return _knot_mask16(a); }
RGI_INLINE unsigned m_bits(vmask a) { return a; }
RGI_INLINE vmask m_from_bits(unsigned bits) { return (vmask)bits; }
RGI_INLINE vmask m_first(unsigned count) { return (vmask)_bzhi_u32(~0U, count); }

RGI_INLINE vmask v_less(vfloat a, vfloat b) { return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ); }
RGI_INLINE vmask v_less_equal(vfloat a, vfloat b) { return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ); }
RGI_INLINE vmask vu_equal(vuint a, vuint b) {
  return _mm512_cmpeq_epi32_mask((__m512i)a, (__m512i)b);
}
RGI_INLINE vmask vu_less(vuint a, vuint b) {
  return _mm512_cmplt_epu32_mask((__m512i)a, (__m512i)b);
}

RGI_INLINE vfloat v_select(vmask mask, vfloat a, vfloat b) {
  return _mm512_mask_mov_ps(b, mask, a);
}
RGI_INLINE vfloat v_min(vfloat a, vfloat b) { return _mm512_min_ps(a, b); }
RGI_INLINE vfloat v_max(vfloat a, vfloat b) { return _mm512_max_ps(a, b); }
RGI_INLINE vfloat v_min_where(vmask mask, vfloat a, vfloat b) {
  return _mm512_mask_min_ps(b, mask, a, b);
}
RGI_INLINE vfloat v_sqrt(vfloat a) { return _mm512_sqrt_ps(a); }
RGI_INLINE vfloat v_madd(vfloat a, vfloat b, vfloat c) { return _mm512_fmadd_ps(a, b, c); }
RGI_INLINE vfloat v_msub(vfloat a, vfloat b, vfloat c) { return _mm512_fmsub_ps(a, b, c); }
RGI_INLINE vfloat v_nmadd(vfloat a, vfloat b, vfloat c) { return _mm512_fnmadd_ps(a, b, c); }

RGI_INLINE vfloat v_permute(vfloat a, vuint index) {
  return _mm512_permutexvar_ps((__m512i)index, a);
}
RGI_INLINE vmask v_less_equal_at(vfloat a, vfloat b, vuint index) {
  return v_less_equal(v_permute(a, index), v_permute(b, index));
}

/* Merging, since on AMD processors the zeroing form waits for the register's old value. */
RGI_INLINE vuint vu_compress(vmask mask, vuint a) {
  return (vuint)_mm512_mask_compress_epi32((__m512i)a, mask, (__m512i)a);
}
RGI_INLINE vuint vu_lanes_of(vmask mask) { return vu_compress(mask, vu_lanes()); }
RGI_INLINE vuint vu_part_lanes(vmask mask) {
  unsigned count = (unsigned)__builtin_popcount(mask);
  return (vuint)v_select(m_first(count), (vfloat)vu_lanes_of(mask),
                         v_permute((vfloat)vu_lanes_of(m_not(mask)), vu_lanes() - count));
}

RGI_INLINE vfloat v_load_first(const float *from, unsigned count) {
  return _mm512_maskz_loadu_ps(m_first(count), from);
}
RGI_INLINE void v_store_first(float *to, vfloat a, unsigned count) {
  _mm512_mask_storeu_ps(to, m_first(count), a);
}
RGI_INLINE vuint vu_load_u16(const void *from) {
  return (vuint)_mm512_cvtepu16_epi32(_mm256_loadu_si256(from));
}

RGI_INLINE void v_load_points(const float *const points[RGI_WIDTH], vfloat xyz[3]) {
  __m512 rows[4];
  RGI_UNROLL
  for (int k = 0; k < 4; k++) {
    __m512 row = _mm512_castps128_ps512(_mm_maskz_loadu_ps(7, points[k]));
    row = _mm512_insertf32x4(row, _mm_maskz_loadu_ps(7, points[k + 4]), 1);
    row = _mm512_insertf32x4(row, _mm_maskz_loadu_ps(7, points[k + 8]), 2);
    rows[k] = _mm512_insertf32x4(row, _mm_maskz_loadu_ps(7, points[k + 12]), 3);
  }
  __m512 xy01 = _mm512_unpacklo_ps(rows[0], rows[1]), xy23 = _mm512_unpacklo_ps(rows[2], rows[3]);
  xyz[0] = _mm512_shuffle_ps(xy01, xy23, 0x44);
  xyz[1] = _mm512_shuffle_ps(xy01, xy23, 0xee);
  xyz[2] = _mm512_shuffle_ps(_mm512_unpackhi_ps(rows[0], rows[1]),
                             _mm512_unpackhi_ps(rows[2], rows[3]), 0x44);
}

RGI_INLINE quad v_least_of_each(vfloat a, vfloat b, vfloat c, vfloat d) {
  __m512 ab = v_min(_mm512_unpacklo_ps(a, b), _mm512_unpackhi_ps(a, b));
  __m512 cd = v_min(_mm512_unpacklo_ps(c, d), _mm512_unpackhi_ps(c, d));
  __m512 all = v_min(_mm512_shuffle_ps(ab, cd, 0x44), _mm512_shuffle_ps(ab, cd, 0xee));
  __m256 half = _mm256_min_ps(_mm512_castps512_ps256(all), _mm512_extractf32x8_ps(all, 1));
  return q_min(_mm256_castps256_ps128(half), _mm256_extractf128_ps(half, 1));
}
RGI_INLINE float v_least(vfloat a) { return _mm512_reduce_min_ps(a); }

RGI_INLINE vdouble vd_load_floats(const float *from) {
  return _mm512_cvtps_pd(_mm256_loadu_ps(from));
}
RGI_INLINE vdouble vd_min(vdouble a, vdouble b) { return _mm512_min_pd(a, b); }
RGI_INLINE vdouble vd_max(vdouble a, vdouble b) { return _mm512_max_pd(a, b); }
RGI_INLINE unsigned vd_less_bits(vdouble a, vdouble b) {
  return _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ);
}

RGI_INLINE vuint vu_gather(const void *base, vuint byte_offsets) {
  return (vuint)_mm512_i32gather_epi32((__m512i)byte_offsets, base, 1);
}

RGI_INLINE vfloat v_repeat_quad(const void *four_floats) {
  vfloat repeated = _mm512_broadcast_f32x4(q_load(four_floats));
  __asm__("" : "+v"(repeated)); /* keeps compilers from turning its shuffles back into loads */
  return repeated;
}
