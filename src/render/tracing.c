/* A wave's ray queries, through cut-outs where the scene has them. */
#include "render/panes.h"
#include "render/sampler.h"

typedef struct {
  const rgi_stage *stage;
  const rg_ray *rays;
} cutout_context;

/* Depends only on the ray and the triangle, not on the order in which a structure meets them. */
static float hashed_fraction(const rg_ray *ray, const rg_hit *hit) {
  vuint keys = mix_bits((vuint)load(ray->origin) + (vuint){1, 2, hit->primitive, hit->instance});
  keys = mix_bits(keys ^ (vuint)load(ray->direction));
  return (float)((keys[0] + keys[1] + keys[2] + keys[3]) >> 8) * 0x1p-24f;
}

static bool is_present(void *user, size_t ray, const rg_hit *hit) {
  const cutout_context *context = user;
  const rgi_stage *stage = context->stage;
  if (is_on_sphere(stage, hit)) return true;
  const rgi_triangle *triangle = triangle_of(stage, hit);
  if (stage->materials[triangle->material].source->alpha_mode == RG_ALPHA_OPAQUE) return true;
  float coverage =
      rgi_coverage(stage, placement_of(stage, hit, triangle), triangle, hit->u, hit->v);
  return coverage >= 1 || (coverage > 0 && hashed_fraction(context->rays + ray, hit) < coverage);
}

static rg_query_options query_options(cutout_context *context) {
  return (rg_query_options){.threads = 1,
                            .filter = context->stage->has_cutouts ? is_present : NULL,
                            .filter_user = context};
}

rg_status rgi_find_hits(const rgi_stage *stage, rgi_wave *wave, const rg_ray *rays, size_t count) {
  cutout_context context = {stage, rays};
  rg_query_options options = query_options(&context);
  wave->rays_traced += count;
  return rg_intersect(stage->built.accel, rays, wave->hits, count, &options);
}

static bool is_present_lamp(void *user, size_t ray, const rg_hit *hit) {
  const cutout_context *context = user;
  return rgi_is_lamp_facing(context->stage, context->rays + ray, hit) && is_present(user, ray, hit);
}

/* Looks just beyond each hit that may hide a lamp. */
static rg_status uncover_lamps(const rgi_stage *stage, rgi_wave *wave, size_t count) {
  rg_hit lamps[WAVE_SIZE];
  uint16_t owners[WAVE_SIZE];
  size_t probes = 0;
  for (size_t i = 0; i < count; i++) {
    const rg_hit *hit = wave->hits + i;
    if (hit->primitive == RG_MISS) continue;
    rg_ray ray = wave->rays[i];
    rgi_site site = site_of(stage, &ray, hit);
    if (!site.material->touches_lamp || rgi_is_lamp_facing(stage, &ray, hit)) continue;
    ray.tmin = hit->t;
    ray.tmax =
        hit->t * (1 + 0x1p-20f) + site.clearance / fabsf(dot3(site.normal, load(ray.direction)));
    owners[probes] = (uint16_t)i;
    wave->spare_rays[probes++] = ray;
  }
  cutout_context context = {stage, wave->spare_rays};
  rg_query_options options = {.threads = 1, .filter = is_present_lamp, .filter_user = &context};
  rg_status status = rg_intersect(stage->built.accel, wave->spare_rays, lamps, probes, &options);
  for (size_t i = 0; status == RG_OK && i < probes; i++)
    if (lamps[i].primitive != RG_MISS) wave->hits[owners[i]] = lamps[i];
  return status;
}

rg_status rgi_trace_wave(const rgi_stage *stage, rgi_wave *wave, size_t count) {
  rg_status status = rgi_find_hits(stage, wave, wave->rays, count);
  return status == RG_OK && stage->has_flush_lamps ? uncover_lamps(stage, wave, count) : status;
}

static void absorb_on_the_way(const rgi_stage *stage, rgi_shadow_queue *queue) {
  for (size_t i = 0; i < queue->count; i++) {
    rgi_promise *promise = queue->promises + i;
    if (!(promise->tag >> MEDIUM_SHIFT)) continue;
    vfloat span = load(queue->rays[i].direction);
    vfloat light = load_xyz(promise->radiance) *
                   transmittance(stage, promise->tag >> MEDIUM_SHIFT, sqrtf(dot3(span, span)));
    memcpy(promise->radiance, &light, sizeof promise->radiance);
  }
}

rg_status rgi_keep_promises(const rgi_stage *stage, rgi_wave *wave, rgi_shadow_queue *queue) {
  if (stage->has_media) absorb_on_the_way(stage, queue);
  if (stage->has_panes && !stage->sky.sampled_twice) return rgi_pass_panes(stage, wave, queue);
  cutout_context context = {stage, queue->rays};
  rg_query_options options = query_options(&context);
  wave->rays_traced += queue->count;
  rg_status status =
      rg_occluded(stage->built.accel, queue->rays, wave->occluded, queue->count, &options);
  for (size_t i = 0; status == RG_OK && i < queue->count; i++)
    add_light(
        wave, queue->promises[i].tag % WAVE_SIZE,
        only((vmask)splat_uint(wave->occluded[i] - 1u), load_xyz(queue->promises[i].radiance)));
  return status;
}
