/* The scene's lists: adding to them, with checks, and freeing them. */
#include "io/scene.h"

#include "io/transform.h"

#include <string.h>

rg_material rg_default_material(void) {
  rg_material material = {.base_color = {0.7f, 0.7f, 0.7f},
                          .alpha = 1,
                          .roughness = 1,
                          .ior = 1.5f,
                          .specular_color = {1, 1, 1},
                          .normal_scale = 1,
                          .clearcoat_normal_scale = 1,
                          .alpha_cutoff = 0.5f,
                          .double_sided = true};
  for (int slot = 0; slot < RG_TEXTURE_SLOTS; slot++) {
    rg_texture *texture = &material.textures[slot];
    texture->image = RG_NONE;
    texture->transform[0][0] = texture->transform[1][1] = 1;
  }
  return material;
}

rg_status rgi_too_many_triangles(void) {
  return rg_fail(RG_ERROR_LIMIT, "a mesh is past the limit of %zu triangles or %zu vertices",
                 RG_MAX_PRIMITIVES, RGI_MAX_VERTICES);
}

void rgi_mesh_arrays(rg_scene_mesh *mesh, rgi_mesh_array arrays[RGI_MESH_ARRAYS]) {
  size_t vertices = mesh->vertex_count, triangles = mesh->triangle_count;
  arrays[0] = (rgi_mesh_array){(void **)&mesh->vertices, vertices, sizeof(double[3])};
  arrays[1] = (rgi_mesh_array){(void **)&mesh->indices, triangles, sizeof(uint32_t[3])};
  arrays[2] = (rgi_mesh_array){(void **)&mesh->normals, vertices, sizeof(float[3])};
  arrays[3] = (rgi_mesh_array){(void **)&mesh->tangents, vertices, sizeof(float[4])};
  arrays[4] = (rgi_mesh_array){(void **)&mesh->uvs[0], vertices, sizeof(float[2])};
  arrays[5] = (rgi_mesh_array){(void **)&mesh->uvs[1], vertices, sizeof(float[2])};
  arrays[6] = (rgi_mesh_array){(void **)&mesh->colors, vertices, sizeof(float[4])};
  arrays[7] = (rgi_mesh_array){(void **)&mesh->triangle_materials, triangles, sizeof(uint32_t)};
  arrays[8] = (rgi_mesh_array){(void **)&mesh->flipped, triangles, sizeof(bool)};
}

void rgi_mesh_free(rg_scene_mesh *mesh) {
  rgi_mesh_array arrays[RGI_MESH_ARRAYS];
  rgi_mesh_arrays(mesh, arrays);
  for (int i = 0; i < RGI_MESH_ARRAYS; i++) free(*arrays[i].items);
  *mesh = (rg_scene_mesh){0};
}

/* A list has room for the next power of two, so it needs no capacity of its own. */
static rg_status append(void *list, size_t *count, const void *item, size_t item_size) {
  if (*count == RG_MAX_PRIMITIVES)
    return rg_fail(RG_ERROR_LIMIT, "more than the limit of %zu items in a scene", *count);
  char *items;
  memcpy(&items, list, sizeof items);
  if ((*count & (*count - 1)) == 0) {
    /* The item may be one of the list's own, so the old list outlives the copy. */
    char *grown = malloc(RGI_MAX(2 * *count, 1) * item_size);
    if (!grown) return rgi_out_of_memory();
    if (*count) memcpy(grown, items, *count * item_size);
    memcpy(grown + *count * item_size, item, item_size);
    memcpy(list, &grown, sizeof grown);
    free(items);
  } else {
    memcpy(items + *count * item_size, item, item_size);
  }
  ++*count;
  return RG_OK;
}

static rg_status check_material(const rg_scene *scene, uint32_t material) {
  if (material == RG_NONE || material < scene->material_count) return RG_OK;
  return rg_fail(RG_ERROR_ARGUMENT, "there is no material %u", material);
}

static rg_status check_mesh_size(const rg_scene_mesh *mesh) {
  if (mesh->triangle_count > RG_MAX_PRIMITIVES || mesh->vertex_count > RGI_MAX_VERTICES)
    return rgi_too_many_triangles();
  if ((mesh->vertex_count && !mesh->vertices) || (mesh->triangle_count && !mesh->indices))
    return rg_fail(RG_ERROR_ARGUMENT, "a mesh lacks its vertices or indices");
  return RG_OK;
}

