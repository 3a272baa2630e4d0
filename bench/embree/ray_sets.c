#include "embree/ray_sets.h"

#include "support/allocator.h"
#include "support/timing.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
  const bench_scene *scene;
  const rg_accel *accel;
  rg_ray *rays;
  size_t count;
  float size;
  test_random random;
} ray_maker;

/* Near the middle between two random vertices, so that rays go where the detail is. */
static void point_among_geometry(ray_maker *maker, float point[3]) {
  const bench_scene *scene = maker->scene;
  float ends[2][3], offset[3], squared = 0;
  for (int end = 0; end < 2; end++) {
    size_t instance = random_below(&maker->random, scene->instance_count);
    scene_corner(scene, instance, random_below(&maker->random, scene->subject_triangles),
                 random_below(&maker->random, 3), ends[end]);
  }
  for (int axis = 0; axis < 3; axis++) squared += powf(ends[0][axis] - ends[1][axis], 2);
  random_point(&maker->random, 0.07f * sqrtf(squared) + 1e-3f * maker->size, offset);
  for (int axis = 0; axis < 3; axis++)
    point[axis] = (ends[0][axis] + ends[1][axis]) / 2 + offset[axis];
}

/* Replaces a ray by one along the normal, from just above its hit. The gap is wide enough for
 * Embree too. Returns false if there is no surface to leave. */
static bool leave_surface(const ray_maker *maker, rg_hit hit, rg_ray *ray) {
  if (hit.primitive == RG_MISS) return false;
  float corners[3][3];
  double sides[2][3], normal[3], squared = 0, facing = 0, magnitude = 0;
  for (size_t corner = 0; corner < 3; corner++)
    scene_corner(maker->scene, hit.instance, hit.primitive, corner, corners[corner]);
  for (int i = 0; i < 6; i++)
    sides[i / 3][i % 3] = (double)corners[1 + i / 3][i % 3] - corners[0][i % 3];
  for (int axis = 0; axis < 3; axis++) {
    int next = (axis + 1) % 3, last = (axis + 2) % 3;
    normal[axis] = sides[0][next] * sides[1][last] - sides[0][last] * sides[1][next];
    squared += normal[axis] * normal[axis];
    facing += normal[axis] * ray->direction[axis];
    magnitude = fmax(magnitude, fabsf(corners[0][axis]));
  }
  if (!(squared > 0)) return false;
  double gap = 3e-5 * maker->size + 5e-7 * magnitude;
  for (int axis = 0; axis < 3; axis++) {
    double outward = normal[axis] / copysign(sqrt(squared), -facing);
    ray->origin[axis] =
        (float)(corners[0][axis] + hit.u * sides[0][axis] + hit.v * sides[1][axis] + gap * outward);
    ray->direction[axis] = (float)outward;
  }
  return true;
}

/* Moves each ray to its hit. The hits are repeated in order to make up for the misses. */
static void advance(ray_maker *maker) {
  rg_hit *hits = NEW_ARRAY(rg_hit, maker->count);
  require_ok(rg_intersect(maker->accel, maker->rays, hits, maker->count, NULL));
  size_t kept = 0;
  for (size_t i = 0; i < maker->count; i++)
    if (leave_surface(maker, hits[i], maker->rays + i)) maker->rays[kept++] = maker->rays[i];
  /* A convex scene has no second bounce; its rays then start again where they were. */
  for (size_t i = kept; kept && i < maker->count; i++) maker->rays[i] = maker->rays[i - kept];
  free(hits);
}

static void scatter(ray_maker *maker) {
  for (rg_ray *ray = maker->rays; ray < maker->rays + maker->count; ray++) {
    float step[3];
    random_direction(&maker->random, step);
    for (int axis = 0; axis < 3; axis++) ray->direction[axis] += 0.999f * step[axis];
  }
}

static void aim(rg_ray *ray, const float target[3]) {
  *ray = ray_through(ray->origin, target);
  ray->tmax = 1;
}

rg_ray *make_ray_set(const bench_scene *scene, const rg_accel *accel, ray_kind kind, size_t side) {
  size_t count = side * side;
  rg_ray *rays = NEW_ARRAY(rg_ray, count);
  ray_maker maker = {scene, accel, rays, count, scene_size(scene), {kind}};
  test_camera camera = scene->camera;
  camera.parallel = kind == PARALLEL;
  camera_rays(rays, side, kind == CAMERA_SCANLINES || kind == PARALLEL ? side : 4, camera);

  if (kind == DIFFUSE || kind == SHADOW) {
    advance(&maker);
    scatter(&maker);
  }
  if (kind == DIFFUSE || kind == SHADOW || kind == TO_LIGHT) advance(&maker);
  if (kind == DIFFUSE) scatter(&maker);

  /* The lamp hangs ahead of the camera and to one side, where a room has space for it. */
  float point[3];
  for (int axis = 0; axis < 3; axis++)
    point[axis] = camera.eye[axis] + 0.2f * (camera.target[axis] - camera.eye[axis]) +
                  0.1f * (camera.target[(axis + 1) % 3] - camera.eye[(axis + 1) % 3]);
  for (rg_ray *ray = rays; ray < rays + count; ray++) {
    if (kind == SHADOW) point_among_geometry(&maker, point);
    if (kind == SHADOW || kind == TO_LIGHT) aim(ray, point);
    if (kind == RANDOM) {
      point_among_geometry(&maker, ray->origin);
      random_direction(&maker.random, ray->direction);
    }
  }
  return rays;
}
