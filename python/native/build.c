/* Building and refitting structures. */
#include "structure.h"

#include <stdlib.h>
#include <string.h>

/* Leaves `*values` null for None. */
static bool optional_indices(PyObject *object, size_t width, const uint32_t **values,
                             size_t *rows) {
  return object == Py_None || (*values = packed_rows(object, NPY_UINT32, width, rows));
}

static bool same_count(size_t count, size_t wanted) {
  if (count != wanted) PyErr_SetString(PyExc_ValueError, "the arrays differ in length");
  return count == wanted;
}

/* A converter for "O&", from (vertices, faces or None, masks or None). */
static int to_mesh(PyObject *object, void *result) {
  PyObject *vertices, *faces, *masks;
  if (!PyArg_ParseTuple(object, "O!OO", &PyArray_Type, &vertices, &faces, &masks)) return 0;
  rg_mesh *mesh = result;
  *mesh = (rg_mesh){0};
  if (PyArray_TYPE((PyArrayObject *)vertices) == NPY_FLOAT)
    mesh->vertices = packed_rows(vertices, NPY_FLOAT, 3, &mesh->vertex_count);
  else
    mesh->vertices_f64 = packed_rows(vertices, NPY_DOUBLE, 3, &mesh->vertex_count);
  mesh->triangle_count = mesh->vertex_count / 3;
  if (PyErr_Occurred() || !optional_indices(faces, 3, &mesh->indices, &mesh->triangle_count))
    return 0;
  size_t mask_count = mesh->triangle_count;
  return optional_indices(masks, 1, &mesh->masks, &mask_count) &&
         same_count(mask_count, mesh->triangle_count);
}

static PyObject *build_mesh(PyObject *module, PyObject *arguments) {
  (void)module;
  rg_mesh mesh;
  rg_build_options options;
  if (!PyArg_ParseTuple(arguments, "O&O&", to_mesh, &mesh, to_build_options, &options)) return NULL;
  rg_accel *accel;
  rg_status status;
  WITHOUT_GIL(status = rg_build(&mesh, &options, &accel));
  return wrap_accel(status, accel);
}

static PyObject *build_spheres(PyObject *module, PyObject *arguments) {
  (void)module;
  PyObject *rows;
  rg_build_options options;
  if (!PyArg_ParseTuple(arguments, "OO&", &rows, to_build_options, &options)) return NULL;
  size_t count;
  const rg_sphere *spheres = packed_rows(rows, NPY_DOUBLE, 4, &count);
  if (!spheres) return NULL;
  rg_accel *accel;
  rg_status status;
  WITHOUT_GIL(status = rg_build_spheres(spheres, count, &options, &accel));
  return wrap_accel(status, accel);
}

/* Takes a tuple of the distinct structures, then for each instance its index there, its transform
 * and its mask, and the options. */
static PyObject *build_instances(PyObject *module, PyObject *arguments) {
  (void)module;
  PyObject *parts, *arrays[3];
  rg_build_options options;
  if (!PyArg_ParseTuple(arguments, "O!OOOO&", &PyTuple_Type, &parts, arrays, arrays + 1, arrays + 2,
                        to_build_options, &options))
    return NULL;
  size_t count = 0, counts[2];
  const uint32_t *which = packed_rows(arrays[0], NPY_UINT32, 1, &count), *masks;
  const double *transforms;
  if (!which || !(transforms = packed_rows(arrays[1], NPY_DOUBLE, 12, counts)) ||
      !(masks = packed_rows(arrays[2], NPY_UINT32, 1, counts + 1)) ||
      !same_count(counts[0], count) || !same_count(counts[1], count))
    return NULL;

  rg_instance *instances = malloc((count + 1) * sizeof *instances);
  if (!instances) return PyErr_NoMemory();
  for (size_t i = 0; i < count; i++) {
    PyObject *item = PyTuple_GetItem(parts, which[i]);
    structure *part;
    if (!item || !to_structure(item, &part)) {
      free(instances);
      return NULL;
    }
    part->pins++;
    instances[i] = (rg_instance){.accel = part->accel, .mask = masks[i]};
    memcpy(instances[i].transform, transforms + 12 * i, sizeof instances[i].transform);
  }
  rg_accel *accel;
  rg_status status;
  WITHOUT_GIL(status = rg_build_instances(instances, count, &options, &accel));
  free(instances);
  return wrap_accel(status, accel);
}

static rg_status refit_copy(const rg_accel *accel, const rg_mesh *mesh,
                            const rg_build_options *options, rg_accel **copy) {
  size_t size;
  *copy = NULL;
  rg_status status = rg_serialize(accel, NULL, 0, &size);
  if (status != RG_OK) return status;
  void *bytes = malloc(size);
  if (!bytes) return rg_fail(RG_ERROR_MEMORY, "out of memory");
  status = rg_serialize(accel, bytes, size, &size);
  if (status == RG_OK) status = rg_deserialize(bytes, size, options, copy);
  free(bytes);
  if (status == RG_OK) status = rg_refit(*copy, mesh, options);
  if (status != RG_OK) rg_free(*copy);
  return status;
}

/* Gives the same structure, or a copy if anything may be reading it. */
static PyObject *refit(PyObject *module, PyObject *arguments) {
  (void)module;
  structure *held;
  rg_mesh mesh;
  rg_build_options options;
  if (!PyArg_ParseTuple(arguments, "O&O&O&", to_structure, &held, to_mesh, &mesh, to_build_options,
                        &options))
    return NULL;
  rg_status status;
  if (held->pins) {
    rg_accel *copy;
    READING(held, status = refit_copy(held->accel, &mesh, &options, &copy));
    return wrap_accel(status, copy);
  }
  /* The GIL keeps readers from starting. */
  status = rg_refit(held->accel, &mesh, &options);
  return succeeded(status) ? Py_NewRef((PyObject *)held) : NULL;
}

PyMethodDef build_functions[] = {{"build_mesh", build_mesh, METH_VARARGS, NULL},
                                 {"build_spheres", build_spheres, METH_VARARGS, NULL},
                                 {"build_instances", build_instances, METH_VARARGS, NULL},
                                 {"refit", refit, METH_VARARGS, NULL},
                                 {0}};
