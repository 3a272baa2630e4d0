#include "api/handle.h"

#include "accel/item.h"
#include "base/float_mode.h"
#include "geom/slabs.h"

const char *rg_method_name(rg_method method) {
  static const char *const names[RG_METHOD_COUNT] = {"bvh", "bvh-sah", "bvh-median", "kdtree",
                                                     "bsp", "octree",  "grid",       "brute"};
  return (unsigned)method < RG_METHOD_COUNT ? names[method] : NULL;
}

rg_status rgi_check_options(const rg_build_options *options) {
  if (!rg_method_name(options->method))
    return rg_fail(RG_ERROR_ARGUMENT, "method %d is not an rg_method", (int)options->method);
  if ((unsigned)options->quality > RG_QUALITY_HIGH)
    return rg_fail(RG_ERROR_ARGUMENT, "quality %d is not an rg_quality", (int)options->quality);
  if (options->allocator && !(options->allocator->allocate && options->allocator->release))
    return rg_fail(RG_ERROR_ARGUMENT, "allocator lacks its allocate or release function");
  if (options->tasks && !options->tasks->run)
    return rg_fail(RG_ERROR_ARGUMENT, "tasks lacks its run function");
  return RG_OK;
}

static void point_at_own_allocator(rg_accel *accel) {
  if (accel->options.allocator) accel->options.allocator = &accel->allocator;
}

rg_status rgi_create_accel(const rg_build_options *options, rg_geometry geometry, size_t primitives,
                           rg_accel **accel) {
  rg_build_options chosen = options ? *options : (rg_build_options){0};
  *accel = NULL;
  rg_status status = rgi_check_options(&chosen);
  if (status != RG_OK) return status;
  if (primitives > RG_MAX_PRIMITIVES)
    return rg_fail(RG_ERROR_LIMIT, "%zu primitives are more than the limit of %zu", primitives,
                   RG_MAX_PRIMITIVES);
  const rgi_kernels *kernels = rgi_choose_kernels();
  const rgi_structure *structure = kernels->structures[chosen.method];
  if (!structure || (geometry != RG_GEOMETRY_TRIANGLES && !structure->holds_items))
    return rg_fail(RG_ERROR_UNSUPPORTED, "method %s holds only triangles",
                   rg_method_name(chosen.method));

  rgi_block block;
  status = rgi_allocate(chosen.allocator, sizeof(rg_accel), &block);
  if (status != RG_OK) return status;
  chosen.threads = 0;
  chosen.tasks = NULL;
  *accel = block.data;
  **accel = (rg_accel){.structure = structure,
                       .bounds = rgi_empty_box(),
                       .cross_pad = RGI_CROSS_PAD,
                       .geometry = geometry,
                       .primitives = primitives,
                       .kernels = kernels,
                       .options = chosen,
                       .allocator = chosen.allocator ? *chosen.allocator : (rg_allocator){0},
                       .owners = 1};
  point_at_own_allocator(*accel);
  return RG_OK;
}

rg_build_options rgi_options_for(const rg_accel *accel, const rg_build_options *given) {
  rg_build_options options = accel->options;
  options.threads = given ? given->threads : 0;
  options.tasks = given ? given->tasks : NULL;
  return options;
}

rg_status rgi_build_tree(rg_accel *accel, const rgi_source *source, const rg_build_options *given) {
  rg_build_options options = rgi_options_for(accel, given);
  rgi_float_mode callers = rgi_enter_standard_mode();
  rg_status status = accel->structure->build(accel, source, &options);
  rgi_restore_mode(callers);
  return status;
}

rg_status rgi_deliver(rg_status status, rg_accel *built, rg_accel **result) {
  if (status != RG_OK) rg_free(built);
  *result = status == RG_OK ? built : NULL;
  return status;
}

void rgi_replace_accel(rg_accel *accel, rg_accel *fresh) {
  /* All but the owners, which come last and stay with the handle. */
  char old[offsetof(rg_accel, owners)];
  memcpy(old, accel, sizeof old);
  memcpy(accel, fresh, sizeof old);
  memcpy(fresh, old, sizeof old);
  point_at_own_allocator(accel);
  point_at_own_allocator(fresh);
  rg_free(fresh);
}

const rg_accel *rgi_share_accel(const rg_accel *accel) {
  atomic_fetch_add(&((rg_accel *)accel)->owners, 1);
  return accel;
}

size_t rg_memory_bytes(const rg_accel *accel) {
  if (!accel) return 0;
  size_t bytes = sizeof *accel + accel->tree.bytes + accel->items.bytes + accel->parts.bytes +
                 rgi_lazy_bytes(&accel->cluster_table) + rgi_lazy_bytes(&accel->solid) +
                 rgi_lazy_bytes(&accel->faces);
  for (int list = 0; list < RGI_TRIANGLE_LISTS; list++) bytes += accel->lists[list].bytes;
  for (size_t i = 0; i < rgi_part_count(accel); i++)
    bytes += rg_memory_bytes(rgi_part_at(accel, i));
  return bytes;
}

void rg_free(rg_accel *accel) {
  if (!accel || atomic_fetch_sub(&accel->owners, 1) > 1) return;
  if (accel->geometry == RG_GEOMETRY_INSTANCES && accel->items.data)
    for (uint32_t i = 0; i < accel->primitives; i++)
      rg_free((rg_accel *)rgi_instance_at(accel, i)->given.accel);
  const rg_allocator copy = accel->allocator, *allocator = accel->options.allocator ? &copy : NULL;
  rgi_release(allocator, &accel->tree);
  for (int list = 0; list < RGI_TRIANGLE_LISTS; list++) rgi_release(allocator, accel->lists + list);
  rgi_release(allocator, &accel->items);
  rgi_release(allocator, &accel->parts);
  rgi_drop_lazy(allocator, &accel->cluster_table);
  rgi_drop_lazy(allocator, &accel->solid);
  rgi_drop_lazy(allocator, &accel->faces);
  rgi_release(allocator, &(rgi_block){accel, sizeof *accel});
}
