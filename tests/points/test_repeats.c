/* RG_QUALITY_HIGH cuts long diagonal triangles, which are then in several clusters. */
#include "alike.h"
#include "scenes.h"

#include <stdlib.h>

enum { BEAMS = 4 };

/* A ball of small triangles, and long thin beams through it. Open beams lack a side. */
static test_mesh ball_and_beams(bool open) {
  test_random random = {21};
  test_mesh mesh = {0}, beam = {0};
  mesh_add_sphere(&mesh, 18, 0.01f, &random);
  mesh_add_box(&beam, (rg_box){{-20, 0.3f, 0.2f}, {20, 0.4f, 0.3f}});
  if (open) beam.triangle_count -= 3;
  for (int i = 0; i < BEAMS; i++) {
    double rows[3][4];
    random_rotation(&random, 1, rows);
    mesh_add_mesh(&mesh, &beam, rows[0]);
  }
  mesh_free(&beam);
  return mesh;
}

static size_t references_of(const rg_accel *accel) {
  rg_statistics statistics;
  assert_ok(rg_get_statistics(accel, &statistics));
  return statistics.references;
}

static rg_accel *build_repeating(const test_mesh *mesh) {
  rg_mesh view = mesh_view(mesh);
  rg_accel *accel;
  assert_ok(rg_build(&view, &(rg_build_options){.quality = RG_QUALITY_HIGH}, &accel));
  assert_true(references_of(accel) > mesh->triangle_count + 10 * (size_t)BEAMS);
  return accel;
}

static void assert_as_brute(const rg_accel *accel, const test_mesh *mesh) {
  test_mesh beams = *mesh;
  beams.triangle_count = 9 * (size_t)BEAMS;
  beams.indices += 3 * (mesh->triangle_count - beams.triangle_count);
  rg_accel *brute = brute_of(mesh);
  assert_alike(accel, brute, mesh);
  assert_alike(accel, brute, &beams);
  size_t numbers = 9 * mesh->triangle_count;
  double *corners = NEW_ARRAY(double, 2 * numbers);
  assert_ok(rg_get_triangles(accel, corners));
  assert_ok(rg_get_triangles(brute, corners + numbers));
  assert_memory_equal(corners, corners + numbers, numbers * sizeof *corners);
  free(corners);
  rg_free(brute);
}

static void each_triangle_answers_once(void **state) {
  (void)state;
  for (int open = 0; open < 2; open++) {
    test_mesh mesh = ball_and_beams(open);
    for (int far = 0; far < 2; far++) {
      mesh_scale(&mesh, 1, 300 * far);
      rg_accel *accel = build_repeating(&mesh);
      assert_as_brute(accel, &mesh);
      rg_free(accel);
    }
    mesh_free(&mesh);
  }
}

static void so_it_does_in_instances(void **state) {
  for (int open = 0; open < 2; open++) {
    test_mesh mesh = ball_and_beams(open);
    rg_accel *parts[] = {build_repeating(&mesh), build_variant(state, &mesh)}, *tops[2];
    for (int i = 0; i < 2; i++) {
      const rg_instance instances[] = {
          {.accel = parts[i], .transform = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}},
          {.accel = parts[i], .transform = {{0, 0.5, 0.2, 1}, {1, 0, 0, 0}, {0.3, 0, 2, -1}}}};
      assert_ok(rg_build_instances(instances, 2,
                                   &(rg_build_options){.method = i ? RG_BRUTE : RG_BVH}, tops + i));
      rg_free(parts[i]);
    }
    assert_alike(tops[0], tops[1], &mesh);
    rg_free(tops[0]);
    rg_free(tops[1]);
    mesh_free(&mesh);
  }
}

static void refits_follow_the_whole_triangle(void **state) {
  (void)state;
  test_random random = {23};
  test_mesh mesh = ball_and_beams(true);
  rg_accel *accel = build_repeating(&mesh);
  for (int frame = 0; frame < 2; frame++) {
    double rows[3][4];
    random_rotation(&random, 1.1, rows);
    mesh_transform(&mesh, rows[0]);
    rg_mesh view = mesh_view(&mesh);
    assert_ok(rg_refit(accel, &view, NULL));
    assert_as_brute(accel, &mesh);
  }
  rg_free(accel);
  mesh_free(&mesh);
}

/* The portable kernels may keep the tree or, with another width, rebuild it. */
static void files_keep_the_repeats(void **state) {
  const test_variant *variant = *state;
  test_mesh mesh = ball_and_beams(true);
  rg_accel *accel = build_repeating(&mesh);
  assert_ok(rg_save(accel, "repeats.grove"));
  for (int other = 0; other < 2; other++) {
    assert_true(select_isa(other ? "portable" : variant->isa));
    rg_accel *loaded;
    assert_ok(rg_load("repeats.grove", &loaded));
    assert_true(references_of(loaded) > mesh.triangle_count);
    assert_as_brute(loaded, &mesh);
    rg_free(loaded);
  }
  rg_free(accel);
  mesh_free(&mesh);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_triangle_answers_once), cmocka_unit_test(so_it_does_in_instances),
      cmocka_unit_test(refits_follow_the_whole_triangle), cmocka_unit_test(files_keep_the_repeats)};
  /* One run for each instruction set: the variant is only the reference. */
  return run_for_each(METHOD(RG_BRUTE), tests);
}
