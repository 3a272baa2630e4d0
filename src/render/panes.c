/* Shadow rays in a scene with smooth glass. See panes.h. */
#include "render/panes.h"

#include "render/bsdf.h"

/* A hollow shape bends light a little: its wall turns a ray back by nearly as much as it turned it.
 * A lens turns it on. Punctual lights, which nothing else can bring, shine through such walls. */
#define MOST_BEND_LEFT 0.25f

/* A ray whose end lies in a pane could cross it to and fro for ever. */
enum { MOST_PANES = 4096 };

/* What a smooth surface does to a ray that goes through it. */
typedef struct {
  vfloat direction, weight;
  float reflectance, eta, cosine;
} refraction;

static refraction refraction_at(const rgi_stage *stage, const rgi_site *site, vfloat direction) {
  rgi_look look;
  rgi_layered_point point;
  bsdf layers;
  set_look(stage, site, &look);
  set_layered_point(&point, site, &look, &(rgi_path){0}, splat(1), -direction);
  records same = records_from(&point, 0);
  set_bsdf(&layers, &same, &stage->albedos);
  scattering through = smooth_transmission(&layers);
  return (refraction){{through.direction.x[0], through.direction.y[0], through.direction.z[0]},
                      {through.weight.x[0], through.weight.y[0], through.weight.z[0]},
                      glass_reflectance(&layers, layers.base.cos_out)[0],
                      layers.eta[0],
                      layers.base.cos_out[0]};
}

RGI_INLINE float length_of(vfloat a) { return sqrtf(dot3(a, a)); }

/* What a punctual light gains by a solid pane: its reflections to and fro inside, and that it seems
 * nearer. `span` is the light's distance, over the ray's way through the glass. */
static vfloat pane_gain(refraction leaving, vfloat unabsorbed, float span) {
  float nearer = leaving.cosine * leaving.cosine * (1 - leaving.eta) / RGI_MAX(span, 1);
  return 1 / ((1 - square(leaving.reflectance * unabsorbed)) * (1 - nearer) * (1 - nearer));
}

/* Moves the leg past the surface that it hit. False if no light comes that way. */
static bool cross_surface(const rgi_stage *stage, rgi_shadow_queue *queue, rgi_shadow_leg *leg,
                          rg_ray *ray, const rg_hit *hit) {
  const rg_ray *whole = queue->rays + leg->shadow;
  rgi_promise *promise = queue->promises + leg->shadow;
  bool punctual = promise->tag & PUNCTUAL_TAG, local = whole->tmax < INFINITY;
  rgi_site site = site_of(stage, ray, hit);
  const rgi_finish *finish = &site.material->finish;
  /* A solid shifts a ray sideways, off the point that was drawn on a lamp. */
  if (!site.material->may_be_pane || (finish->solid && local && !punctual)) return false;

  vfloat aim = load_xyz(whole->direction), heading = load_xyz(ray->direction);
  float length = hit->t * length_of(heading);
  heading = unit_or(heading, site.normal);
  float side = dot3(site.normal, heading);
  refraction found = refraction_at(stage, &site, heading);
  vfloat unabsorbed =
      finish->medium && side > 0 ? transmittance(stage, finish->medium, length) : splat(1);
  vfloat light = load_xyz(promise->radiance) * found.weight * unabsorbed;
  if (!any(light > 0)) return false;
  if (finish->solid && leg->inside) {
    vfloat course = load_xyz(leg->course);
    float allowed = punctual ? 4 * PARALLEL_ANGLE + MOST_BEND_LEFT * angle_between(heading, course)
                             : PARALLEL_ANGLE;
    if (!(angle_between(found.direction, punctual ? course : aim) <= allowed)) return false;
    if (punctual) light *= pane_gain(found, unabsorbed, whole->tmax * length_of(aim) / length);
  } else if (!leg->inside) {
    memcpy(leg->course, &heading, sizeof leg->course);
  }
  leg->inside ^= finish->solid != 0;
  memcpy(promise->radiance, &light, sizeof promise->radiance);

  vfloat origin = site.position + site.normal * copysignf(site.clearance, side);
  if (local) aim += load_xyz(whole->origin) - origin;
  store(ray->origin, origin);
  ray->tmin = 0;
  store(ray->direction, leg->inside ? found.direction * length_of(aim) : aim);
  ray->tmax = whole->tmax;
  return true;
}

rg_status rgi_pass_panes(const rgi_stage *stage, rgi_wave *wave, rgi_shadow_queue *queue) {
  size_t count = queue->count;
  const rg_ray *rays = queue->rays;
  for (uint32_t i = 0; i < count; i++) wave->legs[i] = (rgi_shadow_leg){.shadow = (uint16_t)i};
  for (unsigned panes = 0; count && panes <= MOST_PANES; panes++, rays = wave->leg_rays) {
    rg_status status = rgi_find_hits(stage, wave, rays, count);
    if (status != RG_OK) return status;
    /* No path can take a punctual light's place, so its panes do not count as bounces. */
    bool deepest = wave->max_depth && wave->bounce + 2 + panes >= wave->max_depth;
    size_t traced = count;
    count = 0;
    for (size_t i = 0; i < traced; i++) {
      rgi_shadow_leg *leg = wave->legs + count;
      *leg = wave->legs[i];
      const rgi_promise *promise = queue->promises + leg->shadow;
      if (wave->hits[i].primitive == RG_MISS) {
        if (!leg->inside) add_light(wave, promise->tag % WAVE_SIZE, load_xyz(promise->radiance));
      } else if (may_see_through(stage, wave->hits + i) &&
                 (!deepest || promise->tag & PUNCTUAL_TAG)) {
        wave->leg_rays[count] = rays[i];
        count += cross_surface(stage, queue, leg, wave->leg_rays + count, wave->hits + i);
      }
    }
  }
  return RG_OK;
}
