/* RG_QUALITY_HIGH cuts long diagonal triangles, which are then in several clusters. */
#include "reference.h"
#include "scenes.h"

#include <math.h>
#include <stdlib.h>

enum { QUERIES = 200, MOST_FOUND = 24, BEAMS = 4 };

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

typedef struct {
  rg_surface surfaces[QUERIES];
  rg_nearest nearest[2][QUERIES];
  bool inside[QUERIES];
  float distances[QUERIES];
  uint32_t counts[4][QUERIES];
  rg_primitive_id found[2][QUERIES][MOST_FOUND];
} answers;

static void ask_regions(const rg_accel *accel, const float *points, answers *all) {
  rg_box_f64 boxes[QUERIES];
  rg_sphere balls[QUERIES];
  for (size_t i = 0; i < QUERIES; i++) {
    balls[i].radius = ldexp(3, -(int)(i % 23));
    for (size_t k = 0; k < 3; k++) {
      balls[i].center[k] = points[3 * i + k];
      boxes[i].lo[k] = points[3 * i + k] - balls[i].radius;
      boxes[i].hi[k] = points[3 * i + k] + balls[i].radius;
    }
  }
  assert_ok(rg_overlap_boxes(accel, boxes, *all->found[0], MOST_FOUND, all->counts[0], QUERIES, 0));
  assert_ok(rg_overlap_boxes(accel, boxes, NULL, 0, all->counts[1], QUERIES, NULL));
  assert_ok(
      rg_overlap_spheres(accel, balls, *all->found[1], MOST_FOUND, all->counts[2], QUERIES, NULL));
  assert_ok(rg_overlap_spheres(accel, balls, NULL, 0, all->counts[3], QUERIES, NULL));
}

static answers *ask(const rg_accel *accel, const rg_ray *rays, const float *points) {
  answers *all = calloc(1, sizeof *all);
  assert_non_null(all);
  rg_hit hits[QUERIES];
  assert_ok(rg_intersect(accel, rays, hits, QUERIES, NULL));
  assert_ok(rg_hit_surfaces(accel, rays, hits, all->surfaces, QUERIES, NULL));
  assert_ok(rg_closest_point(accel, points, INFINITY, all->nearest[0], QUERIES, NULL));
  assert_ok(rg_closest_point(accel, points, 0.05f, all->nearest[1], QUERIES, NULL));
  assert_ok(rg_contains(accel, points, all->inside, QUERIES, NULL));
  assert_ok(rg_signed_distance(accel, points, all->distances, QUERIES, NULL));
  ask_regions(accel, points, all);
  return all;
}

#define assert_same(field)                                                                         \
  assert_memory_equal(&actual->field, &expected->field, sizeof actual->field)

/* The queries are aimed at `target`. */
static void assert_alike(const rg_accel *accel, const rg_accel *brute, const test_mesh *target) {
  test_random random = {22};
  rg_ray rays[QUERIES];
  mixed_rays(rays, QUERIES, target, &random);
  assert_same_answers(accel, brute, rays, QUERIES, NULL);
  float *points = mixed_points(target, QUERIES, &random);
  answers *actual = ask(accel, rays, points), *expected = ask(brute, rays, points);
  assert_same(surfaces);
  assert_same(inside);
  assert_same(distances);
  assert_same(counts);
  assert_same(found);
  for (size_t i = 0; i < 2 * (size_t)QUERIES; i++) {
    assert_same(nearest[i % 2][i / 2].position);
    assert_same(nearest[i % 2][i / 2].primitive);
    assert_same(nearest[i % 2][i / 2].instance);
  }
  free(actual);
  free(expected);
  free(points);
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
