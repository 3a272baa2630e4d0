/* The triangle test that decides every hit, after Woop, Benthin and Wald, "Watertight Ray/Triangle
 * Intersection" (2013). It runs in double with a fixed order of operations, so all kernels agree
 * to the bit. The ray's point at t lies within 2^-30 of the triangle's size from the triangle. */
#pragma once

#include "simd/quad.h"

#include <raygrove.h>

#include <math.h>
#include <stddef.h>

/* A ray with its axes rotated so that it runs mostly along the third. */
typedef struct {
  float origin[3], shear_x; /* direction[0] / direction[2], for cluster_filter.h */
  float direction[3], shear_y;
  uint32_t axis[3];
} rgi_frame;

RGI_INLINE void rgi_set_frame(rgi_frame *frame, const rg_ray *ray) {
  /* By which of x and y are as long as any. */
  static const iquad rotations[4] = {{0, 1, 2, 2}, {1, 2, 0, 0}, {2, 0, 1, 1}, {1, 2, 0, 0}};
  quad direction = q_load(ray->direction), length = q_abs(direction);
  iquad axis = rotations[q_bits(length == q_largest(length)) & 3];
  quad origin = q_permute(q_load(ray->origin), axis);
  direction = q_permute(direction, axis);
  quad shear = direction / direction[2];
  origin[3] = shear[0];
  direction[3] = shear[1];
  /* One copy of all three would read across two fresh stores, and stall. */
  memcpy((char *)frame + offsetof(rgi_frame, origin), &origin, sizeof origin);
  memcpy((char *)frame + offsetof(rgi_frame, direction), &direction, sizeof direction);
  memcpy(frame->axis, &axis, sizeof frame->axis);
}

/* Defines the test for `real`, a double or a vector of them.
 *
 * name_project takes corners relative to the ray's origin, in the frame's axes. The ray passes
 * inside if `depth` > `doubt`, and outside if `depth` < 0: a difference of rounded products is
 * right in sign or zero. In between, cancellation may have spoilt the weights, and
 * rgi_settle_crossing must decide. name_locate then gives t, u and v. */
#define RGI_DEFINE_CROSSING(name, real, minimum, maximum, magnitude)                               \
  typedef struct {                                                                                 \
    real x[3], y[3], z[3], weight[3], depth, doubt;                                                \
  } name;                                                                                          \
                                                                                                   \
  RGI_INLINE name name##_project(real corner[3][3], const real direction[3]) {                     \
    name c;                                                                                        \
    real products[3];                                                                              \
    RGI_UNROLL                                                                                     \
    for (int k = 0; k < 3; k++) {                                                                  \
      c.x[k] = corner[k][0] * direction[2] - corner[k][2] * direction[0];                          \
      c.y[k] = corner[k][1] * direction[2] - corner[k][2] * direction[1];                          \
      c.z[k] = corner[k][2];                                                                       \
    }                                                                                              \
    RGI_UNROLL                                                                                     \
    for (int k = 0; k < 3; k++) {                                                                  \
      products[k] = c.x[(k + 2) % 3] * c.y[(k + 1) % 3];                                           \
      c.weight[k] = products[k] - c.y[(k + 2) % 3] * c.x[(k + 1) % 3];                             \
    }                                                                                              \
    c.depth = maximum(minimum(minimum(c.weight[0], c.weight[1]), c.weight[2]),                     \
                      -maximum(maximum(c.weight[0], c.weight[1]), c.weight[2]));                   \
    c.doubt =                                                                                      \
        (magnitude(products[0]) + magnitude(products[1]) + magnitude(products[2])) * 0x1p-20;      \
    return c;                                                                                      \
  }                                                                                                \
                                                                                                   \
  /* Returns a value that is positive where the ray meets the front. */                            \
  RGI_INLINE real name##_locate(const name *c, real direction_z, real tuv[3]) {                    \
    real scale = 1.0 / ((c->weight[0] + c->weight[1] + c->weight[2]) * direction_z);               \
    tuv[0] = (c->weight[0] * c->z[0] + c->weight[1] * c->z[1] + c->weight[2] * c->z[2]) * scale;   \
    tuv[1] = magnitude(c->weight[1] * (scale * direction_z));                                      \
    tuv[2] = magnitude(c->weight[2] * (scale * direction_z));                                      \
    return scale;                                                                                  \
  }

RGI_INLINE double rgi_lesser(double a, double b) { return a < b ? a : b; }
RGI_INLINE double rgi_greater(double a, double b) { return a > b ? a : b; }
RGI_DEFINE_CROSSING(rgi_projection, double, rgi_lesser, rgi_greater, fabs)

typedef struct {
  float t, u, v;
  bool hit;     /* edges and corners included; t is not yet checked against the ray's range */
  bool counted; /* the one triangle among those at an edge or corner that owns the crossing */
  bool front;
} rgi_crossing;

RGI_INLINE rgi_crossing rgi_crossing_at(const rgi_projection *projection, double direction_z,
                                        bool hit, bool counted) {
  double tuv[3];
  bool front = rgi_projection_locate(projection, direction_z, tuv) > 0;
  /* Adding zero turns -0 into 0. */
  return (rgi_crossing){(float)tuv[0] + 0.0f, (float)tuv[1], (float)tuv[2], hit, counted, front};
}

/* A triangle as a ray sees it: relative to the ray's origin, and in the axes of its frame. */
typedef struct {
  double corners[3][3], direction[3];
} rgi_sighting;

/* Coordinate k of corner i, in the frame's axes, is corners[i][k]. */
RGI_INLINE rgi_sighting rgi_sight(const rgi_frame *frame, const float corners[3][3]) {
  rgi_sighting seen;
  RGI_UNROLL
  for (int k = 0; k < 3; k++) {
    seen.direction[k] = frame->direction[k];
    RGI_UNROLL
    for (int i = 0; i < 3; i++) seen.corners[i][k] = (double)corners[i][k] - frame->origin[k];
  }
  return seen;
}

RGI_INLINE bool rgi_is_in_doubt(const rgi_projection *projection) {
  return fabs(projection->depth) <= projection->doubt;
}

/* The rare case of a ray very near an edge. */
rgi_crossing rgi_settle_crossing(rgi_sighting seen);
