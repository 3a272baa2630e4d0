#include "api/grove/revive.h"

#include "api/handle.h"
#include "api/items.h"
#include "api/mesh.h"

static rg_status malformed(const char *cause) { return rg_fail(RG_ERROR_FORMAT, "%s", cause); }

static const rgi_cluster *cluster_at(const rgi_stored *stored, size_t offset) {
  return (const rgi_cluster *)((const char *)stored->tree.data + stored->record.node_bytes +
                               offset);
}

/* Checks the clusters, and that each triangle is either in one or listed as skipped. */
static rg_status check_triangles(const rgi_stored *stored, rgi_census *census) {
  const rgi_grove_structure *record = &stored->record;
  const rg_allocator *allocator = stored->accel->options.allocator;
  if (record->skipped > record->primitives ||
      record->primitives - record->skipped > record->cluster_bytes / 6)
    return malformed("it claims more triangles than it holds");
  rgi_block present;
  if (rgi_allocate(allocator, record->primitives + 1, &present) != RG_OK) return RG_ERROR_MEMORY;
  *census = (rgi_census){.primitives = record->primitives, .present = present.data};
  bool sound = stored->accel->kernels->take_census(
      stored->tree.data, record->node_bytes, record->node_bytes + record->cluster_bytes, census);
  bool whole = sound && census->distinct + record->skipped == record->primitives;
  const uint32_t *skipped = stored->lists.data;
  for (size_t i = 0; whole && i < record->skipped; i++)
    whole = skipped[i] < record->primitives && !census->present[skipped[i]]++;
  rgi_release(allocator, &present);
  if (!sound) return malformed("a cluster of triangles is malformed");
  return whole ? RG_OK : malformed("its triangles do not add up");
}

static rg_status adopt_tree(rgi_stored *stored, const rgi_census *census) {
  const rgi_grove_structure *record = &stored->record;
  rg_accel *accel = stored->accel;
  accel->tree = stored->tree;
  stored->tree = (rgi_block){0};
  accel->root = record->root;
  accel->center = q_point(record->center);
  accel->clusters_begin = record->node_bytes;
  accel->clusters_end = record->node_bytes + record->cluster_bytes;
  accel->bounds = census->bounds;
  accel->skipped = record->skipped;
  accel->repeats_primitives = census->references > census->distinct;
  return accel->structure->check_tree(accel);
}

static rg_status rebuild_tree(rgi_stored *stored, const rgi_census *census,
                              const rg_build_options *options) {
  const rgi_grove_structure *record = &stored->record;
  if (census->vertices >= UINT32_MAX) return malformed("it has too many vertices");
  size_t index_bytes = (size_t)record->primitives * sizeof(uint32_t[3]);
  rgi_block mesh;
  if (rgi_allocate(options->allocator, index_bytes + (census->vertices + 1) * sizeof(float[3]),
                   &mesh) != RG_OK)
    return RG_ERROR_MEMORY;
  /* Skipped triangles are left with vertex 0, which has them skipped again. */
  uint32_t(*indices)[3] = memset(mesh.data, 0, index_bytes), used = 1;
  float(*vertices)[3] = (float(*)[3])(indices + record->primitives);
  vertices[0][0] = vertices[0][1] = vertices[0][2] = NAN;
  for (size_t offset = 0; offset < record->cluster_bytes;) {
    const rgi_cluster *cluster = cluster_at(stored, offset);
    for (unsigned lane = 0; lane < cluster->triangle_count; lane++)
      for (int i = 0; i < 3; i++)
        indices[rgi_cluster_primitives(cluster)[lane]][i] =
            used + (rgi_cluster_slots(cluster)[lane] >> 4 * i & 15);
    for (unsigned slot = 0; slot < cluster->vertex_count; slot++, used++)
      for (size_t k = 0; k < 3; k++) vertices[used][k] = rgi_cluster_row(cluster, k)[slot];
    offset += rgi_cluster_bytes(cluster);
  }
  rgi_release(options->allocator, &stored->tree);
  rgi_source source = {.count = record->primitives,
                       .vertices = (const char *)vertices,
                       .stride = sizeof *vertices,
                       .indices = mesh.data};
  rg_status status = rgi_build_tree(stored->accel, &source, options);
  rgi_release(options->allocator, &mesh);
  return status;
}

