/* OBJ and MTL as people save them. */
#include "files.h"

#include <sys/stat.h>

#define VERTICES "v 0 0 0\nv 1 0 0\nv 1 5400000.3 0\nv 0 1 0\n"
#define WHITE_PIXEL "Pf 1 1 -1\n\1\1\x80\x3F"

static const double quad[] = {0, 0, 0, 1, 0, 0, 1, 5400000.3, 0, 0, 0, 0, 1, 5400000.3, 0, 0, 1, 0};

static void every_spelling_gives_the_same_triangles(void **state) {
  (void)state;
  static const char *const files[] = {
      VERTICES "f 1 2 3\nf 1 3 4\n",
      VERTICES "f 1 2 3 4",
      VERTICES "f -4 -3 -2 -1\nv 9 9 9\n",
      "f 1 2 3 4\n" VERTICES,
      "\xEF\xBB\xBFv 0 0 0\r\nv 1 0 0\r\nv 1 5400000.3 0\r\nv 0 1 0\r\n\r\nf 1 2 3 4\r\n",
      "v 0 0 0\rv 1 0 0\rv 1 5400000.3 0\rv 0 1 0\rf 1 2 3 4\r\x1A",
      "\tv\t0  0\t0 \nV 1. -0 +0 # note\nv 1 5.4000003E+6 0#note\nv .0 1 0 1\nF  1\t2 3 4 # note\n",
      "# from C:\\models\\\nv 0 0 \\\n 0\nv 1 0 0\nv 1 5400000.3 0\nv 0 1 0\nf 1 \\ \r\n2\\\n3 4\\",
      VERTICES "vt 0 0\nvt 1\nvt 0 1 0\nf 1/1 2/2 3/3\nf 1/-1 3/2/ 4/1\n",
      VERTICES "vn 0 0 1\nvn -1.#IND00 1.#QNAN nan\nf 1//1 2//1 3//2\nf 1 3// 4//-1\n",
      VERTICES "vt 0 0\nvn 0 0 1\no a\ng b c\ns 1\nusemtl none\nf 1/1/1 2/1/1 3/1/1 4/0/1\n",
      VERTICES "f 1/1/1 2/2/2 3/3/3 4/4/4\n",
      "v 0 0 0 1 0 0\nv 1 0 0\nv 1 5400000.3 0 0 0 1 0.5\nv 0 1 0\nf 1 2 3 4\n"};
  for (size_t i = 0; i < COUNT_OF(files); i++)
    assert_triangles(write_text(i % 2 ? "a b.OBJ" : "a.obj", files[i]), quad);
}

static void errors_give_the_line_and_the_cause(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"", "empty"},
      {VERTICES "f 1 2", "line 5: a face has 2 corners"},
      {VERTICES "f 1 2 5\nf 1 2 3\n", "line 5: there is no vertex 5"},
      {VERTICES "f 0 1 2", "line 5: there is no vertex 0"},
      {VERTICES "f 1 2 -5", "line 5: there is no vertex -5"},
      {VERTICES "f 1 2 4294967297", "line 5: there is no vertex 4294967297"},
      {VERTICES "f 1 2 3.5", "line 5: expected a corner"},
      {VERTICES "vn 0 0 1\nf 1//1 2//1 3//2", "line 6: there is no normal 2"},
      {VERTICES, "without faces"},
      {"v 1 2\n", "line 1: expected a coordinate"},
      {"\nv 1,5 2 3\n", "line 2: expected a coordinate, found '1,5'"},
      {"v1 2 3\n" VERTICES "f 1 2 3", "line 1: expected a statement"},
      {"<!DOCTYPE html>", "line 1: expected a statement"},
      {"version https://git-lfs.github.com/spec/v1\n", "line 1: this is not an OBJ file"}};
  for (size_t i = 0; i < COUNT_OF(cases); i++)
    assert_refused(write_text("bad.obj", cases[i][0]), cases[i][1]);
  assert_refused(write_bytes("zeros.obj", VERTICES "\0\0\0", sizeof VERTICES + 2),
                 "line 5: a zero byte");
  assert_refused("absent.obj", "No such file");
  assert_refused(".", "directory");
  assert_refused(write_text("notes.txt", "text"), ".obj .ply .stl");
}

