#include "scenes.h"

#include <math.h>
#include <stdlib.h>

static float steps(unsigned x, unsigned y) { return (float)((3 * x + 5 * y) % 7); }

test_mesh awkward_mesh(unsigned number, test_random *random) {
  test_mesh mesh = {0};
  if (number == 0) mesh_add_soup(&mesh, 400, 1e-4f, 2, random);
  if (number == 1) mesh_add_height_field(&mesh, 12, steps);
  if (number >= 2 && number <= 6) mesh_add_sphere(&mesh, 7, number == 2 ? 0 : 0.2f, random);
  if (number == 3) mesh_scale(&mesh, 0x1p-50, 0);
  if (number == 4) mesh_scale(&mesh, 0x1p50, 0);
  if (number == 5) mesh_scale(&mesh, 1, 1000);
  if (number == 6) {
    mesh_add_triangle(&mesh, (float[]){-1e4f, -1e4f, -1, 3e4f, -1e4f, -1, -1e4f, 3e4f, -1});
    mesh_add_triangle(&mesh, (float[]){0, 0, 0, 1, 0, 0, 0, 3e38f, 0});
  }
  for (int i = 0; number == 7 && i < 150; i++) {
    float a[3], b[3], thin = ldexpf((float)(i % 5), -i / 4);
    random_point(random, 1, a);
    random_point(random, 1, b);
    mesh_add_triangle(&mesh,
                      (float[]){a[0], a[1], a[2], b[0], b[1], b[2], b[0] + thin, b[1], b[2]});
  }
  if (number == 8) mesh_add_soup(&mesh, 2, 0.5f, 1, random);
  return mesh;
}

rg_accel *brute_of(const test_mesh *mesh) {
  rg_mesh view = mesh_view(mesh);
  return build_brute(&view);
}

rg_accel *build_scattered(const rg_build_options *options, const test_mesh *part, test_mesh *flat) {
  test_random random = {11};
  rg_mesh view = mesh_view(part);
  rg_accel *inner, *top;
  assert_ok(rg_build(&view, options, &inner));
  rg_instance instances[INSTANCE_COUNT + 1];
  for (size_t i = 0; i < INSTANCE_COUNT; i++) {
    instances[i] = (rg_instance){.accel = inner};
    double(*rows)[4] = instances[i].transform;
    random_rotation(&random, random_between(&random, 0.3f, 1), rows);
    for (int k = 0; k < 3; k++) {
      rows[k][0] *= i % 4 == 1 ? -3 : 1;
      rows[1][k] *= i % 4 == 2 ? 0.05 : 1;
      rows[k][3] = random_between(&random, -2, 2);
    }
    if (flat) mesh_add_mesh(flat, part, rows[0]);
  }
  instances[INSTANCE_COUNT] = (rg_instance){.accel = inner};
  assert_ok(rg_build_instances(instances, COUNT_OF(instances), options, &top));
  rg_free(inner);
  return top;
}
