/* The vector half of the integrator: starting paths, scattering them, and weighing their light. */
#include "render/bsdf.h"
#include "render/light_sampling.h"
#include "render/sampler.h"

RGI_INLINE void store_rays(rg_ray *rays, unsigned keep, vec origin, vec direction, float tmax) {
  store_records(rays, keep, (const vec4[]){{origin, splat(0)}, {direction, splat(tmax)}}, 2);
}

/* What a path carries besides its throughput. */
typedef struct {
  sampler random;
  vuint slot, medium;
} path_identity;

RGI_INLINE void store_paths(rgi_path *paths, unsigned keep, vec throughput, vfloat density,
                            path_identity id) {
  vec keys = {(vfloat)id.random.pixel_key, (vfloat)id.random.reversed_index, (vfloat)id.slot};
  store_records(paths, keep, (const vec4[]){{throughput, density}, {keys, (vfloat)id.medium}}, 2);
}

RGI_INLINE vec through_pixel(const float terms[3][3], vfloat x, vfloat y) {
  return add_scaled(add_scaled(splat3(terms[0]), splat3(terms[1]), x), splat3(terms[2]), y);
}

static void start_paths(const rgi_view *view, rgi_wave *wave, size_t pixels,
                        rg_sample_range samples, bool centred) {
  uint32_t each = samples.end - samples.first;
  for (uint32_t first = 0; first < pixels * each; first += LANES) {
    vuint slot = first + lane_numbers(), pixel = {0};
    vuint owner = to_uint((to_float(slot) + 0.5f) / (float)each);
    for (unsigned lane = 0; lane < LANES; lane++) pixel[lane] = wave->pixels[owner[lane]];
    sampler random = {mix_bits(mix_bits(pixel ^ view->seed[0]) + view->seed[1]),
                      reverse_bits(samples.first + slot - owner * each)};
    pair within = centred ? (pair){splat(0.5f), splat(0.5f)} : sample_pair(random, 0, USE_PIXEL);
    vfloat x = to_float(pixel & 0xffff) + within.u, y = to_float(pixel >> 16) + within.v;
    vec origin = through_pixel(view->origin, x, y),
        direction = through_pixel(view->direction, x, y);
    if (view->focus_distance > 0 && !centred) {
      vec disc = cosine_direction(sample_pair(random, 0, USE_LENS));
      vec shift = add_scaled(scale(splat3(view->lens[0]), disc.x), splat3(view->lens[1]), disc.y);
      origin = add(origin, shift);
      direction = add_scaled(direction, shift, splat(-1 / view->focus_distance));
    }
    store_rays(wave->rays + first, ALL_LANES, origin, normalize(direction), INFINITY);
    store_paths(wave->paths + first, ALL_LANES, grey(splat(1)), splat(0),
                (path_identity){random, slot, {0}});
  }
}

/* ---- Scattering. A null `layers` is the purely diffuse surface, for which all this folds away. */

typedef struct {
  vec position, normal, shading_normal, throughput;
  vfloat clearance;
  path_identity id;
  vuint medium_beyond;
  unsigned lanes;
} vertex;

RGI_INLINE vertex load_vertex(const records *points, unsigned lanes) {
  vec4 place = load4(points, offsetof(rgi_point, position));
  vec4 id = load4(points, offsetof(rgi_point, path.pixel_key));
  return (vertex){.position = place.xyz,
                  .normal = load4(points, offsetof(rgi_point, normal)).xyz,
                  .shading_normal = load4(points, offsetof(rgi_point, shading_normal)).xyz,
                  .throughput = load4(points, offsetof(rgi_point, path.throughput)).xyz,
                  .clearance = place.w,
                  .id = {{(vuint)id.xyz.x, (vuint)id.xyz.y}, (vuint)id.xyz.z, (vuint)id.w},
                  .lanes = lanes};
}

/* Where a ray in `direction` starts, and in which medium. */
RGI_INLINE vec leave(const vertex *at, const bsdf *layers, vec direction, vuint *medium) {
  vmask through = layers ? dot(direction, at->normal) < 0 : (vmask){0};
  *medium = pick_uint(through, at->medium_beyond, at->id.medium);
  return add_scaled(at->position, at->normal, pick(through, -at->clearance, at->clearance));
}

RGI_INLINE response diffuse_response(const vertex *at, vec incoming) {
  vfloat density =
      only(dot(incoming, at->normal) > 0, positive(dot(incoming, at->shading_normal)) * (1 / PI));
  return (response){grey(density), density};
}