static void corners_keep_their_own_attributes(void **state) {
  (void)state;
  rg_scene scene = load(
      write_text("split.obj", "v 0 0 0 1 0.5 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 0.25 0.75\nvn 0 0 1\n"
                              "f 1/1/1 2/1/1 3/1/1\nf 1/2 3/1/1 2/1/1\n"));
  const rg_scene_mesh *mesh = scene.meshes;
  assert_int_equal(mesh->vertex_count, 4);
  size_t first = mesh->indices[0], second = mesh->indices[3];
  assert_vector(mesh->normals + 3 * first, 0, 0, 1);
  assert_vector(mesh->normals + 3 * second, 0, 0, 0);
  assert_true(mesh->uvs[0][2 * first + 1] == 1 && mesh->uvs[0][2 * second + 1] == 0.25f);
  assert_vector(mesh->colors + 4 * second, 1, 0.214041, 0);
  assert_vector(mesh->colors + 4, 1, 1, 1);
  assert_vector(scene.materials[mesh->material].base_color, 1, 1, 1);
  rg_scene_free(&scene);
}

static rg_scene load_material(const char *statements) {
  char text[512];
  (void)snprintf(text, sizeof text, "newmtl m\n%s", statements);
  write_text("one.mtl", text);
  return load(write_text("one.obj", "mtllib one.mtl\n" VERTICES "usemtl m\nf 1 2 3"));
}

static void materials_mean_what_their_authors_meant(void **state) {
  (void)state;
  static const struct {
    const char *statements;
    float red, metallic, roughness, specular, transmission, alpha;
  } cases[] = {{"", 0.7f, 0, 1, 0, 0, 1},
               {"Kd 0.2 0.3 0.4 # note\r\nKs 0 0 0\r\nillum 2", 0.2f, 0, 1, 0, 0, 1},
               {"kd .2\nKs 1 1 1\nillum 1", 0.2f, 0, 1, 0, 0, 1},
               {"Kd 0.5\nKs 0.5\nNs 30\nNi 1", 0.5f, 0, 0.5f, 1, 0, 1},
               {"Kd 0.01\nKs 0.95\nNs 1000\nillum 5", 0.95f, 1, 0, 0, 0, 1},
               {"Kd 0.01\nKs 0.3\nTf 0.1 0.1 0.1\nNi 2.5\nillum 7", 1, 0, 0, 1, 1, 1},
               {"Kd 0.5\nTf 1 1 1\nillum 4", 0.5f, 0, 1, 0, 0, 1},
               {"Kd 0.5\nd 0.25\nTr 0.25", 0.5f, 0, 1, 0, 0, 0.25f},
               {"Kd 0.5\nTr 0.25", 0.5f, 0, 1, 0, 0, 0.75f},
               {"Kd 7\nTr 1", 1, 0, 1, 0, 0, 1},
               {"Kd 0.5\nKs 0.5\nillum 3\nPm 1\nPr 0.3", 0.5f, 1, 0.3f, 1, 0, 1}};
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    rg_scene scene = load_material(cases[i].statements);
    const rg_material *material = &scene.materials[scene.meshes->material];
    const float first[] = {material->base_color[0], material->metallic, material->roughness};
    const float second[] = {material->specular, material->transmission, material->alpha};
    assert_vector(first, cases[i].red, cases[i].metallic, cases[i].roughness);
    assert_vector(second, cases[i].specular, cases[i].transmission, cases[i].alpha);
    assert_int_equal(material->alpha_mode, cases[i].alpha < 1 ? RG_ALPHA_BLEND : RG_ALPHA_OPAQUE);
    rg_scene_free(&scene);
  }
  for (int refracts = 0; refracts < 2; refracts++) {
    rg_scene scene = load_material(refracts ? "d 0.2\nillum 7" : "d 0.2\nillum 4");
    assert_near(scene.materials[scene.meshes->material].transmission, 1, 0);
    assert_int_equal(scene.materials[scene.meshes->material].thin_walled, !refracts);
    rg_scene_free(&scene);
  }
  write_text("one.mtl", "newmtl m\n\nKd 1 x 1\n");
  assert_refused("one.obj", "one.mtl: line 3: expected a number, found 'x'");
}

