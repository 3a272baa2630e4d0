/* Writing .grove files. */
#include "accel/item.h"
#include "api/grove/format.h"
#include "base/atomic_file.h"
#include "base/checksum.h"
#include "base/float_mode.h"
#include "kernels/kernels.h"

/* One of the two is set. */
typedef struct {
  FILE *file;
  char *next;
  rgi_digest digest;
} sink;

static void put(sink *out, const void *data, size_t bytes) {
  if (!bytes) return;
  rgi_add_to_digest(&out->digest, data, bytes);
  if (out->file)
    (void)fwrite(data, 1, bytes, out->file); /* committing the file reports any failure */
  else if (out->next)
    out->next = mempcpy(out->next, data, bytes);
}

static rgi_grove_structure describe(const rg_accel *accel) {
  const rg_build_options *options = &accel->options;
  rgi_grove_structure record = {.geometry = accel->geometry,
                                .primitives = (uint32_t)accel->primitives,

                                .origin = {accel->origin[0], accel->origin[1], accel->origin[2]},
                                .method = options->method,
                                .quality = options->quality,
                                .leaf_size = options->leaf_size,
                                .max_depth = options->max_depth,
                                .buckets = options->buckets,
                                .split_rule = options->split_rule,
                                .candidates = options->candidates,
                                .density = options->density};
  if (accel->geometry != RG_GEOMETRY_TRIANGLES) return record;
  record.skipped = (uint32_t)accel->skipped;
  for (int list = 0; list < RGI_TRIANGLE_LISTS; list++)
    record.lists |= (uint16_t)((accel->lists[list].bytes > 0) << list);
  record.is_rounded = accel->is_rounded;
  record.cluster_bytes = accel->clusters_end - accel->clusters_begin;
  if (!accel->structure->layout_tag || !record.cluster_bytes) return record;
  record.node_bytes = accel->clusters_begin;
  record.layout_tag = accel->structure->layout_tag();
  record.root = accel->root;
  for (int axis = 0; axis < 3; axis++) record.center[axis] = accel->center[axis];
  return record;
}

static rg_status put_skipped(sink *out, const rg_accel *accel) {
  rgi_block present;
  if (rgi_allocate(accel->options.allocator, accel->primitives, &present) != RG_OK)
    return RG_ERROR_MEMORY;
  rgi_census census = {.primitives = accel->primitives, .present = present.data};
  accel->kernels->take_census(accel->tree.data, accel->clusters_begin, accel->clusters_end,
                              &census);
  for (uint32_t i = 0; i < accel->primitives; i++)
    if (!census.present[i]) put(out, &i, sizeof i);
  rgi_release(accel->options.allocator, &present);
  return RG_OK;
}

/* All but the instances. */
static rg_status put_structure(sink *out, const rg_accel *accel) {
  rgi_grove_structure record = describe(accel);
  put(out, &record, sizeof record);
  put(out, accel->tree.data, record.node_bytes);
  if (record.cluster_bytes)
    put(out, rgi_cluster_at(accel, accel->clusters_begin), record.cluster_bytes);
  rg_status status = record.skipped ? put_skipped(out, accel) : RG_OK;
  for (int list = 0; list < RGI_TRIANGLE_LISTS; list++)
    put(out, accel->lists[list].data, accel->lists[list].bytes);
  if (accel->geometry == RG_GEOMETRY_SPHERES) put(out, accel->items.data, accel->items.bytes);
  return status;
}

static size_t part_index(const rg_accel *accel, const rg_accel *part) {
  size_t low = 0;
  for (size_t count = rgi_part_count(accel); count > 1; count -= count / 2)
    if ((uintptr_t)rgi_part_at(accel, low + count / 2) <= (uintptr_t)part) low += count / 2;
  return low;
}

