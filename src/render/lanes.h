/* Vectors with one path in each lane, as wide as the instruction set that compiles them.
 * Every operation is a correctly rounded IEEE one within a lane, so the width changes no bit. */
#pragma once

#include "simd/quad.h"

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
 * interleaves within groups, and group g loads from rows[4 * g]. `vmin` and `vmax` give `b` where
 * either is NaN. `pack` moves the lanes of `keep` to where a transposition lists them in order, and
 * `interleave` takes groups from two vectors in turn. */
#if LANES == 16
#include <immintrin.h>
#define IN_EACH_GROUP(...) ((vuint){__VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__})
RGI_INLINE vfloat vsqrt(vfloat a) { return _mm512_sqrt_ps(a); }
RGI_INLINE vfloat vmin(vfloat a, vfloat b) { return _mm512_min_ps(a, b); }
RGI_INLINE vfloat vmax(vfloat a, vfloat b) { return _mm512_max_ps(a, b); }
RGI_INLINE vfloat zip_low(vfloat a, vfloat b) { return _mm512_unpacklo_ps(a, b); }
RGI_INLINE vfloat zip_high(vfloat a, vfloat b) { return _mm512_unpackhi_ps(a, b); }
RGI_INLINE unsigned lane_bits(vmask mask) { return _mm512_movepi32_mask((__m512i)mask); }
RGI_INLINE vfloat load_groups(const void *const *rows, size_t offset) {
  __m512 all = _mm512_castps128_ps512(_mm_loadu_ps(rows[0] + offset));
  all = _mm512_insertf32x4(all, _mm_loadu_ps(rows[4] + offset), 1);
  all = _mm512_insertf32x4(all, _mm_loadu_ps(rows[8] + offset), 2);
  return _mm512_insertf32x4(all, _mm_loadu_ps(rows[12] + offset), 3);
}
RGI_INLINE vuint look_up_bytes(vuint table, vuint index) {
  return (vuint)_mm512_shuffle_epi8((__m512i)table, (__m512i)index);
}
RGI_INLINE vfloat pack(unsigned keep, vfloat a) {
  const __m512i lanes = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15),
                across = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
  __m512i kept = _mm512_mask_compress_epi32(lanes, (__mmask16)keep, lanes);
  return _mm512_permutexvar_ps(_mm512_permutexvar_epi32(across, kept), a);
}
RGI_INLINE void interleave(vfloat a, vfloat b, vfloat both[2]) {
  both[0] = __builtin_shufflevector(a, b, 0, 1, 2, 3, 16, 17, 18, 19, 4, 5, 6, 7, 20, 21, 22, 23);
  both[1] =
      __builtin_shufflevector(a, b, 8, 9, 10, 11, 24, 25, 26, 27, 12, 13, 14, 15, 28, 29, 30, 31);
}
#elif LANES == 8
#include "simd/lane_table.h"
#include <immintrin.h>
#define IN_EACH_GROUP(...) ((vuint){__VA_ARGS__, __VA_ARGS__})
RGI_INLINE vfloat vsqrt(vfloat a) { return _mm256_sqrt_ps(a); }
RGI_INLINE vfloat vmin(vfloat a, vfloat b) { return _mm256_min_ps(a, b); }
RGI_INLINE vfloat vmax(vfloat a, vfloat b) { return _mm256_max_ps(a, b); }
RGI_INLINE vfloat zip_low(vfloat a, vfloat b) { return _mm256_unpacklo_ps(a, b); }
RGI_INLINE vfloat zip_high(vfloat a, vfloat b) { return _mm256_unpackhi_ps(a, b); }
RGI_INLINE unsigned lane_bits(vmask mask) { return (unsigned)_mm256_movemask_ps((__m256)mask); }
RGI_INLINE vfloat load_groups(const void *const *rows, size_t offset) {
  return _mm256_loadu2_m128(rows[4] + offset, rows[0] + offset);
}
RGI_INLINE vuint look_up_bytes(vuint table, vuint index) {
  return (vuint)_mm256_shuffle_epi8((__m256i)table, (__m256i)index);
}
RGI_INLINE vfloat pack(unsigned keep, vfloat a) {
  __m128i order =
      _mm_shuffle_epi8(_mm_loadu_si64(rgi_lane_table + keep), _mm_set1_epi64x(0x0705030106040200));
  return _mm256_permutevar8x32_ps(a, _mm256_cvtepu8_epi32(order));
}
RGI_INLINE void interleave(vfloat a, vfloat b, vfloat both[2]) {
  both[0] = __builtin_shufflevector(a, b, 0, 1, 2, 3, 8, 9, 10, 11);
  both[1] = __builtin_shufflevector(a, b, 4, 5, 6, 7, 12, 13, 14, 15);
}
#else
RGI_INLINE vfloat vsqrt(vfloat a) {
  return (vfloat){__builtin_sqrtf(a[0]), __builtin_sqrtf(a[1]), __builtin_sqrtf(a[2]),
                  __builtin_sqrtf(a[3])};
}
RGI_INLINE vfloat vmin(vfloat a, vfloat b) { return q_min(a, b); }
RGI_INLINE vfloat vmax(vfloat a, vfloat b) { return q_max(a, b); }
RGI_INLINE vfloat zip_low(vfloat a, vfloat b) { return (vfloat){a[0], b[0], a[1], b[1]}; }
RGI_INLINE vfloat zip_high(vfloat a, vfloat b) { return (vfloat){a[2], b[2], a[3], b[3]}; }
RGI_INLINE unsigned lane_bits(vmask mask) { return q_bits(mask); }
RGI_INLINE vfloat load_groups(const void *const *rows, size_t offset) {
  vfloat all;
  memcpy(&all, rows[0] + offset, sizeof all);
  return all;
}
/* Here a row is one record, and store_records skips the others. */
RGI_INLINE vfloat pack(unsigned keep, vfloat a) { return (void)keep, a; }
RGI_INLINE void interleave(vfloat a, vfloat b, vfloat both[2]) { both[0] = a, both[1] = b; }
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
RGI_INLINE vfloat positive(vfloat a) { return vmax(a, splat(0)); }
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
  bool same; /* all are the first */
} records;

