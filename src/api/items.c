/* Building structures of spheres and of custom primitives. */
#include "api/items.h"

#include "api/handle.h"
#include "base/float_mode.h"
#include "base/origin.h"

rg_status rgi_build_sphere_tree(rg_accel *accel, const rg_build_options *options) {
  size_t count = accel->primitives;
  rgi_block bounds;
  rg_status status = rgi_allocate(accel->options.allocator, count * sizeof(rg_box), &bounds);
  if (status != RG_OK) return status;
  const rg_sphere *spheres = accel->items.data;
  rg_box *boxes = bounds.data;
  for (size_t i = 0; i < count; i++) {
    /* A box of NaN has the sphere skipped. */
    double radius = spheres[i].radius >= 0 ? spheres[i].radius : NAN;
    for (int axis = 0; axis < 3; axis++) {
      boxes[i].lo[axis] = rgi_round_down(spheres[i].center[axis] - radius);
      boxes[i].hi[axis] = rgi_round_up(spheres[i].center[axis] + radius);
    }
  }
  status = rgi_build_tree(accel, &(rgi_source){.count = (uint32_t)count, .boxes = boxes}, options);
  rgi_release(accel->options.allocator, &bounds);
  return status;
}

static rg_status build_spheres(rg_accel *accel, const rg_sphere *given,
                               const rg_build_options *options) {
  size_t count = accel->primitives;
  rg_status status = rgi_allocate(accel->options.allocator, count * sizeof *given, &accel->items);
  if (status != RG_OK) return status;
  rgi_choose_origin(&(rgi_point_set){given, count, .stride = sizeof *given}, accel->origin);
  rg_sphere *spheres = accel->items.data;
  for (size_t i = 0; i < count; i++) {
    spheres[i] = given[i];
    for (int axis = 0; axis < 3; axis++) spheres[i].center[axis] -= accel->origin[axis];
  }
  return rgi_build_sphere_tree(accel, options);
}

rg_status rg_build_spheres(const rg_sphere *spheres, size_t count, const rg_build_options *options,
                           rg_accel **accel) {
  if (!accel) return rg_fail(RG_ERROR_ARGUMENT, "accel is null");
  *accel = NULL;
  if (count && !spheres) return rg_fail(RG_ERROR_ARGUMENT, "spheres is null");
  rg_accel *built;
  rgi_float_mode callers = rgi_enter_standard_mode();
  rg_status status = rgi_create_accel(options, RG_GEOMETRY_SPHERES, count, &built);
  if (status == RG_OK) status = build_spheres(built, spheres, options);
  rgi_restore_mode(callers);
  return rgi_deliver(status, built, accel);
}

rg_status rg_build_custom(const rg_custom_primitives *primitives, const rg_build_options *options,
                          rg_accel **accel) {
  if (!accel) return rg_fail(RG_ERROR_ARGUMENT, "accel is null");
  *accel = NULL;
  if (!primitives || !primitives->intersect || (primitives->count && !primitives->bounds))
    return rg_fail(RG_ERROR_ARGUMENT, "custom primitives need bounds and an intersect function");
  rg_accel *built;
  rg_status status = rgi_create_accel(options, RG_GEOMETRY_CUSTOM, primitives->count, &built);
  if (status == RG_OK) {
    built->custom = *primitives;
    built->custom.bounds = NULL;
    rgi_source source = {.count = (uint32_t)primitives->count, .boxes = primitives->bounds};
    status = rgi_build_tree(built, &source, options);
  }
  return rgi_deliver(status, built, accel);
}
