/* One line of a text table: its fields, and the numbers in them. */
#pragma once

#include "reader.h"

typedef struct {
  rgi_span fields[RGI_TABLE_MAX_FIELDS + 1]; /* without quotes or blanks around them */
  size_t count;                              /* one past the limit if there are more */
  size_t filled;                             /* without the empty ones at the end */
} rgi_csv_fields;

/* A separator of ' ' is any run of blanks. */
void rgi_csv_split(rgi_span line, char separator, rgi_csv_fields *fields);

typedef enum {
  RGI_NOT_A_NUMBER = 0,
  RGI_NO_MARK,
  RGI_DECIMAL_POINT,
  RGI_DECIMAL_COMMA,
  RGI_DOUBTFUL_COMMA
} rgi_number_form;

rgi_number_form rgi_csv_number(rgi_span field, double *value);
size_t rgi_csv_count_numbers(const rgi_csv_fields *fields);

/* Whether the line, split into `fields`, is empty or a comment. */
bool rgi_csv_is_void(const rgi_table_schema *schema, rgi_span line, const rgi_csv_fields *fields);

typedef struct {
  char separator;
  rgi_field_map map;
} rgi_csv_layout;

/* Reads titles, comments and the header, and leaves the stream at the first row. */
rg_status rgi_csv_read_layout(rgi_table_reader *reader, rgi_csv_layout *layout);

/* Whether a comment could as well be a row whose first field is a name such as #7 or #ff0000. */
bool rgi_csv_hides_a_row(rgi_span line, const rgi_csv_fields *fields, size_t width);
