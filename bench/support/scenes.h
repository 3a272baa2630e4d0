/* Scenes to measure on: generated ones of several characters, and users' files. */
#pragma once

#include "support/rays.h"

typedef struct {
  test_mesh mesh;
  rg_instance *instances; /* of `mesh`, with no structure set; null: the mesh stands alone */
  size_t instance_count;
  size_t subject_triangles; /* the first ones, among which rays travel: all but a ground plane */
  test_camera camera;
} bench_scene;

#define GENERATED_SCENES "scan room forest terrain cube instanced"

/* `name` is one of GENERATED_SCENES, perhaps with a number of triangles ("scan:12e6"; of instances
 * for "instanced"). Returns false for any other name. */
bool generate_scene(bench_scene *scene, const char *name);
void free_scene(bench_scene *scene);

/* In world space. */
void scene_corner(const bench_scene *scene, size_t instance, size_t triangle, size_t corner,
                  float point[3]);
/* The diagonal of the subject's bounds. */
float scene_size(const bench_scene *scene);
/* Points the camera at the whole subject from outside. */
void frame_scene(bench_scene *scene);

/* Changes that no builder was tuned to. They are for scenes without instances. */
void rotate_scene(bench_scene *scene);
void add_huge_ground(bench_scene *scene);
void move_far_away(bench_scene *scene);
void shuffle_scene(bench_scene *scene);
void unshare_scene(bench_scene *scene);
