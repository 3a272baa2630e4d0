/* Choosing a file's reader, and what happens before and after every one. */
#include "io/loader.h"

#include <stdarg.h>
#include <string.h>

enum { MAX_WARNINGS = 100 };

const rg_file_format *rg_file_formats(void) {
  static const rg_file_format formats[] = {
      {"OBJ with MTL, PLY, STL, OFF and .grove", NULL, true},
      {"glTF and GLB", "cJSON", RGI_HAVE_CJSON},
      {"Collada, FBX, 3MF and other scenes", "Assimp", RGI_HAVE_ASSIMP},
      {"HDR, PFM and TGA images", NULL, true},
      {"PNG images", "libpng", RGI_HAVE_PNG},
      {"JPEG images", "libjpeg-turbo", RGI_HAVE_JPEG},
      {"EXR images", "OpenEXR", RGI_HAVE_OPENEXR},
      {NULL, NULL, false}};
  return formats;
}

rg_status rgi_warn(rgi_loader *loader, const char *format, ...) {
  rg_scene *scene = loader->scene;
  size_t first = loader->earlier.warning_count, given = scene->warning_count - first;
  if (given > MAX_WARNINGS) return RG_OK;
  char cause[1024] = "further warnings are left out", text[PATH_MAX + sizeof cause];
  va_list arguments;
  va_start(arguments, format);
  if (given < MAX_WARNINGS) (void)vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  (void)snprintf(text, sizeof text, "%s: %s", loader->path, cause);
  rgi_make_printable(text);
  for (size_t i = first; i < scene->warning_count; i++)
    if (strcmp(scene->warnings[i], text) == 0) return RG_OK;
  return rgi_scene_add_warning(scene, text);
}

rg_status rgi_place_light(rgi_loader *loader, const rg_scene_light *light,
                          const rgi_transform *map) {
  rg_scene_light placed = *light;
  double local[3] = {light->direction[0], light->direction[1], light->direction[2]}, direction[3];
  rgi_transform_apply(map, light->position, 1, placed.position);
  bool aimed = rgi_transform_direction(map, local, direction);
  bool valid = (aimed || light->kind == RG_LIGHT_POINT) &&
               isfinite(light->range + light->inner_angle + light->outer_angle);
  for (int i = 0; i < 3; i++) {
    placed.direction[i] = aimed ? (float)direction[i] : (float)(i == 2);
    valid &=
        isfinite(placed.position[i]) && isfinite(light->intensity[i]) && light->intensity[i] >= 0;
  }
  placed.range = fmaxf(light->range, 0);
  placed.outer_angle = fminf(fmaxf(light->outer_angle, 0), (float)M_PI);
  placed.inner_angle = fminf(fmaxf(light->inner_angle, 0), placed.outer_angle);
  return valid ? rg_scene_add_light(loader->scene, &placed)
               : rgi_warn(loader, "a light with no valid place, direction or strength is left out");
}

rg_status rgi_place_camera(rgi_loader *loader, const rg_scene_camera *camera,
                           const rgi_transform *map) {
  rg_scene_camera placed = *camera;
  rgi_transform_apply(map, camera->position, 1, placed.position);
  if (!(isfinite(placed.aspect) && placed.aspect > 0)) placed.aspect = 0;
  bool valid = rgi_transform_direction(map, camera->forward, placed.forward) &&
               rgi_transform_direction(map, camera->up, placed.up) &&
               isfinite(vec_length(vec_of(placed.position)) + placed.half_height) &&
               placed.vertical_fov < 180 && (placed.vertical_fov > 0 || placed.half_height > 0);
  return valid ? rg_scene_add_camera(loader->scene, &placed)
               : rgi_warn(loader, "a camera with no valid place or view is left out");
}

static rg_status read_by_extension(rgi_loader *loader) {
  const char *path = loader->path;
  if (rgi_has_extension(path, ".obj")) return rgi_read_obj(loader);
  if (rgi_has_extension(path, ".ply")) return rgi_read_ply(loader);
  if (rgi_has_extension(path, ".stl")) return rgi_read_stl(loader);
  if (rgi_has_extension(path, ".off")) return rgi_read_off(loader);
  if (rgi_has_extension(path, ".grove")) return rgi_read_grove(loader);
  if (rgi_has_extension(path, ".gltf") || rgi_has_extension(path, ".glb")) {
#if RGI_HAVE_CJSON
    return rgi_read_gltf(loader);
#else
    return rg_fail(RG_ERROR_UNSUPPORTED, "this build cannot read glTF: it was made without cJSON");
#endif
  }
#if RGI_HAVE_ASSIMP
  if (rgi_assimp_reads(rgi_extension(path))) return rgi_read_with_assimp(loader);
  return rg_fail(RG_ERROR_UNSUPPORTED, "the name does not end in a known scene format, such as "
                                       ".obj .ply .stl .gltf .glb .dae .fbx .3mf .off or .grove");
#else
  return rg_fail(RG_ERROR_UNSUPPORTED,
                 "the name does not end in .obj .ply .stl .off%s or .grove; Collada, FBX, 3MF and "
                 "others need Assimp, which this build was made without",
                 RGI_HAVE_CJSON ? " .gltf .glb" : "");
#endif
}

static rg_status finish(rgi_loader *loader) {
  rg_scene *scene = loader->scene;
  for (size_t i = loader->earlier.material_count; i < scene->material_count; i++)
    rgi_clamp_material(&scene->materials[i]);
  rg_status status = rgi_finish_images(loader);
  bool shows = scene->sphere_count > loader->earlier.sphere_count ||
               scene->light_count > loader->earlier.light_count ||
               scene->camera_count > loader->earlier.camera_count;
  for (size_t i = loader->earlier.instance_count; i < scene->instance_count; i++)
    shows |= scene->meshes[scene->instances[i].mesh].triangle_count > 0;
  return status || shows ? status : rgi_warn(loader, "holds no triangles");
}

rg_status rg_scene_load(rg_scene *scene, const char *path, const rg_load_options *options) {
  if (!scene || !path) return rg_fail(RG_ERROR_ARGUMENT, "the scene or the path is null");
  rgi_loader loader = {scene, *scene, path, .geometry_only = options && options->geometry_only};
  rg_status status = rgi_stream_open(&loader.stream, path);
  if (!status && !rgi_stream_has(&loader.stream, 1))
    status = rg_fail(RG_ERROR_FORMAT, "the file is empty");
  if (!status) status = read_by_extension(&loader);
  rgi_stream_close(&loader.stream);
  if (!status) status = finish(&loader);
  rgi_free_image_requests(&loader);
  if (!status) return RG_OK;
  rgi_scene_roll_back(scene, &loader.earlier);
  return rgi_name_file(status, path);
}

rg_status rg_load_geometry(const char *const *paths, size_t path_count,
                           const rg_build_options *options,
                           void (*warn)(void *user, const char *warning), void *user,
                           rg_accel **accel) {
  if (path_count == 1 && rgi_has_extension(paths[0], ".grove"))
    return rg_load_with(paths[0], options, accel);
  rg_scene scene = {0};
  *accel = NULL;
  rg_status status = RG_OK;
  for (size_t i = 0; i < path_count && !status; i++)
    status = rg_scene_load(&scene, paths[i], &(rg_load_options){.geometry_only = true});
  for (size_t i = 0; warn && i < scene.warning_count; i++) warn(user, scene.warnings[i]);
  if (!status) status = rgi_scene_use_up(&scene, options, accel);
  rg_scene_free(&scene);
  return status;
}
