/* The state of the glTF 2.0 reader. The first failure stays in `status`; after it, every call here
 * gives a harmless default, so a reader checks only before it allocates or loops. */
#pragma once

#include "io/loader.h"
#include "io/number.h"

#include <cJSON.h>

/* The top-level arrays that others refer to by index. */
typedef enum {
  GLTF_ACCESSORS,
  GLTF_BUFFERS,
  GLTF_VIEWS,
  GLTF_CAMERAS,
  GLTF_IMAGES,
  GLTF_LIGHTS,
  GLTF_MATERIALS,
  GLTF_MESHES,
  GLTF_NODES,
  GLTF_SAMPLERS,
  GLTF_SCENES,
  GLTF_SKINS,
  GLTF_TEXTURES,
  GLTF_LISTS
} gltf_list;

typedef struct {
  const uint8_t *bytes;
  size_t size;
} gltf_bytes;

typedef struct {
  const cJSON *json;
  /* What has been made of it, so that this happens once. */
  bool made;
  uint32_t index;  /* in the scene, for an image, material or mesh */
  gltf_bytes data; /* of a buffer, or a sparse accessor */
  void *owned;
} gltf_item;

typedef struct {
  gltf_list list;
  uint32_t index;
} gltf_place;

typedef struct {
  rgi_loader *loader;
  rg_status status;
  gltf_place place; /* the item being read, for messages */
  gltf_bytes binary_chunk;
  gltf_item *items[GLTF_LISTS];
  size_t counts[GLTF_LISTS];
  rgi_transform *world;  /* of each node */
  rgi_array renumbering; /* of uint32_t, all zero between primitives: see mesh.c */
} gltf_reader;

/* ---- json.c. `object` may be null, which has no members. A member of the wrong type fails. */

void rgi_gltf_fail(gltf_reader *gltf, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Keeps the first failure, and returns whether there is none. */
bool rgi_gltf_check(gltf_reader *gltf, rg_status status);
/* Zeroed items, or null after any failure. */
void *rgi_gltf_new(gltf_reader *gltf, size_t count, size_t item_size);
void rgi_gltf_index_lists(gltf_reader *gltf, const cJSON *root);

/* `type` is cJSON_Object, cJSON_Array, cJSON_String or cJSON_Number. Null where it is absent. */
const cJSON *rgi_gltf_member(gltf_reader *gltf, const cJSON *object, const char *key, int type);
const cJSON *rgi_gltf_extension(gltf_reader *gltf, const cJSON *object, const char *name);
const char *rgi_gltf_text(gltf_reader *gltf, const cJSON *object, const char *key,
                          const char *absent);
double rgi_gltf_number(gltf_reader *gltf, const cJSON *object, const char *key, double absent);
size_t rgi_gltf_size(gltf_reader *gltf, const cJSON *object, const char *key, size_t absent);
/* Leaves `values` as they are where the member is absent, and says whether it is there. */
bool rgi_gltf_numbers(gltf_reader *gltf, const cJSON *object, const char *key, double *values,
                      int count);
/* The item of `list` whose index is `value`, or that member. Null where it is absent. */
gltf_item *rgi_gltf_item(gltf_reader *gltf, const cJSON *value, gltf_list list);
gltf_item *rgi_gltf_reference(gltf_reader *gltf, const cJSON *object, const char *key,
                              gltf_list list);
/* Makes messages name this item, and returns the place to restore afterwards. */
gltf_place rgi_gltf_enter(gltf_reader *gltf, gltf_list list, const gltf_item *item);

/* ---- data.c */

/* `count` is 0 where there is none. */
typedef struct {
  const uint8_t *bytes;
  size_t count, stride, components;
  rgi_scalar_type type;
  double unit; /* the stored value that means 1 */
} gltf_accessor;

/* The accessor that a member names. It must have `fewest` to `most` components. */
gltf_accessor rgi_gltf_accessor(gltf_reader *gltf, const cJSON *object, const char *key,
                                size_t fewest, size_t most);

static inline void rgi_gltf_read(const gltf_accessor *accessor, size_t index, double *values) {
  const uint8_t *stored = accessor->bytes + index * accessor->stride;
  for (size_t i = 0; i < accessor->components; i++) {
    values[i] =
        rgi_load_scalar(stored + i * rgi_scalar_size(accessor->type), accessor->type, false);
    if (accessor->unit != 1) values[i] = RGI_MAX(values[i] / accessor->unit, -1);
  }
}

/* The image's index in the scene, or RG_NONE. */
uint32_t rgi_gltf_image(gltf_reader *gltf, gltf_item *image);

/* ---- material.c, mesh.c, nodes.c */

/* These give the index in the scene. */
uint32_t rgi_gltf_material(gltf_reader *gltf, gltf_item *item);
/* As `node`, which may be null, morphs and skins it. A skinned mesh is in world space. */
uint32_t rgi_gltf_mesh(gltf_reader *gltf, gltf_item *item, const cJSON *node);
void rgi_gltf_place_nodes(gltf_reader *gltf, const cJSON *root);

static inline rgi_transform rgi_gltf_matrix(const double columns[16]) {
  rgi_transform map;
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 4; j++) map.rows[i][j] = columns[4 * j + i];
  return map;
}
