/* Building the top level over instances. */
#include "accel/item.h"
#include "api/handle.h"
#include "base/float_mode.h"
#include "base/origin.h"
#include "geom/slabs.h"

#include <stdlib.h>

/* Beyond this, a rounded ray says nothing about where it meets the instance. */
#define MAX_CONDITION 0x1p20
/* Rounds keep one unit of distance through both levels, which this much scaling cannot overflow. */
#define MAX_SCALE_IN_ROUNDS 0x1p20

static void invert(const double m[3][4], double inverse[3][3]) {
  for (int row = 0; row < 3; row++)
    for (int column = 0; column < 3; column++) {
      int r1 = (column + 1) % 3, r2 = (column + 2) % 3, c1 = (row + 1) % 3, c2 = (row + 2) % 3;
      inverse[row][column] = m[r1][c1] * m[r2][c2] - m[r1][c2] * m[r2][c1];
    }
  double determinant = m[0][0] * inverse[0][0] + m[0][1] * inverse[1][0] + m[0][2] * inverse[2][0];
  for (int row = 0; row < 3; row++)
    for (int column = 0; column < 3; column++) inverse[row][column] /= determinant;
}

static double magnitude(const double row[3]) { return fabs(row[0]) + fabs(row[1]) + fabs(row[2]); }

/* How much rounding a ray in the instance's space grows on the way back (Skeel's condition
 * number): 1 for any scaling along the axes, and at most 3 with a rotation. NaN if singular. */
static double condition_of(const rgi_instance *instance) {
  double worst = 0;
  for (int row = 0; row < 3; row++) {
    double sum = 0;
    for (int k = 0; k < 3; k++)
      sum += fabs(instance->given.transform[row][k]) * magnitude(instance->inverse[k]);
    if (!isfinite(sum)) return NAN;
    worst = fmax(worst, sum);
  }
  return worst;
}

static bool can_join_rounds(const rg_accel *top, const rgi_instance *instance) {
  const rg_accel *inner = instance->given.accel;
  bool joins = inner->structure == top->structure && inner->geometry == RG_GEOMETRY_TRIANGLES;
  for (int row = 0; row < 3; row++)
    joins &= magnitude(instance->inverse[row]) <= MAX_SCALE_IN_ROUNDS &&
             magnitude(instance->given.transform[row]) <= MAX_SCALE_IN_ROUNDS;
  return joins;
}

/* Relative to the top's origin, with room for remainders and for custom primitives' rounded rays.
 */
static rg_box bound_instance(const rgi_instance *instance, double rounding) {
  rgi_box inner = instance->given.accel->bounds;
  if (rgi_box_is_empty(inner)) inner = (rgi_box){q_splat(0), q_splat(0)};
  double lo[3] = {0}, hi[3] = {0}, reach = 0;
  for (int axis = 0; axis < 3; axis++) {
    for (int k = 0; k < 3; k++) {
      double scale = instance->given.transform[axis][k];
      lo[axis] += fmin(scale * inner.lo[k], scale * inner.hi[k]);
      hi[axis] += fmax(scale * inner.lo[k], scale * inner.hi[k]);
    }
    reach = fmax(reach, fabs(instance->anchor[axis]) + fmax(fabs(lo[axis]), fabs(hi[axis])));
  }
  rg_box box;
  for (int axis = 0; axis < 3; axis++) {
    box.lo[axis] = rgi_round_down(instance->anchor[axis] + lo[axis] - rounding * reach);
    box.hi[axis] = rgi_round_up(instance->anchor[axis] + hi[axis] + rounding * reach);
  }
  return box;
}

/* Fills in all but the box; the anchor is still in the caller's coordinates. */
static rgi_instance place(const rg_instance *given) {
  rgi_instance instance = {.given = *given};
  rgi_share_accel(given->accel);
  instance.rounding_reach = given->accel->is_rounded ? rgi_reach_of_floats(given->accel) : -1;
  if (!given->mask) instance.given.mask = UINT32_MAX;
  invert(given->transform, instance.inverse);
  const double *origin = given->accel->origin;
  for (int axis = 0; axis < 3; axis++) {
    const double *row = given->transform[axis];
    instance.anchor[axis] = row[0] * origin[0] + row[1] * origin[1] + row[2] * origin[2] + row[3];
  }

  return instance;
}

static int compare_addresses(const void *a, const void *b) {
  return (*(const uintptr_t *)a > *(const uintptr_t *)b) -
         (*(const uintptr_t *)a < *(const uintptr_t *)b);
}

