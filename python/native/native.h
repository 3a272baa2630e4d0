/* What the files of the extension module share. The package checks and converts what it can in
 * Python; C handles the calls whose speed depends on it, and keeps memory safe whatever it is
 * given. */
#pragma once

#define PY_SSIZE_T_CLEAN
#define Py_LIMITED_API 0x030a0000
#include <Python.h>

#define NPY_NO_DEPRECATED_API NPY_1_23_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL raygrove_numpy_api
#ifndef IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

#include "base/compiler.h"

#include <raygrove.h>

/* Runs `statement` while other Python threads do. */
#define WITHOUT_GIL(statement)                                                                     \
  do {                                                                                             \
    PyThreadState *thread_state = PyEval_SaveThread();                                             \
    statement;                                                                                     \
    PyEval_RestoreThread(thread_state);                                                            \
  } while (0)

/* Long calls look for Ctrl-C about this often. */
#define SECONDS_BETWEEN_SIGNAL_CHECKS 0.1

double seconds_now(void);

/* Raises the exception that stands for a failed status. */
void raise_status(rg_status status, const char *message);
/* Whether the status is RG_OK. If not, raises with this thread's latest message. */
bool succeeded(rg_status status);

/* The data of `object`, which must be a packed array of `type`, and its size in `*rows` of `width`
 * numbers. Otherwise raises and returns null. */
void *packed_rows(PyObject *object, int type, size_t width, size_t *rows);

/* Functions of the module, by file. Each list ends with a null name. */
extern PyMethodDef build_functions[], file_functions[], image_functions[], inspect_functions[],
    query_functions[], render_functions[];
