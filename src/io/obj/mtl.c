/* MTL: Wavefront's Phong materials, and the physically based statements that were added later. */
#include "io/obj/wavefront.h"

/* NaN marks a value that the file has not given. */
typedef struct {
  rg_material material;
  rgi_phong phong;
  float diffuse[3], emission[3], illumination, dissolve, transparency, roughness, metallic;
} definition;

typedef struct {
  const char *keyword;
  size_t offset, count;
} number_statement;

#define NUMBERS(keyword, field, count)                                                             \
  { keyword, offsetof(definition, field), count }
static const number_statement number_statements[] = {
    NUMBERS("Kd", diffuse, 3),
    NUMBERS("Ks", phong.specular, 3),
    NUMBERS("Ke", emission, 3),
    NUMBERS("Tf", phong.filter, 3),
    NUMBERS("Kt", phong.filter, 3),
    NUMBERS("Ns", phong.shininess, 1),
    NUMBERS("Ni", material.ior, 1),
    NUMBERS("illum", illumination, 1),
    NUMBERS("d", dissolve, 1),
    NUMBERS("Tr", transparency, 1),
    NUMBERS("Pr", roughness, 1),
    NUMBERS("Pm", metallic, 1),
    NUMBERS("Ps", material.sheen_color, 3),
    NUMBERS("Pc", material.clearcoat, 1),
    NUMBERS("Pcr", material.clearcoat_roughness, 1)};

static const struct {
  const char *keyword;
  rg_texture_slot slot;
} map_statements[] = {{"map_Kd", RG_TEXTURE_BASE_COLOR}, {"map_Ks", RG_TEXTURE_SPECULAR_COLOR},
                      {"map_Ke", RG_TEXTURE_EMISSION},   {"map_d", RG_TEXTURE_ALPHA},
                      {"map_Pr", RG_TEXTURE_ROUGHNESS},  {"map_Pm", RG_TEXTURE_METALLIC},
                      {"norm", RG_TEXTURE_NORMAL},       {"map_bump", RG_TEXTURE_NORMAL},
                      {"bump", RG_TEXTURE_NORMAL}};

typedef struct {
  rgi_loader *loader;
  rgi_stream stream;
  rgi_material_library *library;
  definition current;
  bool defining;
} mtl_reader;

static bool has_map(const rg_material *material, rg_texture_slot slot) {
  return material->textures[slot].image != RG_NONE;
}

static float given_or(float value, float otherwise) { return isnan(value) ? otherwise : value; }

/* Maya and others write black beside a map that takes the colour's place. */
static void choose_color(const float given[3], bool mapped, float color[3]) {
  bool replaced = mapped && !(given[0] + given[1] + given[2] > 0);
  for (int i = 0; i < 3; i++) color[i] = replaced ? 1 : given_or(given[i], color[i]);
}

static rg_material convert(definition *from) {
  rg_material material = from->material;
  choose_color(from->diffuse, has_map(&material, RG_TEXTURE_BASE_COLOR), material.base_color);
  choose_color(from->emission, has_map(&material, RG_TEXTURE_EMISSION), material.emission);
  /* Tr is 1 - d, but some programs write d's value under that name: nobody means invisible. */
  material.alpha = given_or(from->dissolve, from->transparency < 1 ? 1 - from->transparency : 1);
  float model = given_or(from->illumination, 2);
  if (model < 2) memset(from->phong.specular, 0, sizeof from->phong.specular);
  bool physical = !isnan(from->roughness) || !isnan(from->metallic) ||
                  has_map(&material, RG_TEXTURE_ROUGHNESS) ||
                  has_map(&material, RG_TEXTURE_METALLIC);
  /* Maya writes model 4 for every material, and Blender 9 for every cut-out. */
  bool see_through = material.alpha < 1 && !has_map(&material, RG_TEXTURE_ALPHA);
  from->phong.glass = model == 6 || model == 7 || ((model == 4 || model == 9) && see_through);
  from->phong.mirror = (model == 3 || model == 5 || model == 8) && !physical;
  rg_material converted = material;
  rgi_convert_phong(&from->phong, &converted);
  if (physical) {
    if (from->phong.glass) material = converted;
    material.ior = converted.ior;
    material.specular = 1;
    material.metallic = given_or(from->metallic, has_map(&material, RG_TEXTURE_METALLIC));
    material.roughness = given_or(
        from->roughness, has_map(&material, RG_TEXTURE_ROUGHNESS) ? 1 : converted.roughness);
  } else {
    material = converted;
  }
  material.sheen_roughness = 0.5f;
  /* Models 4 and 9 do not refract, so a window may be a single face. */
  if (from->phong.glass) material.thin_walled = model == 4 || model == 9;
  if (material.alpha < 1 || has_map(&material, RG_TEXTURE_ALPHA))
    material.alpha_mode = RG_ALPHA_BLEND;
  return material;
}

