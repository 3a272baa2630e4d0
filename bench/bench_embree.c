/* raygrove against Embree 4, on one thread, through both public APIs. */
#include "embree/rows.h"
#include "support/embree.h"
#include "support/scene_files.h"

#include <raygrove_scene.h>

#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: bench/run [SCENE...] [OPTION...]\n\n"
    "A scene is a mesh file, or one of: " GENERATED_SCENES ".\n"
    "scan:20e6 sets the number of triangles, instanced:500 that of instances.\n"
    "Embree gets its fastest mode, which is not watertight, and its best packet width for each\n"
    "row. A ratio above 1 puts raygrove ahead. The thread rows compare two threads with one.\n\n"
    "  --rows LIST      rows or groups from below, or all (basic)\n"
    "  --quality NAME   fast, default or high\n"
    "  --method NAME    bvh, kdtree, ...\n"
    "  --isa NAME       avx2 holds both libraries to AVX2\n"
    "  --side N         N * N rays in a set (512)\n"
    "  --rounds N       timed runs of each side (3)\n"
    "  --cameras FILE   lines of: file's name without extension, x,y,z, dx,dy,dz, degrees\n"
    "  --shuffle        random triangle order\n"
    "  --soup           no shared vertices\n"
    "  --rotate         no wall along an axis\n"
    "  --ground         on a plane 10,000 times the scene's size\n"
    "  --far            300 times its size from the origin\n";

/* In the order in which they are applied. */
static void (*const changes[])(bench_scene *scene) = {shuffle_scene, unshare_scene, rotate_scene,
                                                      add_huge_ground, move_far_away};
enum { CHANGES = sizeof changes / sizeof *changes };

static struct {
  rg_build_options options;
  const char *rows, *cameras;
  unsigned side, rounds;
  int changed[CHANGES];
} settings = {.options.threads = 1, .rows = "basic", .side = 512, .rounds = 3};

static _Noreturn void refuse(const char *what, const char *value) {
  (void)fprintf(stderr, "error: %s: %s\n", what, value);
  exit(2);
}

static unsigned parse_count(const char *text, unsigned least) {
  char *end;
  unsigned long value = strtoul(text, &end, 10);
  if (*end || value < least || value > 10000) refuse("not a number in range", text);
  return (unsigned)value;
}

static rg_method parse_method(const char *text) {
  for (rg_method method = 0; method < RG_METHOD_COUNT; method++)
    if (strcmp(text, rg_method_name(method)) == 0) return method;
  refuse("no such method", text);
}

static rg_quality parse_quality(const char *text) {
  if (strcmp(text, "fast") == 0) return RG_QUALITY_FAST;
  if (strcmp(text, "high") == 0) return RG_QUALITY_HIGH;
  if (strcmp(text, "default") != 0) refuse("no such quality", text);
  return RG_QUALITY_DEFAULT;
}

static void parse_options(int argc, char **argv) {
  const struct option options[] = {{"rows", required_argument, NULL, 'r'},
                                   {"quality", required_argument, NULL, 'q'},
                                   {"method", required_argument, NULL, 'm'},
                                   {"isa", required_argument, NULL, 'i'},
                                   {"side", required_argument, NULL, 's'},
                                   {"rounds", required_argument, NULL, 'n'},
                                   {"cameras", required_argument, NULL, 'c'},
                                   {"help", no_argument, NULL, 'h'},
                                   {"shuffle", no_argument, settings.changed, 1},
                                   {"soup", no_argument, settings.changed + 1, 1},
                                   {"rotate", no_argument, settings.changed + 2, 1},
                                   {"ground", no_argument, settings.changed + 3, 1},
                                   {"far", no_argument, settings.changed + 4, 1},
                                   {0}};
  for (int key; (key = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
    if (key == 'r') settings.rows = optarg;
    if (key == 'q') settings.options.quality = parse_quality(optarg);
    if (key == 'm') settings.options.method = parse_method(optarg);
    if (key == 'i') setenv("RAYGROVE_ISA", optarg, 1);
    if (key == 's') settings.side = parse_count(optarg, 64) / 4 * 4;
    if (key == 'n') settings.rounds = parse_count(optarg, 1);
    if (key == 'c') settings.cameras = optarg;
    if (key == 'h' || key == '?') {
      (void)fputs(usage, stdout);
      list_rows();
      exit(key == 'h' ? 0 : 2);
    }
  }
  if (!select_rows(settings.rows)) refuse("no such row", settings.rows);
}

/* Takes the camera from the line that names `path`, if there is one. */
static void look_up_camera(bench_scene *scene, const char *path) {
  const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
  size_t length = strcspn(name, ".");
  FILE *file = fopen(settings.cameras, "r");
  if (!file) refuse("cannot read", settings.cameras);
  for (char line[512]; fgets(line, sizeof line, file);) {
    if (strcspn(line, " \t") != length || strncmp(line, name, length) != 0) continue;
    float values[7];
    char *next = line + length;
    for (int i = 0; i < 7; i++) {
      char *start = next + strspn(next, ", \t");
      values[i] = strtof(start, &next);
      if (next == start) refuse("a camera needs seven numbers", line);
    }
    float reach = 0.3f * scene_size(scene) / hypotf(hypotf(values[3], values[4]), values[5]);
    for (int axis = 0; axis < 3; axis++) {
      scene->camera.eye[axis] = values[axis];
      scene->camera.target[axis] = values[axis] + reach * values[3 + axis];
    }
    scene->camera.spread = tanf(values[6] * (float)M_PI / 360);
  }
  (void)fclose(file);
}

/* Returns whether the two libraries agree. */
static bool measure_scene(RTCDevice device, const char *name) {
  bench_scene scene;
  if (!generate_scene(&scene, name)) {
    read_scene(&scene, name);
    if (settings.cameras) look_up_camera(&scene, name);
  }
  for (size_t i = 0; i < CHANGES; i++) {
    if (!settings.changed[i]) continue;
    if (scene.instances) refuse("a scene with instances cannot be changed", name);
    changes[i](&scene);
  }
  char title[256];
  (void)snprintf(title, sizeof title,
                 scene.instances ? "%s: %zu triangles, %zu instances" : "%s: %zu triangles", name,
                 scene.mesh.triangle_count, scene.instance_count);
  print_heading(title, "Embree");

  contest match = {&scene, settings.options, settings.rounds, .device = device};
  run_rows(&match, settings.side);
  end_contest(&match);
  free_scene(&scene);
  /* Rays that graze an edge may differ. More than this is a fault on one side. */
  bool agree = match.disagreements * 5000 <= match.checked_rays;
  if (match.checked_rays)
    printf("  %zu of %zu rays differ%s\n", match.disagreements, match.checked_rays,
           agree ? "" : ": TOO MANY");
  return agree;
}

int main(int argc, char **argv) {
  static const char *const defaults[] = {"scan", "room", "forest", "terrain"};
  parse_options(argc, argv);
  const char *const *names = optind < argc ? (const char *const *)argv + optind : defaults;
  size_t count = optind < argc ? (size_t)(argc - optind) : sizeof defaults / sizeof *defaults;

  printf("raygrove %s (%s) against Embree %s\n", RG_VERSION, rg_isa_name(), RTC_VERSION_STRING);
  RTCDevice device = embree_device(1);
  bool agree = true;
  for (size_t i = 0; i < count; i++) agree &= measure_scene(device, names[i]);
  if (count > 1) print_means();
  rtcReleaseDevice(device);
  return agree ? 0 : 1;
}