/* `scratch` has room for a pointer for each instance. */
static rg_status list_parts(rg_accel *accel, const rg_instance *instances, void *scratch) {
  const rg_accel **used = scratch;
  size_t listed = 0, distinct = 0;
  for (size_t i = 0; i < accel->primitives; i++)
    if (!listed || used[listed - 1] != instances[i].accel) used[listed++] = instances[i].accel;
  if (listed) qsort(used, listed, sizeof(uintptr_t), compare_addresses);
  for (size_t i = 0; i < listed; i++)
    if (i == 0 || used[i] != used[distinct - 1]) used[distinct++] = used[i];
  size_t bytes = distinct * sizeof(uintptr_t);
  rg_status status = rgi_allocate(accel->options.allocator, bytes, &accel->parts);
  if (status == RG_OK && bytes) memcpy(accel->parts.data, used, bytes);
  return status;
}

static rg_status check_instances(const rg_instance *instances, size_t count) {
  if (count && !instances) return rg_fail(RG_ERROR_ARGUMENT, "instances is null");
  for (size_t i = 0; i < count; i++) {
    if (!instances[i].accel) return rg_fail(RG_ERROR_ARGUMENT, "instance %zu has no structure", i);
    if (instances[i].accel->geometry == RG_GEOMETRY_INSTANCES)
      return rg_fail(RG_ERROR_LIMIT,
                     "instance %zu has instances of its own; multiply the transforms instead", i);
  }
  return RG_OK;
}

static rg_status build_top_level(rg_accel *accel, const rg_instance *given,
                                 const rg_build_options *options) {
  const rg_allocator *allocator = accel->options.allocator;
  size_t count = accel->primitives;
  rgi_block bounds;
  rg_status status = check_instances(given, count);
  if (status == RG_OK)
    status = rgi_allocate(allocator, count * sizeof(rgi_instance), &accel->items);
  if (status != RG_OK) return status;
  rgi_instance *instances = accel->items.data;
  for (size_t i = 0; i < count; i++) instances[i] = place(given + i);
  if (count)
    rgi_choose_origin(&(rgi_point_set){instances->anchor, count, .stride = sizeof *instances},
                      accel->origin);

  status = rgi_allocate(allocator, count * sizeof(rg_box), &bounds);
  if (status != RG_OK) return status;
  status = list_parts(accel, given, bounds.data);
  rg_box *boxes = bounds.data;
  accel->instances_join_rounds = true;
  for (size_t i = 0; i < count; i++) {
    for (int axis = 0; axis < 3; axis++) instances[i].anchor[axis] -= accel->origin[axis];
    double condition = condition_of(instances + i);
    /* The origin and the direction are each rounded. A box of NaN has the instance skipped. */
    double rounding = condition <= MAX_CONDITION ? 0x1.2p-23 * condition : NAN;
    boxes[i] = instances[i].bounds = bound_instance(instances + i, rounding);
    accel->cross_pad = fmaxf(accel->cross_pad, (float)rounding + RGI_CROSS_PAD);
    accel->instances_join_rounds &= isnan(rounding) || can_join_rounds(accel, instances + i);
    accel->has_turned_parts |= given[i].accel->is_turned;
    accel->repeats_primitives |= given[i].accel->repeats_primitives;
  }
  rgi_source source = {.count = (uint32_t)count, .boxes = boxes};
  if (status == RG_OK) status = rgi_build_tree(accel, &source, options);
  rgi_release(allocator, &bounds);
  return status;
}

rg_status rg_build_instances(const rg_instance *instances, size_t count,
                             const rg_build_options *options, rg_accel **accel) {
  if (!accel) return rg_fail(RG_ERROR_ARGUMENT, "accel is null");
  rg_accel *built;
  rgi_float_mode callers = rgi_enter_standard_mode();
  rg_status status = rgi_create_accel(options, RG_GEOMETRY_INSTANCES, count, &built);
  if (status == RG_OK) status = build_top_level(built, instances, options);
  rgi_restore_mode(callers);
  return rgi_deliver(status, built, accel);
}

rg_status rg_update_instances(rg_accel *accel, const rg_instance *instances, size_t count,
                              const rg_build_options *options) {
  if (!accel || accel->geometry != RG_GEOMETRY_INSTANCES)
    return rg_fail(RG_ERROR_ARGUMENT, "accel is not a structure of instances");
  rg_build_options same = rgi_options_for(accel, options);
  rg_accel *fresh;
  rg_status status = rg_build_instances(instances, count, &same, &fresh);
  if (status == RG_OK) rgi_replace_accel(accel, fresh);
  return status;
}
