/* Materials, their extensions and their textures. */
#include "io/gltf/gltf.h"

enum { RED, GREEN, BLUE, ALPHA };
enum { GL_NEAREST = 9728, GL_CLAMP_TO_EDGE = 33071, GL_MIRRORED_REPEAT = 33648 };

typedef struct {
  gltf_reader *gltf;
  rg_material material;
  const cJSON *section; /* the object whose members are being read; null gives the defaults */
} material_reader;

static float factor(const material_reader *reader, const char *key, double absent) {
  return (float)rgi_gltf_number(reader->gltf, reader->section, key, absent);
}

/* Returns the fourth component, where `count` is 4. */
static float color(const material_reader *reader, const char *key, int count, double absent,
                   float rgb[3]) {
  double values[4] = {absent, absent, absent, 1};
  (void)rgi_gltf_numbers(reader->gltf, reader->section, key, values, count);
  for (int i = 0; i < 3; i++) rgb[i] = (float)values[i];
  return (float)values[3];
}

static void read_sampler(gltf_reader *gltf, const cJSON *sampler, rg_texture *texture) {
  texture->nearest = rgi_gltf_size(gltf, sampler, "magFilter", 0) == GL_NEAREST;
  for (int axis = 0; axis < 2; axis++) {
    size_t code = rgi_gltf_size(gltf, sampler, axis ? "wrapT" : "wrapS", 0);
    if (code == GL_CLAMP_TO_EDGE) texture->wrap[axis] = RG_WRAP_CLAMP;
    if (code == GL_MIRRORED_REPEAT) texture->wrap[axis] = RG_WRAP_MIRROR;
  }
}

static void read_transform(gltf_reader *gltf, const cJSON *transform, rg_texture *texture) {
  double offset[2] = {0, 0}, scale[2] = {1, 1},
         angle = rgi_gltf_number(gltf, transform, "rotation", 0);
  (void)rgi_gltf_numbers(gltf, transform, "offset", offset, 2);
  (void)rgi_gltf_numbers(gltf, transform, "scale", scale, 2);
  /* Anticlockwise as seen in the image, where v runs down. */
  double rotation[2][2] = {{cos(angle), sin(angle)}, {-sin(angle), cos(angle)}};
  for (int i = 0; i < 2; i++) {
    for (int j = 0; j < 2; j++) texture->transform[i][j] = (float)(rotation[i][j] * scale[j]);
    texture->transform[i][2] = (float)offset[i];
  }
}

/* Returns its "scale", which normal maps have. */
static float texture(material_reader *reader, const char *key, rg_texture_slot slot,
                     uint32_t channel) {
  gltf_reader *gltf = reader->gltf;
  const cJSON *use = rgi_gltf_member(gltf, reader->section, key, cJSON_Object);
  const gltf_item *item = rgi_gltf_reference(gltf, use, "index", GLTF_TEXTURES);
  if (!item) return 1;
  rg_texture *result = &reader->material.textures[slot];
  const cJSON *transform = rgi_gltf_extension(gltf, use, "KHR_texture_transform");
  size_t uv_set =
      rgi_gltf_size(gltf, transform, "texCoord", rgi_gltf_size(gltf, use, "texCoord", 0));
  const gltf_item *sampler = rgi_gltf_reference(gltf, item->json, "sampler", GLTF_SAMPLERS);
  gltf_item *image = rgi_gltf_reference(gltf, item->json, "source", GLTF_IMAGES);
  if (image && uv_set > 1) {
    gltf->status = rgi_warn(gltf->loader, "textures on UV sets past the second are left out");
  } else if (image) {
    result->image = rgi_gltf_image(gltf, image);
    result->uv_set = (uint32_t)uv_set;
    result->channel = channel;
    read_sampler(gltf, sampler ? sampler->json : NULL, result);
    read_transform(gltf, transform, result);
  }
  return (float)rgi_gltf_number(gltf, use, "scale", 1);
}

static void read_core(material_reader *reader, const cJSON *json) {
  rg_material *material = &reader->material;
  reader->section = json;
  (void)color(reader, "emissiveFactor", 3, 0, material->emission);
  (void)texture(reader, "emissiveTexture", RG_TEXTURE_EMISSION, RED);
  material->normal_scale = texture(reader, "normalTexture", RG_TEXTURE_NORMAL, RED);
  material->double_sided = cJSON_IsTrue(cJSON_GetObjectItemCaseSensitive(json, "doubleSided"));
  material->alpha_cutoff = factor(reader, "alphaCutoff", 0.5);
  const char *mode = rgi_gltf_text(reader->gltf, json, "alphaMode", "OPAQUE");
  if (strcmp(mode, "MASK") == 0) material->alpha_mode = RG_ALPHA_MASK;
  if (strcmp(mode, "BLEND") == 0) material->alpha_mode = RG_ALPHA_BLEND;

  reader->section = rgi_gltf_member(reader->gltf, json, "pbrMetallicRoughness", cJSON_Object);
  material->alpha = color(reader, "baseColorFactor", 4, 1, material->base_color);
  material->metallic = factor(reader, "metallicFactor", 1);
  material->roughness = factor(reader, "roughnessFactor", 1);
  (void)texture(reader, "baseColorTexture", RG_TEXTURE_BASE_COLOR, RED);
  (void)texture(reader, "metallicRoughnessTexture", RG_TEXTURE_METALLIC, BLUE);
  (void)texture(reader, "metallicRoughnessTexture", RG_TEXTURE_ROUGHNESS, GREEN);
}

