/* What a picture depends on, as one number. Checkpoints hold it, so it goes field by field: a field
 * that a later release adds must count only where it differs from its default. */
#include "base/checksum.h"
#include "render/renderer.h"

#define FIELD(field) (hash = rgi_checksum(&(field), sizeof(field), hash))
/* Neighbouring fields with no padding between them. */
#define FIELDS(first, last)                                                                        \
  (hash = rgi_checksum(&(first), (size_t)((const char *)(&(last) + 1) - (const char *)&(first)),   \
                       hash))

static uint64_t hash_array(uint64_t hash, const void *items, size_t count, size_t size) {
  return items ? rgi_checksum(items, count * size, hash) : rgi_checksum("", 0, hash);
}

static uint64_t hash_image(uint64_t hash, const rg_image *image) {
  size_t pixels = (size_t)image->width * image->height;
  FIELDS(image->width, image->height);
  return hash_array(hash_array(hash, image->bytes, pixels, 4), image->floats, pixels,
                    4 * sizeof(float));
}

static uint64_t hash_mesh(uint64_t hash, const rg_scene_mesh *mesh) {
  hash = hash_array(hash, mesh->vertices, mesh->vertex_count, 3 * sizeof(double));
  hash = hash_array(hash, mesh->indices, mesh->triangle_count, 3 * sizeof(uint32_t));
  hash = hash_array(hash, mesh->normals, mesh->vertex_count, 3 * sizeof(float));
  hash = hash_array(hash, mesh->tangents, mesh->vertex_count, 4 * sizeof(float));
  hash = hash_array(hash, mesh->uvs[0], mesh->vertex_count, 2 * sizeof(float));
  hash = hash_array(hash, mesh->uvs[1], mesh->vertex_count, 2 * sizeof(float));
  hash = hash_array(hash, mesh->colors, mesh->vertex_count, 4 * sizeof(float));
  hash = hash_array(hash, mesh->triangle_materials, mesh->triangle_count, sizeof(uint32_t));
  return FIELD(mesh->material);
}

static uint64_t hash_material(uint64_t hash, const rg_material *material) {
  FIELDS(material->base_color, material->double_sided);
  for (unsigned slot = 0; slot < RG_TEXTURE_SLOTS; slot++) {
    if (material->textures[slot].image == RG_NONE) continue;
    FIELD(slot);
    FIELDS(material->textures[slot].image, material->textures[slot].nearest);
  }
  return hash;
}

static uint64_t hash_options(uint64_t hash, const rg_render_options *options) {
  FIELDS(options->width, options->max_depth);
  FIELD(options->seed);
  FIELDS(options->camera->position, options->camera->half_height);
  FIELDS(options->lens_radius, options->focus_distance);
  FIELD(options->layout);
  const rg_environment *environment = options->environment;
  if (!environment) return hash;
  FIELD(environment->color);
  if (!environment->map) return hash;
  FIELDS(environment->up, environment->rotation);
  return hash_image(hash, environment->map);
}

uint64_t rgi_fingerprint(const rg_scene *scene, const rg_render_options *options) {
  uint64_t hash = hash_options(1, options);
  FIELDS(scene->mesh_count, scene->light_count);
  for (size_t i = 0; i < scene->mesh_count; i++) hash = hash_mesh(hash, scene->meshes + i);
  for (size_t i = 0; i < scene->instance_count; i++)
    FIELDS(scene->instances[i].transform, scene->instances[i].mesh);
  for (size_t i = 0; i < scene->sphere_count; i++)
    FIELDS(scene->spheres[i].shape, scene->spheres[i].material);
  for (size_t i = 0; i < scene->material_count; i++)
    hash = hash_material(hash, scene->materials + i);
  for (size_t i = 0; i < scene->image_count; i++) hash = hash_image(hash, scene->images + i);
  for (size_t i = 0; i < scene->light_count; i++)
    FIELDS(scene->lights[i].position, scene->lights[i].kind);
  return hash;
}
