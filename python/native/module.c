/* The module raygrove._native, and its errors. */
#define IMPORTS_NUMPY
#include "structure.h"

#include <time.h>

double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void raise_status(rg_status status, const char *message) {
  PyObject *type = status == RG_ERROR_MEMORY        ? PyExc_MemoryError
                   : status == RG_ERROR_UNSUPPORTED ? PyExc_NotImplementedError
                   : status == RG_ERROR_IO          ? PyExc_OSError
                                                    : PyExc_ValueError;
  /* Unlike PyErr_SetString, this takes file names that are not UTF-8. */
  PyErr_Format(type, "%s", message);
}

bool succeeded(rg_status status) {
  if (status != RG_OK) raise_status(status, rg_error_message());
  return status == RG_OK;
}

void *packed_rows(PyObject *object, int type, size_t width, size_t *rows) {
  PyArrayObject *array = (PyArrayObject *)object;
  if (!PyArray_Check(object) || PyArray_TYPE(array) != type || !PyArray_ISCARRAY_RO(array) ||
      (size_t)PyArray_SIZE(array) % width) {
    PyErr_SetString(PyExc_TypeError, "expected a packed array of another type or size");
    return NULL;
  }
  *rows = (size_t)PyArray_SIZE(array) / width;
  return PyArray_DATA(array);
}

static PyObject *method_names(void) {
  PyObject *names = PyTuple_New(RG_METHOD_COUNT);
  for (int method = 0; names && method < RG_METHOD_COUNT; method++) {
    PyObject *name = PyUnicode_FromString(rg_method_name((rg_method)method));
    if (!name || PyTuple_SetItem(names, method, name) < 0) Py_CLEAR(names);
  }
  return names;
}

static bool fill_module(PyObject *module) {
  PyMethodDef *lists[] = {build_functions,   file_functions,  image_functions,
                          inspect_functions, query_functions, render_functions};
  for (size_t i = 0; i < sizeof lists / sizeof(PyMethodDef *); i++)
    if (PyModule_AddFunctions(module, lists[i]) < 0) return false;
  PyObject *methods = method_names();
  bool added = PyModule_AddObjectRef(module, "METHODS", methods) == 0;
  Py_XDECREF(methods);
  return added && PyModule_AddStringConstant(module, "VERSION", RG_VERSION) == 0 &&
         add_structure_type(module);
}

PyMODINIT_FUNC PyInit__native(void) {
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "raygrove._native",
                                   .m_size = -1};
  import_array();
  PyObject *module = PyModule_Create(&definition);
  if (module && !fill_module(module)) Py_CLEAR(module);
  return module;
}
