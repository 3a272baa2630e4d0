/* The formats that Assimp reads, and the models of Debian's assimp-testmodels. */
#include "files.h"

#include <ftw.h>
#include <unistd.h>

#define MODELS "/usr/share/assimp/models"

static void collada_has_units_instances_materials_cameras_and_lights(void **state) {
  (void)state;
  need_library("Assimp");
  write_text("white.pfm", "Pf 1 1 -1\n\1\1\x80\x3F");
  const double expected[][9] = {{0, 0, 0, 1, 0, 0, 0, 0, -1}, {0, 2, 0, 1, 2, 0, 0, 2, -1}};
  assert_triangles(copy_file(TEST_SOURCE_DIR "/parts.dae", "parts.DAE"), expected);
  /* The second copy's indices must start after the first's. */
  rg_scene scene = load("parts.DAE");
  assert_ok(rg_scene_load(&scene, "parts.DAE", NULL));
  assert_true(scene.mesh_count == 2 && scene.instances[3].mesh == 1 && scene.image_count == 2);
  const rg_material *material = &scene.materials[scene.meshes[1].material];
  assert_vector(material->base_color, 0.25, 0.5, 0.75);
  assert_true(material->specular == 0 && material->textures[RG_TEXTURE_EMISSION].image == 1);
  const rg_scene_camera *cameras = scene.cameras;
  assert_vector(cameras->position, 1, 3, -2);
  assert_vector(cameras->forward, 0, -1, 0);
  assert_vector(
      ((double[]){cameras[0].vertical_fov, cameras[1].vertical_fov, cameras[2].vertical_fov}), 30,
      60, 32.204228);
  assert_vector(((double[]){cameras[1].aspect, cameras[3].vertical_fov, cameras[3].half_height}),
                sqrt(3), 0, 2);
  assert_vector(scene.lights[0].direction, 0, -1, 0);
  assert_vector(scene.lights[0].intensity, M_PI, M_PI / 2, 0);
  assert_vector(scene.lights[1].intensity, 16 * M_PI, 8 * M_PI, 0);
  rg_scene_free(&scene);
}

static void components_of_3mf_are_instances_in_srgb(void **state) {
  (void)state;
  need_library("Assimp");
  const double expected[][9] = {
      {10, 0, 5, 10, 2, 5, 8, 0, 5}, {10, 0, 0, 10, 1, 0, 9, 0, 0}, {0, 0, 0, 1, 0, 0, 0, 1, 0}};
  assert_triangles(TEST_SOURCE_DIR "/parts.3mf", expected);
  rg_scene scene = load(TEST_SOURCE_DIR "/parts.3mf");
  assert_int_equal(scene.mesh_count, 1);
  assert_vector(scene.materials[scene.meshes->material].base_color, 1, 0.215861, 0);
  rg_scene_free(&scene);
}

static void a_crash_in_assimp_is_an_error(void **state) {
  (void)state;
  need_library("Assimp");
  /* A node that instances itself overflows Assimp's stack. */
  assert_refused(write_text("loop.dae",
                            "<COLLADA version='1.4.1'><library_nodes><node id='n'><instance_node "
                            "url='#n'/></node></library_nodes>"
                            "<library_visual_scenes><visual_scene id='s'><node><instance_node "
                            "url='#n'/></node></visual_scene></library_visual_scenes>"
                            "<scene><instance_visual_scene url='#s'/></scene></COLLADA>"),
                 "Assimp");
  size_t size;
  char *text = read_bytes(TEST_SOURCE_DIR "/parts.dae", &size);
  assert_refused(write_bytes("cut.dae", text, size - 20), "Assimp");
  free(text);
}

static bool is_in_a_format_that_we_claim(const char *path) {
  static const char *const extensions[] = {".obj", ".ply", ".stl", ".off", ".gltf", ".glb",
                                           ".dae", ".zae", ".fbx", ".3mf", ".3ds"};
  for (size_t i = 0; i < COUNT_OF(extensions); i++)
    if (strcasecmp(strrchr(path, '.') ? strrchr(path, '.') : "", extensions[i]) == 0) return true;
  return false;
}

/* Files that are broken, hold no surfaces or need what we lack, and the cause that we must name. */
static const char *expected_cause(const char *path) {
  static const char *const causes[][2] = {{"/empty.", "empty"},
                                          {"/malformed", "line 2"},
                                          {"OutOfMemory.off", "more than the file holds"},
                                          {"invalid.off", "corners"},
                                          {"number_formats.obj", "3.1+e2"},
                                          {"point_cloud.obj", "without faces"},
                                          {"testline.obj", "without faces"},
                                          {"testpoints.obj", "without faces"},
                                          {"issue623.ply", "line 13"},
                                          {"points.ply", "point cloud"},
                                          {"pond.0.ply", "truncated"},
                                          {"/glTF/", "only version 2"},
                                          {"techniqueWebGL", "KHR_technique_webgl"},
                                          {"/draco/", "KHR_draco_mesh_compression"},
                                          {"IncorrectVertexArrays", "whole triangles"},
                                          {"IndexOutOfRange", "no vertex"},
                                          {"MissingBin", "missing"},
                                          {"RecursiveNodes", "cycle"},
                                          {"sceneWrongType", "'scene'"},
                                          {"NoScene", "scenes[0]"},
                                          {"wrongTypes", "[0]"},
                                          {"UTF16LE.dae", "XML"},
                                          {"library_animation_clips", "number"},
                                          {"transparentTest.fbx", "offset"}};
  for (size_t i = 0; i < COUNT_OF(causes); i++)
    if (strstr(path, causes[i][0])) return causes[i][1];
  return NULL;
}

static size_t loaded;

static int try_model(const char *path, const struct stat *about, int kind, struct FTW *place) {
  (void)about, (void)place;
  if (kind != FTW_F || !is_in_a_format_that_we_claim(path)) return 0;
  rg_scene scene = {0};
  const char *cause = expected_cause(path);
  if (!rg_scene_load(&scene, path, NULL))
    loaded++;
  else if (!cause || !strstr(rg_error_message(), cause) || !strstr(rg_error_message(), path))
    fail_msg("%s", rg_error_message());
  rg_scene_free(&scene);
  return 0;
}

static void every_test_model_loads_or_gets_its_cause(void **state) {
  (void)state;
  need_library("Assimp");
  need_library("cJSON");
  if (access(MODELS, R_OK) != 0) skip();
  assert_int_equal(nftw(MODELS, try_model, 16, 0), 0);
  assert_true(loaded > 100);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(collada_has_units_instances_materials_cameras_and_lights),
      cmocka_unit_test(components_of_3mf_are_instances_in_srgb),
      cmocka_unit_test(a_crash_in_assimp_is_an_error),
      cmocka_unit_test(every_test_model_loads_or_gets_its_cause)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
