/* Vectors with one path in each lane, as wide as the instruction set that compiles them.
 * Every operation is a correctly rounded IEEE one within a lane, so the width changes no bit. */
#pragma once

#include "base/compiler.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Outside *.isa.c files there are always four. */
#if defined(RGI_ISA) && defined(__AVX512F__)
#define LANES 16
#elif defined(RGI_ISA) && defined(__AVX2__)
#define LANES 8
#else
#define LANES 4
#endif

typedef float vfloat __attribute__((vector_size(4 * LANES)));
typedef uint32_t vuint __attribute__((vector_size(4 * LANES)));
typedef int32_t vint __attribute__((vector_size(4 * LANES)));
typedef vint vmask; /* what a comparison gives: all bits or none */

/* What differs between instruction sets. A vector is LANES / 4 groups of four lanes: `zip`
 * interleaves within groups, and group g loads from rows[4 * g]. */
#if LANES == 16
#include <immintrin.h>
RGI_INLINE vfloat vsqrt(vfloat a) { return _mm512_sqrt_ps(a); }
RGI_INLINE vfloat zip_low(vfloat a, vfloat b) { return _mm512_unpacklo_ps(a, b); }
RGI_INLINE vfloat zip_high(vfloat a, vfloat b) { return _mm512_unpackhi_ps(a, b); }
RGI_INLINE unsigned lane_bits(vmask mask) { return _mm512_movepi32_mask((__m512i)mask); }
RGI_INLINE vfloat load_groups(const void *const *rows, size_t offset) {
  __m512 all = _mm512_castps128_ps512(_mm_loadu_ps(rows[0] + offset));
  all = _mm512_insertf32x4(all, _mm_loadu_ps(rows[4] + offset), 1);
  all = _mm512_insertf32x4(all, _mm_loadu_ps(rows[8] + offset), 2);
  return _mm512_insertf32x4(all, _mm_loadu_ps(rows[12] + offset), 3);
}
#elif LANES == 8
#include <immintrin.h>
RGI_INLINE vfloat vsqrt(vfloat a) { return _mm256_sqrt_ps(a); }
RGI_INLINE vfloat zip_low(vfloat a, vfloat b) { return _mm256_unpacklo_ps(a, b); }
RGI_INLINE vfloat zip_high(vfloat a, vfloat b) { return _mm256_unpackhi_ps(a, b); }
RGI_INLINE unsigned lane_bits(vmask mask) { return (unsigned)_mm256_movemask_ps((__m256)mask); }
RGI_INLINE vfloat load_groups(const void *const *rows, size_t offset) {
  return _mm256_loadu2_m128(rows[4] + offset, rows[0] + offset);
}
#else
RGI_INLINE vfloat vsqrt(vfloat a) {
  return (vfloat){__builtin_sqrtf(a[0]), __builtin_sqrtf(a[1]), __builtin_sqrtf(a[2]),
                  __builtin_sqrtf(a[3])};
}
RGI_INLINE vfloat zip_low(vfloat a, vfloat b) { return (vfloat){a[0], b[0], a[1], b[1]}; }
RGI_INLINE vfloat zip_high(vfloat a, vfloat b) { return (vfloat){a[2], b[2], a[3], b[3]}; }
RGI_INLINE unsigned lane_bits(vmask mask) {
  vint bits = mask & (vint){1, 2, 4, 8};
  return (unsigned)(bits[0] | bits[1] | bits[2] | bits[3]);
}
RGI_INLINE vfloat load_groups(const void *const *rows, size_t offset) {
  vfloat all;
  memcpy(&all, rows[0] + offset, sizeof all);
  return all;
}
#endif

RGI_INLINE bool any(vmask mask) { return lane_bits(mask) != 0; }
RGI_INLINE vfloat splat(float a) { return a - (vfloat){0}; }
RGI_INLINE vuint splat_uint(uint32_t a) { return a + (vuint){0}; }
RGI_INLINE vuint pick_uint(vmask mask, vuint a, vuint b) {
  return ((vuint)mask & a) | (~(vuint)mask & b);
}
RGI_INLINE vfloat pick(vmask mask, vfloat a, vfloat b) {
  return (vfloat)pick_uint(mask, (vuint)a, (vuint)b);
}
/* `a` in the lanes of `mask`, and zero in the others, even where `a` is NaN. */
RGI_INLINE vfloat only(vmask mask, vfloat a) { return (vfloat)(mask & (vint)a); }
/* Both give `b` where either is NaN. */
RGI_INLINE vfloat vmin(vfloat a, vfloat b) { return pick(a < b, a, b); }
RGI_INLINE vfloat vmax(vfloat a, vfloat b) { return pick(a > b, a, b); }
RGI_INLINE vfloat positive(vfloat a) { return only(a > 0, a); }
RGI_INLINE vfloat saturate(vfloat a) { return vmin(positive(a), splat(1)); }
RGI_INLINE vfloat vabs(vfloat a) { return (vfloat)((vuint)a & 0x7fffffffu); }
/* `a`, negated where `sign` is negative. */
RGI_INLINE vfloat times_sign(vfloat a, vfloat sign) {
  return (vfloat)((vuint)a ^ ((vuint)sign & 0x80000000u));
}
RGI_INLINE vfloat square(vfloat a) { return a * a; }
/* Both for values from 0 to 2^31. */
RGI_INLINE vuint to_uint(vfloat a) { return (vuint) __builtin_convertvector(a, vint); }
RGI_INLINE vfloat to_float(vuint a) { return __builtin_convertvector((vint)a, vfloat); }
RGI_INLINE vuint lane_numbers(void) {
  vuint numbers = {0};
  for (unsigned lane = 0; lane < LANES; lane++) numbers[lane] = lane;
  return numbers;
}

