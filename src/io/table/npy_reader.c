/* The rows of a .npy array: its last axis, or its elements where those have named fields. */
#include "npy_header.h"

#include "base/compiler.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
  rgi_table_reader base;
  rgi_npy_header header;
  rgi_field_map map;
  size_t row_elements; /* 1 in a structured array */
  bool paired;         /* the last two axes are (2, 3): an origin and a direction */
  uint64_t taken;
  /* A row of an array in Fortran order is spread all over its file, so that is read by position. */
  int descriptor;
  off_t data_start;
  FILE *spool; /* a pipe's copy */
} npy_reader;

static size_t row_bytes(const npy_reader *npy) {
  return npy->row_elements * npy->header.element_bytes;
}

static rg_status cut_short(const npy_reader *npy) {
  if (npy->base.stream.status) return npy->base.stream.status;
  return rg_fail(RG_ERROR_FORMAT, "%s: the file is cut short: its header promises %" PRIu64 " rows",
                 npy->base.stream.name, rgi_shape_rows(&npy->base.shape));
}

/* Arrays saved one after another would otherwise lose all but the first. */
static rg_status check_end(rgi_stream *stream) {
  return rgi_stream_has(stream, 1) ? rgi_fail_at_byte(stream, "more data follows the array")
                                   : stream->status;
}

static rg_status take(rgi_table_reader *reader, rgi_table_chunk *chunk) {
  npy_reader *npy = (npy_reader *)reader;
  rgi_take_rows(reader, &npy->taken, chunk);
  if (npy->header.fortran_order) return RG_OK;
  chunk->size = chunk->row_count * row_bytes(npy);
  if (!rgi_stream_has(&reader->stream, chunk->size)) return cut_short(npy);
  memcpy(chunk->buffer, reader->stream.at, chunk->size);
  reader->stream.at += chunk->size;
  return chunk->last ? check_end(&reader->stream) : RG_OK;
}

/* A row's place in Fortran order, where the first axis runs fastest. */
static uint64_t fortran_index(const rgi_table_shape *shape, uint64_t row) {
  uint64_t index = 0;
  for (unsigned axis = shape->axes; axis--; row /= shape->sizes[axis])
    index = index * shape->sizes[axis] + row % shape->sizes[axis];
  return index;
}

/* Fills the buffer column by column. */
static rg_status gather_columns(const npy_reader *npy, rgi_table_chunk *chunk) {
  const rgi_table_shape *shape = &npy->base.shape;
  size_t element = npy->header.element_bytes, run = shape->axes == 1 ? chunk->row_count : 1;
  for (size_t column = 0; column < npy->row_elements; column++) {
    uint64_t stored = npy->paired ? column / 3 + column % 3 * 2 : column;
    for (size_t row = 0; row < chunk->row_count; row += run) {
      uint64_t index =
          stored * rgi_shape_rows(shape) + fortran_index(shape, chunk->first_row + row);
      char *into = chunk->buffer + (column * chunk->row_count + row) * element;
      if (pread(npy->descriptor, into, run * element, npy->data_start + (off_t)(index * element)) !=
          (ssize_t)(run * element))
        return cut_short(npy);
    }
  }
  return RG_OK;
}

static void convert_column(const rgi_npy_field *field, const char *from, size_t from_step,
                           size_t count, double *to, size_t to_step) {
#define CONVERT(type, big_endian)                                                                  \
  for (size_t i = 0; i < count; i++)                                                               \
  to[i * to_step] = rgi_load_scalar(from + i * from_step, type, big_endian)
  if (field->type == RGI_FLOAT32 && !field->big_endian)
    CONVERT(RGI_FLOAT32, false);
  else if (field->type == RGI_FLOAT64 && !field->big_endian)
    CONVERT(RGI_FLOAT64, false);
  else
    CONVERT(field->type, field->big_endian);
#undef CONVERT
}

static const rgi_npy_field *field_of(const npy_reader *npy, size_t column) {
  return &npy->header.fields[npy->header.structured ? column : 0];
}

static rg_status decode(const rgi_table_reader *reader, rgi_table_chunk *chunk) {
  const npy_reader *npy = (const npy_reader *)reader;
  const size_t width = reader->options.schema->column_count, element = npy->header.element_bytes;
  const bool by_column = npy->header.fortran_order;
  rg_status status = by_column ? gather_columns(npy, chunk) : RG_OK;
  if (status) return status;
  for (size_t row = 0; row < chunk->row_count; row++)
    rgi_preset_row(&reader->options, chunk->rows + row * width);
  for (size_t column = 0; column < npy->map.field_count; column++) {
    if (npy->map.slots[column] == RGI_IGNORED_FIELD) continue;
    const rgi_npy_field *field = field_of(npy, column);
    size_t start = npy->header.structured ? field->offset
                                          : column * element * (by_column ? chunk->row_count : 1);
    convert_column(field, chunk->buffer + start, by_column ? element : row_bytes(npy),
                   chunk->row_count, chunk->rows + npy->map.slots[column], width);
  }
  return RG_OK;
}

