/* What the fuzzers of scene files share: a scratch folder, and the checks on what loads. */
#pragma once

#include <raygrove_scene.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char scratch_folder[] = "/tmp/raygrove-fuzz-XXXXXX";

static inline void remove_scratch_folder(void) { (void)rmdir(scratch_folder); }

static inline void write_scratch_file(const char *name, const void *bytes, size_t size,
                                      char path[64]) {
  static bool made;
  if (!made && (!mkdtemp(scratch_folder) || atexit(remove_scratch_folder) != 0)) abort();
  made = true;
  (void)snprintf(path, 64, "%s/%s", scratch_folder, name);
  FILE *file = fopen(path, "wb");
  if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0) abort();
}

static inline void require(bool condition) {
  if (!condition) abort();
}

/* Adding a copy checks every index and reads every array. */
static inline void check_scene(const rg_scene *scene) {
  rg_scene copy = {0};
  for (size_t i = 0; i < scene->image_count; i++)
    require(!rg_scene_add_image(&copy, &scene->images[i]));
  for (size_t i = 0; i < scene->material_count; i++) {
    const rg_material *material = &scene->materials[i];
    require(!rg_scene_add_material(&copy, material));
    require(material->roughness <= 1 && isfinite(material->emission[0] + material->absorption[0]));
  }
  for (size_t i = 0; i < scene->mesh_count; i++)
    require(!rg_scene_add_mesh(&copy, &scene->meshes[i]));
  for (size_t i = 0; i < scene->instance_count; i++)
    require(scene->instances[i].mesh < scene->mesh_count);
  rg_scene_free(&copy);
}

/* A file loads whole or leaves nothing, and one that loads has the same geometry without the rest.
 */
static inline void load_scene_file(const char *name, const void *bytes, size_t size) {
  char path[64];
  write_scratch_file(name, bytes, size, path);
  rg_scene whole = {0}, bare = {0};
  rg_status bare_status = rg_scene_load(&bare, path, &(rg_load_options){.geometry_only = true});
  if (rg_scene_load(&whole, path, NULL)) {
    require(!whole.meshes && !whole.materials && strstr(rg_error_message(), name));
  } else {
    require(!bare_status && rg_scene_triangle_count(&bare) == rg_scene_triangle_count(&whole));
    check_scene(&whole);
  }
  rg_scene_free(&whole);
  rg_scene_free(&bare);
  (void)unlink(path);
}
