/* JPEG through libjpeg-turbo. */
#include "io/image/image.h"

#include <setjmp.h>

#include <jpeglib.h>

#include <jerror.h>

typedef struct {
  struct jpeg_decompress_struct state;
  struct jpeg_error_mgr errors;
  jmp_buf escape;
} jpeg_reader;

static void on_error(j_common_ptr state) {
  char message[JMSG_LENGTH_MAX];
  state->err->format_message(state, message);
  (void)rg_fail(RG_ERROR_FORMAT, "bad JPEG: %s", message);
  longjmp(((jpeg_reader *)state)->escape, 1);
}

/* The library would fill in what is missing with grey. */
static void on_message(j_common_ptr state, int level) {
  int code = state->err->msg_code;
  if (level < 0 && (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER)) on_error(state);
}

static rg_status read_pixels(j_decompress_ptr state, rgi_image_file file, rg_image *image) {
  /* A block of 8 x 8 pixels takes a bit at least. */
  enum { MOST_PIXELS_IN_A_BYTE = 8 * 64 };
  jpeg_create_decompress(state);
  jpeg_mem_src(state, file.bytes, file.size);
  (void)jpeg_read_header(state, TRUE);
  rg_status status = rgi_allocate_image(image, state->image_width, state->image_height, false,
                                        (uint64_t)file.size * MOST_PIXELS_IN_A_BYTE);
  if (status) return status;
  state->out_color_space = JCS_EXT_RGBA;
  (void)jpeg_start_decompress(state);
  while (state->output_scanline < image->height) {
    JSAMPROW row = image->bytes + (size_t)4 * state->output_scanline * image->width;
    (void)jpeg_read_scanlines(state, &row, 1);
  }
  return RG_OK;
}

RGI_NOINLINE static rg_status read_guarded(jpeg_reader *reader, rgi_image_file file,
                                           rg_image *image) {
  if (setjmp(reader->escape))
    return reader->errors.msg_code == JERR_OUT_OF_MEMORY ? rgi_out_of_memory() : RG_ERROR_FORMAT;
  return read_pixels(&reader->state, file, image);
}

rg_status rgi_decode_jpeg(rgi_image_file file, rg_image *image) {
  jpeg_reader reader = {0};
  reader.state.err = jpeg_std_error(&reader.errors);
  reader.errors.error_exit = on_error;
  reader.errors.emit_message = on_message;
  rg_status status = read_guarded(&reader, file, image);
  jpeg_destroy_decompress(&reader.state);
  return status;
}
