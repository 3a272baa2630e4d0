/* Moving the vertices of a built structure. */
#include "api/handle.h"
#include "api/mesh.h"
#include "base/float_mode.h"

static rg_status rebuild(rg_accel *accel, const rg_mesh *mesh, rg_build_options options) {
  /* Split triangles cannot be refitted, so the next calls would all rebuild too. */
  if (accel->structure->refit && accel->repeats_primitives) options.quality = RG_QUALITY_DEFAULT;
  rg_accel *fresh;
  rg_mesh whole = *mesh;
  if (!whole.masks) whole.masks = accel->lists[RGI_MASKS].data;
  if (!whole.flipped) whole.flipped = accel->lists[RGI_FLIPS].data;
  rg_status status = rg_build(&whole, &options, &fresh);
  if (status == RG_OK) rgi_replace_accel(accel, fresh);
  return status;
}

static rg_status refit(rg_accel *accel, const rg_mesh *mesh, const rg_build_options *options) {
  if (!accel->structure->refit || accel->repeats_primitives) return rebuild(accel, mesh, *options);
  rgi_source source;
  rgi_block converted;
  rg_status status = rgi_take_mesh(accel, mesh, options, &source, &converted);
  bool kept = status == RG_OK && accel->structure->refit(accel, &source, options);
  rgi_release(options->allocator, &converted);
  if (status != RG_OK) return status;
  rgi_drop_lazy(options->allocator, &accel->solid);
  rgi_drop_lazy(options->allocator, &accel->faces);
  return kept ? RG_OK : rebuild(accel, mesh, *options);
}

rg_status rg_refit(rg_accel *accel, const rg_mesh *mesh, const rg_build_options *options) {
  if (!accel || accel->geometry != RG_GEOMETRY_TRIANGLES)
    return rg_fail(RG_ERROR_ARGUMENT, "accel is not a structure of triangles");
  if (!mesh) return rg_fail(RG_ERROR_ARGUMENT, "mesh is null");
  if (mesh->triangle_count != accel->primitives)
    return rg_fail(RG_ERROR_ARGUMENT, "mesh has %zu triangles, but accel was built with %zu",
                   mesh->triangle_count, accel->primitives);
  rg_build_options same = rgi_options_for(accel, options);
  rgi_float_mode callers = rgi_enter_standard_mode();
  rg_status status = rgi_check_options(&same);
  if (status == RG_OK) status = refit(accel, mesh, &same);
  rgi_restore_mode(callers);
  return status;
}
