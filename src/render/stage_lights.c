/* Lists the lights: emissive triangles and spheres, points, spots and suns. */
#include "render/surface.h"

/* Emitters past this many are found by paths alone, which is noisier but as right. */
#define MAX_EMITTERS ((size_t)1 << 22)

static rgi_light *add_light(rgi_array *lights, rgi_light_kind kind, vfloat position,
                            vfloat emission) {
  rgi_light *light = rgi_array_add(lights, 1, sizeof *light);
  if (!light) return NULL;
  *light = (rgi_light){0};
  store(light->position, position);
  store(light->emission, emission);
  light->kind = kind;
  light->varies = false;
  return light;
}

static bool varies(const rgi_material *material) {
  return material->textures >> RG_TEXTURE_EMISSION & 1 ||
         material->source->alpha_mode != RG_ALPHA_OPAQUE;
}

/* Whether the two make a parallelogram, and if so at which corner of the first its sides meet. Most
 * lamps do, and as one light their samples are better spread and cheaper to draw. */
static bool are_halves(const rgi_triangle *first, const rgi_triangle *second, unsigned *apex) {
  vfloat start = load_xyz(first->corner), offset = load_xyz(second->corner) - start;
  const vfloat own[3] = {splat(0), load_xyz(first->edge_u), load_xyz(first->edge_v)};
  const vfloat other[3] = {offset, offset + load_xyz(second->edge_u),
                           offset + load_xyz(second->edge_v)};
  vfloat rounding = 0x1p-23f * (vabs(start) + vabs(own[1]) + vabs(own[2]));
  for (unsigned i = 0; i < 9; i++) {
    /* Turned about the middle of the shared edge, one lies on the other. */
    vfloat doubled_middle = own[1] + own[2] - own[i / 3];
    bool alike = true;
    for (unsigned k = 0; k < 3; k++)
      alike &=
          !any(~(vabs(own[(i / 3 + k) % 3] + other[(i + k) % 3] - doubled_middle) <= rounding));
    if (alike) return *apex = i / 3, true;
  }
  return false;
}

/* Adds the triangle, with the next if that is its other half, and moves `*primitive` past them. */
static bool add_triangle(rgi_stage *stage, rgi_array *lights, uint32_t index, uint32_t *primitive) {
  const rgi_placement *placement = stage->placements + index;
  rgi_triangle *triangle = stage->triangles + placement->first_triangle + *primitive;
  const rgi_material *material = stage->materials + triangle->material;
  unsigned apex = 0;
  bool paired = *primitive + 1 < placement->mesh->triangle_count && !varies(material) &&
                triangle[1].material == triangle->material &&
                are_halves(triangle, triangle + 1, &apex);
  const vfloat corners[3] = {splat(0), load_xyz(triangle->edge_u), load_xyz(triangle->edge_v)};
  rgi_site corner = {load_xyz(triangle->corner) + corners[apex], load_xyz(triangle->normal),
                     triangle->clearance, .placement = placement};
  vfloat edge_u = corners[(apex + 1) % 3] - corners[apex],
         edge_v = corners[(apex + 2) % 3] - corners[apex];
  if (stage->instanced) {
    place_in_stage(&corner);
    edge_u = map_direction(placement->to_stage, edge_u);
    edge_v = map_direction(placement->to_stage, edge_v);
  }
  triangle->light = triangle[paired].light = (uint32_t)lights->count - placement->first_light;
  rgi_light *light =
      add_light(lights, material->source->double_sided ? LIGHT_TWO_SIDED : LIGHT_ONE_SIDED,
                corner.position, load(material->emission));
  if (!light) return false;
  store(light->edge_u, edge_u);
  store(light->edge_v, edge_v);
  store(light->normal, corner.normal);
  light->clearance = corner.clearance * (paired ? 2 : 1);
  light->area =
      (float)(vec_length(vec_cross(vec_of_floats(light->edge_u), vec_of_floats(light->edge_v))) /
              (paired ? 1 : 2));
  light->varies = varies(material);
  light->is_parallelogram = paired;
  const uint32_t painted = 1u << RG_TEXTURE_EMISSION | 1u << RG_TEXTURE_BASE_COLOR;
  stage->is_lit |= (material->textures & painted) != painted;
  light->placement = index;
  light->primitive = *primitive;
  *primitive += 1 + paired;
  return true;
}