static rg_status check_mesh(const rg_scene *scene, const rg_scene_mesh *mesh) {
  rg_status status = check_mesh_size(mesh);
  if (status) return status;
  uint32_t out_of_range = 0;
  for (size_t i = 0; i < 3 * mesh->triangle_count; i++)
    out_of_range |= mesh->indices[i] >= (uint32_t)mesh->vertex_count;
  for (size_t i = 0; out_of_range; i++)
    if (mesh->indices[i] >= mesh->vertex_count)
      return rg_fail(RG_ERROR_ARGUMENT, "triangle %zu has vertex %u, of only %zu", i / 3,
                     mesh->indices[i], mesh->vertex_count);
  for (size_t i = 0; mesh->triangle_materials && i < mesh->triangle_count && !status; i++)
    status = check_material(scene, mesh->triangle_materials[i]);
  return status ? status : check_material(scene, mesh->material);
}

/* So that shading never meets a NaN. */
static void zero_unless_finite(float *values, size_t count) {
  for (size_t i = 0; values && i < count; i++) values[i] = isfinite(values[i]) ? values[i] : 0;
}

static void merge_equal_materials(rg_scene_mesh *mesh) {
  const uint32_t *materials = mesh->triangle_materials;
  size_t count = mesh->triangle_count;
  if (!materials || !count ||
      memcmp(materials, materials + 1, (count - 1) * sizeof *materials) != 0)
    return;
  mesh->material = materials[0];
  free(mesh->triangle_materials);
  mesh->triangle_materials = NULL;
}

rg_status rgi_scene_adopt_mesh(rg_scene *scene, rg_scene_mesh *mesh) {
  merge_equal_materials(mesh);
  rg_status status = check_mesh(scene, mesh);
  if (!status) status = append(&scene->meshes, &scene->mesh_count, mesh, sizeof *mesh);
  if (status) {
    rgi_mesh_free(mesh);
    return status;
  }
  size_t count = mesh->vertex_count;
  zero_unless_finite(mesh->normals, 3 * count);
  zero_unless_finite(mesh->tangents, 4 * count);
  zero_unless_finite(mesh->uvs[0], 2 * count);
  zero_unless_finite(mesh->uvs[1], 2 * count);
  for (size_t i = 0; mesh->colors && i < 4 * count; i++)
    mesh->colors[i] = mesh->colors[i] > 0 ? RGI_MIN(mesh->colors[i], 1) : 0;
  *mesh = (rg_scene_mesh){0};
  return RG_OK;
}

rg_status rgi_scene_adopt_placed_mesh(rg_scene *scene, rg_scene_mesh *mesh) {
  rg_status status = rgi_scene_adopt_mesh(scene, mesh);
  return status ? status : rg_scene_add_instance(scene, (uint32_t)scene->mesh_count - 1, NULL);
}

rg_status rg_scene_add_mesh(rg_scene *scene, const rg_scene_mesh *mesh) {
  rg_status status = check_mesh_size(mesh);
  if (status) return status;
  rg_scene_mesh copy = *mesh;
  rgi_mesh_array arrays[RGI_MESH_ARRAYS];
  rgi_mesh_arrays(&copy, arrays);
  for (const rgi_mesh_array *array = arrays; array < arrays + RGI_MESH_ARRAYS; array++) {
    if (!*array->items) continue;
    *array->items = rgi_new_copy(*array->items, array->count, array->item_size);
    if (!*array->items) status = RG_ERROR_MEMORY;
  }
  if (!status) return rgi_scene_adopt_mesh(scene, &copy);
  rgi_mesh_free(&copy);
  return status;
}

rg_status rg_scene_add_instance(rg_scene *scene, uint32_t mesh, const double *transform) {
  if (mesh >= scene->mesh_count) return rg_fail(RG_ERROR_ARGUMENT, "there is no mesh %u", mesh);
  rg_scene_instance instance;
  memset(&instance, 0, sizeof instance);
  instance.mesh = mesh;
  const rgi_transform identity = RGI_IDENTITY;
  memcpy(instance.transform, transform ? (const void *)transform : &identity, sizeof identity);
  return append(&scene->instances, &scene->instance_count, &instance, sizeof instance);
}

