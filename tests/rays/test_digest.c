/* Hashes many answers. Every variant must give one value, which is printed so that builds
 * for other processors and by other compilers can be compared. */
#include "rays/scenes.h"

#include <inttypes.h>

static uint64_t hash_answers(uint64_t hash, const rg_accel *accel, const rg_ray *rays,
                             size_t count) {
  enum { LISTED = 3 };
  rg_hit *hits = NEW_ARRAY(rg_hit, (1 + LISTED) * count);
  uint32_t *counts = NEW_ARRAY(uint32_t, count);
  assert_ok(rg_intersect(accel, rays, hits, count, NULL));
  assert_ok(rg_intersect_all(accel, rays, hits + count, LISTED, counts, count, NULL));
  hash = hash_bytes(hash, hits, (1 + LISTED) * count * sizeof *hits);
  hash = hash_bytes(hash, counts, count * sizeof *counts);
  free(hits), free(counts);
  return hash;
}

static void every_variant_gives_one_digest(void **state) {
  enum { SIDE = 12, RAYS = 400 };
  static uint64_t first;
  uint64_t digest = 0;
  for (unsigned kind = 0; kind < SCENE_KINDS; kind++) {
    test_random random = {kind};
    test_mesh mesh = random_scene(kind, 300, &random);
    mesh_scale(&mesh, ldexp(1, 13 * (int)kind - 48), 0);
    rg_ray *rays = new_mixed_rays(RAYS, &mesh, &random);
    test_camera camera = {.spread = 0.2f};
    random_in_box(&random, mesh_bounds(&mesh), 1, camera.eye);
    random_on_seam(&random, &mesh, camera.target);
    camera_rays(rays, SIDE, 4, camera);

    rg_accel *accel = build_variant(state, &mesh), *top;
    rg_instance instances[3] = {{.accel = accel}, {.accel = accel}, {.accel = accel}};
    for (size_t i = 0; i < COUNT_OF(instances); i++)
      random_rotation(&random, 1, instances[i].transform);
    assert_ok(rg_build_instances(instances, COUNT_OF(instances), NULL, &top));
    digest = hash_answers(hash_answers(digest, accel, rays, RAYS), top, rays, RAYS);
    rg_free(top), rg_free(accel);
    free(rays);
    mesh_free(&mesh);
  }
  if (!first) print_message("digest %016" PRIx64 "\n", first = digest);
  assert_int_equal(digest, first);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(every_variant_gives_one_digest)};
  return run_for_each(ALL_METHODS, tests);
}
