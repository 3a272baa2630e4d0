/* glTF against its specification. Documents are written with ' for ". */
#include "files.h"

#include <stddef.h>

static const struct buffer {
  float square[4][3], shifts[2][3], weights[4][4], bind[2][16];
  uint8_t indices[8], joints[4][4];
  int16_t turns[2][4];
} buffer = {
    {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {1, 1, 0}},
    {{0, 0, 2}, {0, 0, 4}},
    {{1}, {1}, {0.5f, 0.5f}, {1}},
    {{[0] = 1, [5] = 1, [10] = 1, [12] = -8, [15] = 1}, {[0] = 1, [5] = 1, [10] = 1, [15] = 1}},
    {3, 2, 1, 9},
    {{0}, {1}, {0, 1}, {0}},
    {{0, 0, 0, 32767}, {0, 0, -32768, 0}}};
_Static_assert(offsetof(struct buffer, indices) == 264 && sizeof buffer == 304, "as in `data`");

static const char data[] =
    "'asset':{'version':'2.0'},'buffers':[{'uri':'the%20data.bin','byteLength':304}],"
    "'bufferViews':[{'buffer':0,'byteLength':304},{'buffer':0,'byteLength':48,'byteStride':16}],'"
    "accessors':["
    /* 0 */ "{'bufferView':0,'componentType':5126,'count':4,'type':'VEC3'},"
    /* 1 */ "{'bufferView':0,'byteOffset':264,'componentType':5121,'count':3,'type':'SCALAR'},"
    /* 2 */ "{'componentType':5126,'count':4,'type':'VEC3','sparse':{'count':2,'values':{'"
    "bufferView':0,'byteOffset':48},"
    "'indices':{'bufferView':0,'byteOffset':264,'componentType':5121}}},"
    /* 3 */ "{'bufferView':0,'byteOffset':48,'componentType':5126,'count':2,'type':'VEC3'},"
    /* 4 */ "{'bufferView':0,'byteOffset':288,'componentType':5122,'normalized':true,'count':2,'"
    "type':'VEC4'},"
    /* 5 */ "{'bufferView':0,'byteOffset':272,'componentType':5121,'count':4,'type':'VEC4'},"
    /* 6 */ "{'bufferView':0,'byteOffset':72,'componentType':5126,'count':4,'type':'VEC4'},"
    /* 7 */ "{'bufferView':1,'componentType':5126,'count':3,'type':'VEC3'},"
    /* 8 */ "{'bufferView':0,'byteOffset':265,'componentType':5121,'count':3,'type':'SCALAR'},"
    /* 9 */ "{'bufferView':0,'componentType':5126,'count':26,'type':'VEC3'},"
    /* 10 */ "{'componentType':5126,'count':300000000,'type':'VEC3'},"
    /* 11 */ "{'bufferView':0,'byteOffset':136,'componentType':5126,'count':2,'type':'MAT4'}]";

#define MESH(members) "'meshes':[{'primitives':[{" members "}]}]"
#define TRIANGLE "'attributes':{'POSITION':0},'indices':1"

static const char *document(const char *members) {
  need_library("cJSON");
  char text[8192];
  (void)snprintf(text, sizeof text, "{%s,%s}", members, data);
  for (char *quote = text; (quote = strchr(quote, '\''));) *quote = '"';
  write_bytes("the data.bin", &buffer, sizeof buffer);
  return write_text("scene.gltf", text);
}

static void primitives_keep_their_order_and_winding(void **state) {
  (void)state;
  const double expected[][9] = {{1, 1, 0, 0, 1, 0, 1, 0, 0}, {0, 0, 0, 1, 0, 0, 0, 1, 0},
                                {1, 0, 0, 1, 1, 0, 0, 1, 0}, {1, 0, 0, 0, 1, 0, 0, 0, 0},
                                {0, 1, 0, 1, 1, 0, 0, 0, 0}, {0, 0, 0, 0, 0, 0, 0, 1, 1}};
  assert_triangles(
      document(
          MESH(TRIANGLE
               "},{'attributes':{'POSITION':0},'mode':5},{'attributes':{'POSITION':0},'mode':6},"
               "{'attributes':{'POSITION':7}")),
      expected);
}

