/* Low-discrepancy samples with no state: the first two Sobol dimensions, Owen-scrambled and
 * shuffled anew for each pixel and each use along a path.
 * Burley, "Practical Hash-based Owen Scrambling", 2020. */
#pragma once

#include "render/lane_math.h"

/* What a pair of numbers decides. Each bounce has its own. */
typedef enum {
  USE_PIXEL,
  USE_LENS,
  USE_DIRECTION,
  USE_LOBE_AND_ROULETTE,
  USE_LOCAL_LIGHT,
  USE_SKY,
  USE_SUN,
  USE_COUNT
} sample_use;

typedef struct {
  vuint pixel_key;
  vuint reversed_index; /* the sample's number in its pixel, with its bits reversed */
} sampler;

RGI_INLINE vuint mix_bits(vuint a) {
  a = (a ^ a >> 16) * 0x21f0aaadu;
  a = (a ^ a >> 15) * 0x735a2d97u;
  return a ^ a >> 15;
}

#if LANES > 4
RGI_INLINE vuint reverse_bits(vuint a) {
  vuint nibbles = IN_EACH_GROUP(0x0c040800, 0x0e060a02, 0x0d050901, 0x0f070b03);
  a = look_up_bytes(a, IN_EACH_GROUP(0x00010203, 0x04050607, 0x08090a0b, 0x0c0d0e0f));
  return look_up_bytes(nibbles << 4, a & 0x0f0f0f0f) | look_up_bytes(nibbles, a >> 4 & 0x0f0f0f0f);
}
#else
RGI_INLINE vuint swap_bits(vuint a, uint32_t low, unsigned shift) {
  return (a >> shift & low) | (a << shift & ~low);
}

RGI_INLINE vuint reverse_bits(vuint a) {
  a = swap_bits(a, 0x55555555u, 1);
  a = swap_bits(a, 0x33333333u, 2);
  a = swap_bits(a, 0x0f0f0f0fu, 4);
  a = swap_bits(a, 0x00ff00ffu, 8);
  return a >> 16 | a << 16;
}
#endif

/* A random bijection in which each bit depends only on those below it, with Vegdahl's constants
 * ("Building a Better LK Hash", 2021). On reversed bits it is an Owen scramble. */
RGI_INLINE vuint scramble_upwards(vuint a, vuint key) {
  a ^= a * 0x3d20adeau;
  a = (a + key) * (key >> 16 | 1);
  a ^= a * 0x05526c56u;
  return a ^ a * 0x53a22864u;
}

/* The second Sobol dimension, reversed. Its matrix is Pascal's triangle modulo 2, which factors
 * into five butterflies. */
RGI_INLINE vuint pascal_product(vuint index) {
  index ^= index >> 16;
  index ^= index >> 8 & 0x00ff00ffu;
  index ^= index >> 4 & 0x0f0f0f0fu;
  index ^= index >> 2 & 0x33333333u;
  return index ^ (index >> 1 & 0x55555555u);
}

RGI_INLINE vfloat scrambled_fraction(vuint reversed, vuint key) {
  return to_float(reverse_bits(scramble_upwards(reversed, key)) >> 8) * 0x1p-24f;
}

RGI_INLINE vuint key_for(sampler source, unsigned bounce, sample_use use) {
  return mix_bits(source.pixel_key + (bounce * USE_COUNT + use) * 0x9e3779b9u);
}

/* For a choice, shuffling is enough: the shuffled number's reversed bits are evenly spaced. */
RGI_INLINE vfloat sample_one(sampler source, unsigned bounce, sample_use use) {
  return to_float(scramble_upwards(source.reversed_index, key_for(source, bounce, use)) >> 8) *
         0x1p-24f;
}

RGI_INLINE pair sample_pair(sampler source, unsigned bounce, sample_use use) {
  vuint key = key_for(source, bounce, use);
  vuint index = reverse_bits(scramble_upwards(source.reversed_index, key));
  vuint key_u = mix_bits(key + 1), key_v = mix_bits(key + 2);
  return (pair){scrambled_fraction(index, key_u), scrambled_fraction(pascal_product(index), key_v)};
}
