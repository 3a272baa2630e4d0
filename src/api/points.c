/* Point and region queries: argument checks, the shift to the structure's origin, and threads. */
#include "points/points.h"

#include "api/ranges.h"
#include "kernels/kernels.h"

enum { LEAST_POINTS_A_JOB = 512, LEAST_REGIONS_A_JOB = 128 };

static rg_status check_part(const rg_accel *accel, const rg_accel *top) {
  /* The top level's kernels read its parts' nodes and clusters. */
  if (accel->kernels != top->kernels)
    return rg_fail(RG_ERROR_UNSUPPORTED,
                   "point and region queries need one RAYGROVE_ISA for instances (%s) and their "
                   "structures (%s)",
                   top->kernels->isa, accel->kernels->isa);
  if (accel->geometry == RG_GEOMETRY_CUSTOM)
    return rg_fail(RG_ERROR_UNSUPPORTED, "custom primitives have no point or region queries");
  if (accel->options.method == RG_BVH || accel->options.method == RG_BRUTE) return RG_OK;
  return rg_fail(RG_ERROR_UNSUPPORTED,
                 "method %s has no point or region queries; build with method bvh",
                 rg_method_name(accel->options.method));
}

static rg_status run(const rg_accel *accel, bool has_arrays, size_t count, size_t least_a_job,
                     const rg_query_options *options, rgi_range_body *body, const void *query) {
  if (!accel) return rg_fail(RG_ERROR_ARGUMENT, "accel is null");
  rg_status status = check_part(accel, accel);
  for (size_t i = 0; status == RG_OK && i < rgi_part_count(accel); i++)
    status = check_part(rgi_part_at(accel, i), accel);
  if (status != RG_OK || !count) return status;
  if (!has_arrays) return rg_fail(RG_ERROR_ARGUMENT, "an array of queries or for results is null");
  if (accel->options.method == RG_BRUTE && accel->primitives > 4096) least_a_job = 16;
  return rgi_run_ranges(count, least_a_job, options, body, query, NULL);
}

/* One of the two inputs and one of the three outputs is set. */
typedef struct {
  const rg_accel *accel;
  const float *xyz;
  const double *precise;
  float radius;
  rg_nearest *nearest;
  bool *inside;
  float *distances;
} point_query;

static bool sign_distances(const rg_accel *accel, const vec3 *points, size_t count,
                           float *distances) {
  rg_nearest nearest[RGI_POINTS_AT_ONCE];
  bool inside[RGI_POINTS_AT_ONCE];
  if (!accel->kernels->points->find_inside(accel, points, count, inside)) return false;
  accel->kernels->points->find_nearest(accel, points, count, INFINITY, nearest);
  for (size_t i = 0; i < count; i++)
    distances[i] = nearest[i].distance * (float)(1 - 2 * inside[i]) + 0.0f; /* never -0 */
  return true;
}

static rg_status query_points(const void *context, size_t first, size_t end, size_t *culprit) {
  (void)culprit;
  const point_query *query = context;
  const rg_accel *accel = query->accel;
  for (; first < end; first += RGI_POINTS_AT_ONCE) {
    size_t count = RGI_MIN(end - first, RGI_POINTS_AT_ONCE);
    vec3 points[RGI_POINTS_AT_ONCE];
    for (size_t i = 0, at = 3 * first; i < count; i++, at += 3)
      points[i] = vec_sub(query->xyz ? vec_of_floats(query->xyz + at) : vec_of(query->precise + at),
                          vec_of(accel->origin));
    bool done = true;
    if (query->nearest)
      accel->kernels->points->find_nearest(accel, points, count, query->radius,
                                           query->nearest + first);
    else if (query->inside)
      done = accel->kernels->points->find_inside(accel, points, count, query->inside + first);
    else
      done = sign_distances(accel, points, count, query->distances + first);
    if (!done) return RG_ERROR_MEMORY;
  }
  return RG_OK;
}

static rg_status run_points(point_query query, size_t count, const rg_query_options *options) {
  if (!isgreaterequal(query.radius, 0))
    return rg_fail(RG_ERROR_ARGUMENT, "radius %g is not zero or more", query.radius);
  bool has_arrays =
      (query.xyz || query.precise) && (query.nearest || query.inside || query.distances);
  return run(query.accel, has_arrays, count, LEAST_POINTS_A_JOB, options, query_points, &query);
}