/* ---- Three components in each lane: a point, a direction or a colour. */

typedef struct {
  vfloat x, y, z;
} vec;

RGI_INLINE vec grey(vfloat a) { return (vec){a, a, a}; }
RGI_INLINE vec splat3(const float a[3]) { return (vec){splat(a[0]), splat(a[1]), splat(a[2])}; }
RGI_INLINE vec add(vec a, vec b) { return (vec){a.x + b.x, a.y + b.y, a.z + b.z}; }
RGI_INLINE vec sub(vec a, vec b) { return (vec){a.x - b.x, a.y - b.y, a.z - b.z}; }
RGI_INLINE vec mul(vec a, vec b) { return (vec){a.x * b.x, a.y * b.y, a.z * b.z}; }
RGI_INLINE vec negate(vec a) { return (vec){-a.x, -a.y, -a.z}; }
RGI_INLINE vec scale(vec a, vfloat s) { return mul(a, grey(s)); }
RGI_INLINE vec add_scaled(vec a, vec b, vfloat s) { return add(a, scale(b, s)); }
RGI_INLINE vec blend(vec a, vec b, vfloat share) { return add_scaled(a, sub(b, a), share); }
RGI_INLINE vfloat dot(vec a, vec b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
RGI_INLINE vec cross(vec a, vec b) {
  return (vec){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
RGI_INLINE vec normalize(vec a) { return scale(a, 1 / vsqrt(dot(a, a))); }
RGI_INLINE vfloat largest(vec a) { return vmax(a.x, vmax(a.y, a.z)); }
RGI_INLINE vec pick3(vmask mask, vec a, vec b) {
  return (vec){pick(mask, a.x, b.x), pick(mask, a.y, b.y), pick(mask, a.z, b.z)};
}
RGI_INLINE vec only3(vmask mask, vec a) {
  return (vec){only(mask, a.x), only(mask, a.y), only(mask, a.z)};
}

/* ---- Between records in memory and lanes. Moving four words of each record at a time and
 * transposing them is several times faster than the processors' gather instructions. */

typedef struct {
  vec xyz;
  vfloat w;
} vec4;

/* One record for each lane. */
typedef struct {
  const void *row[LANES];
} records;

RGI_INLINE records records_from(const void *first, size_t size) {
  records found;
  RGI_UNROLL
  for (unsigned lane = 0; lane < LANES; lane++) found.row[lane] = first + lane * size;
  return found;
}

RGI_INLINE records records_at(const void *table, size_t size, vuint index) {
  records found;
  RGI_UNROLL
  for (unsigned lane = 0; lane < LANES; lane++) found.row[lane] = table + index[lane] * size;
  return found;
}

RGI_INLINE vec4 transpose(vfloat a, vfloat b, vfloat c, vfloat d) {
  vfloat low_ac = zip_low(a, c), low_bd = zip_low(b, d);
  vfloat high_ac = zip_high(a, c), high_bd = zip_high(b, d);
  return (vec4){{zip_low(low_ac, low_bd), zip_high(low_ac, low_bd), zip_low(high_ac, high_bd)},
                zip_high(high_ac, high_bd)};
}

/* The four words at `offset` in each record. */
RGI_INLINE vec4 load4(const records *from, size_t offset) {
  return transpose(load_groups(from->row, offset), load_groups(from->row + 1, offset),
                   load_groups(from->row + 2, offset), load_groups(from->row + 3, offset));
}

/* Writes four words from each lane in `keep` to consecutive records of `size` bytes. The record
 * after those is overwritten too, unless the last lane is kept. */
RGI_INLINE void store4(void *to, size_t size, unsigned keep, vec xyz, vfloat w) {
  typedef float group __attribute__((vector_size(16), aligned(4), may_alias));
  vec4 moved = transpose(xyz.x, xyz.y, xyz.z, w);
  union {
    vfloat all;
    group groups[LANES / 4];
  } rows[4] = {{moved.xyz.x}, {moved.xyz.y}, {moved.xyz.z}, {moved.w}};
  RGI_UNROLL
  for (unsigned lane = 0; lane < LANES; lane++) {
    *(group *)to = rows[lane % 4].groups[lane / 4];
    to += (keep >> lane & 1) * size;
  }
}

#define ALL_LANES ((1u << LANES) - 1)
/* The lanes that hold one of the `remaining` records of a list. */
RGI_INLINE unsigned lanes_below(size_t remaining) {
  return remaining < LANES ? (1u << remaining) - 1 : ALL_LANES;
}
