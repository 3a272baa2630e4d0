/* raygrove build: from scene files to a .grove file. */
#include "base/extension.h"
#include "commands.h"
#include "scene_input.h"
#include "terminal.h"

typedef struct {
  const char *output;
  structure_settings structure;
} build_settings;

static rg_status save(const rg_accel *accel, const char *path, double started) {
  rg_info info;
  TRY(rg_get_info(accel, &info));
  TRY(rg_save(accel, path));
  fprintf(stderr, "%s: %s %s, %s, %s in memory, %s\n", path, format_count(info.primitives).text,
          geometry_noun(info.geometry, info.primitives), rg_method_name(info.method),
          format_bytes(rg_memory_bytes(accel)).text, format_duration(seconds_now() - started).text);
  return RG_OK;
}

static rg_status run(void *context, operands scene) {
  const build_settings *settings = context;
  /* Other commands go by the extension, and a slip must not overwrite the mesh itself. */
  if (!settings->output || !rgi_has_extension(settings->output, ".grove"))
    return rg_fail(RG_ERROR_ARGUMENT, "build needs -o with a name that ends in .grove");
  rg_output trial;
  TRY(rg_output_open(&trial, settings->output));
  rg_output_discard(&trial);

  double started = seconds_now();
  rg_accel *accel;
  TRY(load_structure(scene, &settings->structure, &accel));
  rg_status status = save(accel, settings->output, started);
  rg_free(accel);
  return status;
}

#define AT(field) offsetof(build_settings, field)

static const option_entry options[] = {
    {"output", "FILE.grove", parse_text, AT(output), "Where to save it", .letter = 'o'}, {0}};

const command_entry build_command = {
    .name = "build",
    .summary = "Build a scene's structure once, and save it",
    .usage = "SCENE... -o SCENE.grove [OPTIONS]",
    .description =
        "Saves the geometry and its structure as a .grove file, which every command and "
        "the C and Python libraries open quickly. It keeps no materials or cameras." SCENE_HELP,
    .examples = "raygrove build model.ply -o model.grove\n"
                "raygrove build terrain.obj houses.glb --quality high -o town.grove\n",
    .groups = (const option_group[]){{"Options", options, 0}, STRUCTURE_GROUPS(AT(structure)), {0}},
    .operand = "a SCENE",
    .settings_size = sizeof(build_settings),
    .run = run};
