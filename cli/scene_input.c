#include "scene_input.h"

#include "generated_scenes.h"
#include "terminal.h"

#include "base/extension.h"

#include <raygrove_render.h>

#include <math.h>
#include <string.h>

static rg_status parse_method(const option_entry *option, const char *text, void *field) {
  structure_settings *settings = field;
  settings->method_given = true;
  return parse_choice(option, text, &settings->build.method);
}

const option_entry method_options[] = {
    {"accel", METHOD_NAMES, parse_method, 0, .help = "The structure (default: bvh, the fastest)"},
    {0}};

#define AT(field) offsetof(structure_settings, build.field)

/* The widest limits of any method. The library checks those of the chosen one. */
const option_entry tuning_options[] = {
    {"threads", "N", parse_unsigned, AT(threads), "Threads to use (default: 0, for all cores)", 0,
     .max = RG_MAX_THREADS},
    {"quality", "default|fast|high", parse_choice, AT(quality),
     .help = "bvh: build faster, or trace faster"},
    {"leaf-size", "N", parse_unsigned, AT(leaf_size),
     "bvh-sah, bvh-median, kdtree, bsp, octree: triangles in a leaf", 1, .max = 65536},
    {"tree-depth", "N", parse_unsigned, AT(max_depth), "kdtree, bsp, octree: the deepest level", 1,
     .max = 64},
    {"buckets", "N", parse_unsigned, AT(buckets), "bvh-sah: buckets on each axis (default: 8)", 2,
     .max = 256},
    {"split", "sah|midpoint", parse_choice, AT(split_rule),
     .help = "kdtree: how planes are chosen"},
    {"candidates", "N", parse_unsigned, AT(candidates), "bsp: oblique planes tried at a node", 1,
     .max = 256},
    {"density", "X", parse_float, AT(density), "grid: cells for each triangle (default: 27)", 1e-6,
     .max = 65536},
    {0}};

static const struct {
  const char *name;
  rg_status (*add)(rg_scene *scene);
} built_in_scenes[] = {{"builtin:cornell", rg_scene_add_cornell_box},
                       {"builtin:even", add_even_scene},
                       {"builtin:stadium", add_stadium_scene},
                       {"builtin:building", add_building_scene}};

static bool is_built_in(const char *name) {
  return strncmp(name, "builtin:", strlen("builtin:")) == 0;
}

static rg_status add_built_in(const char *name, rg_scene *scene) {
  for (size_t i = 0; i < COUNT_OF(built_in_scenes); i++)
    if (strcmp(name, built_in_scenes[i].name) == 0) return built_in_scenes[i].add(scene);
  return rg_fail(RG_ERROR_ARGUMENT, "there is no scene '%s'", name);
}

static void print_warning(void *user, const char *warning) {
  (void)user;
  warn_user("%s", warning);
}

rg_status load_scene(operands files, bool geometry_only, rg_scene *scene) {
  const rg_load_options options = {.geometry_only = geometry_only};
  size_t printed = scene->warning_count;
  for (size_t i = 0; i < files.count; i++) {
    const char *name = files.names[i];
    TRY(is_built_in(name) ? add_built_in(name, scene) : rg_scene_load(scene, name, &options));
    while (printed < scene->warning_count) print_warning(NULL, scene->warnings[printed++]);
  }
  return RG_OK;
}

rg_status build_structure(const rg_scene *scene, const rg_build_options *options,
                          rg_accel **accel) {
  rg_scene_accel built;
  rg_status status = rg_scene_build(scene, RG_LAYOUT_AUTO, options, &built);
  *accel = built.accel;
  built.accel = NULL;
  rg_scene_accel_free(&built);
  return status;
}

static bool asks_for_a_structure(const structure_settings *settings) {
  const rg_build_options *build = &settings->build;
  return settings->method_given || build->quality || build->leaf_size || build->max_depth ||
         build->buckets || build->split_rule || build->candidates || build->density;
}

bool is_lone_grove(operands files) {
  return files.count == 1 && rgi_has_extension(files.names[0], ".grove");
}

rg_status load_structure(operands files, const structure_settings *settings, rg_accel **accel) {
  bool has_built_in = false;
  for (size_t i = 0; i < files.count; i++) has_built_in |= is_built_in(files.names[i]);
  *accel = NULL;
  if (is_lone_grove(files) && asks_for_a_structure(settings)) {
    TRY(rg_load_as(files.names[0], &settings->build, accel));
  } else if (has_built_in) {
    rg_scene scene = {0};
    rg_status status = load_scene(files, true, &scene);
    if (!status) status = build_structure(&scene, &settings->build, accel);
    rg_scene_free(&scene);
    TRY(status);
  } else {
    TRY(rg_load_geometry(files.names, files.count, &settings->build, print_warning, NULL, accel));
  }
  report_skipped(*accel);
  return RG_OK;
}

const char *geometry_noun(rg_geometry geometry, size_t count) {
  static const char *const nouns[][2] = {[RG_GEOMETRY_TRIANGLES] = {"triangle", "triangles"},
                                         [RG_GEOMETRY_SPHERES] = {"sphere", "spheres"},
                                         [RG_GEOMETRY_CUSTOM] = {"primitive", "primitives"},
                                         [RG_GEOMETRY_INSTANCES] = {"instance", "instances"}};
  return nouns[geometry][count != 1];
}

void report_skipped(const rg_accel *accel) {
  rg_info info;
  if (rg_get_info(accel, &info) != RG_OK || !info.skipped) return;
  warn_user("skipped %s %s with %s", format_count(info.skipped).text,
            geometry_noun(info.geometry, info.skipped),
            info.geometry == RG_GEOMETRY_INSTANCES
                ? "a transform that is singular or not finite"
                : "a coordinate that is not finite or is beyond 2^60");
}
