/* Telling an image's format, and what all decoders share. */
#include "io/image/image.h"

#include "io/loader.h"

void rg_image_free(rg_image *image) {
  free(image->bytes);
  free(image->floats);
  *image = (rg_image){0};
}

rg_status rgi_check_image_size(int64_t width, int64_t height) {
  if (width < 1 || height < 1)
    return rg_fail(RG_ERROR_FORMAT, "an image cannot have %lld x %lld pixels", (long long)width,
                   (long long)height);
  if (width > RG_MAX_IMAGE_SIDE || height > RG_MAX_IMAGE_SIDE ||
      (size_t)(width * height) > RG_MAX_IMAGE_PIXELS)
    return rg_fail(RG_ERROR_LIMIT, "%lld x %lld pixels are past the limit of %u a side, %zu in all",
                   (long long)width, (long long)height, RG_MAX_IMAGE_SIDE, RG_MAX_IMAGE_PIXELS);
  return RG_OK;
}

rg_status rgi_allocate_image(rg_image *image, int64_t width, int64_t height, bool floats,
                             uint64_t most_pixels) {
  rg_status status = rgi_check_image_size(width, height);
  if (status) return status;
  size_t pixels = (size_t)(width * height);
  if (pixels > most_pixels)
    return rg_fail(RG_ERROR_FORMAT,
                   "truncated: the header claims %lld x %lld pixels, more than the file holds",
                   (long long)width, (long long)height);
  *image = (rg_image){.width = (uint32_t)width, .height = (uint32_t)height};
  if (floats)
    image->floats = rgi_new_zeroed(pixels, sizeof(float[4]));
  else
    image->bytes = rgi_new_zeroed(pixels, 4);
  return image->floats || image->bytes ? RG_OK : RG_ERROR_MEMORY;
}

rg_status rgi_image_truncated(rgi_image_file file) {
  return rg_fail(RG_ERROR_FORMAT, "byte %zu: truncated: the file ends inside the image", file.size);
}

static rg_status decode(rgi_image_file file, rg_image *image) {
  static const struct {
    const char *signature, *name, *library;
    rg_status (*decode)(rgi_image_file, rg_image *);
  } formats[] = {{"\x89PNG", "PNG", "libpng", RGI_HAVE_PNG ? rgi_decode_png : NULL},
                 {"\xFF\xD8\xFF", "JPEG", "libjpeg-turbo", RGI_HAVE_JPEG ? rgi_decode_jpeg : NULL},
                 {"\x76\x2F\x31\x01", "EXR", "OpenEXR", RGI_HAVE_OPENEXR ? rgi_decode_exr : NULL},
                 {"#?", .decode = rgi_decode_hdr},
                 {"PF", .decode = rgi_decode_pfm},
                 {"Pf", .decode = rgi_decode_pfm}};
  for (size_t i = 0; i < RGI_COUNT_OF(formats); i++) {
    if (strncmp((const char *)file.bytes, formats[i].signature, strlen(formats[i].signature)) != 0)
      continue;
    if (formats[i].decode) return formats[i].decode(file, image);
    return rg_fail(RG_ERROR_UNSUPPORTED, "this build cannot read %s: it was made without %s",
                   formats[i].name, formats[i].library);
  }
  if (rgi_looks_like_tga(file)) return rgi_decode_tga(file, image);
  return rg_fail(RG_ERROR_FORMAT, "this is not a PNG, JPEG, TGA, HDR, EXR or PFM image");
}

/* An infinite pixel is a sun that overflowed a half float, so it stays as bright as one can be. */
static void make_finite(rg_image *image) {
  const float largest_half = 65504;
  for (size_t i = 0; i < (size_t)4 * image->width * image->height; i++)
    if (!isfinite(image->floats[i])) image->floats[i] = image->floats[i] > 0 ? largest_half : 0;
}

rg_status rgi_decode_image(rgi_image_file file, rg_image *image) {
  *image = (rg_image){0};
  rg_status status = decode(file, image);
  if (status)
    rg_image_free(image);
  else if (image->floats)
    make_finite(image);
  return status ? rgi_name_file(status, file.name) : RG_OK;
}

rg_status rg_image_read(const char *path, rg_image *image) {
  if (!path || !image) return rg_fail(RG_ERROR_ARGUMENT, "the path or the image is null");
  *image = (rg_image){0};
  rgi_stream stream;
  size_t size = rgi_stream_open(&stream, path) ? 0 : rgi_stream_fill(&stream, SIZE_MAX);
  rg_status status = stream.status;
  if (!status) status = rgi_decode_image((rgi_image_file){path, (uint8_t *)stream.at, size}, image);
  rgi_stream_close(&stream);
  return status;
}

rg_status rg_image_format_of(const char *path, rg_image_format *format) {
  static const char *const extensions[] = {
      [RG_IMAGE_PNG] = ".png", [RG_IMAGE_EXR] = ".exr", [RG_IMAGE_PFM] = ".pfm"};
  for (*format = 0; *format < RGI_COUNT_OF(extensions); ++*format)
    if (rgi_has_extension(path, extensions[*format])) return RG_OK;
  return rg_fail(RG_ERROR_ARGUMENT, "%s: a picture's name must end in .png, .exr or .pfm", path);
}
