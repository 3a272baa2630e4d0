/* Eight lanes of AVX2 with FMA. portable.h says what each operation means. */
#pragma once

#define RGI_WIDTH 8
#include "simd/lane_table.h"
#include "simd/types.h"

#include <immintrin.h>

typedef vuint vmask;

RGI_INLINE vmask v_less(vfloat a, vfloat b) { return (vmask)(a < b); }
RGI_INLINE vmask v_less_equal(vfloat a, vfloat b) { return (vmask)(a <= b); }
RGI_INLINE vmask vu_equal(vuint a, vuint b) { return (vmask)(a == b); }
RGI_INLINE vmask vu_less(vuint a, vuint b) { return (vmask)(a < b); }

RGI_INLINE vmask m_and(vmask a, vmask b) { return a & b; }
RGI_INLINE vmask m_or(vmask a, vmask b) { return a | b; }
RGI_INLINE vmask m_not(vmask a) { return ~a; }
RGI_INLINE unsigned m_bits(vmask a) { return (unsigned)_mm256_movemask_ps((__m256)a); }
RGI_INLINE vmask m_from_bits(unsigned bits) {
  const vuint lane_bits = {1, 2, 4, 8, 16, 32, 64, 128};
  return vu_equal(lane_bits & bits, lane_bits);
}
RGI_INLINE vmask m_first(unsigned count) {
  static const int32_t window[16] = {-1, -1, -1, -1, -1, -1, -1, -1};
  return vu_load(window + RGI_WIDTH - count);
}

RGI_INLINE vfloat v_select(vmask mask, vfloat a, vfloat b) {
  return _mm256_blendv_ps(b, a, (__m256)mask);
}
RGI_INLINE vfloat v_min(vfloat a, vfloat b) { return _mm256_min_ps(a, b); }
RGI_INLINE vfloat v_max(vfloat a, vfloat b) { return _mm256_max_ps(a, b); }
/* All bits set is a NaN, which the minimum passes over. */
RGI_INLINE vfloat v_min_where(vmask mask, vfloat a, vfloat b) {
  return v_min((vfloat)((vuint)a | ~mask), b);
}
RGI_INLINE vfloat v_sqrt(vfloat a) { return _mm256_sqrt_ps(a); }
RGI_INLINE vfloat v_madd(vfloat a, vfloat b, vfloat c) { return _mm256_fmadd_ps(a, b, c); }
RGI_INLINE vfloat v_msub(vfloat a, vfloat b, vfloat c) { return _mm256_fmsub_ps(a, b, c); }
RGI_INLINE vfloat v_nmadd(vfloat a, vfloat b, vfloat c) { return _mm256_fnmadd_ps(a, b, c); }

RGI_INLINE vfloat v_permute(vfloat a, vuint index) {
  return _mm256_permutevar8x32_ps(a, (__m256i)index);
}
RGI_INLINE vmask v_less_equal_at(vfloat a, vfloat b, vuint index) {
  return (vmask)v_permute((vfloat)v_less_equal(a, b), index);
}
RGI_INLINE vuint vu_part_lanes(vmask mask) {
  return (vuint)_mm256_cvtepu8_epi32(_mm_loadu_si64(rgi_lane_table + m_bits(mask)));
}
RGI_INLINE vuint vu_lanes_of(vmask mask) { return vu_part_lanes(mask); }
RGI_INLINE vuint vu_compress(vmask mask, vuint a) {
  return (vuint)v_permute((vfloat)a, vu_lanes_of(mask));
}

RGI_INLINE vfloat v_load_first(const float *from, unsigned count) {
  return _mm256_maskload_ps(from, (__m256i)m_first(count));
}
RGI_INLINE void v_store_first(float *to, vfloat a, unsigned count) {
  _mm256_maskstore_ps(to, (__m256i)m_first(count), a);
}
RGI_INLINE vuint vu_load_u16(const void *from) {
  return (vuint)_mm256_cvtepu16_epi32(_mm_loadu_si128(from));
}

RGI_INLINE void v_load_points(const float *const points[RGI_WIDTH], vfloat xyz[3]) {
  const __m128i three = _mm_setr_epi32(-1, -1, -1, 0);
  __m256 rows[4];
  RGI_UNROLL
  for (int k = 0; k < 4; k++) {
    rows[k] =
        _mm256_set_m128(_mm_maskload_ps(points[k + 4], three), _mm_maskload_ps(points[k], three));
  }
  __m256 xy01 = _mm256_unpacklo_ps(rows[0], rows[1]), xy23 = _mm256_unpacklo_ps(rows[2], rows[3]);
  xyz[0] = _mm256_shuffle_ps(xy01, xy23, 0x44);
  xyz[1] = _mm256_shuffle_ps(xy01, xy23, 0xee);
  xyz[2] = _mm256_shuffle_ps(_mm256_unpackhi_ps(rows[0], rows[1]),
                             _mm256_unpackhi_ps(rows[2], rows[3]), 0x44);
}

RGI_INLINE quad v_least_of_each(vfloat a, vfloat b, vfloat c, vfloat d) {
  __m256 ab = v_min(_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
  __m256 cd = v_min(_mm256_unpacklo_ps(c, d), _mm256_unpackhi_ps(c, d));
  __m256 all = v_min(_mm256_shuffle_ps(ab, cd, 0x44), _mm256_shuffle_ps(ab, cd, 0xee));
  return q_min(_mm256_castps256_ps128(all), _mm256_extractf128_ps(all, 1));
}
RGI_INLINE float v_least(vfloat a) {
  quad half = q_min(_mm256_castps256_ps128(a), _mm256_extractf128_ps(a, 1));
  half = q_min(half, _mm_movehl_ps(half, half));
  return q_min(half, _mm_movehdup_ps(half))[0];
}

RGI_INLINE vdouble vd_load_floats(const float *from) { return _mm256_cvtps_pd(_mm_loadu_ps(from)); }
RGI_INLINE vdouble vd_min(vdouble a, vdouble b) { return _mm256_min_pd(a, b); }
RGI_INLINE vdouble vd_max(vdouble a, vdouble b) { return _mm256_max_pd(a, b); }
RGI_INLINE unsigned vd_less_bits(vdouble a, vdouble b) {
  return (unsigned)_mm256_movemask_pd((__m256d)(a < b));
}

RGI_INLINE vuint vu_gather(const void *base, vuint byte_offsets) {
  return (vuint)_mm256_i32gather_epi32(base, (__m256i)byte_offsets, 1);
}

RGI_INLINE vfloat v_repeat_quad(const void *four_floats) {
  vfloat repeated = _mm256_broadcast_ps(four_floats);
  __asm__("" : "+x"(repeated)); /* keeps compilers from turning its shuffles back into loads */
  return repeated;
}
