/* Open Image Denoise 2, loaded when asked for, so that any build can use it and none needs it. */
#include "io/array.h"

#include <raygrove_render.h>

#include <dlfcn.h>

#define LIBRARY "libOpenImageDenoise.so.2"

/* Values of OIDNDeviceType and OIDNFormat. */
enum { DEVICE_CPU = 1, FORMAT_FLOAT3 = 3 };

typedef struct {
  void *(*NewDevice)(int type);
  void (*CommitDevice)(void *device), (*ReleaseDevice)(void *device);
  int (*GetDeviceError)(void *device, const char **message);
  void *(*NewFilter)(void *device, const char *type);
  void (*SetSharedFilterImage)(void *filter, const char *name, const void *pixels, int format,
                               size_t width, size_t height, size_t offset, size_t pixel_stride,
                               size_t row_stride);
  void (*SetFilterBool)(void *filter, const char *name, bool value);
  void (*CommitFilter)(void *filter), (*ExecuteFilter)(void *filter),
      (*ReleaseFilter)(void *filter);
} oidn_api;

static bool load_library(oidn_api *oidn) {
  /* It stays loaded, as its threads outlive its devices. */
  void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_NODELETE);
  if (!library) return false;
#define FIND(name) (oidn->name = (__typeof__(oidn->name))dlsym(library, "oidn" #name))
  bool found = FIND(NewDevice) && FIND(CommitDevice) && FIND(ReleaseDevice) &&
               FIND(GetDeviceError) && FIND(NewFilter) && FIND(SetSharedFilterImage) &&
               FIND(SetFilterBool) && FIND(CommitFilter) && FIND(ExecuteFilter) &&
               FIND(ReleaseFilter);
  dlclose(library);
  return found;
}

static void run_filter(const oidn_api *oidn, void *device, uint32_t width, uint32_t height,
                       const float *const images[4]) {
  static const char *const names[] = {"color", "output", "albedo", "normal"};
  void *filter = oidn->NewFilter(device, "RT");
  if (!filter) return;
  for (unsigned i = 0; i < RGI_COUNT_OF(names); i++)
    if (images[i])
      oidn->SetSharedFilterImage(filter, names[i], images[i], FORMAT_FLOAT3, width, height, 0, 0,
                                 0);
  oidn->SetFilterBool(filter, "hdr", true);
  oidn->CommitFilter(filter);
  oidn->ExecuteFilter(filter);
  oidn->ReleaseFilter(filter);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the library writes to `rgb`. */
rg_status rg_denoise(uint32_t width, uint32_t height, float *rgb, const float *albedo,
                     const float *normal) {
  oidn_api oidn;
  if (!load_library(&oidn))
    return rg_fail(RG_ERROR_UNSUPPORTED, "denoising needs Open Image Denoise 2, and " LIBRARY
                                         " was not found. Get it from "
                                         "https://www.openimagedenoise.org or as conda-forge's "
                                         "package openimagedenoise, and add its lib "
                                         "folder to LD_LIBRARY_PATH");
  if (!width || !height) return RG_OK;
  if (!rgb || !albedo != !normal)
    return rg_fail(RG_ERROR_ARGUMENT, "denoising needs a picture, and both layers or neither");
  void *device = oidn.NewDevice(DEVICE_CPU);
  if (device) {
    oidn.CommitDevice(device);
    run_filter(&oidn, device, width, height, (const float *[]){rgb, rgb, albedo, normal});
  }
  const char *message = NULL;
  rg_status status = RG_OK;
  if (oidn.GetDeviceError(device, &message) || !device)
    status =
        rg_fail(RG_ERROR_UNSUPPORTED, "Open Image Denoise: %s", message ? message : "no device");
  if (device) oidn.ReleaseDevice(device);
  return status;
}
