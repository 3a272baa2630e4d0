/* A Cornell box of our own proportions: a room two units wide, with two blocks. */
#include "render/space.h"

#include <raygrove_render.h>

#include <string.h>

enum { WHITE, RED, GREEN, LAMP, MATERIAL_COUNT };
enum { MAX_QUADS = 16 };

typedef struct {
  double vertices[MAX_QUADS * 4][3];
  uint32_t indices[MAX_QUADS * 2][3], materials[MAX_QUADS * 2];
  size_t quads;
} quad_list;

/* Spans centre +- u +- v, and faces along u x v. */
static void add_quad(quad_list *list, vec3 centre, vec3 u, vec3 v, uint32_t material) {
  size_t quad = list->quads++;
  uint32_t first = 4 * (uint32_t)quad;
  for (unsigned i = 0; i < 4; i++)
    vec_store(list->vertices[first + i],
              vec_along(vec_along(centre, i & 1 ? 1 : -1, u), i & 2 ? 1 : -1, v));
  const uint32_t corners[2][3] = {{first, first + 1, first + 3}, {first, first + 3, first + 2}};
  memcpy(list->indices + 2 * quad, corners, sizeof corners);
  list->materials[2 * quad] = list->materials[2 * quad + 1] = material;
}

/* Stands on the floor, and reaches `side` from its centre to the middle of a face. */
static void add_block(quad_list *list, vec3 centre, vec3 side, uint32_t material) {
  vec3 up = {0, centre.y, 0}, front = {-side.z, 0, side.x};
  add_quad(list, vec_add(centre, up), front, side, material);
  for (unsigned face = 0; face < 4; face++) {
    add_quad(list, vec_add(centre, front), side, up, material);
    vec3 turned = vec_scale(front, -1);
    front = side, side = turned;
  }
}

static rg_material material_of(unsigned which) {
  static const float colors[MATERIAL_COUNT][3] = {
      {0.74f, 0.73f, 0.70f}, {0.62f, 0.06f, 0.05f}, {0.13f, 0.46f, 0.11f}, {0.7f, 0.7f, 0.7f}};
  rg_material material = rg_default_material();
  memcpy(material.base_color, colors[which], sizeof material.base_color);
  if (which == LAMP) {
    memcpy(material.emission, (float[]){19, 16, 11.5f}, sizeof material.emission);
    material.double_sided = false;
  }
  return material;
}

rg_status rg_scene_add_cornell_box(rg_scene *scene) {
  uint32_t first = (uint32_t)scene->material_count;
  const vec3 x = {1, 0, 0}, y = {0, 1, 0}, z = {0, 0, 1};
  quad_list list = {0};
  add_quad(&list, (vec3){0, 0, 0}, z, x, first + WHITE);
  add_quad(&list, (vec3){0, 2, 0}, x, z, first + WHITE);
  add_quad(&list, (vec3){0, 1, -1}, x, y, first + WHITE);
  add_quad(&list, (vec3){-1, 1, 0}, y, z, first + RED);
  add_quad(&list, (vec3){1, 1, 0}, z, y, first + GREEN);
  add_quad(&list, (vec3){0, 1.995, 0}, vec_scale(x, 0.26), vec_scale(z, 0.22), first + LAMP);
  add_block(&list, (vec3){-0.35, 0.6, -0.3}, (vec3){0.28, 0, -0.1}, first + WHITE);
  add_block(&list, (vec3){0.36, 0.29, 0.34}, (vec3){0.28, 0, 0.09}, first + WHITE);
  rg_scene_mesh mesh = {.vertex_count = 4 * list.quads,
                        .triangle_count = 2 * list.quads,
                        .vertices = *list.vertices,
                        .indices = *list.indices,
                        .material = RG_NONE,
                        .triangle_materials = list.materials};
  rg_scene_camera camera = {{0, 1, 3.9}, {0, 0, -1}, {0, 1, 0}, .vertical_fov = 38, .aspect = 1};

  rg_status status = RG_OK;
  for (unsigned i = 0; i < MATERIAL_COUNT && status == RG_OK; i++) {
    rg_material material = material_of(i);
    status = rg_scene_add_material(scene, &material);
  }
  if (status == RG_OK) status = rg_scene_add_mesh(scene, &mesh);
  if (status == RG_OK) status = rg_scene_add_instance(scene, (uint32_t)scene->mesh_count - 1, NULL);
  return status == RG_OK ? rg_scene_add_camera(scene, &camera) : status;
}