static void nodes_compose_and_only_the_chosen_scene_shows(void **state) {
  (void)state;
  const double expected[][9] = {{8, -3, 7, 10, -3, 7, 8, 0, 7}, {1, 1, 7, 0, 1, 7, 1, 0, 7}};
  const char *path = document(
      MESH(TRIANGLE) ",'scene':1,'scenes':[{'nodes':[3]},{'nodes':[1]}],'nodes':["
                     "{'mesh':0},{'children':[2,0],'matrix':[1,0,0,0,0,1,0,0,0,0,1,0,0,0,7,1]},"
                     "{'mesh':0,'translation':[10,0,0],'rotation':[0,0,1,0],'scale':[2,3,1]},{'"
                     "mesh':0}]");
  assert_triangles(path, expected);
  rg_scene scene = load(path);
  assert_true(scene.mesh_count == 1 && scene.meshes->vertex_count == 3 &&
              scene.meshes->material == RG_NONE);
  rg_scene_free(&scene);
}

static void gpu_instances_come_before_the_nodes_transform(void **state) {
  (void)state;
  const double expected[][9] = {{2, 2, 4, 0, 2, 4, 2, 0, 4}, {-2, -2, 8, 0, -2, 8, -2, 0, 8}};
  assert_triangles(
      document(MESH(
          TRIANGLE) ",'nodes':[{'mesh':0,'scale':[2,2,2],'extensions':"
                    "{'EXT_mesh_gpu_instancing':{'attributes':{'TRANSLATION':3,'ROTATION':4}}}}]"),
      expected);
}

static void sparse_morph_targets_take_their_default_weights(void **state) {
  (void)state;
  const double expected[][9] = {{1, 1, 1, 0, 1, 2, 1, 0, 0}, {1, 1, -2, 0, 1, -4, 1, 0, 0}};
  assert_triangles(document("'meshes':[{'weights':[0.5],'primitives':[{" TRIANGLE
                            ",'targets':[{'POSITION':2}]}]}],"
                            "'nodes':[{'mesh':0},{'mesh':0,'weights':[-1]}]"),
                   expected);
}

static void skins_follow_their_joints_and_not_their_node(void **state) {
  (void)state;
#define SKINNED MESH("'attributes':{'POSITION':0,'JOINTS_0':5,'WEIGHTS_0':6},'indices':1")
  const double blended[] = {1, 1, 2, 0, 1, 4, 1, 0, 6}, bound[] = {-14, 2, 0, -8, 1.5, 0, 1, 0, 0};
  assert_triangles(
      document(SKINNED ",'skins':[{'joints':[1,2]}],'nodes':[{'mesh':0,'skin':0,'scale':[9,9,9]},"
                       "{'translation':[0,0,2],'children':[2]},{'translation':[0,0,4]}]"),
      blended);
  assert_triangles(
      document(SKINNED
               ",'skins':[{'joints':[1,2],'inverseBindMatrices':11}],'nodes':[{'mesh':0,'skin':0},"
               "{'scale':[2,2,2]},{}]"),
      bound);
  assert_refused(document(SKINNED ",'skins':[{'joints':[0]}],'nodes':[{'mesh':0,'skin':0}]"),
                 "no joint 1");
}

