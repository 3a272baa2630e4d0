/* The container of a .gltf or .glb file, its version and its extensions. */
#include "io/gltf/gltf.h"

#include <errno.h>
#include <locale.h>

enum { GLB_HEADER_BYTES = 12, CHUNK_HEADER_BYTES = 8 };

static bool is_supported(const char *extension) {
  static const char *const supported[] = {
      "EXT_mesh_gpu_instancing",    "KHR_lights_punctual",
      "KHR_materials_clearcoat",    "KHR_materials_emissive_strength",
      "KHR_materials_ior",          "KHR_materials_pbrSpecularGlossiness",
      "KHR_materials_sheen",        "KHR_materials_specular",
      "KHR_materials_transmission", "KHR_materials_variants",
      "KHR_materials_volume",       "KHR_mesh_quantization",
      "KHR_texture_transform"};
  for (size_t i = 0; i < RGI_COUNT_OF(supported); i++)
    if (strcmp(extension, supported[i]) == 0) return true;
  return false;
}

static rg_status split_glb(gltf_bytes file, gltf_bytes *json, gltf_bytes *binary) {
  if (file.size < GLB_HEADER_BYTES)
    return rg_fail(RG_ERROR_FORMAT, "byte %zu: truncated: the file ends in the header", file.size);
  uint32_t version = rgi_load_u32(file.bytes + 4, false),
           size = rgi_load_u32(file.bytes + 8, false);
  if (version != 2)
    return rg_fail(RG_ERROR_UNSUPPORTED, "this is glTF %u; only version 2 is supported", version);
  if (size > file.size)
    return rg_fail(RG_ERROR_FORMAT, "byte %zu: truncated: the header claims %u bytes", file.size,
                   size);
  *json = (gltf_bytes){0};
  for (size_t at = GLB_HEADER_BYTES; at + CHUNK_HEADER_BYTES <= size;) {
    gltf_bytes chunk = {file.bytes + at + CHUNK_HEADER_BYTES, rgi_load_u32(file.bytes + at, false)};
    if (chunk.size > size - at - CHUNK_HEADER_BYTES)
      return rg_fail(RG_ERROR_FORMAT, "byte %zu: a chunk claims more than the file holds", at);
    if (!json->bytes && memcmp(file.bytes + at + 4, "JSON", 4) == 0) *json = chunk;
    if (!binary->bytes && memcmp(file.bytes + at + 4, "BIN", 4) == 0) *binary = chunk;
    at += CHUNK_HEADER_BYTES + chunk.size;
  }
  return json->bytes ? RG_OK : rg_fail(RG_ERROR_FORMAT, "byte 12: there is no JSON chunk");
}

static rg_status parse_json(gltf_bytes json, cJSON **root) {
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  if (!plain) return rgi_out_of_memory();
  locale_t users = uselocale(plain);
  const char *start = (const char *)json.bytes, *stop = start;
  errno = 0;
  *root = cJSON_ParseWithLengthOpts(start, json.size, &stop, false);
  bool out_of_memory = errno == ENOMEM;
  (void)uselocale(users);
  freelocale(plain);
  if (*root) return RG_OK;
  if (out_of_memory) return rgi_out_of_memory();
  size_t line = 1;
  for (size_t i = 0; i < json.size && start + i < stop; i++) line += start[i] == '\n';
  return rg_fail(RG_ERROR_FORMAT, "line %zu, byte %td of the JSON: malformed or truncated", line,
                 stop - start);
}

static void check_asset(gltf_reader *gltf, const cJSON *root) {
  const cJSON *asset = rgi_gltf_member(gltf, root, "asset", cJSON_Object), *name;
  /* Some files of version 1 have a number here. */
  bool numeric = cJSON_IsNumber(cJSON_GetObjectItemCaseSensitive(asset, "version"));
  const char *version = numeric ? "1" : rgi_gltf_text(gltf, asset, "version", NULL);
  if (!version)
    rgi_gltf_fail(gltf, "this is not glTF 2.0: it has no asset.version");
  else if (version[0] != '2' || rgi_is_digit(version[1]))
    gltf->status =
        rg_fail(RG_ERROR_UNSUPPORTED, "this is glTF %s; only version 2 is supported", version);
  const cJSON *required = rgi_gltf_member(gltf, root, "extensionsRequired", cJSON_Array);
  cJSON_ArrayForEach(name, required) {
    if (!gltf->status && cJSON_IsString(name) && !is_supported(name->valuestring))
      gltf->status =
          rg_fail(RG_ERROR_UNSUPPORTED, "it requires the extension %s, which raygrove lacks",
                  name->valuestring);
  }
  const cJSON *used = rgi_gltf_member(gltf, root, "extensionsUsed", cJSON_Array);
  cJSON_ArrayForEach(name, used) {
    if (!gltf->status && !gltf->loader->geometry_only && cJSON_IsString(name) &&
        !is_supported(name->valuestring))
      gltf->status = rgi_warn(gltf->loader, "the extension %s is left out", name->valuestring);
  }
}

rg_status rgi_read_gltf(rgi_loader *loader) {
  rgi_stream *stream = &loader->stream;
  rgi_stream_begin_text(stream);
  size_t size = rgi_stream_fill(stream, SIZE_MAX);
  gltf_reader gltf = {loader, stream->status, .place.list = GLTF_LISTS};
  gltf_bytes json = {(const uint8_t *)stream->at, size};
  cJSON *root = NULL;
  if (!gltf.status && strncmp(stream->at, "glTF", 4) == 0)
    gltf.status = split_glb(json, &json, &gltf.binary_chunk);
  if (!gltf.status) gltf.status = parse_json(json, &root);
  check_asset(&gltf, root);
  rgi_gltf_index_lists(&gltf, root);
  if (!gltf.status) rgi_gltf_place_nodes(&gltf, root);
  for (gltf_list list = 0; list < GLTF_LISTS; list++) {
    for (size_t i = 0; i < gltf.counts[list]; i++) free(gltf.items[list][i].owned);
    free(gltf.items[list]);
  }
  free(gltf.world);
  free(gltf.renumbering.items);
  cJSON_Delete(root);
  return gltf.status;
}
