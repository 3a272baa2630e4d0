#include "reference.h"

#include "support/allocator.h"
#include "support/rays.h"

#include <math.h>
#include <string.h>

typedef long double real;

static real dot(const real a[3], const real b[3]) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static real triple(const real a[3], const real b[3], const real c[3]) {
  real sum = 0;
  for (int k = 0; k < 3; k++)
    sum += a[k] * (b[(k + 1) % 3] * c[(k + 2) % 3] - b[(k + 2) % 3] * c[(k + 1) % 3]);
  return sum;
}

static void relative_corners(const test_mesh *mesh, size_t triangle, const float point[3],
                             real corners[3][3]) {
  for (size_t i = 0; i < 9; i++)
    corners[i / 3][i % 3] = (real)mesh_corner(mesh, triangle, i / 3)[i % 3] - point[i % 3];
}

double reference_distance(const test_mesh *mesh, size_t triangle, const float point[3]) {
  real corners[3][3], edges[3][3], normal[3], least = INFINITY;
  relative_corners(mesh, triangle, point, corners);
  for (int i = 0; i < 9; i++)
    edges[i / 3][i % 3] = corners[(i / 3 + 1) % 3][i % 3] - corners[i / 3][i % 3];
  for (int k = 0; k < 3; k++)
    normal[k] = triple((real[]){k == 0, k == 1, k == 2}, edges[0], edges[1]);
  bool above = true;
  for (int i = 0; i < 3; i++) {
    real along = -dot(corners[i], edges[i]) / dot(edges[i], edges[i]), foot[3];
    along = along > 1 ? 1 : along > 0 ? along : 0;
    for (int k = 0; k < 3; k++) foot[k] = corners[i][k] + along * edges[i][k];
    if (dot(foot, foot) < least) least = dot(foot, foot);
    above &= triple(normal, corners[i], edges[i]) > 0;
  }
  return (double)(above ? fabsl(dot(normal, corners[0])) / sqrtl(dot(normal, normal))
                        : sqrtl(least));
}

double reference_mesh_distance(const test_mesh *mesh, const float point[3]) {
  double least = INFINITY;
  for (size_t i = 0; i < mesh->triangle_count; i++)
    least = fmin(least, reference_distance(mesh, i, point));
  return least;
}

double reference_winding(const test_mesh *mesh, const float point[3]) {
  double sum = 0;
  for (size_t triangle = 0; triangle < mesh->triangle_count; triangle++) {
    real corners[3][3], run = 1;
    relative_corners(mesh, triangle, point, corners);
    for (int i = 0; i < 3; i++) {
      real inverse = 1 / sqrtl(dot(corners[i], corners[i]));
      for (int k = 0; k < 3; k++) corners[i][k] *= inverse;
    }
    for (int i = 0; i < 3; i++) run += dot(corners[i], corners[(i + 1) % 3]);
    sum += atan2((double)triple(corners[0], corners[1], corners[2]), (double)run);
  }
  return sum / (2 * M_PI);
}

bool reference_touches(const test_mesh *mesh, size_t triangle, const rg_box_f64 *box,
                       double margin) {
  real polygon[16][3], clipped[16][3];
  int count = 3;
  relative_corners(mesh, triangle, (float[3]){0}, polygon);
  for (int side = 0; side < 6 && count; side++) {
    int axis = side / 2, kept = 0;
    real sign = side % 2 ? 1 : -1, plane = (side % 2 ? box->hi : box->lo)[axis] + sign * margin;
    for (int i = 0; i < count; i++) {
      const real *from = polygon[i], *to = polygon[(i + 1) % count];
      real start = sign * (from[axis] - plane), end = sign * (to[axis] - plane);
      if (start <= 0) memcpy(clipped[kept++], from, sizeof *clipped);
      if ((start <= 0) == (end <= 0)) continue;
      for (int k = 0; k < 3; k++)
        clipped[kept][k] = from[k] + start / (start - end) * (to[k] - from[k]);
      kept++;
    }
    memcpy(polygon, clipped, (size_t)kept * sizeof *clipped);
    count = kept;
  }
  return count > 0;
}

float *mixed_points(const test_mesh *mesh, size_t count, test_random *random) {
  float *points = NEW_ARRAY(float, 3 * count);
  rg_box bounds = mesh_bounds(mesh);
  for (size_t i = 0; i < count; i++) {
    float *point = points + 3 * i, anywhere[3];
    random_in_box(random, bounds, i % 16 == 15 ? 100 : 0.05f, anywhere);
    memcpy(point, anywhere, sizeof anywhere);
    if (i % 4 > 1 || !mesh->triangle_count) continue;
    random_on_seam(random, mesh, point);
    float share = i % 8 ? ldexpf(1, -4 - (int)random_below(random, 20)) : 0;
    for (int k = 0; k < 3; k++) point[k] += share * (anywhere[k] - point[k]);
    /* Straight below a seam, where the ray of an inside test meets it. */
    if (i % 8 == 1) {
      random_on_seam(random, mesh, point);
      point[2] = anywhere[2];
    }
  }
  return points;
}
