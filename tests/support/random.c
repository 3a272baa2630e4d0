/* SplitMix64: Steele, Lea and Flood, "Fast splittable pseudorandom number generators", 2014. */
#include "support/random.h"

#include <math.h>

uint32_t random_bits(test_random *random) {
  uint64_t mixed = random->state += 0x9e3779b97f4a7c15u;
  mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9u;
  mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebu;
  return (uint32_t)((mixed ^ mixed >> 31) >> 32);
}

uint32_t random_below(test_random *random, size_t limit) {
  return (uint32_t)((uint64_t)random_bits(random) * limit >> 32);
}

float random_between(test_random *random, float low, float high) {
  return low + (high - low) * ((float)(random_bits(random) >> 8) * 0x1p-24f);
}

void random_point(test_random *random, float reach, float point[3]) {
  for (int axis = 0; axis < 3; axis++) point[axis] = random_between(random, -reach, reach);
}

void random_direction(test_random *random, float direction[3]) {
  float squared;
  do {
    random_point(random, 1, direction);
    squared =
        direction[0] * direction[0] + direction[1] * direction[1] + direction[2] * direction[2];
  } while (squared > 1 || squared < 1e-3f);
  for (int axis = 0; axis < 3; axis++) direction[axis] /= sqrtf(squared);
}

void random_rotation(test_random *random, double scale, double transform[3][4]) {
  /* Two reflections make a rotation. */
  float first[3], second[3];
  random_direction(random, first);
  random_direction(random, second);
  for (int row = 0; row < 3; row++) {
    for (int column = 0; column < 4; column++) transform[row][column] = 0;
    for (int column = 0; column < 3; column++)
      for (int k = 0; k < 3; k++)
        transform[row][column] += scale * ((row == k) - 2.0 * first[row] * first[k]) *
                                  ((k == column) - 2.0 * second[k] * second[column]);
  }
}
