/* Pictures of what the camera sees first: albedo, normals, depth and the cost of tracing. */
#include "render/renderer.h"
#include "render/surface.h"

enum { SAMPLES = 32 };

typedef struct {
  rg_layer layer;
  float *values;
} layer_job;

static vfloat appearance(const rgi_stage *stage, const rg_ray *ray, const rg_hit *hit,
                         rg_layer layer) {
  if (hit->primitive == RG_MISS) return splat(0);
  rgi_site site = site_of(stage, ray, hit);
  rgi_look look;
  set_look(stage, &site, &look);
  if (layer == RG_LAYER_ALBEDO) return load(look.finish.base_color);
  return times_sign(look.shading_normal, splat(-dot3(site.normal, load_xyz(ray->direction))));
}

static rg_status average(const rg_renderer *renderer, rgi_wave *wave, size_t pixels, size_t samples,
                         void *user) {
  const layer_job *job = user;
  rg_status status = rgi_trace_wave(&renderer->stage, wave, pixels * samples);
  for (size_t pixel = 0; pixel < pixels && status == RG_OK; pixel++) {
    vfloat sum = {0};
    for (size_t i = pixel * samples; i < (pixel + 1) * samples; i++)
      sum += appearance(&renderer->stage, wave->rays + i, wave->hits + i, job->layer);
    sum /= (float)samples;
    memcpy(job->values + 3 * result_index(renderer, wave, pixel), &sum, 3 * sizeof(float));
  }
  return status;
}

static rg_status measure_depth(const rg_renderer *renderer, rgi_wave *wave, size_t pixels,
                               size_t samples, void *user) {
  float *depths = user;
  rg_status status = rgi_trace_wave(&renderer->stage, wave, pixels * samples);
  for (size_t i = 0; i < pixels; i++)
    depths[result_index(renderer, wave, i)] =
        wave->hits[i].primitive == RG_MISS ? 0 : (float)(wave->hits[i].t / renderer->stage.scale);
  return status;
}

static rg_status measure_cost(const rg_renderer *renderer, rgi_wave *wave, size_t pixels,
                              size_t samples, void *user) {
  float *totals = user;
  rg_cost costs[WAVE_SIZE];
  wave->rays_traced += pixels;
  rg_status status = rg_trace_cost(renderer->stage.built.accel, wave->rays, costs, pixels * samples,
                                   &(rg_query_options){.threads = 1});
  for (size_t i = 0; i < pixels && status == RG_OK; i++)
    totals[result_index(renderer, wave, i)] = (float)costs[i].steps + (float)costs[i].tests;
  return status;
}

rg_status rg_render_layer(rg_renderer *renderer, rg_layer layer, float *values) {
  if (!renderer || !values) return rg_fail(RG_ERROR_ARGUMENT, "the renderer or the array is null");
  if (layer == RG_LAYER_ALBEDO || layer == RG_LAYER_NORMAL)
    return rgi_sweep(renderer, (rg_sample_range){0, SAMPLES}, false, average,
                     &(layer_job){layer, values});
  if (layer == RG_LAYER_DEPTH || layer == RG_LAYER_COST)
    return rgi_sweep(renderer, (rg_sample_range){0, 1}, true,
                     layer == RG_LAYER_DEPTH ? measure_depth : measure_cost, values);
  return rg_fail(RG_ERROR_ARGUMENT, "there is no layer %d", (int)layer);
}
