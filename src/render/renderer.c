/* Making a renderer: its options and their defaults, its view and its stage. */
#include "render/renderer.h"

#include "base/float_mode.h"

#include <string.h>

extern const rgi_shading_kernels rgi_shading_portable, rgi_shading_avx2, rgi_shading_avx512;

/* The portable ones are four lanes wide, which compilers turn into SSE or NEON. */
static const rgi_shading_kernels *choose_kernels(void) {
#ifdef __x86_64__
  if (strcmp(rg_isa_name(), "avx512") == 0) return &rgi_shading_avx512;
  if (strcmp(rg_isa_name(), "avx2") == 0) return &rgi_shading_avx2;
#endif
  return &rgi_shading_portable;
}

static rg_status check_crop_and_lens(rg_render_options *options) {
  rg_crop *crop = &options->crop;
  if (!(crop->x | crop->y | crop->width | crop->height))
    *crop = (rg_crop){0, 0, options->width, options->height};
  if (!crop->width || !crop->height || (uint64_t)crop->x + crop->width > options->width ||
      (uint64_t)crop->y + crop->height > options->height)
    return rg_fail(RG_ERROR_ARGUMENT,
                   "a crop of %ux%u at %u,%u is empty or leaves the picture of %ux%u", crop->width,
                   crop->height, crop->x, crop->y, options->width, options->height);
  if (!(options->lens_radius >= 0 && options->focus_distance >= 0 &&
        isfinite(options->lens_radius + options->focus_distance)))
    return rg_fail(RG_ERROR_ARGUMENT,
                   "the lens's radius and focus distance must be finite and not negative");
  return RG_OK;
}

/* Floats are densest at the stage's origin, so that goes where the camera sees most detail. */
static void choose_coordinates(rgi_stage *stage, vec3 eye) {
  rg_box_f64 bounds = rg_scene_bounds(stage->scene);
  vec3 lo = vec_of(bounds.lo), hi = vec_of(bounds.hi);
  double size = vec_largest(vec_sub(hi, lo));
  stage->origin = size >= 0 ? vec_min(vec_max(eye, lo), hi) : eye;
  stage->scale = size > 0x1p-100 ? ldexp(1, -ilogb(size)) : 1;
}

static rg_status set_view(rg_renderer *renderer, rgi_frustum *frustum) {
  rgi_stage *stage = &renderer->stage;
  rg_render_options *options = &renderer->options;
  rg_status status = RG_OK;
  if (options->camera || stage->scene->camera_count) {
    renderer->camera = options->camera ? *options->camera : stage->scene->cameras[0];
  } else {
    rg_box_f64 framed = rg_scene_framing_bounds(stage->scene);
    status = rg_place_camera(NULL, &framed, fmax(options->width, 1) / fmax(options->height, 1),
                             &renderer->camera);
  }
  options->camera = &renderer->camera;
  if (status == RG_OK)
    status = rgi_frustum_of(options->camera, options->width, options->height, frustum);
  if (status != RG_OK) return status;

  choose_coordinates(stage, vec_of(renderer->camera.position));
  for (unsigned k = 0; k < 3; k++) {
    frustum->origin[k] =
        k ? vec_scale(frustum->origin[k], stage->scale) : to_stage(stage, frustum->origin[k]);
    vec_store_floats(stage->view.origin[k], frustum->origin[k]);
    vec_store_floats(stage->view.direction[k], frustum->direction[k]);
  }
  stage->view.seed[0] = (uint32_t)(options->seed * 0x9e3779b97f4a7c15u >> 32);
  stage->view.seed[1] = (uint32_t)(options->seed * 0x9e3779b97f4a7c15u);
  return check_crop_and_lens(options);
}

/* The distance to what lies in the middle of the picture, or failing that the nearest to it. */
static rg_status find_focus(rg_renderer *renderer, const rgi_frustum *frustum, float *distance) {
  enum { SIDE = 33, RAYS = SIDE * SIDE };
  rgi_wave *wave = renderer->waves;
  for (unsigned i = 0; i < RAYS; i++) {
    unsigned row = i / SIDE, column = i % SIDE;
    double x = (column + 0.5) / SIDE * renderer->options.width,
           y = (row + 0.5) / SIDE * renderer->options.height;
    wave->rays[i] = (rg_ray){.tmax = INFINITY};
    vec_store_floats(wave->rays[i].origin, at_pixel(frustum->origin, x, y));
    vec_store_floats(wave->rays[i].direction, at_pixel(frustum->direction, x, y));
  }
  rg_status status = rgi_trace_wave(&renderer->stage, wave, RAYS);
  *distance = INFINITY;
  for (int i = 0, least = RAYS; i < RAYS; i++) {
    int x = i % SIDE - SIDE / 2, y = i / SIDE - SIDE / 2;
    if (wave->hits[i].primitive != RG_MISS && x * x + y * y < least)
      least = x * x + y * y, *distance = wave->hits[i].t;
  }
  return status;
}

