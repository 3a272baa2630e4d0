/* The rays of a comparison. */
#include "comparison.h"

#include "scene_input.h"

#include <math.h>
#include <stdlib.h>

void move_to_origin(rg_scene *scene, rg_scene_camera *camera) {
  const double far = 16; /* times the scene's size */
  rg_box_f64 bounds = rg_scene_bounds(scene);
  double size = 0;
  for (int axis = 0; axis < 3; axis++) size = fmax(size, bounds.hi[axis] - bounds.lo[axis]);
  for (int axis = 0; axis < 3; axis++) {
    double centre = (bounds.lo[axis] + bounds.hi[axis]) / 2;
    if (!(fabs(centre) > far * size)) continue;
    camera->position[axis] -= centre;
    for (size_t i = 0; i < scene->instance_count; i++)
      scene->instances[i].transform[axis][3] -= centre;
    for (size_t i = 0; i < scene->sphere_count; i++) scene->spheres[i].shape.center[axis] -= centre;
  }
}

static rg_status make_camera_rays(workload *work, const rg_scene_camera *camera) {
  ray_set *set = &work->sets[CAMERA_RAYS];
  set->count = (size_t)work->width * work->height;
  rg_ray_f64 *exact = malloc(set->count * sizeof *exact);
  rg_status status =
      exact ? rg_camera_rays(camera, work->width, work->height, exact) : out_of_memory();
  for (size_t i = 0; !status && i < set->count; i++) {
    set->rays[i] = (rg_ray){.tmin = (float)exact[i].tmin, .tmax = (float)exact[i].tmax};
    for (int axis = 0; axis < 3; axis++) {
      set->rays[i].origin[axis] = (float)exact[i].origin[axis];
      set->rays[i].direction[axis] = (float)exact[i].direction[axis];
    }
  }
  free(exact);
  return status;
}

/* The normal plus a uniform unit vector is distributed by the cosine. */
static rg_ray bounce(const rg_ray *incoming, const rg_surface *surface, unsigned short random[3]) {
  double z = 2 * erand48(random) - 1, angle = 2 * M_PI * erand48(random), radius = sqrt(1 - z * z);
  float direction[3] = {(float)(radius * cos(angle)), (float)(radius * sin(angle)), (float)z};
  float facing = 0;
  for (int axis = 0; axis < 3; axis++) facing -= surface->normal[axis] * incoming->direction[axis];
  for (int axis = 0; axis < 3; axis++)
    direction[axis] += copysignf(1, facing) * surface->normal[axis];
  return rg_spawn_ray(surface, direction);
}

static rg_status make_bounce_rays(workload *work, const rg_accel *accel,
                                  const rg_query_options *options) {
  const ray_set *camera = &work->sets[CAMERA_RAYS];
  ray_set *set = &work->sets[BOUNCE_RAYS];
  rg_surface *surfaces = malloc(camera->count * sizeof *surfaces);
  rg_status status = surfaces ? rg_hit_surfaces(accel, camera->rays, camera->expected, surfaces,
                                                camera->count, options)
                              : out_of_memory();
  unsigned short random[3] = {1, 2, 3};
  for (size_t i = 0; !status && i < camera->count; i++)
    if (camera->expected[i].primitive != RG_MISS)
      set->rays[set->count++] = bounce(&camera->rays[i], &surfaces[i], random);
  free(surfaces);
  return status;
}

static rg_status fill_sets(workload *work, const rg_scene_camera *camera, const rg_accel *accel,
                           unsigned threads) {
  const rg_query_options options = {.threads = threads};
  for (ray_kind kind = 0; kind < RAY_KINDS; kind++) {
    ray_set *set = &work->sets[kind];
    set->rays = malloc((size_t)work->width * work->height * sizeof *set->rays);
    set->expected = malloc((size_t)work->width * work->height * sizeof *set->expected);
    if (!set->rays || !set->expected) return out_of_memory();
    TRY(kind == CAMERA_RAYS ? make_camera_rays(work, camera)
                            : make_bounce_rays(work, accel, &options));
    TRY(rg_intersect(accel, set->rays, set->expected, set->count, &options));
  }
  return RG_OK;
}

rg_status make_rays(workload *work, const rg_scene_camera *camera, unsigned threads) {
  rg_scene_accel reference;
  TRY(rg_scene_build(work->scene, RG_LAYOUT_FLAT, &(rg_build_options){.threads = threads},
                     &reference));
  report_skipped(reference.accel);
  work->triangles = rg_scene_triangle_count(work->scene);
  rg_status status = fill_sets(work, camera, reference.accel, threads);
  rg_scene_accel_free(&reference);
  return status;
}

void free_workload(workload *work) {
  for (ray_kind kind = 0; kind < RAY_KINDS; kind++) {
    free(work->sets[kind].rays);
    free(work->sets[kind].expected);
  }
}