RGI_INLINE records records_from(const void *first, size_t size) {
  records found;
  found.same = size == 0;
  RGI_UNROLL
  for (unsigned lane = 0; lane < LANES; lane++) found.row[lane] = first + lane * size;
  return found;
}

RGI_INLINE records records_at(const void *table, size_t size, vuint index) {
  records found;
  found.same = false;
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
  if (from->same) {
    float words[4];
    memcpy(words, from->row[0] + offset, sizeof words);
    return (vec4){splat3(words), splat(words[3])};
  }
  return transpose(load_groups(from->row, offset), load_groups(from->row + 1, offset),
                   load_groups(from->row + 2, offset), load_groups(from->row + 3, offset));
}

/* Writes `count`, one or two, sets of four words from each lane in `keep` to consecutive records.
 * Up to LANES records are overwritten. */
RGI_INLINE void store_records(void *to, unsigned keep, const vec4 *words, unsigned count) {
  vfloat rows[2][4];
  RGI_UNROLL
  for (unsigned i = 0; i < count; i++) {
    vec4 moved = transpose(pack(keep, words[i].xyz.x), pack(keep, words[i].xyz.y),
                           pack(keep, words[i].xyz.z), pack(keep, words[i].w));
    rows[i][0] = moved.xyz.x, rows[i][1] = moved.xyz.y, rows[i][2] = moved.xyz.z;
    rows[i][3] = moved.w;
  }
  RGI_UNROLL
  for (unsigned k = 0; k < 4; k++) {
    vfloat both[2] = {rows[0][k]};
    if (count == 2) interleave(rows[0][k], rows[1][k], both);
    RGI_UNROLL
    for (unsigned i = 0; i < count; i++) memcpy(to + i * sizeof *both, both + i, sizeof *both);
    to += (LANES > 4 || keep >> k & 1) * count * sizeof *both;
  }
}

#define ALL_LANES ((1u << LANES) - 1)
/* The lanes that hold one of the `remaining` records of a list. */
RGI_INLINE unsigned lanes_below(size_t remaining) {
  return remaining < LANES ? (1u << remaining) - 1 : ALL_LANES;
}
