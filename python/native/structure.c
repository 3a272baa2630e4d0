#include "structure.h"

static PyTypeObject *structure_type;

static void free_structure(PyObject *object) {
  structure *held = (structure *)object;
  if (!held->lender) rg_free(held->accel);
  Py_XDECREF(held->lender);
  PyObject_Free(object);
  Py_DECREF(structure_type);
}

bool add_structure_type(PyObject *module) {
  static PyType_Slot slots[] = {{Py_tp_dealloc, (void *)free_structure}, {0}};
  static PyType_Spec spec = {.name = "raygrove._native.Structure",
                             .basicsize = sizeof(structure),
                             .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                             .slots = slots};
  structure_type = (PyTypeObject *)PyType_FromSpec(&spec);
  return structure_type && PyModule_AddType(module, structure_type) == 0;
}

PyObject *wrap_accel(rg_status status, rg_accel *accel) {
  if (!succeeded(status)) return NULL;
  structure *held = (structure *)PyType_GenericAlloc(structure_type, 0);
  if (held)
    held->accel = accel;
  else
    rg_free(accel);
  return (PyObject *)held;
}

PyObject *borrow_accel(structure *lender, const rg_accel *accel) {
  structure *held = (structure *)PyType_GenericAlloc(structure_type, 0);
  if (!held) return NULL;
  held->accel = (rg_accel *)accel;
  held->lender = Py_NewRef((PyObject *)lender);
  held->pins = 1;
  return (PyObject *)held;
}

int to_structure(PyObject *object, void *result) {
  *(structure **)result = (structure *)object;
  if (Py_IS_TYPE(object, structure_type)) return 1;
  PyErr_SetString(PyExc_TypeError, "expected a Structure");
  return 0;
}

int to_build_options(PyObject *object, void *result) {
  rg_build_options *options = result;
  *options = (rg_build_options){0};
  return PyArg_ParseTuple(object, "IIIIIIIIf", &options->method, &options->quality,
                          &options->threads, &options->leaf_size, &options->max_depth,
                          &options->buckets, &options->split_rule, &options->candidates,
                          &options->density);
}
