/* From the scene's materials to the numbers that shading reads. */
#include "render/albedo.h"
#include "render/wave.h"

/* NaN gives `low`. */
static float clamp(float value, float low, float high) {
  return value > low ? (value < high ? value : high) : low;
}

static float fraction(float value) { return clamp(value, 0, 1); }

static bool same_place(const rg_texture *a, const rg_texture *b) {
  bool same = a->image == b->image && a->uv_set == b->uv_set && a->nearest == b->nearest;
  for (unsigned row = 0; row < 2; row++) {
    same &= a->wrap[row] == b->wrap[row];
    for (unsigned column = 0; column < 3; column++)
      same &= a->transform[row][column] == b->transform[row][column];
  }
  return same;
}

static rgi_finish finish_of(const rg_material *source) {
  /* glTF writes an infinite index as 0. An index of exactly 1 has no half vector. */
  float ior = source->ior == 0 ? 1e3f : clamp(source->ior, 1e-3f, 1e3f);
  float reflectance = (ior - 1) * (ior - 1) / ((ior + 1) * (ior + 1));
  rgi_finish finish = {.metallic = fraction(source->metallic),
                       .specular = ior == 1 ? 0 : fraction(source->specular),
                       .roughness = fraction(source->roughness),
                       .transmission = fraction(source->transmission),
                       .ior = fabsf(ior - 1) < 1e-4f ? 1.0001f : ior,
                       .solid = source->transmission > 0 && !source->thin_walled,
                       .sheen_roughness = fraction(source->sheen_roughness),
                       .clearcoat = fraction(source->clearcoat),
                       .clearcoat_roughness = fraction(source->clearcoat_roughness)};
  for (unsigned c = 0; c < 3; c++) {
    finish.base_color[c] = fraction(source->base_color[c]);
    finish.head_on_reflectance[c] = fraction(source->specular_color[c] * reflectance);
    finish.sheen_color[c] = fraction(source->sheen_color[c]);
  }
  return finish;
}

static rgi_material material_of(const rgi_stage *stage, const rg_material *source, uint32_t index) {
  rgi_material material = {.finish = finish_of(source), .source = source};
  const rgi_finish *finish = &material.finish;
  material.layered = finish->metallic > 0 || finish->specular > 0 || finish->transmission > 0 ||
                     finish->clearcoat > 0;
  for (unsigned c = 0; c < 3; c++) {
    material.emission[c] = clamp(source->emission[c], 0, 1e30f);
    material.absorption[c] = clamp((float)(source->absorption[c] / stage->scale), 0, 1e30f);
    material.emits |= material.emission[c] > 0;
    material.layered |= finish->sheen_color[c] > 0;
    if (finish->solid && material.absorption[c] > 0) material.finish.medium = index + 1;
  }
  for (unsigned slot = 0; slot < RG_TEXTURE_SLOTS; slot++)
    material.textures |= (uint32_t)(source->textures[slot].image < stage->scene->image_count)
                         << slot;
  material.distinct_textures = material.textures;
  for (unsigned slot = 0; slot < RG_TEXTURE_SLOTS && material.textures >> slot; slot++)
    for (unsigned earlier = 0; earlier < slot; earlier++)
      if (same_place(source->textures + slot, source->textures + earlier))
        material.distinct_textures &= ~(1u << slot);
  material.may_be_pane =
      finish->transmission > 0 && (finish->roughness * finish->roughness < SMOOTH_ALPHA ||
                                   material.textures >> RG_TEXTURE_ROUGHNESS & 1);
  material.packs_metal_and_roughness =
      material.textures >> RG_TEXTURE_METALLIC & 1 &&
      same_place(source->textures + RG_TEXTURE_METALLIC, source->textures + RG_TEXTURE_ROUGHNESS);
  return material;
}

static uint32_t sheets_for(const rgi_material *material) {
  const rgi_finish *finish = &material->finish;
  if (!finish->solid || finish->roughness == 0) return material->layered;
  /* The index and its inverse may round to either side of a sheet. */
  vuint sheets = to_uint(glass_sheet((vfloat){finish->ior, 1 / finish->ior, 1, 1}));
  return 1 | 3u << sheets[0] | 3u << sheets[1];
}

rg_status rgi_stage_materials(rgi_stage *stage) {
  const rg_scene *scene = stage->scene;
  if (scene->material_count > MAX_MATERIALS)
    return rg_fail(RG_ERROR_LIMIT, "%zu materials are past the limit of %u", scene->material_count,
                   MAX_MATERIALS);
  stage->materials = rgi_new_zeroed(scene->material_count + 1, sizeof *stage->materials);
  if (!stage->materials) return RG_ERROR_MEMORY;
  stage->default_material = rg_default_material();
  for (uint32_t i = 0; i <= scene->material_count; i++) {
    const rg_material *source =
        i < scene->material_count ? scene->materials + i : &stage->default_material;
    stage->materials[i] = material_of(stage, source, i);
    stage->albedo_sheets |= sheets_for(stage->materials + i);
    stage->has_panes |= stage->materials[i].may_be_pane;
    stage->has_media |= stage->materials[i].finish.medium != 0;
    stage->has_cutouts |= source->alpha_mode != RG_ALPHA_OPAQUE;
  }
  size_t texels = 0;
  for (size_t i = 0; i < scene->image_count; i++)
    texels += (size_t)scene->images[i].width * scene->images[i].height;
  stage->has_large_images = texels > (size_t)1 << 19;
  for (unsigned byte = 0; byte < 256; byte++) {
    double value = byte / 255.0;
    stage->linear_decoded[byte] = (float)value;
    stage->srgb_decoded[byte] =
        (float)(value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4));
  }
  return RG_OK;
}