/* Splits the array's shape into that of the rows and that of one row. */
static void find_rows(npy_reader *npy) {
  rgi_table_shape *shape = &npy->base.shape;
  *shape = npy->header.shape;
  npy->row_elements = 1;
  if (!npy->header.structured && shape->axes) npy->row_elements = shape->sizes[--shape->axes];
  npy->paired = npy->row_elements == 3 && npy->base.options.schema == &rgi_ray_table &&
                shape->axes && shape->sizes[shape->axes - 1] == 2;
  if (npy->paired) npy->row_elements *= shape->sizes[--shape->axes];
  if (!shape->axes) shape->sizes[shape->axes++] = 1;
}

static rg_status map_columns(npy_reader *npy) {
  const rgi_npy_header *header = &npy->header;
  rgi_span names[RGI_TABLE_MAX_FIELDS];
  for (size_t i = 0; i < header->field_count; i++)
    names[i] = (rgi_span){header->fields[i].name, strchr(header->fields[i].name, 0)};
  rg_status status = header->structured
                         ? rgi_map_fields(&npy->base, names, header->field_count, &npy->map)
                         : rgi_map_fields(&npy->base, NULL, npy->row_elements, &npy->map);
  for (size_t column = 0; !status && column < npy->map.field_count; column++)
    if (npy->map.slots[column] != RGI_IGNORED_FIELD && !field_of(npy, column)->numeric)
      status = rg_fail(RG_ERROR_FORMAT, "the values must be float32, float64 or integers");
  if (!status && row_bytes(npy) > RGI_TABLE_CHUNK_BYTES)
    status = rg_fail(RG_ERROR_LIMIT, "a row is over 128 KiB");
  return status ? rg_fail(status, "%s: %s", npy->base.stream.name, rg_error_message()) : RG_OK;
}

static rg_status spool_data(npy_reader *npy, uint64_t bytes) {
  rgi_stream *stream = &npy->base.stream;
  npy->spool = tmpfile();
  while (npy->spool && bytes && !ferror(npy->spool)) {
    size_t size = RGI_MIN(rgi_stream_fill(stream, 1), bytes);
    if (!size) return cut_short(npy);
    (void)fwrite(stream->at, 1, size, npy->spool);
    stream->at += size;
    bytes -= size;
  }
  if (!npy->spool || fflush(npy->spool) != 0 || ferror(npy->spool))
    return rg_fail(RG_ERROR_IO, "%s: cannot write a temporary copy: %s", stream->name,
                   strerror(errno));
  npy->descriptor = fileno(npy->spool);
  return check_end(stream);
}

static rg_status find_data(npy_reader *npy) {
  rgi_stream *stream = &npy->base.stream;
  uint64_t bytes = rgi_shape_rows(&npy->base.shape) * row_bytes(npy);
  if (bytes > rgi_stream_left(stream)) return cut_short(npy);
  if (!npy->header.fortran_order) return RG_OK;
  if (bytes != rgi_stream_left(stream)) return spool_data(npy, bytes);
  npy->descriptor = stream->descriptor;
  npy->data_start = (off_t)rgi_stream_offset(stream);
  return RG_OK;
}

static void release(rgi_table_reader *reader) {
  npy_reader *npy = (npy_reader *)reader;
  if (npy->spool) (void)fclose(npy->spool);
}

rg_status rgi_open_npy(const rgi_table_reader *base, rgi_table_reader **reader) {
  npy_reader *npy = calloc(1, sizeof *npy);
  if (!npy) return rgi_table_no_memory();
  *reader = &npy->base;
  npy->base = *base;
  npy->base.take = take;
  npy->base.decode = decode;
  npy->base.release = release;
  rg_status status = rgi_npy_read_header(&npy->base.stream, &npy->header);
  if (status) return status;
  find_rows(npy);
  status = map_columns(npy);
  if (status) return status;
  npy->base.chunk_rows =
      RGI_MIN(RGI_TABLE_CHUNK_BYTES / row_bytes(npy), (size_t)RGI_TABLE_BATCH_ROWS);
  return find_data(npy);
}