RGI_INLINE void queue_shadow_rays(rgi_wave *wave, unsigned kind, const vertex *at,
                                  const bsdf *layers, light_sample light) {
  response found =
      layers ? respond(layers, light.direction) : diffuse_response(at, light.direction);
  vec radiance = scale(mul(mul(at->throughput, found.value), light.radiance),
                       mis_weight(light.density, found.density));
  unsigned keep = at->lanes & lane_bits(radiance.x + radiance.y + radiance.z > 0);
  vuint medium;
  vec origin = leave(at, layers, light.direction, &medium);
  rgi_shadow_queue *queue = wave->shadows + kind;
  if (kind == SHADOW_LOCAL)
    store_rays(queue->rays + queue->count, keep, origin, sub(light.target, origin), 1);
  else
    store_rays(queue->rays + queue->count, keep, origin, light.direction, INFINITY);
  vuint tag = at->id.slot | ((vuint)(light.density == INFINITY) & PUNCTUAL_TAG);
  /* A ray that reaches the sky was inside nothing. */
  if (kind == SHADOW_LOCAL) tag |= medium << MEDIUM_SHIFT;
  store_records(queue->promises + queue->count, keep, &(vec4){radiance, (vfloat)tag}, 1);
  queue->count += (size_t)__builtin_popcount(keep);
}

RGI_INLINE void sample_lights(const rgi_stage *stage, rgi_wave *wave, const vertex *at,
                              const bsdf *layers) {
  if (stage->light_count) {
    pair random = sample_pair(at->id.random, wave->bounce, USE_LOCAL_LIGHT);
    vec point = add_scaled(at->position, at->normal, at->clearance);
    queue_shadow_rays(wave, SHADOW_LOCAL, at, layers, sample_local_light(stage, point, random));
  }
  if (stage->sky.shares) {
    pair random = sample_pair(at->id.random, wave->bounce, USE_SKY);
    queue_shadow_rays(wave, SHADOW_SKY, at, layers, sample_sky(&stage->sky, random));
  }
  if (stage->sun_count) {
    vfloat random =
        stage->sun_count > 1 ? sample_one(at->id.random, wave->bounce, USE_SUN) : splat(0);
    queue_shadow_rays(wave, SHADOW_SUN, at, layers, sample_sun(stage, random));
  }
}

/* Russian roulette. A path that nothing dims must end too: its chance falls as a power of its
 * length, since the usual constant would give a bright room an infinite variance. */
RGI_INLINE vfloat survival_chance(vfloat strength, unsigned bounce) {
  const float certain = 0.2f;
  return vmin(strength * (1 / certain), splat(bounce < 128 ? 1 : 1 - 3 / (float)bounce));
}

/* A path from a diffuse surface already samples a constant sky as well as can be, but a shadow ray
 * in the opposite part of the hemisphere is a second sample for much less than a second path. */
RGI_INLINE void sample_sky_again(rgi_wave *wave, const vertex *at, const frame *axes, pair random,
                                 const float color[3]) {
  vec direction = to_world(axes, cosine_direction((pair){BELOW_ONE - random.u, random.v + 0.5f}));
  vfloat density = diffuse_response(at, direction).density;
  /* With equal densities, multiple importance sampling halves it. */
  float share = 2 * second_sky_share(wave->bounce);
  queue_shadow_rays(wave, SHADOW_SKY, at, NULL,
                    (light_sample){.direction = direction,
                                   .radiance = scale(splat3(color), share / density),
                                   .density = density});
}

RGI_INLINE void continue_paths(const rgi_stage *stage, rgi_wave *wave, const vertex *at,
                               const bsdf *layers, vfloat gain_beyond, vfloat gain_here) {
  pair random = sample_pair(at->id.random, wave->bounce, USE_DIRECTION);
  pair choices = layers
                     ? sample_pair(at->id.random, wave->bounce, USE_LOBE_AND_ROULETTE)
                     : (pair){.u = sample_one(at->id.random, wave->bounce, USE_LOBE_AND_ROULETTE)};
  scattering next;
  if (layers) {
    next = sample_bsdf(layers, random, choices.v);
    if (stage->sky.sampled_twice) next.density = splat(0);
  } else {
    frame axes = frame_around(at->shading_normal);
    next.direction = to_world(&axes, cosine_direction(random));
    next.density = diffuse_response(at, next.direction).density;
    next.weight = grey(only(next.density > 0, splat(1)));
    if (stage->sky.sampled_twice) sample_sky_again(wave, at, &axes, random, stage->sky.color);
  }
  vec throughput = mul(at->throughput, next.weight);
  vfloat gain =
      layers ? pick(dot(next.direction, at->normal) < 0, gain_beyond, gain_here) : splat(1);
  vfloat strength = (throughput.x + throughput.y + throughput.z) * (1.0f / 3) * gain;
  vfloat chance = wave->bounce == 0 ? splat(1) : survival_chance(strength, wave->bounce);
  unsigned keep = at->lanes & lane_bits((strength > 0) & (choices.u < chance));

  path_identity id = at->id;
  vec origin = leave(at, layers, next.direction, &id.medium);
  store_rays(wave->rays + wave->survivors, keep, origin, next.direction, INFINITY);
  store_paths(wave->paths + wave->survivors, keep, scale(throughput, 1 / chance), next.density, id);
  wave->survivors += (size_t)__builtin_popcount(keep);
}

