/* Cameras and the path tracer. */
#include "files.h"

#include <raygrove_render.h>

#include <stdlib.h>

typedef struct {
  rg_camera_request request;
  double vectors[3][3];
} camera_wish;

/* A converter for "O&", from (eye, look_at, up, field of view), with None for an open choice. */
static int to_camera_wish(PyObject *object, void *result) {
  camera_wish *wish = result;
  wish->request = (rg_camera_request){0};
  PyObject *given[3];
  if (!PyArg_ParseTuple(object, "OOOd", given, given + 1, given + 2, &wish->request.vertical_fov))
    return 0;
  const double **members[] = {&wish->request.eye, &wish->request.look_at, &wish->request.up};
  for (int i = 0; i < 3; i++) {
    if (given[i] == Py_None) continue;
    double *vector = wish->vectors[i];
    if (!PyArg_ParseTuple(given[i], "ddd", vector, vector + 1, vector + 2)) return 0;
    *members[i] = vector;
  }
  return 1;
}

/* Gives the eye, and a direction for each pixel. */
static PyObject *camera_rays(PyObject *module, PyObject *arguments) {
  (void)module;
  camera_wish wish;
  rg_box_f64 bounds;
  double *lo = bounds.lo, *hi = bounds.hi;
  unsigned width, height;
  rg_scene_camera camera;
  if (!PyArg_ParseTuple(arguments, "O&((ddd)(ddd))(II)", to_camera_wish, &wish, lo, lo + 1, lo + 2,
                        hi, hi + 1, hi + 2, &width, &height) ||
      !succeeded(rg_place_camera(&wish.request, &bounds, (double)width / height, &camera)))
    return NULL;
  PyObject *rays = PyArray_SimpleNew(3, ((npy_intp[]){height, width, 8}), NPY_DOUBLE);
  if (!rays) return NULL;
  rg_status status;
  WITHOUT_GIL(status = rg_camera_rays(&camera, width, height, PyArray_DATA((PyArrayObject *)rays)));
  if (!succeeded(status)) Py_CLEAR(rays);
  return rays;
}

/* Takes samples in steps of about the time between looks for Ctrl-C. */
static bool trace_paths(rg_renderer *renderer, uint32_t samples, float *rgb) {
  rg_film *film;
  rg_status status;
  WITHOUT_GIL(status = rg_film_create(renderer, &film));
  bool going = succeeded(status);
  for (uint32_t done = 0, step = 1; going && done < samples;) {
    rg_sample_range range = {done, done + RGI_MIN(step, samples - done)};
    double start = seconds_now();
    WITHOUT_GIL(status = rg_render_samples(renderer, film, range));
    double growth = RGI_MIN(2 * SECONDS_BETWEEN_SIGNAL_CHECKS / (seconds_now() - start), 16);
    step = (uint32_t)RGI_MIN(1 + step * growth, RG_MAX_SAMPLES);
    done = range.end;
    going = succeeded(status) && PyErr_CheckSignals() == 0;
  }
  if (going) WITHOUT_GIL(rg_film_develop(film, rgb));
  rg_film_free(film);
  return going;
}

static rg_status remove_noise(rg_renderer *renderer, const rg_render_options *options, float *rgb) {
  size_t values = (size_t)options->width * options->height * 3;
  float *guides = malloc(2 * values * sizeof *guides);
  if (!guides) return rg_fail(RG_ERROR_MEMORY, "out of memory");
  rg_status status = rg_render_layer(renderer, RG_LAYER_ALBEDO, guides);
  if (status == RG_OK) status = rg_render_layer(renderer, RG_LAYER_NORMAL, guides + values);
  if (status == RG_OK)
    status = rg_denoise(options->width, options->height, rgb, guides, guides + values);
  free(guides);
  return status;
}

