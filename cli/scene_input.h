/* From a command's SCENE operands, files or built-in scenes, to a scene and its structure. */
#pragma once

#include "options.h"

#include <raygrove_scene.h>

typedef struct {
  rg_build_options build;
  bool method_given; /* else a .grove file keeps its own */
} structure_settings;

#define METHOD_NAMES "bvh|bvh-sah|bvh-median|kdtree|bsp|octree|grid|brute"

/* Both fill a structure_settings. */
extern const option_entry method_options[]; /* --accel */
extern const option_entry tuning_options[]; /* --threads, --quality and each structure's own */

/* Two rows of a command's groups, for the structure_settings at `offset`. */
#define STRUCTURE_GROUPS(offset)                                                                   \
  {"Structure", method_options, offset}, { NULL, tuning_options, offset }

/* The last paragraph of a command's description. */
#define SCENE_HELP                                                                                 \
  "\n\nSCENE is a mesh or scene file (see raygrove --version), a .grove file, or one of "          \
  "builtin:cornell, builtin:even, builtin:stadium and builtin:building. Several combine into one."

/* Adds each operand to `scene`, and prints the warnings. The caller frees it, also on failure. */
rg_status load_scene(operands files, bool geometry_only, rg_scene *scene);

rg_status build_structure(const rg_scene *scene, const rg_build_options *options, rg_accel **accel);

bool is_lone_grove(operands files);

/* The structure of the operands' geometry, with warnings printed. A lone .grove file is used as it
 * is, unless the settings ask for another structure. */
rg_status load_structure(operands files, const structure_settings *settings, rg_accel **accel);

/* Warns if the build left out triangles or instances. */
void report_skipped(const rg_accel *accel);

/* "triangles", "instance" and so on, to follow `count`. */
const char *geometry_noun(rg_geometry geometry, size_t count);
