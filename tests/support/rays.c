#include "support/rays.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

rg_ray make_ray(float x, float y, float z, float dx, float dy, float dz) {
  return (rg_ray){{x, y, z}, 0, {dx, dy, dz}, INFINITY};
}

rg_ray ray_through(const float from[3], const float to[3]) {
  return make_ray(from[0], from[1], from[2], to[0] - from[0], to[1] - from[1], to[2] - from[2]);
}

void random_in_box(test_random *random, rg_box box, float margin, float point[3]) {
  float longest = 0;
  for (int axis = 0; axis < 3; axis++) longest = fmaxf(longest, box.hi[axis] - box.lo[axis]);
  for (int axis = 0; axis < 3; axis++)
    point[axis] =
        random_between(random, box.lo[axis] - margin * longest, box.hi[axis] + margin * longest);
}

void random_on_seam(test_random *random, const test_mesh *mesh, float point[3]) {
  size_t triangle = random_below(random, mesh->triangle_count), corner = random_below(random, 3);
  const float *from = mesh_corner(mesh, triangle, corner);
  const float *to = mesh_corner(mesh, triangle, (corner + 1) % 3);
  uint32_t kind = random_below(random, 4);
  float along = kind == 0 ? random_between(random, 0, 1) : kind == 1 ? 0.5f : 0;
  for (int axis = 0; axis < 3; axis++) point[axis] = from[axis] + along * (to[axis] - from[axis]);
}

static rg_ray mixed_ray(const test_mesh *mesh, rg_box bounds, test_random *random) {
  enum { AIMLESS, AT_FACE, AT_SEAM, ALONG_AXIS, FROM_SEAM, KINDS };
  float from[3], to[3];
  random_in_box(random, bounds, 0.5f, from);
  random_in_box(random, bounds, 0.01f, to);
  uint32_t kind = mesh->triangle_count ? random_below(random, KINDS) : AIMLESS;
  if (kind == AT_FACE) {
    size_t triangle = random_below(random, mesh->triangle_count);
    for (int axis = 0; axis < 3; axis++)
      to[axis] = 0.5f * mesh_corner(mesh, triangle, 0)[axis] +
                 0.3f * mesh_corner(mesh, triangle, 1)[axis] +
                 0.2f * mesh_corner(mesh, triangle, 2)[axis];
  } else if (kind != AIMLESS) {
    random_on_seam(random, mesh, to);
  }
  if (kind == ALONG_AXIS) {
    uint32_t axis = random_below(random, 3);
    from[axis] = to[axis];
    if (random_below(random, 2)) from[(axis + 1) % 3] = to[(axis + 1) % 3];
  }
  if (kind == FROM_SEAM) random_on_seam(random, mesh, from);
  return ray_through(from, to);
}

void mixed_rays(rg_ray *rays, size_t count, const test_mesh *mesh, test_random *random) {
  rg_box bounds = mesh_bounds(mesh);
  for (size_t i = 0; i < count; i++) {
    rays[i] = mixed_ray(mesh, bounds, random);
    /* Limits of exactly 1 fall on the point that a ray is aimed at. */
    uint32_t range = random_below(random, 16);
    if (range == 0) rays[i].tmax = 1;
    if (range == 1) rays[i].tmin = 1;
    if (range == 2) rays[i].tmin = -INFINITY;
    if (range == 3) {
      rays[i].tmin = random_between(random, -1, 1);
      rays[i].tmax = rays[i].tmin + random_between(random, 0, 1);
    }
  }
}

static double normalize(double vector[3]) {
  double length = sqrt(vector[0] * vector[0] + vector[1] * vector[1] + vector[2] * vector[2]);
  for (int axis = 0; axis < 3; axis++) vector[axis] /= length;
  return length;
}

void camera_rays(rg_ray *rays, size_t side, size_t tile, test_camera camera) {
  double ahead[3], up[3];
  for (int axis = 0; axis < 3; axis++) ahead[axis] = (double)camera.target[axis] - camera.eye[axis];
  double distance = normalize(ahead);
  double right[3] = {ahead[0] == 0 && ahead[2] == 0 ? 1 : -ahead[2], 0, ahead[0]};
  normalize(right);
  for (int axis = 0; axis < 3; axis++)
    up[axis] = right[(axis + 1) % 3] * ahead[(axis + 2) % 3] -
               right[(axis + 2) % 3] * ahead[(axis + 1) % 3];

  for (size_t i = 0; i < side * side; i++) {
    size_t block = i / (tile * tile), blocks = side / tile;
    size_t column = block % blocks * tile + i % tile, row = block / blocks * tile + i / tile % tile;
    double x = camera.spread * ((double)(2 * column + 1) / (double)side - 1);
    double y = camera.spread * (1 - (double)(2 * row + 1) / (double)side);
    rays[i] = (rg_ray){.tmax = INFINITY};
    for (int axis = 0; axis < 3; axis++) {
      double across = x * right[axis] + y * up[axis];
      rays[i].origin[axis] = (float)(camera.eye[axis] + (camera.parallel ? distance * across : 0));
      rays[i].direction[axis] = (float)(ahead[axis] + (camera.parallel ? 0 : across));
    }
  }
}

bool same_hits(const rg_hit *a, const rg_hit *b, size_t count) {
  return memcmp((const char *)a, (const char *)b, count * sizeof *a) == 0;
}

static void print_hit(const char *label, rg_hit hit) {
  (void)fprintf(stderr, "%s: t %.9g (%a), u %a, v %a, primitive %d, instance %d\n", label, hit.t,
                hit.t, hit.u, hit.v, (int)hit.primitive, (int)hit.instance);
}

void print_ray(const rg_ray *rays, size_t index) {
  const rg_ray *ray = rays + index;
  (void)fprintf(stderr, "ray %zu: {{%a, %a, %a}, %a, {%a, %a, %a}, %a}\n", index, ray->origin[0],
                ray->origin[1], ray->origin[2], ray->tmin, ray->direction[0], ray->direction[1],
                ray->direction[2], ray->tmax);
}

void print_difference(const rg_ray *rays, size_t index, rg_hit actual, rg_hit expected) {
  print_ray(rays, index);
  print_hit("  actual", actual);
  print_hit("expected", expected);
}
