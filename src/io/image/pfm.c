/* Portable float maps: a short text header, then rows from the bottom. */
#include "io/image/image.h"

rg_status rgi_decode_pfm(rgi_image_file file, rg_image *image) {
  size_t channels = file.bytes[1] == 'F' ? 3 : 1;
  int64_t width = 0, height = 0;
  double scale = 0;
  const char *text = rgi_parse_integer(rgi_skip_blanks((const char *)file.bytes + 2), &width);
  if (text) text = rgi_parse_integer(rgi_skip_blanks(text), &height);
  if (text) text = rgi_parse_double(rgi_skip_blanks(text), &scale);
  if (!text || !rgi_is_blank(*text) || scale == 0)
    return rg_fail(RG_ERROR_FORMAT, "byte 2: the header lacks its width, height or scale");
  const uint8_t *data = (const uint8_t *)text + 1 + (text[0] == '\r' && text[1] == '\n');
  size_t size = file.size - (size_t)(data - file.bytes);
  rg_status status = rgi_allocate_image(image, width, height, true, size / (4 * channels));
  for (size_t y = image->height; !status && y-- > 0;)
    for (size_t x = 0; x < image->width; x++, data += 4 * channels) {
      float *pixel = image->floats + 4 * (y * image->width + x);
      /* Only the scale's sign counts, as in other programs: it tells the byte order. */
      for (size_t i = 0; i < 3; i++)
        pixel[i] = (float)rgi_load_scalar(data + 4 * (i % channels), RGI_FLOAT32, scale > 0);
      pixel[3] = 1;
    }
  return status;
}

rg_status rg_write_pfm(FILE *file, uint32_t width, uint32_t height, const float *rgb) {
  rg_status status = rgi_check_image_size(width, height);
  if (status) return status;
  (void)fprintf(file, "PF\n%u %u\n-1.0\n", width, height);
  for (size_t y = height; y-- > 0;)
    (void)fwrite(rgb + 3 * y * width, sizeof(float[3]), width, file);
  return RG_OK;
}
