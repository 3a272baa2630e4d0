#include "accel/item.h"

static double dot(const double a[3], const double b[3]) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* From the ray's closest approach, which stays accurate far away: Haines et al., "Precision
 * Improvements for Ray/Sphere Intersection" (2019). */
static void probe_sphere(rgi_probe *probe, const rg_accel *accel, const rg_ray *ray,
                         uint32_t item) {
  const rg_sphere *sphere = (const rg_sphere *)accel->items.data + item;
  double direction[3], to_center[3], aside[3];
  for (int k = 0; k < 3; k++) {
    direction[k] = ray->direction[k];
    to_center[k] = sphere->center[k] - ray->origin[k];
  }
  double inverse_length2 = 1 / dot(direction, direction);
  double middle = dot(to_center, direction) * inverse_length2;
  for (int k = 0; k < 3; k++) aside[k] = to_center[k] - middle * direction[k];
  double half_chord2 = (sphere->radius * sphere->radius - dot(aside, aside)) * inverse_length2;
  if (half_chord2 < 0) return;
  double half_chord = sqrt(half_chord2);
  for (int side = -1; side <= 1; side += 2) {
    rgi_crossing crossing = {.t = (float)(middle + side * half_chord) + 0.0f,
                             .hit = true,
                             .counted = half_chord > 0,
                             .front = side < 0};
    rgi_record(probe, accel, crossing, item, RGI_GENERAL);
  }
}

static void probe_custom(rgi_probe *probe, const rg_accel *accel, const rg_ray *ray,
                         uint32_t item) {
  rg_ray rest = *ray;
  /* Each accepted hit ends the loop, by shrinking hit.t, unless all are wanted. */
  while (rest.tmin <= probe->hit.t && !rgi_probe_is_done(probe, RGI_GENERAL)) {
    rg_hit hit = {0};
    rest.tmax = probe->hit.t;
    if (!accel->custom.intersect(accel->custom.user, item, &rest, &hit)) return;
    if (!(hit.t >= rest.tmin)) return;
    rgi_record(probe, accel, (rgi_crossing){hit.t, hit.u, hit.v, true, true, true}, item,
               RGI_GENERAL);
    rest.tmin = nextafterf(hit.t, INFINITY);
  }
}

static void probe_instance(rgi_probe *probe, const rg_accel *accel, const rg_ray *ray,
                           uint32_t item) {
  const rgi_instance *instance = rgi_instance_at(accel, item);
  if (!rgi_probe_sees(probe, instance->given.mask)) return;
  rg_ray local = rgi_ray_in_instance(instance, ray);
  if (!rgi_ray_is_valid(&local)) return;
  rgi_set_frame(&probe->frame, &local);
  probe->instance = item;
  instance->given.accel->structure->probe(instance->given.accel, &local, probe);
}

void rgi_probe_item(rgi_probe *probe, const rg_accel *accel, const rg_ray *ray, uint32_t item) {
  probe->cost.tests++;
  if (accel->geometry == RG_GEOMETRY_SPHERES)
    probe_sphere(probe, accel, ray, item);
  else if (accel->geometry == RG_GEOMETRY_CUSTOM)
    probe_custom(probe, accel, ray, item);
  else
    probe_instance(probe, accel, ray, item);
}
