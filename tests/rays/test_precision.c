/* The triangle test against the same geometry in long double. */
#include "rays/scenes.h"

#include <float.h>

typedef struct {
  long double x, y, z;
} wide;

static wide widen(const float v[3]) { return (wide){v[0], v[1], v[2]}; }
static wide plus(wide a, long double k, wide b) {
  return (wide){a.x + k * b.x, a.y + k * b.y, a.z + k * b.z};
}
static long double dot(wide a, wide b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static long double length(wide a) { return sqrtl(dot(a, a)); }
static wide cross(wide a, wide b) {
  return (wide){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static long double distance_to_segment(wide from, wide to) {
  wide side = plus(to, -1, from);
  long double along = dot(side, side) > 0 ? -dot(from, side) / dot(side, side) : 0;
  return length(plus(from, fminl(fmaxl(along, 0), 1), side));
}

/* Returns whether the ray was far enough from the outline for only one answer to be right. */
static bool check_hit(const float corners[9], rg_ray ray, rg_hit hit) {
  wide direction = widen(ray.direction), points[3], flat[3];
  long double reach = 0, size = 0, clearance = INFINITY, weights[3], area = 0;
  for (size_t i = 0; i < 3; i++) {
    points[i] = plus(widen(corners + 3 * i), -1, widen(ray.origin));
    flat[i] = plus(points[i], -dot(points[i], direction) / dot(direction, direction), direction);
    reach = fmaxl(reach, length(points[i]));
  }
  for (size_t i = 0; i < 3; i++) {
    size_t next = (i + 1) % 3, last = (i + 2) % 3;
    area += weights[i] = dot(cross(flat[next], flat[last]), direction) / length(direction);
    size = fmaxl(size, length(plus(points[i], -1, points[next])));
    clearance = fminl(clearance, distance_to_segment(flat[i], flat[next]));
  }
  /* What rounding the corners, relative to the ray's origin, can do. */
  long double slack = 4 * FLT_EPSILON * reach;
  if (clearance <= slack) return false;
  bool inside = fabsl(area) > clearance * clearance && weights[0] * area > 0 &&
                weights[1] * area > 0 && weights[2] * area > 0;
  assert_int_equal(hit.primitive, inside ? 0 : RG_MISS);
  if (!inside) return true;

  /* A sliver, or a triangle seen edge on, magnifies that error. */
  long double tolerance = slack * (1 + size * size / fabsl(area));
  wide exact = {0, 0, 0}, weighed = plus(exact, 1.0L - hit.u - hit.v, points[0]);
  for (size_t i = 0; i < 3; i++) exact = plus(exact, weights[i] / area, points[i]);
  weighed = plus(plus(weighed, hit.u, points[1]), hit.v, points[2]);
  assert_near((double)length(plus(exact, -hit.t, direction)), 0, (double)tolerance);
  assert_near((double)length(plus(exact, -1, weighed)), 0, (double)tolerance);
  assert_true(hit.u >= 0 && hit.v >= 0 && hit.u + hit.v <= 1 + 2 * FLT_EPSILON);
  return true;
}

/* Through the triangle's plane, near its outline or not, and at times almost in that plane. */
static rg_ray ray_near(const float corners[9], float scale, test_random *random) {
  float points[2][3], offset[3];
  for (int end = 0; end < 2; end++) {
    float u = ldexpf(random_between(random, -1, 1), -(int)random_below(random, 20));
    float v = random_between(random, -0.2f, 1.2f) * (end ? 1.0f : 8.0f);
    for (int axis = 0; axis < 3; axis++)
      points[end][axis] = corners[axis] + u * (corners[3 + axis] - corners[axis]) +
                          v * (corners[6 + axis] - corners[axis]);
  }
  random_point(random, ldexpf(scale, 6 - (int)random_below(random, 24)), offset);
  for (int axis = 0; axis < 3; axis++) points[0][axis] += offset[axis];
  rg_ray ray = ray_through(points[0], points[1]);
  ray.tmin = -INFINITY;
  return ray;
}

static void hits_are_right_to_within_rounding(void **state) {
  enum { TRIANGLES = 600, RAYS = 64 };
  test_random random = {1};
  size_t decided = 0, hit_count = 0;
  for (int trial = 0; trial < TRIANGLES; trial++) {
    float corners[9], scale = ldexpf(1, (int)random_below(&random, 81) - 40);
    float width = trial % 3 ? 1 : ldexpf(1, -(int)random_below(&random, 30));
    for (size_t i = 0; i < 9; i += 3) random_point(&random, scale, corners + i);
    for (int axis = 0; axis < 3; axis++)
      corners[6 + axis] = (corners[axis] + corners[3 + axis]) / 2 + width * corners[6 + axis];
    test_mesh mesh = {0};
    mesh_add_triangle(&mesh, corners);
    rg_accel *accel = build_variant(state, &mesh);
    rg_ray rays[RAYS];
    for (size_t i = 0; i < RAYS; i++) rays[i] = ray_near(corners, scale, &random);
    rg_hit *hits = new_hits(accel, rays, RAYS, NULL);
    for (size_t i = 0; i < RAYS; i++) {
      if (length(widen(rays[i].direction)) == 0 || !check_hit(corners, rays[i], hits[i])) continue;
      decided++;
      hit_count += hits[i].primitive != RG_MISS;
    }
    free(hits);
    rg_free(accel);
    mesh_free(&mesh);
  }
  assert_true(decided > TRIANGLES * RAYS / 8);
  assert_in_range(hit_count, decided / 10, decided - decided / 10);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(hits_are_right_to_within_rounding)};
  return run_for_each(METHOD(RG_BRUTE), tests);
}
