/* Bringing other formats' materials and colours into glTF's model. */
#include "io/loader.h"

#include <string.h>

#define LARGEST_VALUE 1e30f

static float largest(const float color[3]) { return fmaxf(color[0], fmaxf(color[1], color[2])); }

void rgi_convert_phong(const rgi_phong *phong, rg_material *material) {
  /* Walter et al. 2007: an exponent n is like a microfacet width of sqrt(2 / (n + 2)). */
  material->roughness = powf(2 / (fmaxf(phong->shininess, 0) + 2), 0.25f);
  float diffuse = largest(material->base_color), specular = largest(phong->specular);
  if (!(material->ior > 1)) material->ior = 1.5f;
  if (phong->glass) {
    /* Files disagree on whether the filter is what passes or what is lost: only its hue counts. */
    float brightest = largest(phong->filter);
    for (int i = 0; i < 3; i++)
      material->base_color[i] = brightest > 0 ? phong->filter[i] / brightest : 1;
    material->transmission = material->specular = material->alpha = 1;
    material->roughness = 0;
  } else if (specular > 0 && diffuse < 0.1f * specular) {
    memcpy(material->base_color, phong->specular, sizeof phong->specular);
    material->textures[RG_TEXTURE_BASE_COLOR] = material->textures[RG_TEXTURE_SPECULAR_COLOR];
    material->metallic = 1;
    if (phong->mirror) material->roughness = 0;
  } else if (specular > 0) {
    /* Only a mirror's colour is a reflectance: exporters write 0.5 for ordinary plastic. */
    float head_on = (material->ior - 1) / (material->ior + 1);
    float scale = phong->mirror ? 1 / (head_on * head_on) : 2;
    for (int i = 0; i < 3; i++) material->specular_color[i] = scale * phong->specular[i];
    material->specular = 1;
    if (phong->mirror && !(phong->shininess > 0)) material->roughness = 0;
  }
}

/* NaN becomes `low`. */
static void clamp(float *values, int count, float low, float high) {
  for (int i = 0; i < count; i++) values[i] = fminf(fmaxf(values[i], low), high);
}

void rgi_clamp_material(rg_material *material) {
  float *fractions[] = {&material->alpha,        &material->metallic,
                        &material->roughness,    &material->specular,
                        &material->transmission, &material->sheen_roughness,
                        &material->clearcoat,    &material->clearcoat_roughness};
  for (size_t i = 0; i < RGI_COUNT_OF(fractions); i++) clamp(fractions[i], 1, 0, 1);
  clamp(material->base_color, 3, 0, 1);
  clamp(material->sheen_color, 3, 0, 1);
  clamp(material->emission, 3, 0, LARGEST_VALUE);
  clamp(material->absorption, 3, 0, LARGEST_VALUE);
  clamp(material->specular_color, 3, 0, LARGEST_VALUE);
  clamp(&material->alpha_cutoff, 1, 0, LARGEST_VALUE);
  clamp(&material->ior, 1, 1, 1e3f);
  clamp(&material->normal_scale, 1, -1e3f, 1e3f);
  clamp(&material->clearcoat_normal_scale, 1, -1e3f, 1e3f);
  for (int slot = 0; slot < RG_TEXTURE_SLOTS; slot++)
    for (int row = 0; row < 2; row++)
      clamp(material->textures[slot].transform[row], 3, -1e9f, 1e9f);
}

void rgi_scale_upward_texture(rg_texture *texture, const double scale[2], const double offset[2]) {
  texture->transform[0][0] = (float)scale[0];
  texture->transform[0][2] = (float)offset[0];
  texture->transform[1][1] = (float)scale[1];
  texture->transform[1][2] = (float)(1 - scale[1] - offset[1]);
}

float rgi_srgb_to_linear(float value) {
  return value <= 0.04045f ? value / 12.92f : powf((value + 0.055f) / 1.055f, 2.4f);
}

static void linearize_colors(float *colors, size_t vertex_count) {
  bool bytes = false;
  for (size_t i = 0; i < 4 * vertex_count; i++) bytes |= i % 4 != 3 && colors[i] >= 2;
  float of_byte[256], scale = bytes ? 1 : 255;
  for (int i = 0; i < 256; i++) of_byte[i] = rgi_srgb_to_linear((float)i / 255);
  for (float *color = colors; color < colors + 4 * vertex_count; color += 4) {
    for (int i = 0; i < 3; i++) {
      float level = color[i] > 0 ? RGI_MIN(color[i] * scale, 255) : 0;
      color[i] = (float)(int)level == level ? of_byte[(int)level] : rgi_srgb_to_linear(level / 255);
    }
  }
}

rg_status rgi_add_white_material(rg_scene *scene, uint32_t *index) {
  rg_material white = rg_default_material();
  for (int i = 0; i < 3; i++) white.base_color[i] = 1;
  *index = (uint32_t)scene->material_count;
  return rg_scene_add_material(scene, &white);
}

rg_status rgi_show_colors(rg_scene *scene, rg_scene_mesh *mesh) {
  if (!mesh->colors) return RG_OK;
  linearize_colors(mesh->colors, mesh->vertex_count);
  return mesh->material == RG_NONE ? rgi_add_white_material(scene, &mesh->material) : RG_OK;
}
