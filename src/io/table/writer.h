/* Records as CSV or .npy bytes, and the file that they go to. */
#pragma once

#include "table.h"

typedef struct {
  const rgi_table_job *job;
  const char *name;
  FILE *output;
  FILE *spool; /* holds a .npy file's records where its header cannot be corrected later */
  rgi_table_shape shape;
  uint64_t record_count;
} rgi_table_writer;

/* The most bytes that encoding one record may overwrite. */
size_t rgi_record_room(const rgi_table_job *job);
/* Returns the end of the bytes. */
char *rgi_encode_records(const rgi_table_job *job, const char *records, size_t record_size,
                         size_t count, char *out);

/* Set job, name, output and shape first. */
rg_status rgi_writer_start(rgi_table_writer *writer);
rg_status rgi_writer_append(rgi_table_writer *writer, const char *bytes, size_t size,
                            uint64_t record_count);
/* Completes the file if `status` is RG_OK, and releases the writer either way. */
rg_status rgi_writer_finish(rgi_table_writer *writer, rg_status status);
