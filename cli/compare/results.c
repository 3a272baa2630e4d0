/* The results of a comparison as a table and as JSON. */
#include "comparison.h"

#include "base/compiler.h"
#include "quoting.h"
#include "scene_input.h"

#include <math.h>
#include <string.h>

const struct figure_column figure_columns[FIGURE_COUNT] = {
    [BUILD_SECONDS] = {"build_seconds", "build", "Build time"},
    [MEMORY_BYTES] = {"memory_bytes", "memory", "Memory, with the geometry"},
    [NODES] = {"nodes", "nodes", "Nodes or cells"},
    [DEPTH] = {"depth", "depth", "Depth of the deepest leaf"},
    [REFERENCES_A_TRIANGLE] = {"references_per_triangle", "refs/tri",
                               "Leaves that hold each triangle"},
    [SAH_COST] = {"sah_cost", "SAH cost", "Expected steps plus tests of a random line"},
    [STEPS_A_RAY] = {"steps_per_ray", "steps/ray", "Nodes or cells visited by each ray"},
    [TESTS_A_RAY] = {"tests_per_ray", "tests/ray", "Triangles tested by each ray"},
    [CAMERA_MRAYS] = {"camera_mrays_per_second", "camera", "Million camera rays a second"},
    [BOUNCE_MRAYS] = {"bounce_mrays_per_second", "bounce", "Million bounce rays a second"}};

short_text format_figure(const contender *entry, figure which) {
  double value = entry->figures[which];
  short_text result = {"-"};
  if (!isfinite(value)) return result;
  if (which == BUILD_SECONDS) return format_duration(value);
  if (which == MEMORY_BYTES) return format_bytes((size_t)value);
  if (which == NODES || which == DEPTH || value >= 100) return format_count((size_t)llround(value));
  int decimals = value >= 10 ? 1 : value >= 0.1 || value < 1e-9 ? 2 : 1 - (int)floor(log10(value));
  snprintf(result.text, sizeof result.text, "%.*f", decimals, value);
  return result;
}

short_text contender_name(const contender *entry) {
  short_text name;
  const char *method = rg_method_name(entry->options.method);
  if (entry->swept)
    snprintf(name.text, sizeof name.text, "%s %s=%g", method, entry->swept, entry->swept_value);
  else
    snprintf(name.text, sizeof name.text, "%s", method);
  return name;
}

short_text format_agreement(const contender *entry) {
  short_text result = {"yes"};
  if (entry->disagreements)
    snprintf(result.text, sizeof result.text, "NO: %zu", entry->disagreements);
  return result;
}

bool timed_on_fewer_rays(const workload *work, const contender *entry) {
  return !entry->failure[0] && (entry->rays_timed[CAMERA_RAYS] < work->sets[CAMERA_RAYS].count ||
                                entry->rays_timed[BOUNCE_RAYS] < work->sets[BOUNCE_RAYS].count);
}

void print_setup(FILE *file, const comparison *results) {
  const workload *work = &results->work;
  fprintf(file, "%s %s, %ux%u camera rays, %s bounce rays, %u thread%s, %s kernels",
          format_count(work->triangles).text, geometry_noun(RG_GEOMETRY_TRIANGLES, work->triangles),
          work->width, work->height, format_count(work->sets[BOUNCE_RAYS].count).text,
          results->threads, results->threads == 1 ? "" : "s", rg_isa_name());
}

void print_fewer_rays_note(FILE *file, const contender *entry) {
  fprintf(file, "* %s is timed on fewer rays: %s camera and %s bounce rays.",
          contender_name(entry).text, format_count(entry->rays_timed[CAMERA_RAYS]).text,
          format_count(entry->rays_timed[BOUNCE_RAYS]).text);
}

static int widest(int width, const char *text) { return RGI_MAX(width, (int)strlen(text)); }

void print_table(const comparison *results) {
  const contender *first = results->contenders, *end = first + results->count;
  int name_width = widest(0, "method"), widths[FIGURE_COUNT], line_width;
  for (const contender *entry = first; entry < end; entry++)
    name_width = widest(name_width, contender_name(entry).text);
  line_width = name_width;
  for (figure which = 0; which < FIGURE_COUNT; which++) {
    widths[which] = widest(0, figure_columns[which].heading);
    for (const contender *entry = first; entry < end; entry++)
      widths[which] = widest(widths[which], format_figure(entry, which).text);
    line_width += 2 + widths[which];
  }

  for (size_t i = 0; i < results->files.count; i++)
    printf("%s%s", i ? " " : "", results->files.names[i]);
  fputs(": ", stdout);
  print_setup(stdout, results);
  printf("\n%*s\n%-*s", line_width - widths[BOUNCE_MRAYS] / 2, "Mrays/s", name_width, "method");
  for (figure which = 0; which < FIGURE_COUNT; which++)
    printf("  %*s", widths[which], figure_columns[which].heading);
  puts("  agree");
  for (const contender *entry = first; entry < end; entry++) {
    printf("%-*s", name_width, contender_name(entry).text);
    for (figure which = 0; which < FIGURE_COUNT && !entry->failure[0]; which++)
      printf("  %*s", widths[which], format_figure(entry, which).text);
    printf("  %s%s\n", entry->failure[0] ? entry->failure : format_agreement(entry).text,
           timed_on_fewer_rays(&results->work, entry) ? " *" : "");
  }
  for (const contender *entry = first; entry < end; entry++)
    if (timed_on_fewer_rays(&results->work, entry)) {
      print_fewer_rays_note(stdout, entry);
      putchar('\n');
    }
}

static void print_json_row(const workload *work, const contender *entry) {
  printf("    {\"method\": \"%s\"", rg_method_name(entry->options.method));
  if (entry->swept)
    printf(", \"sweep\": \"%s\", \"value\": %.15g", entry->swept, entry->swept_value);
  if (entry->failure[0]) {
    fputs(", \"error\": ", stdout);
    print_json_string(stdout, entry->failure);
    return;
  }
  for (figure which = 0; which < FIGURE_COUNT; which++) {
    printf(", \"%s\": ", figure_columns[which].key);
    print_json_number(stdout, entry->figures[which]);
  }
  printf(", \"camera_rays_timed\": %zu, \"bounce_rays_timed\": %zu, \"fewer_rays\": %s, "
         "\"disagreements\": %zu, \"hits_agree\": %s",
         entry->rays_timed[CAMERA_RAYS], entry->rays_timed[BOUNCE_RAYS],
         timed_on_fewer_rays(work, entry) ? "true" : "false", entry->disagreements,
         entry->disagreements ? "false" : "true");
}

void print_json(const comparison *results) {
  const workload *work = &results->work;
  fputs("{\n  \"scene\": ", stdout);
  print_json_names(stdout, results->files);
  printf(",\n  \"triangles\": %zu,\n  \"camera_rays\": %zu,\n  \"bounce_rays\": %zu,\n"
         "  \"threads\": %u,\n  \"kernels\": \"%s\",\n  \"methods\": [\n",
         work->triangles, work->sets[CAMERA_RAYS].count, work->sets[BOUNCE_RAYS].count,
         results->threads, rg_isa_name());
  for (size_t i = 0; i < results->count; i++) {
    print_json_row(work, &results->contenders[i]);
    puts(i + 1 < results->count ? "}," : "}");
  }
  puts("  ]\n}");
}
