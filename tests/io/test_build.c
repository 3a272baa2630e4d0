/* From a scene to a structure and back, and .grove files as scenes. */
#include "files.h"

static const double placements[][12] = {{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0},
                                        {-2, 0, 0, 20, 0, 1, 0, 0, 0, 0, 1, 0},
                                        {1, 0, 0, 30, 0, 1, 0, 0, 0, 0, 1, 1}};

/* A unit square facing +z in three places, one of them mirrored; an empty mesh; and a sphere. */
static rg_scene squares_and_sphere(bool with_sphere) {
  rg_scene scene = load(write_text("square.obj", "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3 4"));
  assert_ok(rg_scene_add_mesh(&scene, &(rg_scene_mesh){.material = RG_NONE}));
  assert_ok(rg_scene_add_instance(&scene, 1, NULL));
  assert_ok(rg_scene_add_instance(&scene, 0, placements[1]));
  assert_ok(rg_scene_add_instance(&scene, 0, placements[2]));
  if (with_sphere)
    assert_ok(rg_scene_add_sphere(&scene, &(rg_scene_sphere){{{40, 0, 0}, 2}, RG_NONE}));
  return scene;
}

static rg_ray down_at(float x, float y) { return (rg_ray){{x, y, 5}, 0, {0, 0, -1}, INFINITY}; }

static void assert_hits_lead_back(const rg_scene *scene, rg_layout layout, rg_method method) {
  rg_scene_accel built;
  assert_ok(rg_scene_build(scene, layout, &(rg_build_options){.method = method}, &built));
  const rg_ray rays[] = {down_at(0.25f, 0.75f), down_at(19.5f, 0.75f), down_at(30.25f, 0.75f)};
  for (uint32_t i = 0; i < 3; i++) {
    rg_hit hit = closest_hit(built.accel, rays[i]);
    assert_int_equal(hit.primitive, layout == RG_LAYOUT_INSTANCED ? 1 : 2 * i + 1);
    rg_scene_hit found = rg_scene_locate(&built, &hit);
    assert_true(found.instance == i + (i > 0) && found.primitive == 1);
    assert_true(found.u == hit.u && found.v == hit.v);
    assert_vector(((float[]){found.u, found.v, hit.t}), 0.25, 0.5, i == 2 ? 4 : 5);
    rg_surface surface;
    assert_ok(rg_hit_surfaces(built.accel, &rays[i], &hit, &surface, 1, NULL));
    assert_vector(surface.normal, 0, 0, 1);
  }
  rg_hit hit = closest_hit(built.accel, down_at(40, 0));
  assert_true(hit.t == (scene->sphere_count ? 3 : INFINITY));
  if (scene->sphere_count) assert_int_equal(rg_scene_locate(&built, &hit).instance, RG_NONE);
  rg_scene_accel_free(&built);
}

static void hits_lead_back_in_every_layout_and_method(void **state) {
  (void)state;
  for (int with_sphere = 0; with_sphere < 2; with_sphere++) {
    rg_scene scene = squares_and_sphere(with_sphere);
    for (rg_method method = 0; method < RG_METHOD_COUNT; method++)
      for (rg_layout layout = 0; layout <= RG_LAYOUT_INSTANCED; layout++)
        assert_hits_lead_back(&scene, layout, method);
    rg_scene_free(&scene);
  }
}

static void many_copies_are_instanced(void **state) {
  (void)state;
  rg_scene scene = {0};
  rg_scene_accel built;
  assert_ok(rg_scene_build(&scene, RG_LAYOUT_AUTO, NULL, &built));
  assert_int_equal(closest_hit(built.accel, down_at(0, 0)).primitive, RG_MISS);
  rg_scene_accel_free(&built);
  static uint32_t indices[3 * 1024];
  assert_ok(rg_scene_add_mesh(
      &scene, &(rg_scene_mesh){1, 1024, (double[3]){0}, indices, .material = RG_NONE}));
  for (int i = 0; i < 1025; i++) assert_ok(rg_scene_add_instance(&scene, 0, NULL));
  assert_ok(rg_scene_build(&scene, RG_LAYOUT_AUTO, NULL, &built));
  assert_int_equal(built.layout, RG_LAYOUT_INSTANCED);
  rg_scene_accel_free(&built);
  rg_scene_free(&scene);
}