static rg_status end_definition(mtl_reader *reader) {
  if (!reader->defining) return RG_OK;
  rg_material material = convert(&reader->current);
  return rg_scene_add_material(reader->loader->scene, &material);
}

static rg_status begin_definition(mtl_reader *reader, const char *name) {
  rg_status status = end_definition(reader);
  if (status) return status;
  reader->defining = true;
  reader->current = (definition){rg_default_material(),
                                 {.filter = {1, 1, 1}},
                                 {NAN, NAN, NAN},
                                 {NAN, NAN, NAN},
                                 NAN,
                                 NAN,
                                 NAN,
                                 NAN,
                                 NAN};
  return rgi_name_material(reader->library, name, (uint32_t)reader->loader->scene->material_count);
}

static rg_status read_numbers(mtl_reader *reader, const number_statement *statement, char *text) {
  if (rgi_take_keyword(&text, "spectral") || rgi_take_keyword(&text, "xyz"))
    return rgi_warn(reader->loader, "%s: spectral and XYZ colours are left out",
                    reader->stream.name);
  (void)rgi_take_keyword(&text, "-halo");
  double values[4];
  size_t count = rgi_parse_doubles(&text, values, 4);
  if (!rgi_statement_ends(text) || (count != 1 && count < statement->count))
    return rgi_fail_expected(&reader->stream, "a number", text);
  float *field = (float *)((char *)&reader->current + statement->offset);
  for (size_t i = 0; i < statement->count; i++) field[i] = (float)values[count == 1 ? 0 : i];
  return RG_OK;
}

static rg_status read_map(mtl_reader *reader, rg_texture_slot slot, char *text) {
  static const char *const options_with_a_word[] = {"-blendu", "-blendv", "-cc",     "-imfchan",
                                                    "-type",   "-boost",  "-texres", "-colorspace"};
  rg_material *material = &reader->current.material;
  rg_texture *texture = &material->textures[slot];
  double scale[3] = {1, 1}, offset[3] = {0}, strength = 1, unused[3];
  const char *before;
  do {
    before = text;
    if (rgi_take_keyword(&text, "-s")) (void)rgi_parse_doubles(&text, scale, 3);
    if (rgi_take_keyword(&text, "-o")) (void)rgi_parse_doubles(&text, offset, 3);
    if (rgi_take_keyword(&text, "-bm")) (void)rgi_parse_doubles(&text, &strength, 1);
    if (rgi_take_keyword(&text, "-t") || rgi_take_keyword(&text, "-mm"))
      (void)rgi_parse_doubles(&text, unused, 3);
    if (rgi_take_keyword(&text, "-clamp") && !rgi_take_keyword(&text, "off") &&
        rgi_take_keyword(&text, "on"))
      texture->wrap[0] = texture->wrap[1] = RG_WRAP_CLAMP;
    for (size_t i = 0; i < RGI_COUNT_OF(options_with_a_word); i++)
      if (rgi_take_keyword(&text, options_with_a_word[i]))
        text = rgi_skip_blanks(rgi_skip_word(text));
  } while (text != before);
  rgi_scale_upward_texture(texture, scale, offset);
  if (slot == RG_TEXTURE_NORMAL) material->normal_scale = (float)strength;
  if (slot == RG_TEXTURE_ALPHA) texture->channel = RGI_ALPHA_OR_GREY;
  char path[PATH_MAX];
  if (!rgi_find_file(reader->stream.name, text, path)) text[rgi_length_without_comment(text)] = 0;
  if (!*text) return RG_OK;
  return rgi_request_image_file(reader->loader, reader->stream.name, text, &texture->image);
}

static rg_status read_statement(mtl_reader *reader, char *text) {
  if (rgi_take_keyword(&text, "newmtl")) return begin_definition(reader, text);
  if (!reader->defining) return RG_OK;
  for (size_t i = 0; i < RGI_COUNT_OF(number_statements); i++)
    if (rgi_take_keyword(&text, number_statements[i].keyword))
      return read_numbers(reader, &number_statements[i], text);
  for (size_t i = 0; i < RGI_COUNT_OF(map_statements); i++)
    if (rgi_take_keyword(&text, map_statements[i].keyword))
      return read_map(reader, map_statements[i].slot, text);
  return RG_OK;
}

rg_status rgi_read_mtl(rgi_loader *loader, const char *path, rgi_material_library *library) {
  mtl_reader reader = {.loader = loader, .library = library};
  rgi_array joined = {0};
  rg_status status = rgi_stream_open(&reader.stream, path);
  if (!status) rgi_stream_begin_text(&reader.stream);
  for (char *text; !status && (text = rgi_next_statement(&reader.stream, &joined));)
    status = read_statement(&reader, text);
  if (!status) status = reader.stream.status;
  if (!status) status = end_definition(&reader);
  rgi_stream_close(&reader.stream);
  free(joined.items);
  return status;
}
