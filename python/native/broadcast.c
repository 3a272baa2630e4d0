/* Checking the arguments of a query, and lining them up without copying them. */
#include "records.h"

PyArrayObject *numbers_from(PyObject *object, const char *name) {
  PyArrayObject *array =
      (PyArrayObject *)(PyArray_Check(object) ? Py_NewRef(object) : PyArray_FROM_O(object));
  if (!array) {
    if (!PyErr_ExceptionMatches(PyExc_ValueError)) return NULL;
    PyErr_Format(PyExc_ValueError, "%s is not a rectangular array of numbers", name);
  } else if (!PyArray_ISINTEGER(array) && !PyArray_ISFLOAT(array)) {
    PyErr_Format(PyExc_TypeError, "%s must hold integers or floats, not %S", name,
                 PyArray_DESCR(array));
    Py_CLEAR(array);
  }
  return array;
}

/* `format` takes the argument's name, its shape and `other`, which is released. */
static bool refuse_shape(const column *input, const char *format, PyObject *other) {
  PyObject *shape =
      PyArray_IntTupleFromIntp(PyArray_NDIM(input->array), PyArray_DIMS(input->array));
  if (shape && other) PyErr_Format(PyExc_ValueError, format, input->field->name, shape, other);
  Py_XDECREF(shape);
  Py_XDECREF(other);
  return false;
}

static bool replace_array(column *input, PyObject *replacement) {
  Py_DECREF(input->array);
  input->array = (PyArrayObject *)replacement;
  return replacement != NULL;
}

static bool read_plain_number(PyObject *object, double *number) {
  int overflow = 0;
  if (PyFloat_CheckExact(object))
    *number = PyFloat_AsDouble(object);
  else if (PyLong_CheckExact(object))
    *number = (double)PyLong_AsLongAndOverflow(object, &overflow);
  else
    return false;
  return !overflow;
}

/* Making an array of one number or one vector would take longer than tracing a ray. */
static bool read_plain_item(PyObject *object, int width, double numbers[3]) {
  if (width == 1) return read_plain_number(object, numbers);
  bool is_list = PyList_CheckExact(object);
  if (!(is_list || PyTuple_CheckExact(object)) || Py_SIZE(object) != width) return false;
  for (int k = 0; k < width; k++)
    if (!read_plain_number((is_list ? PyList_GetItem : PyTuple_GetItem)(object, k), numbers + k))
      return false;
  return true;
}

bool open_column(column *input, PyObject *object, const field *into) {
  input->field = into;
  input->array = NULL;
  input->component_stride = sizeof(double);
  if (read_plain_item(object, into->width, input->numbers)) {
    input->data = (const char *)input->numbers;
    input->type = NPY_DOUBLE;
    return true;
  }
  input->array = numbers_from(object, into->name);
  if (!input->array) return false;

  int type = PyArray_TYPE(input->array), last = PyArray_NDIM(input->array) - 1;
  /* The few layouts that gather() does not read. */
  if ((type == NPY_HALF || type == NPY_LONGDOUBLE || PyArray_ISBYTESWAPPED(input->array)) &&
      !replace_array(input, PyArray_Cast(input->array, NPY_DOUBLE)))
    return false;
  if (last >= MOST_DIMENSIONS)
    return refuse_shape(input, "%s has shape %R, with more than %R axes",
                        PyLong_FromLong(MOST_DIMENSIONS));
  if (into->width > 1) {
    if (last == 0 && PyArray_DIM(input->array, 0) == 0) { /* an empty list */
      if (!replace_array(input, PyArray_SimpleNew(2, ((npy_intp[]){0, into->width}), NPY_FLOAT)))
        return false;
      last = 1;
    }
    if (last < 0 || PyArray_DIM(input->array, last) != into->width)
      return refuse_shape(input, "%s has shape %R, but must have shape (..., %R)",
                          PyLong_FromLong(into->width));
    input->component_stride = PyArray_STRIDE(input->array, last);
  }
  input->data = PyArray_DATA(input->array);
  input->type = PyArray_TYPE(input->array);
  return true;
}

static int batch_dimensions(const column *input) {
  return input->array ? PyArray_NDIM(input->array) - (input->field->width > 1) : 0;
}

static bool fits(const column *input, const batch_shape *shape) {
  int own = batch_dimensions(input), missing = shape->dimensions - own;
  for (int axis = 0; missing >= 0 && axis < own; axis++) {
    npy_intp length = PyArray_DIM(input->array, axis);
    if (length != 1 && length != shape->lengths[missing + axis]) return false;
  }
  return missing >= 0;
}

/* Merged axes give gather() long runs. */
static void merge_axes(column *input, const batch_shape *shape) {
  int missing = shape->dimensions - batch_dimensions(input), last = 0;
  npy_intp *lengths = input->axes.lengths, *strides = input->strides;
  lengths[0] = 1;
  strides[0] = 0;
  for (int axis = 0; axis < shape->dimensions; axis++) {
    npy_intp length = shape->lengths[axis];
    if (length == 1) continue;
    bool repeats = axis < missing || PyArray_DIM(input->array, axis - missing) == 1;
    npy_intp stride = repeats ? 0 : PyArray_STRIDE(input->array, axis - missing);
    if (lengths[last] != 1 && strides[last] != stride * length) lengths[++last] = 1;
    lengths[last] *= length;
    strides[last] = stride;
  }
  input->axes.dimensions = last + 1;
}

bool broadcast_columns(column *inputs, int count, batch_shape *shape) {
  shape->dimensions = 0;
  for (int i = 0; i < count; i++)
    if (inputs[i].field->width > 1)
      shape->dimensions = RGI_MAX(shape->dimensions, batch_dimensions(inputs + i));
  for (int axis = 0; axis < shape->dimensions; axis++) shape->lengths[axis] = 1;
  for (int i = 0; i < count; i++) {
    int own = inputs[i].field->width > 1 ? batch_dimensions(inputs + i) : 0;
    npy_intp *lengths = shape->lengths + shape->dimensions - own;
    for (int axis = 0; axis < own; axis++)
      if (lengths[axis] == 1) lengths[axis] = PyArray_DIM(inputs[i].array, axis);
  }
  if (PyArray_OverflowMultiplyList(shape->lengths, shape->dimensions) < 0) {
    PyErr_NoMemory();
    return false;
  }
  for (int i = 0; i < count; i++) {
    if (!fits(inputs + i, shape))
      return refuse_shape(inputs + i, "%s has shape %R, which does not fit a batch of shape %R",
                          PyArray_IntTupleFromIntp(shape->dimensions, shape->lengths));
    merge_axes(inputs + i, shape);
  }
  return true;
}
