/* raygrove compare: every structure, or one option's values, on the same rays. */
#include "comparison.h"

#include "camera_options.h"
#include "commands.h"
#include "scene_input.h"

#include <stdlib.h>
#include <string.h>

#define METHOD(method) (1u << (method))
#define CELL_TREES (METHOD(RG_KDTREE) | METHOD(RG_BSP) | METHOD(RG_OCTREE))

enum { MAX_SWEEP_VALUES = 24, MAX_CONTENDERS = MAX_SWEEP_VALUES * RG_METHOD_COUNT };

/* The options that can be swept, the methods that have them, and the values tried by default. */
static const struct sweepable {
  const char *name;
  unsigned methods;
  const char *values;
} sweepables[] = {
    {"density", METHOD(RG_GRID), "0.01,0.03,0.1,0.3,1,3,9,27,81,243"},
    {"buckets", METHOD(RG_BVH_SAH), "2,3,4,6,8,12,16,32"},
    {"leaf-size", METHOD(RG_BVH_SAH) | METHOD(RG_BVH_MEDIAN) | CELL_TREES, "1,2,4,8,16"},
    {"tree-depth", CELL_TREES, "4,8,12,16,20"},
    {"candidates", METHOD(RG_BSP), "1,2,4,8,16,32"}};

typedef struct {
  const struct sweepable *option; /* null: no sweep */
  double values[MAX_SWEEP_VALUES];
  size_t count;
} sweep;

typedef struct {
  unsigned methods; /* a bit for each; 0: all */
  sweep sweep;
  bool json;
  const char *report;
  unsigned size[2];
  double seconds;
  camera_settings camera;
  structure_settings structure;
} compare_settings;

/* Sets the swept option as if it had been given on the command line. */
static rg_status apply_swept_value(contender *entry) {
  const option_entry *option = tuning_options;
  while (strcmp(option->name, entry->swept) != 0) option++;
  structure_settings changed = {.build = entry->options};
  char text[32];
  snprintf(text, sizeof text, "%.15g", entry->swept_value);
  TRY(option->parse(option, text, (char *)&changed + option->offset));
  entry->options = changed.build;
  return RG_OK;
}

/* Building nothing checks the options, so that a wrong one shows before any long work. */
static rg_status check_options(const rg_build_options *options) {
  rg_accel *empty;
  TRY(rg_build(&(rg_mesh){0}, options, &empty));
  rg_free(empty);
  return RG_OK;
}

static rg_status list_contenders(const compare_settings *settings, comparison *results) {
  const sweep *swept = &settings->sweep;
  unsigned methods = (settings->methods ? settings->methods : ~0u) &
                     (swept->option ? swept->option->methods : ~0u);
  if (!methods && swept->option)
    return rg_fail(RG_ERROR_ARGUMENT, "no method in --accel has the option %s",
                   swept->option->name);
  results->contenders = calloc(MAX_CONTENDERS, sizeof *results->contenders);
  if (!results->contenders) return out_of_memory();
  for (rg_method method = 0; method < RG_METHOD_COUNT; method++)
    for (size_t i = 0; methods & METHOD(method) && i < (swept->option ? swept->count : 1); i++) {
      contender *entry = &results->contenders[results->count++];
      entry->options = settings->structure.build;
      entry->options.method = method;
      if (swept->option) {
        entry->swept = swept->option->name;
        entry->swept_value = swept->values[i];
        TRY(apply_swept_value(entry));
      }
      TRY(check_options(&entry->options));
    }
  return RG_OK;
}

static rg_status prepare_workload(const compare_settings *settings, rg_scene *scene,
                                  comparison *results) {
  TRY(load_scene(results->files, true, scene));
  results->work =
      (workload){.scene = scene, .width = settings->size[0], .height = settings->size[1]};
  rg_camera_request request = camera_request(&settings->camera, scene);
  rg_box_f64 bounds = rg_scene_framing_bounds(scene);
  rg_scene_camera camera;
  TRY(rg_place_camera(&request, &bounds, (double)settings->size[0] / settings->size[1], &camera));
  move_to_origin(scene, &camera);
  return make_rays(&results->work, &camera, results->threads);
}

static rg_status measure_all(const compare_settings *settings, comparison *results) {
  progress_bar bar = progress_start("comparing");
  rg_status status = RG_OK;
  for (size_t i = 0; i < results->count && !status; i++) {
    contender *entry = &results->contenders[i];
    progress_update(&bar, (double)i / (double)results->count, contender_name(entry).text);
    status = measure(&results->work, settings->seconds, settings->report, entry);
  }
  progress_clear(&bar);
  return status;
}

