#include "api/mesh.h"

#include "api/handle.h"
#include "base/float_mode.h"
#include "base/origin.h"

enum { INDICES_A_JOB = 3 << 18 };

static size_t coordinate_bytes(const rg_mesh *mesh) {
  return mesh->vertices_f64 ? sizeof(double) : sizeof(float);
}

static size_t stride_of(const rg_mesh *mesh) {
  return mesh->vertex_stride ? mesh->vertex_stride : 3 * coordinate_bytes(mesh);
}

typedef struct {
  const rg_mesh *mesh;
  atomic_bool failed;
} index_check;

static void check_some_indices(void *context, size_t job, unsigned worker) {
  (void)worker;
  index_check *check = context;
  const rg_mesh *mesh = check->mesh;
  size_t end = RGI_MIN((job + 1) * INDICES_A_JOB, 3 * mesh->triangle_count);
  uint32_t limit = (uint32_t)mesh->vertex_count, beyond = 0;
  for (size_t i = job * INDICES_A_JOB; i < end; i++) beyond |= mesh->indices[i] >= limit;
  if (beyond) atomic_store(&check->failed, true);
}

static rg_status check_indices(const rg_mesh *mesh, const rg_build_options *options) {
  if (mesh->vertex_count > UINT32_MAX) return RG_OK;
  index_check check = {.mesh = mesh};
  size_t count = 3 * mesh->triangle_count;
  rg_parallel_for(options->threads, options->tasks, (count + INDICES_A_JOB - 1) / INDICES_A_JOB,
                  check_some_indices, &check);
  for (size_t i = 0; check.failed && i < count; i++)
    if (mesh->indices[i] >= mesh->vertex_count)
      return rg_fail(RG_ERROR_ARGUMENT, "triangle %zu uses vertex %u, but there are only %zu",
                     i / 3, mesh->indices[i], mesh->vertex_count);
  return RG_OK;
}

static rg_status check_mesh(const rg_mesh *mesh, const rg_build_options *options) {
  if (mesh->vertices && mesh->vertices_f64)
    return rg_fail(RG_ERROR_ARGUMENT, "give vertices or vertices_f64, not both");
  if (mesh->vertex_count && !mesh->vertices && !mesh->vertices_f64)
    return rg_fail(RG_ERROR_ARGUMENT, "vertices is null");
  for (int axis = 0; axis < 3; axis++)
    if (!(fabs(mesh->origin[axis]) <= (mesh->vertices_f64 ? 0 : RG_MAX_COORDINATE)))
      return rg_fail(RG_ERROR_ARGUMENT,
                     "origin must be within RG_MAX_COORDINATE, and 0 with vertices_f64");
  size_t size = coordinate_bytes(mesh);
  if (stride_of(mesh) < 3 * size || stride_of(mesh) % size)
    return rg_fail(RG_ERROR_ARGUMENT, "vertex_stride %zu is not a multiple of %zu from %zu up",
                   mesh->vertex_stride, size, 3 * size);
  if (mesh->indices) return check_indices(mesh, options);
  if (mesh->triangle_count > mesh->vertex_count / 3)
    return rg_fail(RG_ERROR_ARGUMENT,
                   "triangle %zu has no indices, and there are only %zu vertices",
                   mesh->vertex_count / 3, mesh->vertex_count);
  return RG_OK;
}

static void convert(const rg_mesh *mesh, const double origin[3], float *to) {
  for (size_t i = 0; i < mesh->vertex_count; i++) {
    const double *given = (const double *)((const char *)mesh->vertices_f64 + i * stride_of(mesh));
    for (size_t axis = 0; axis < 3; axis++) to[3 * i + axis] = (float)(given[axis] - origin[axis]);
  }
}

static rg_status make_list(rg_accel *accel, int list) {
  if (accel->lists[list].data) return RG_OK;
  return rgi_allocate(accel->options.allocator, accel->primitives * rgi_list_entry_bytes[list],
                      accel->lists + list);
}

