/* PLY, STL and OFF as people save them. */
#include "files.h"

/* The first byte of the first coordinate is 0x0A as a little-endian float. */
#define X 0x1.000014p0
#define X_TEXT "1.0000011920928955"
static const double points[4][3] = {{X, 0, 0}, {2, 0, 0}, {2, 1, 0}, {1, 1, -0.5}};
static const double quad[] = {X, 0, 0, 2, 0, 0, 2, 1, 0, X, 0, 0, 2, 1, 0, 1, 1, -0.5};

#define POINTS X_TEXT " 0 0\n2 0 0\n2 1 0\n1 1 -.5\n"
#define XYZ "element vertex 4\nproperty float x\nproperty float y\nproperty float z\n"
#define FACE "element face 1\nproperty list uchar int vertex_indices\n"
#define ASCII "ply\nformat ascii 1.0\n"

static void put(FILE *file, const void *value, size_t size, bool big_endian) {
  for (size_t i = 0; i < size; i++)
    (void)fputc(((const char *)value)[big_endian ? size - 1 - i : i], file);
}

static const char *write_binary_ply(bool big_endian, bool doubles, bool extras, const char *end) {
  FILE *file = fopen("binary.PLY", "wb");
  (void)fprintf(file, "ply%sformat binary_%s_endian 1.0%selement vertex 4%s", end,
                big_endian ? "big" : "little", end, end);
  for (int axis = 0; axis < 3; axis++)
    (void)fprintf(file, "property %s %c%s", doubles ? "float64" : "float", 'x' + axis, end);
  if (extras)
    (void)fputs("property short quality\nelement edge 1\nproperty list uint8 uchar ends\n", file);
  (void)fprintf(file, "element face 1%sproperty list uchar %s%s", end,
                extras ? "ushort vertex_index" : "int vertex_indices", end);
  (void)fprintf(file, "%send_header%s", extras ? "property uchar flags\n" : "", end);
  for (int i = 0; i < 12; i++) {
    if (doubles)
      put(file, &points[i / 3][i % 3], 8, big_endian);
    else
      put(file, &(float){(float)points[i / 3][i % 3]}, 4, big_endian);
    if (extras && i % 3 == 2) (void)fputs("qq", file);
  }
  (void)fputs(extras ? "\2ab\4" : "\4", file);
  for (int32_t i = 0; i < 4; i++) put(file, &i, extras ? 2 : 4, big_endian);
  if (extras) (void)fputc('f', file);
  assert_int_equal(fclose(file), 0);
  return "binary.PLY";
}

static void binary_ply_in_every_form(void **state) {
  (void)state;
  for (int form = 0; form < 16; form++)
    assert_triangles(write_binary_ply(form & 1, form & 2, form & 4, form & 8 ? "\r\n" : "\n"),
                     quad);
  assert_truncation_shows("binary.PLY", 0);
}

static void ascii_ply_in_every_form(void **state) {
  (void)state;
  static const char *const files[] = {
      ASCII FACE XYZ "end_header\n4 0 1 2 3\n" POINTS,
      "\xEF\xBB\xBFPLY\r\nformat ascii 1.0\r\nCreated by an old exporter\r\n" XYZ
      "comment x\nobj_info y\n\n" FACE "end_header \r\n\r\n" POINTS "\t4  0 1.0 2 3 ",
      ASCII XYZ "element face 2\nproperty uchar a\nproperty list uchar uint vertex_index\nproperty "
                "list uchar float texcoord\n"
                "element empty 9\nelement camera 1\nproperty float x\nend_header\n" POINTS
                "7 3 0 1 2 0\n7 3 0 2 3 2 .5 .5\n1\n\n",
      ASCII XYZ "element tristrips 1\nproperty list int int vertex_indices\nend_header\n" POINTS
                "7 0 1 2 -1 0 2 3\n",
      ASCII XYZ FACE "end_header\n" POINTS "4 0 1 2 3\n"};
  for (size_t i = 0; i < COUNT_OF(files); i++)
    assert_triangles(write_text("ascii.ply", files[i]), quad);
  assert_truncation_shows("ascii.ply", 1);
}

