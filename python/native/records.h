/* Between NumPy's arrays, one for each field, and the library's arrays of structs. */
#pragma once

#include "native.h"

enum { MOST_FIELDS = 5, MOST_DIMENSIONS = 32 };

typedef struct {
  const char *name; /* of the argument, for errors */
  int type;         /* NumPy's number for the member's type */
  int width;        /* above 1, the length of the array's last axis */
  size_t offset;
} field;

/* A struct, as a list of fields that ends at a null name. */
typedef struct {
  size_t bytes;
  field fields[MOST_FIELDS + 1];
} record;

/* 0 for null. */
static inline int count_fields(const record *layout) {
  int count = 0;
  while (layout && layout->fields[count].name) count++;
  return count;
}

typedef struct {
  int dimensions;
  npy_intp lengths[MOST_DIMENSIONS + 1];
} batch_shape;

/* An argument, read where it lies. It must not move, since `data` may point at `numbers`. */
typedef struct {
  const field *field;
  PyArrayObject *array; /* owned; null where the argument is one plain number or vector */
  double numbers[3];
  const char *data;
  int type;
  npy_intp component_stride;
  batch_shape axes; /* of the batch, merged where this array allows */
  npy_intp strides[MOST_DIMENSIONS];
} column;

/* `object` as an array of integers or floats, or null with an exception that gives `name`. */
PyArrayObject *numbers_from(PyObject *object, const char *name);

/* These return false with an exception set. Even then, the caller releases `array`. */
bool open_column(column *input, PyObject *object, const field *into);
/* Vectors broadcast against each other, and single numbers must fit the shape that they give. */
bool broadcast_columns(column *inputs, int count, batch_shape *shape);

/* Whether all items of the batch share one value. */
static inline bool is_constant(const column *input) {
  return input->axes.dimensions == 1 && input->strides[0] == 0;
}

/* Writes items first <= i < first + count, converted, into that field of consecutive records. */
void gather(const column *input, size_t first, size_t count, char *records, size_t record_bytes);

/* A tuple with an unfilled array for each field, whose data pointers go to `data`. */
PyObject *new_arrays(const record *layout, batch_shape shape, char *data[MOST_FIELDS]);
/* Copies `count` records to those arrays, from item `first` on. */
void scatter(const record *layout, const char *records, size_t count, char *const data[MOST_FIELDS],
             size_t first);
