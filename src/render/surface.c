/* Vertex attributes and textures at a point of a triangle. */
#include "render/surface.h"

typedef struct {
  const rgi_stage *stage;
  const rg_scene_mesh *mesh;
  const rgi_material *material;
  size_t vertices[3]; /* in the order of the rgi_triangle's corners */
  float u, v;
  uint32_t textures; /* the slots that apply */
  vfloat uvs[2];
} patch;

RGI_INLINE vfloat attribute(const float *values, size_t size, size_t vertex) {
  const float *at = values + size * vertex;
  return (vfloat){at[0], at[1], size > 2 ? at[2] : 0, size > 3 ? at[3] : 0};
}

RGI_INLINE vfloat between(const patch *at, vfloat first, vfloat second, vfloat third) {
  return first + (second - first) * at->u + (third - first) * at->v;
}

RGI_INLINE vfloat interpolate(const patch *at, const float *values, size_t size) {
  return between(at, attribute(values, size, at->vertices[0]),
                 attribute(values, size, at->vertices[1]),
                 attribute(values, size, at->vertices[2]));
}

RGI_INLINE patch patch_at(const rgi_stage *stage, const rgi_placement *placement,
                          const rgi_triangle *triangle, float u, float v) {
  const rg_scene_mesh *mesh = placement->mesh;
  const uint32_t *corners =
      mesh->indices + 3 * ((size_t)(triangle - stage->triangles) - placement->first_triangle);
  patch at = {stage,
              mesh,
              stage->materials + triangle->material,
              {corners[0], corners[1], corners[2]},
              u,
              v,
              0,
              {{0}}};
  if (mesh->uvs[0] || mesh->uvs[1]) at.textures = at.material->textures;
  for (unsigned set = 0; set < 2 && at.textures; set++)
    if (mesh->uvs[set]) at.uvs[set] = interpolate(&at, mesh->uvs[set], 2);
  return at;
}

RGI_INLINE bool has(const patch *at, rg_texture_slot slot) { return at->textures >> slot & 1; }

/* A mesh that lacks the texture's set of coordinates has the other one. */
RGI_INLINE unsigned uv_set(const patch *at, rg_texture_slot slot) {
  unsigned set = at->material->source->textures[slot].uv_set != 0;
  return at->mesh->uvs[set] ? set : !set;
}

RGI_INLINE vfloat texture_at(const patch *at, rg_texture_slot slot, bool is_color) {
  return rgi_look_up(at->stage, at->material->source->textures + slot, at->uvs[uv_set(at, slot)],
                     is_color);
}

RGI_INLINE vfloat tint(const patch *at, rg_texture_slot slot) {
  return has(at, slot) ? positive(texture_at(at, slot, true)) : splat(1);
}

RGI_INLINE float factor(const patch *at, rg_texture_slot slot) {
  if (!has(at, slot)) return 1;
  return saturate(texture_at(at, slot, false))[at->material->source->textures[slot].channel & 3];
}

RGI_INLINE void multiply_color(void *color, vfloat by) {
  by = saturate(by);
  by[3] = 1;
  store(color, load(color) * by);
}

/* The weights are linear only between normals of one length. */
static vfloat smooth_normal(const patch *at, const rgi_site *site) {
  vfloat corners[3];
  for (unsigned i = 0; i < 3; i++) corners[i] = attribute(at->mesh->normals, 3, at->vertices[i]);
  vec columns = transpose(corners[0], corners[1], corners[2], corners[2]).xyz;
  vfloat length2 = dot(columns, columns), inverse = only(length2 > 0, 1 / vsqrt(length2));
  vfloat blended =
      between(at, corners[0] * inverse[0], corners[1] * inverse[1], corners[2] * inverse[2]);
  vfloat normal = unit_or(map_direction(site->placement->normal_to_stage, blended), site->normal);
  return times_sign(normal, splat(dot3(normal, site->normal)));
}

/* The directions of +u and -v in the texture, from the file's tangents or else from the UVs. */
static void tangent_axes(const patch *at, const rgi_site *site, rg_texture_slot slot, vfloat normal,
                         vfloat axes[2]) {
  const rgi_placement *placement = site->placement;
  float handedness;
  vfloat along;
  if (at->mesh->tangents) {
    vfloat tangent = interpolate(at, at->mesh->tangents, 4);
    along = map_direction(placement->to_stage, tangent) * placement->inverse_stretch;
    handedness = placement->mirrored ? -tangent[3] : tangent[3];
  } else {
    const float *uvs = at->mesh->uvs[uv_set(at, slot)];
    const float(*rows)[3] = at->material->source->textures[slot].transform;
    vfloat steps[2],
        edges[2] = {load_xyz(site->triangle->edge_u), load_xyz(site->triangle->edge_v)};
    for (unsigned i = 0; i < 2; i++) {
      vfloat step = attribute(uvs, 2, at->vertices[i + 1]) - attribute(uvs, 2, at->vertices[0]);
      steps[i] =
          (vfloat){rows[0][0], rows[1][0]} * step[0] + (vfloat){rows[0][1], rows[1][1]} * step[1];
      if (at->stage->instanced) edges[i] = map_direction(placement->to_stage, edges[i]);
    }
    float inverse_area = 1 / (steps[0][0] * steps[1][1] - steps[0][1] * steps[1][0]);
    along = (edges[0] * steps[1][1] - edges[1] * steps[0][1]) * inverse_area;
    vfloat upwards = (edges[0] * steps[1][0] - edges[1] * steps[0][0]) * inverse_area;
    handedness = dot3(cross3(normal, along), upwards);
  }
  axes[0] = unit_or(along - normal * dot3(along, normal), splat(0));
  axes[1] = times_sign(cross3(normal, axes[0]), splat(handedness));
}

