/* Structures from and to files and bytes. */
#include "files.h"

bool fill_scene(rg_scene *scene, PyObject *sources, bool geometry_only) {
  const rg_load_options options = {.geometry_only = geometry_only};
  for (Py_ssize_t i = 0; i < PyTuple_Size(sources); i++) {
    PyObject *source = PyTuple_GetItem(sources, i);
    structure *held;
    rg_status status;
    if (PyBytes_Check(source)) {
      const char *path = PyBytes_AsString(source);
      WITHOUT_GIL(status = rg_scene_load(scene, path, &options));
    } else {
      if (!to_structure(source, &held)) return false;
      READING(held, status = rg_scene_add_accel(scene, held->accel));
    }
    if (!succeeded(status) || PyErr_CheckSignals() < 0) return false;
  }
  for (size_t i = 0; i < scene->warning_count; i++)
    if (PyErr_WarnFormat(PyExc_RuntimeWarning, 2, "%s", scene->warnings[i]) < 0) return false;
  return true;
}

static PyObject *build_files(PyObject *module, PyObject *arguments) {
  (void)module;
  PyObject *paths, *result = NULL;
  rg_build_options options;
  if (!PyArg_ParseTuple(arguments, "O!O&", &PyTuple_Type, &paths, to_build_options, &options))
    return NULL;
  rg_scene scene = {0};
  if (fill_scene(&scene, paths, true)) {
    rg_scene_accel built;
    rg_status status;
    WITHOUT_GIL(status = rg_scene_build(&scene, RG_LAYOUT_AUTO, &options, &built));
    result = wrap_accel(status, built.accel);
    built.accel = NULL;
    rg_scene_accel_free(&built);
  }
  rg_scene_free(&scene);
  return result;
}

static PyObject *load(PyObject *module, PyObject *arguments) {
  (void)module;
  const char *path;
  rg_build_options options;
  int anew;
  if (!PyArg_ParseTuple(arguments, "yO&p", &path, to_build_options, &options, &anew)) return NULL;
  rg_accel *accel;
  rg_status status;
  WITHOUT_GIL(status = (anew ? rg_load_as : rg_load_with)(path, &options, &accel));
  return wrap_accel(status, accel);
}

static PyObject *save(PyObject *module, PyObject *arguments) {
  (void)module;
  structure *held;
  const char *path;
  if (!PyArg_ParseTuple(arguments, "O&y", to_structure, &held, &path)) return NULL;
  rg_status status;
  READING(held, status = rg_save(held->accel, path));
  return succeeded(status) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *serialize(PyObject *module, PyObject *object) {
  (void)module;
  structure *held;
  size_t size;
  if (!to_structure(object, &held) || !succeeded(rg_serialize(held->accel, NULL, 0, &size)))
    return NULL;
  PyObject *bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
  if (!bytes) return NULL;
  char *data = PyBytes_AsString(bytes);
  rg_status status;
  READING(held, status = rg_serialize(held->accel, data, size, &size));
  if (!succeeded(status)) Py_CLEAR(bytes);
  return bytes;
}

static PyObject *deserialize(PyObject *module, PyObject *bytes) {
  (void)module;
  char *data;
  Py_ssize_t size;
  if (PyBytes_AsStringAndSize(bytes, &data, &size) < 0) return NULL;
  rg_accel *accel;
  rg_status status;
  WITHOUT_GIL(status = rg_deserialize(data, (size_t)size, NULL, &accel));
  return wrap_accel(status, accel);
}

PyMethodDef file_functions[] = {{"build_files", build_files, METH_VARARGS, NULL},
                                {"load", load, METH_VARARGS, NULL},
                                {"save", save, METH_VARARGS, NULL},
                                {"serialize", serialize, METH_O, NULL},
                                {"deserialize", deserialize, METH_O, NULL},
                                {0}};
