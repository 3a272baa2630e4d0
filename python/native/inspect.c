/* Looking inside a structure. */
#include "structure.h"

#include <stdlib.h>
#include <string.h>

static bool get_info(PyObject *object, structure **held, rg_info *info) {
  return to_structure(object, held) && succeeded(rg_get_info((*held)->accel, info));
}

static void *data_of(PyObject *array) { return PyArray_DATA((PyArrayObject *)array); }

static PyObject *info(PyObject *module, PyObject *object) {
  (void)module;
  structure *held;
  rg_info facts;
  if (!get_info(object, &held, &facts)) return NULL;
  const double *lo = facts.bounds.lo, *hi = facts.bounds.hi;
  return Py_BuildValue("iiisnnn((ddd)(ddd))", facts.method, facts.quality, facts.geometry,
                       facts.isa, facts.primitives, facts.skipped, rg_memory_bytes(held->accel),
                       lo[0], lo[1], lo[2], hi[0], hi[1], hi[2]);
}

static PyObject *statistics(PyObject *module, PyObject *object) {
  (void)module;
  structure *held;
  if (!to_structure(object, &held)) return NULL;
  rg_statistics tree;
  rg_status status;
  READING(held, status = rg_get_statistics(held->accel, &tree));
  if (!succeeded(status)) return NULL;
  return Py_BuildValue("nnnId", tree.nodes, tree.leaves, tree.references, tree.depth,
                       tree.sah_cost);
}

static PyObject *triangles(PyObject *module, PyObject *object) {
  (void)module;
  structure *held;
  rg_info facts;
  if (!get_info(object, &held, &facts)) return NULL;
  npy_intp shape[] = {(npy_intp)facts.primitives, 3, 3};
  PyObject *corners = PyArray_SimpleNew(3, shape, NPY_DOUBLE);
  if (!corners) return NULL;
  rg_status status;
  READING(held, status = rg_get_triangles(held->accel, data_of(corners)));
  if (!succeeded(status)) Py_CLEAR(corners);
  return corners;
}

/* Gives a list of the distinct structures. */
static PyObject *number_parts(structure *held, const rg_instance *instances, size_t count,
                              uint32_t *which) {
  PyObject *parts = PyList_New(0), *numbers = parts ? PyDict_New() : NULL;
  for (size_t i = 0; numbers && i < count && !PyErr_Occurred(); i++) {
    PyObject *address = PyLong_FromVoidPtr((void *)instances[i].accel);
    PyObject *number = address ? Py_XNewRef(PyDict_GetItem(numbers, address)) : NULL;
    if (address && !number && (number = PyLong_FromSsize_t(PyList_Size(parts)))) {
      PyObject *part = borrow_accel(held, instances[i].accel);
      if (part && PyList_Append(parts, part) == 0) PyDict_SetItem(numbers, address, number);
      Py_XDECREF(part);
    }
    if (number) which[i] = (uint32_t)PyLong_AsSsize_t(number);
    Py_XDECREF(number);
    Py_XDECREF(address);
  }
  Py_XDECREF(numbers);
  if (PyErr_Occurred()) Py_CLEAR(parts);
  return parts;
}

/* Gives what build_instances takes. */
static PyObject *instances(PyObject *module, PyObject *object) {
  (void)module;
  structure *held;
  rg_info facts;
  if (!get_info(object, &held, &facts)) return NULL;
  rg_instance *all = malloc((facts.primitives + 1) * sizeof *all);
  if (!all) return PyErr_NoMemory();
  npy_intp shape[] = {(npy_intp)facts.primitives, 3, 4};
  PyObject *which = NULL, *transforms = NULL, *masks = NULL, *parts = NULL;
  if (succeeded(rg_get_instances(held->accel, all)) &&
      (which = PyArray_SimpleNew(1, shape, NPY_UINT32)) &&
      (transforms = PyArray_SimpleNew(3, shape, NPY_DOUBLE)) &&
      (masks = PyArray_SimpleNew(1, shape, NPY_UINT32)))
    parts = number_parts(held, all, facts.primitives, data_of(which));
  for (size_t i = 0; parts && i < facts.primitives; i++) {
    memcpy((double *)data_of(transforms) + 12 * i, all[i].transform, sizeof all[i].transform);
    ((uint32_t *)data_of(masks))[i] = all[i].mask;
  }
  free(all);
  /* This releases them all if one is null. */
  return Py_BuildValue("NNNN", parts, which, transforms, masks);
}

PyMethodDef inspect_functions[] = {{"info", info, METH_O, NULL},
                                   {"statistics", statistics, METH_O, NULL},
                                   {"triangles", triangles, METH_O, NULL},
                                   {"instances", instances, METH_O, NULL},
                                   {0}};
