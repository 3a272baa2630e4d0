/* From a scene to one structure, and from its hits back to the scene. */
#include "base/origin.h"
#include "io/scene.h"
#include "io/transform.h"

#include <string.h>

/* Below this saving, a flat structure's speed is worth more than its memory. */
#define WORTH_INSTANCING ((size_t)1 << 20)

static rgi_transform transform_of(const rg_scene_instance *instance) {
  rgi_transform map;
  memcpy(map.rows, instance->transform, sizeof map.rows);
  return map;
}

static bool is_identity(const rg_scene_instance *instance) {
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 4; j++)
      if (instance->transform[i][j] != (i == j)) return false;
  return true;
}

static rg_status choose_layout(const rg_scene *scene, rg_layout *layout) {
  bool *placed = rgi_new_zeroed(scene->mesh_count, sizeof *placed);
  if (!placed) return RG_ERROR_MEMORY;
  size_t distinct = 0, repeated = 0;
  for (size_t i = 0; i < scene->instance_count; i++) {
    uint32_t mesh = scene->instances[i].mesh;
    *(placed[mesh] ? &repeated : &distinct) += scene->meshes[mesh].triangle_count;
    placed[mesh] = true;
  }
  free(placed);
  *layout = repeated >= RGI_MAX(WORTH_INSTANCING, distinct) ? RG_LAYOUT_INSTANCED : RG_LAYOUT_FLAT;
  return RG_OK;
}

static rg_mesh input_of(const rg_scene_mesh *mesh) {
  return (rg_mesh){.vertices_f64 = mesh->vertices,
                   .vertex_count = mesh->vertex_count,
                   .indices = mesh->indices,
                   .triangle_count = mesh->triangle_count,
                   .flipped = mesh->flipped};
}

static rg_status build_mesh(const rg_scene_mesh *mesh, const rg_build_options *options,
                            rg_accel **accel) {
  rg_mesh input = input_of(mesh);
  return rg_build(&input, options, accel);
}

/* A large soup's doubles would be a third of a build's peak memory. So where the library would only
 * round them, that is done here, in place. */
static void round_in_place(rg_scene_mesh *mesh, bool about_zero, rg_mesh *input) {
  const rgi_point_set points = {mesh->vertices, mesh->vertex_count, sizeof(double[3]),
                                mesh->indices, 3 * mesh->triangle_count};
  double origin[3] = {0};
  if (!about_zero) {
    rgi_choose_origin(&points, origin);
    if (rgi_fit_of_floats(&points, origin) == RGI_FLOATS_FALL_SHORT) return;
  }
  rgi_array narrowed = {mesh->vertices, .count = 3 * mesh->vertex_count};
  for (size_t i = 0; i < narrowed.count; i++) {
    float rounded = (float)(mesh->vertices[i] - origin[i % 3]);
    memcpy((float *)narrowed.items + i, &rounded, sizeof rounded);
  }
  mesh->vertices = rgi_array_take(&narrowed, sizeof(float));
  input->vertices = (const float *)mesh->vertices;
  input->vertices_f64 = NULL;
  memcpy(input->origin, origin, sizeof origin);
}

static rg_status build_and_free_mesh(rg_scene_mesh *mesh, bool about_zero,
                                     const rg_build_options *options, rg_accel **accel) {
  rg_mesh input = input_of(mesh);
  round_in_place(mesh, about_zero, &input);
  size_t in_order = 0;
  while (in_order < 3 * mesh->triangle_count && mesh->indices[in_order] == in_order) in_order++;
  if (in_order == 3 * mesh->triangle_count) {
    free(mesh->indices);
    input.indices = mesh->indices = NULL;
  }
  rg_status status = rg_build(&input, options, accel);
  rgi_mesh_free(mesh);
  return status;
}

static bool is_mirrored(const rg_scene_instance *instance) {
  return affine_determinant(instance->transform) < 0;
}

static bool is_one_plain_mesh(const rg_scene *scene) {
  return scene->instance_count == 1 && is_identity(scene->instances);
}

/* Appends the instance's world-space triangles to `flat`, which has the room. A mirrored one's are
 * marked as flipped, so that its outside stays outside. */
