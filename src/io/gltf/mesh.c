/* A glTF mesh becomes one scene mesh, with its primitives in order. */
#include "io/gltf/gltf.h"

enum { TRIANGLES = 4, TRIANGLE_STRIP = 5, TRIANGLE_FAN = 6 };
enum { POSITION, NORMAL, TANGENT, UV0, UV1, COLOR, ATTRIBUTES };

static const struct {
  const char *name;
  size_t fewest, width; /* components in the file, and in the mesh */
} attributes[ATTRIBUTES] = {{"POSITION", 3, 3},   {"NORMAL", 3, 3},     {"TANGENT", 3, 4},
                            {"TEXCOORD_0", 2, 2}, {"TEXCOORD_1", 2, 2}, {"COLOR_0", 3, 4}};

typedef struct {
  gltf_reader *gltf;
  const cJSON *weights; /* of the morph targets */
  rgi_transform *joints;
  size_t joint_count;
  rgi_array values[ATTRIBUTES]; /* positions in double, the others in float */
  rgi_array triangles, materials;
  /* Of the current primitive. Many may share an accessor, so each takes only what it uses. */
  const cJSON *attributes, *targets;
  size_t stored_vertices;
  rgi_array used; /* indices into its accessors */
  rgi_array work; /* of double[4], one for each used vertex */
  rgi_array skin; /* of rgi_transform, likewise */
} mesh_reader;

/* Null after any failure. */
static void *add(gltf_reader *gltf, rgi_array *array, size_t count, size_t item_size) {
  void *added = gltf->status ? NULL : rgi_array_add(array, count, item_size);
  if (!added) (void)rgi_gltf_check(gltf, RG_ERROR_MEMORY);
  return added;
}

static gltf_accessor vertex_accessor(mesh_reader *reader, const cJSON *object, const char *name,
                                     size_t fewest, size_t most) {
  gltf_accessor accessor = rgi_gltf_accessor(reader->gltf, object, name, fewest, most);
  if (!accessor.count || accessor.count >= reader->stored_vertices) return accessor;
  rgi_gltf_fail(reader->gltf, "%s has fewer elements than POSITION", name);
  return (gltf_accessor){0};
}

/* The mesh's index for the vertex at `place` in the primitive's sequence. */
static inline uint32_t use_vertex(mesh_reader *reader, const gltf_accessor *indices, size_t place) {
  double index = (double)place;
  if (indices->count) rgi_gltf_read(indices, place, &index);
  if (!(index >= 0 && index < (double)reader->stored_vertices)) {
    rgi_gltf_fail(reader->gltf, "there is no vertex %.15g; the primitive has %zu", index,
                  reader->stored_vertices);
    return 0;
  }
  uint32_t *number = (uint32_t *)reader->gltf->renumbering.items + (size_t)index;
  if (!*number) {
    uint32_t *used = add(reader->gltf, &reader->used, 1, sizeof *used);
    if (!used) return 0;
    *used = (uint32_t)index;
    *number = (uint32_t)reader->used.count;
  }
  return (uint32_t)reader->values[POSITION].count + *number - 1;
}

static void read_triangles(mesh_reader *reader, const cJSON *primitive, size_t mode) {
  gltf_reader *gltf = reader->gltf;
  gltf_accessor indices = rgi_gltf_accessor(gltf, primitive, "indices", 1, 1);
  size_t length = indices.count ? indices.count : reader->stored_vertices;
  if (mode == TRIANGLES && length % 3)
    rgi_gltf_fail(gltf, "%zu corners do not make whole triangles", length);
  size_t count = mode == TRIANGLES ? length / 3 : RGI_MAX(length, 2) - 2;
  if (!gltf->status && (reader->triangles.count + count > RG_MAX_PRIMITIVES ||
                        reader->stored_vertices > RGI_MAX_VERTICES))
    gltf->status = rgi_too_many_triangles();
  if (!gltf->status &&
      !rgi_array_pad(&gltf->renumbering, reader->stored_vertices, sizeof(uint32_t)))
    gltf->status = RG_ERROR_MEMORY;
  uint32_t *corners = add(gltf, &reader->triangles, count, sizeof(uint32_t[3]));
  reader->used.count = 0;
  for (size_t i = 0; i < count && !gltf->status; i++) {
    size_t places[][3] = {
        {3 * i, 3 * i + 1, 3 * i + 2}, {i, i + 1 + i % 2, i + 2 - i % 2}, {i + 1, i + 2, 0}};
    for (int corner = 0; corner < 3; corner++)
      *corners++ = use_vertex(reader, &indices, places[mode - TRIANGLES][corner]);
  }
  for (size_t i = 0; i < reader->used.count && !gltf->status; i++)
    ((uint32_t *)gltf->renumbering.items)[((uint32_t *)reader->used.items)[i]] = 0;
}