static rg_status compare(const compare_settings *settings, rg_scene *scene, rg_output *report,
                         comparison *results) {
  TRY(list_contenders(settings, results));
  if (settings->report) TRY(rg_output_open(report, settings->report));
  TRY(prepare_workload(settings, scene, results));
  TRY(measure_all(settings, results));
  if (report->file != stdout) (settings->json ? print_json : print_table)(results);
  if (settings->report) {
    TRY(write_report(report->file, results));
    TRY(rg_output_commit(report));
  }
  for (size_t i = 0; i < results->count; i++)
    if (results->contenders[i].disagreements)
      return rg_fail(RG_ERROR_UNSUPPORTED,
                     "%s and bvh found different hits, which is a fault in raygrove",
                     contender_name(&results->contenders[i]).text);
  return RG_OK;
}

static rg_status run(void *context, operands files) {
  const compare_settings *settings = context;
  comparison results = {.files = files,
                        .threads = rg_thread_count(settings->structure.build.threads)};
  rg_scene scene = {0};
  rg_output report = {0};
  rg_status status = compare(settings, &scene, &report, &results);
  for (size_t i = 0; i < results.count; i++) free(results.contenders[i].heat.costs);
  free(results.contenders);
  free_workload(&results.work);
  rg_output_discard(&report);
  rg_scene_free(&scene);
  return status;
}

static rg_status parse_methods(const option_entry *option, const char *text, void *field) {
  const option_entry one_method = {.name = option->name, .value = METHOD_NAMES};
  for (const char *at = text;; at++) {
    char name[32];
    int length = (int)strcspn(at, ",");
    snprintf(name, sizeof name, "%.*s", length, at);
    rg_method method = RG_BVH;
    TRY(parse_choice(&one_method, name, &method));
    *(unsigned *)field |= METHOD(method);
    at += length;
    if (!*at) return RG_OK;
  }
}

static rg_status parse_sweep(const option_entry *option, const char *text, void *field) {
  sweep *swept = field;
  if (swept->option) return rg_fail(RG_ERROR_ARGUMENT, "--sweep takes one option at a time");
  size_t length = strcspn(text, "=");
  for (size_t i = 0; i < COUNT_OF(sweepables); i++)
    if (strlen(sweepables[i].name) == length && strncmp(text, sweepables[i].name, length) == 0)
      swept->option = &sweepables[i];
  if (!swept->option)
    return option_error(option, text, "density, buckets, leaf-size, tree-depth or candidates");
  swept->count = split_numbers(text[length] ? text + length + 1 : swept->option->values, ",",
                               swept->values, MAX_SWEEP_VALUES);
  return swept->count ? RG_OK : option_error(option, text, "up to 24 numbers after the =");
}

#define AT(field) offsetof(compare_settings, field)

static const option_entry options[] = {
    {"accel", "METHOD,...", parse_methods, AT(methods),
     .help =
         "Compare only these, of bvh, bvh-sah, bvh-median, kdtree, bsp, octree, grid and brute"},
    {"sweep", "OPTION[=VALUE,...]", parse_sweep, AT(sweep),
     .help = "Compare values of density, buckets, leaf-size, tree-depth or candidates, on the "
             "methods that have it"},
    {"json", NULL, parse_flag, AT(json), .help = "Print the same as JSON"},
    {"report", "FILE.html", parse_text, AT(report),
     .help = "Also write a page with the table, charts and heat maps", .file = FILE_WRITTEN},
    {"size", "WxH", parse_size, AT(size), "Camera rays, one a pixel (default: 512x384)", 1,
     .max = 4096},
    {"time", "SECONDS", parse_double, AT(seconds),
     "For each timing; a method that needs longer gets fewer rays (default: 0.3)", 0.001,
     .max = 3600},
    {0}};

const command_entry compare_command = {
    .name = "compare",
    .summary = "Build every structure for a scene, and measure them",
    .usage = "SCENE... [--json] [--report FILE.html] [OPTIONS]",
    .description =
        "Prints a row for each method: what its build takes, its shape, the work and speed of "
        "camera rays and of diffuse bounces from their hits, and whether it finds the same hits as "
        "bvh." SCENE_HELP,
    .examples = "raygrove compare builtin:stadium --report stadium.html\n"
                "raygrove compare model.ply --accel bvh,kdtree --threads 1 --json\n"
                "raygrove compare builtin:even --sweep density\n"
                "raygrove compare model.ply --sweep buckets=2,8,32\n",
    .groups = (const option_group[]){{"Options", options, 0},
                                     {"Camera", camera_options, AT(camera)},
                                     {"Structures", tuning_options, AT(structure)},
                                     {0}},
    .operand = "a SCENE",
    .settings_size = sizeof(compare_settings),
    .defaults = &(const compare_settings){.size = {512, 384}, .seconds = 0.3},
    .run = run};
