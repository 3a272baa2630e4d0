/* What the table formats share. A reader hands out chunks, which threads decode side by side. */
#pragma once

#include "io/stream.h"
#include "table.h"

enum { RGI_TABLE_CHUNK_BYTES = 1 << 17, RGI_TABLE_MAX_FIELDS = 256, RGI_IGNORED_FIELD = -1 };

typedef struct {
  const char *begin, *end;
} rgi_span;

/* Where a text first uses each kind of decimal mark, as a line number; 0 for nowhere. */
typedef struct {
  uint64_t point, comma;
  uint64_t doubtful_comma; /* as in 1,234, which may also be a thousand */
} rgi_decimal_marks;

typedef struct {
  char *buffer; /* RGI_TABLE_CHUNK_BYTES, and a 0 after them */
  size_t size;
  uint64_t first_row; /* where the format knows it */
  double *rows;       /* room for the reader's chunk_rows */
  size_t row_count;
  uint64_t lines; /* read so far; after a failure, the bad one is the last of them */
  rgi_decimal_marks marks;
  double fraction; /* of the input that ends here, or negative */
  bool last;
} rgi_table_chunk;

/* The row slot of each field of a file. */
typedef struct {
  int slots[RGI_TABLE_MAX_FIELDS];
  size_t field_count;
} rgi_field_map;

/* Each format's state starts with this. */
struct rgi_table_reader {
  /* One chunk at a time. */
  rg_status (*take)(rgi_table_reader *reader, rgi_table_chunk *chunk);
  /* Fills the rows, beside other calls. */
  rg_status (*decode)(const rgi_table_reader *reader, rgi_table_chunk *chunk);
  /* One chunk at a time and in order, with the status so far. May be null. */
  rg_status (*accept)(rgi_table_reader *reader, const rgi_table_chunk *chunk, rg_status status);
  void (*release)(rgi_table_reader *reader); /* may be null */
  rgi_table_options options;
  rgi_stream stream;
  rgi_table_shape shape;
  size_t chunk_rows;
};

/* Each moves `base` into a new *reader, even if it then fails, unless memory has run out. */
rg_status rgi_open_csv(const rgi_table_reader *base, rgi_table_reader **reader);
rg_status rgi_open_npy(const rgi_table_reader *base, rgi_table_reader **reader);

/* The next chunk of a reader with a known shape, of which *taken rows are gone. */
void rgi_take_rows(const rgi_table_reader *reader, uint64_t *taken, rgi_table_chunk *chunk);
uint64_t rgi_shape_rows(const rgi_table_shape *shape);
/* Gives the optional columns their defaults. */
void rgi_preset_row(const rgi_table_options *options, double *row);

/* ---- Columns */

/* How many of the required columns are among `names`. */
unsigned rgi_count_known_names(const rgi_table_schema *schema, const rgi_span *names, size_t count);
/* Finds the columns by options.columns, else by `names` unless those are null, else by position.
 * The message of a failure lacks the file's name. */
rg_status rgi_map_fields(const rgi_table_reader *reader, const rgi_span *names, size_t count,
                         rgi_field_map *map);

static inline rg_status rgi_table_no_memory(void) {
  rg_fail(RG_ERROR_MEMORY, "out of memory");
  return RG_ERROR_MEMORY;
}
