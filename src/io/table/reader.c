/* Opens a table, and hands it to its format. */
#include "reader.h"

#include "base/compiler.h"
#include "base/extension.h"

#include <stdlib.h>
#include <string.h>

uint64_t rgi_shape_rows(const rgi_table_shape *shape) {
  uint64_t rows = 1;
  for (unsigned axis = 0; axis < shape->axes; axis++) rows *= shape->sizes[axis];
  return rows;
}

void rgi_take_rows(const rgi_table_reader *reader, uint64_t *taken, rgi_table_chunk *chunk) {
  uint64_t total = rgi_shape_rows(&reader->shape);
  chunk->first_row = *taken;
  chunk->row_count = RGI_MIN(total - *taken, reader->chunk_rows);
  *taken += chunk->row_count;
  chunk->last = *taken == total;
  chunk->fraction = total ? (double)*taken / (double)total : 1;
}

void rgi_preset_row(const rgi_table_options *options, double *row) {
  const rgi_table_schema *schema = options->schema;
  for (unsigned i = schema->required_count; i < schema->column_count; i++)
    row[schema->columns[i].slot] = options->defaults[schema->columns[i].slot];
}

rg_status rgi_table_open(const char *path, const rgi_table_options *options,
                         rgi_table_reader **reader) {
  *reader = NULL;
  rgi_table_reader base = {.options = *options};
  rg_status status = rgi_stream_open(&base.stream, strcmp(path, "-") == 0 ? NULL : path);
  if (!status) {
    bool npy = *base.stream.at == '\x93' || rgi_has_extension(path, ".npy");
    status = (npy ? rgi_open_npy : rgi_open_csv)(&base, reader);
  }
  if (!status) return RG_OK;
  if (!*reader) rgi_stream_close(&base.stream);
  rgi_table_close(*reader);
  *reader = NULL;
  return status;
}

void rgi_table_close(rgi_table_reader *reader) {
  if (!reader) return;
  if (reader->release) reader->release(reader);
  rgi_stream_close(&reader->stream);
  free(reader);
}
