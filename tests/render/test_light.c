/* Light transport against closed forms, at every scale and in map coordinates. */
#include "render/scenes.h"

static const rg_render_options direct = {.max_depth = 2};

/* Renders the scene at scales from 1e-5 to 1e5 and far from the origin, in both layouts, then
 * frees it. */
static void assert_shows(rg_scene *scene, rg_render_options options, uint32_t samples,
                         double expected, double percent) {
  static const double steps[][2] = {{1, 0}, {1e-5, 0}, {1e10, 0}, {1e-5, 5400000.3}};
  for (size_t i = 0; i < COUNT_OF(steps); i++) {
    move_scene(scene, steps[i][0], steps[i][1]);
    for (options.layout = RG_LAYOUT_FLAT; options.layout <= RG_LAYOUT_INSTANCED; options.layout++)
      assert_within_percent(render_mean(scene, options, samples), expected, percent);
  }
  rg_scene_free(scene);
}

/* A floor of albedo 0.5, and a camera on its middle. */
static rg_scene floor_scene(void) {
  rg_scene scene = {0};
  add_square(&scene, 0, 50, 1, diffuse(0.5f));
  look_at_origin(&scene);
  return scene;
}

/* Of a square seen from under its centre. */
static double form_factor(double half_side, double height) {
  double sine = half_side / hypot(half_side, height);
  return 4 / M_PI * sine * atan(sine);
}

/* Every path leaves at once, so a single false hit or lost ray would show. */
static void convex_object_in_a_furnace_shows_its_albedo(void **state) {
  (void)state;
  rg_environment sky = constant_sky(2);
  for (int analytic = 0; analytic < 2; analytic++) {
    rg_scene scene = {0};
    if (analytic)
      assert_ok(rg_scene_add_sphere(&scene, &(rg_scene_sphere){{{0, 0, 0}, 1}, RG_NONE}));
    else
      add_box(&scene, (rg_box){{-1, -1, -1}, {1, 1, 1}}, rg_default_material());
    look(&scene, (const double[]){3, 4, 5}, (const double[]){0, 0, 0}, 10);
    assert_shows(&scene, (rg_render_options){.environment = &sky}, 512, 1.4, 1e-4);
  }
}

/* The distant part has most of the vertices, instances and spheres. */
static void model_beside_the_camera_keeps_its_detail_whatever_lies_far_away(void **state) {
  (void)state;
  rg_environment sky = constant_sky(2);
  for (int spheres = 0; spheres < 2; spheres++) {
    rg_scene scene = {0};
    add_box(&scene, (rg_box){{-0.02f, -0.02f, -0.02f}, {0.02f, 0.02f, 0.02f}}, diffuse(0.7f));
    add_ball(&scene, 4, false, diffuse(0.7f));
    for (int i = 1; i < 6; i++) {
      const double far[3] = {5e6 + i, 2e6, -7e5};
      if (i > 1) assert_ok(rg_scene_add_instance(&scene, 1, NULL));
      for (unsigned k = 0; k < 3; k++) scene.instances[i].transform[k][3] = far[k];
      rg_scene_sphere ball = {{{far[0], far[1], far[2]}, 1}, RG_NONE};
      if (i == 1) ball.shape = (rg_sphere){{0, 0, 0}, 0.04};
      if (spheres) assert_ok(rg_scene_add_sphere(&scene, &ball));
    }
    look(&scene, (const double[]){0.06, 0.08, 0.1}, (const double[]){0, 0, 0}, 10);
    for (rg_layout layout = RG_LAYOUT_FLAT; layout <= RG_LAYOUT_INSTANCED; layout++)
      assert_near(
          render_mean(&scene, (rg_render_options){.environment = &sky, .layout = layout}, 64), 1.4,
          1e-5);
    rg_scene_free(&scene);
  }
}

static rg_scene glowing_room(float albedo) {
  rg_scene scene = {0};
  rg_material wall = diffuse(albedo);
  wall.emission[0] = wall.emission[1] = wall.emission[2] = 1;
  add_box(&scene, (rg_box){{-1, -2, -1}, {3, 1, 1}}, wall);
  look_at_origin(&scene);
  return scene;
}

