/* A wave's ray queries: through cut-outs and to flush lamps, where the scene has them. Queries with
 * a filter are slower, so only the rays whose plain hit will not do are traced again with one. */
#include "render/panes.h"
#include "render/sampler.h"

typedef struct {
  const rgi_stage *stage;
  const rg_ray *rays;
} filter_context;

/* Depends only on the ray's line and the triangle, not on the order in which they meet. */
static float hashed_fraction(const rg_ray *ray, const rg_hit *hit) {
  vuint keys =
      mix_bits((vuint)load_xyz(ray->origin) + (vuint){1, 2, hit->primitive, hit->instance});
  keys = mix_bits(keys ^ (vuint)load_xyz(ray->direction));
  return (float)((keys[0] + keys[1] + keys[2] + keys[3]) >> 8) * 0x1p-24f;
}

static bool is_present(void *user, size_t ray, const rg_hit *hit) {
  const filter_context *context = user;
  const rgi_stage *stage = context->stage;
  if (!may_see_through(stage, hit) || is_on_sphere(stage, hit)) return true;
  const rgi_triangle *triangle = triangle_of(stage, hit);
  if (stage->materials[triangle->material].source->alpha_mode == RG_ALPHA_OPAQUE) return true;
  float coverage =
      rgi_coverage(stage, placement_of(stage, hit, triangle), triangle, hit->u, hit->v);
  return coverage >= 1 || (coverage > 0 && hashed_fraction(context->rays + ray, hit) < coverage);
}

static bool is_present_lamp(void *user, size_t ray, const rg_hit *hit) {
  const filter_context *context = user;
  return rgi_is_lamp_facing(context->stage, context->rays + ray, hit) && is_present(user, ray, hit);
}

/* Lists the ray to go on from its hit. */
static rg_ray *add_retry(rgi_wave *wave, const rg_ray *rays, size_t index) {
  rgi_retries *retries = &wave->retries;
  rg_ray *ray = retries->rays + retries->count;
  retries->owners[retries->count++] = (uint16_t)index;
  *ray = rays[index];
  ray->tmin = wave->hits[index].t;
  return ray;
}

static rg_status retry(const rgi_stage *stage, rgi_wave *wave, bool for_lamps) {
  rgi_retries *retries = &wave->retries;
  rg_query_options options = {.threads = 1,
                              .filter = for_lamps ? is_present_lamp : is_present,
                              .filter_user = &(filter_context){stage, retries->rays}};
  rg_status status =
      rg_intersect(stage->built.accel, retries->rays, retries->hits, retries->count, &options);
  for (size_t i = 0; status == RG_OK && i < retries->count; i++)
    if (!for_lamps || retries->hits[i].primitive != RG_MISS)
      wave->hits[retries->owners[i]] = retries->hits[i];
  retries->count = 0;
  return status;
}

static const rg_query_options plain = {.threads = 1};

rg_status rgi_find_hits(const rgi_stage *stage, rgi_wave *wave, const rg_ray *rays, size_t count) {
  wave->rays_traced += count;
  rg_status status = rg_intersect(stage->built.accel, rays, wave->hits, count, &plain);
  if (status != RG_OK || !stage->has_cutouts) return status;
  for (size_t i = 0; i < count; i++)
    if (!is_present(&(filter_context){stage, rays}, i, wave->hits + i)) add_retry(wave, rays, i);
  return retry(stage, wave, false);
}

rg_status rgi_trace_wave(const rgi_stage *stage, rgi_wave *wave, size_t count) {
  rg_status status = rgi_find_hits(stage, wave, wave->rays, count);
  if (status != RG_OK || !stage->has_flush_lamps) return status;
  for (size_t i = 0; i < count; i++) {
    const rg_hit *hit = wave->hits + i;
    if (hit->primitive == RG_MISS) continue;
    rgi_site site = site_of(stage, wave->rays + i, hit);
    if (!site.material->touches_lamp || rgi_is_lamp_facing(stage, wave->rays + i, hit)) continue;
    rg_ray *ray = add_retry(wave, wave->rays, i);
    ray->tmax =
        hit->t * (1 + 0x1p-20f) + site.clearance / fabsf(dot3(site.normal, load(ray->direction)));
  }
  return retry(stage, wave, true);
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
  rg_status status;
  if (stage->has_cutouts) {
    status = rgi_find_hits(stage, wave, queue->rays, queue->count);
    for (size_t i = 0; i < queue->count; i++)
      wave->occluded[i] = wave->hits[i].primitive != RG_MISS;
  } else {
    wave->rays_traced += queue->count;
    status = rg_occluded(stage->built.accel, queue->rays, wave->occluded, queue->count, &plain);
  }
  for (size_t i = 0; status == RG_OK && i < queue->count; i++)
    add_light(
        wave, queue->promises[i].tag % WAVE_SIZE,
        only((vmask)splat_uint(wave->occluded[i] - 1u), load_xyz(queue->promises[i].radiance)));
  return status;
}
