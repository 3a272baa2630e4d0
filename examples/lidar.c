/* One sweep of a spinning 64-beam lidar, in map coordinates.
 * usage: lidar [SCENE.grove X Y Z] > points.xyz    (make the file with `raygrove build`)
 * cc lidar.c $(pkg-config --cflags --libs raygrove) -lm */
#include <raygrove.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { BEAMS = 64, STEPS = 1024, RAYS = BEAMS * STEPS, RANGE = 120 };

static const double degree = 3.14159265358979323846 / 180;

static void check(rg_status status) {
  if (status == RG_OK) return;
  (void)fprintf(stderr, "%s\n", rg_error_message());
  exit(1);
}

/* A street of 200 by 16 metres between walls 10 metres high. A float steps by half a metre
 * at these northings, so the vertices are doubles. */
static rg_accel *build_street(double east, double north) {
  double vertices[8][3];
  for (int i = 0; i < 8; i++) {
    vertices[i][0] = east + (i & 1 ? 100 : -100);
    vertices[i][1] = north + (i & 2 ? 8 : -8);
    vertices[i][2] = i & 4 ? 10 : 0;
  }
  const uint32_t indices[] = {0, 1, 3, 0, 3, 2, 0, 4, 5, 0, 5, 1, 2, 3, 7, 2, 7, 6};
  rg_mesh mesh = {
      .vertices_f64 = vertices[0], .vertex_count = 8, .indices = indices, .triangle_count = 6};
  rg_accel *street;
  check(rg_build(&mesh, NULL, &street));
  return street;
}

int main(int argc, char **argv) {
  double sensor[3] = {500000.25, 5400000.3, 1.8};
  rg_accel *scene;
  if (argc > 4) {
    for (int axis = 0; axis < 3; axis++) sensor[axis] = strtod(argv[2 + axis], NULL);
    check(rg_load(argv[1], &scene));
  } else {
    scene = build_street(sensor[0], sensor[1] + 3);
  }

  static rg_ray_f64 rays[RAYS];
  for (int step = 0; step < STEPS; step++)
    for (int beam = 0; beam < BEAMS; beam++) {
      double azimuth = 360 * degree * step / STEPS,
             tilt = (-25 + 40.0 * beam / (BEAMS - 1)) * degree;
      rays[step * BEAMS + beam] =
          (rg_ray_f64){.origin = {sensor[0], sensor[1], sensor[2]},
                       .direction = {cos(azimuth) * cos(tilt), sin(azimuth) * cos(tilt), sin(tilt)},
                       .tmax = RANGE};
    }
  static rg_hit hits[RAYS];
  static rg_surface surfaces[RAYS];
  check(rg_intersect_f64(scene, rays, hits, RAYS, NULL));
  check(rg_hit_surfaces_f64(scene, rays, hits, surfaces, RAYS, NULL));

  /* x, y, z, range, and the cosine of incidence as the strength of the return. */
  int returns = 0;
  for (int i = 0; i < RAYS; i++) {
    if (hits[i].primitive == RG_MISS) continue;
    const double *at = surfaces[i].position, *beam = rays[i].direction;
    const float *normal = surfaces[i].normal;
    printf("%.3f %.3f %.3f %.3f %.2f\n", at[0], at[1], at[2], hits[i].t,
           fabs(beam[0] * normal[0] + beam[1] * normal[1] + beam[2] * normal[2]));
    returns++;
  }
  (void)fprintf(stderr, "%d returns of %d pulses\n", returns, RAYS);
  rg_free(scene);
  return 0;
}