static void glowing_room_sums_every_bounce(void **state) {
  (void)state;
  rg_scene dim = glowing_room(0.5f), bright = glowing_room(0.97f);
  for (unsigned depth = 1; depth <= 3; depth++)
    assert_within_percent(render_mean(&dim, (rg_render_options){.max_depth = depth}, 1024),
                          2 - pow(0.5, depth - 1), 0.5);
  assert_shows(&dim, (rg_render_options){0}, 512, 2, 1);
  assert_within_percent(render_mean(&bright, (rg_render_options){0}, 512), 1 / 0.03, 1);
  rg_scene_free(&bright);
}

static void white_room_is_dark_and_its_paths_end(void **state) {
  (void)state;
  rg_scene scene = {0};
  rg_environment sky = constant_sky(1);
  add_box(&scene, (rg_box){{-1, -2, -1}, {3, 1, 1}}, diffuse(1));
  look_at_origin(&scene);
  assert_shows(&scene, (rg_render_options){.environment = &sky}, 8, 0, 0);
}

static void area_light_gives_its_form_factor(void **state) {
  (void)state;
  for (unsigned cells = 1; cells <= 40; cells += 39) {
    rg_scene scene = floor_scene();
    add_square(&scene, 1, 0.75, cells, lamp(3));
    assert_shows(&scene, direct, 256, 0.5 * 3 * form_factor(0.75, 1), 1);
  }
}

static void flush_and_doubled_lamps_shine_once(void **state) {
  (void)state;
  for (int kind = 0; kind < 4; kind++) {
    rg_scene scene = floor_scene();
    rg_material both_ways = lamp(3);
    both_ways.double_sided = kind == 3;
    add_square(&scene, 1, kind ? 1.5 : 9, 1, kind ? both_ways : diffuse(0));
    /* This turns the first to face upwards. */
    if (kind >= 2) scene.instances[1].transform[1][1] = -1, scene.instances[1].transform[1][3] = 2;
    add_square(&scene, 1, 1.5, 3, both_ways);
    /* Tilted, so that rounding parts the planes. */
    for (size_t i = 0; i < scene.instance_count; i++)
      for (unsigned k = 0; k < 4; k++) {
        double(*rows)[4] = scene.instances[i].transform, x = rows[0][k], y = rows[1][k];
        rows[0][k] = 0.96 * x - 0.28 * y, rows[1][k] = 0.28 * x + 0.96 * y;
      }
    for (rg_layout layout = RG_LAYOUT_FLAT; layout <= RG_LAYOUT_INSTANCED; layout++) {
      rg_render_options options = {.max_depth = 2, .layout = layout};
      look_at_origin(&scene);
      assert_within_percent(render_mean(&scene, options, 512), 1.5 * form_factor(1.5, 1), 0.5);
      look(&scene, (const double[]){0, 0.5, 0}, (const double[]){0, 1, 0}, 60);
      assert_near(render_mean(&scene, options, 16), 3, 1e-6);
    }
    rg_scene_free(&scene);
  }
}

static void glowing_details_of_a_painted_object_leave_the_daylight_on(void **state) {
  (void)state;
  rg_scene scene = floor_scene();
  double daylight = render_mean(&scene, direct, 16);
  rg_material gadget = lamp(1);
  gadget.textures[RG_TEXTURE_EMISSION] = texture_of(&scene, 1, 1, (const uint8_t[]){9, 9, 9, 255});
  add_square(&scene, -1, 1, 1, gadget);
  assert_near(render_mean(&scene, direct, 16), 0, 0);
  scene.materials[1].textures[RG_TEXTURE_BASE_COLOR] = gadget.textures[RG_TEXTURE_EMISSION];
  assert_within_percent(render_mean(&scene, direct, 16), daylight, 0.01);
  rg_scene_free(&scene);
}

