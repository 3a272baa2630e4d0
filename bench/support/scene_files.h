/* Mesh files as scenes, for the benchmarks that link the scene library. */
#pragma once

#include "support/scenes.h"
#include "support/timing.h"

#include <raygrove_scene.h>

#include <stdlib.h>

static inline void read_scene(bench_scene *scene, const char *path) {
  rg_scene file = {0};
  require_ok(rg_scene_load(&file, path, &(rg_load_options){.geometry_only = true}));
  *scene = (bench_scene){0};
  for (size_t i = 0; i < file.instance_count; i++) {
    const rg_scene_mesh *mesh = file.meshes + file.instances[i].mesh;
    test_mesh part = {.indices = mesh->indices, .triangle_count = mesh->triangle_count};
    for (const double *v = mesh->vertices; part.vertex_count < mesh->vertex_count; v += 3)
      mesh_add_vertex(&part, (float)v[0], (float)v[1], (float)v[2]);
    mesh_add_mesh(&scene->mesh, &part, *file.instances[i].transform);
    free(part.vertices);
  }
  rg_scene_free(&file);
  scene->subject_triangles = scene->mesh.triangle_count;
  if (!scene->subject_triangles) require_ok(rg_fail(RG_ERROR_FORMAT, "no triangles: %s", path));
  frame_scene(scene);
}
