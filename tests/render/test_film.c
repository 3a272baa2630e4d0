/* A picture has the same bits however it is made, and checkpoints keep them. */
#include "render/scenes.h"

enum { SAMPLES = 12, PIXELS = 24 * 19 };

static void assert_picture(const rg_scene *scene, rg_render_options options,
                           const float *expected) {
  float *rgb = render(scene, options, SAMPLES);
  assert_memory_equal(rgb, expected, 3 * PIXELS * sizeof *rgb);
  free(rgb);
}

static void same_bits_for_every_structure_kernel_and_thread_count(void **state) {
  (void)state;
  rg_scene scene = {0};
  rg_render_options options = make_mixed_scene(&scene);
  for (options.layout = RG_LAYOUT_FLAT; options.layout <= RG_LAYOUT_INSTANCED; options.layout++) {
    options.build = (rg_build_options){.threads = 1};
    assert_true(select_isa("portable"));
    float *expected = render(&scene, options, SAMPLES);
    options.build.threads = 3;
    static const char *const isas[] = {"neon", "avx2", "avx512"};
    for (size_t i = 0; i < COUNT_OF(isas); i++)
      if (select_isa(isas[i])) assert_picture(&scene, options, expected);
    for (options.build.method = 1; options.build.method < RG_METHOD_COUNT; options.build.method++)
      assert_picture(&scene, options, expected);
    free(expected);
  }
  rg_scene_free(&scene);
}

static void layouts_and_seeds_differ_only_in_noise(void **state) {
  (void)state;
  rg_scene scene = {0};
  rg_render_options options = make_mixed_scene(&scene);
  double flat = render_mean(&scene, options, 256);
  options.layout = RG_LAYOUT_INSTANCED;
  assert_within_percent(render_mean(&scene, options, 256), flat, 0.3);
  options.seed += (uint64_t)1 << 40;
  double reseeded = render_mean(&scene, options, 256);
  assert_within_percent(reseeded, flat, 3);
  assert_true(reseeded != flat);
  rg_scene_free(&scene);
}

static void crop_is_a_part_of_the_whole(void **state) {
  (void)state;
  rg_scene scene = {0};
  rg_render_options options = make_mixed_scene(&scene);
  float *whole = render(&scene, options, SAMPLES);
  options.crop = (rg_crop){5, 7, 13, 11};
  float *part = render(&scene, options, SAMPLES);
  for (size_t y = 0; y < 11; y++)
    assert_memory_equal(part + 3 * 13 * y, whole + 3 * (24 * (7 + y) + 5), 3 * 13 * sizeof *part);
  free(whole), free(part);
  rg_scene_free(&scene);
}

static rg_status read_bytes(char *bytes, size_t size, rg_film **film) {
  FILE *file = tmpfile();
  assert_int_equal(fwrite(bytes, 1, size, file), size);
  rewind(file);
  rg_status status = rg_film_read(file, "saved", film);
  assert_int_equal(fclose(file), 0);
  return status;
}

static char *bytes_of(const rg_film *film, size_t *size) {
  char *bytes = NULL;
  FILE *file = open_memstream(&bytes, size);
  rg_film_write(film, file);
  assert_int_equal(fclose(file), 0);
  return bytes;
}

static rg_film *film_of(const rg_scene *scene, rg_render_options options, rg_sample_range samples) {
  rg_renderer *renderer;
  rg_film *film;
  assert_ok(rg_renderer_create(scene, &options, &renderer));
  assert_ok(rg_film_create(renderer, &film));
  assert_ok(rg_render_samples(renderer, film, samples));
  rg_renderer_free(renderer);
  return film;
}

static void parts_merge_in_any_order_and_through_files(void **state) {
  (void)state;
  rg_scene scene = {0};
  rg_render_options options = make_mixed_scene(&scene);
  rg_film *film = film_of(&scene, options, (rg_sample_range){7, SAMPLES}), *restored;
  static const rg_sample_range rest[] = {{0, 1}, {2, 7}, {1, 2}},
                               gaps[] = {{1, 7}, {1, 2}, {SAMPLES, 20}};
  for (size_t i = 0; i < COUNT_OF(rest); i++) {
    rg_film *part = film_of(&scene, options, rest[i]);
    size_t size;
    char *bytes = bytes_of(part, &size);
    assert_ok(read_bytes(bytes, size, &restored));
    assert_ok(rg_film_merge(film, restored));
    assert_fails(rg_film_merge(film, part), RG_ERROR_ARGUMENT, "twice");
    rg_sample_range gap = rg_film_gap(film, (rg_sample_range){0, 20});
    assert_memory_equal(&gap, gaps + i, sizeof gap);
    rg_film_free(part), rg_film_free(restored), free(bytes);
  }
  float rgb[3 * PIXELS];
  rg_film_develop(film, rgb);
  assert_picture(&scene, options, rgb);
  rg_film_free(film);
  rg_scene_free(&scene);
}

