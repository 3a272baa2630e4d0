/* Materials and their textures. */
#include "io/assimp/convert.h"

#include <assimp/material.h>
#include <string.h>
#include <strings.h>

typedef struct {
  rgi_loader *loader;
  const struct aiScene *scene;
  const struct aiMaterial *source;
  rg_material material;
  rg_status status;
} material_reader;

/* These leave the value as it is where the material has none. Assimp's keys are three arguments. */
static bool get_number(const material_reader *reader, const char *key, unsigned type,
                       unsigned index, float *value) {
  return aiGetMaterialFloatArray(reader->source, key, type, index, value, &(unsigned){1}) ==
         aiReturn_SUCCESS;
}

static void get_color(const material_reader *reader, const char *key, unsigned type, unsigned index,
                      float rgb[3]) {
  struct aiColor4D color;
  if (aiGetMaterialColor(reader->source, key, type, index, &color) == aiReturn_SUCCESS)
    memcpy(rgb, &color, sizeof(float[3]));
}

static const char *file_name(const char *path) {
  const char *name = path + strlen(path);
  while (name > path && name[-1] != '/' && name[-1] != '\\') name--;
  return name;
}

/* An embedded image goes by "*N", or by the name that its file had. */
static const struct aiTexture *find_embedded(const struct aiScene *scene, const char *name) {
  for (unsigned i = 0; i < scene->mNumTextures; i++)
    if (*name == '*' ? strtoul(name + 1, NULL, 10) == i
                     : strcmp(file_name(name), file_name(scene->mTextures[i]->mFilename.data)) == 0)
      return scene->mTextures[i];
  return NULL;
}

static rg_status request_image(const material_reader *reader, const char *name, uint32_t *image) {
  rgi_loader *loader = reader->loader;
  const struct aiTexture *embedded = find_embedded(reader->scene, name);
  if (!embedded) return rgi_request_image_file(loader, loader->path, name, image);
  /* With a height, it is raw pixels, which only some old game formats hold. */
  if (embedded->mHeight || !embedded->mWidth)
    return rgi_warn(loader, "raw embedded textures are left out");
  return rgi_request_image(loader, name, embedded->pcData, embedded->mWidth, image);
}

static bool get_texture(material_reader *reader, enum aiTextureType type, rg_texture_slot slot) {
  rg_texture *texture = &reader->material.textures[slot];
  struct aiString name;
  unsigned uv_set = 0;
  enum aiTextureMapMode modes[3] = {aiTextureMapMode_Wrap, aiTextureMapMode_Wrap};
  if (reader->status ||
      aiGetMaterialTexture(reader->source, type, 0, &name, NULL, &uv_set, NULL, NULL, modes,
                           NULL) != aiReturn_SUCCESS ||
      !name.length)
    return false;
  reader->status = request_image(reader, name.data, &texture->image);
  texture->uv_set = uv_set == 1;
  for (int axis = 0; axis < 2; axis++) {
    if (modes[axis] == aiTextureMapMode_Clamp) texture->wrap[axis] = RG_WRAP_CLAMP;
    if (modes[axis] == aiTextureMapMode_Mirror) texture->wrap[axis] = RG_WRAP_MIRROR;
  }
  ai_real map[5] = {0, 0, 1, 1, 0}; /* a struct aiUVTransform */
  (void)aiGetMaterialFloatArray(reader->source, AI_MATKEY_UVTRANSFORM(type, 0), map,
                                &(unsigned){5});
  rgi_scale_upward_texture(texture, (double[]){map[2], map[3]}, (double[]){map[0], map[1]});
  return texture->image != RG_NONE;
}

static void fill(float rgb[3], float value) { rgb[0] = rgb[1] = rgb[2] = value; }