/* Blends each used vertex's joints. */
static void read_skin(mesh_reader *reader) {
  gltf_reader *gltf = reader->gltf;
  const uint32_t *used = reader->used.items;
  reader->skin.count = 0;
  for (unsigned set = 0; reader->joints; set++) {
    char names[2][24];
    (void)snprintf(names[0], sizeof names[0], "JOINTS_%u", set);
    (void)snprintf(names[1], sizeof names[1], "WEIGHTS_%u", set);
    gltf_accessor joints = vertex_accessor(reader, reader->attributes, names[0], 4, 4);
    gltf_accessor weights = vertex_accessor(reader, reader->attributes, names[1], 4, 4);
    if (!joints.count || !weights.count) return;
    if (!rgi_array_pad(&reader->skin, reader->used.count, sizeof(rgi_transform)))
      gltf->status = RG_ERROR_MEMORY;
    for (size_t i = 0; i < reader->used.count && !gltf->status; i++) {
      double joint[4] = {0}, weight[4] = {0}, *blend = (double *)reader->skin.items + 12 * i;
      rgi_gltf_read(&joints, used[i], joint);
      rgi_gltf_read(&weights, used[i], weight);
      for (int k = 0; k < 4; k++) {
        if (weight[k] == 0) continue;
        if (!(joint[k] >= 0 && joint[k] < (double)reader->joint_count))
          rgi_gltf_fail(gltf, "the skin has no joint %.15g", joint[k]);
        for (int j = 0; j < 12 && !gltf->status; j++)
          blend[j] += weight[k] * reader->joints[(size_t)joint[k]].rows[j / 4][j % 4];
      }
    }
  }
}

static void morph_and_skin(mesh_reader *reader, int attribute, double (*values)[4]) {
  const uint32_t *used = reader->used.items;
  const cJSON *weight = reader->weights ? reader->weights->child : NULL;
  for (const cJSON *target = reader->targets ? reader->targets->child : NULL; target && weight;
       target = target->next, weight = weight->next) {
    if (weight->valuedouble == 0) continue;
    gltf_accessor shifts = vertex_accessor(reader, target, attributes[attribute].name, 3, 3);
    for (size_t i = 0; shifts.count && i < reader->used.count; i++) {
      double shift[3] = {0};
      rgi_gltf_read(&shifts, used[i], shift);
      for (int j = 0; j < 3; j++) values[i][j] += weight->valuedouble * shift[j];
    }
  }
  for (size_t i = 0; i < reader->skin.count; i++) {
    double rest[3] = {values[i][0], values[i][1], values[i][2]};
    rgi_transform_apply((rgi_transform *)reader->skin.items + i, rest, attribute == POSITION,
                        values[i]);
  }
}

/* For the vertices of primitives that lack an attribute which others have. */
static void pad_attribute(mesh_reader *reader, int attribute, size_t vertex_count) {
  rgi_array *array = &reader->values[attribute];
  size_t width = attributes[attribute].width, missing = vertex_count - array->count;
  float *values = add(reader->gltf, array, missing, width * sizeof(float));
  for (size_t i = 0; values && i < missing * width; i++) values[i] = attribute == COLOR;
}

static void read_attribute(mesh_reader *reader, int attribute, size_t first_vertex) {
  size_t width = attributes[attribute].width, count = reader->used.count;
  gltf_accessor accessor = vertex_accessor(reader, reader->attributes, attributes[attribute].name,
                                           attributes[attribute].fewest, width);
  if (!accessor.count) return;
  if (attribute != POSITION) pad_attribute(reader, attribute, first_vertex);
  reader->work.count = 0;
  double(*values)[4] = add(reader->gltf, &reader->work, count, sizeof *values);
  void *added = add(reader->gltf, &reader->values[attribute], count,
                    width * (attribute == POSITION ? sizeof(double) : sizeof(float)));
  if (!values || !added) return;
  for (size_t i = 0; i < count; i++) {
    values[i][3] = 1;
    rgi_gltf_read(&accessor, ((uint32_t *)reader->used.items)[i], values[i]);
  }
  if (attribute <= TANGENT) morph_and_skin(reader, attribute, values);
  for (size_t i = 0; i < count; i++)
    for (size_t j = 0; j < width; j++) {
      if (attribute == POSITION)
        ((double *)added)[i * width + j] = values[i][j];
      else
        ((float *)added)[i * width + j] = (float)values[i][j];
    }
}

static void read_material(mesh_reader *reader, const cJSON *primitive) {
  gltf_reader *gltf = reader->gltf;
  gltf_item *item = rgi_gltf_reference(gltf, primitive, "material", GLTF_MATERIALS);
  uint32_t material = item ? rgi_gltf_material(gltf, item) : RG_NONE;
  if (!item && rgi_gltf_member(gltf, reader->attributes, "COLOR_0", cJSON_Number))
    gltf->status = rgi_add_white_material(gltf->loader->scene, &material);
  size_t count = reader->triangles.count - reader->materials.count;
  uint32_t *materials = add(gltf, &reader->materials, count, sizeof *materials);
  for (size_t i = 0; materials && i < count; i++) materials[i] = material;
}