rg_status rg_closest_point(const rg_accel *accel, const float *xyz, float radius,
                           rg_nearest *nearest, size_t count, const rg_query_options *options) {
  return run_points((point_query){accel, .xyz = xyz, .radius = radius, .nearest = nearest}, count,
                    options);
}

rg_status rg_closest_point_f64(const rg_accel *accel, const double *xyz, float radius,
                               rg_nearest *nearest, size_t count, const rg_query_options *options) {
  return run_points((point_query){accel, .precise = xyz, .radius = radius, .nearest = nearest},
                    count, options);
}

rg_status rg_contains(const rg_accel *accel, const float *xyz, bool *inside, size_t count,
                      const rg_query_options *options) {
  return run_points((point_query){accel, .xyz = xyz, .inside = inside}, count, options);
}

rg_status rg_contains_f64(const rg_accel *accel, const double *xyz, bool *inside, size_t count,
                          const rg_query_options *options) {
  return run_points((point_query){accel, .precise = xyz, .inside = inside}, count, options);
}

rg_status rg_signed_distance(const rg_accel *accel, const float *xyz, float *distances,
                             size_t count, const rg_query_options *options) {
  return run_points((point_query){accel, .xyz = xyz, .distances = distances}, count, options);
}

rg_status rg_signed_distance_f64(const rg_accel *accel, const double *xyz, float *distances,
                                 size_t count, const rg_query_options *options) {
  return run_points((point_query){accel, .precise = xyz, .distances = distances}, count, options);
}

typedef struct {
  const rg_accel *accel;
  const rg_box_f64 *boxes;
  const rg_sphere *spheres; /* if there are no boxes */
  rg_primitive_id *found;
  uint32_t max_found, *counts;
} region_query;

/* A region with a NaN, or that is inside out, touches nothing. */
static void list_region(const region_query *query, size_t index, rgi_key_list *list) {
  const rg_accel *accel = query->accel;
  if (query->boxes) {
    rg_box_f64 box = query->boxes[index];
    for (int k = 0; k < 3; k++) {
      if (!(box.lo[k] <= box.hi[k])) return;
      box.lo[k] -= accel->origin[k];
      box.hi[k] -= accel->origin[k];
    }
    accel->kernels->points->list_in_box(accel, &box, list);
  } else {
    const rg_sphere *sphere = query->spheres + index;
    vec3 center = vec_sub(vec_of(sphere->center), vec_of(accel->origin));
    if (rgi_is_within_reach(center) && sphere->radius >= 0)
      accel->kernels->points->list_in_ball(accel, center, sphere->radius, list);
  }
}

static rg_status query_regions(const void *context, size_t first, size_t end, size_t *culprit) {
  (void)culprit;
  const region_query *query = context;
  rgi_key_list list = {.allocator = query->accel->options.allocator,
                       .counts_only = !query->max_found && !query->accel->repeats_primitives};
  for (size_t index = first; index < end && !list.out_of_memory; index++) {
    list.count = 0;
    list_region(query, index, &list);
    rgi_sort_keys(&list);
    query->counts[index] = (uint32_t)RGI_MIN(list.count, UINT32_MAX);
    for (size_t i = 0; i < query->max_found; i++) {
      uint64_t key = i < list.count ? ((const uint64_t *)list.block.data)[i] : UINT64_MAX;
      query->found[index * query->max_found + i] =
          (rg_primitive_id){(uint32_t)key, (uint32_t)(key >> 32)};
    }
  }
  rgi_release(list.allocator, &list.block);
  return list.out_of_memory ? RG_ERROR_MEMORY : RG_OK;
}

static rg_status run_regions(region_query query, size_t count, const rg_query_options *options) {
  bool has_arrays =
      (query.boxes || query.spheres) && query.counts && (query.found || !query.max_found);
  return run(query.accel, has_arrays, count, LEAST_REGIONS_A_JOB, options, query_regions, &query);
}

rg_status rg_overlap_boxes(const rg_accel *accel, const rg_box_f64 *boxes, rg_primitive_id *found,
                           uint32_t max_found, uint32_t *counts, size_t count,
                           const rg_query_options *options) {
  return run_regions((region_query){accel, boxes, NULL, found, max_found, counts}, count, options);
}

rg_status rg_overlap_spheres(const rg_accel *accel, const rg_sphere *spheres,
                             rg_primitive_id *found, uint32_t max_found, uint32_t *counts,
                             size_t count, const rg_query_options *options) {
  return run_regions((region_query){accel, NULL, spheres, found, max_found, counts}, count,
                     options);
}
