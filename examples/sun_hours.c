/* Hours of direct sun on a hilly terrain, at 47 degrees north on the shortest day.
 * usage: sun_hours > hours.pgm    (north is up; a grey level is a sixth of an hour)
 * cc sun_hours.c $(pkg-config --cflags --libs raygrove) -lm */
#include <raygrove.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 200, SITES = CELLS * CELLS, POSTS = CELLS + 1, STEPS_AN_HOUR = 6 };

static const double degree = 3.14159265358979323846 / 180;
static const float spacing = 10; /* metres */

static void check(rg_status status) {
  if (status == RG_OK) return;
  (void)fprintf(stderr, "%s\n", rg_error_message());
  exit(1);
}

/* x is east, y north and z up. */
static rg_accel *build_terrain(void) {
  static float vertices[3 * POSTS * POSTS];
  static uint32_t indices[6 * SITES];
  float *vertex = vertices;
  uint32_t *index = indices;
  for (uint32_t row = 0; row < POSTS; row++)
    for (uint32_t column = 0; column < POSTS; column++) {
      float x = spacing * (float)column, y = spacing * (float)row;
      *vertex++ = x;
      *vertex++ = y;
      *vertex++ = 70 * sinf(x / 210) * cosf(y / 170) + 15 * sinf((x + 2 * y) / 130);
      uint32_t first = row * POSTS + column;
      const uint32_t steps[] = {0, 1, POSTS + 1, 0, POSTS + 1, POSTS};
      for (int i = 0; i < 6 && row < CELLS && column < CELLS; i++) *index++ = first + steps[i];
    }
  rg_mesh mesh = {.vertices = vertices,
                  .vertex_count = (size_t)POSTS * POSTS,
                  .indices = indices,
                  .triangle_count = (size_t)2 * SITES};
  rg_accel *terrain;
  check(rg_build(&mesh, NULL, &terrain));
  return terrain;
}

int main(void) {
  static rg_ray rays[SITES];
  static rg_hit hits[SITES];
  static rg_surface ground[SITES];
  static bool shaded[SITES];
  static int sunny_steps[SITES];
  rg_accel *terrain = build_terrain();

  /* Find the ground in the middle of each cell. */
  for (int row = 0; row < CELLS; row++)
    for (int column = 0; column < CELLS; column++)
      rays[row * CELLS + column] = (rg_ray){
          .origin = {spacing * ((float)column + 0.5f), spacing * (CELLS - 0.5f - (float)row), 1000},
          .direction = {0, 0, -1},
          .tmax = INFINITY};
  check(rg_intersect(terrain, rays, hits, SITES, NULL));
  check(rg_hit_surfaces(terrain, rays, hits, ground, SITES, NULL));

  const double latitude = 47 * degree, declination = -23.44 * degree;
  for (int step = 0; step < 24 * STEPS_AN_HOUR; step++) {
    double from_noon = ((step + 0.5) / STEPS_AN_HOUR - 12) * 15 * degree;
    double outward = cos(declination) * cos(from_noon), polar = sin(declination);
    const float sun[3] = {(float)(-cos(declination) * sin(from_noon)),
                          (float)(cos(latitude) * polar - sin(latitude) * outward),
                          (float)(sin(latitude) * polar + cos(latitude) * outward)};
    if (sun[2] <= 0) continue;
    for (int i = 0; i < SITES; i++) rays[i] = rg_spawn_ray(ground + i, sun);
    check(rg_occluded(terrain, rays, shaded, SITES, NULL));
    for (int i = 0; i < SITES; i++) {
      const float *normal = ground[i].normal;
      bool faces_sun = normal[0] * sun[0] + normal[1] * sun[1] + normal[2] * sun[2] > 0;
      sunny_steps[i] += faces_sun && !shaded[i];
    }
  }

  double total = 0;
  printf("P2\n%d %d\n%d\n", CELLS, CELLS, 9 * STEPS_AN_HOUR);
  for (int i = 0; i < SITES; i++) {
    printf("%d\n", sunny_steps[i]);
    total += sunny_steps[i];
  }
  (void)fprintf(stderr, "%.2f hours of sun on average\n", total / SITES / STEPS_AN_HOUR);
  rg_free(terrain);
  return 0;
}
