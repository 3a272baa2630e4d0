/* The box around a scene, and around the part of it that a camera should frame. */
#include "base/origin.h"
#include "render/space.h"

#include <raygrove_render.h>

#include <stdlib.h>

/* A box that grows around what lies within `reach` of `middle`. */
typedef struct {
  vec3 corners[2], middle;
  double reach;
} growing_box;

static growing_box empty_box(vec3 middle, double reach) {
  const vec3 far = {INFINITY, INFINITY, INFINITY};
  return (growing_box){{far, vec_scale(far, -1)}, middle, reach};
}

static double distance_between(vec3 a, vec3 b) { return vec_largest(vec_abs(vec_sub(a, b))); }

static void include_point(growing_box *box, vec3 point) {
  if (!in_range(point) || distance_between(point, box->middle) > box->reach) return;
  box->corners[0] = vec_min(box->corners[0], point);
  box->corners[1] = vec_max(box->corners[1], point);
}

static vec3 corner_of(const rg_scene_mesh *mesh, const double rows[3][4], size_t corner) {
  return vec_map_point(rows, vec_of(mesh->vertices + 3 * (size_t)mesh->indices[corner]));
}

/* Each sphere counts with two opposite corners of its box. */
static vec3 sphere_corner(const rg_scene *scene, size_t corner) {
  const rg_sphere *sphere = &scene->spheres[corner / 2].shape;
  return vec_along(vec_of(sphere->center), sphere->radius,
                   corner % 2 ? (vec3){1, 1, 1} : (vec3){-1, -1, -1});
}

static void include_instance(growing_box *box, const rg_scene_mesh *mesh, const double rows[3][4]) {
  for (size_t i = 0; i < 3 * mesh->triangle_count; i++)
    include_point(box, corner_of(mesh, rows, i));
}

/* After this many triangles, an instance counts with the corners of its mesh's box, which is
 * looser, so that a forest takes time for its trees and not for their leaves. */
#define EXACT_BOUNDS_BUDGET ((size_t)1 << 22)

static void include_corners(growing_box *box, const vec3 ends[2], const double rows[3][4]) {
  for (unsigned i = 0; i < 8; i++)
    include_point(box,
                  vec_map_point(rows, (vec3){ends[i & 1].x, ends[i >> 1 & 1].y, ends[i >> 2].z}));
}

static rg_box_f64 bounds_within(const rg_scene *scene, growing_box box) {
  static const double identity[3][4] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}};
  /* Boxes of the meshes met lately. */
  struct {
    const rg_scene_mesh *mesh;
    growing_box box;
  } recent[256] = {0};
  size_t visited = 0;
  for (size_t i = 0; i < scene->instance_count; i++) {
    const rg_scene_instance *instance = scene->instances + i;
    const rg_scene_mesh *mesh = scene->meshes + instance->mesh;
    size_t slot = instance->mesh % (sizeof recent / sizeof *recent);
    if (visited < EXACT_BOUNDS_BUDGET) {
      include_instance(&box, mesh, instance->transform);
      visited += mesh->triangle_count;
      continue;
    }
    if (recent[slot].mesh != mesh) {
      recent[slot].mesh = mesh;
      recent[slot].box = empty_box((vec3){0}, INFINITY);
      include_instance(&recent[slot].box, mesh, identity);
    }
    include_corners(&box, recent[slot].box.corners, instance->transform);
  }
  for (size_t i = 0; i < 2 * scene->sphere_count; i++) include_point(&box, sphere_corner(scene, i));
  rg_box_f64 bounds;
  vec_store(bounds.lo, box.corners[0]);
  vec_store(bounds.hi, box.corners[1]);
  return bounds;
}

rg_box_f64 rg_scene_bounds(const rg_scene *scene) {
  return bounds_within(scene, empty_box((vec3){0}, INFINITY));
}

enum { SAMPLES = 511, WIDEST_GAP = 128 };

static size_t sample_corners(const rg_scene *scene, vec3 samples[SAMPLES]) {
  size_t total = 3 * rg_scene_triangle_count(scene) + 2 * scene->sphere_count;
  size_t wanted = RGI_MIN(total, SAMPLES), taken = 0, instance = 0, passed = 0;
  for (size_t i = 0; i < wanted; i++) {
    size_t corner = (size_t)((double)i * (double)total / (double)wanted);
    const rg_scene_mesh *mesh = NULL;
    for (; instance < scene->instance_count; instance++, passed += 3 * mesh->triangle_count) {
      mesh = scene->meshes + scene->instances[instance].mesh;
      if (corner < passed + 3 * mesh->triangle_count) break;
    }
    samples[taken] = instance < scene->instance_count
                         ? corner_of(mesh, scene->instances[instance].transform, corner - passed)
                         : sphere_corner(scene, corner - passed);
    taken += in_range(samples[taken]);
  }
  return taken;
}

static void sort_distances(const vec3 *samples, size_t count, vec3 from, double *distances) {
  for (size_t i = 0; i < count; i++) distances[i] = distance_between(samples[i], from);
  qsort(distances, count, sizeof *distances, rgi_compare_doubles);
}

/* Grows from the densest half of the corners until it comes to a gap so wide that, were the far
 * side shown too, the near side would be a speck. */
rg_box_f64 rg_scene_framing_bounds(const rg_scene *scene) {
  vec3 samples[SAMPLES];
  double distances[SAMPLES], least = INFINITY;
  size_t count = sample_corners(scene, samples), half = (count - 1) / 2;
  growing_box box = empty_box((vec3){0}, INFINITY);
  for (size_t i = 0; i < count; i += 1 + count / 16) {
    sort_distances(samples, count, samples[i], distances);
    if (!(distances[half] > 0 && distances[half] < least)) continue;
    least = distances[half];
    size_t last = half;
    while (last + 1 < count && distances[last + 1] <= WIDEST_GAP * distances[last]) last++;
    box = empty_box(samples[i], WIDEST_GAP * distances[last]);
  }
  return bounds_within(scene, box);
}