static bool report_skipped(const rg_renderer *renderer) {
  rg_info info;
  return succeeded(rg_get_info(rg_renderer_accel(renderer), &info)) &&
         (!info.skipped ||
          PyErr_WarnFormat(
              PyExc_RuntimeWarning, 2,
              "skipped %zu triangles or instances, for numbers that are not finite or out of range",
              info.skipped) == 0);
}

static PyObject *make_picture(const rg_scene *scene, const rg_render_options *options,
                              uint32_t samples, bool denoise) {
  rg_renderer *renderer;
  rg_status status;
  WITHOUT_GIL(status = rg_renderer_create(scene, options, &renderer));
  if (!succeeded(status)) return NULL;
  PyObject *picture =
      PyArray_SimpleNew(3, ((npy_intp[]){options->height, options->width, 3}), NPY_FLOAT);
  float *rgb = picture ? PyArray_DATA((PyArrayObject *)picture) : NULL;
  bool done = picture && report_skipped(renderer) && trace_paths(renderer, samples, rgb);
  if (done && denoise) WITHOUT_GIL(status = remove_noise(renderer, options, rgb));
  if (!done || !succeeded(status)) Py_CLEAR(picture);
  rg_renderer_free(renderer);
  return picture;
}

/* `source` is None, a path, or an array of RGBA floats. Only a path's image needs freeing. */
static bool open_sky_map(PyObject *source, rg_image *map) {
  if (source == Py_None) return true;
  if (PyBytes_Check(source)) return succeeded(rg_image_read(PyBytes_AsString(source), map));
  size_t pixels;
  map->floats = packed_rows(source, NPY_FLOAT, 4, &pixels);
  if (!map->floats) return false;
  map->height = pixels ? (uint32_t)PyArray_DIM((PyArrayObject *)source, 0) : 1;
  map->width = (uint32_t)(pixels / map->height);
  return true;
}

/* No sources stand for the Cornell box, and a negative sky colour for the default lighting. */
static PyObject *render(PyObject *module, PyObject *arguments) {
  (void)module;
  PyObject *sources, *map_source, *picture = NULL;
  camera_wish wish;
  rg_environment sky = {0};
  rg_scene_camera camera;
  rg_render_options options = {.camera = &camera};
  unsigned samples;
  int denoise;
  if (!PyArg_ParseTuple(arguments, "O!O&(II)IIK(dd)(fff)OpO&", &PyTuple_Type, &sources,
                        to_camera_wish, &wish, &options.width, &options.height, &samples,
                        &options.max_depth, &options.seed, &options.lens_radius,
                        &options.focus_distance, sky.color, sky.color + 1, sky.color + 2,
                        &map_source, &denoise, to_build_options, &options.build) ||
      (denoise && !succeeded(rg_denoise(0, 0, NULL, NULL, NULL))))
    return NULL;

  rg_scene scene = {0};
  rg_image map = {0};
  if (open_sky_map(map_source, &map) &&
      (PyTuple_Size(sources) ? fill_scene(&scene, sources, false)
                             : succeeded(rg_scene_add_cornell_box(&scene)))) {
    sky.map = map_source == Py_None ? NULL : &map;
    for (int axis = 0; wish.request.up && axis < 3; axis++) sky.up[axis] = wish.request.up[axis];
    options.environment = sky.color[0] < 0 ? NULL : &sky;
    wish.request.start = scene.camera_count ? scene.cameras : NULL;
    rg_box_f64 bounds = rg_scene_framing_bounds(&scene);
    double aspect = (double)options.width / options.height;
    if (succeeded(rg_place_camera(&wish.request, &bounds, aspect, &camera)))
      picture = make_picture(&scene, &options, samples, denoise);
  }
  if (PyBytes_Check(map_source)) rg_image_free(&map);
  rg_scene_free(&scene);
  return picture;
}

PyMethodDef render_functions[] = {
    {"camera_rays", camera_rays, METH_VARARGS, NULL}, {"render", render, METH_VARARGS, NULL}, {0}};
