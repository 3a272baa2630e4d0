/* Reading .grove files. Each array goes straight to where it will be used, and nothing is looked
 * at until the checksum of the whole has been found right. */
#include "api/grove/revive.h"
#include "api/handle.h"
#include "base/checksum.h"
#include "base/float_mode.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

/* So that the checksum finds the bytes in the cache. */
enum { PIECE_BYTES = 1 << 18 };

/* One of the first two is set. */
typedef struct {
  FILE *file;
  const char *next;
  uint64_t size, done;
  rgi_digest digest;
} source;

static rg_status damaged(void) {
  return rg_fail(RG_ERROR_FORMAT, "the file is damaged: its sizes do not add up");
}

static rg_status take(source *in, void *to, uint64_t bytes) {
  if (bytes > in->size - in->done) return damaged();
  for (size_t done = 0, piece; done < bytes; done += piece) {
    piece = RGI_MIN(bytes - done, PIECE_BYTES);
    if (!in->file)
      memcpy((char *)to + done, in->next + in->done + done, piece);
    else if (fread((char *)to + done, 1, piece, in->file) != piece)
      return rg_fail(RG_ERROR_IO, "cannot read: %s",
                     ferror(in->file) ? strerror(errno) : "the file shrank");
    rgi_add_to_digest(&in->digest, (char *)to + done, piece);
  }
  in->done += bytes;
  return RG_OK;
}

static rg_status take_block(source *in, const rg_allocator *allocator, uint64_t bytes, size_t zeros,
                            rgi_block *block) {
  if (bytes > in->size - in->done) return damaged();
  if (rgi_allocate(allocator, bytes + zeros, block) != RG_OK) return RG_ERROR_MEMORY;
  if (!block->data) return RG_OK;
  memset((char *)block->data + bytes, 0, zeros);
  return take(in, block->data, bytes);
}

static rg_status take_header(source *in, rgi_grove_header *header) {
  *header = (rgi_grove_header){0};
  rg_status status = take(in, header, RGI_MIN(sizeof *header, in->size));
  if (status != RG_OK) return status;
  if (!in->size) return rg_fail(RG_ERROR_FORMAT, "the file is empty");
  if (memcmp(header->magic, RGI_GROVE_MAGIC, RGI_MIN(sizeof header->magic, in->size)) != 0)
    return rg_fail(RG_ERROR_FORMAT, "not a .grove file, or one that was copied as text");
  if (in->size >= sizeof *header && header->version != RGI_GROVE_VERSION)
    return rg_fail(RG_ERROR_FORMAT, "the file has format version %u; raygrove %s reads version %d",
                   header->version, RG_VERSION, RGI_GROVE_VERSION);
  if (in->size < RGI_MAX(header->file_bytes, sizeof *header))
    return rg_fail(RG_ERROR_FORMAT, "the file is truncated at byte %zu", (size_t)in->size);
  if (in->size > header->file_bytes)
    return rg_fail(RG_ERROR_FORMAT, "the file should end at byte %zu", (size_t)header->file_bytes);
  bool fits = header->structure_count <= in->size / sizeof(rgi_grove_structure);
  return header->structure_count && fits ? RG_OK : damaged();
}

static rg_status take_structure(source *in, const rg_allocator *allocator, rgi_stored *stored) {
  const rgi_grove_structure *record = &stored->record;
  rg_status status = take(in, &stored->record, sizeof *record);
  if (status != RG_OK) return status;
  if (record->node_bytes > in->size || record->cluster_bytes > in->size ||
      (record->node_bytes | record->cluster_bytes) % RGI_CLUSTER_ALIGNMENT)
    return damaged();
  status = take_block(in, allocator, record->node_bytes + record->cluster_bytes,
                      RGI_CLUSTER_OVERRUN, &stored->tree);
  return status == RG_OK
             ? take_block(in, allocator, rgi_grove_list_bytes(record), 0, &stored->lists)
             : status;
}

static rg_status take_checksum(source *in) {
  uint64_t expected = rgi_finish_digest(&in->digest), found = 0;
  if (in->size - in->done != sizeof found) return damaged();
  rg_status status = take(in, &found, sizeof found);
  if (status != RG_OK || found == expected) return status;
  return rg_fail(RG_ERROR_FORMAT, "the file is damaged: its checksum is wrong");
}