static void ply_keeps_doubles_normals_and_colours(void **state) {
  (void)state;
  rg_scene scene = load(write_text("rich.ply", ASCII
                                   "element vertex 1\nproperty uchar red\nproperty uchar green\n"
                                   "property uchar blue\nproperty double z\nproperty double "
                                   "y\nproperty double x\nproperty float nx\n"
                                   "property float ny\nproperty float nz\n" FACE
                                   "end_header\n255 128 0 1 5400000.3 3 0 nan 1\n3 0 0 0\n"));
  assert_true(scene.meshes->vertices[0] == 3 && scene.meshes->vertices[1] == 5400000.3);
  assert_vector(scene.meshes->normals, 0, 0, 1);
  assert_vector(scene.meshes->colors, 1, 0.215861, 0);
  rg_scene_free(&scene);
}

static void bad_ply_and_off_files_are_explained(void **state) {
  (void)state;
  static const char *const cases[][3] = {
      {"a.ply", "solid", "not a PLY file"},
      {"a.ply", ASCII XYZ FACE "end_header\n" POINTS "3 0 1 4\n",
       "line 14: face 1 of 1: there is no vertex 4"},
      {"a.ply", ASCII XYZ FACE "end_header\n" POINTS "3 0 1 -1\n", "there is no vertex -1"},
      {"a.ply", ASCII XYZ FACE "end_header\n" POINTS "3 0 1 2 3\n", "more values than the header"},
      {"a.ply", ASCII XYZ FACE "end_header\n" POINTS "3 0 1 2\n3 0 2 3\n",
       "line 15: more data than"},
      {"a.ply", ASCII XYZ "end_header\n" POINTS, "point cloud"},
      {"a.ply", ASCII "element vertex 1\nproperty half x\n", "line 4: expected a type"},
      {"a.ply", ASCII "element vertex 1\nproperty float x\nend_header\n1\n", "lack x, y or z"},
      {"a.ply",
       ASCII XYZ
       "element face 200000000\nproperty list uchar int vertex_index\nend_header\n" POINTS,
       "more than the file holds"},
      {"a.off", "OFF\n4 1 0\n" POINTS "3 0 1 4\n", "line 7: there is no vertex 4"},
      {"a.off", "OFF\n4000000000 1 0\n" POINTS, "line 2: truncated"},
      {"a.off", "4OFF\n4 1 0\n" POINTS, "line 1: expected 'OFF'"}};
  for (size_t i = 0; i < COUNT_OF(cases); i++)
    assert_refused(write_text(cases[i][0], cases[i][1]), cases[i][2]);
}

static void off_in_every_form(void **state) {
  (void)state;
  static const char *const files[] = {
      "# note\r\nOFF\r\n\r\n4 2 5 # counts\r\n" POINTS "3 0 1 2 255 0 0\n3 0 2 3",
      "OFF4 1 0\n" POINTS "4 0 1 2 3\n", "4 1\n" POINTS "4 0 1 2 3\n",
      "OFF\n4 1 0\n" POINTS "4 0 1 2 3\n"};
  for (size_t i = 0; i < COUNT_OF(files); i++)
    assert_triangles(write_text("a.off", files[i]), quad);
  assert_truncation_shows("a.off", 1);
}

#define FIRST_FACET                                                                                \
  "facet normal 0 0 1\n outer loop\n vertex " X_TEXT                                               \
  " 0 0\n vertex 2 0 0\n vertex 2 1 0\n endloop\nendfacet\n"
#define SECOND_FACET                                                                               \
  "FACET NORMAL -1.#IND nan 0\r\nOUTER LOOP\r\nVERTEX\t" X_TEXT                                    \
  " 0 0\r\nVERTEX 2E0 1 0\r\nVERTEX 1 1 -5e-001\r\nENDLOOP\r\nENDFACET\r\n"

