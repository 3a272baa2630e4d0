/* Items are the primitives that are not triangles: spheres, custom primitives and instances. */
#pragma once

#include "accel/probe.h"

typedef struct {
  /* A point p of the top structure is inverse * (p - anchor) in the instanced one, with each
   * relative to its own structure's origin. */
  double inverse[3][3], anchor[3];
  rg_instance given; /* with a share of its structure; a mask of 0 has become all bits */
  bool joins_rounds; /* the wide BVH may walk it in the same flight as the top level */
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

/* Tests one item, in RGI_GENERAL mode. It leaves probe->frame changed. */
void rgi_probe_item(rgi_probe *probe, const rg_accel *accel, const rg_ray *ray, uint32_t item);