/* Parts are numbered by first use, so that the bytes do not depend on their addresses. */
static rg_status put_with_parts(sink *out, const rg_accel *accel) {
  rgi_block block;
  rg_status status =
      rgi_allocate(accel->options.allocator, rgi_part_count(accel) * sizeof(uint32_t), &block);
  uint32_t *numbers = block.data, written = 0;
  if (!numbers) return status == RG_OK ? put_structure(out, accel) : status;
  memset(numbers, 0xff, block.bytes);
  for (uint32_t i = 0; status == RG_OK && i < accel->primitives; i++) {
    const rg_accel *part = rgi_instance_at(accel, i)->given.accel;
    if (numbers[part_index(accel, part)] != UINT32_MAX) continue;
    numbers[part_index(accel, part)] = written++;
    status = put_structure(out, part);
  }
  if (status == RG_OK) status = put_structure(out, accel);
  for (uint32_t i = 0; status == RG_OK && i < accel->primitives; i++) {
    const rg_instance *given = &rgi_instance_at(accel, i)->given;
    rgi_grove_instance record = {.structure = numbers[part_index(accel, given->accel)],
                                 .mask = given->mask};
    memcpy(record.transform, given->transform, sizeof record.transform);
    put(out, &record, sizeof record);
  }
  rgi_release(accel->options.allocator, &block);
  return status;
}

static rg_status measure(const rg_accel *accel, size_t *bytes) {
  if (!accel) return rg_fail(RG_ERROR_ARGUMENT, "accel is null");
  *bytes = sizeof(rgi_grove_header) + sizeof(uint64_t);
  for (size_t i = 0; i <= rgi_part_count(accel); i++) {
    const rg_accel *part = i ? rgi_part_at(accel, i - 1) : accel;
    if (part->geometry == RG_GEOMETRY_CUSTOM)
      return rg_fail(RG_ERROR_UNSUPPORTED, "custom primitives cannot be saved");
    rgi_float_mode callers = rgi_enter_standard_mode();
    rgi_grove_structure record = describe(part);
    rgi_restore_mode(callers);
    *bytes +=
        sizeof record + record.node_bytes + record.cluster_bytes + rgi_grove_list_bytes(&record);
  }
  return RG_OK;
}

static rg_status put_file(sink out, const rg_accel *accel, size_t bytes) {
  rgi_grove_header header = {.version = RGI_GROVE_VERSION,
                             .structure_count = (uint32_t)rgi_part_count(accel) + 1,
                             .file_bytes = bytes};
  memcpy(header.magic, RGI_GROVE_MAGIC, sizeof header.magic);
  out.digest = rgi_start_digest(0);
  put(&out, &header, sizeof header);
  rgi_float_mode callers = rgi_enter_standard_mode();
  rg_status status = put_with_parts(&out, accel);
  rgi_restore_mode(callers);
  uint64_t checksum = rgi_finish_digest(&out.digest);
  put(&out, &checksum, sizeof checksum);
  return status;
}

rg_status rg_serialize(const rg_accel *accel, void *buffer, size_t capacity, size_t *size) {
  if (!size) return rg_fail(RG_ERROR_ARGUMENT, "size is null");
  rg_status status = measure(accel, size);
  if (status != RG_OK || !accel || !buffer) return status;
  if (capacity < *size)
    return rg_fail(RG_ERROR_ARGUMENT, "capacity is %zu bytes, but %zu are needed", capacity, *size);
  return put_file((sink){.next = buffer}, accel, *size);
}

rg_status rg_save(const rg_accel *accel, const char *path) {
  if (!path) return rg_fail(RG_ERROR_ARGUMENT, "path is null");
  size_t bytes = 0;
  rgi_atomic_file output;
  rg_status status = measure(accel, &bytes);
  if (status != RG_OK || !accel) return status;
  status = rgi_atomic_open(&output, path);
  if (status == RG_OK) status = put_file((sink){.file = output.file}, accel, bytes);
  if (status == RG_OK) return rgi_atomic_commit(&output);
  rgi_atomic_discard(&output);
  return status;
}
