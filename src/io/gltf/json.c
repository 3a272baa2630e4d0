/* Checked access to the JSON. */
#include "io/gltf/gltf.h"

#include <stdarg.h>

static const char *const list_names[GLTF_LISTS] = {
    "accessors", "buffers", "bufferViews", "cameras", "images", "lights",  "materials",
    "meshes",    "nodes",   "samplers",    "scenes",  "skins",  "textures"};

void rgi_gltf_fail(gltf_reader *gltf, const char *format, ...) {
  if (gltf->status) return;
  char cause[512];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  gltf_place place = gltf->place;
  if (place.list == GLTF_LISTS)
    (void)rg_fail(RG_ERROR_FORMAT, "%s", cause);
  else
    (void)rg_fail(RG_ERROR_FORMAT, "%s[%u]: %s", list_names[place.list], place.index, cause);
  gltf->status = RG_ERROR_FORMAT;
}

bool rgi_gltf_check(gltf_reader *gltf, rg_status status) {
  if (!gltf->status) gltf->status = status;
  return !gltf->status;
}

void *rgi_gltf_new(gltf_reader *gltf, size_t count, size_t item_size) {
  void *items = gltf->status ? NULL : rgi_new_zeroed(count, item_size);
  if (!items) (void)rgi_gltf_check(gltf, RG_ERROR_MEMORY);
  return items;
}

/* cJSON's arrays are linked lists, in which an index takes a walk. */
void rgi_gltf_index_lists(gltf_reader *gltf, const cJSON *root) {
  for (gltf_list list = 0; list < GLTF_LISTS; list++) {
    const cJSON *owner =
        list == GLTF_LIGHTS ? rgi_gltf_extension(gltf, root, "KHR_lights_punctual") : root;
    const cJSON *array = rgi_gltf_member(gltf, owner, list_names[list], cJSON_Array), *json;
    gltf->items[list] = rgi_gltf_new(gltf, (size_t)cJSON_GetArraySize(array), sizeof(gltf_item));
    if (!gltf->items[list]) return;
    cJSON_ArrayForEach(json, array) {
      if (!cJSON_IsObject(json))
        rgi_gltf_fail(gltf, "%s[%zu] must be an object", list_names[list], gltf->counts[list]);
      gltf->items[list][gltf->counts[list]++].json = json;
    }
  }
}

const cJSON *rgi_gltf_member(gltf_reader *gltf, const cJSON *object, const char *key, int type) {
  const cJSON *member = cJSON_GetObjectItemCaseSensitive(object, key);
  if (gltf->status || !member || cJSON_IsNull(member)) return NULL;
  if (member->type & type) return member;
  rgi_gltf_fail(gltf, "'%s' must be %s", key,
                type == cJSON_Object   ? "an object"
                : type == cJSON_Array  ? "an array"
                : type == cJSON_String ? "a string"
                                       : "a number");
  return NULL;
}

const cJSON *rgi_gltf_extension(gltf_reader *gltf, const cJSON *object, const char *name) {
  return rgi_gltf_member(gltf, rgi_gltf_member(gltf, object, "extensions", cJSON_Object), name,
                         cJSON_Object);
}

const char *rgi_gltf_text(gltf_reader *gltf, const cJSON *object, const char *key,
                          const char *absent) {
  const cJSON *member = rgi_gltf_member(gltf, object, key, cJSON_String);
  return member ? member->valuestring : absent;
}

double rgi_gltf_number(gltf_reader *gltf, const cJSON *object, const char *key, double absent) {
  const cJSON *member = rgi_gltf_member(gltf, object, key, cJSON_Number);
  return member ? member->valuedouble : absent;
}

/* The bound keeps sums of sizes, and their products with a stride, from overflowing. */
size_t rgi_gltf_size(gltf_reader *gltf, const cJSON *object, const char *key, size_t absent) {
  double value = rgi_gltf_number(gltf, object, key, (double)absent);
  if (value >= 0 && value <= 0x1p48 && value == floor(value)) return (size_t)value;
  rgi_gltf_fail(gltf, "'%s' cannot be %.15g", key, value);
  return absent;
}

bool rgi_gltf_numbers(gltf_reader *gltf, const cJSON *object, const char *key, double *values,
                      int count) {
  const cJSON *array = rgi_gltf_member(gltf, object, key, cJSON_Array);
  if (!array) return false;
  const cJSON *value = array->child;
  for (; count && cJSON_IsNumber(value); count--, value = value->next)
    *values++ = value->valuedouble;
  if (count || value) rgi_gltf_fail(gltf, "'%s' has too few or too many numbers", key);
  return !gltf->status;
}

gltf_item *rgi_gltf_item(gltf_reader *gltf, const cJSON *value, gltf_list list) {
  if (gltf->status || !value) return NULL;
  double index = cJSON_GetNumberValue(value);
  if (index >= 0 && index < (double)gltf->counts[list] && index == floor(index))
    return &gltf->items[list][(size_t)index];
  rgi_gltf_fail(gltf, "there is no %s[%.15g]", list_names[list], index);
  return NULL;
}

gltf_item *rgi_gltf_reference(gltf_reader *gltf, const cJSON *object, const char *key,
                              gltf_list list) {
  return rgi_gltf_item(gltf, rgi_gltf_member(gltf, object, key, cJSON_Number), list);
}

gltf_place rgi_gltf_enter(gltf_reader *gltf, gltf_list list, const gltf_item *item) {
  gltf_place outer = gltf->place;
  gltf->place = (gltf_place){list, (uint32_t)(item - gltf->items[list])};
  return outer;
}