static bool enter_extension(material_reader *reader, const cJSON *json, const char *name) {
  reader->section = rgi_gltf_extension(reader->gltf, json, name);
  return reader->section != NULL;
}

static void read_layers(material_reader *reader, const cJSON *json) {
  rg_material *material = &reader->material;
  (void)enter_extension(reader, json, "KHR_materials_emissive_strength");
  for (int i = 0; i < 3; i++) material->emission[i] *= factor(reader, "emissiveStrength", 1);

  (void)enter_extension(reader, json, "KHR_materials_specular");
  material->specular = factor(reader, "specularFactor", 1);
  (void)color(reader, "specularColorFactor", 3, 1, material->specular_color);
  (void)texture(reader, "specularTexture", RG_TEXTURE_SPECULAR, ALPHA);
  (void)texture(reader, "specularColorTexture", RG_TEXTURE_SPECULAR_COLOR, RED);

  (void)enter_extension(reader, json, "KHR_materials_clearcoat");
  material->clearcoat = factor(reader, "clearcoatFactor", 0);
  material->clearcoat_roughness = factor(reader, "clearcoatRoughnessFactor", 0);
  (void)texture(reader, "clearcoatTexture", RG_TEXTURE_CLEARCOAT, RED);
  (void)texture(reader, "clearcoatRoughnessTexture", RG_TEXTURE_CLEARCOAT_ROUGHNESS, GREEN);
  material->clearcoat_normal_scale =
      texture(reader, "clearcoatNormalTexture", RG_TEXTURE_CLEARCOAT_NORMAL, RED);

  (void)enter_extension(reader, json, "KHR_materials_sheen");
  (void)color(reader, "sheenColorFactor", 3, 0, material->sheen_color);
  material->sheen_roughness = factor(reader, "sheenRoughnessFactor", 0);
  (void)texture(reader, "sheenColorTexture", RG_TEXTURE_SHEEN_COLOR, RED);
  (void)texture(reader, "sheenRoughnessTexture", RG_TEXTURE_SHEEN_ROUGHNESS, ALPHA);
}

static void read_interior(material_reader *reader, const cJSON *json) {
  rg_material *material = &reader->material;
  (void)enter_extension(reader, json, "KHR_materials_ior");
  material->ior = factor(reader, "ior", 1.5);
  if (material->ior == 0) material->ior = INFINITY;

  (void)enter_extension(reader, json, "KHR_materials_transmission");
  material->transmission = factor(reader, "transmissionFactor", 0);
  (void)texture(reader, "transmissionTexture", RG_TEXTURE_TRANSMISSION, RED);

  /* A ray tracer measures the thickness itself, so the factor tells only whether there is one. */
  (void)enter_extension(reader, json, "KHR_materials_volume");
  material->thin_walled = !(factor(reader, "thicknessFactor", 0) > 0);
  float left[3], distance = factor(reader, "attenuationDistance", INFINITY);
  (void)color(reader, "attenuationColor", 3, 1, left);
  for (int i = 0; i < 3 && !material->thin_walled; i++)
    material->absorption[i] = -logf(fmaxf(left[i], 1e-12f)) / distance;
}

/* Other shading models, as nearly as this one has them. */
static void read_other_models(material_reader *reader, const cJSON *json) {
  rg_material *material = &reader->material;
  bool unlit = enter_extension(reader, json, "KHR_materials_unlit");
  if (unlit) material->metallic = material->specular = 0;
  if (unlit || !enter_extension(reader, json, "KHR_materials_pbrSpecularGlossiness")) return;
  material->alpha = color(reader, "diffuseFactor", 4, 1, material->base_color);
  (void)color(reader, "specularFactor", 3, 1, material->specular_color);
  for (int i = 0; i < 3; i++) material->specular_color[i] /= 0.04f;
  (void)texture(reader, "diffuseTexture", RG_TEXTURE_BASE_COLOR, RED);
  (void)texture(reader, "specularGlossinessTexture", RG_TEXTURE_SPECULAR_COLOR, RED);
  /* No slot takes 1 less a texture, so a glossiness map counts as its middle value. */
  bool mapped = material->textures[RG_TEXTURE_SPECULAR_COLOR].image != RG_NONE;
  material->roughness = 1 - factor(reader, "glossinessFactor", 1) * (mapped ? 0.5f : 1);
  material->textures[RG_TEXTURE_ROUGHNESS].image = RG_NONE;
  material->metallic = 0;
}

uint32_t rgi_gltf_material(gltf_reader *gltf, gltf_item *item) {
  if (item->made) return item->index;
  gltf_place outer = rgi_gltf_enter(gltf, GLTF_MATERIALS, item);
  material_reader reader = {.gltf = gltf, .material = rg_default_material()};
  read_core(&reader, item->json);
  read_layers(&reader, item->json);
  read_interior(&reader, item->json);
  read_other_models(&reader, item->json);
  rg_texture *textures = reader.material.textures;
  if (reader.material.alpha_mode != RG_ALPHA_OPAQUE) {
    textures[RG_TEXTURE_ALPHA] = textures[RG_TEXTURE_BASE_COLOR];
    textures[RG_TEXTURE_ALPHA].channel = ALPHA;
  }
  item->made = true;
  item->index = (uint32_t)gltf->loader->scene->material_count;
  if (!gltf->status) gltf->status = rg_scene_add_material(gltf->loader->scene, &reader.material);
  gltf->place = outer;
  return item->index;
}