static void any_change_to_the_picture_is_refused(void **state) {
  (void)state;
  rg_scene scene = {0};
  rg_render_options options = make_mixed_scene(&scene);
  rg_environment sky = *options.environment;
  options.environment = &sky;
  rg_film *film = film_of(&scene, options, (rg_sample_range){0, 0});
  /* The lowest byte of each. */
  void *fields[] = {&options.seed,
                    &options.max_depth,
                    &options.lens_radius,
                    sky.color,
                    &sky.rotation,
                    scene.meshes[2].vertices,
                    scene.meshes[2].normals,
                    scene.meshes[0].uvs[0],
                    scene.instances[3].transform,
                    &scene.spheres[1].shape.radius,
                    &scene.materials[3].ior,
                    &scene.materials[1].double_sided,
                    &scene.materials[0].textures[RG_TEXTURE_NORMAL].nearest,
                    scene.images[0].bytes + 15,
                    &scene.lights[0].outer_angle,
                    &scene.cameras[0].vertical_fov};
  for (size_t i = 0; i < COUNT_OF(fields); i++) {
    *(uint8_t *)fields[i] ^= 1;
    rg_film *other = film_of(&scene, options, (rg_sample_range){0, 0});
    assert_fails(rg_film_merge(film, other), RG_ERROR_ARGUMENT, "another scene");
    rg_film_free(other);
    *(uint8_t *)fields[i] ^= 1;
  }
  rg_film_free(film);
  rg_scene_free(&scene);
}

static void damage_anywhere_is_noticed(void **state) {
  (void)state;
  rg_scene scene = {0};
  assert_ok(rg_scene_add_cornell_box(&scene));
  rg_film *film = film_of(&scene, (rg_render_options){.width = 2, .height = 1},
                          (rg_sample_range){3, 5}),
          *read;
  size_t size;
  char *bytes = bytes_of(film, &size);
  for (size_t i = 0; i < size; i++) {
    assert_fails(read_bytes(bytes, i, &read), RG_ERROR_FORMAT,
                 "saved: the checkpoint is cut short");
    bytes[i] ^= 0x40;
    assert_int_not_equal(read_bytes(bytes, size, &read), RG_OK);
    assert_null(read);
    bytes[i] ^= 0x40;
  }
  free(bytes);
  rg_film_free(film);
  rg_scene_free(&scene);
}

/* The file holds samples 0, 1 and 5 of this scene. It must open, and fit, in every release. */
static void version_1_checkpoint_resumes(void **state) {
  (void)state;
  rg_scene scene = {0};
  rg_environment sky = {.color = {0.25f, 1, 8}};
  add_box(&scene, (rg_box){{-1, -1, 1}, {1, 1, 2}}, diffuse(0.5f));
  assert_ok(rg_scene_add_camera(
      &scene, &(rg_scene_camera){{0, 0, 0}, {0, 0, -1}, {0, 1, 0}, .vertical_fov = 45}));
  rg_film *film = film_of(&scene, (rg_render_options){3, 2, .environment = &sky},
                          (rg_sample_range){2, 5}),
          *old;
  FILE *file = fopen(TEST_SOURCE_DIR "/version1.checkpoint", "rb");
  assert_non_null(file);
  assert_ok(rg_film_read(file, "version1.checkpoint", &old));
  assert_int_equal(fclose(file), 0);
  assert_ok(rg_film_merge(film, old));
  assert_int_equal(rg_film_get_info(film).samples, 6);
  float rgb[6][3];
  rg_film_develop(film, *rgb);
  for (size_t i = 0; i < 6; i++) assert_memory_equal(rgb[i], sky.color, sizeof sky.color);
  rg_film_free(film), rg_film_free(old);
  rg_scene_free(&scene);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(same_bits_for_every_structure_kernel_and_thread_count),
      cmocka_unit_test(layouts_and_seeds_differ_only_in_noise),
      cmocka_unit_test(crop_is_a_part_of_the_whole),
      cmocka_unit_test(parts_merge_in_any_order_and_through_files),
      cmocka_unit_test(any_change_to_the_picture_is_refused),
      cmocka_unit_test(damage_anywhere_is_noticed),
      cmocka_unit_test(version_1_checkpoint_resumes),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
