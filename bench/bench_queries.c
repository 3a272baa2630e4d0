/* Point and region queries, surfaces, refit and loading, on one thread.
 * usage: bench/run queries [SCENE...], with scenes as for the ray benchmark. */
#include "queries/queries.h"
#include "support/embree.h"
#include "support/scene_files.h"

#include <raygrove_scene.h>

#include <stdio.h>

int main(int argc, char **argv) {
  static const char *const defaults[] = {"scan", "room", "forest", "terrain"};
  const char *const *names = argc > 1 ? (const char *const *)argv + 1 : defaults;
  size_t count = argc > 1 ? (size_t)argc - 1 : sizeof defaults / sizeof *defaults;
  printf("raygrove %s (%s) against Embree %s\n", RG_VERSION, rg_isa_name(), RTC_VERSION_STRING);
  RTCDevice device = embree_device(1);
  bool agree = true;
  for (size_t i = 0; i < count; i++) {
    bench_scene scene;
    if (!generate_scene(&scene, names[i])) read_scene(&scene, names[i]);
    char title[256];
    (void)snprintf(title, sizeof title, "%s: %zu triangles", names[i], scene.mesh.triangle_count);
    print_heading(title, "Embree");
    agree &= race_closest_points(device, &scene.mesh);
    race_refit(device, &scene.mesh);
    race_loading(&scene.mesh);
    time_other_queries(&scene.mesh);
    free_scene(&scene);
  }
  rtcReleaseDevice(device);
  return agree ? 0 : 1;
}
