/* Pictures for the screen, and picture files. */
#include "native.h"

#include <raygrove_render.h>

static PyObject *new_srgb(size_t pixels, uint8_t **bytes) {
  PyObject *array = PyArray_SimpleNew(2, ((npy_intp[]){(npy_intp)pixels, 3}), NPY_UINT8);
  *bytes = array ? PyArray_DATA((PyArrayObject *)array) : NULL;
  return array;
}

static PyObject *tone_map(PyObject *module, PyObject *arguments) {
  (void)module;
  PyObject *picture;
  float exposure;
  if (!PyArg_ParseTuple(arguments, "Of", &picture, &exposure)) return NULL;
  size_t pixels;
  uint8_t *bytes;
  const float *rgb = packed_rows(picture, NPY_FLOAT, 3, &pixels);
  PyObject *srgb = rgb ? new_srgb(pixels, &bytes) : NULL;
  if (srgb) WITHOUT_GIL(rg_tone_map(rgb, pixels, exposure, bytes));
  return srgb;
}

static PyObject *heat_map(PyObject *module, PyObject *object) {
  (void)module;
  size_t pixels;
  uint8_t *bytes;
  const float *fractions = packed_rows(object, NPY_FLOAT, 1, &pixels);
  PyObject *srgb = fractions ? new_srgb(pixels, &bytes) : NULL;
  for (size_t i = 0; srgb && i < pixels; i++) rg_heat_color(fractions[i], bytes + 3 * i);
  return srgb;
}

static PyObject *is_png(PyObject *module, PyObject *path) {
  (void)module;
  const char *name = PyBytes_AsString(path);
  rg_image_format format;
  if (!name || !succeeded(rg_image_format_of(name, &format))) return NULL;
  return PyBool_FromLong(format == RG_IMAGE_PNG);
}

static rg_status write_file(const char *path, rg_image_format format, uint32_t width,
                            uint32_t height, const void *pixels) {
  rg_output output;
  rg_status status = rg_output_open(&output, path);
  if (status != RG_OK) return status;
  const float *rgb = pixels;
  const rg_channel channels[] = {{"R", rgb, 3}, {"G", rgb + 1, 3}, {"B", rgb + 2, 3}};
  status = format == RG_IMAGE_PNG   ? rg_write_png(output.file, width, height, pixels)
           : format == RG_IMAGE_PFM ? rg_write_pfm(output.file, width, height, rgb)
                                    : rg_write_exr(output.file, width, height, channels, 3);
  if (status == RG_OK) return rg_output_commit(&output);
  rg_output_discard(&output);
  return status;
}

/* Takes bytes for a PNG, and else floats. */
static PyObject *save_image(PyObject *module, PyObject *arguments) {
  (void)module;
  const char *path;
  PyObject *picture;
  unsigned width;
  rg_image_format format;
  if (!PyArg_ParseTuple(arguments, "yOI", &path, &picture, &width) ||
      !succeeded(rg_image_format_of(path, &format)))
    return NULL;
  size_t height;
  const void *pixels = packed_rows(picture, format == RG_IMAGE_PNG ? NPY_UINT8 : NPY_FLOAT,
                                   3 * (size_t)RGI_MAX(width, 1), &height);
  if (!pixels) return NULL;
  rg_status status;
  WITHOUT_GIL(status = write_file(path, format, width, (uint32_t)height, pixels));
  return succeeded(status) ? Py_NewRef(Py_None) : NULL;
}

PyMethodDef image_functions[] = {{"tone_map", tone_map, METH_VARARGS, NULL},
                                 {"heat_map", heat_map, METH_O, NULL},
                                 {"is_png", is_png, METH_O, NULL},
                                 {"save_image", save_image, METH_VARARGS, NULL},
                                 {0}};
