/* Seeded random numbers: `test_random random = {seed};`. They use no libm function that may round
 * differently elsewhere, so a seed gives the same values on every platform. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
  uint64_t state;
} test_random;

uint32_t random_bits(test_random *random);
/* From 0 to limit - 1. */
uint32_t random_below(test_random *random, size_t limit);
float random_between(test_random *random, float low, float high);
/* Uniform in the cube from -reach to reach. */
void random_point(test_random *random, float reach, float point[3]);
/* Uniform on the unit sphere. */
void random_direction(test_random *random, float direction[3]);
/* A rotation followed by a uniform scale, with no translation. */
void random_rotation(test_random *random, double scale, double transform[3][4]);
