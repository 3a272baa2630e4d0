#include "support/distant.h"

#include "support/allocator.h"

#include <math.h>
#include <stdlib.h>

float on_lattice(float value) { return rintf(value * 0x1p16f) * 0x1p-16f; }

distant_twins make_twins(test_mesh *part, unsigned layout) {
  /* Of the part, and of the other triangles. In the second, no box holds the origin. */
  static const double places[DISTANT_LAYOUTS][2][3] = {
      {{500000.3125, 5400000.3125, 100.0625}, {0, 0, 0}},
      {{-300000.0625, 170000.3125, 400000.1875}, {-100000, 60000, 150000}},
      {{70000.0078125, -0.5, 0}, {0, 900, 700}}};
  distant_twins twins = {0};
  test_mesh *all = &twins.storage;
  for (size_t i = 0; i < 3 * part->vertex_count; i++)
    part->vertices[i] = on_lattice(part->vertices[i]);
  mesh_add_mesh(all, part, NULL);
  while (all->triangle_count < 5 * part->triangle_count / 2)
    mesh_add_triangle(all, (float[]){NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN});
  twins.vertices = NEW_ARRAY(double, 3 * all->vertex_count);
  for (size_t i = 0; i < 3 * all->vertex_count; i++) {
    twins.offset[i % 3] = places[layout][0][i % 3];
    twins.vertices[i] = i < 3 * part->vertex_count ? twins.offset[i % 3] + all->vertices[i]
                                                   : places[layout][1][i % 3];
  }
  twins.near = twins.far = mesh_view(all);
  twins.far.vertices = NULL;
  twins.far.vertices_f64 = twins.vertices;
  return twins;
}

void free_twins(distant_twins *twins) {
  mesh_free(&twins->storage);
  free(twins->vertices);
}
