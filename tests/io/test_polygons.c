/* Concave polygons are covered exactly: their triangles all face one way and add up to the area. */
#include "files.h"

static const char *write_polygon(const double (*points)[2], size_t count, size_t start,
                                 bool reversed) {
  FILE *file = fopen("polygon.obj", "w");
  /* In a tilted plane whose x and y are the polygon's. */
  for (size_t i = 0; i < count; i++)
    (void)fprintf(file, "v %.17g %.17g %.17g\n", points[i][0], points[i][1],
                  (double)(start % 3) * points[i][start % 2]);
  (void)fputc('f', file);
  for (size_t i = 0; i < count; i++)
    (void)fprintf(file, " %zu", 1 + (start + (reversed ? count - i : i)) % count);
  assert_int_equal(fclose(file), 0);
  return "polygon.obj";
}

static void assert_covered(const double (*points)[2], size_t count, size_t start, bool reversed) {
  double area = 0, covered = 0;
  for (size_t i = 0; i < count; i++)
    area += points[i][0] * points[(i + 1) % count][1] - points[i][1] * points[(i + 1) % count][0];
  rg_scene scene = load(write_polygon(points, count, start, reversed));
  assert_int_equal(scene.meshes->triangle_count, count - 2);
  for (const uint32_t *index = scene.meshes->indices;
       index < scene.meshes->indices + 3 * (count - 2); index += 3) {
    const double *a = points[index[0]], *b = points[index[1]], *c = points[index[2]];
    double part =
        ((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])) * (reversed ? -1 : 1);
    assert_true(part > -1e-9);
    covered += part;
  }
  assert_near(covered, area, 1e-9 * area);
  rg_scene_free(&scene);
}

#define assert_covered_from_every_corner(points)                                                   \
  for (size_t i = 0; i < 2 * COUNT_OF(points); i++)                                                \
  assert_covered(points, COUNT_OF(points), i / 2, i % 2)

static void simple_shapes(void **state) {
  (void)state;
  static const double dart[][2] = {{0, 0}, {4, 0}, {1, 1}, {0, 4}};
  static const double ell[][2] = {{0, 0}, {1, 0}, {2, 0}, {2, 1}, {1, 1}, {1, 2}, {0, 2}, {0, 1}};
  static const double repeated[][2] = {{0, 0}, {4, 0}, {4, 0}, {4, 4},
                                       {2, 1}, {2, 1}, {0, 4}, {0, 0}};
  assert_covered_from_every_corner(dart);
  assert_covered_from_every_corner(ell);
  assert_covered_from_every_corner(repeated);
}

static void a_wall_with_two_windows_joined_by_cuts(void **state) {
  (void)state;
  static const double wall[][2] = {{0, 0}, {1, 1}, {1, 2}, {2, 2}, {2, 1}, {1, 1}, {0, 0}, {6, 0},
                                   {6, 3}, {5, 2}, {5, 1}, {4, 1}, {4, 2}, {5, 2}, {6, 3}, {0, 3}};
  assert_covered_from_every_corner(wall);
}

static void random_stars_and_a_long_comb(void **state) {
  (void)state;
  enum { MOST = 65540 };
  double(*points)[2] = zeroed_array(MOST, sizeof *points);
  test_random random = {3};
  for (size_t count = 5; count < 300; count++) {
    for (size_t i = 0; i < count; i++) {
      double radius = random_between(&random, 0.1f, 1),
             angle = 2 * M_PI * (double)i / (double)count;
      points[i][0] = radius * cos(angle);
      points[i][1] = radius * sin(angle);
    }
    assert_covered(points, count, count / 2, count % 2);
  }
  for (size_t i = 0; i < MOST; i++) {
    points[i][0] = -(double)i;
    points[i][1] = 1 + (double)(i % 2);
  }
  points[0][1] = points[MOST - 1][1] = 0;
  assert_refused(write_polygon(points, MOST, 0, false), "past the limit of 65536");
  points[3999][1] = 0;
  assert_covered(points, 4000, 0, false);
  free(points);
}

static void a_tangle_still_gives_its_triangles(void **state) {
  (void)state;
  double points[500][2];
  test_random random = {5};
  for (size_t i = 0; i < 2 * COUNT_OF(points); i++)
    points[i / 2][i % 2] = random_below(&random, 20);
  rg_scene scene = load(write_polygon(points, COUNT_OF(points), 0, false));
  assert_int_equal(scene.meshes->triangle_count, COUNT_OF(points) - 2);
  rg_scene_free(&scene);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(simple_shapes),
                                     cmocka_unit_test(a_wall_with_two_windows_joined_by_cuts),
                                     cmocka_unit_test(random_stars_and_a_long_comb),
                                     cmocka_unit_test(a_tangle_still_gives_its_triangles)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