static void ascii_stl_in_every_form(void **state) {
  (void)state;
  static const char *const files[] = {
      "\xEF\xBB\xBF  solid vertex caf\xC3\xA9\n" FIRST_FACET
      "endsolid a\n\nsolid\nendsolid\nSOLID B\r\n" SECOND_FACET "ENDSOLID B",
      "solid a facet normal 0 0 1 outer loop vertex " X_TEXT
      " 0 0 vertex 2 0 0 vertex 2 1 0 endloop endfacet " SECOND_FACET "end solid",
      "solid\n" FIRST_FACET SECOND_FACET "endsolid\n"};
  for (size_t i = 0; i < COUNT_OF(files); i++)
    assert_triangles(write_text("ascii.STL", files[i]), quad);
  assert_truncation_shows("ascii.STL", sizeof "solid");
  assert_refused(write_text("a.stl", "solid\nfacet\nvertex 1 2 x\n"),
                 "line 3: expected a coordinate");
}

static const char *write_binary_stl(const char *title, const double *corners, uint32_t count,
                                    uint32_t claimed, size_t padding) {
  FILE *file = fopen("binary.stl", "wb");
  (void)fprintf(file, "%-80s", title);
  put(file, &claimed, 4, false);
  for (size_t i = 0; i < count; i++) {
    float facet[13] = {0};
    for (size_t j = 0; j < 9; j++) facet[3 + j] = (float)corners[9 * i + j];
    (void)fwrite(facet, 50, 1, file);
  }
  while (padding--) (void)fputc(0, file);
  assert_int_equal(fclose(file), 0);
  return "binary.stl";
}

static void binary_stl_in_every_form(void **state) {
  (void)state;
  for (size_t padding = 0; padding < 400; padding += 50 - padding % 7)
    assert_triangles(
        write_binary_stl(padding % 2 ? "made by" : "solid a\nfacet normal", quad, 2, 2, padding),
        quad);
  assert_truncation_shows(write_binary_stl("solid", quad, 2, 2, 0), 0);
  assert_refused(write_binary_stl("", quad, 2, UINT32_MAX, 0),
                 "byte 80: truncated: the header claims 4294967295");
  assert_refused(write_binary_stl("", quad, 2, 0, 0), "claims no facets");
  rg_scene scene = load(write_binary_stl("", quad, 2, 1, 0));
  assert_warns(&scene, "left out");
  rg_scene_free(&scene);
}

static void large_binary_stl_keeps_its_order_and_shares_vertices(void **state) {
  (void)state;
  test_mesh mesh = {0};
  mesh_add_sphere(&mesh, 200, 0, NULL);
  double *corners = NEW_ARRAY(double, 9 * mesh.triangle_count);
  for (size_t i = 0; i < 9 * mesh.triangle_count; i++)
    corners[i] = mesh_corner(&mesh, i / 9, i / 3 % 3)[i % 3];
  uint32_t count = (uint32_t)mesh.triangle_count;
  check_triangles(write_binary_stl("", corners, count, count, 0), corners, count);
  rg_scene scene = load("binary.stl");
  assert_in_range(scene.meshes->vertex_count, mesh.vertex_count, 2 * mesh.vertex_count);
  rg_scene_free(&scene);
  mesh_free(&mesh);
  free(corners);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(binary_ply_in_every_form),
      cmocka_unit_test(ascii_ply_in_every_form),
      cmocka_unit_test(ply_keeps_doubles_normals_and_colours),
      cmocka_unit_test(bad_ply_and_off_files_are_explained),
      cmocka_unit_test(off_in_every_form),
      cmocka_unit_test(ascii_stl_in_every_form),
      cmocka_unit_test(binary_stl_in_every_form),
      cmocka_unit_test(large_binary_stl_keeps_its_order_and_shares_vertices)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