static rg_status take_lists(const rgi_stored *stored) {
  rg_accel *accel = stored->accel;
  if (stored->record.lists >> RGI_TRIANGLE_LISTS)
    return malformed("it has a list of an unknown kind");
  size_t offset = stored->record.skipped * sizeof(uint32_t);
  for (int list = 0; list < RGI_TRIANGLE_LISTS; list++) {
    if (!(stored->record.lists >> list & 1) || !accel->primitives) continue;
    rg_status status = rgi_take_list(accel, list, (const char *)stored->lists.data + offset);
    if (status != RG_OK) return status;
    offset += accel->lists[list].bytes;
  }
  const float *remainders = accel->lists[RGI_REMAINDERS].data;
  for (size_t i = 0; remainders && i < 9 * accel->primitives; i++)
    if (!(fabsf(remainders[i]) <= RG_MAX_COORDINATE * 0x1p-24f))
      return malformed("a remainder is out of range");
  return RG_OK;
}

static rg_status revive_triangles(rgi_stored *stored, const rg_build_options *options, bool anew) {
  const rgi_grove_structure *record = &stored->record;
  rg_accel *accel = stored->accel;
  rgi_census census = {0};
  rg_status status = check_triangles(stored, &census);
  accel->is_rounded = record->is_rounded;
  if (status == RG_OK) status = take_lists(stored);
  if (status != RG_OK) return status;
  if (!anew && accel->structure->layout_tag && record->layout_tag == accel->structure->layout_tag())
    return adopt_tree(stored, &census);
  return rebuild_tree(stored, &census, options);
}

static rg_status revive_instances(rgi_stored *all, size_t index, const rg_build_options *options) {
  size_t count = all[index].record.primitives;
  const rgi_grove_instance *records = all[index].lists.data;
  for (size_t i = 0; i < count; i++)
    if (records[i].structure >= index) return malformed("an instance names no structure");
  rgi_block block;
  if (rgi_allocate(options->allocator, count * sizeof(rg_instance), &block) != RG_OK)
    return RG_ERROR_MEMORY;
  rg_instance *instances = block.data;
  for (size_t i = 0; i < count; i++) {
    instances[i] = (rg_instance){.accel = all[records[i].structure].accel, .mask = records[i].mask};
    memcpy(instances[i].transform, records[i].transform, sizeof records[i].transform);
  }
  rg_status status = rg_build_instances(instances, count, options, &all[index].accel);
  rgi_release(options->allocator, &block);
  return status;
}

static rg_build_options suited_to(uint32_t geometry, const rg_build_options *given) {
  const rgi_structure *structure = rgi_choose_kernels()->structures[given->method];
  if (geometry == RG_GEOMETRY_TRIANGLES || structure->holds_items) return *given;
  return (rg_build_options){
      .threads = given->threads, .allocator = given->allocator, .tasks = given->tasks};
}

rg_status rgi_revive(rgi_stored *all, size_t index, const rg_build_options *given, bool anew) {
  rgi_stored *stored = all + index;
  const rgi_grove_structure *record = &stored->record;
  rg_build_options options = {.method = (rg_method)record->method,
                              .quality = (rg_quality)record->quality,
                              .threads = given->threads,
                              .allocator = given->allocator,
                              .tasks = given->tasks,
                              .leaf_size = record->leaf_size,
                              .max_depth = record->max_depth,
                              .buckets = record->buckets,
                              .split_rule = (rg_split_rule)record->split_rule,
                              .candidates = record->candidates,
                              .density = record->density};
  if (anew) options = suited_to(record->geometry, given);
  if (record->geometry == RG_GEOMETRY_INSTANCES) return revive_instances(all, index, &options);
  if (record->geometry > RG_GEOMETRY_SPHERES) return malformed("its kind of primitive is unknown");
  for (int axis = 0; axis < 3; axis++)
    if (!(fabs(record->origin[axis]) <= RG_MAX_COORDINATE))
      return malformed("its origin is out of range");
  rg_status status =
      rgi_create_accel(&options, (rg_geometry)record->geometry, record->primitives, &stored->accel);
  if (status != RG_OK) return status;
  memcpy(stored->accel->origin, record->origin, sizeof record->origin);
  if (record->geometry == RG_GEOMETRY_TRIANGLES) return revive_triangles(stored, &options, anew);
  stored->accel->items = stored->lists;
  stored->lists = (rgi_block){0};
  return rgi_build_sphere_tree(stored->accel, &options);
}