static void mirrored_lamp_keeps_its_front(void **state) {
  (void)state;
  rg_scene scene = floor_scene();
  add_square(&scene, 1, 0.75, 2, lamp(3));
  scene.instances[1].transform[0][0] = -2, scene.instances[1].transform[2][2] = 2;
  for (rg_layout layout = RG_LAYOUT_FLAT; layout <= RG_LAYOUT_INSTANCED; layout++)
    assert_within_percent(render_mean(&scene, (rg_render_options){.layout = layout}, 256),
                          1.5 * form_factor(1.5, 1), 1);
  scene.instances[1].transform[1][1] = -1, scene.instances[1].transform[1][3] = 2;
  assert_near(render_mean(&scene, direct, 16), 0, 0);
  scene.materials[1].double_sided = true;
  assert_within_percent(render_mean(&scene, direct, 256), 1.5 * form_factor(1.5, 1), 1);
  rg_scene_free(&scene);
}

/* Picking lamps by their power alone would leave most pixels black at these few samples. */
static void nearby_lamps_are_found_among_thousands(void **state) {
  (void)state;
  rg_scene scene = floor_scene();
  add_square(&scene, 1, 0.01, 1, lamp(1e4f));
  for (int i = 0; i < 4000; i++)
    assert_ok(rg_scene_add_instance(
        &scene, 1, (const double[]){1, 0, 0, 100 + i % 64, 0, 1, 0, 0, 0, 0, 1, i >> 6}));
  float *rgb = render(&scene, (rg_render_options){8, 8, .max_depth = 2}, 64);
  for (size_t i = 0; i < 64; i++)
    assert_within_percent(rgb[3 * i], 0.5e4 * form_factor(0.01, 1), 5);
  free(rgb);
  rg_scene_free(&scene);
}

static void textured_and_see_through_lamp_gives_its_mean(void **state) {
  (void)state;
  rg_scene scene = floor_scene();
  rg_material half_lit = lamp(4);
  half_lit.textures[RG_TEXTURE_EMISSION] =
      texture_of(&scene, 2, 1, (const uint8_t[]){0, 0, 0, 255, 188, 188, 188, 255});
  half_lit.alpha_mode = RG_ALPHA_BLEND;
  half_lit.alpha = 0.5f;
  add_square(&scene, 1, 1, 1, half_lit);
  assert_shows(&scene, direct, 2048, 0.5 * 4 * 0.5029 / 4 * form_factor(1, 1), 1);
}

static void sphere_lamp_gives_its_solid_angle(void **state) {
  (void)state;
  rg_scene scene = floor_scene();
  assert_ok(rg_scene_add_sphere(&scene,
                                &(rg_scene_sphere){{{1, 2, 0}, 1}, add_material(&scene, lamp(3))}));
  assert_shows(&scene, direct, 256, 0.5 * 3 / 5 * 2 / sqrt(5), 1);
}

static void punctual_lights_follow_their_falloffs(void **state) {
  (void)state;
  const double ramp = (0.8 - cos(1)) / (cos(0.25) - cos(1));
  const struct {
    rg_scene_light light;
    double irradiance;
  } cases[] = {
      {{{3, 4, 0}, .intensity = {50, 50, 50}}, 2 * 0.8},
      {{{3, 4, 0}, {0, -1, 0}, {50, 50, 50}, 0, 0.25f, 1, RG_LIGHT_SPOT}, 2 * 0.8 * ramp * ramp},
      {{{3, 4, 0}, {0, -1, 0}, {50, 50, 50}, 0, 0.25f, 0.5f, RG_LIGHT_SPOT}, 0},
      {{.direction = {0.6f, -0.8f, 0}, {2, 2, 2}, .kind = RG_LIGHT_DIRECTIONAL}, 2 * 0.8},
  };
  rg_scene all = floor_scene();
  double total = 0;
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    rg_scene scene = floor_scene();
    assert_ok(rg_scene_add_light(&scene, &cases[i].light));
    assert_shows(&scene, direct, 4, 0.5 / M_PI * cases[i].irradiance, 0.1);
    for (int twice = 0; twice < 2; twice++) assert_ok(rg_scene_add_light(&all, &cases[i].light));
    total += 2 * cases[i].irradiance;
  }
  assert_shows(&all, direct, 1024, 0.5 / M_PI * total, 0.5);
}