rg_status rg_scene_add_sphere(rg_scene *scene, const rg_scene_sphere *sphere) {
  rg_status status = check_material(scene, sphere->material);
  return status ? status : append(&scene->spheres, &scene->sphere_count, sphere, sizeof *sphere);
}

rg_status rg_scene_add_material(rg_scene *scene, const rg_material *material) {
  for (int slot = 0; slot < RG_TEXTURE_SLOTS; slot++) {
    const rg_texture *texture = &material->textures[slot];
    if (texture->image != RG_NONE &&
        (texture->image >= scene->image_count || texture->uv_set > 1 || texture->channel > 3))
      return rg_fail(RG_ERROR_ARGUMENT,
                     "the image, UV set or channel of texture %d is out of range", slot);
  }
  return append(&scene->materials, &scene->material_count, material, sizeof *material);
}

rg_status rgi_scene_adopt_image(rg_scene *scene, rg_image *image) {
  rg_status status = append(&scene->images, &scene->image_count, image, sizeof *image);
  if (status) rg_image_free(image);
  *image = (rg_image){0};
  return status;
}

rg_status rg_scene_add_image(rg_scene *scene, const rg_image *image) {
  size_t pixels = (size_t)image->width * image->height;
  if (!pixels || !image->bytes == !image->floats)
    return rg_fail(RG_ERROR_ARGUMENT, "an image needs a size, and either bytes or floats");
  rg_image copy = *image;
  if (image->bytes)
    copy.bytes = rgi_new_copy(image->bytes, pixels, 4);
  else
    copy.floats = rgi_new_copy(image->floats, pixels, sizeof(float[4]));
  return copy.bytes || copy.floats ? rgi_scene_adopt_image(scene, &copy) : RG_ERROR_MEMORY;
}

rg_status rg_scene_add_light(rg_scene *scene, const rg_scene_light *light) {
  return append(&scene->lights, &scene->light_count, light, sizeof *light);
}

rg_status rg_scene_add_camera(rg_scene *scene, const rg_scene_camera *camera) {
  return append(&scene->cameras, &scene->camera_count, camera, sizeof *camera);
}

rg_status rgi_scene_add_warning(rg_scene *scene, const char *text) {
  char *copy = rgi_new_text(text);
  if (!copy) return RG_ERROR_MEMORY;
  rg_status status = append(&scene->warnings, &scene->warning_count, &copy, sizeof copy);
  if (status) free(copy);
  return status;
}

size_t rg_scene_triangle_count(const rg_scene *scene) {
  size_t count = 0;
  for (size_t i = 0; i < scene->instance_count; i++)
    count += scene->meshes[scene->instances[i].mesh].triangle_count;
  return count;
}

static void *free_if_empty(void *list, size_t count) {
  if (count) return list;
  free(list);
  return NULL;
}

void rgi_scene_roll_back(rg_scene *scene, const rg_scene *earlier) {
  rg_scene now = *scene;
  for (size_t i = earlier->mesh_count; i < now.mesh_count; i++) rgi_mesh_free(&now.meshes[i]);
  for (size_t i = earlier->image_count; i < now.image_count; i++) rg_image_free(&now.images[i]);
  for (size_t i = earlier->warning_count; i < now.warning_count; i++) free(now.warnings[i]);
  *scene = *earlier;
  scene->meshes = free_if_empty(now.meshes, scene->mesh_count);
  scene->instances = free_if_empty(now.instances, scene->instance_count);
  scene->spheres = free_if_empty(now.spheres, scene->sphere_count);
  scene->materials = free_if_empty(now.materials, scene->material_count);
  scene->images = free_if_empty(now.images, scene->image_count);
  scene->lights = free_if_empty(now.lights, scene->light_count);
  scene->cameras = free_if_empty(now.cameras, scene->camera_count);
  scene->warnings = free_if_empty(now.warnings, scene->warning_count);
}

void rg_scene_free(rg_scene *scene) { rgi_scene_roll_back(scene, &(rg_scene){0}); }
