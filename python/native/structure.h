/* The Python object that holds an rg_accel.
 *
 * There are no locks, so nothing can hang after a fork or in a signal handler. Whoever reads a
 * structure without the GIL pins it first, and a refit that finds it pinned works on a copy. */
#pragma once

#include "native.h"

typedef struct {
  PyObject ob_base;
  rg_accel *accel;
  PyObject *lender; /* the structure of instances that owns `accel`, or null if this one does */
  size_t pins;      /* running readers, and one for each time that it has been instanced */
} structure;

#define READING(held, statement)                                                                   \
  do {                                                                                             \
    (held)->pins++;                                                                                \
    WITHOUT_GIL(statement);                                                                        \
    (held)->pins--;                                                                                \
  } while (0)

bool add_structure_type(PyObject *module);

/* Takes over the result of a build, or raises for its status. */
PyObject *wrap_accel(rg_status status, rg_accel *accel);
/* One of the structures that `lender` instances. */
PyObject *borrow_accel(structure *lender, const rg_accel *accel);

/* Converters for "O&": to a structure *, and from a BuildOptions tuple to rg_build_options. */
int to_structure(PyObject *object, void *result);
int to_build_options(PyObject *object, void *result);
