#include "files.h"

const char *write_bytes(const char *name, const void *bytes, size_t size) {
  FILE *file = fopen(name, "wb");
  assert_non_null(file);
  assert_int_equal(fwrite(bytes, 1, size, file), size);
  assert_int_equal(fclose(file), 0);
  return name;
}

const char *write_text(const char *name, const char *text) {
  return write_bytes(name, text, strlen(text));
}

char *read_bytes(const char *path, size_t *size) {
  FILE *file = fopen(path, "rb");
  assert_non_null(file);
  assert_int_equal(fseek(file, 0, SEEK_END), 0);
  *size = (size_t)ftell(file);
  rewind(file);
  char *bytes = NEW_ARRAY(char, *size + 1);
  assert_int_equal(fread(bytes, 1, *size, file), *size);
  assert_int_equal(fclose(file), 0);
  return bytes;
}

const char *copy_file(const char *from, const char *name) {
  size_t size;
  char *bytes = read_bytes(from, &size);
  write_bytes(name, bytes, size);
  free(bytes);
  return name;
}

bool has_library(const char *library) {
  for (const rg_file_format *format = rg_file_formats(); format->name; format++)
    if (format->library && strcmp(format->library, library) == 0) return format->available;
  fail_msg("no format needs %s", library);
  return false;
}

void need_library(const char *library) {
  if (!has_library(library)) skip();
}

rg_scene load(const char *path) {
  rg_scene scene = {0};
  assert_ok(rg_scene_load(&scene, path, NULL));
  return scene;
}

void check_refused(const char *path, const char *cause, const char *file, int line) {
  rg_scene scene = {0};
  rg_status status = rg_scene_load(&scene, path, NULL);
  if (!status || !strstr(rg_error_message(), cause) ||
      strncmp(rg_error_message(), path, strlen(path)) != 0)
    fail_msg("%s:%d: expected '%s: %s', got '%s'", file, line, path, cause,
             status ? rg_error_message() : "no error");
  assert_memory_equal(&scene, &(rg_scene){0}, sizeof scene);
}

void assert_warns(const rg_scene *scene, const char *text) {
  for (size_t i = 0; i < scene->warning_count; i++)
    if (strstr(scene->warnings[i], text)) return;
  fail_msg("none of %zu warnings has '%s'", scene->warning_count, text);
}

void world_corner(const rg_scene *scene, size_t instance, size_t corner, double position[3]) {
  const rg_scene_mesh *mesh = &scene->meshes[scene->instances[instance].mesh];
  const double *local = mesh->vertices + 3 * (size_t)mesh->indices[corner];
  for (int i = 0; i < 3; i++) {
    const double *row = scene->instances[instance].transform[i];
    position[i] = row[0] * local[0] + row[1] * local[1] + row[2] * local[2] + row[3];
  }
}

void check_triangles(const char *path, const double *corners, size_t count) {
  for (int bare = 0; bare < 2; bare++) {
    rg_scene scene = {0};
    assert_ok(rg_scene_load(&scene, path, &(rg_load_options){.geometry_only = bare}));
    if (scene.warning_count) fail_msg("%s", scene.warnings[0]);
    assert_int_equal(rg_scene_triangle_count(&scene), count);
    assert_true(!bare ||
                (!scene.material_count && !scene.meshes->normals && !scene.meshes->colors));
    const double *expected = corners;
    for (size_t i = 0; i < scene.instance_count; i++)
      for (size_t corner = 0; corner < 3 * scene.meshes[scene.instances[i].mesh].triangle_count;
           corner++, expected += 3) {
        double position[3];
        world_corner(&scene, i, corner, position);
        if (position[0] != expected[0] || position[1] != expected[1] || position[2] != expected[2])
          fail_msg("%s: corner %zu is at %.17g %.17g %.17g", path, corner, position[0], position[1],
                   position[2]);
      }
    rg_scene_free(&scene);
  }
}

void assert_truncation_shows(const char *path, size_t forgiven) {
  size_t size;
  char *bytes = read_bytes(path, &size), name[32];
  (void)snprintf(name, sizeof name, "cut%s", strrchr(path, '.'));
  for (size_t kept = 0; kept + forgiven < size; kept++)
    assert_refused(write_bytes(name, bytes, kept), "");
  free(bytes);
}
