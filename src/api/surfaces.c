/* Surfaces at hits, and rays that leave them. */
#include "api/local_rays.h"
#include "api/ranges.h"
#include "base/float_mode.h"
#include "kernels/kernels.h"
#include "points/points.h"

enum { LEAST_HITS_A_JOB = 8192 };

typedef struct {
  const rg_accel *accel;
  const rg_ray *rays;
  const rg_ray_f64 *precise;
  const rg_hit *hits;
  rg_surface *surfaces;
} surface_query;

static rg_status find_range(const void *context, size_t first, size_t end, size_t *culprit) {
  const surface_query *query = context;
  bool converts = query->precise || rgi_has_own_origin(query->accel);
  for (; first < end; first += RGI_SURFACES_AT_ONCE) {
    size_t count = RGI_MIN(end - first, RGI_SURFACES_AT_ONCE);
    rg_ray local[RGI_SURFACES_AT_ONCE];
    rgi_ray_remainder remainders[RGI_SURFACES_AT_ONCE];
    rgi_batch batch = {.rays = query->precise ? NULL : query->rays + first, .count = count};
    if (converts)
      rgi_localize_rays(query->accel, &batch, query->precise ? query->precise + first : NULL,
                        (rgi_ray_room){local, remainders, NULL});
    rg_status status = query->accel->kernels->points->find_surfaces(
        query->accel, batch.rays, batch.remainders, query->hits + first, query->surfaces + first,
        count, culprit);
    if (status == RG_OK) continue;
    *culprit += first;
    return status;
  }
  return RG_OK;
}

static rg_status find_surfaces(surface_query query, size_t count, const rg_query_options *options) {
  if (!query.accel) return rg_fail(RG_ERROR_ARGUMENT, "accel is null");
  if (!count) return RG_OK;
  if (!(query.rays || query.precise) || !query.hits || !query.surfaces)
    return rg_fail(RG_ERROR_ARGUMENT, "rays, hits or surfaces is null");
  size_t culprit = 0;
  rg_status status = rgi_run_ranges(count, LEAST_HITS_A_JOB, options, find_range, &query, &culprit);
  if (status == RG_ERROR_UNSUPPORTED)
    return rg_fail(status, "hit %zu is on a custom primitive, whose surface is unknown", culprit);
  if (status == RG_ERROR_ARGUMENT)
    return rg_fail(status, "hit %zu names a primitive that accel does not hold", culprit);
  return status;
}

rg_status rg_hit_surfaces(const rg_accel *accel, const rg_ray *rays, const rg_hit *hits,
                          rg_surface *surfaces, size_t count, const rg_query_options *options) {
  return find_surfaces((surface_query){accel, rays, NULL, hits, surfaces}, count, options);
}

rg_status rg_hit_surfaces_f64(const rg_accel *accel, const rg_ray_f64 *rays, const rg_hit *hits,
                              rg_surface *surfaces, size_t count, const rg_query_options *options) {
  return find_surfaces((surface_query){accel, NULL, rays, hits, surfaces}, count, options);
}

/* `rounding` is the relative error with which the result will be stored. */
RGI_INLINE vec3 start_beside(const rg_surface *surface, vec3 direction, double rounding) {
  vec3 position = vec_of(surface->position), normal = vec_of_floats(surface->normal);
  double approach = vec_dot(direction, normal);
  /* The last term keeps the t of the surface behind from rounding to zero. */
  double height = surface->clearance + rounding * vec_dot(vec_abs(normal), vec_abs(position)) +
                  fabs(approach) * 0x1p-148;
  return vec_along(position, copysign(height, approach + 0.0), normal);
}

/* These two are not inlined, or their arithmetic could move across the change of mode. */
static RGI_NOINLINE void spawn(const rg_surface *surface, const float direction[3], rg_ray *ray) {
  vec3 start = start_beside(surface, vec_of_floats(direction), 0x1.01p-24);
  quad halves[2] = {{(float)start.x, (float)start.y, (float)start.z, 0},
                    {direction[0], direction[1], direction[2], INFINITY}};
  memcpy(ray, halves, sizeof halves);
}

static RGI_NOINLINE void spawn_precisely(const rg_surface *surface, const double direction[3],
                                         rg_ray_f64 *ray) {
  vec3 start = start_beside(surface, vec_of(direction), 0);
  *ray = (rg_ray_f64){
      {start.x, start.y, start.z}, 0, {direction[0], direction[1], direction[2]}, INFINITY};
}

rg_ray rg_spawn_ray(const rg_surface *surface, const float direction[3]) {
  rg_ray ray;
  rgi_float_mode callers = rgi_enter_standard_mode();
  spawn(surface, direction, &ray);
  rgi_restore_mode(callers);
  return ray;
}

rg_ray_f64 rg_spawn_ray_f64(const rg_surface *surface, const double direction[3]) {
  rg_ray_f64 ray;
  rgi_float_mode callers = rgi_enter_standard_mode();
  spawn_precisely(surface, direction, &ray);
  rgi_restore_mode(callers);
  return ray;
}
