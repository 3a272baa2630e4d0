/* The header of a .npy file, versions 1 to 3, as numpy.lib.format describes it. */
#pragma once

#include "io/number.h"
#include "reader.h"

typedef struct {
  char name[24]; /* in a structured array. Each part of a vector gets x, y or z appended */
  size_t offset; /* in an element */
  rgi_scalar_type type;
  bool big_endian;
  bool numeric;
} rgi_npy_field;

typedef struct {
  rgi_npy_field fields[RGI_TABLE_MAX_FIELDS]; /* a plain array has one */
  size_t field_count, element_bytes;
  bool structured, fortran_order;
  rgi_table_shape shape;
} rgi_npy_header;

/* Leaves the stream at the data, whose size in bytes is below 2^62. */
rg_status rgi_npy_read_header(rgi_stream *stream, rgi_npy_header *header);
