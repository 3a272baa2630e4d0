/* Each allocation fails in turn: the result is an error, and nothing leaks. */
#include "files.h"

#include "support/failing_malloc.h"

static rg_status load_and_build(void *path) {
  rg_scene scene = {0};
  rg_status status = rg_scene_load(&scene, path, NULL);
  if (!status) status = rg_scene_add_mesh(&scene, scene.meshes);
  if (!status) status = rg_scene_add_sphere(&scene, &(rg_scene_sphere){.material = RG_NONE});
  for (rg_layout layout = 0; layout <= RG_LAYOUT_INSTANCED && !status; layout += 2) {
    rg_scene_accel built;
    status = rg_scene_build(&scene, layout, &(rg_build_options){.method = RG_BRUTE}, &built);
    rg_scene_accel_free(&built);
  }
  rg_scene_free(&scene);
  return status;
}

static void assert_survives(const char *path) {
  assert_true(fail_each_malloc(load_and_build, (void *)path) > 5);
}

static void our_mesh_formats(void **state) {
  (void)state;
  copy_file(CORPUS "mtl/every-statement", "c.mtl");
  copy_file(CORPUS "image/hdr", "t.pfm");
  copy_file(CORPUS "image/tga-plain", "t.png");
  static const char *const files[][2] = {
      {CORPUS "obj/every-statement", "a.obj"}, {CORPUS "ply/ascii", "a.ply"},
      {CORPUS "ply/big-endian", "b.ply"},      {CORPUS "stl/ascii", "a.stl"},
      {CORPUS "stl/binary", "b.stl"},          {CORPUS "off/dart", "a.off"}};
  for (size_t i = 0; i < COUNT_OF(files); i++) assert_survives(copy_file(files[i][0], files[i][1]));
  rg_scene scene = load("a.off");
  rg_scene_accel built;
  assert_ok(rg_scene_build(&scene, RG_LAYOUT_INSTANCED, NULL, &built));
  assert_ok(rg_save(built.accel, "a.grove"));
  assert_survives("a.grove");
  rg_scene_accel_free(&built);
  rg_scene_free(&scene);
}

static rg_status load_only(void *path) {
  rg_scene scene = {0};
  rg_status status = rg_scene_load(&scene, path, NULL);
  rg_scene_free(&scene);
  return status;
}

static void stl_in_slices(void **state) {
  (void)state;
  enum { FACETS = 70000, SIZE = 84 + 50 * FACETS };
  uint32_t *words = zeroed_array(SIZE, 1);
  words[20] = FACETS;
  assert_true(fail_each_malloc(load_only, (void *)write_bytes("large.stl", words, SIZE)) > 10);
  free(words);
}

static void gltf(void **state) {
  (void)state;
  need_library("cJSON");
  assert_survives(copy_file(CORPUS "gltf/every-feature", "a.glb"));
}

static void collada(void **state) {
  (void)state;
  need_library("Assimp");
  copy_file(CORPUS "image/pfm", "white.pfm");
  assert_true(
      fail_each_malloc(load_only, (void *)copy_file(TEST_SOURCE_DIR "/parts.dae", "a.dae")) > 5);
}

static rg_status write_and_read(void *context) {
  (void)context;
  static const float pixel[3];
  rg_status status = RG_OK;
  for (int exr = 0; exr < 2 && !status; exr++) {
    rg_output output;
    status = rg_output_open(&output, "picture");
    if (!status)
      status = exr ? rg_write_exr(output.file, 1, 1, &(rg_channel){"Y", pixel, 1}, 1)
                   : rg_write_png(output.file, 1, 1, (const uint8_t *)pixel);
    if (!status) status = rg_output_commit(&output);
    rg_output_discard(&output);
    rg_image image = {0};
    if (!status && has_library(exr ? "OpenEXR" : "libpng"))
      status = rg_image_read("picture", &image);
    rg_image_free(&image);
  }
  return status;
}

static void images(void **state) {
  (void)state;
  assert_true(fail_each_malloc(write_and_read, NULL) > 5);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(our_mesh_formats),
                                     cmocka_unit_test(stl_in_slices), cmocka_unit_test(gltf),
                                     cmocka_unit_test(collada), cmocka_unit_test(images)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
