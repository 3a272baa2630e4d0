/* EXR through OpenEXR's C core: the first part's data window, at full resolution. */
#include "io/image/image.h"

#include <ImfCRgbaFile.h>
#include <openexr.h>

typedef struct {
  rgi_image_file file;
  exr_context_t context;
  exr_attr_box2i_t window;
  char message[256]; /* of the first failure */
} exr_reader;

static int64_t read_bytes(exr_const_context_t context, void *user, void *into, uint64_t count,
                          uint64_t offset, exr_stream_error_func_ptr_t report) {
  (void)context, (void)report;
  const rgi_image_file *file = &((exr_reader *)user)->file;
  if (offset >= file->size) return 0;
  count = RGI_MIN(count, file->size - offset);
  memcpy(into, file->bytes + offset, count);
  return (int64_t)count;
}

static int64_t tell_size(exr_const_context_t context, void *user) {
  (void)context;
  return (int64_t)((exr_reader *)user)->file.size;
}

/* The library holds its lock here, so the reader cannot be asked of the context. */
static _Thread_local exr_reader *current_reader;

static void on_error(exr_const_context_t context, exr_result_t code, const char *message) {
  (void)context, (void)code;
  if (!current_reader->message[0])
    (void)snprintf(current_reader->message, sizeof current_reader->message, "%s", message);
}

static rg_status status_of(const exr_reader *reader, exr_result_t result) {
  if (result == EXR_ERR_SUCCESS) return RG_OK;
  return rg_fail(RG_ERROR_FORMAT, "bad or truncated EXR: %s",
                 reader->message[0] ? reader->message : exr_get_default_error_message(result));
}

/* The components of a pixel that a channel fills, one bit each. */
static unsigned components_of(const char *name, int channel_count) {
  static const char *const names[] = {"R", "G", "B", "A"};
  for (unsigned i = 0; i < 4; i++)
    if (strcmp(name, names[i]) == 0 && channel_count > 1) return 1u << i;
  return strcmp(name, "Y") == 0 || channel_count == 1 ? 7 : 0;
}

/* A chunk holds its rows in turn, each with one channel after another. */
static void copy_chunk(const exr_decode_pipeline_t *decoder, size_t left, size_t top,
                       rg_image *image) {
  const uint8_t *stored = decoder->unpacked_buffer;
  size_t width = (size_t)decoder->chunk.width;
  for (size_t y = top; y < top + (size_t)decoder->chunk.height; y++)
    for (int c = 0; c < decoder->channel_count; c++) {
      const exr_coding_channel_info_t *channel = &decoder->channels[c];
      unsigned components = components_of(channel->channel_name, decoder->channel_count);
      rgi_scalar_type type = channel->data_type == EXR_PIXEL_UINT ? RGI_UINT32 : RGI_FLOAT32;
      float *pixel = image->floats + 4 * (y * image->width + left);
      for (size_t x = 0; x < width; x++, pixel += 4, stored += channel->bytes_per_element) {
        float value = channel->data_type == EXR_PIXEL_HALF
                          ? ImfHalfToFloat(rgi_load_u16(stored, false))
                          : (float)rgi_load_scalar(stored, type, false);
        for (int i = 0; i < 4; i++)
          if (components >> i & 1) pixel[i] = value;
      }
    }
}

static exr_result_t read_chunks(const exr_reader *reader, bool tiled, rg_image *image) {
  exr_context_t context = reader->context;
  int32_t chunk_width = (int32_t)image->width, chunk_height = 0;
  exr_result_t result = tiled ? exr_get_tile_sizes(context, 0, 0, 0, &chunk_width, &chunk_height)
                              : exr_get_scanlines_per_chunk(context, 0, &chunk_height);
  exr_decode_pipeline_t decoder = EXR_DECODE_PIPELINE_INITIALIZER;
  for (int y = 0; y < (int)image->height && !result; y += chunk_height)
    for (int x = 0; x < (int)image->width && !result; x += chunk_width) {
      exr_chunk_info_t chunk;
      result = tiled ? exr_read_tile_chunk_info(context, 0, x / chunk_width, y / chunk_height, 0, 0,
                                                &chunk)
                     : exr_read_scanline_chunk_info(context, 0, reader->window.min.y + y, &chunk);
      if (!result && (!chunk.packed_size || chunk.width > (int)image->width - x ||
                      chunk.height > (int)image->height - y ||
                      (!chunk.compression && chunk.packed_size != chunk.unpacked_size)))
        result = EXR_ERR_CORRUPT_CHUNK;
      if (!result) result = exr_decoding_initialize(context, 0, &chunk, &decoder);
      if (!result) result = exr_decoding_choose_default_routines(context, 0, &decoder);
      decoder.unpack_and_convert_fn = NULL;
      if (!result) result = exr_decoding_run(context, 0, &decoder);
      if (!result) copy_chunk(&decoder, (size_t)x, (size_t)y, image);
      (void)exr_decoding_destroy(context, &decoder);
    }
  return result;
}