static void sun_in_a_map_is_sampled_and_seen_where_it_is(void **state) {
  (void)state;
  enum { WIDTH = 200, HEIGHT = 100, SUN_ROW = 30, SUN_COLUMN = 150 };
  rg_image map = {WIDTH, HEIGHT, NULL, NEW_ARRAY(float, 4 * WIDTH * HEIGHT)};
  for (size_t i = 0; i < 4 * WIDTH * HEIGHT; i++)
    map.floats[i] = i / 4 == SUN_ROW * WIDTH + SUN_COLUMN ? 1e4f + 1 : 1;
  rg_environment sky = {{1, 1, 1}, &map, {0}, 0};
  double polar = (SUN_ROW + 0.5) * M_PI / HEIGHT,
         azimuth = ((SUN_COLUMN + 0.5) / WIDTH - 0.5) * 2 * M_PI;
  double irradiance = M_PI + 1e4 * (2 * M_PI / WIDTH) * (M_PI / HEIGHT) * sin(polar) * cos(polar);
  rg_scene scene = floor_scene(), empty = {0};
  assert_shows(&scene, (rg_render_options){.environment = &sky}, 256, 0.5 / M_PI * irradiance, 1);

  /* Three quarters across the map is +x. */
  look(&empty, (const double[]){0, 0, 0},
       (const double[]){sin(polar) * sin(azimuth), cos(polar), -sin(polar) * cos(azimuth)}, 0.001);
  assert_within_percent(render_mean(&empty, (rg_render_options){.environment = &sky}, 1), 1e4, 0.5);
  sky.rotation = 5;
  assert_near(render_mean(&empty, (rg_render_options){.environment = &sky}, 1), 1, 1e-6);
  rg_scene_free(&empty);
  free(map.floats);
}

static void glass_slab_reflects_and_absorbs(void **state) {
  (void)state;
  rg_scene scene = {0};
  rg_material tinted = glass(0);
  tinted.absorption[0] = tinted.absorption[1] = tinted.absorption[2] = 2;
  add_box(&scene, (rg_box){{-1, -0.25f, -1}, {1, 0.25f, 1}}, tinted);
  rg_material below = lamp(1);
  below.double_sided = true;
  add_square(&scene, -1, 1, 1, below);
  look_at_origin(&scene);
  double kept = exp(-1), passed = 0.96 * 0.96 * kept / (1 - pow(0.04 * kept, 2));
  assert_shows(&scene, (rg_render_options){0}, 1024, passed, 0.5);
}

static void punctual_lights_shine_through_panes(void **state) {
  (void)state;
  rg_scene scene = floor_scene();
  rg_material pane = glass(0);
  pane.thin_walled = true;
  pane.base_color[0] = pane.base_color[1] = pane.base_color[2] = 0.5f;
  add_square(&scene, 1, 1, 1, pane);
  add_square(&scene, 2, 1, 1, pane);
  assert_ok(rg_scene_add_light(&scene, &(rg_scene_light){{0.01, 4, 0}, .intensity = {16, 16, 16}}));
  assert_ok(rg_scene_add_light(
      &scene, &(rg_scene_light){.direction = {0, -1, 0}, {2, 2, 2}, .kind = RG_LIGHT_DIRECTIONAL}));
  assert_shows(&scene, direct, 4, 0.5 / M_PI * 3 * pow(0.96 * 0.5, 2), 0.1);
}

static double passed_by_glass(double cosine) {
  double inner = sqrt(1 - (1 - cosine * cosine) / 2.25);
  return 1 - (pow((cosine - 1.5 * inner) / (cosine + 1.5 * inner), 2) +
              pow((1.5 * cosine - inner) / (1.5 * cosine + inner), 2)) /
                 2;
}

