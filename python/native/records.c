/* The copying loops. Each is specialised by constant arguments to one inlined function. */
#include "records.h"

#include <string.h>

#define EACH_READABLE_TYPE(X)                                                                      \
  X(NPY_FLOAT, float)                                                                              \
  X(NPY_DOUBLE, double)                                                                            \
  X(NPY_BYTE, npy_byte)                                                                            \
  X(NPY_UBYTE, npy_ubyte)                                                                          \
  X(NPY_SHORT, npy_short)                                                                          \
  X(NPY_USHORT, npy_ushort)                                                                        \
  X(NPY_INT, npy_int)                                                                              \
  X(NPY_UINT, npy_uint)                                                                            \
  X(NPY_LONG, npy_long)                                                                            \
  X(NPY_ULONG, npy_ulong)                                                                          \
  X(NPY_LONGLONG, npy_longlong)                                                                    \
  X(NPY_ULONGLONG, npy_ulonglong)

/* A stretch of one column, with constant strides. */
typedef struct {
  const char *from;
  npy_intp stride, component_stride;
  char *to;
  size_t record_bytes, count;
} run;

/* A chunk's slice of an array is too short for the processor's own prefetcher to get going. */
RGI_INLINE void prefetch_ahead(const char *address) {
  __builtin_prefetch((const void *)((uintptr_t)address + 8192));
}

RGI_INLINE double read_number(const char *from, int type) {
#define READ(number, c_type)                                                                       \
  if (type == (number)) {                                                                          \
    c_type value;                                                                                  \
    memcpy(&value, from, sizeof value);                                                            \
    return (double)value;                                                                          \
  }
  EACH_READABLE_TYPE(READ)
  return 0;
}

RGI_INLINE void write_number(char *to, int component, int type, double value) {
  if (type == NPY_FLOAT)
    ((float *)to)[component] = (float)value;
  else if (type == NPY_DOUBLE)
    ((double *)to)[component] = value;
  else /* a mask, or an index, where -1 stands for RG_MISS */
    ((uint32_t *)to)[component] = value >= 0 && value <= UINT32_MAX ? (uint32_t)value : RG_MISS;
}

RGI_INLINE void convert(run items, int from_type, int to_type, int width) {
  for (size_t i = 0; i < items.count; i++) {
    prefetch_ahead(items.from);
    for (int k = 0; k < width; k++)
      write_number(items.to, k, to_type,
                   read_number(items.from + k * items.component_stride, from_type));
    items.from += items.stride;
    items.to += items.record_bytes;
  }
}

RGI_INLINE void copy_vectors(run items, size_t bytes) {
  for (size_t i = 0; i < items.count; i++) {
    prefetch_ahead(items.from);
    memcpy(items.to, items.from, bytes);
    items.from += items.stride;
    items.to += items.record_bytes;
  }
}

RGI_INLINE void convert_from(run items, int type, const field *into) {
  npy_intp size = type == NPY_FLOAT ? sizeof(float) : sizeof(double);
  if ((type == NPY_FLOAT || type == NPY_DOUBLE) && into->type == type && into->width == 3 &&
      items.component_stride == size)
    copy_vectors(items, 3 * (size_t)size);
  else if (into->type == NPY_FLOAT && into->width == 3)
    convert(items, type, NPY_FLOAT, 3);
  else if (into->type == NPY_FLOAT && into->width == 1)
    convert(items, type, NPY_FLOAT, 1);
  else if (into->type == NPY_DOUBLE && into->width == 3)
    convert(items, type, NPY_DOUBLE, 3);
  else if (into->type == NPY_DOUBLE && into->width == 1)
    convert(items, type, NPY_DOUBLE, 1);
  else
    convert(items, type, into->type, into->width);
}

RGI_INLINE void convert_run(run items, const column *input) {
#define CONVERT(number, c_type)                                                                    \
  case number:                                                                                     \
    convert_from(items, number, input->field);                                                     \
    break;
  switch (input->type) { EACH_READABLE_TYPE(CONVERT) }
}

void gather(const column *input, size_t first, size_t count, char *records, size_t record_bytes) {
  const npy_intp *lengths = input->axes.lengths, *strides = input->strides;
  int last = input->axes.dimensions - 1;
  npy_intp index[MOST_DIMENSIONS];
  for (int axis = last; axis > 0; axis--) {
    index[axis] = (npy_intp)(first % (size_t)lengths[axis]);
    first /= (size_t)lengths[axis];
  }
  index[0] = (npy_intp)first;

  run items = {.stride = strides[last],
               .component_stride = input->component_stride,
               .to = records + input->field->offset,
               .record_bytes = record_bytes};
  for (; count; count -= items.count, items.to += items.count * record_bytes) {
    items.from = input->data;
    for (int axis = 0; axis <= last; axis++) items.from += index[axis] * strides[axis];
    items.count = RGI_MIN(count, (size_t)(lengths[last] - index[last]));
    convert_run(items, input);
    index[last] = 0;
    for (int axis = last - 1; axis >= 0 && ++index[axis] == lengths[axis]; axis--) index[axis] = 0;
  }
}

PyObject *new_arrays(const record *layout, batch_shape shape, char *data[MOST_FIELDS]) {
  int count = count_fields(layout);
  PyObject *arrays = PyTuple_New(count);
  for (int i = 0; arrays && i < count; i++) {
    const field *from = layout->fields + i;
    shape.lengths[shape.dimensions] = from->width;
    PyObject *array =
        PyArray_SimpleNew(shape.dimensions + (from->width > 1), shape.lengths, from->type);
    if (array) data[i] = PyArray_DATA((PyArrayObject *)array);
    if (!array || PyTuple_SetItem(arrays, i, array) < 0) Py_CLEAR(arrays);
  }
  return arrays;
}

RGI_INLINE void copy_members(char *to, const char *from, size_t record_bytes, size_t count,
                             size_t bytes) {
  enum { GROUP = 8 };
  for (; count >= GROUP; count -= GROUP) {
    prefetch_ahead(to);
    for (int i = 0; i < GROUP; i++, to += bytes, from += record_bytes) memcpy(to, from, bytes);
  }
  for (; count; count--, to += bytes, from += record_bytes) memcpy(to, from, bytes);
}

void scatter(const record *layout, const char *records, size_t count, char *const data[MOST_FIELDS],
             size_t first) {
  for (int i = 0; layout->fields[i].name; i++) {
    const field *member = layout->fields + i;
    size_t bytes = member->type == NPY_BOOL ? 1 : member->type == NPY_DOUBLE ? 8 : 4;
    bytes *= (size_t)member->width;
    char *to = data[i] + first * bytes;
    const char *from = records + member->offset;
    if (bytes == layout->bytes)
      memcpy(to, from, count * bytes);
    else if (bytes == 4)
      copy_members(to, from, layout->bytes, count, 4);
    else if (bytes == 8)
      copy_members(to, from, layout->bytes, count, 8);
    else if (bytes == 12)
      copy_members(to, from, layout->bytes, count, 12);
    else
      copy_members(to, from, layout->bytes, count, sizeof(double[3]));
  }
}
