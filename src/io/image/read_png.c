/* PNG through libpng. Its full interface leaves the values as stored, which glTF demands; the
 * simplified one would convert gamma. */
#include "io/image/image.h"

#include <png.h>

typedef struct {
  rgi_image_file file;
  size_t at;
  bool out_of_memory;
} png_source;

static void read_bytes(png_structp png, png_bytep into, size_t count) {
  png_source *source = png_get_io_ptr(png);
  if (count > source->file.size - source->at) png_error(png, "truncated");
  memcpy(into, source->file.bytes + source->at, count);
  source->at += count;
}

static void on_error(png_structp png, png_const_charp message) {
  const png_source *source = png_get_error_ptr(png);
  (void)rg_fail(RG_ERROR_FORMAT, "byte %zu: bad PNG: %s", source->at, message);
  png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message) { (void)png, (void)message; }

static png_voidp allocate(png_structp png, png_alloc_size_t size) {
  void *memory = malloc(size);
  if (!memory) ((png_source *)png_get_mem_ptr(png))->out_of_memory = true;
  return memory;
}

static void release(png_structp png, png_voidp memory) {
  (void)png;
  free(memory);
}

static rg_status read_pixels(png_structp png, png_infop info, size_t file_size, rg_image *image) {
  enum { DEFLATE_BEST_RATIO = 1032 };
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_read_info(png, info);
  unsigned bits = (unsigned)png_get_bit_depth(png, info) * png_get_channels(png, info);
  rg_status status =
      rgi_allocate_image(image, png_get_image_width(png, info), png_get_image_height(png, info),
                         false, (uint64_t)file_size * 8 * DEFLATE_BEST_RATIO / bits);
  if (status) return status;
  png_set_expand(png);
  png_set_scale_16(png);
  png_set_gray_to_rgb(png);
  png_set_add_alpha(png, 255, PNG_FILLER_AFTER);
  int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  for (int pass = 0; pass < passes; pass++)
    for (size_t y = 0; y < image->height; y++)
      png_read_row(png, image->bytes + 4 * y * image->width, NULL);
  return RG_OK;
}

RGI_NOINLINE static rg_status read_guarded(png_structp png, png_infop info, size_t file_size,
                                           rg_image *image) {
  if (setjmp(png_jmpbuf(png))) return RG_ERROR_FORMAT;
  return read_pixels(png, info, file_size, image);
}

rg_status rgi_decode_png(rgi_image_file file, rg_image *image) {
  png_source source = {.file = file};
  png_structp png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, &source, on_error, on_warning,
                                             &source, allocate, release);
  png_infop info = png_create_info_struct(png);
  png_set_read_fn(png, &source, read_bytes);
  rg_status status = info ? read_guarded(png, info, file.size, image) : rgi_out_of_memory();
  png_destroy_read_struct(&png, &info, NULL);
  return source.out_of_memory ? rgi_out_of_memory() : status;
}