static void punctual_lights_shine_through_solid_panes(void **state) {
  (void)state;
  rg_material tinted = glass(0);
  tinted.absorption[0] = tinted.absorption[1] = tinted.absorption[2] = 2;
  for (int oblique = 0; oblique < 2; oblique++) {
    rg_scene scene = floor_scene();
    add_box(&scene, (rg_box){{-9, 1, -8}, {9, 1.25f, 9}}, tinted);
    rg_scene_light sun = {.direction = {0.96f, -0.28f, 0}, {2, 2, 2}, .kind = RG_LIGHT_DIRECTIONAL};
    rg_scene_light bulb = {{0, 4, 0}, .intensity = {16, 16, 16}};
    assert_ok(rg_scene_add_light(&scene, oblique ? &sun : &bulb));
    double cosine = oblique ? 0.28 : 1, passed = passed_by_glass(cosine);
    double kept = exp(-2 * 0.25 / sqrt(1 - (1 - cosine * cosine) / 2.25));
    double irradiance = oblique ? 2 * cosine : 16 / pow(3.75 + 0.25 / 1.5, 2);
    assert_shows(
        &scene, direct, 4,
        0.5 / M_PI * irradiance * passed * passed * kept / (1 - pow((1 - passed) * kept, 2)), 0.1);
  }
}

static void punctual_lights_leave_a_hollow_globe_but_not_by_way_of_a_lens(void **state) {
  (void)state;
  rg_scene scene = floor_scene();
  add_ball(&scene, 24, true, glass(0));
  scene.instances[1].transform[1][3] = 4;
  assert_ok(rg_scene_add_light(&scene, &(rg_scene_light){{0.4, 8, 0}, .intensity = {9, 9, 9}}));
  assert_near(render_mean(&scene, direct, 4), 0, 0);

  rg_scene_mesh *inner = add_ball(&scene, 24, true, glass(0));
  for (size_t i = 0; i < inner->triangle_count; i++) {
    uint32_t *corners = inner->indices + 3 * i, first = corners[0];
    corners[0] = corners[1], corners[1] = first;
  }
  for (unsigned k = 0; k < 3; k++) scene.instances[2].transform[k][k] = 0.98;
  scene.instances[2].transform[1][3] = scene.lights->position[1] = 4;
  assert_within_percent(render_mean(&scene, direct, 4),
                        0.5 / M_PI * 9 * 4 / pow(16.16, 1.5) * 0.96 / 1.04, 1);
  rg_scene_free(&scene);
}

/* Paths alone would leave most pixels black at so few samples. */
static void sun_in_a_map_is_sampled_through_panes(void **state) {
  (void)state;
  enum { WIDTH = 200, HEIGHT = 100, SUN_ROW = 20 };
  rg_image map = {WIDTH, HEIGHT, NULL, NEW_ARRAY(float, 4 * WIDTH * HEIGHT)};
  for (size_t c = 0; c < 3; c++) map.floats[4 * (SUN_ROW * WIDTH + 30) + c] = 1e4f;
  rg_environment sky = {{1, 1, 1}, &map, {0}, 0};
  double polar = (SUN_ROW + 0.5) * M_PI / HEIGHT;
  double irradiance = 1e4 * (2 * M_PI / WIDTH) * (M_PI / HEIGHT) * sin(polar) * cos(polar);
  rg_scene scene = floor_scene();
  add_box(&scene, (rg_box){{-9, 1, -8}, {9, 1.25f, 9}}, glass(0));
  scene.materials[0] = diffuse(0.01f);
  rg_render_options options = {4, 4, .max_depth = 3, .environment = &sky};
  assert_near(render_mean(&scene, options, 64), 0, 0);
  options.max_depth = 4;
  float *rgb = render(&scene, options, 256);
  for (size_t i = 0; i < 16; i++)
    assert_within_percent(rgb[3 * i],
                          0.01 / M_PI * irradiance * pow(passed_by_glass(cos(polar)), 2), 3);
  free(rgb), free(map.floats);
  rg_scene_free(&scene);
}

/* Half of the sky is bright, so light samples and paths each carry a good share. The glass and the
 * floor look the same from either side, so between them they must show the mean. */
