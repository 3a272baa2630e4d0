/* .grove files. The size and checksum are made right, so that an input reaches the checks behind
 * them. Whatever loads must then answer every kind of query, refit and save again. */
#include "api/grove/format.h"
#include "base/checksum.h"
#include "support/allocator.h"
#include "support/rays.h"

#include <math.h>
#include <stdlib.h>

enum { QUERIES = 32, LISTED = 3 };

static void query(const rg_accel *accel) {
  rg_info info;
  rg_statistics statistics;
  if (rg_get_info(accel, &info) != RG_OK || rg_get_statistics(accel, &statistics) != RG_OK) abort();
  test_random random = {1};
  rg_ray rays[QUERIES];
  float points[QUERIES][3], distances[QUERIES];
  rg_box_f64 boxes[QUERIES];
  rg_sphere spheres[QUERIES];
  for (size_t i = 0; i < QUERIES; i++) {
    for (int k = 0; k < 3; k++) {
      double size = info.bounds.hi[k] - info.bounds.lo[k];
      boxes[i].lo[k] = spheres[i].center[k] =
          info.bounds.lo[k] + size * random_between(&random, 0, 1);
      boxes[i].hi[k] = boxes[i].lo[k] + (spheres[i].radius = size / 4);
      points[i][k] = (float)boxes[i].lo[k];
    }
    rays[i] = ray_through(points[i < QUERIES / 2 ? 0 : i - 1], points[i]);
  }
  rg_hit hits[QUERIES * LISTED];
  rg_surface surfaces[QUERIES];
  rg_primitive_id found[QUERIES * LISTED];
  uint32_t counts[QUERIES];
  if (rg_intersect_all(accel, rays, hits, LISTED, counts, QUERIES,
                       &(rg_query_options){.mask = 5}) != RG_OK ||
      rg_intersect(accel, rays + 1, hits, 1, NULL) != RG_OK ||
      rg_intersect(accel, rays, hits, QUERIES, NULL) != RG_OK ||
      rg_hit_surfaces(accel, rays, hits, surfaces, QUERIES, NULL) != RG_OK)
    abort();
  rg_status status = rg_signed_distance(accel, points[0], distances, QUERIES, NULL);
  if ((status != RG_OK && status != RG_ERROR_UNSUPPORTED) ||
      rg_overlap_boxes(accel, boxes, found, LISTED, counts, QUERIES, NULL) != status ||
      rg_overlap_spheres(accel, spheres, found, LISTED, counts, QUERIES, NULL) != status)
    abort();
}

static void refit_and_save(rg_accel *accel) {
  rg_info info;
  if (rg_get_info(accel, &info) != RG_OK) abort();
  if (info.geometry == RG_GEOMETRY_TRIANGLES) {
    double *corners = NEW_ARRAY(double, 9 * info.primitives);
    rg_mesh mesh = {.vertices_f64 = corners,
                    .vertex_count = 3 * info.primitives,
                    .triangle_count = info.primitives};
    if (rg_get_triangles(accel, corners) != RG_OK || rg_refit(accel, &mesh, NULL) != RG_OK) abort();
    free(corners);
  }
  size_t size;
  if (rg_serialize(accel, NULL, 0, &size) != RG_OK) abort();
  char *bytes = NEW_ARRAY(char, size);
  rg_accel *again;
  if (rg_serialize(accel, bytes, size, &size) != RG_OK ||
      rg_deserialize(bytes, size, NULL, &again) != RG_OK)
    abort();
  rg_free(again);
  free(bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *file = memcpy(NEW_ARRAY(char, size), data, size);
  if (size >= sizeof(rgi_grove_header) + sizeof(uint64_t)) {
    ((rgi_grove_header *)file)->file_bytes = size;
    uint64_t checksum = rgi_checksum(file, size - sizeof checksum, 0);
    memcpy(file + size - sizeof checksum, &checksum, sizeof checksum);
  }
  rg_accel *accel;
  if (rg_deserialize(file, size, NULL, &accel) == RG_OK) {
    query(accel);
    refit_and_save(accel);
    rg_free(accel);
  }
  free(file);
  return 0;
}
