/* Runs bytes through the table pipeline, as rays and as points, and checks what must always hold.
 */
#pragma once

#include "io/table/table.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void ignore_warning(const char *format, ...) { (void)format; }

static rg_status echo_rows(void *schema, const rgi_table_batch *batch) {
  size_t row_bytes = ((const rgi_table_schema *)schema)->column_count * sizeof(double);
  return rgi_table_emit(batch->sink, batch->rows, row_bytes, batch->count);
}

static void read_table(const char *path, size_t size, const rgi_table_schema *schema) {
  static const rgi_table_field fields[] = {{"first", RGI_FIELD_DOUBLE, 0},
                                           {"any_bits", RGI_FIELD_FLOAT, 8}};
  static const double defaults[RGI_TABLE_MAX_COLUMNS];
  const rgi_table_options options = {
      .schema = schema, .defaults = defaults, .warn = ignore_warning};
  const rgi_table_job job = {.answer = echo_rows,
                             .user = (void *)schema,
                             .threads = 1,
                             .fields = fields,
                             .field_count = 2};
  FILE *output = fopen("/dev/null", "w");
  rgi_table_reader *reader;
  uint64_t rows = 0;
  rg_status status = rgi_table_open(path, &options, &reader);
  if (!status) status = rgi_table_run(reader, &job, output, "output", &rows);
  if (status ? !strstr(rg_error_message(), path) : rows > size) abort();
  rgi_table_close(reader);
  (void)fclose(output);
}

static void fuzz_table(const char *prefix, const uint8_t *data, size_t size) {
  int file = memfd_create("table", 0);
  if (write(file, prefix, strlen(prefix)) < 0 || write(file, data, size) < 0) abort();
  char path[32];
  (void)snprintf(path, sizeof path, "/dev/fd/%d", file);
  read_table(path, size, &rgi_ray_table);
  read_table(path, size, &rgi_point_table);
  (void)close(file);
}
