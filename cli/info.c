/* raygrove info: what a scene holds, and what its structure looks like. */
#include "commands.h"
#include "quoting.h"
#include "scene_input.h"
#include "terminal.h"

#include <math.h>
#include <string.h>

typedef struct {
  bool json;
  const char *outline;
  unsigned outline_depth;
  structure_settings structure;
} info_settings;

/* Each fact is a line of text or a member of a JSON object, under the same name. */

static void begin_fact(bool json, const char *name) {
  if (json)
    printf(",\n  \"%s\": ", name);
  else {
    putchar('\n');
    for (size_t i = 0, length = strlen(name); i < 14; i++)
      putchar(i < length && name[i] != '_' ? name[i] : ' ');
  }
}

static void print_word(bool json, const char *name, const char *word) {
  begin_fact(json, name);
  printf(json ? "\"%s\"" : "%s", word);
}

static void print_count(bool json, const char *name, size_t count) {
  begin_fact(json, name);
  if (json)
    printf("%zu", count);
  else
    fputs(format_count(count).text, stdout);
}

static void print_real(bool json, const char *name, double value) {
  begin_fact(json, name);
  if (json)
    print_json_number(stdout, value);
  else
    printf("%.4g", value);
}

static void print_corner(bool json, const char *name, const double xyz[3]) {
  begin_fact(json, name);
  printf(json ? "[%.15g, %.15g, %.15g]" : "%.10g, %.10g, %.10g", xyz[0], xyz[1], xyz[2]);
}

static void print_contents(bool json, const rg_scene *scene) {
  size_t vertices = 0;
  for (size_t i = 0; i < scene->mesh_count; i++) vertices += scene->meshes[i].vertex_count;
  const struct {
    const char *name;
    size_t count;
  } counts[] = {{"vertices", vertices},
                {"meshes", scene->mesh_count},
                {"instances", scene->instance_count},
                {"spheres", scene->sphere_count},
                {"materials", scene->material_count},
                {"textures", scene->image_count},
                {"lights", scene->light_count},
                {"cameras", scene->camera_count}};
  print_count(json, "triangles", rg_scene_triangle_count(scene));
  for (size_t i = 0; i < COUNT_OF(counts); i++)
    if (json || counts[i].count) print_count(json, counts[i].name, counts[i].count);
}

static rg_status print_facts(bool json, operands files, const rg_scene *scene,
                             const rg_accel *accel) {
  static const char *const qualities[] = {"default", "fast", "high"};
  rg_info info;
  rg_statistics statistics;
  TRY(rg_get_info(accel, &info));
  TRY(rg_get_statistics(accel, &statistics));
  fputs(json ? "{\n  \"scene\": " : "scene        ", stdout);
  if (json) print_json_names(stdout, files);
  for (size_t i = 0; !json && i < files.count; i++) printf(" %s", files.names[i]);

  if (scene)
    print_contents(json, scene);
  else
    print_count(json, geometry_noun(info.geometry, 0), info.primitives);
  if (json || info.skipped) print_count(json, "skipped", info.skipped);
  if (info.bounds.lo[0] <= info.bounds.hi[0]) {
    print_corner(json, "low_corner", info.bounds.lo);
    print_corner(json, "high_corner", info.bounds.hi);
  }
  if (!json) putchar('\n');
  print_word(json, "method", rg_method_name(info.method));
  if (info.method == RG_BVH) print_word(json, "quality", qualities[info.quality]);
  print_word(json, "built_over", geometry_noun(info.geometry, 0));
  print_word(json, "kernels", info.isa);
  if (json)
    print_count(json, "memory_bytes", rg_memory_bytes(accel));
  else
    print_word(json, "memory", format_bytes(rg_memory_bytes(accel)).text);
  print_count(json, "nodes", statistics.nodes);
  print_count(json, "leaves", statistics.leaves);
  print_count(json, "depth", statistics.depth);
  print_count(json, "references", statistics.references);
  print_real(json, "sah_cost", statistics.sah_cost);
  puts(json ? "\n}" : "");
  return RG_OK;
}

typedef struct {
  FILE *file;
  size_t vertex_count;
  unsigned group; /* the depth of the last edge, plus one */
} outline_writer;

static void write_edge(void *user, const double from[3], const double to[3], unsigned depth) {
  outline_writer *writer = user;
  if (writer->group != depth + 1) fprintf(writer->file, "g depth_%u\n", depth);
  writer->group = depth + 1;
  writer->vertex_count += 2;
  fprintf(writer->file, "v %.12g %.12g %.12g\nv %.12g %.12g %.12g\nl %zu %zu\n", from[0], from[1],
          from[2], to[0], to[1], to[2], writer->vertex_count - 1, writer->vertex_count);
}

typedef struct {
  rg_output outline;
  rg_scene scene;
  rg_accel *accel;
} info_resources;

static rg_status describe(const info_settings *settings, operands files, info_resources *held) {
  if (settings->outline) TRY(rg_output_open(&held->outline, settings->outline));
  bool saved = is_lone_grove(files);
  if (saved) {
    TRY(load_structure(files, &settings->structure, &held->accel));
  } else {
    TRY(load_scene(files, false, &held->scene));
    TRY(build_structure(&held->scene, &settings->structure.build, &held->accel));
    report_skipped(held->accel);
  }
  if (held->outline.file != stdout)
    TRY(print_facts(settings->json, files, saved ? NULL : &held->scene, held->accel));
  if (!settings->outline) return RG_OK;
  TRY(rg_outline(held->accel, settings->outline_depth, write_edge,
                 &(outline_writer){.file = held->outline.file}));
  return rg_output_commit(&held->outline);
}

static rg_status run(void *settings, operands files) {
  info_resources held = {0};
  rg_status status = describe(settings, files, &held);
  rg_free(held.accel);
  rg_scene_free(&held.scene);
  rg_output_discard(&held.outline);
  return status;
}

#define AT(field) offsetof(info_settings, field)

static const option_entry options[] = {
    {"json", NULL, parse_flag, AT(json), .help = "Print the same as JSON"},
    {"outline", "FILE.obj", parse_text, AT(outline),
     .help = "Export the structure's boxes or cells as OBJ lines, in a group for each depth",
     .file = FILE_WRITTEN},
    {"outline-depth", "N", parse_unsigned, AT(outline_depth),
     "The deepest level to export; the root is 0 (default: 3)", 0, .max = INFINITY},
    {0}};

const command_entry info_command = {
    .name = "info",
    .summary = "Describe a scene and its structure",
    .usage = "SCENE... [OPTIONS]",
    .description = "Prints what a scene holds and its bounds, then the size, shape and cost of its "
                   "structure." SCENE_HELP,
    .examples = "raygrove info model.glb\n"
                "raygrove info model.ply --accel octree --outline cells.obj --outline-depth 4\n",
    .groups = (const option_group[]){{"Options", options, 0}, STRUCTURE_GROUPS(AT(structure)), {0}},
    .operand = "a SCENE",
    .settings_size = sizeof(info_settings),
    .defaults = &(const info_settings){.outline_depth = 3},
    .run = run};
