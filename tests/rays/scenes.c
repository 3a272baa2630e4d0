#include "rays/scenes.h"

const rg_hit no_hit = {INFINITY, 0, 0, RG_MISS, RG_MISS};

static void add_lattice_boxes(test_mesh *mesh, size_t count, test_random *random) {
  for (size_t i = 0; i < count; i++) {
    rg_box box;
    for (int axis = 0; axis < 3; axis++) {
      box.lo[axis] = (float)random_below(random, 16) / 8 - 1;
      box.hi[axis] = box.lo[axis] + (float)random_below(random, 4) / 8;
    }
    mesh_add_box(mesh, box);
  }
}

static void add_needles(test_mesh *mesh, size_t count, test_random *random) {
  for (size_t i = 0; i < count; i++) {
    float corners[9];
    random_point(random, 1, corners);
    random_point(random, 1, corners + 3);
    /* Some have no area at all. */
    float width = i % 8 ? ldexpf(1, -(int)random_below(random, 24) - 4) : 0;
    for (int axis = 0; axis < 3; axis++)
      corners[6 + axis] = corners[axis] + random_between(random, -width, width);
    mesh_add_triangle(mesh, corners);
  }
}

test_mesh random_scene(unsigned kind, size_t triangles, test_random *random) {
  enum { SOUP, SURFACE, LATTICE, STADIUM, NEEDLES, ROTATED_BUILDING, FAR_AWAY };
  test_mesh mesh = {0};
  double rotation[3][4];
  unsigned detail = (unsigned)ceil(sqrt((double)triangles / 8));
  switch (kind % SCENE_KINDS) {
  case SOUP:
    mesh_add_soup(&mesh, triangles, 0x1p-9f, 8 / sqrtf((float)triangles), random);
    break;
  case SURFACE:
    mesh_add_sphere(&mesh, detail, 0.1f, random);
    mesh_shuffle(&mesh, random);
    break;
  case LATTICE: /* coplanar faces, repeated faces and flat boxes: ties everywhere */
    add_lattice_boxes(&mesh, triangles / 12, random);
    break;
  case STADIUM:
    mesh_add_torus(&mesh, detail / 3 + 1);
    mesh_scale(&mesh, 1e-4, 0.25);
    mesh_add_box(&mesh, (rg_box){{-1, -1, -1}, {1, 1, 1}});
    mesh_unshare(&mesh);
    break;
  case NEEDLES:
    add_needles(&mesh, triangles / 4, random);
    break;
  case ROTATED_BUILDING:
    add_lattice_boxes(&mesh, triangles / 12, random);
    random_rotation(random, 1, rotation);
    mesh_transform(&mesh, *rotation);
    break;
  default: /* FAR_AWAY: floats are coarse here */
    mesh_add_sphere(&mesh, detail, 0.1f, random);
    mesh_scale(&mesh, 1, 30000);
  }
  return mesh;
}

void add_square(test_mesh *mesh, float x, float y, float z, float side) {
  float right = x + side, top = y + side;
  mesh_add_triangle(mesh, (float[]){x, y, z, right, y, z, right, top, z});
  mesh_add_triangle(mesh, (float[]){x, y, z, right, top, z, x, top, z});
}

rg_ray *new_mixed_rays(size_t count, const test_mesh *mesh, test_random *random) {
  rg_ray *rays = NEW_ARRAY(rg_ray, count);
  mixed_rays(rays, count, mesh, random);
  return rays;
}

rg_hit *new_hits(const rg_accel *accel, const rg_ray *rays, size_t count,
                 const rg_query_options *options) {
  rg_hit *hits = NEW_ARRAY(rg_hit, count);
  assert_ok(rg_intersect(accel, rays, hits, count, options));
  return hits;
}

size_t check_mixed_rays(void **state, const test_mesh *mesh, size_t count) {
  rg_accel *accel = build_variant(state, mesh);
  rg_ray *rays = new_mixed_rays(count, mesh, &(test_random){mesh->triangle_count});
  size_t hits = assert_matches_brute(accel, mesh, rays, count);
  free(rays);
  rg_free(accel);
  return hits;
}

void assert_crossings(const rg_accel *accel, rg_ray ray, const rg_query_options *options,
                      const float *distances, uint32_t count) {
  rg_hit closest, *all = NEW_ARRAY(rg_hit, count + 1);
  uint32_t counted, listed;
  bool occluded;
  assert_ok(rg_intersect(accel, &ray, &closest, 1, options));
  assert_ok(rg_occluded(accel, &ray, &occluded, 1, options));
  assert_ok(rg_count(accel, &ray, &counted, 1, options));
  assert_ok(rg_intersect_all(accel, &ray, all, count + 1, &listed, 1, options));
  assert_int_equal(counted, count);
  assert_int_equal(listed, count);
  assert_int_equal(occluded, count > 0);
  for (uint32_t i = 0; i < count; i++) assert_near(all[i].t, distances[i], 0);
  assert_same_hits(&ray, all + count, &no_hit, 1);
  if (count)
    assert_near(closest.t, distances[0], 0);
  else
    assert_same_hits(&ray, &closest, &no_hit, 1);
  free(all);
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size) {
  for (size_t i = 0; i < size; i++) hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3u;
  return hash;
}
