/* A wave's ray queries: through cut-outs where the scene has them, and through window panes. */
#include "render/bsdf.h"
#include "render/point.h"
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

rg_status rgi_trace_wave(const rgi_stage *stage, rgi_wave *wave, size_t count) {
  cutout_context context = {stage, wave->rays};
  rg_query_options options = query_options(&context);
  wave->rays_traced += count;
  return rg_intersect(stage->built.accel, wave->rays, wave->hits, count, &options);
}

/* What a smooth, thin wall lets straight through. Any other surface lets nothing. */
static vfloat pane_transmittance(const rgi_stage *stage, const rg_ray *ray, const rg_hit *hit) {
  rgi_site site = site_of(stage, ray, hit);
  if (!site.material->may_be_pane) return splat(0);
  rgi_look look;
  rgi_layered_point point;
  bsdf layers;
  set_look(stage, &site, &look);
  set_layered_point(&point, &site, &look, &(rgi_path){0}, splat(1),
                    unit_or(-load_xyz(ray->direction), site.normal));
  records same = records_from(&point, 0);
  set_bsdf(&layers, &same, &stage->albedos);
  return only(~layers.base.rough, (vfloat){layers.thin.x[0], layers.thin.y[0], layers.thin.z[0]});
}

/* No path can hit a punctual light, so behind a window only its shadow rays can bring it. This
 * follows the blocked ones from pane to pane. */
static rg_status pass_panes(const rgi_stage *stage, rgi_wave *wave, rgi_shadow_queue *queue,
                            const rg_query_options *options) {
  size_t count = 0;
  for (size_t i = 0; i < queue->count; i++) {
    queue->rays[count] = queue->rays[i], queue->promises[count] = queue->promises[i];
    count += wave->occluded[i] && queue->promises[i].tag & PUNCTUAL_TAG;
  }
  for (size_t traced; (traced = count) > 0;) {
    wave->rays_traced += traced;
    rg_status status = rg_intersect(stage->built.accel, queue->rays, wave->hits, traced, options);
    if (status != RG_OK) return status;
    count = 0;
    for (size_t i = 0; i < traced; i++) {
      rgi_promise promise = queue->promises[i];
      vfloat light = load_xyz(promise.radiance);
      if (wave->hits[i].primitive == RG_MISS) {
        add_light(wave, promise.tag % WAVE_SIZE, light);
        continue;
      }
      light *= pane_transmittance(stage, queue->rays + i, wave->hits + i);
      if (!any(light > 0)) continue;
      queue->rays[count] = queue->rays[i];
      queue->rays[count].tmin = nextafterf(wave->hits[i].t, INFINITY);
      queue->promises[count++] = (rgi_promise){{light[0], light[1], light[2]}, promise.tag};
    }
  }
  return RG_OK;
}

rg_status rgi_keep_promises(const rgi_stage *stage, rgi_wave *wave, rgi_shadow_queue *queue) {
  cutout_context context = {stage, queue->rays};
  rg_query_options options = query_options(&context);
  wave->rays_traced += queue->count;
  rg_status status =
      rg_occluded(stage->built.accel, queue->rays, wave->occluded, queue->count, &options);
  if (status != RG_OK) return status;
  for (size_t i = 0; i < queue->count; i++) {
    rgi_promise *promise = queue->promises + i;
    vfloat light = load_xyz(promise->radiance);
    if (RGI_UNLIKELY(promise->tag >> MEDIUM_SHIFT)) {
      vfloat span = load(queue->rays[i].direction);
      light *= transmittance(stage, promise->tag >> MEDIUM_SHIFT, sqrtf(dot3(span, span)));
      memcpy(promise->radiance, &light, sizeof promise->radiance);
    }
    add_light(wave, promise->tag % WAVE_SIZE,
              only((vmask)splat_uint(wave->occluded[i] - 1u), light));
  }
  return stage->has_panes ? pass_panes(stage, wave, queue, &options) : RG_OK;
}