static vfloat mapped_normal(const patch *at, const rgi_site *site, rg_texture_slot slot,
                            float strength, vfloat normal) {
  if (!has(at, slot)) return normal;
  vfloat axes[2], local = 2 * texture_at(at, slot, false) - 1;
  tangent_axes(at, site, slot, normal, axes);
  return unit_or((axes[0] * local[0] + axes[1] * local[1]) * strength + normal * positive(local)[2],
                 normal);
}

static void apply_textures(const patch *at, const rgi_site *site, rgi_look *look) {
  const rg_material *source = at->material->source;
  rgi_finish *finish = &look->finish;
  multiply_color(finish->base_color, tint(at, RG_TEXTURE_BASE_COLOR));
  look->emission *= tint(at, RG_TEXTURE_EMISSION);
  look->shading_normal =
      mapped_normal(at, site, RG_TEXTURE_NORMAL, source->normal_scale, look->shading_normal);
  if (!at->material->layered) return;
  look->coat_normal = mapped_normal(at, site, RG_TEXTURE_CLEARCOAT_NORMAL,
                                    source->clearcoat_normal_scale, look->coat_normal);
  multiply_color(finish->head_on_reflectance, tint(at, RG_TEXTURE_SPECULAR_COLOR));
  multiply_color(finish->sheen_color, tint(at, RG_TEXTURE_SHEEN_COLOR));
  if (at->material->packs_metal_and_roughness) {
    vfloat both = saturate(texture_at(at, RG_TEXTURE_METALLIC, false));
    finish->metallic *= both[source->textures[RG_TEXTURE_METALLIC].channel & 3];
    finish->roughness *= both[source->textures[RG_TEXTURE_ROUGHNESS].channel & 3];
  } else {
    finish->metallic *= factor(at, RG_TEXTURE_METALLIC);
    finish->roughness *= factor(at, RG_TEXTURE_ROUGHNESS);
  }
  finish->transmission *= factor(at, RG_TEXTURE_TRANSMISSION);
  finish->specular *= factor(at, RG_TEXTURE_SPECULAR);
  finish->clearcoat *= factor(at, RG_TEXTURE_CLEARCOAT);
  finish->clearcoat_roughness *= factor(at, RG_TEXTURE_CLEARCOAT_ROUGHNESS);
  finish->sheen_roughness *= factor(at, RG_TEXTURE_SHEEN_ROUGHNESS);
}

void rgi_apply_attributes(const rgi_stage *stage, const rgi_site *site, rgi_look *look) {
  patch at = patch_at(stage, site->placement, site->triangle, site->u, site->v);
  if (at.mesh->normals) look->shading_normal = look->coat_normal = smooth_normal(&at, site);
  if (at.mesh->colors)
    multiply_color(look->finish.base_color, interpolate(&at, at.mesh->colors, 4));
  if (at.textures) apply_textures(&at, site, look);
}

void rgi_prefetch_textures(const rgi_stage *stage, const rg_hit *hit) {
  if (is_on_sphere(stage, hit)) return;
  const rgi_triangle *triangle = triangle_of(stage, hit);
  uint32_t slots = stage->materials[triangle->material].distinct_textures;
  if (!slots) return;
  patch at = patch_at(stage, placement_of(stage, hit, triangle), triangle, hit->u, hit->v);
  for (slots &= at.textures; slots; slots &= slots - 1) {
    rg_texture_slot slot = (rg_texture_slot)__builtin_ctz(slots);
    rgi_prefetch_texels(stage, at.material->source->textures + slot, at.uvs[uv_set(&at, slot)]);
  }
}

static float coverage_at(const patch *at) {
  const rg_material *source = at->material->source;
  if (source->alpha_mode == RG_ALPHA_OPAQUE) return 1;
  float alpha = source->alpha * factor(at, RG_TEXTURE_ALPHA);
  if (at->mesh->colors) alpha *= saturate(interpolate(at, at->mesh->colors, 4))[3];
  return source->alpha_mode == RG_ALPHA_MASK ? (float)(alpha >= source->alpha_cutoff) : alpha;
}

float rgi_coverage(const rgi_stage *stage, const rgi_placement *placement,
                   const rgi_triangle *triangle, float u, float v) {
  patch at = patch_at(stage, placement, triangle, u, v);
  return coverage_at(&at);
}

void rgi_light_emission(const rgi_stage *stage, const rgi_light *light, float u, float v,
                        float color[4]) {
  const rgi_placement *placement = stage->placements + light->placement;
  patch at = patch_at(stage, placement,
                      stage->triangles + placement->first_triangle + light->primitive, u, v);
  store(color, load(at.material->emission) * tint(&at, RG_TEXTURE_EMISSION) * coverage_at(&at));
}
