/* Four-lane vectors for one point or box. Plain vector C, the same on every instruction set. */
#pragma once

#include "base/compiler.h"

#include <stdint.h>
#include <string.h>

typedef float quad __attribute__((vector_size(16)));
typedef int32_t iquad __attribute__((vector_size(16)));

RGI_INLINE quad q_splat(float value) { return (quad){value, value, value, value}; }
RGI_INLINE quad q_point(const float xyz[3]) { return (quad){xyz[0], xyz[1], xyz[2], 0}; }
RGI_INLINE quad q_abs(quad a) { return (quad)((iquad)a & INT32_MAX); }

RGI_INLINE quad q_load(const void *four_floats) {
  quad result;
  memcpy(&result, four_floats, sizeof result);
  return result;
}

/* As on x86, q_min and q_max give `b` where either is NaN. */
#ifdef __SSE2__
RGI_INLINE quad q_min(quad a, quad b) { return __builtin_ia32_minps(a, b); }
RGI_INLINE quad q_max(quad a, quad b) { return __builtin_ia32_maxps(a, b); }
RGI_INLINE unsigned q_bits(iquad mask) { return (unsigned)__builtin_ia32_movmskps((quad)mask); }
#else
RGI_INLINE quad q_min(quad a, quad b) {
  return (quad)(((a < b) & (iquad)a) | (~(a < b) & (iquad)b));
}
RGI_INLINE quad q_max(quad a, quad b) {
  return (quad)(((a > b) & (iquad)a) | (~(a > b) & (iquad)b));
}
RGI_INLINE unsigned q_bits(iquad mask) {
  iquad bits = (mask < 0) & (iquad){1, 2, 4, 8};
  return (unsigned)(bits[0] | bits[1] | bits[2] | bits[3]);
}
#endif

/* Lane i gets a[index[i]]. */
RGI_INLINE quad q_permute(quad a, iquad index) {
#ifdef __AVX__
  return __builtin_ia32_vpermilvarps(a, index);
#else
  return (quad){a[index[0]], a[index[1]], a[index[2]], a[index[3]]};
#endif
}

/* The largest of x, y and z, in every lane. */
RGI_INLINE quad q_largest(quad a) {
  return q_max(q_max(a, __builtin_shufflevector(a, a, 1, 2, 0, 0)),
               __builtin_shufflevector(a, a, 2, 0, 1, 1));
}

RGI_INLINE uint32_t rgi_float_bits(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

RGI_INLINE float rgi_bits_float(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}