static rg_status set_lens(rg_renderer *renderer, const rgi_frustum *frustum) {
  const rg_render_options *options = &renderer->options;
  rgi_stage *stage = &renderer->stage;
  if (options->lens_radius == 0) return RG_OK;
  vec_store_floats(stage->view.lens[0],
                   vec_scale(frustum->right, options->lens_radius * stage->scale));
  vec_store_floats(stage->view.lens[1],
                   vec_scale(frustum->up, options->lens_radius * stage->scale));
  stage->view.focus_distance = (float)(options->focus_distance * stage->scale);
  return options->focus_distance > 0 ? RG_OK
                                     : find_focus(renderer, frustum, &stage->view.focus_distance);
}

static rg_status set_environment(rg_renderer *renderer, const rgi_frustum *frustum) {
  rgi_stage *stage = &renderer->stage;
  if (renderer->options.environment) {
    renderer->environment = *renderer->options.environment;
    renderer->options.environment = &renderer->environment;
  } else if (!stage->is_lit) {
    /* The sun stands over the camera's left shoulder, so any view of any model shows its shape. */
    renderer->environment = (rg_environment){.color = {0.24f, 0.3f, 0.4f}};
    vec3 back = vec_cross(frustum->right, frustum->up);
    vec3 towards = vec_along(vec_along(frustum->up, -0.8, frustum->right), 0.65, back);
    rgi_add_sun(stage, vec_normalize(towards), (vec3){3.2, 2.9, 2.4});
  }
  return rgi_stage_sky(stage, &renderer->environment);
}

static rg_status prepare(rg_renderer *renderer) {
  rgi_stage *stage = &renderer->stage;
  rgi_frustum frustum = {0};
  rg_status status = set_view(renderer, &frustum);
  if (status == RG_OK) status = rgi_stage_materials(stage);
  if (status == RG_OK) status = rgi_stage_geometry(stage, &renderer->options);
  if (status == RG_OK) status = rgi_stage_lights(stage);
  if (status == RG_OK) status = set_environment(renderer, &frustum);
  if (status != RG_OK) return status;
  renderer->kernels = choose_kernels();
  for (unsigned sheet = 0; sheet < ALBEDO_SHEETS; sheet++)
    if (stage->albedo_sheets >> sheet & 1)
      renderer->kernels->tabulate_albedos(&stage->albedos, sheet);
  renderer->threads = rg_thread_count(renderer->options.build.threads);
  renderer->waves =
      new_aligned(renderer->threads * sizeof(rgi_wave), alignof(rgi_wave), &renderer->wave_memory);
  return renderer->waves ? set_lens(renderer, &frustum) : RG_ERROR_MEMORY;
}

rg_status rg_renderer_create(const rg_scene *scene, const rg_render_options *options,
                             rg_renderer **renderer) {
  if (renderer) *renderer = NULL;
  if (!scene || !options || !renderer)
    return rg_fail(RG_ERROR_ARGUMENT, "the scene, the options or the renderer is null");
  rg_renderer *made = rgi_new_zeroed(1, sizeof *made);
  if (!made) return RG_ERROR_MEMORY;
  made->stage.scene = scene;
  made->options = *options;
  rgi_float_mode callers = rgi_enter_standard_mode();
  rg_status status = prepare(made);
  rgi_restore_mode(callers);
  if (status == RG_OK)
    *renderer = made;
  else
    rg_renderer_free(made);
  return status;
}

void rg_renderer_free(rg_renderer *renderer) {
  if (!renderer) return;
  rgi_stage *stage = &renderer->stage;
  rg_scene_accel_free(&stage->built);
  void *owned[] = {stage->triangle_memory,
                   stage->placements,
                   stage->balls,
                   stage->materials,
                   stage->lights,
                   stage->light_nodes,
                   stage->suns,
                   stage->sky.decoded,
                   stage->sky.shares,
                   stage->sky.densities,
                   stage->see_through,
                   renderer->wave_memory,
                   renderer};
  for (size_t i = 0; i < RGI_COUNT_OF(owned); i++) free(owned[i]);
}

const rg_accel *rg_renderer_accel(const rg_renderer *renderer) {
  return renderer->stage.built.accel;
}

uint64_t rg_renderer_rays(const rg_renderer *renderer) {
  uint64_t rays = 0;
  for (unsigned i = 0; i < renderer->threads; i++) rays += renderer->waves[i].rays_traced;
  return rays;
}
