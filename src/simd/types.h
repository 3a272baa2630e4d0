/* The vector types, and the operations that plain vector C does well everywhere. An instruction
 * set's header defines RGI_WIDTH, includes this, and adds the operations listed in portable.h. */
#pragma once

#include "simd/quad.h"

typedef float vfloat __attribute__((vector_size(4 * RGI_WIDTH)));
typedef uint32_t vuint __attribute__((vector_size(4 * RGI_WIDTH)));
typedef int32_t vint __attribute__((vector_size(4 * RGI_WIDTH)));

/* Doubles come half as many to a vector; vhalf holds as many floats. */
#define RGI_HALF (RGI_WIDTH / 2)
typedef double vdouble __attribute__((vector_size(4 * RGI_WIDTH)));
typedef int64_t vlong __attribute__((vector_size(4 * RGI_WIDTH)));
typedef float vhalf __attribute__((vector_size(4 * RGI_HALF)));

#define RGI_ALL_LANES ((1U << RGI_WIDTH) - 1)

RGI_INLINE vfloat v_splat(float value) { return value - (vfloat){0}; }
RGI_INLINE vuint vu_splat(uint32_t value) { return value + (vuint){0}; }
RGI_INLINE vdouble vd_splat(double value) { return value - (vdouble){0}; }
RGI_INLINE vfloat v_abs(vfloat a) { return (vfloat)((vuint)a & INT32_MAX); }
RGI_INLINE vdouble vd_abs(vdouble a) { return (vdouble)((vlong)a & INT64_MAX); }
RGI_INLINE vfloat v_from_int(vuint a) { return __builtin_convertvector((vint)a, vfloat); }
/* Towards zero; `a` must fit an int32_t. */
RGI_INLINE vuint v_to_int(vfloat a) { return (vuint) __builtin_convertvector(a, vint); }

/* Loads and stores need no alignment. */
RGI_INLINE vfloat v_load(const void *from) {
  vfloat result;
  memcpy(&result, from, sizeof result);
  return result;
}
RGI_INLINE vuint vu_load(const void *from) {
  vuint result;
  memcpy(&result, from, sizeof result);
  return result;
}
RGI_INLINE void v_store(void *to, vfloat a) { memcpy(to, &a, sizeof a); }
RGI_INLINE void vu_store(void *to, vuint a) { memcpy(to, &a, sizeof a); }

RGI_INLINE void vu_store_u16(void *to, vuint a) {
  typedef uint16_t vshort __attribute__((vector_size(2 * RGI_WIDTH)));
  vshort narrow = __builtin_convertvector(a, vshort);
  memcpy(to, &narrow, sizeof narrow);
}

RGI_INLINE void vu_store_u8(void *to, vuint a) {
  typedef uint8_t vbyte __attribute__((vector_size(RGI_WIDTH)));
  vbyte narrow = __builtin_convertvector(a, vbyte);
  memcpy(to, &narrow, sizeof narrow);
}

/* 0, 1, 2, ... */
RGI_INLINE vuint vu_lanes(void) {
  static const uint32_t lanes[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return vu_load(lanes);
}

/* vu_gather, for instruction sets that have none. */
RGI_INLINE vuint vu_gather_by_lanes(const void *base, vuint byte_offsets) {
  uint32_t words[RGI_WIDTH];
  RGI_UNROLL
  for (int lane = 0; lane < RGI_WIDTH; lane++) {
    memcpy(words + lane, (const char *)base + byte_offsets[lane], sizeof *words);
  }
  return vu_load(words);
}