static size_t count_emitters(const rgi_stage *stage, const rg_scene_mesh *mesh) {
  size_t count = 0, different = mesh->triangle_materials ? mesh->triangle_count : 1;
  for (size_t i = 0; i < different; i++)
    count += stage->materials[triangle_material(stage, mesh, i)].emits;
  return mesh->triangle_materials ? count : count * mesh->triangle_count;
}

static bool add_meshes(rgi_stage *stage, rgi_array *lights) {
  const rg_scene *scene = stage->scene;
  size_t *emitters = rgi_new_zeroed(scene->mesh_count, sizeof *emitters);
  bool added = emitters != NULL;
  for (size_t i = 0; added && i < scene->mesh_count; i++)
    emitters[i] = count_emitters(stage, scene->meshes + i);
  for (uint32_t i = 0; added && i < scene->instance_count; i++) {
    rgi_placement *placement = stage->placements + i;
    size_t count = emitters[scene->instances[i].mesh];
    bool sampled = count > 0 && lights->count + count <= MAX_EMITTERS;
    stage->has_emitters |= count > 0;
    stage->is_lit |= count > 0 && !sampled;
    placement->first_light = sampled ? (uint32_t)lights->count : RG_NONE;
    for (uint32_t k = 0; sampled && added && k < placement->mesh->triangle_count;) {
      if (stage->materials[triangle_material(stage, placement->mesh, k)].emits)
        added = add_triangle(stage, lights, i, &k);
      else
        k++;
    }
  }
  free(emitters);
  return added;
}

static bool add_balls(rgi_stage *stage, rgi_array *lights) {
  for (size_t i = 0; i < stage->scene->sphere_count && lights->count < MAX_EMITTERS; i++) {
    rgi_ball *ball = stage->balls + i;
    const rgi_material *material = stage->materials + ball->material;
    if (!material->emits) continue;
    stage->has_emitters = stage->is_lit = true;
    ball->light = (uint32_t)lights->count;
    rgi_light *light =
        add_light(lights, LIGHT_SPHERE, load_xyz(ball->center), load(material->emission));
    if (!light) return false;
    light->radius = ball->radius;
    light->clearance = ball->clearance;
    light->area = PI * ball->radius * ball->radius;
  }
  return true;
}

static vfloat in_lanes(vec3 a) { return (vfloat){(float)a.x, (float)a.y, (float)a.z}; }

static bool add_punctual(rgi_stage *stage, rgi_array *lights, const rg_scene_light *source) {
  vec3 intensity = vec_max(vec_of_floats(source->intensity), (vec3){0});
  vec3 axis = vec_normalize(vec_of_floats(source->direction));
  if (!(vec_largest(intensity) > 0)) return true;
  stage->has_emitters = stage->is_lit = true;
  if (source->kind == RG_LIGHT_DIRECTIONAL) {
    rgi_add_sun(stage, vec_scale(axis, -1), intensity);
    return true;
  }
  rgi_light *light =
      add_light(lights, LIGHT_POINT, in_lanes(to_stage(stage, vec_of(source->position))),
                in_lanes(vec_scale(intensity, stage->scale * stage->scale)));
  if (!light) return false;
  light->radius = source->range > 0 ? (float)(source->range * stage->scale) : INFINITY;
  light->area = 1;
  light->spot_offset = 1;
  if (source->kind == RG_LIGHT_SPOT) {
    double outer = cos((double)source->outer_angle),
           slope = 1 / fmax(cos((double)source->inner_angle) - outer, 1e-3);
    vec_store_floats(light->normal, axis);
    light->spot_slope = (float)slope;
    light->spot_offset = (float)(-outer * slope);
  }
  return true;
}

void rgi_add_sun(rgi_stage *stage, vec3 towards, vec3 irradiance) {
  rgi_sun *sun = stage->suns + stage->sun_count++;
  vec_store_floats(sun->towards, towards);
  vec_store_floats(sun->irradiance, irradiance);
}

rg_status rgi_stage_lights(rgi_stage *stage) {
  const rg_scene *scene = stage->scene;
  rgi_array lights = {0};
  stage->suns = rgi_new_zeroed(scene->light_count + 1, sizeof *stage->suns);
  bool added = stage->suns && add_meshes(stage, &lights) && add_balls(stage, &lights);
  for (size_t i = 0; added && i < scene->light_count; i++)
    added = add_punctual(stage, &lights, scene->lights + i);
  stage->lights = lights.items;
  stage->light_count = (uint32_t)lights.count;
  rg_status status = added ? rgi_stage_flush_lamps(stage) : RG_ERROR_MEMORY;
  return status == RG_OK ? rgi_stage_light_tree(stage) : status;
}
