/* Failed allocations, bad options and hostile numbers in scenes. */
#include "render/scenes.h"
#include "support/failing_malloc.h"

typedef struct {
  rg_scene scene;
  rg_render_options options;
} render_job;

/* Every step that allocates. */
static rg_status render_and_save(void *context) {
  render_job *job = context;
  rg_renderer *renderer;
  rg_film *film = NULL, *saved = NULL;
  float rgb[24 * 19 * 3];
  FILE *file = tmpfile();
  rg_status status = rg_renderer_create(&job->scene, &job->options, &renderer);
  if (!status) status = rg_film_create(renderer, &film);
  if (!status) status = rg_render_samples(renderer, film, (rg_sample_range){0, 1});
  if (!status) status = rg_render_layer(renderer, RG_LAYER_COST, rgb);
  if (!status) rg_film_write(film, file);
  rewind(file);
  if (!status) status = rg_film_read(file, "saved", &saved);
  (void)fclose(file);
  rg_film_free(film), rg_film_free(saved), rg_renderer_free(renderer);
  return status ? status : rg_render(&job->scene, &job->options, 1, rgb);
}

/* Without the tables of layered materials, which take most of the time and allocate nothing. */
static render_job quick_job(void) {
  static const uint8_t bytes[2][4] = {{255, 255, 255}};
  static const rg_image map = {1, 2, (uint8_t *)bytes, NULL};
  static const rg_environment sky = {.color = {1, 1, 1}, .map = &map};
  render_job job = {0};
  job.options = make_mixed_scene(&job.scene);
  job.options.environment = &sky;
  job.scene.materials[2] = job.scene.materials[3] = job.scene.materials[4] = diffuse(0.5f);
  return job;
}

static void each_failed_allocation_is_an_error_without_a_leak(void **state) {
  (void)state;
  render_job job = quick_job();
  for (job.options.layout = RG_LAYOUT_FLAT; job.options.layout <= RG_LAYOUT_INSTANCED;
       job.options.layout++)
    assert_true(fail_each_malloc(render_and_save, &job) > 40);
  counting_allocator counter;
  job.options.layout = RG_LAYOUT_AUTO;
  job.options.build.allocator = &counter.allocator;
  for (size_t call = 1; call == 1 || counter.calls >= call - 1; call++) {
    start_counting(&counter, call);
    rg_status status = render_and_save(&job);
    assert_true(status == RG_OK || status == RG_ERROR_MEMORY);
    assert_int_equal(counter.live_blocks, 0);
  }
  rg_scene_free(&job.scene);
}

static void bad_options_are_named(void **state) {
  (void)state;
  const rg_scene empty = {0};
  const struct {
    rg_render_options options;
    rg_status status;
    const char *text;
  } cases[] = {
      {{.width = 4}, RG_ERROR_ARGUMENT, "no pixels"},
      {{.width = 65537, .height = 1}, RG_ERROR_LIMIT, "65537x1"},
      {{.width = 65536, .height = 65536}, RG_ERROR_LIMIT, "limit"},
      {{4, 4, .crop = {UINT32_MAX, 0, 2, 2}}, RG_ERROR_ARGUMENT, "crop"},
      {{4, 4, .crop = {1, 1, 0, 0}}, RG_ERROR_ARGUMENT, "crop"},
      {{4, 4, .lens_radius = NAN}, RG_ERROR_ARGUMENT, "lens"},
      {{4, 4, .camera = &(rg_scene_camera){.vertical_fov = 40}}, RG_ERROR_ARGUMENT, "camera"},
      {{4, 4, .environment = &(rg_environment){.color = {1, -1, 1}}}, RG_ERROR_ARGUMENT, "colour"},
      {{4, 4, .environment = &(rg_environment){.map = &(rg_image){0}}}, RG_ERROR_ARGUMENT, "map"},
  };
  float rgb[4 * 4 * 3];
  for (size_t i = 0; i < COUNT_OF(cases); i++)
    assert_fails(rg_render(&empty, &cases[i].options, 1, rgb), cases[i].status, cases[i].text);
  assert_fails(
      rg_render(&empty, &(rg_render_options){.width = 4, .height = 4}, RG_MAX_SAMPLES + 1, rgb),
      RG_ERROR_ARGUMENT, "limit");
  const double eye[3] = {1, 2, 3};
  rg_scene_camera camera;
  assert_fails(rg_place_camera(&(rg_camera_request){.eye = eye, .look_at = eye}, &(rg_box_f64){0},
                               1, &camera),
               RG_ERROR_ARGUMENT, "the same");
}

static void spoil_floats(float *values, size_t count, test_random *random) {
  static const float hostile[] = {NAN, INFINITY, -INFINITY, 3e38f, -1, 0, 1e-42f, 1e15f};
  if (values)
    values[random_below(random, count)] = hostile[random_below(random, COUNT_OF(hostile))];
}

static void spoil_doubles(double *values, size_t count, test_random *random) {
  float value = 0;
  spoil_floats(&value, 1, random);
  values[random_below(random, count)] = value;
}

static void hostile_numbers_give_a_finite_picture(void **state) {
  (void)state;
  for (uint64_t seed = 1; seed <= 24; seed++) {
    test_random random = {seed};
    rg_scene scene = {0};
    rg_render_options options = make_mixed_scene(&scene);
    options.layout = RG_LAYOUT_FLAT + seed % 2;
    for (size_t i = 0; i < scene.mesh_count; i++) {
      rg_scene_mesh *mesh = scene.meshes + i;
      spoil_doubles(mesh->vertices, 3 * mesh->vertex_count, &random);
      spoil_floats(mesh->normals, 3 * mesh->vertex_count, &random);
      spoil_floats(mesh->uvs[0], 2 * mesh->vertex_count, &random);
    }
    for (size_t i = 0; i < scene.material_count; i++)
      spoil_floats((float *)(scene.materials + i),
                   offsetof(rg_material, alpha_mode) / sizeof(float), &random);
    spoil_doubles((double *)scene.instances[seed % scene.instance_count].transform, 12, &random);
    spoil_doubles((double *)&scene.spheres[seed % 2].shape, 4, &random);
    spoil_floats(
        (float *)((char *)(scene.lights + seed / 2 % 2) + offsetof(rg_scene_light, direction)), 9,
        &random);
    double mean = render_mean(&scene, options, 4);
    assert_true(isfinite(mean) && mean >= 0);
    rg_scene_free(&scene);
  }
}

static void one_bad_triangle_leaves_the_rest_alone(void **state) {
  (void)state;
  rg_scene scene = {0};
  add_square(&scene, 0, 50, 1, diffuse(0.5f));
  add_square(&scene, 1, 1, 1, lamp(1));
  look_at_origin(&scene);
  double clean = render_mean(&scene, (rg_render_options){0}, 256);
  rg_scene_mesh *broken = add_square(&scene, 2, 1, 1, lamp(1));
  broken->vertices[0] = NAN, broken->vertices[9] = 3e38;
  assert_within_percent(render_mean(&scene, (rg_render_options){0}, 256), clean, 1);
  rg_scene_free(&scene);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_failed_allocation_is_an_error_without_a_leak),
      cmocka_unit_test(bad_options_are_named),
      cmocka_unit_test(hostile_numbers_give_a_finite_picture),
      cmocka_unit_test(one_bad_triangle_leaves_the_rest_alone),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