static void flatten_instance(const rg_scene *scene, const rg_scene_instance *instance,
                             rg_scene_mesh *flat) {
  const rg_scene_mesh *mesh = &scene->meshes[instance->mesh];
  rgi_transform map = transform_of(instance);
  uint32_t first_vertex = (uint32_t)flat->vertex_count,
           *to = flat->indices + 3 * flat->triangle_count;
  for (size_t i = 0; i < mesh->vertex_count; i++)
    rgi_transform_apply(&map, mesh->vertices + 3 * i, 1, flat->vertices + 3 * flat->vertex_count++);
  for (size_t i = 0; i < 3 * mesh->triangle_count; i++) to[i] = first_vertex + mesh->indices[i];
  bool mirrored = is_mirrored(instance);
  for (size_t i = 0; flat->flipped && i < mesh->triangle_count; i++)
    flat->flipped[flat->triangle_count + i] = mirrored != (mesh->flipped && mesh->flipped[i]);
  flat->triangle_count += mesh->triangle_count;
}

static rg_status build_flat(const rg_scene *scene, bool about_zero, const rg_build_options *options,
                            uint32_t *first_triangles, rg_accel **accel) {
  if (is_one_plain_mesh(scene) && !about_zero)
    return build_mesh(&scene->meshes[scene->instances->mesh], options, accel);
  size_t triangles = rg_scene_triangle_count(scene), vertices = 0;
  bool any_flipped = false;
  for (size_t i = 0; i < scene->instance_count; i++) {
    const rg_scene_mesh *mesh = &scene->meshes[scene->instances[i].mesh];
    vertices += mesh->vertex_count;
    any_flipped |= mesh->flipped || is_mirrored(scene->instances + i);
  }
  if (triangles > RG_MAX_PRIMITIVES || vertices > RGI_MAX_VERTICES)
    return rg_fail(RG_ERROR_LIMIT,
                   "%zu triangles with %zu vertices are past the limit for one flat structure",
                   triangles, vertices);
  rg_scene_mesh flat = {.vertices = rgi_new_zeroed(vertices, sizeof(double[3])),
                        .indices = rgi_new_zeroed(triangles, sizeof(uint32_t[3]))};
  if (any_flipped) flat.flipped = rgi_new_zeroed(triangles, sizeof(bool));
  rg_status status =
      flat.vertices && flat.indices && (flat.flipped || !any_flipped) ? RG_OK : RG_ERROR_MEMORY;
  for (size_t i = 0; i < scene->instance_count && !status; i++) {
    first_triangles[i] = (uint32_t)flat.triangle_count;
    flatten_instance(scene, &scene->instances[i], &flat);
  }
  if (!status) status = build_and_free_mesh(&flat, about_zero, options, accel);
  rgi_mesh_free(&flat);
  return status;
}

/* The options for instances and spheres, which only the BVHs and brute force take. */
static rg_build_options general_options(const rg_build_options *options) {
  rg_method method = options->method;
  if (method != RG_KDTREE && method != RG_BSP && method != RG_OCTREE && method != RG_GRID)
    return *options;
  return (rg_build_options){
      .threads = options->threads, .allocator = options->allocator, .tasks = options->tasks};
}

static rg_status build_spheres(const rg_scene *scene, const rg_build_options *options,
                               rg_accel **accel) {
  rg_sphere *shapes = rgi_new_zeroed(scene->sphere_count, sizeof *shapes);
  if (!shapes) return RG_ERROR_MEMORY;
  for (size_t i = 0; i < scene->sphere_count; i++) shapes[i] = scene->spheres[i].shape;
  rg_build_options general = general_options(options);
  rg_status status = rg_build_spheres(shapes, scene->sphere_count, &general, accel);
  free(shapes);
  return status;
}

static rg_instance place(const rg_accel *accel, rgi_transform map) {
  rg_instance instance = {.accel = accel};
  memcpy(instance.transform, map.rows, sizeof map.rows);
  return instance;
}

