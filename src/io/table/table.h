/* Tables of rays or points in, tables of answers out, as CSV or .npy and in bounded memory. */
#pragma once

#include <raygrove_scene.h>

/* ---- Input. A row is an array of doubles. */

enum { RGI_TABLE_MAX_COLUMNS = 8, RGI_TABLE_MAX_AXES = 8 };

typedef struct {
  const char *names; /* "ox|x|...": lower case, without punctuation, the best first */
  unsigned slot;     /* in a row */
} rgi_table_column;

typedef struct {
  rgi_table_column columns[RGI_TABLE_MAX_COLUMNS]; /* in the order of a table without names */
  unsigned column_count, required_count;           /* the required ones come first */
  const char *expected;                            /* for messages */
} rgi_table_schema;

extern const rgi_table_schema rgi_ray_table;   /* a row is an rg_ray_f64 */
extern const rgi_table_schema rgi_point_table; /* x, y, z */

/* How rows form an array, the last axis running fastest. */
typedef struct {
  bool known;
  unsigned axes;
  uint64_t sizes[RGI_TABLE_MAX_AXES];
} rgi_table_shape;

typedef struct rgi_table_reader rgi_table_reader;

typedef struct {
  const rgi_table_schema *schema;
  const double *defaults; /* a row, for the optional columns; null if there are none */
  const char *columns;    /* "id,x,y,z": in place of the file's own names; may be null */
  void (*warn)(const char *format, ...);
} rgi_table_options;

/* Tells .npy from text by the content. "-" is standard input. Keeps the pointers in `options`. */
rg_status rgi_table_open(const char *path, const rgi_table_options *options,
                         rgi_table_reader **reader);
/* The points of a regular grid, whose outer points lie on `bounds`. An axis with a single point has
 * it in the middle. */
rg_status rgi_table_open_grid(const rg_box_f64 *bounds, const unsigned counts[3],
                              rgi_table_reader **reader);
/* Accepts null. */
void rgi_table_close(rgi_table_reader *reader);

/* ---- Output. A record is a struct, described by its fields. */

typedef enum {
  RGI_FIELD_FLOAT,
  RGI_FIELD_DOUBLE,
  RGI_FIELD_INT32, /* RG_MISS shows as -1 */
  RGI_FIELD_INT64,
  RGI_FIELD_BOOL
} rgi_field_type;

typedef struct {
  const char *name;
  rgi_field_type type;
  size_t offset;
} rgi_table_field;

/* ---- From one to the other */

typedef struct rgi_table_sink rgi_table_sink;

/* Appends records to the answers of the running batch. */
rg_status rgi_table_emit(rgi_table_sink *sink, const void *records, size_t record_size,
                         size_t count);

enum { RGI_TABLE_BATCH_ROWS = 8192 };

typedef struct {
  const double *rows;
  size_t count;       /* at most RGI_TABLE_BATCH_ROWS */
  uint64_t first_row; /* how many came before */
  void *scratch;      /* rgi_table_job.scratch_bytes, for this call alone */
  rgi_table_sink *sink;
} rgi_table_batch;

typedef struct {
  /* Called from several threads at once. Its records are written in the order of the rows. */
  rg_status (*answer)(void *user, const rgi_table_batch *batch);
  /* Called from one thread at a time; may be null. `fraction` is negative where it is unknown. */
  void (*progress)(void *user, uint64_t rows, double fraction);
  void *user, *progress_user;
  size_t scratch_bytes;
  unsigned threads;
  const rgi_table_field *fields;
  size_t field_count;
  bool npy;            /* else CSV */
  bool record_per_row; /* so a .npy result has the shape of the input */
} rgi_table_job;

/* Answers every row, and sets *row_count. The error is that of the first row that has one. */
rg_status rgi_table_run(rgi_table_reader *reader, const rgi_table_job *job, FILE *output,
                        const char *output_name, uint64_t *row_count);