static void cameras_and_lights_look_down_minus_z(void **state) {
  (void)state;
  rg_scene scene =
      load(document("'nodes':[{'camera':0,'translation':[1,2,3],'rotation':[0,0.7071068,0,0."
                    "7071068],'scale':[5,5,5],"
                    "'extensions':{'KHR_lights_punctual':{'light':0}}},{'camera':1,'extensions':{'"
                    "KHR_lights_punctual':{'light':1}}}],"
                    "'cameras':[{'type':'perspective','perspective':{'yfov':0.5,'aspectRatio':2}},{"
                    "'type':'orthographic','orthographic':{'xmag':6,'ymag':2}}],"
                    "'extensions':{'KHR_lights_punctual':{'lights':[{'type':'spot','color':[1,0.5,"
                    "0],'intensity':8,'range':9,"
                    "'spot':{'innerConeAngle':0.25}},{'type':'directional'}]}}"));
  const rg_scene_camera *cameras = scene.cameras;
  const rg_scene_light *lights = scene.lights;
  assert_vector(cameras[0].position, 1, 2, 3);
  assert_vector(cameras[0].forward, -1, 0, 0);
  assert_vector(cameras[0].up, 0, 1, 0);
  assert_near(cameras[0].vertical_fov, 90 / M_PI, 1e-12);
  assert_true(cameras[1].vertical_fov == 0 && cameras[1].half_height == 2 &&
              cameras[1].aspect == 3);
  assert_vector(lights[0].position, 1, 2, 3);
  assert_vector(lights[0].direction, -1, 0, 0);
  assert_vector(lights[0].intensity, 8, 4, 0);
  assert_vector(((float[]){lights[0].range, lights[0].inner_angle, lights[0].outer_angle}), 9, 0.25,
                M_PI / 4);
  assert_true(lights[0].kind == RG_LIGHT_SPOT && lights[1].kind == RG_LIGHT_DIRECTIONAL);
  rg_scene_free(&scene);
}

static void materials_have_their_defaults_and_extensions(void **state) {
  (void)state;
  rg_scene scene = load(document(
      MESH(TRIANGLE ",'material':0},{'attributes':{'POSITION':0,'COLOR_0':0},'indices':1,'material'"
                    ":1") ",'extensionsUsed':['KHR_materials_anisotropy'],'materials':[{},{'"
                          "alphaMode':'MASK','doubleSided':true,'emissiveFactor':[1,0.5,0],"
                          "'pbrMetallicRoughness':{'metallicRoughnessTexture':{'index':0},'"
                          "baseColorTexture':{'index':0,'extensions':"
                          "{'KHR_texture_transform':{'offset':[0.5,1],'rotation':1.5707963,'scale':"
                          "[2,3],'texCoord':1}}}},"
                          "'normalTexture':{'index':1,'scale':2},'extensions':{'KHR_materials_"
                          "emissive_strength':{'emissiveStrength':10},"
                          "'KHR_materials_ior':{'ior':1.25},'KHR_materials_transmission':{'"
                          "transmissionFactor':0.75},"
                          "'KHR_materials_volume':{'thicknessFactor':1,'attenuationDistance':0.5,'"
                          "attenuationColor':[1,0.5,0.25]},"
                          "'KHR_materials_clearcoat':{'clearcoatFactor':0.5},'KHR_materials_sheen':"
                          "{'sheenColorFactor':[0,1,0]}}}],"
                          "'textures':[{'source':0,'sampler':0},{'source':1}],'samplers':[{'"
                          "magFilter':9728,'wrapT':33648}],"
                          "'images':[{'uri':'data:;base64,UGYgMSAxIC0xCgAAgD8='},{'uri':'gone.png'}"
                          "]"));
  const rg_material *plain = &scene.materials[0], *rich = &scene.materials[1];
  assert_vector(((float[]){plain->metallic, plain->roughness, plain->specular}), 1, 1, 1);
  assert_true(plain->thin_walled && !plain->double_sided && !rich->thin_walled &&
              rich->double_sided);
  assert_vector(rich->emission, 10, 5, 0);
  assert_vector(rich->absorption, 0, 2 * M_LN2, 4 * M_LN2);
  assert_vector(((float[]){rich->ior, rich->transmission, rich->clearcoat}), 1.25, 0.75, 0.5);
  assert_vector(rich->sheen_color, 0, 1, 0);
  const rg_texture *alpha = &rich->textures[RG_TEXTURE_ALPHA];
  assert_true(alpha->image == 0 && alpha->channel == 3 && alpha->uv_set == 1 && alpha->nearest);
  assert_true(alpha->wrap[0] == RG_WRAP_REPEAT && alpha->wrap[1] == RG_WRAP_MIRROR);
  assert_vector(alpha->transform[0], 0, 3, 0.5);
  assert_vector(alpha->transform[1], -2, 0, 1);
  assert_true(rich->textures[RG_TEXTURE_METALLIC].channel == 2 &&
              rich->textures[RG_TEXTURE_ROUGHNESS].channel == 1);
  assert_true(scene.image_count == 1 && scene.images->floats[0] == 1);
  assert_warns(&scene, "gone.png");
  assert_warns(&scene, "KHR_materials_anisotropy");
  assert_memory_equal(scene.meshes->triangle_materials, ((uint32_t[]){0, 1}), sizeof(uint32_t[2]));
  assert_vector(scene.meshes->colors + 4 * scene.meshes->indices[1], 1, 1, 1);
  assert_vector(scene.meshes->colors + 4 * scene.meshes->indices[4] + 1, 1, 0, 1);
  rg_scene_free(&scene);
}

