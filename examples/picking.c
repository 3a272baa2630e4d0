/* Picking: which object is under the mouse, and where?
 * usage: picking [COLUMN ROW], a pixel of an 800 x 600 window
 * cc picking.c $(pkg-config --cflags --libs raygrove) -lm */
#include <raygrove.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 800, HEIGHT = 600, PYRAMIDS = 5 };

static void check(rg_status status) {
  if (status == RG_OK) return;
  (void)fprintf(stderr, "%s\n", rg_error_message());
  exit(1);
}

/* One mesh, placed five times in a row and turned a little more each time. */
static rg_accel *build_scene(void) {
  const float vertices[] = {-1, 0, -1, 1, 0, -1, 1, 0, 1, -1, 0, 1, 0, 2, 0};
  const uint32_t indices[] = {0, 4, 1, 1, 4, 2, 2, 4, 3, 3, 4, 0, 0, 1, 2, 0, 2, 3};
  rg_mesh mesh = {.vertices = vertices, .vertex_count = 5, .indices = indices, .triangle_count = 6};
  rg_accel *pyramid, *scene;
  check(rg_build(&mesh, NULL, &pyramid));
  rg_instance instances[PYRAMIDS];
  for (int i = 0; i < PYRAMIDS; i++) {
    double c = cos(0.3 * i), s = sin(0.3 * i);
    instances[i] = (rg_instance){
        .accel = pyramid, .transform = {{c, 0, s, 3.0 * i - 6}, {0, 1, 0, 0}, {-s, 0, c, 0}}};
  }
  check(rg_build_instances(instances, PYRAMIDS, NULL, &scene));
  rg_free(pyramid); /* the scene keeps its share */
  return scene;
}

int main(int argc, char **argv) {
  float column = argc > 2 ? strtof(argv[1], NULL) : 550;
  float row = argc > 2 ? strtof(argv[2], NULL) : 310;
  rg_accel *scene = build_scene();

  /* A camera at (0, 1, 12) that looks along -z. The direction needs no normalising. */
  rg_ray ray = {.origin = {0, 1, 12},
                .direction = {column + 0.5f - WIDTH / 2.0f, HEIGHT / 2.0f - row - 0.5f, -HEIGHT},
                .tmax = INFINITY};
  rg_hit hit;
  check(rg_intersect(scene, &ray, &hit, 1, NULL));
  if (hit.primitive == RG_MISS) {
    puts("nothing is under the mouse");
  } else {
    rg_surface surface;
    check(rg_hit_surfaces(scene, &ray, &hit, &surface, 1, NULL));
    printf("pyramid %u, face %u, at (%.3f, %.3f, %.3f), normal (%.3f, %.3f, %.3f)\n", hit.instance,
           hit.primitive, surface.position[0], surface.position[1], surface.position[2],
           surface.normal[0], surface.normal[1], surface.normal[2]);
  }
  rg_free(scene);
  return 0;
}
