/* The bounce loop of a wave: trace, sort the hits into lists, shade them, trace the shadows. */
#include "render/panes.h"

typedef void list_kernel(const rgi_stage *stage, rgi_wave *wave, size_t count);

typedef struct {
  const rgi_stage *stage;
  const rgi_shading_kernels *kernels;
  rgi_wave *wave;
  size_t diffuse, layered, emitters, skies; /* the lengths of the lists */
  bool scatters;
} sorter;

RGI_INLINE void entry_added(sorter *lists, size_t *length, list_kernel *kernel) {
  if (++*length < LIST_SIZE) return;
  kernel(lists->stage, lists->wave, LIST_SIZE);
  *length = 0;
}

RGI_INLINE void set_arrival(rgi_arrival *arrival, const float vector[3], float density,
                            vfloat light, uint32_t slot) {
  memcpy(arrival->vector, vector, sizeof arrival->vector);
  arrival->density = density;
  store(arrival->radiance, light);
  arrival->slot = slot;
}

RGI_INLINE void meet_sky(sorter *lists, size_t index) {
  rgi_wave *wave = lists->wave;
  const rgi_path *path = wave->paths + index;
  if (!lists->stage->sky.texels) {
    bool shared = lists->stage->sky.sampled_twice && path->density > 0;
    float weight = shared ? 1 - second_sky_share(wave->bounce - 1) : 1;
    add_light(wave, path->slot, load(path->throughput) * load(lists->stage->sky.color) * weight);
    return;
  }
  const rgi_course *course = wave->courses + path->slot;
  float density = path->density;
  if (density == PASSED_GLASS)
    density = is_on_course(course, wave->rays + index) ? course->density : 0;
  set_arrival(wave->skies + lists->skies, wave->rays[index].direction, density,
              load(path->throughput), path->slot);
  entry_added(lists, &lists->skies, lists->kernels->add_skies);
}

/* The density, over directions, with which sampling this light alone finds the hit. */
static float light_density(const rgi_light *light, vfloat origin, float distance, float cosine) {
  if (light->kind != LIGHT_SPHERE) return distance * distance / (light->area * fabsf(cosine));
  vfloat to = load_xyz(light->position) - origin;
  float sin2 = light->radius * light->radius / dot3(to, to);
  return sin2 < 1 ? 1 / (2 * PI * cap_height(splat(sin2))[0]) : 0;
}

RGI_INLINE void meet_emitter(sorter *lists, size_t index, const rgi_site *site, vfloat light,
                             float cosine) {
  rgi_wave *wave = lists->wave;
  const rgi_path *path = wave->paths + index;
  uint32_t first = site->placement ? site->placement->first_light : 0;
  const float *origin = wave->rays[index].origin;
  float density = path->density, distance = wave->hits[index].t;
  if (density == PASSED_GLASS) {
    const rgi_course *course = wave->courses + path->slot;
    origin = course->origin;
    density = course->solid_faces ? 0 : course->density;
    distance = dot3(site->position - load_xyz(origin), load_xyz(course->direction));
  }
  if (density == 0 || first == RG_NONE || site->light == RG_NONE) {
    add_light(wave, path->slot, light);
    return;
  }
  const rgi_light *source = lists->stage->lights + first + site->light;
  rgi_arrival *arrival = wave->emitters + lists->emitters;
  set_arrival(arrival, origin, light_density(source, load_xyz(origin), distance, cosine) / density,
              light, path->slot);
  arrival->trail[0] = source->trail;
  entry_added(lists, &lists->emitters, lists->kernels->add_emitters);
}

RGI_INLINE void add_layered(sorter *lists, size_t index, const rgi_site *site, const rgi_look *look,
                            vfloat throughput) {
  rgi_wave *wave = lists->wave;
  if (site->material->may_be_pane)
    keep_course(wave, wave->paths + index, wave->rays + index, look->finish.solid);
  set_layered_point(wave->layered + lists->layered, site, look, wave->paths + index, throughput,
                    -load_xyz(wave->rays[index].direction));
  entry_added(lists, &lists->layered, lists->kernels->scatter_layered);
}

RGI_INLINE void add_diffuse(sorter *lists, size_t index, const rgi_site *site, vfloat throughput,
                            vfloat shading_normal, vfloat side) {
  set_point(lists->wave->diffuse + lists->diffuse, site, lists->wave->paths + index, throughput,
            times_sign(site->normal, side), times_sign(shading_normal, side));
  entry_added(lists, &lists->diffuse, lists->kernels->scatter_diffuse);
}