static void scatter_diffuse(const rgi_stage *stage, rgi_wave *wave, size_t count) {
  for (size_t first = 0; first < count; first += LANES) {
    records points = records_from(wave->diffuse + first, sizeof *wave->diffuse);
    vertex at = load_vertex(&points, lanes_below(count - first));
    sample_lights(stage, wave, &at, NULL);
    continue_paths(stage, wave, &at, NULL, splat(1), splat(1));
  }
}

static void scatter_layered(const rgi_stage *stage, rgi_wave *wave, size_t count) {
  for (size_t first = 0; first < count; first += LANES) {
    records points = records_from(wave->layered + first, sizeof *wave->layered);
    vertex at = load_vertex(&points, lanes_below(count - first));
    bsdf layers;
    set_bsdf(&layers, &points, &stage->albedos);
    vec4 inside = load4(&points, FINISH(clearcoat));
    vmask solid = layers.glass > 0, leaving = solid & ((vuint)inside.w != 0);
    at.medium_beyond = pick_uint(solid, (vuint)inside.xyz.z & ~(vuint)leaving, at.id.medium);
    if (lane_bits(has_rough_lobe(&layers)) & at.lanes) sample_lights(stage, wave, &at, &layers);
    /* Radiance is denser inside glass, so a throughput there understates what the path brings. */
    vfloat eta2 = square(layers.eta);
    continue_paths(stage, wave, &at, &layers, pick(solid & ~leaving, eta2, splat(1)),
                   pick(leaving, 1 / eta2, splat(1)));
  }
}

/* ---- Light that paths run into */

RGI_INLINE void add_radiance(rgi_wave *wave, const rgi_arrival *arrivals, size_t remaining,
                             vec factor) {
  for (unsigned lane = 0; lane < RGI_MIN(remaining, LANES); lane++) {
    float *sum = wave->radiance[arrivals[lane].slot];
    sum[0] += arrivals[lane].radiance[0] * factor.x[lane];
    sum[1] += arrivals[lane].radiance[1] * factor.y[lane];
    sum[2] += arrivals[lane].radiance[2] * factor.z[lane];
  }
}

static void add_emitters(const rgi_stage *stage, rgi_wave *wave, size_t count) {
  for (size_t first = 0; first < count; first += LANES) {
    records arrivals = records_from(wave->emitters + first, sizeof(rgi_arrival));
    vec4 from = load4(&arrivals, offsetof(rgi_arrival, vector));
    vuint trail = (vuint)load4(&arrivals, offsetof(rgi_arrival, trail)).xyz.x;
    vfloat ratio = positive(from.w * light_chance(stage, from.xyz, trail));
    add_radiance(wave, wave->emitters + first, count - first, grey(mis_weight(splat(1), ratio)));
  }
}

static void add_skies(const rgi_stage *stage, rgi_wave *wave, size_t count) {
  for (size_t first = 0; first < count; first += LANES) {
    records arrivals = records_from(wave->skies + first, sizeof(rgi_arrival));
    vec4 ray = load4(&arrivals, offsetof(rgi_arrival, vector));
    vfloat sine, weight = splat(1);
    pair at = map_position(&stage->sky, ray.xyz, &sine);
    if (stage->sky.shares)
      weight = pick(ray.w > 0, mis_weight(ray.w, sky_density(&stage->sky, at, sine)), weight);
    add_radiance(wave, wave->skies + first, count - first,
                 scale(sky_radiance(&stage->sky, at), weight));
  }
}

const rgi_shading_kernels RGI_PASTE(rgi_shading, RGI_ISA) = {
    start_paths, scatter_diffuse, scatter_layered, add_emitters, add_skies, tabulate_albedos};
