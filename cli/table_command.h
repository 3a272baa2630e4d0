/* What cast and distance share: one table in, another out. */
#pragma once

#include "io/table/table.h"
#include "options.h"

typedef enum { FORMAT_AUTO, FORMAT_CSV, FORMAT_NPY } table_format;

typedef struct {
  const char *columns, *output;
  table_format format;
} table_settings;

extern const option_entry table_options[];

typedef struct {
  rgi_table_reader *reader;
  rg_output output;
  const char *output_path;
  bool npy;
  rg_accel *accel;
} table_files;

/* Opens the output, and the input unless its path is null, so that a mistake in either shows before
 * the scene loads. Call close_tables whatever the result. */
rg_status open_tables(const table_settings *settings, const char *input_path,
                      const rgi_table_schema *schema, const double *defaults, table_files *files);
/* Runs `job` with a progress bar and commits the output. `noun` is what a row is: "rays". */
rg_status answer_table(table_files *files, rgi_table_job job, const char *noun);
void close_tables(table_files *files);

/* The table job shares rows out among threads, so each query stays on its own. */
#define ONE_THREAD ((rg_query_options){.threads = 1})
