/* Binary data: URIs, buffers, views, accessors and images. */
#include "io/gltf/gltf.h"

#include <ctype.h>
#include <strings.h>

static bool is_data_uri(const char *uri) { return strncasecmp(uri, "data:", 5) == 0; }

static void decode_data_uri(gltf_reader *gltf, const char *uri, gltf_item *item) {
  static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  const char *text = strstr(uri, ";base64,");
  if (!text) {
    rgi_gltf_fail(gltf, "a data URI must be in base64");
    return;
  }
  text += strlen(";base64,");
  uint8_t digit_plus_one[256] = {0}, *bytes = rgi_gltf_new(gltf, strlen(text) / 4 + 1, 3);
  if (!bytes) return;
  for (int i = 0; i < 64; i++) digit_plus_one[(uint8_t)alphabet[i]] = (uint8_t)(i + 1);
  size_t size = 0;
  for (unsigned bits = 0, bit_count = 0, digit; (digit = digit_plus_one[(uint8_t)*text]); text++) {
    bits = bits << 6 | (digit - 1);
    bit_count += 6;
    if (bit_count >= 8) bytes[size++] = (uint8_t)(bits >> (bit_count -= 8));
  }
  if (text[strspn(text, "=")]) rgi_gltf_fail(gltf, "a data URI has a character that is not base64");
  item->owned = bytes;
  item->data = (gltf_bytes){bytes, size};
}

/* Undoes %20 and the like, unless the file's name really is spelled so. */
static void file_name_of(const gltf_reader *gltf, const char *uri, char name[PATH_MAX]) {
  bool literal = rgi_find_file(gltf->loader->path, uri, name);
  size_t length = 0;
  for (; *uri && length < PATH_MAX - 1; uri++) {
    name[length++] = *uri;
    if (literal || *uri != '%' || !isxdigit((uint8_t)uri[1]) || !isxdigit((uint8_t)uri[2]))
      continue;
    name[length - 1] = (char)strtol((char[]){uri[1], uri[2], 0}, NULL, 16);
    uri += 2;
  }
  name[length] = 0;
}

static void read_buffer_file(gltf_reader *gltf, const char *uri, size_t size, gltf_item *buffer) {
  char name[PATH_MAX], path[PATH_MAX];
  file_name_of(gltf, uri, name);
  if (!rgi_find_file(gltf->loader->path, name, path)) {
    rgi_gltf_fail(gltf, "its file '%s' is missing", name);
    return;
  }
  rgi_stream stream;
  if (!rgi_stream_open(&stream, path)) {
    size_t held = stream.size < size ? (size_t)stream.size : rgi_stream_fill(&stream, size);
    buffer->data = (gltf_bytes){(const uint8_t *)stream.at, held};
    buffer->owned = rgi_stream_take_buffer(&stream);
  }
  (void)rgi_gltf_check(gltf, stream.status);
  rgi_stream_close(&stream);
}

static gltf_bytes buffer_bytes(gltf_reader *gltf, gltf_item *buffer) {
  if (buffer->made) return buffer->data;
  buffer->made = true;
  gltf_place outer = rgi_gltf_enter(gltf, GLTF_BUFFERS, buffer);
  size_t size = rgi_gltf_size(gltf, buffer->json, "byteLength", 0);
  const char *uri = rgi_gltf_text(gltf, buffer->json, "uri", NULL);
  if (!uri)
    buffer->data = gltf->binary_chunk;
  else if (is_data_uri(uri))
    decode_data_uri(gltf, uri, buffer);
  else
    read_buffer_file(gltf, uri, size, buffer);
  if (buffer->data.size < size)
    rgi_gltf_fail(gltf, "truncated: it claims %zu bytes, but has %zu", size, buffer->data.size);
  gltf->place = outer;
  return buffer->data;
}

/* The bytes that an object gives by "bufferView" and "byteOffset". Sets *stride if the view has
 * one. */
static gltf_bytes view_bytes(gltf_reader *gltf, const cJSON *object, size_t *stride) {
  const gltf_item *view = rgi_gltf_reference(gltf, object, "bufferView", GLTF_VIEWS);
  const cJSON *json = view ? view->json : NULL;
  gltf_item *buffer = rgi_gltf_reference(gltf, json, "buffer", GLTF_BUFFERS);
  gltf_bytes whole = buffer ? buffer_bytes(gltf, buffer) : (gltf_bytes){0};
  size_t start = rgi_gltf_size(gltf, json, "byteOffset", 0),
         size = rgi_gltf_size(gltf, json, "byteLength", 0);
  size_t skipped = rgi_gltf_size(gltf, object, "byteOffset", 0),
         step = rgi_gltf_size(gltf, json, "byteStride", 0);
  if (!whole.bytes || start + size > whole.size || skipped > size)
    rgi_gltf_fail(gltf, "its buffer view is missing, or runs past the end of the buffer");
  if (stride && step) *stride = step;
  return gltf->status ? (gltf_bytes){0}
                      : (gltf_bytes){whole.bytes + start + skipped, size - skipped};
}

static rgi_scalar_type component_type(gltf_reader *gltf, const cJSON *object) {
  static const size_t codes[] = {[RGI_INT8] = 5120,   [RGI_UINT8] = 5121,  [RGI_INT16] = 5122,
                                 [RGI_UINT16] = 5123, [RGI_UINT32] = 5125, [RGI_FLOAT32] = 5126};
  size_t code = rgi_gltf_size(gltf, object, "componentType", 0);
  for (rgi_scalar_type type = 0; code && type < RGI_COUNT_OF(codes); type++)
    if (codes[type] == code) return type;
  rgi_gltf_fail(gltf, "there is no component type %zu", code);
  return RGI_UINT8;
}

