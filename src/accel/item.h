/* Items are the primitives that are not triangles: spheres, custom primitives and instances. */
#pragma once

#include "accel/probe.h"
#include "base/vector.h"

typedef struct {
  /* A point p of the top structure is inverse * (p - anchor) in the instanced one, with each
   * relative to its own structure's origin. */
  double inverse[3][3], anchor[3];
  rg_instance given; /* with a share of its structure; a mask of 0 has become all bits */
  rg_box bounds;     /* in the top structure, with a margin; not in range if it was skipped */
} rgi_instance;

RGI_INLINE const rgi_instance *rgi_instance_at(const rg_accel *accel, uint32_t index) {
  return (const rgi_instance *)accel->items.data + index;
}

/* The ray in the instanced structure's space, where t means the same. It is rounded once for all
 * the triangles there, so their mesh stays watertight. */
RGI_INLINE rg_ray rgi_ray_in_instance(const rgi_instance *instance, const rg_ray *ray) {
  rg_ray local = {.tmin = ray->tmin, .tmax = ray->tmax};
  double offset[3];
  RGI_UNROLL
  for (int k = 0; k < 3; k++) offset[k] = ray->origin[k] - instance->anchor[k];
  RGI_UNROLL
  for (int k = 0; k < 3; k++) {
    const double *row = instance->inverse[k];
    local.origin[k] = (float)(row[0] * offset[0] + row[1] * offset[1] + row[2] * offset[2]);
    local.direction[k] = (float)(row[0] * ray->direction[0] + row[1] * ray->direction[1] +
                                 row[2] * ray->direction[2]);
  }
  return local;
}

/* The ray is inside for t within the result's square root of *middle. From its closest approach,
 * which stays accurate far away: Haines et al., "Precision Improvements for Ray/Sphere
 * Intersection" (2019). */
RGI_INLINE double rgi_sphere_chord(const rg_sphere *sphere, const rg_ray *ray, double *middle) {
  vec3 direction = vec_of_floats(ray->direction);
  vec3 to_center = vec_sub(vec_of(sphere->center), vec_of_floats(ray->origin));
  double inverse_length2 = 1 / vec_dot(direction, direction);
  *middle = vec_dot(to_center, direction) * inverse_length2;
  vec3 aside = vec_along(to_center, -*middle, direction);
  return (sphere->radius * sphere->radius - vec_dot(aside, aside)) * inverse_length2;
}

/* Tests one item, in RGI_GENERAL mode. It leaves probe->frame changed. */
void rgi_probe_item(rgi_probe *probe, const rg_accel *accel, const rg_ray *ray, uint32_t item);
