/* People put a lamp right in the plane of a ceiling, and exporters write a face twice to make it
 * two-sided. Rounding would then decide which one a path hits, while light samples would count all
 * the lamps. So a lamp lies on top of whatever shares its place, and of two lamps the first. */
#include "render/point.h"

enum { SPOTS = 5, LIGHTS_AT_ONCE = 256 };

/* Null unless the hit is on a triangle that is sampled as a light. */
static const rgi_light *light_at(const rgi_stage *stage, const rg_hit *hit) {
  if (is_on_sphere(stage, hit)) return NULL;
  const rgi_triangle *triangle = triangle_of(stage, hit);
  uint32_t first = placement_of(stage, hit, triangle)->first_light;
  return first == RG_NONE || triangle->light == RG_NONE ? NULL
                                                        : stage->lights + first + triangle->light;
}

static bool emits_towards(const rgi_light *light, vfloat direction) {
  return light && any(load_xyz(light->emission) > 0) &&
         (light->kind == LIGHT_TWO_SIDED || dot3(load(light->normal), direction) > 0);
}

bool rgi_is_lamp_facing(const rgi_stage *stage, const rg_ray *ray, const rg_hit *hit) {
  return emits_towards(light_at(stage, hit), -load_xyz(ray->direction));
}

typedef struct {
  rgi_stage *stage;
  rgi_light *lights[LIGHTS_AT_ONCE];
  bool covered[LIGHTS_AT_ONCE]; /* by an earlier lamp that shines wherever this one does */
} survey;

static bool note_overlap(void *user, size_t ray, const rg_hit *hit) {
  survey *found = user;
  rgi_stage *stage = found->stage;
  const rgi_light *own = found->lights[ray], *other = light_at(stage, hit);
  if (other == own || is_on_sphere(stage, hit)) return false;
  rgi_material *material = stage->materials + triangle_of(stage, hit)->material;
  stage->has_flush_lamps = material->touches_lamp = true;
  vfloat front = load_xyz(own->normal);
  found->covered[ray] |= emits_towards(other, front) && other < own &&
                         material->source->alpha_mode == RG_ALPHA_OPAQUE &&
                         (own->kind == LIGHT_ONE_SIDED || emits_towards(other, -front));
  return false;
}

/* A short ray through the light: in its middle, and then near each corner. */
static rg_ray probe_of(const rgi_light *light, unsigned spot) {
  static const float weights[SPOTS][2] = {
      {0.3f, 0.35f}, {0.05f, 0.06f}, {0.9f, 0.04f}, {0.03f, 0.9f}, {0.93f, 0.95f}};
  const float *weight = weights[spot % (SPOTS - !light->is_parallelogram)];
  rg_ray ray;
  store(ray.origin, load_xyz(light->position) + load_xyz(light->edge_u) * weight[0] +
                        load_xyz(light->edge_v) * weight[1]);
  store(ray.direction, load(light->normal));
  ray.tmin = -light->clearance, ray.tmax = light->clearance;
  return ray;
}

/* Turns off those of the lights that are covered at every spot. */
static rg_status survey_lights(survey *found, size_t count) {
  const rg_query_options options = {.threads = 1, .filter = note_overlap, .filter_user = found};
  for (unsigned spot = 0; spot < SPOTS; spot++) {
    rg_ray rays[LIGHTS_AT_ONCE];
    bool occluded[LIGHTS_AT_ONCE];
    for (size_t i = 0; i < count; i++) rays[i] = probe_of(found->lights[i], spot);
    memset(found->covered, false, sizeof found->covered);
    rg_status status = rg_occluded(found->stage->built.accel, rays, occluded, count, &options);
    if (status != RG_OK) return status;
    size_t probed = count;
    count = 0;
    for (size_t i = 0; i < probed; i++)
      if (found->covered[i]) found->lights[count++] = found->lights[i];
  }
  for (size_t i = 0; i < count; i++) {
    store(found->lights[i]->emission, splat(0));
    found->lights[i]->varies = false;
  }
  return RG_OK;
}

rg_status rgi_stage_flush_lamps(rgi_stage *stage) {
  survey found = {.stage = stage};
  rg_status status = RG_OK;
  for (size_t next = 0; next < stage->light_count && status == RG_OK;) {
    size_t count = 0;
    for (; next < stage->light_count && count < LIGHTS_AT_ONCE; next++)
      if (stage->lights[next].kind <= LIGHT_TWO_SIDED) found.lights[count++] = stage->lights + next;
    status = survey_lights(&found, count);
  }
  return status;
}