rg_status rgi_take_list(rg_accel *accel, int list, const void *entries) {
  if (!entries) return RG_OK;
  rg_status status = make_list(accel, list);
  if (accel->lists[list].data) memcpy(accel->lists[list].data, entries, accel->lists[list].bytes);
  return status;
}

static rg_status keep_remainders(rg_accel *accel, const rgi_point_set *points,
                                 const double origin[3]) {
  rg_status status = make_list(accel, RGI_REMAINDERS);
  float *to = accel->lists[RGI_REMAINDERS].data;
  for (size_t corner = 0; to && corner < points->used_count; corner++)
    for (int axis = 0; axis < 3; axis++)
      *to++ = (float)rgi_remainder(rgi_corner_coordinate(points, corner, axis) - origin[axis]);
  return status;
}

rg_status rgi_take_mesh(rg_accel *accel, const rg_mesh *mesh, const rg_build_options *options,
                        rgi_source *source, rgi_block *converted) {
  const rg_allocator *allocator = accel->options.allocator;
  *converted = (rgi_block){0};
  rg_status status = check_mesh(mesh, options);
  if (status == RG_OK && mesh->vertices_f64)
    status = rgi_allocate(allocator, mesh->vertex_count * 3 * sizeof(float), converted);
  if (status == RG_OK) status = rgi_take_list(accel, RGI_MASKS, mesh->masks);
  if (status == RG_OK) status = rgi_take_list(accel, RGI_FLIPS, mesh->flipped);
  if (status != RG_OK) return status;

  *source = (rgi_source){.count = (uint32_t)mesh->triangle_count,
                         .vertices = (const char *)mesh->vertices,
                         .stride = stride_of(mesh),
                         .indices = mesh->indices};
  double origin[3] = {mesh->origin[0], mesh->origin[1], mesh->origin[2]};
  const rgi_point_set points = {mesh->vertices_f64, mesh->vertex_count, stride_of(mesh),
                                mesh->indices, 3 * mesh->triangle_count};
  if (converted->data) {
    rgi_choose_origin(&points, origin);
    convert(mesh, origin, converted->data);
    source->vertices = converted->data;
    source->stride = 3 * sizeof(float);
  }
  rgi_fit fit = converted->data ? rgi_fit_of_floats(&points, origin) : RGI_FLOATS_HOLD;
  accel->is_rounded = fit == RGI_FLOATS_SUFFICE;
  if (fit == RGI_FLOATS_FALL_SHORT)
    status = keep_remainders(accel, &points, origin);
  else
    rgi_release(allocator, accel->lists + RGI_REMAINDERS);
  if (status == RG_OK) memcpy(accel->origin, origin, sizeof origin);
  return status;
}

static rg_status build_mesh(rg_accel *accel, const rg_mesh *mesh, const rg_build_options *given) {
  rg_build_options options = rgi_options_for(accel, given);
  rgi_source source;
  rgi_block converted;
  rg_status status = rgi_take_mesh(accel, mesh, &options, &source, &converted);
  if (status == RG_OK) status = rgi_build_tree(accel, &source, given);
  rgi_release(options.allocator, &converted);
  return status;
}

rg_status rg_build(const rg_mesh *mesh, const rg_build_options *options, rg_accel **accel) {
  if (!accel) return rg_fail(RG_ERROR_ARGUMENT, "accel is null");
  *accel = NULL;
  if (!mesh) return rg_fail(RG_ERROR_ARGUMENT, "mesh is null");
  rg_accel *built;
  rgi_float_mode callers = rgi_enter_standard_mode();
  rg_status status = rgi_create_accel(options, RG_GEOMETRY_TRIANGLES, mesh->triangle_count, &built);
  if (status == RG_OK) status = build_mesh(built, mesh, options);
  rgi_restore_mode(callers);
  return rgi_deliver(status, built, accel);
}
