/* The entry point of all queries. */
#include "query_table.h"
#include "structure.h"

/* The arguments. ARRAYS is a tuple with an item for each field that the query reads. */
enum { STRUCTURE, NAME, ARRAYS, THREADS, CULL_BACK_FACES, LIMIT, RADIUS };

static bool read_count(PyObject *object, const char *name, uint32_t *result) {
  Py_ssize_t count = PyNumber_AsSsize_t(object, NULL);
  *result = (uint32_t)RGI_MIN((size_t)count, UINT32_MAX);
  if (count >= 0) return true;
  PyObject *type = PyErr_Occurred() ? PyExc_TypeError : PyExc_ValueError;
  PyErr_Format(type, "%s must be an integer of at least 0", name);
  return false;
}

/* Those after THREADS may be left out. */
static bool read_settings(batch *job, PyObject *const *arguments, Py_ssize_t count) {
  int culls = count > CULL_BACK_FACES ? PyObject_IsTrue(arguments[CULL_BACK_FACES]) : 0;
  job->settings.options = (rg_query_options){.threads = 1, .cull_back_faces = culls};
  job->limit = UINT32_MAX;
  if (culls < 0 || !read_count(arguments[THREADS], "threads", &job->threads)) return false;
  if (count > LIMIT && arguments[LIMIT] != Py_None &&
      !read_count(arguments[LIMIT], "max_hits", &job->limit))
    return false;
  if (count <= RADIUS) return true;
  job->settings.radius = (float)PyFloat_AsDouble(arguments[RADIUS]);
  if (!PyErr_Occurred()) return true;
  PyErr_SetString(PyExc_TypeError, "radius must be one number");
  return false;
}

/* Whether float32 loses nothing of a column, as far as that is quick to tell. */
static bool floats_hold(const column *input) {
  if (input->type == NPY_FLOAT || input->field->width == 1) return true;
  if (!is_constant(input) || input->axes.lengths[0] == 0) return false;
  rg_ray_f64 largest_item;
  gather(input, 0, 1, (char *)&largest_item, sizeof largest_item);
  const double *vector = (const double *)((char *)&largest_item + input->field->offset);
  return (float)vector[0] == vector[0] && (float)vector[1] == vector[1] &&
         (float)vector[2] == vector[2];
}

/* The float32 forms are smaller and quicker, and give the same bits for the values they hold. */
static void choose_precision(batch *job) {
  const record *narrow = job->query->float_items;
  bool floats = narrow != NULL;
  for (int i = 0; floats && i < job->item_columns; i++) floats = floats_hold(job->columns + i);
  for (int i = 0; floats && i < job->item_columns; i++) job->columns[i].field = narrow->fields + i;
  job->items = floats ? narrow : job->query->items;
  job->settings.floats = floats;
}

/* Arrays without axes become NumPy's scalars, and a lone array stands without its tuple. */
static PyObject *simplify(PyObject *arrays, const batch_shape *shape) {
  Py_ssize_t count = PyTuple_Size(arrays);
  for (Py_ssize_t i = 0; !shape->dimensions && i < count; i++) {
    PyObject *item = PyArray_Return((PyArrayObject *)Py_NewRef(PyTuple_GetItem(arrays, i)));
    if (!item || PyTuple_SetItem(arrays, i, item) < 0) return NULL;
  }
  return Py_NewRef(count == 1 ? PyTuple_GetItem(arrays, 0) : arrays);
}

static PyObject *answer(batch *job) {
  if (!broadcast_columns(job->columns, job->column_count, &job->shape)) return NULL;
  job->count = (size_t)PyArray_MultiplyList(job->shape.lengths, job->shape.dimensions);
  choose_precision(job);
  if (job->query->traits & GIVES_LISTS) return run_lists(job);
  PyObject *arrays = new_arrays(job->query->answers, job->shape, job->results);
  PyObject *result = arrays && run_batch(job) ? simplify(arrays, &job->shape) : NULL;
  Py_XDECREF(arrays);
  return result;
}

static PyObject *run_query(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  (void)module;
  column columns[2 * MOST_FIELDS];
  batch job = {.columns = columns};
  const char *name = count > THREADS ? PyUnicode_AsUTF8AndSize(arguments[NAME], NULL) : NULL;
  job.query = name ? find_query(name) : NULL;
  if (!job.query) return PyErr_Format(PyExc_TypeError, "there is no such query");
  const record *items = job.query->items, *extras = job.query->extras;
  PyObject *arrays = arguments[ARRAYS];
  job.item_columns = count_fields(items);
  job.column_count = (int)PyTuple_Size(arrays);
  if (job.column_count != job.item_columns + count_fields(extras))
    return PyErr_Format(PyExc_TypeError, "%s takes another number of arrays", name);
  if ((job.query->traits & TAKES_MASKS) && PyTuple_GetItem(arrays, job.column_count - 1) == Py_None)
    job.column_count = job.item_columns;

  structure *held = NULL;
  if (!(job.query->traits & NEEDS_NO_SCENE) && !to_structure(arguments[STRUCTURE], &held))
    return NULL;
  job.settings.accel = held ? held->accel : NULL;
  bool valid = read_settings(&job, arguments, count);
  int opened = 0;
  for (; valid && opened < job.column_count; opened++) {
    int extra = opened - job.item_columns;
    valid = open_column(columns + opened, PyTuple_GetItem(arrays, opened),
                        extra < 0 ? items->fields + opened : extras->fields + extra);
  }
  PyObject *result = NULL;
  if (valid) {
    if (held) held->pins++;
    result = answer(&job);
    if (held) held->pins--;
  }
  while (opened) Py_XDECREF((PyObject *)columns[--opened].array);
  return result;
}

static PyObject *numbers(PyObject *module, PyObject *arguments) {
  (void)module;
  PyObject *object;
  const char *name;
  if (!PyArg_ParseTuple(arguments, "Os", &object, &name)) return NULL;
  return (PyObject *)numbers_from(object, name);
}

PyMethodDef query_functions[] = {
    {"query", (PyCFunction)(void (*)(void))run_query, METH_FASTCALL, NULL},
    {"numbers", numbers, METH_VARARGS, NULL},
    {0}};
