#include "writer.h"

#include "format_number.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

static const struct {
  const char *npy_name;
  size_t size;
} field_types[] = {[RGI_FIELD_FLOAT] = {"<f4", 4},
                   [RGI_FIELD_DOUBLE] = {"<f8", 8},
                   [RGI_FIELD_INT32] = {"<i4", 4},
                   [RGI_FIELD_INT64] = {"<i8", 8},
                   [RGI_FIELD_BOOL] = {"|b1", 1}};

size_t rgi_record_room(const rgi_table_job *job) { return job->field_count * RGI_NUMBER_ROOM; }

static char *format_field(char *out, rgi_field_type type, const void *value) {
  switch (type) {
  case RGI_FIELD_FLOAT:
    return rgi_format_float(out, *(const float *)value);
  case RGI_FIELD_DOUBLE:
    return rgi_format_double(out, *(const double *)value);
  case RGI_FIELD_INT32:
    return rgi_format_integer(out, *(const int32_t *)value);
  case RGI_FIELD_INT64:
    return rgi_format_integer(out, *(const int64_t *)value);
  default:
    return rgi_format_integer(out, *(const bool *)value);
  }
}

static char *encode_text(const rgi_table_job *job, const char *records, size_t record_size,
                         size_t count, char *out) {
  for (size_t i = 0; i < count; i++, records += record_size) {
    for (size_t field = 0; field < job->field_count; field++) {
      out = format_field(out, job->fields[field].type, records + job->fields[field].offset);
      *out++ = ',';
    }
    out[-1] = '\n';
  }
  return out;
}

static char *encode_binary(const rgi_table_job *job, const char *records, size_t record_size,
                           size_t count, char *out) {
  size_t packed_size = 0, start = 0;
  for (size_t field = 0; field < job->field_count; field++)
    packed_size += field_types[job->fields[field].type].size;
  for (size_t field = 0; field < job->field_count; field++) {
    size_t size = field_types[job->fields[field].type].size;
    const char *from = records + job->fields[field].offset;
    char *to = out + start;
    /* Constant sizes make single moves of these. */
    for (size_t i = 0; i < count; i++, from += record_size, to += packed_size)
      if (size == 4)
        memcpy(to, from, 4);
      else if (size == 8)
        memcpy(to, from, 8);
      else
        *to = *from;
    start += size;
  }
  return out + count * packed_size;
}

char *rgi_encode_records(const rgi_table_job *job, const char *records, size_t record_size,
                         size_t count, char *out) {
  return (job->npy ? encode_binary : encode_text)(job, records, record_size, count, out);
}

static rg_status check_written(const rgi_table_writer *writer, FILE *file) {
  if (file && fflush(file) == 0 && !ferror(file)) return RG_OK;
  return rg_fail(RG_ERROR_IO, "%s: cannot write: %s", writer->name, strerror(errno));
}

/* Its size does not depend on the shape, so that it can be written again once that is known. */
static void write_npy_header(const rgi_table_writer *writer) {
  enum { HEADER_BYTES = 512, PREFIX_BYTES = 10, TEXT_BYTES = HEADER_BYTES - PREFIX_BYTES };
  const rgi_table_job *job = writer->job;
  FILE *file = writer->output;
  (void)fprintf(file, "\x93NUMPY%c%c%c%c", 1, 0, TEXT_BYTES % 256, TEXT_BYTES / 256);
  int length = fprintf(file, "{'descr': ");
  if (job->field_count == 1)
    length += fprintf(file, "'%s'", field_types[job->fields[0].type].npy_name);
  for (size_t i = 0; job->field_count > 1 && i < job->field_count; i++)
    length +=
        fprintf(file, "%s('%s', '%s')%s", i ? "" : "[", job->fields[i].name,
                field_types[job->fields[i].type].npy_name, i + 1 < job->field_count ? ", " : "]");
  length += fprintf(file, ", 'fortran_order': False, 'shape': (");
  if (!writer->shape.known) length += fprintf(file, "%" PRIu64 ",", writer->record_count);
  for (unsigned axis = 0; writer->shape.known && axis < writer->shape.axes; axis++)
    length += fprintf(file, "%" PRIu64 ",", writer->shape.sizes[axis]);
  (void)fprintf(file, "%-*s\n", TEXT_BYTES - length - 1, ")}");
}

rg_status rgi_writer_start(rgi_table_writer *writer) {
  const rgi_table_job *job = writer->job;
  /* Standard output may have been opened for appending. */
  bool can_rewind = writer->output != stdout && ftello(writer->output) == 0;
  if (job->npy && !writer->shape.known && !can_rewind) {
    writer->spool = tmpfile();
    return check_written(writer, writer->spool);
  }
  if (job->npy) write_npy_header(writer);
  for (size_t i = 0; !job->npy && i < job->field_count; i++)
    (void)fprintf(writer->output, "%s%c", job->fields[i].name,
                  i + 1 < job->field_count ? ',' : '\n');
  return check_written(writer, writer->output);
}

rg_status rgi_writer_append(rgi_table_writer *writer, const char *bytes, size_t size,
                            uint64_t record_count) {
  FILE *file = writer->spool ? writer->spool : writer->output;
  writer->record_count += record_count;
  (void)fwrite(bytes, 1, size, file);
  return check_written(writer, file);
}

static rg_status complete_npy(const rgi_table_writer *writer) {
  rewind(writer->spool ? writer->spool : writer->output);
  write_npy_header(writer);
  if (!writer->spool) return check_written(writer, writer->output);
  char block[1 << 16];
  for (size_t size; (size = fread(block, 1, sizeof block, writer->spool));)
    if (fwrite(block, 1, size, writer->output) != size) break;
  return check_written(writer, ferror(writer->spool) ? NULL : writer->output);
}

rg_status rgi_writer_finish(rgi_table_writer *writer, rg_status status) {
  if (!status && writer->job->npy && !writer->shape.known) status = complete_npy(writer);
  if (writer->spool) (void)fclose(writer->spool);
  return status;
}