static rg_status revive_all(rgi_stored *all, size_t count, const rg_build_options *options,
                            bool anew) {
  rg_status status = RG_OK;
  rgi_float_mode callers = rgi_enter_standard_mode();
  for (size_t i = 0; i < count && status == RG_OK; i++) {
    status = rgi_revive(all, i, options, anew);
    if (status != RG_OK && status != RG_ERROR_MEMORY && !(anew && status == RG_ERROR_ARGUMENT))
      status = rg_fail(RG_ERROR_FORMAT, "structure %zu is not valid: %s", i, rg_error_message());
  }
  rgi_restore_mode(callers);
  return status;
}

static rg_status load(source in, const rg_build_options *given, bool anew, rg_accel **accel) {
  rg_build_options options = given ? *given : (rg_build_options){0};
  if (!anew)
    options = (rg_build_options){
        .threads = options.threads, .allocator = options.allocator, .tasks = options.tasks};
  rgi_grove_header header;
  in.digest = rgi_start_digest(0);
  rg_status status = rgi_check_options(&options);
  if (status == RG_OK) status = take_header(&in, &header);
  if (status != RG_OK) return status;
  size_t count = header.structure_count;
  rgi_block block;
  if (rgi_allocate(options.allocator, count * sizeof(rgi_stored), &block) != RG_OK)
    return RG_ERROR_MEMORY;
  rgi_stored *all = memset(block.data, 0, block.bytes);
  for (size_t i = 0; i < count && status == RG_OK; i++)
    status = take_structure(&in, options.allocator, all + i);
  if (status == RG_OK) status = take_checksum(&in);
  if (status == RG_OK) status = revive_all(all, count, &options, anew);
  if (status == RG_OK) *accel = (rg_accel *)rgi_share_accel(all[count - 1].accel);
  for (size_t i = 0; i < count; i++) {
    rgi_release(options.allocator, &all[i].tree);
    rgi_release(options.allocator, &all[i].lists);
    rg_free(all[i].accel);
  }
  rgi_release(options.allocator, &block);
  return status;
}

rg_status rg_deserialize(const void *buffer, size_t size, const rg_build_options *options,
                         rg_accel **accel) {
  if (!accel) return rg_fail(RG_ERROR_ARGUMENT, "accel is null");
  *accel = NULL;
  if (size && !buffer) return rg_fail(RG_ERROR_ARGUMENT, "buffer is null");
  return load((source){.next = buffer, .size = size}, options, false, accel);
}

static rg_status load_file(const char *path, const rg_build_options *options, bool anew,
                           rg_accel **accel) {
  if (!accel) return rg_fail(RG_ERROR_ARGUMENT, "accel is null");
  *accel = NULL;
  if (!path) return rg_fail(RG_ERROR_ARGUMENT, "path is null");
  struct stat about;
  /* Opening a pipe could wait for ever. */
  if (stat(path, &about) == 0 && !S_ISREG(about.st_mode))
    return rg_fail(RG_ERROR_IO, "%s: cannot read: not a regular file", path);
  FILE *file = fopen(path, "rbe");
  rg_status status =
      file && fstat(fileno(file), &about) == 0
          ? load((source){.file = file, .size = (uint64_t)about.st_size}, options, anew, accel)
          : rg_fail(errno == ENOMEM ? RG_ERROR_MEMORY : RG_ERROR_IO, "cannot read: %s",
                    strerror(errno));
  if (file) (void)fclose(file);
  return status == RG_OK ? RG_OK : rg_fail(status, "%s: %s", path, rg_error_message());
}

rg_status rg_load_as(const char *path, const rg_build_options *options, rg_accel **accel) {
  return load_file(path, options, true, accel);
}

rg_status rg_load_with(const char *path, const rg_build_options *options, rg_accel **accel) {
  return load_file(path, options, false, accel);
}

rg_status rg_load(const char *path, rg_accel **accel) { return rg_load_with(path, NULL, accel); }
