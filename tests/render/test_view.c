/* Cameras, layers, textures and the colours of the finished picture. */
#include "render/scenes.h"

static float *layer_of(const rg_scene *scene, rg_render_options options, rg_layer layer) {
  rg_renderer *renderer;
  float *values = NEW_ARRAY(float, 3 * (size_t)options.width * options.height);
  assert_ok(rg_renderer_create(scene, &options, &renderer));
  assert_ok(rg_render_layer(renderer, layer, values));
  rg_renderer_free(renderer);
  return values;
}

static void framing_shows_the_whole_model_large(void **state) {
  (void)state;
  static const rg_box boxes[] = {
      {{-1, -1, -1}, {1, 1, 1}}, {{5, 5, 5}, {25, 6, 6}}, {{0, 0, 0}, {1e-6f, 4e-6f, 0}}};
  for (size_t i = 0; i < COUNT_OF(boxes); i++) {
    rg_scene scene = {0};
    add_box(&scene, boxes[i], diffuse(0.5f));
    float *depth =
        layer_of(&scene, (rg_render_options){.width = 160, .height = 100}, RG_LAYER_DEPTH);
    double reach = 0;
    for (int y = 0; y < 100; y++)
      for (int x = 0; x < 160; x++)
        if (depth[160 * y + x] > 0)
          reach = fmax(reach, fmax(fabs(x - 79.5) / 80, fabs(y - 49.5) / 50));
    assert_near(reach, 0.94, 0.04);
    /* With no lights it is lit. */
    assert_true(render_mean(&scene, (rg_render_options){0}, 4) > 0.2);
    free(depth);
    rg_scene_free(&scene);
  }
}

static void framing_leaves_out_strays_and_the_rim_of_a_vast_ground(void **state) {
  (void)state;
  rg_scene scene = {0};
  add_ball(&scene, 16, false, diffuse(0.5f));
  add_box(&scene, (rg_box){{-1, -1, -1}, {30, 1, 1}}, diffuse(0.5f));
  rg_box_f64 model = rg_scene_bounds(&scene), framed = rg_scene_framing_bounds(&scene);
  assert_memory_equal(&framed, &model, sizeof model);
  add_square(&scene, -1, 1e5, 1, diffuse(0.5f));
  add_box(&scene, (rg_box){{5e6f, 0, 0}, {5000001, 1, 1}}, diffuse(0.5f));
  assert_ok(rg_scene_add_sphere(&scene, &(rg_scene_sphere){{{0, 0, -1e9}, 1}, RG_NONE}));
  framed = rg_scene_framing_bounds(&scene);
  assert_memory_equal(&framed, &model, sizeof model);
  assert_near(rg_scene_bounds(&scene).lo[2], -1e9 - 1, 0);
  rg_scene_free(&scene);
}

/* The camera looks along its up vector, and the picture's top is towards -z. */
static void layers_and_camera_rays_agree(void **state) {
  (void)state;
  rg_scene scene = {0};
  add_box(&scene, (rg_box){{0, -1, -50}, {50, 0, 0}}, diffuse(0.25f));
  look(&scene, (const double[]){0, 9, 0}, (const double[]){0, 0, 0}, 90);
  rg_render_options options = {.width = 4, .height = 2};
  rg_ray_f64 rays[8];
  assert_ok(rg_camera_rays(scene.cameras, 4, 2, rays));
  float *depth = layer_of(&scene, options, RG_LAYER_DEPTH),
        *normal = layer_of(&scene, options, RG_LAYER_NORMAL);
  float *albedo = layer_of(&scene, options, RG_LAYER_ALBEDO),
        *cost = layer_of(&scene, options, RG_LAYER_COST);
  assert_near(rays[3].direction[0] / rays[3].direction[1], -1.5, 1e-12);
  for (size_t i = 0; i < 8; i++) {
    bool seen = i == 2 || i == 3;
    assert_near(depth[i], seen ? -9 / rays[i].direction[1] : 0, 1e-5);
    assert_near(normal[3 * i + 1], seen, 1e-6);
    assert_near(albedo[3 * i], seen * 0.25, 1e-6);
    assert_true(cost[i] >= seen);
  }
  scene.cameras->vertical_fov = 0, scene.cameras->half_height = 1;
  float *parallel = layer_of(&scene, options, RG_LAYER_DEPTH);
  assert_near(parallel[3], 9, 1e-5);
  free(depth), free(normal), free(albedo), free(cost), free(parallel);
  rg_scene_free(&scene);
}

static void lens_blurs_what_is_out_of_focus(void **state) {
  (void)state;
  rg_scene scene = {0};
  add_square(&scene, 1, 0.1, 1, lamp(1));
  look(&scene, (const double[]){0, 0, 0}, (const double[]){0, 1, 0}, 0.1);
  assert_near(render_mean(&scene, (rg_render_options){.lens_radius = 0.5}, 64), 1, 0);
  /* Halfway to the focus, the beam's radius is 0.25. */
  assert_within_percent(
      render_mean(&scene, (rg_render_options){.lens_radius = 0.5, .focus_distance = 2}, 4096),
      0.04 / (M_PI * 0.0625), 1);
  rg_scene_free(&scene);
}