static void paths_and_light_samples_share_what_comes_through_glass(void **state) {
  (void)state;
  static float texels[8][16][4];
  for (unsigned i = 0; i < 8 * 16 * 4; i++)
    texels[i / 64][i / 4 % 16][i % 4] = i / 4 % 16 < 8 ? 2 : 0;
  rg_environment sky = {{1, 1, 1}, &(rg_image){16, 8, NULL, texels[0][0]}, {0}, 0};
  for (int kind = 0; kind < 3; kind++) {
    rg_scene scene = {0};
    rg_material pane = glass(0);
    pane.thin_walled = kind == 0;
    add_square(&scene, 0, 2, 1, diffuse(1));
    look_at_origin(&scene);
    add_box(&scene, (rg_box){{-1, 0.75f, -1}, {1, 1, 1}}, pane);
    if (kind == 2) add_ball(&scene, 6, false, pane), scene.instances[2].transform[1][3] = 2.25;
    assert_within_percent(render_mean(&scene, (rg_render_options){.environment = &sky}, 4096), 1,
                          0.7);
    rg_scene_free(&scene);
  }
}

static void lamps_are_sampled_through_thin_panes(void **state) {
  (void)state;
  rg_material pane = glass(0);
  pane.thin_walled = true, pane.specular = 0;
  pane.base_color[0] = pane.base_color[1] = pane.base_color[2] = 0.5f;
  for (int small = 0; small < 2; small++) {
    double half_side = small ? 0.01 : 3;
    rg_scene scene = floor_scene();
    add_square(&scene, 1, 9, 1, pane);
    add_square(&scene, 2, half_side, 1, lamp(3));
    assert_near(render_mean(&scene, direct, 16), 0, 0);
    assert_shows(&scene, (rg_render_options){.max_depth = 3}, 512,
                 0.5 * 3 * 0.5 * form_factor(half_side, 2), 1);
  }
}

static void white_materials_vanish_in_a_furnace(void **state) {
  (void)state;
  rg_material plastic = diffuse(1), coated = metal(0.6f), frosted_pane = glass(0.4f);
  plastic.specular = coated.clearcoat = 1;
  plastic.roughness = coated.clearcoat_roughness = 0.3f;
  frosted_pane.thin_walled = true;
  const rg_material materials[] = {metal(0), metal(1), glass(0), glass(0.3f),
                                   glass(1), plastic,  coated,   frosted_pane};
  rg_environment sky = constant_sky(1);
  for (size_t i = 0; i < COUNT_OF(materials); i++) {
    rg_scene scene = {0};
    add_ball(&scene, 16, true, materials[i]);
    look(&scene, (const double[]){0, 0, 5}, (const double[]){0, 0, 0}, 20);
    assert_within_percent(render_mean(&scene, (rg_render_options){.environment = &sky}, 2048), 1,
                          1);
    rg_scene_free(&scene);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(convex_object_in_a_furnace_shows_its_albedo),
      cmocka_unit_test(model_beside_the_camera_keeps_its_detail_whatever_lies_far_away),
      cmocka_unit_test(glowing_room_sums_every_bounce),
      cmocka_unit_test(white_room_is_dark_and_its_paths_end),
      cmocka_unit_test(area_light_gives_its_form_factor),
      cmocka_unit_test(flush_and_doubled_lamps_shine_once),
      cmocka_unit_test(glowing_details_of_a_painted_object_leave_the_daylight_on),
      cmocka_unit_test(mirrored_lamp_keeps_its_front),
      cmocka_unit_test(nearby_lamps_are_found_among_thousands),
      cmocka_unit_test(textured_and_see_through_lamp_gives_its_mean),
      cmocka_unit_test(sphere_lamp_gives_its_solid_angle),
      cmocka_unit_test(punctual_lights_follow_their_falloffs),
      cmocka_unit_test(sun_in_a_map_is_sampled_and_seen_where_it_is),
      cmocka_unit_test(glass_slab_reflects_and_absorbs),
      cmocka_unit_test(punctual_lights_shine_through_panes),
      cmocka_unit_test(punctual_lights_shine_through_solid_panes),
      cmocka_unit_test(punctual_lights_leave_a_hollow_globe_but_not_by_way_of_a_lens),
      cmocka_unit_test(sun_in_a_map_is_sampled_through_panes),
      cmocka_unit_test(paths_and_light_samples_share_what_comes_through_glass),
      cmocka_unit_test(lamps_are_sampled_through_thin_panes),
      cmocka_unit_test(white_materials_vanish_in_a_furnace),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