/* Points the accessor, whose count and type are set, at the view that `object` gives. */
static void attach(gltf_reader *gltf, const cJSON *object, gltf_accessor *accessor) {
  size_t element = accessor->components * rgi_scalar_size(accessor->type);
  accessor->stride = element;
  gltf_bytes data = view_bytes(gltf, object, &accessor->stride);
  accessor->bytes = data.bytes;
  if (!element || !data.bytes || accessor->stride < element || data.size < element ||
      accessor->count - 1 > (data.size - element) / accessor->stride)
    rgi_gltf_fail(gltf, "%zu elements do not fit its buffer view", accessor->count);
}

/* Makes the dense form of an accessor that is sparse or has no view. */
static void expand(gltf_reader *gltf, gltf_item *item, const gltf_accessor *base) {
  size_t element = base->components * rgi_scalar_size(base->type),
         stored = gltf->loader->stream.size;
  for (size_t i = 0; i < gltf->counts[GLTF_BUFFERS]; i++)
    stored += gltf->items[GLTF_BUFFERS][i].data.size;
  if (base->count > stored)
    rgi_gltf_fail(gltf, "it claims %zu elements, more than the file holds", base->count);
  uint8_t *dense = item->owned = rgi_gltf_new(gltf, base->count, element);
  if (!dense) return;
  for (size_t i = 0; base->bytes && i < base->count; i++)
    memcpy(dense + i * element, base->bytes + i * base->stride, element);
  const cJSON *sparse = rgi_gltf_member(gltf, item->json, "sparse", cJSON_Object);
  if (!sparse) return;
  const cJSON *index_json = rgi_gltf_member(gltf, sparse, "indices", cJSON_Object);
  gltf_accessor values = *base;
  values.count = rgi_gltf_size(gltf, sparse, "count", 0);
  gltf_accessor indices = {
      .count = values.count, .components = 1, .type = component_type(gltf, index_json), .unit = 1};
  attach(gltf, index_json, &indices);
  attach(gltf, rgi_gltf_member(gltf, sparse, "values", cJSON_Object), &values);
  if (!indices.bytes || !values.bytes) return;
  for (size_t i = 0; i < values.count && !gltf->status; i++) {
    double index;
    rgi_gltf_read(&indices, i, &index);
    if (index >= 0 && index < (double)base->count)
      memcpy(dense + (size_t)index * element, values.bytes + i * values.stride, element);
    else
      rgi_gltf_fail(gltf, "the sparse index %.15g is out of range", index);
  }
}

gltf_accessor rgi_gltf_accessor(gltf_reader *gltf, const cJSON *object, const char *key,
                                size_t fewest, size_t most) {
  static const char *const shapes[] = {[1] = "SCALAR", "VEC2", "VEC3", "VEC4", [16] = "MAT4"};
  static const double units[RGI_FLOAT64] = {INT8_MAX, UINT8_MAX, INT16_MAX, UINT16_MAX};
  gltf_item *item = rgi_gltf_reference(gltf, object, key, GLTF_ACCESSORS);
  if (!item) return (gltf_accessor){0};
  gltf_place outer = rgi_gltf_enter(gltf, GLTF_ACCESSORS, item);
  gltf_accessor accessor = {.count = rgi_gltf_size(gltf, item->json, "count", 0),
                            .type = component_type(gltf, item->json),
                            .unit = 1};
  if (cJSON_IsTrue(cJSON_GetObjectItemCaseSensitive(item->json, "normalized")) &&
      units[accessor.type] > 0)
    accessor.unit = units[accessor.type];
  const char *shape = rgi_gltf_text(gltf, item->json, "type", "");
  for (size_t components = fewest; components <= most; components++)
    if (strcmp(shape, shapes[components]) == 0) accessor.components = components;
  if (!accessor.components) rgi_gltf_fail(gltf, "%s cannot have the type '%s'", key, shape);
  if (!accessor.count) rgi_gltf_fail(gltf, "it has no elements");
  if (rgi_gltf_member(gltf, item->json, "bufferView", cJSON_Number))
    attach(gltf, item->json, &accessor);
  if (!gltf->status &&
      (!accessor.bytes || rgi_gltf_member(gltf, item->json, "sparse", cJSON_Object))) {
    if (!item->owned) expand(gltf, item, &accessor);
    accessor.bytes = item->owned;
    accessor.stride = accessor.components * rgi_scalar_size(accessor.type);
  }
  gltf->place = outer;
  return gltf->status ? (gltf_accessor){0} : accessor;
}

uint32_t rgi_gltf_image(gltf_reader *gltf, gltf_item *image) {
  if (image->made) return image->index;
  image->made = true;
  image->index = RG_NONE;
  gltf_place outer = rgi_gltf_enter(gltf, GLTF_IMAGES, image);
  const char *uri = rgi_gltf_text(gltf, image->json, "uri", NULL);
  char name[PATH_MAX];
  if (uri && !is_data_uri(uri)) {
    file_name_of(gltf, uri, name);
    gltf->status = rgi_request_image_file(gltf->loader, gltf->loader->path, name, &image->index);
  } else {
    if (uri)
      decode_data_uri(gltf, uri, image);
    else
      image->data = view_bytes(gltf, image->json, NULL);
    (void)snprintf(name, sizeof name, "images[%u]", gltf->place.index);
    if (!gltf->status)
      gltf->status =
          rgi_request_image(gltf->loader, name, image->data.bytes, image->data.size, &image->index);
  }
  gltf->place = outer;
  return image->index;
}
