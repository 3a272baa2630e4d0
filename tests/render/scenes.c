#include "render/scenes.h"

rg_material diffuse(float albedo) {
  rg_material material = rg_default_material();
  for (unsigned c = 0; c < 3; c++) material.base_color[c] = albedo;
  return material;
}

rg_material lamp(float radiance) {
  rg_material material = diffuse(0);
  for (unsigned c = 0; c < 3; c++) material.emission[c] = radiance;
  material.double_sided = false;
  return material;
}

rg_material metal(float roughness) {
  rg_material material = diffuse(1);
  material.metallic = 1;
  material.roughness = roughness;
  return material;
}

rg_material glass(float roughness) {
  rg_material material = diffuse(1);
  material.transmission = material.specular = 1;
  material.roughness = roughness;
  material.ior = 1.5f;
  material.thin_walled = false;
  return material;
}

rg_texture texture_of(rg_scene *scene, uint32_t width, uint32_t height, const uint8_t *rgba) {
  assert_ok(rg_scene_add_image(scene, &(rg_image){width, height, (uint8_t *)rgba, NULL}));
  return (rg_texture){.image = (uint32_t)scene->image_count - 1,
                      .transform = {{1, 0, 0}, {0, 1, 0}},
                      .nearest = true};
}

uint32_t add_material(rg_scene *scene, rg_material material) {
  assert_ok(rg_scene_add_material(scene, &material));
  return (uint32_t)scene->material_count - 1;
}

static rg_scene_mesh *add_with(rg_scene *scene, const test_mesh *mesh, float *normals, float *uvs,
                               rg_material material) {
  rg_scene_mesh copy = {mesh->vertex_count,
                        mesh->triangle_count,
                        NEW_ARRAY(double, 3 * mesh->vertex_count),
                        mesh->indices,
                        .normals = normals,
                        .uvs = {uvs},
                        .material = add_material(scene, material)};
  for (size_t i = 0; i < 3 * mesh->vertex_count; i++) copy.vertices[i] = mesh->vertices[i];
  assert_ok(rg_scene_add_mesh(scene, &copy));
  assert_ok(rg_scene_add_instance(scene, (uint32_t)scene->mesh_count - 1, NULL));
  free(copy.vertices);
  return scene->meshes + scene->mesh_count - 1;
}

rg_scene_mesh *add_box(rg_scene *scene, rg_box box, rg_material material) {
  test_mesh mesh = {0};
  mesh_add_box(&mesh, box);
  rg_scene_mesh *added = add_with(scene, &mesh, NULL, NULL, material);
  mesh_free(&mesh);
  return added;
}

rg_scene_mesh *add_ball(rg_scene *scene, unsigned detail, bool smooth, rg_material material) {
  test_mesh mesh = {0};
  mesh_add_sphere(&mesh, detail, 0, NULL);
  rg_scene_mesh *added = add_with(scene, &mesh, smooth ? mesh.vertices : NULL, NULL, material);
  mesh_free(&mesh);
  return added;
}

static float level(unsigned x, unsigned y) { return (void)x, (void)y, 0; }

rg_scene_mesh *add_square(rg_scene *scene, double height, double half_side, unsigned cells,
                          rg_material material) {
  test_mesh mesh = {0};
  mesh_add_height_field(&mesh, cells, level);
  float *uvs = NEW_ARRAY(float, 2 * mesh.vertex_count);
  for (size_t i = 0; i < 2 * mesh.vertex_count; i++)
    uvs[i] = mesh.vertices[i / 2 * 3 + i % 2] / (float)cells;
  double cell = 2 * half_side / cells;
  mesh_transform(
      &mesh, (const double[]){cell, 0, 0, -half_side, 0, 0, -1, height, 0, cell, 0, -half_side});
  rg_scene_mesh *added = add_with(scene, &mesh, NULL, uvs, material);
  free(uvs);
  mesh_free(&mesh);
  return added;
}

void move_scene(rg_scene *scene, double scale, double offset) {
  for (size_t i = 0; i < scene->mesh_count; i++)
    for (size_t k = 0; k < 3 * scene->meshes[i].vertex_count; k++)
      scene->meshes[i].vertices[k] = scene->meshes[i].vertices[k] * scale + offset;
  for (size_t i = 0; i < scene->sphere_count; i++) scene->spheres[i].shape.radius *= scale;
  for (unsigned k = 0; k < 3; k++) {
    scene->cameras->position[k] = scene->cameras->position[k] * scale + offset;
    for (size_t i = 0; i < scene->sphere_count; i++)
      scene->spheres[i].shape.center[k] = scene->spheres[i].shape.center[k] * scale + offset;
    for (size_t i = 0; i < scene->material_count; i++)
      scene->materials[i].absorption[k] /= (float)scale;
    for (rg_scene_light *light = scene->lights; light && light < scene->lights + scene->light_count;
         light++) {
      light->position[k] = light->position[k] * scale + offset;
      if (light->kind != RG_LIGHT_DIRECTIONAL) light->intensity[k] *= (float)(scale * scale);
    }
  }
}