static rg_status build_two_levels(const rg_scene *scene, bool about_zero,
                                  const rg_build_options *options, rg_scene_accel *built) {
  /* A part for each mesh, or in a flat layout one for all; then one for the spheres. */
  size_t part_count = scene->mesh_count + 2, count = 0;
  rg_accel **parts = rgi_new_zeroed(part_count, sizeof(rg_accel *));
  rg_instance *instances = rgi_new_zeroed(scene->instance_count + 2, sizeof *instances);
  rg_status status = parts && instances ? RG_OK : RG_ERROR_MEMORY;
  if (!status && built->layout == RG_LAYOUT_FLAT) {
    status = build_flat(scene, about_zero, options, built->first_triangles, parts);
    instances[count++] = place(parts[0], RGI_IDENTITY);
  }
  while (!status && built->layout == RG_LAYOUT_INSTANCED && count < scene->instance_count) {
    const rg_scene_instance *instance = &scene->instances[count];
    rg_accel **part = &parts[instance->mesh];
    if (!*part) status = build_mesh(&scene->meshes[instance->mesh], options, part);
    instances[count++] = place(*part, transform_of(instance));
  }
  if (!status && scene->sphere_count) {
    status = build_spheres(scene, options, &parts[part_count - 1]);
    built->sphere_instance = (uint32_t)count;
    instances[count++] = place(parts[part_count - 1], RGI_IDENTITY);
  }
  rg_build_options general = general_options(options);
  if (!status) status = rg_build_instances(instances, count, &general, &built->accel);
  for (size_t i = 0; parts && i < part_count; i++) rg_free(parts[i]);
  free(parts);
  free(instances);
  return status;
}

rg_status rgi_scene_build(const rg_scene *scene, rg_layout layout, bool about_zero,
                          const rg_build_options *options, rg_scene_accel *built) {
  static const rg_build_options defaults;
  if (!options) options = &defaults;
  *built = (rg_scene_accel){0};
  if ((unsigned)layout > RG_LAYOUT_INSTANCED)
    return rg_fail(RG_ERROR_ARGUMENT, "there is no layout %d", (int)layout);
  rg_status status = layout == RG_LAYOUT_AUTO ? choose_layout(scene, &layout) : RG_OK;
  if (status) return status;
  uint32_t *first_triangles =
      rgi_new_zeroed(layout == RG_LAYOUT_FLAT ? scene->instance_count : 0, sizeof *first_triangles);
  if (!first_triangles) return RG_ERROR_MEMORY;
  *built = (rg_scene_accel){NULL, layout, first_triangles, scene->instance_count, RG_NONE};
  if (layout == RG_LAYOUT_INSTANCED || (scene->sphere_count && scene->instance_count)) {
    status = build_two_levels(scene, about_zero, options, built);
  } else if (scene->sphere_count) {
    built->sphere_instance = 0;
    status = build_spheres(scene, options, &built->accel);
  } else {
    status = build_flat(scene, about_zero, options, first_triangles, &built->accel);
  }
  if (status) rg_scene_accel_free(built);
  return status;
}

rg_status rg_scene_build(const rg_scene *scene, rg_layout layout, const rg_build_options *options,
                         rg_scene_accel *built) {
  return rgi_scene_build(scene, layout, false, options, built);
}

rg_status rgi_scene_use_up(rg_scene *scene, const rg_build_options *options, rg_accel **accel) {
  if (is_one_plain_mesh(scene) && !scene->sphere_count)
    return build_and_free_mesh(&scene->meshes[scene->instances->mesh], false, options, accel);
  rg_scene_accel built;
  rg_status status = rg_scene_build(scene, RG_LAYOUT_AUTO, options, &built);
  *accel = built.accel;
  free(built.first_triangles);
  return status;
}

void rg_scene_accel_free(rg_scene_accel *built) {
  rg_free(built->accel);
  free(built->first_triangles);
  *built = (rg_scene_accel){0};
}

rg_scene_hit rg_scene_locate(const rg_scene_accel *built, const rg_hit *hit) {
  if (hit->instance == built->sphere_instance) return (rg_scene_hit){RG_NONE, hit->primitive, 0, 0};
  if (built->layout == RG_LAYOUT_INSTANCED)
    return (rg_scene_hit){hit->instance, hit->primitive, hit->u, hit->v};
  /* The last instance that starts at or before the triangle, found without branches. */
  const uint32_t *found = built->first_triangles;
  for (size_t count = built->instance_count; count > 1; count -= count / 2)
    found += found[count / 2] <= hit->primitive ? count / 2 : 0;
  return (rg_scene_hit){(uint32_t)(found - built->first_triangles), hit->primitive - *found, hit->u,
                        hit->v};
}
