/* A .grove file as a scene: the geometry of the structure in it. */
#include "io/loader.h"
#include "io/welder.h"

#include <string.h>

static rg_status take_flipped(const rg_accel *accel, rg_scene_mesh *mesh) {
  bool *flipped = rgi_new_zeroed(mesh->triangle_count, sizeof *flipped);
  rg_status status = flipped ? rg_get_flipped(accel, flipped) : RG_ERROR_MEMORY;
  if (!status && memchr(flipped, true, mesh->triangle_count))
    mesh->flipped = flipped;
  else
    free(flipped);
  return status;
}

static rg_status add_mesh(rg_scene *scene, const rg_accel *accel, size_t triangle_count) {
  double *corners = rgi_new_zeroed(triangle_count, sizeof(double[9]));
  rg_status status = corners ? rg_get_triangles(accel, corners) : RG_ERROR_MEMORY;
  rgi_welder welder = {0};
  if (!status) status = rgi_welder_add(&welder, corners, triangle_count);
  free(corners);
  rg_scene_mesh mesh = rgi_welder_finish(&welder);
  if (!status) status = take_flipped(accel, &mesh);
  if (!status) status = rgi_scene_adopt_mesh(scene, &mesh);
  rgi_mesh_free(&mesh);
  return status;
}

/* The factor by which `map` scales all lengths, or 0 where it has none. */
static double uniform_scale(const rgi_transform *map) {
  double square = vec_dot(vec_of(map->rows[0]), vec_of(map->rows[0]));
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 3; j++)
      if (fabs(vec_dot(vec_of(map->rows[i]), vec_of(map->rows[j])) - (i == j) * square) >
          1e-6 * square)
        return 0;
  return sqrt(square);
}

static rg_status add_spheres(rg_scene *scene, const rg_accel *accel, size_t count,
                             const rgi_transform *map) {
  double scale = uniform_scale(map);
  if (scale == 0)
    return rg_fail(RG_ERROR_UNSUPPORTED,
                   "stretched spheres can be queried, but not put in a scene");
  rg_sphere *spheres = rgi_new_zeroed(count, sizeof *spheres);
  rg_status status = spheres ? rg_get_spheres(accel, spheres) : RG_ERROR_MEMORY;
  for (size_t i = 0; i < count && !status; i++) {
    rg_scene_sphere placed = {.shape.radius = spheres[i].radius * scale, .material = RG_NONE};
    rgi_transform_apply(map, spheres[i].center, 1, placed.shape.center);
    status = rg_scene_add_sphere(scene, &placed);
  }
  free(spheres);
  return status;
}

/* *mesh is the structure's mesh in the scene, or RG_NONE until it has one. */
static rg_status add_part(rg_scene *scene, const rg_accel *accel, const rgi_transform *map,
                          uint32_t *mesh) {
  rg_info info;
  rg_status status = rg_get_info(accel, &info);
  if (status) return status;
  if (info.geometry == RG_GEOMETRY_SPHERES) return add_spheres(scene, accel, info.primitives, map);
  if (*mesh == RG_NONE) {
    *mesh = (uint32_t)scene->mesh_count;
    status = add_mesh(scene, accel, info.primitives);
  }
  return status ? status : rg_scene_add_instance(scene, *mesh, (const double *)map);
}

typedef struct {
  uintptr_t address;
  uint32_t mesh;
} part;

static int compare_parts(const void *first, const void *second) {
  const part *a = first, *b = second;
  return (a->address > b->address) - (a->address < b->address);
}

static rg_status add_instances(rg_scene *scene, const rg_accel *accel, size_t count) {
  rg_instance *instances = rgi_new_zeroed(count, sizeof *instances);
  part *parts = rgi_new_zeroed(count, sizeof *parts);
  rg_status status = instances && parts ? rg_get_instances(accel, instances) : RG_ERROR_MEMORY;
  for (size_t i = 0; i < count && !status; i++)
    parts[i] = (part){(uintptr_t)instances[i].accel, RG_NONE};
  if (!status) qsort(parts, count, sizeof *parts, compare_parts);
  for (size_t i = 0; i < count && !status; i++) {
    /* A search ends on the same one of equal entries every time. */
    part key = {.address = (uintptr_t)instances[i].accel};
    part *found = bsearch(&key, parts, count, sizeof *parts, compare_parts);
    rgi_transform map;
    memcpy(map.rows, instances[i].transform, sizeof map.rows);
    status = add_part(scene, instances[i].accel, &map, &found->mesh);
  }
  free(instances);
  free(parts);
  return status;
}

rg_status rg_scene_add_accel(rg_scene *scene, const rg_accel *accel) {
  rg_info info;
  rg_status status = scene ? rg_get_info(accel, &info) : RG_ERROR_ARGUMENT;
  if (status) return rg_fail(status, "the scene or the structure is null");
  rg_scene earlier = *scene;
  status = info.geometry == RG_GEOMETRY_INSTANCES
               ? add_instances(scene, accel, info.primitives)
               : add_part(scene, accel, &RGI_IDENTITY, &(uint32_t){RG_NONE});
  if (status) rgi_scene_roll_back(scene, &earlier);
  return status;
}

rg_status rgi_read_grove(rgi_loader *loader) {
  rg_accel *accel;
  rg_status status = rg_load(loader->path, &accel);
  if (status) return status;
  status = rg_scene_add_accel(loader->scene, accel);
  rg_free(accel);
  return status;
}
