/* Elementary functions, frames and warps on lanes. The C library's functions are neither
 * vectorised nor the same to the last bit everywhere, so these are series, good to about 1e-6. */
#pragma once

#include "render/lanes.h"

#define PI 3.14159265358979f
#define BELOW_ONE 0x1.fffffep-1f

/* Rounds to the nearest whole number, for |a| < 2^22. */
RGI_INLINE vfloat nearest_whole(vfloat a) { return (a + 0x1.8p23f) - 0x1.8p23f; }

/* sin(2 pi turns) */
RGI_INLINE vfloat sin_turns(vfloat turns) {
  vfloat reduced = turns - nearest_whole(turns);
  vfloat x =
      2 * PI * pick(vabs(reduced) > 0.25f, times_sign(splat(0.5f), reduced) - reduced, reduced);
  vfloat x2 = x * x;
  vfloat tail = 1.0f / 5040 - x2 * (1.0f / 362880 - x2 * (1.0f / 39916800));
  return x - x * x2 * (1.0f / 6 - x2 * (1.0f / 120 - x2 * tail));
}

RGI_INLINE vfloat cos_turns(vfloat turns) { return sin_turns(turns + 0.25f); }

/* atan2(y, x) / (2 pi) */
RGI_INLINE vfloat atan2_turns(vfloat y, vfloat x) {
  vfloat low = vmin(vabs(x), vabs(y)), high = vmax(vmax(vabs(x), vabs(y)), splat(1e-30f));
  vmask past_half = low > 0.41421356f * high; /* of the octant: measure from its far side */
  vfloat t = pick(past_half, low - high, low) / pick(past_half, low + high, high), t2 = t * t;
  vfloat tail = 1.0f / 7 - t2 * (1.0f / 9 - t2 * (1.0f / 11 - t2 * (1.0f / 13)));
  vfloat turns = (t - t * t2 * (1.0f / 3 - t2 * (1.0f / 5 - t2 * tail))) * (0.5f / PI);
  turns += only(past_half, splat(0.125f));
  turns = pick(vabs(y) > vabs(x), 0.25f - turns, turns);
  return times_sign(pick(x < 0, 0.5f - turns, turns), y);
}

/* e^-a for a >= 0; zero where that is below 2^-100. */
RGI_INLINE vfloat exp_minus(vfloat a) {
  vfloat halvings = vmin(a * 1.44269504f, splat(100)), whole = nearest_whole(halvings);
  vfloat x = (whole - halvings) * 0.69314718f;
  vfloat tail = 1.0f / 24 + x * (1.0f / 120 + x * (1.0f / 720));
  vfloat series = 1 + x * (1 + x * (0.5f + x * (1.0f / 6 + x * tail)));
  return only(halvings < 100, series * (vfloat)((127 - to_uint(whole)) << 23));
}

/* ln(a) for a normal, positive `a`. */
RGI_INLINE vfloat vlog(vfloat a) {
  vuint exponent = ((vuint)a + 0x004afb0du) >> 23; /* leaves a mantissa in [1/sqrt 2, sqrt 2) */
  vfloat mantissa = (vfloat)((vuint)a - ((exponent - 127) << 23));
  vfloat t = (mantissa - 1) / (mantissa + 1), t2 = t * t;
  return (to_float(exponent) - 127) * 0.69314718f +
         2 * t * (1 + t2 * (1.0f / 3 + t2 * (1.0f / 5 + t2 * (1.0f / 7))));
}

typedef struct {
  vec tangent, bitangent, normal;
} frame;

/* Duff et al., "Building an Orthonormal Basis, Revisited", 2017. */
RGI_INLINE frame frame_around(vec n) {
  vfloat sign = times_sign(splat(1), n.z), a = -1 / (sign + n.z), b = n.x * n.y * a;
  return (frame){
      {1 + sign * n.x * n.x * a, sign * b, -sign * n.x}, {b, sign + n.y * n.y * a, -n.y}, n};
}

RGI_INLINE vec to_local(const frame *axes, vec a) {
  return (vec){dot(a, axes->tangent), dot(a, axes->bitangent), dot(a, axes->normal)};
}

RGI_INLINE vec to_world(const frame *axes, vec a) {
  return add_scaled(add_scaled(scale(axes->tangent, a.x), axes->bitangent, a.y), axes->normal, a.z);
}

/* A point of the unit square. */
typedef struct {
  vfloat u, v;
} pair;

RGI_INLINE vec around_z(vfloat radius, vfloat turns, vfloat z) {
  return (vec){radius * cos_turns(turns), radius * sin_turns(turns), z};
}

/* A direction about +z with density cos / pi. Its x and y are uniform on the unit disc. */
RGI_INLINE vec cosine_direction(pair random) {
  return around_z(vsqrt(random.u), random.v, vsqrt(1 - random.u));
}

/* 1 - cos from sin^2, without cancellation. A cone's solid angle is 2 pi times this. */
RGI_INLINE vfloat cap_height(vfloat sin2) { return sin2 / (1 + vsqrt(positive(1 - sin2))); }

/* Returns `*random < chance`, and stretches what is left of `*random` over [0, 1) again. */
RGI_INLINE vmask decide(vfloat *random, vfloat chance) {
  vmask below = *random < chance;
  vfloat rest = pick(below, *random, *random - chance) / pick(below, chance, 1 - chance);
  *random = vmin(rest, splat(BELOW_ONE));
  return below;
}

/* Veach's power heuristic: the weight of a sample drawn with density `own`. */
RGI_INLINE vfloat mis_weight(vfloat own, vfloat other) { return 1 / (1 + square(other / own)); }