/* The older interface gives only half floats. But so do the lossy forms that need it: DWA and B44,
 * which the core of OpenEXR 3.1 cannot read, and luminance with subsampled chroma. */
static rg_status read_as_halves(const exr_reader *reader, rg_image *image) {
  ImfRgba *row = rgi_new_zeroed(image->width, sizeof *row);
  if (!row) return RG_ERROR_MEMORY;
  ImfInputFile *input = ImfOpenInputFile(reader->file.name);
  bool read = input && ImfInputSetFrameBuffer(input, row - reader->window.min.x, 1, 0);
  for (size_t y = 0; y < image->height && read; y++) {
    int line = reader->window.min.y + (int)y;
    read = ImfInputReadPixels(input, line, line);
    ImfHalfToFloatArray(4 * (int)image->width, &row->r, image->floats + 4 * y * image->width);
  }
  rg_status status =
      read ? RG_OK : rg_fail(RG_ERROR_FORMAT, "bad or truncated EXR: %s", ImfErrorMessage());
  if (input) (void)ImfCloseInputFile(input);
  free(row);
  return status;
}

static rg_status read_part(exr_reader *reader, rg_image *image) {
  exr_storage_t storage = EXR_STORAGE_SCANLINE;
  exr_compression_t compression = EXR_COMPRESSION_NONE;
  const exr_attr_chlist_t *channels = NULL;
  exr_result_t result = exr_get_storage(reader->context, 0, &storage);
  if (!result) result = exr_get_compression(reader->context, 0, &compression);
  if (!result) result = exr_get_data_window(reader->context, 0, &reader->window);
  if (!result) result = exr_get_channels(reader->context, 0, &channels);
  if (result) return status_of(reader, result);
  unsigned components = 0;
  bool needs_halves = compression >= EXR_COMPRESSION_B44;
  for (int c = 0; c < channels->num_channels; c++) {
    components |= components_of(channels->entries[c].name.str, channels->num_channels);
    needs_halves |= channels->entries[c].x_sampling != 1 || channels->entries[c].y_sampling != 1;
  }
  if (!(components & 7) || (storage != EXR_STORAGE_SCANLINE && storage != EXR_STORAGE_TILED))
    return rg_fail(RG_ERROR_UNSUPPORTED, "the EXR file is deep, or has no channel R, G, B or Y");
  /* No compression comes near this, even on an image of one colour. */
  const uint64_t most_pixels_in_a_byte = compression == EXR_COMPRESSION_NONE ? 1 : 1 << 13;
  const exr_attr_box2i_t *window = &reader->window;
  rg_status status = rgi_allocate_image(image, (int64_t)window->max.x - window->min.x + 1,
                                        (int64_t)window->max.y - window->min.y + 1, true,
                                        reader->file.size * most_pixels_in_a_byte);
  if (status) return status;
  if (needs_halves) return read_as_halves(reader, image);
  status = status_of(reader, read_chunks(reader, storage == EXR_STORAGE_TILED, image));
  for (size_t i = 0; !status && !(components & 8) && i < (size_t)image->width * image->height; i++)
    image->floats[4 * i + 3] = 1;
  return status;
}

rg_status rgi_decode_exr(rgi_image_file file, rg_image *image) {
  exr_reader reader = {.file = file};
  exr_context_initializer_t setup = EXR_DEFAULT_CONTEXT_INITIALIZER;
  setup.user_data = current_reader = &reader;
  setup.read_fn = read_bytes;
  setup.size_fn = tell_size;
  setup.error_handler_fn = on_error;
  /* A header that the core only tolerates can make the older interface ask for gigabytes. */
  setup.flags = EXR_CONTEXT_FLAG_STRICT_HEADER;
  rg_status status = status_of(&reader, exr_start_read(&reader.context, file.name, &setup));
  if (!status) status = read_part(&reader, image);
  (void)exr_finish(&reader.context);
  current_reader = NULL;
  return status;
}