/* A unit square that fills a picture of 4x4, with +u to the right and +v downwards. */
static float *textured_layer(rg_scene *scene, rg_material material, rg_layer layer) {
  add_square(scene, 0, 0.5, 1, material);
  look(scene, (const double[]){0, 0.5, 0}, (const double[]){0, 0, 0}, 90);
  float *values = layer_of(scene, (rg_render_options){.width = 4, .height = 4}, layer);
  rg_scene_free(scene);
  return values;
}

static void textures_are_decoded_placed_and_wrapped(void **state) {
  (void)state;
  static const uint8_t corners[] = {255, 0, 0,   255, 0,   255, 0,   255,
                                    0,   0, 255, 255, 128, 128, 128, 0};
  static const float greens[][4] = {[RG_WRAP_REPEAT] = {0, 1, 0, 1},
                                    [RG_WRAP_CLAMP] = {0, 0, 0, 1},
                                    [RG_WRAP_MIRROR] = {1, 0, 0, 1}};
  for (rg_wrap wrap = 0; wrap < COUNT_OF(greens); wrap++) {
    rg_scene scene = {0};
    rg_material material = diffuse(1);
    rg_texture *texture = material.textures + RG_TEXTURE_BASE_COLOR;
    *texture = texture_of(&scene, 2, 2, corners);
    texture->transform[0][0] = 2, texture->transform[0][2] = -1, texture->wrap[0] = wrap;
    float *albedo = textured_layer(&scene, material, RG_LAYER_ALBEDO);
    for (size_t x = 0; x < 4; x++) assert_near(albedo[3 * x + 1], greens[wrap][x], 1e-6);
    assert_near(albedo[3 * 15], 0.21586, 1e-5);
    free(albedo);
  }
}

static void cut_outs_pass_light_and_sight(void **state) {
  (void)state;
  rg_scene scene = {0};
  rg_material leaf = diffuse(0);
  leaf.alpha_mode = RG_ALPHA_MASK, leaf.alpha_cutoff = 0.5f;
  leaf.textures[RG_TEXTURE_ALPHA] =
      texture_of(&scene, 2, 1, (const uint8_t[]){0, 0, 0, 120, 0, 0, 0, 135});
  leaf.textures[RG_TEXTURE_ALPHA].channel = 3;
  add_square(&scene, 0, 10, 1, diffuse(1));
  add_square(&scene, 0.25, 10, 1, leaf);
  assert_ok(rg_scene_add_light(
      &scene, &(rg_scene_light){.direction = {0, -1, 0}, {3, 3, 3}, .kind = RG_LIGHT_DIRECTIONAL}));
  look(&scene, (const double[]){0, 1, 0}, (const double[]){0, 0, 0}, 10);
  float *rgb = render(&scene, (rg_render_options){.width = 2, .height = 1}, 16);
  assert_near(rgb[0], 3 / M_PI, 1e-5);
  assert_near(rgb[3], 0, 0);
  free(rgb);
  rg_scene_free(&scene);
}

static void normal_maps_lean_along_u_and_up_the_image(void **state) {
  (void)state;
  rg_scene scene = {0};
  rg_material bumpy = diffuse(1);
  bumpy.textures[RG_TEXTURE_NORMAL] =
      texture_of(&scene, 1, 1, (const uint8_t[]){255, 255, 255, 255});
  /* Seen from behind, so the whole normal is turned round. */
  float *normal = textured_layer(&scene, bumpy, RG_LAYER_NORMAL);
  for (size_t c = 0; c < 3; c++) assert_near(normal[c], (c ? 1 : -1) / sqrt(3), 1e-5);
  free(normal);
}

static void tone_map_is_srgb_below_its_knee_and_never_falls(void **state) {
  (void)state;
  uint8_t srgb[3], before = 0;
  rg_tone_map((const float[]){0.09f, NAN, 0.25f}, 1, 1, srgb);
  assert_memory_equal(srgb, ((uint8_t[]){118, 0, 188}), 3);
  for (int stops = -160; stops <= 1300; stops++) {
    float value = exp2f((float)stops / 10);
    rg_tone_map((const float[]){value, value, value}, 1, 0, srgb);
    assert_true(srgb[0] >= before);
    before = srgb[0];
  }
  assert_int_equal(before, 255);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(framing_shows_the_whole_model_large),
      cmocka_unit_test(framing_leaves_out_strays_and_the_rim_of_a_vast_ground),
      cmocka_unit_test(layers_and_camera_rays_agree),
      cmocka_unit_test(lens_blurs_what_is_out_of_focus),
      cmocka_unit_test(textures_are_decoded_placed_and_wrapped),
      cmocka_unit_test(cut_outs_pass_light_and_sight),
      cmocka_unit_test(normal_maps_lean_along_u_and_up_the_image),
      cmocka_unit_test(tone_map_is_srgb_below_its_knee_and_never_falls),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
