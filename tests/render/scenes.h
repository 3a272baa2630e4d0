/* Small scenes for the renderer's tests. +y is up. */
#pragma once

#include "support/testing.h"

#include <raygrove_render.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define assert_within_percent(actual, expected, percent)                                           \
  assert_near(actual, expected, fabs((double)(expected)) * (percent) / 100)

rg_material diffuse(float albedo);
/* Black, and emitting from the front only. */
rg_material lamp(float radiance);
rg_material metal(float roughness);
rg_material glass(float roughness);
rg_texture texture_of(rg_scene *scene, uint32_t width, uint32_t height, const uint8_t *rgba);

uint32_t add_material(rg_scene *scene, rg_material material);
/* Each adds a mesh with one instance, and returns the mesh. */
rg_scene_mesh *add_box(rg_scene *scene, rg_box box, rg_material material);
rg_scene_mesh *add_ball(rg_scene *scene, unsigned detail, bool smooth, rg_material material);
/* Level and centred on the y axis, in cells^2 cells. It faces down, and its UVs run from 0 to 1
 * along +x and +z. */
rg_scene_mesh *add_square(rg_scene *scene, double height, double half_side, unsigned cells,
                          rg_material material);

/* Scales about the origin, then moves along every axis. Lights keep their effect. */
void move_scene(rg_scene *scene, double scale, double offset);

/* The scene's camera, replacing any earlier one. */
void look(rg_scene *scene, const double eye[3], const double target[3], double fov);
/* A camera that sees nothing but the origin, from half a unit above. */
void look_at_origin(rg_scene *scene);

rg_environment constant_sky(float radiance);
/* The caller frees the picture. */
float *render(const rg_scene *scene, rg_render_options options, uint32_t samples);
/* Over all pixels and channels of a picture of 4x4, unless the options give another size. */
double render_mean(const rg_scene *scene, rg_render_options options, uint32_t samples);

/* One with every kind of surface and light, seen through a lens. Its map is static. */
rg_render_options make_mixed_scene(rg_scene *scene);
