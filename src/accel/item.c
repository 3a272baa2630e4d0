#include "accel/item.h"

static void probe_sphere(rgi_probe *probe, const rg_accel *accel, const rg_ray *ray,
                         uint32_t item) {
  double middle;
  double half_chord2 = rgi_sphere_chord((const rg_sphere *)accel->items.data + item,
                                        rgi_line_of(ray, probe->remainder), &middle);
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
    if (!(hit.t >= rest.tmin && hit.t <= rest.tmax)) return;
    rgi_record(probe, accel, (rgi_crossing){hit.t, hit.u, hit.v, true, true, true}, item,
               RGI_GENERAL);
    rest.tmin = nextafterf(hit.t, INFINITY);
  }
}

static void probe_instance(rgi_probe *probe, const rg_accel *accel, uint32_t item) {
  const rgi_instance *instance = rgi_instance_at(accel, item);
  if (!rgi_probe_sees(probe, instance->given.mask)) return;
  rg_ray local = probe->batch->rays[probe->ray];
  rgi_line line = rgi_line_of(&local, rgi_remainder_at(probe->batch, probe->ray));
  probe->remainder = rgi_round_line(rgi_line_in_instance(instance, line), &local);
  if (!rgi_ray_is_valid(&local)) return;
  if (q_largest(q_abs(q_load(local.origin)))[0] <= instance->rounding_reach)
    probe->remainder.origin = q_splat(0);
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
    probe_instance(probe, accel, item);
}
