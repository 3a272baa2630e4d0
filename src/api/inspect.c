/* Looking inside a structure. */
#include "accel/item.h"
#include "accel/survey.h"
#include "kernels/kernels.h"

static rg_status check(const rg_accel *accel, bool has_output) {
  if (!accel) return rg_fail(RG_ERROR_ARGUMENT, "accel is null");
  return has_output ? RG_OK : rg_fail(RG_ERROR_ARGUMENT, "the place for the result is null");
}

rg_status rg_get_info(const rg_accel *accel, rg_info *info) {
  if (!accel || !info) return check(accel, info);
  *info = (rg_info){.method = accel->options.method,
                    .quality = accel->options.quality,
                    .geometry = accel->geometry,
                    .isa = accel->kernels->isa,
                    .primitives = accel->primitives,
                    .skipped = accel->skipped};
  for (int axis = 0; axis < 3; axis++) {
    double lo = accel->bounds.lo[axis], hi = accel->bounds.hi[axis];
    if (rgi_remainders_of(accel) && lo <= hi) {
      lo -= fabs(lo) * 0x1p-24;
      hi += fabs(hi) * 0x1p-24;
    }
    info->origin[axis] = accel->origin[axis];
    info->bounds.lo[axis] = accel->origin[axis] + lo;
    info->bounds.hi[axis] = accel->origin[axis] + hi;
  }
  return RG_OK;
}

static void run_survey(const rg_accel *accel, rgi_survey *survey) {
  memcpy(survey->shift, accel->origin, sizeof survey->shift);
  if (accel->primitives > accel->skipped) accel->structure->survey(accel, survey);
}

rg_status rg_get_statistics(const rg_accel *accel, rg_statistics *statistics) {
  if (!accel || !statistics) return check(accel, statistics);
  rgi_survey survey = {.max_depth = UINT32_MAX};
  run_survey(accel, &survey);
  *statistics = survey.statistics;
  double area = rgi_half_area(accel->bounds);
  statistics->sah_cost = area > 0 ? statistics->sah_cost / area : 0;
  return RG_OK;
}

rg_status rg_outline(const rg_accel *accel, unsigned max_depth,
                     void (*edge)(void *user, const double from[3], const double to[3],
                                  unsigned depth),
                     void *user) {
  if (!accel || !edge) return check(accel, edge);
  run_survey(accel, &(rgi_survey){.max_depth = max_depth, .edge = edge, .user = user});
  return RG_OK;
}

static rg_status check_copy(const rg_accel *accel, rg_geometry geometry, const void *output) {
  if (!accel || (accel->primitives && !output)) return check(accel, output);
  if (accel->geometry == geometry) return RG_OK;
  return rg_fail(RG_ERROR_ARGUMENT, "accel holds another kind of primitive");
}

rg_status rg_get_triangles(const rg_accel *accel, double *corners) {
  rg_status status = check_copy(accel, RG_GEOMETRY_TRIANGLES, corners);
  if (status != RG_OK || !accel || !corners) return status;
  for (size_t i = 0; accel->skipped && i < 9 * accel->primitives; i++) corners[i] = NAN;
  for (size_t offset = accel->clusters_begin; offset < accel->clusters_end;) {
    const rgi_cluster *cluster = rgi_cluster_at(accel, offset);
    for (unsigned lane = 0; lane < cluster->triangle_count; lane++) {
      double stored[3][3];
      rgi_whole_corners(accel, cluster, lane, rgi_xyz, stored);
      double *to = corners + 9 * (size_t)rgi_cluster_primitives(cluster)[lane];
      for (int i = 0; i < 9; i++) to[i] = stored[i / 3][i % 3] + accel->origin[i % 3];
    }
    offset += rgi_cluster_bytes(cluster);
  }
  return RG_OK;
}

rg_status rg_get_flipped(const rg_accel *accel, bool *flipped) {
  rg_status status = check_copy(accel, RG_GEOMETRY_TRIANGLES, flipped);
  if (status != RG_OK || !accel || !flipped) return status;
  for (uint32_t i = 0; i < accel->primitives; i++) flipped[i] = rgi_is_flipped(accel, i);
  return RG_OK;
}

rg_status rg_get_spheres(const rg_accel *accel, rg_sphere *spheres) {
  rg_status status = check_copy(accel, RG_GEOMETRY_SPHERES, spheres);
  if (status != RG_OK || !accel || !spheres) return status;
  for (size_t i = 0; i < accel->primitives; i++) {
    spheres[i] = ((const rg_sphere *)accel->items.data)[i];
    for (int axis = 0; axis < 3; axis++) spheres[i].center[axis] += accel->origin[axis];
  }
  return RG_OK;
}

rg_status rg_get_instances(const rg_accel *accel, rg_instance *instances) {
  rg_status status = check_copy(accel, RG_GEOMETRY_INSTANCES, instances);
  if (status != RG_OK || !accel || !instances) return status;
  for (uint32_t i = 0; i < accel->primitives; i++) instances[i] = rgi_instance_at(accel, i)->given;
  return RG_OK;
}
