/* Uncompressed scan-line EXR, after "The OpenEXR File Layout". Noise in 32-bit floats hardly
 * compresses, and this way every build can write it. */
#include "io/image/image.h"

enum { MOST_NAME_BYTES = 31, PIXEL_TYPE_FLOAT = 2 };

/* Counts what it writes, because the file may be a pipe that cannot tell. */
typedef struct {
  FILE *file;
  uint64_t offset;
} exr_writer;

static void put(exr_writer *writer, const void *bytes, size_t size) {
  (void)fwrite(bytes, 1, size, writer->file);
  writer->offset += size;
}

static void put_text(exr_writer *writer, const char *text) { put(writer, text, strlen(text) + 1); }

/* A null value is left for the caller to put. */
static void put_attribute(exr_writer *writer, const char *name, const char *type, const void *value,
                          size_t size) {
  put_text(writer, name);
  put_text(writer, type);
  put(writer, &(uint32_t){(uint32_t)size}, sizeof(uint32_t));
  if (value) put(writer, value, size);
}

static void put_header(exr_writer *writer, uint32_t width, uint32_t height,
                       const rg_channel *channels, size_t channel_count) {
  const uint32_t magic_and_version[] = {20000630, 2}, window[] = {0, 0, width - 1, height - 1};
  const uint32_t type_and_sampling[] = {PIXEL_TYPE_FLOAT, 0, 1, 1};
  const float one = 1, centre[2] = {0};
  const uint8_t zero = 0;
  put(writer, magic_and_version, sizeof magic_and_version);
  size_t list_size = 1;
  for (size_t i = 0; i < channel_count; i++)
    list_size += strlen(channels[i].name) + 1 + sizeof type_and_sampling;
  put_attribute(writer, "channels", "chlist", NULL, list_size);
  for (size_t i = 0; i < channel_count; i++) {
    put_text(writer, channels[i].name);
    put(writer, type_and_sampling, sizeof type_and_sampling);
  }
  put(writer, &zero, 1);
  put_attribute(writer, "compression", "compression", &zero, 1);
  put_attribute(writer, "dataWindow", "box2i", window, sizeof window);
  put_attribute(writer, "displayWindow", "box2i", window, sizeof window);
  put_attribute(writer, "lineOrder", "lineOrder", &zero, 1);
  put_attribute(writer, "pixelAspectRatio", "float", &one, sizeof one);
  put_attribute(writer, "screenWindowCenter", "v2f", centre, sizeof centre);
  put_attribute(writer, "screenWindowWidth", "float", &one, sizeof one);
  put(writer, &zero, 1);
}

static void put_rows(exr_writer *writer, uint32_t width, uint32_t height,
                     const rg_channel *channels, size_t channel_count, float *row) {
  uint32_t row_bytes = (uint32_t)(channel_count * width * sizeof(float));
  uint64_t offset = writer->offset + sizeof offset * height;
  for (uint32_t y = 0; y < height; y++, offset += sizeof(uint32_t[2]) + row_bytes)
    put(writer, &offset, sizeof offset);
  for (uint32_t y = 0; y < height; y++) {
    const uint32_t place_and_size[] = {y, row_bytes};
    put(writer, place_and_size, sizeof place_and_size);
    for (const rg_channel *channel = channels; channel < channels + channel_count; channel++) {
      for (size_t x = 0; x < width; x++)
        row[x] = channel->values[((size_t)y * width + x) * channel->stride];
      put(writer, row, width * sizeof *row);
    }
  }
}

static int compare_channels(const void *first, const void *second) {
  return strcmp(((const rg_channel *)first)->name, ((const rg_channel *)second)->name);
}

rg_status rg_write_exr(FILE *file, uint32_t width, uint32_t height, const rg_channel *channels,
                       size_t channel_count) {
  rg_status status = rgi_check_image_size(width, height);
  if (status) return status;
  if (channel_count < 1 || channel_count > 1024)
    return rg_fail(RG_ERROR_ARGUMENT, "an EXR file takes 1 to 1024 channels, not %zu",
                   channel_count);
  rg_channel *sorted = rgi_new_copy(channels, channel_count, sizeof *sorted);
  float *row = rgi_new_zeroed(width, sizeof *row);
  if (!sorted || !row) status = RG_ERROR_MEMORY;
  if (!status) qsort(sorted, channel_count, sizeof *sorted, compare_channels);
  for (size_t i = 0; i < channel_count && !status; i++)
    if (strlen(sorted[i].name) - 1 >= MOST_NAME_BYTES ||
        (i && !compare_channels(sorted + i - 1, sorted + i)))
      status = rg_fail(RG_ERROR_ARGUMENT, "the channel name '%s' is empty, too long or used twice",
                       sorted[i].name);
  if (!status) {
    exr_writer writer = {file, 0};
    put_header(&writer, width, height, sorted, channel_count);
    put_rows(&writer, width, height, sorted, channel_count, row);
  }
  free(sorted);
  free(row);
  return status;
}