static RGI_NOINLINE void meet_any_surface(sorter *lists, size_t index) {
  const rgi_stage *stage = lists->stage;
  const rg_ray *ray = lists->wave->rays + index;
  const rg_hit *hit = lists->wave->hits + index;
  const rgi_path *path = lists->wave->paths + index;
  rgi_site site = site_of(stage, ray, hit);
  const rgi_material *material = site.material;
  float cosine = -dot3(site.normal, load_xyz(ray->direction));

  /* The back of a solid shows what the path was in, even if the camera or a nested solid hid it. */
  vfloat throughput = load_xyz(path->throughput);
  uint32_t medium = material->finish.solid && cosine < 0 ? material->finish.medium : path->medium;
  if (medium) throughput *= transmittance(stage, medium, hit->t);

  rgi_look look;
  set_look(stage, &site, &look);
  if (material->emits && (cosine > 0 || material->source->double_sided))
    meet_emitter(lists, index, &site, throughput * look.emission, cosine);
  if (!lists->scatters) return;
  if (material->layered)
    add_layered(lists, index, &site, &look, throughput);
  else
    add_diffuse(lists, index, &site, throughput * load(look.finish.base_color), look.shading_normal,
                splat(cosine));
}

/* Bare diffuse triangles, which most hits in most scans and drawings are, take a short cut. */
RGI_INLINE void meet_surface(sorter *lists, size_t index) {
  const rgi_wave *wave = lists->wave;
  const rg_hit *hit = wave->hits + index;
  if (!is_on_sphere(lists->stage, hit) && !wave->paths[index].medium) {
    rgi_site site = site_of(lists->stage, wave->rays + index, hit);
    if (!site.material->layered && !site.material->emits && !has_attributes(&site)) {
      vfloat side = splat(-dot3(site.normal, load_xyz(wave->rays[index].direction)));
      vfloat throughput =
          load(wave->paths[index].throughput) * load(site.material->finish.base_color);
      if (lists->scatters) add_diffuse(lists, index, &site, throughput, site.normal, side);
      return;
    }
  }
  meet_any_surface(lists, index);
}

static void shade(sorter *lists, size_t count) {
  enum { RECORDS_AHEAD = 24, TEXELS_AHEAD = 6 };
  const rgi_stage *stage = lists->stage;
  rgi_wave *wave = lists->wave;
  /* Hits and misses come in no order, so they are parted without a branch. Misses go first:
   * scattering overwrites the paths before the one that it has reached. */
  uint16_t struck[WAVE_SIZE], escaped[WAVE_SIZE];
  size_t hits = 0;
  for (size_t i = 0; i < count; i++) {
    struck[hits] = escaped[i - hits] = (uint16_t)i;
    hits += wave->hits[i].primitive != RG_MISS;
  }
  for (size_t i = 0; i < count - hits; i++) meet_sky(lists, escaped[i]);
  for (size_t i = 0; i < hits; i++) {
    const rg_hit *ahead = wave->hits + struck[RGI_MIN(i + RECORDS_AHEAD, hits - 1)];
    if (!is_on_sphere(stage, ahead)) __builtin_prefetch(triangle_of(stage, ahead));
    if (stage->has_large_images && i + TEXELS_AHEAD < hits)
      rgi_prefetch_textures(stage, wave->hits + struck[i + TEXELS_AHEAD]);
    meet_surface(lists, struck[i]);
  }
  lists->kernels->add_skies(stage, wave, lists->skies);
  lists->kernels->add_emitters(stage, wave, lists->emitters);
  lists->kernels->scatter_diffuse(stage, wave, lists->diffuse);
  lists->kernels->scatter_layered(stage, wave, lists->layered);
}

rg_status rgi_follow_paths(const rgi_stage *stage, const rgi_shading_kernels *kernels,
                           rgi_wave *wave, size_t count, unsigned max_depth) {
  memset(wave->radiance, 0, count * sizeof *wave->radiance);
  wave->max_depth = max_depth;
  rg_status status = RG_OK;
  for (wave->bounce = 0; count && status == RG_OK; wave->bounce++) {
    status = rgi_trace_wave(stage, wave, count);
    if (status != RG_OK) break;
    wave->survivors = 0;
    sorter lists = {stage, kernels, wave, .scatters = wave->bounce + 1 != max_depth};
    shade(&lists, count);
    count = wave->survivors;
    for (unsigned kind = 0; kind < SHADOW_KINDS; kind++) {
      if (status == RG_OK) status = rgi_keep_promises(stage, wave, wave->shadows + kind);
      wave->shadows[kind].count = 0;
    }
  }
  return status;
}