static void read_primitive(mesh_reader *reader, const cJSON *primitive) {
  gltf_reader *gltf = reader->gltf;
  size_t mode = rgi_gltf_size(gltf, primitive, "mode", TRIANGLES);
  reader->attributes = rgi_gltf_member(gltf, primitive, "attributes", cJSON_Object);
  reader->targets = rgi_gltf_member(gltf, primitive, "targets", cJSON_Array);
  if (!reader->attributes) rgi_gltf_fail(gltf, "a primitive has no attributes");
  if (mode > TRIANGLE_FAN) rgi_gltf_fail(gltf, "there is no primitive mode %zu", mode);
  if (mode < TRIANGLES && !gltf->status)
    gltf->status = rgi_warn(gltf->loader, "points and lines are left out");
  if (mode < TRIANGLES) return;
  reader->stored_vertices = rgi_gltf_accessor(gltf, reader->attributes, "POSITION", 3, 3).count;
  if (!reader->stored_vertices) return;
  size_t first_vertex = reader->values[POSITION].count;
  read_triangles(reader, primitive, mode);
  read_skin(reader);
  for (int attribute = 0; attribute < (gltf->loader->geometry_only ? 1 : ATTRIBUTES); attribute++)
    read_attribute(reader, attribute, first_vertex);
  if (!gltf->loader->geometry_only) read_material(reader, primitive);
}

static void read_joints(mesh_reader *reader, const cJSON *skin) {
  gltf_reader *gltf = reader->gltf;
  const cJSON *joints = rgi_gltf_member(gltf, skin, "joints", cJSON_Array), *joint;
  gltf_accessor bind = rgi_gltf_accessor(gltf, skin, "inverseBindMatrices", 16, 16);
  size_t count = (size_t)cJSON_GetArraySize(joints);
  if (bind.count && bind.count < count)
    rgi_gltf_fail(gltf, "its skin has more joints than matrices");
  reader->joints = rgi_gltf_new(gltf, count, sizeof(rgi_transform));
  cJSON_ArrayForEach(joint, joints) {
    const gltf_item *node = rgi_gltf_item(gltf, joint, GLTF_NODES);
    if (!node) return;
    double columns[16] = {[0] = 1, [5] = 1, [10] = 1};
    if (bind.count) rgi_gltf_read(&bind, reader->joint_count, columns);
    rgi_transform from_bind_pose = rgi_gltf_matrix(columns);
    reader->joints[reader->joint_count++] =
        rgi_transform_compose(&gltf->world[node - gltf->items[GLTF_NODES]], &from_bind_pose);
  }
}

static rg_scene_mesh take_mesh(mesh_reader *reader) {
  rg_scene_mesh mesh = {reader->values[POSITION].count, reader->triangles.count,
                        .material = RG_NONE};
  float **arrays[ATTRIBUTES] = {NULL,         &mesh.normals, &mesh.tangents,
                                &mesh.uvs[0], &mesh.uvs[1],  &mesh.colors};
  for (int attribute = NORMAL; attribute < ATTRIBUTES; attribute++) {
    if (reader->values[attribute].items) pad_attribute(reader, attribute, mesh.vertex_count);
    *arrays[attribute] =
        rgi_array_take(&reader->values[attribute], attributes[attribute].width * sizeof(float));
  }
  mesh.vertices = rgi_array_take(&reader->values[POSITION], sizeof(double[3]));
  mesh.indices = rgi_array_take(&reader->triangles, sizeof(uint32_t[3]));
  mesh.triangle_materials = rgi_array_take(&reader->materials, sizeof(uint32_t));
  return mesh;
}

uint32_t rgi_gltf_mesh(gltf_reader *gltf, gltf_item *item, const cJSON *node) {
  mesh_reader reader = {gltf, .weights = rgi_gltf_member(gltf, node, "weights", cJSON_Array)};
  const gltf_item *skin = rgi_gltf_reference(gltf, node, "skin", GLTF_SKINS);
  bool shared = !reader.weights && !skin;
  if (shared && item->made) return item->index;
  if (skin) read_joints(&reader, skin->json);
  gltf_place outer = rgi_gltf_enter(gltf, GLTF_MESHES, item);
  if (!reader.weights) reader.weights = rgi_gltf_member(gltf, item->json, "weights", cJSON_Array);
  const cJSON *primitives = rgi_gltf_member(gltf, item->json, "primitives", cJSON_Array),
              *primitive;
  cJSON_ArrayForEach(primitive, primitives) read_primitive(&reader, primitive);
  rg_scene_mesh mesh = take_mesh(&reader);
  uint32_t index = (uint32_t)gltf->loader->scene->mesh_count;
  if (!gltf->status) gltf->status = rgi_scene_adopt_mesh(gltf->loader->scene, &mesh);
  rgi_mesh_free(&mesh);
  free(reader.joints);
  free(reader.used.items);
  free(reader.work.items);
  free(reader.skin.items);
  gltf->place = outer;
  item->made |= shared;
  if (shared) item->index = index;
  return index;
}