/* Assimp gives every mesh a material, in this grey and with no name or a name such as this. */
static bool is_made_up(const material_reader *reader) {
  struct aiString name = {0};
  (void)aiGetMaterialString(reader->source, AI_MATKEY_NAME, &name);
  const float *color = reader->material.base_color;
  return strcmp(name.data, AI_DEFAULT_MATERIAL_NAME) == 0 ||
         (color[0] == 0.6f && color[1] == 0.6f && color[2] == 0.6f &&
          (!name.length || strcasestr(name.data, "default")));
}

static void get_surface(material_reader *reader) {
  rg_material *material = &reader->material;
  rgi_phong phong = {0};
  int model = aiShadingMode_Phong;
  (void)aiGetMaterialIntegerArray(reader->source, AI_MATKEY_SHADING_MODEL, &model, NULL);
  (void)get_number(reader, AI_MATKEY_SHININESS, &phong.shininess);
  if (model != aiShadingMode_Gouraud && model != aiShadingMode_Flat &&
      model != aiShadingMode_NoShading && phong.shininess > 0)
    get_color(reader, AI_MATKEY_COLOR_SPECULAR, phong.specular);
  rgi_convert_phong(&phong, material);
  bool metal_map = get_texture(reader, aiTextureType_METALNESS, RG_TEXTURE_METALLIC);
  bool roughness_map = get_texture(reader, aiTextureType_DIFFUSE_ROUGHNESS, RG_TEXTURE_ROUGHNESS);
  if (get_number(reader, AI_MATKEY_METALLIC_FACTOR, &material->metallic) || metal_map) {
    (void)get_number(reader, AI_MATKEY_ROUGHNESS_FACTOR, &material->roughness);
    material->specular = 1;
    fill(material->specular_color, 1);
  }
  if (metal_map) material->metallic = 1;
  if (roughness_map) material->roughness = 1;
  if (!get_texture(reader, aiTextureType_NORMALS, RG_TEXTURE_NORMAL))
    (void)get_texture(reader, aiTextureType_HEIGHT, RG_TEXTURE_NORMAL);
}

rg_status rgi_convert_assimp_material(rgi_loader *loader, const struct aiScene *source,
                                      const struct aiMaterial *given, uint32_t *index) {
  material_reader reader = {loader, source, given, .material = rg_default_material()};
  rg_material *material = &reader.material;
  get_color(&reader, AI_MATKEY_COLOR_DIFFUSE, material->base_color);
  get_color(&reader, AI_MATKEY_BASE_COLOR, material->base_color);
  /* In these formats a texture takes the colour's place. */
  if (get_texture(&reader, aiTextureType_BASE_COLOR, RG_TEXTURE_BASE_COLOR) ||
      get_texture(&reader, aiTextureType_DIFFUSE, RG_TEXTURE_BASE_COLOR)) {
    fill(material->base_color, 1);
  } else if (is_made_up(&reader)) {
    *index = RG_NONE;
    return reader.status;
  }
  for (int i = 0; i < 3 && rgi_has_extension(loader->path, ".3mf"); i++)
    material->base_color[i] = rgi_srgb_to_linear(material->base_color[i]);
  get_color(&reader, AI_MATKEY_COLOR_EMISSIVE, material->emission);
  if (get_texture(&reader, aiTextureType_EMISSIVE, RG_TEXTURE_EMISSION))
    fill(material->emission, 1);
  get_surface(&reader);
  /* Exporters disagree on which end is opaque, but nobody means invisible. */
  if (get_number(&reader, AI_MATKEY_OPACITY, &material->alpha) && !(material->alpha > 0))
    material->alpha = 1;
  if (get_texture(&reader, aiTextureType_OPACITY, RG_TEXTURE_ALPHA) || material->alpha < 1) {
    material->textures[RG_TEXTURE_ALPHA].channel = RGI_ALPHA_OR_GREY;
    material->alpha_mode = RG_ALPHA_BLEND;
  }
  *index = (uint32_t)loader->scene->material_count;
  return reader.status ? reader.status : rg_scene_add_material(loader->scene, material);
}
