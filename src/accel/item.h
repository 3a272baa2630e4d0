/* Items are the primitives that are not triangles: spheres, custom primitives and instances. */
#pragma once

#include "accel/probe.h"
#include "base/vector.h"

typedef struct {
  /* A point p of the top structure is inverse * (p - anchor) in the instanced one, with each
   * relative to its own structure's origin. */
  double inverse[3][3], anchor[3];
  /* The origin of a ray that starts within this is rounded like the structure's vertices, so that
   * one that was on them, or in line with them, still is. Negative where they were not rounded. */
  float rounding_reach;
  rg_instance given; /* with a share of its structure; a mask of 0 has become all bits */
  rg_box bounds;     /* in the top structure, with a margin; not in range if it was skipped */
} rgi_instance;

RGI_INLINE const rgi_instance *rgi_instance_at(const rg_accel *accel, uint32_t index) {
  return (const rgi_instance *)accel->items.data + index;
}

/* The ray in the instanced structure's space, where t means the same. It must keep its
 * remainder there, or neighbouring instances would see different rays, and it could pass between.
 */
RGI_INLINE rgi_line rgi_line_in_instance(const rgi_instance *instance, rgi_line line) {
  return (rgi_line){
      vec_by_matrix(instance->inverse, vec_sub(line.origin, vec_of(instance->anchor))),
      vec_by_matrix(instance->inverse, line.direction)};
}

/* The ray is inside for t within the result's square root of *middle. From its closest approach,
 * which stays accurate far away: Haines et al., "Precision Improvements for Ray/Sphere
 * Intersection" (2019). */
RGI_INLINE double rgi_sphere_chord(const rg_sphere *sphere, rgi_line line, double *middle) {
  vec3 direction = line.direction, to_center = vec_sub(vec_of(sphere->center), line.origin);
  double inverse_length2 = 1 / vec_dot(direction, direction);
  *middle = vec_dot(to_center, direction) * inverse_length2;
  vec3 aside = vec_along(to_center, -*middle, direction);
  return (sphere->radius * sphere->radius - vec_dot(aside, aside)) * inverse_length2;
}

/* Tests one item, in RGI_GENERAL mode. It leaves the probe's frame and remainder changed. */
void rgi_probe_item(rgi_probe *probe, const rg_accel *accel, const rg_ray *ray, uint32_t item);