static void textures_are_found_under_any_spelling(void **state) {
  (void)state;
  (void)mkdir("My Maps", 0777);
  write_text("My Maps/Wood #1.pfm", WHITE_PIXEL);
  static const char *const statements[] = {
      "Kd 0 0 0\nmap_Kd My Maps/Wood #1.pfm", "map_Kd .\\my maps\\\\WOOD #1.PFM  \r\n",
      "map_Kd \"My Maps/Wood #1.pfm\"", "map_Kd C:\\Users\\someone\\My Maps\\Wood #1.pfm",
      "map_Kd -blendu off -s 2 4 1 -o 0.5 0.25 -clamp on My Maps/Wood #1.pfm"};
  for (size_t i = 0; i < COUNT_OF(statements); i++) {
    rg_scene scene = load_material(statements[i]);
    const rg_texture *texture = &scene.materials->textures[RG_TEXTURE_BASE_COLOR];
    assert_true(!scene.warning_count && scene.image_count == 1 && texture->image == 0);
    assert_vector(scene.materials->base_color, 1, 1, 1);
    if (i + 1 == COUNT_OF(statements)) {
      assert_vector(texture->transform[0], 2, 0, 0.5);
      assert_vector(texture->transform[1], 0, 4, -3.25);
      assert_int_equal(texture->wrap[1], RG_WRAP_CLAMP);
    }
    rg_scene_free(&scene);
  }
}

static void missing_and_broken_parts_are_warnings(void **state) {
  (void)state;
  write_text("broken.png", "not a picture");
  write_text("white.pfm", WHITE_PIXEL);
  rg_scene scene =
      load_material("map_Kd gone.png # note\nmap_d broken.png\nmap_Ke white.pfm\nmap_Ks white.pfm");
  assert_warns(&scene, "'gone.png' is missing");
  assert_warns(&scene, "broken.png: this is not");
  assert_int_equal(scene.image_count, 1);
  assert_int_equal(scene.materials->textures[RG_TEXTURE_ALPHA].image, RG_NONE);
  assert_int_equal(scene.materials->textures[RG_TEXTURE_EMISSION].image, 0);
  assert_ok(rg_scene_load(
      &scene, write_text("lost.obj", "mtllib lost \x1B.mtl\n" VERTICES "usemtl m\nf 1 2 3"), NULL));
  assert_warns(&scene, "lost.obj: the material library 'lost ?.mtl' is missing");
  assert_int_equal(scene.meshes[1].material, RG_NONE);
  rg_scene_free(&scene);
}

static void faces_keep_their_order_and_materials(void **state) {
  (void)state;
  write_text("first library.mtl", "newmtl Material #1\nKe 1 1 1\nnewmtl Material #2\nKe 2 2 2\n");
  write_text("second.mtl", "\xEF\xBB\xBFnewmtl red # note\nKe 3 3 3");
  rg_scene scene = load(write_text(
      "many.obj", VERTICES "f 1 2 3\nusemtl Material #2\nf 1 2 3 4\nusemtl red\nf 1 2 3\n"
                           "usemtl unused\nusemtl Material #1\nf 1 2 3\nusemtl red #other\nf 1 2 "
                           "3\nusemtl unknown\nf 1 2 3\n"
                           "mtllib first library.mtl second.mtl # note\nmtllib second.mtl"));
  const uint32_t expected[] = {RG_NONE, 1, 1, 2, 0, 2, RG_NONE};
  assert_memory_equal(scene.meshes->triangle_materials, expected, sizeof expected);
  assert_true(scene.material_count == 3 && scene.warning_count == 1);
  assert_warns(&scene, "'unknown' is not defined");
  rg_scene_free(&scene);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(every_spelling_gives_the_same_triangles),
                                     cmocka_unit_test(errors_give_the_line_and_the_cause),
                                     cmocka_unit_test(corners_keep_their_own_attributes),
                                     cmocka_unit_test(materials_mean_what_their_authors_meant),
                                     cmocka_unit_test(textures_are_found_under_any_spelling),
                                     cmocka_unit_test(missing_and_broken_parts_are_warnings),
                                     cmocka_unit_test(faces_keep_their_order_and_materials)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