void look(rg_scene *scene, const double eye[3], const double target[3], double fov) {
  rg_scene_camera camera;
  assert_ok(rg_place_camera(&(rg_camera_request){eye, target, .vertical_fov = fov},
                            &(rg_box_f64){0}, 1, &camera));
  if (!scene->camera_count) assert_ok(rg_scene_add_camera(scene, &camera));
  scene->cameras[0] = camera;
}

void look_at_origin(rg_scene *scene) {
  look(scene, (const double[]){0, 0.5, 0}, (const double[]){0, 0, 0}, 0.1);
}

rg_environment constant_sky(float radiance) {
  return (rg_environment){.color = {radiance, radiance, radiance}};
}

float *render(const rg_scene *scene, rg_render_options options, uint32_t samples) {
  float *rgb = NEW_ARRAY(float, 3 * (size_t)options.width * options.height);
  assert_ok(rg_render(scene, &options, samples, rgb));
  return rgb;
}

double render_mean(const rg_scene *scene, rg_render_options options, uint32_t samples) {
  if (!options.width) options.width = options.height = 4;
  size_t count = 3 * (size_t)options.width * options.height;
  float *rgb = render(scene, options, samples);
  double sum = 0;
  for (size_t i = 0; i < count; i++) sum += rgb[i];
  free(rgb);
  return sum / (double)count;
}

rg_render_options make_mixed_scene(rg_scene *scene) {
  static float texels[4][8][4];
  for (unsigned i = 0; i < 4 * 8 * 4; i++)
    texels[i / 32][i / 4 % 8][i % 4] = i / 4 == 10 ? 30 : 0.125f * (float)(i % 3);
  static const rg_image map = {8, 4, NULL, texels[0][0]};
  static const rg_environment sky = {{1, 1, 1}, &map, .rotation = 90};
  static const uint8_t checks[] = {255, 40,  40,  255, 128, 128, 255, 0,
                                   90,  200, 230, 128, 200, 128, 220, 255};

  rg_material ground = diffuse(0.75f), cloth = metal(0.5f), bottle = glass(0.25f), veil = lamp(2);
  rg_texture pattern = texture_of(scene, 2, 2, checks);
  pattern.nearest = false;
  ground.textures[RG_TEXTURE_BASE_COLOR] = ground.textures[RG_TEXTURE_NORMAL] = pattern;
  cloth.metallic = cloth.clearcoat = cloth.sheen_color[0] = cloth.sheen_roughness = cloth.specular =
      0.5f;
  bottle.absorption[1] = 0.5f;
  veil.alpha_mode = RG_ALPHA_BLEND;
  pattern.channel = 3;
  veil.textures[RG_TEXTURE_ALPHA] = veil.textures[RG_TEXTURE_EMISSION] = pattern;
  add_square(scene, -1, 4, 2, ground);
  add_square(scene, 2, 1, 3, veil);
  add_ball(scene, 3, true, cloth);
  assert_ok(
      rg_scene_add_instance(scene, 2, (const double[]){-0.5, 0, 0, -2, 0, 1, 0, 0, 0, 0, 0.5, 0}));
  add_box(scene, (rg_box){{1.25f, -0.875f, 0}, {2, 0.5f, 1}}, bottle);
  assert_ok(rg_scene_add_sphere(
      scene, &(rg_scene_sphere){{{0, -0.5, 2}, 0.375}, add_material(scene, glass(0))}));
  assert_ok(rg_scene_add_sphere(
      scene, &(rg_scene_sphere){{{-1, -0.75, 2}, 0.125}, add_material(scene, lamp(8))}));
  assert_ok(rg_scene_add_light(
      scene, &(rg_scene_light){
                 {2, 3, 2}, {0, -1, 0}, {8, 8, 8}, .outer_angle = 1, .kind = RG_LIGHT_SPOT}));
  assert_ok(rg_scene_add_light(
      scene,
      &(rg_scene_light){.direction = {0.6f, -0.8f, 0}, {1, 1, 1}, .kind = RG_LIGHT_DIRECTIONAL}));
  assert_ok(rg_scene_add_camera(
      scene, &(rg_scene_camera){{0, 0.5, 6}, {0, 0, -1}, {0, 1, 0}, .vertical_fov = 45}));
  return (rg_render_options){
      .width = 24, .height = 19, .seed = 7, .lens_radius = 0.0625, .environment = &sky};
}