static void errors_name_the_place_and_the_cause(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"'extensionsRequired':['KHR_draco_mesh_compression']",
       "requires the extension KHR_draco_mesh_compression"},
      {"'asset':{'version':'1.0'}", "glTF 1.0"},
      {"\n\n'scene' 0", "line 3"},
      {"'nodes':[{'children':[1]},{'children':[0]}]", "cycle"},
      {"'nodes':[{'children':[2]},{'children':[2]},{}]", "nodes[1]: its child 2 has two parents"},
      {"'nodes':[{'mesh':1}]", "nodes[0]: there is no meshes[1]"},
      {"'nodes':[{'scale':[1,1]}]", "'scale' has too few"},
      {MESH("'attributes':{'POSITION':0},'indices':8"), "meshes[0]: there is no vertex 9"},
      {MESH("'attributes':{'POSITION':0,'NORMAL':3},'indices':1"), "NORMAL has fewer"},
      {MESH("'attributes':{'POSITION':1}"), "accessors[1]: POSITION cannot have the type 'SCALAR'"},
      {MESH("'attributes':{'POSITION':9}"), "accessors[9]: 26 elements do not fit"},
      {MESH("'attributes':{'POSITION':10}"), "more than the file holds"},
      {MESH(TRIANGLE) ",'buffers':[{'uri':'the data.bin','byteLength':9e9}]",
       "buffers[0]: truncated"},
      {MESH(TRIANGLE) ",'buffers':[{'uri':'gone.bin','byteLength':304}]", "'gone.bin' is missing"}};
  for (size_t i = 0; i < COUNT_OF(cases); i++) assert_refused(document(cases[i][0]), cases[i][1]);
}

static void glb_loads_whole_or_not_at_all(void **state) {
  (void)state;
  need_library("cJSON");
  rg_scene scene = load(copy_file(CORPUS "gltf/every-feature", "whole.GLB"));
  assert_true(scene.instance_count == 5 && scene.camera_count == 2 && scene.light_count == 1);
  rg_scene_free(&scene);
  assert_truncation_shows("whole.GLB", 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(primitives_keep_their_order_and_winding),
      cmocka_unit_test(nodes_compose_and_only_the_chosen_scene_shows),
      cmocka_unit_test(gpu_instances_come_before_the_nodes_transform),
      cmocka_unit_test(sparse_morph_targets_take_their_default_weights),
      cmocka_unit_test(skins_follow_their_joints_and_not_their_node),
      cmocka_unit_test(cameras_and_lights_look_down_minus_z),
      cmocka_unit_test(materials_have_their_defaults_and_extensions),
      cmocka_unit_test(errors_name_the_place_and_the_cause),
      cmocka_unit_test(glb_loads_whole_or_not_at_all)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