static void a_grove_file_gives_its_scene_back(void **state) {
  (void)state;
  rg_scene scene = squares_and_sphere(true);
  rg_scene_accel built;
  assert_ok(rg_scene_build(&scene, RG_LAYOUT_INSTANCED, &(rg_build_options){.method = RG_BVH_SAH},
                           &built));
  assert_ok(rg_save(built.accel, "saved.GROVE"));
  rg_scene_accel_free(&built);
  rg_scene_free(&scene);
  scene = load("saved.GROVE");
  assert_true(scene.mesh_count == 2 && scene.sphere_count == 1);
  assert_hits_lead_back(&scene, RG_LAYOUT_FLAT, RG_BVH);
  rg_scene_free(&scene);
  rg_accel *accel;
  rg_info info;
  assert_ok(rg_load_geometry((const char *[]){"saved.GROVE"}, 1, NULL, NULL, NULL, &accel));
  assert_ok(rg_get_info(accel, &info));
  assert_true(info.method == RG_BVH_SAH && info.geometry == RG_GEOMETRY_INSTANCES);
  rg_free(accel);
}

static void files_combine_and_keep_map_coordinates(void **state) {
  (void)state;
  const char *paths[] = {
      write_text("near.obj", "v 0 5400000.3 0\nv 1 5400000.3 0\nv 0 5400000.3 1\nf 1 2 3"),
      write_text("far.off", "OFF 3 1 0\n0 5400000.4 0\n1 5400000.4 0\n0 5400000.4 1\n3 0 1 2")};
  rg_accel *accel;
  assert_ok(rg_load_geometry(paths, 2, NULL, NULL, NULL, &accel));
  rg_hit hit;
  assert_ok(rg_intersect_f64(accel, &(rg_ray_f64){{0.2, 5400000.32, 0.2}, 0, {0, 1, 0}, INFINITY},
                             &hit, 1, NULL));
  assert_int_equal(hit.primitive, 1);
  assert_near(hit.t, 0.08, 1e-6);
  rg_free(accel);
}

static void loading_only_to_query_gives_the_same_structure(void **state) {
  (void)state;
  static const char *const files[] = {
      "v .1 .2 .3\nv 1.1 0 0\nv 0 1.7 0\nv 2 2 -.9\nf 1 2 3\nf 2 4 3",
      "v .1 .2 .3\nv 1.1 0 0\nv 0 1.7 0\nf 1 2 3",
      "v .1 .2 900.3\nv 1.1 0 900\nv 0 1.7 900.1\nf 1 2 3"};
  for (size_t i = 0; i < COUNT_OF(files); i++) {
    const char *path = write_text("same.obj", files[i]);
    rg_scene scene = load(path);
    rg_scene_accel built;
    rg_accel *accel;
    double corners[2][18] = {{0}};
    assert_ok(rg_scene_build(&scene, RG_LAYOUT_AUTO, NULL, &built));
    assert_ok(rg_load_geometry(&path, 1, NULL, NULL, NULL, &accel));
    assert_ok(rg_get_triangles(built.accel, corners[0]));
    assert_ok(rg_get_triangles(accel, corners[1]));
    assert_memory_equal(corners[0], corners[1], sizeof corners[0]);
    rg_free(accel);
    rg_scene_accel_free(&built);
    rg_scene_free(&scene);
  }
}

static void a_failed_call_leaves_the_scene_as_it_was(void **state) {
  (void)state;
  rg_scene scene = squares_and_sphere(true);
  write_text("late.mtl", "newmtl a\nmap_Kd late.mtl\nmap_d gone");
  assert_fails(rg_scene_load(&scene, write_text("late.obj", "mtllib late.mtl\nf 1 2 3"), NULL),
               RG_ERROR_FORMAT, "no vertex");
  assert_fails(rg_scene_add_instance(&scene, 2, NULL), RG_ERROR_ARGUMENT, "mesh 2");
  rg_scene_mesh mesh = {1, 1, (double[3]){0}, (uint32_t[]){0, 0, 1}, .material = RG_NONE};
  assert_fails(rg_scene_add_mesh(&scene, &mesh), RG_ERROR_ARGUMENT, "triangle 0");
  assert_true(scene.mesh_count == 2 && !scene.material_count && !scene.image_count &&
              !scene.warning_count);
  assert_hits_lead_back(&scene, RG_LAYOUT_AUTO, RG_BVH);
  rg_scene_free(&scene);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(hits_lead_back_in_every_layout_and_method),
      cmocka_unit_test(many_copies_are_instanced),
      cmocka_unit_test(a_grove_file_gives_its_scene_back),
      cmocka_unit_test(files_combine_and_keep_map_coordinates),
      cmocka_unit_test(loading_only_to_query_gives_the_same_structure),
      cmocka_unit_test(a_failed_call_leaves_the_scene_as_it_was)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
