#include "render/picture.h"

#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const option_entry picture_options[] = {
    {"output", "FILE", parse_text, offsetof(picture_settings, path),
     "A tone-mapped .png, a linear .exr or .pfm, or a " CHECKPOINT_EXTENSION
     " (default: render.png)",
     .letter = 'o', .file = FILE_WRITTEN},
    {"exposure", "STOPS", parse_float, offsetof(picture_settings, exposure),
     "Brighten a PNG, or darken it if negative", .min = -100, .max = 100},
    {"denoise", NULL, parse_flag, offsetof(picture_settings, denoise),
     .help = "Remove noise with Open Image Denoise, if it is installed"},
    {0},
};

bool is_checkpoint_name(const char *path) {
  const char *extension = strrchr(path, '.');
  return extension && strcasecmp(extension, CHECKPOINT_EXTENSION) == 0;
}

rg_status checkpoint_beside(const char *path, char **name) {
  if (asprintf(name, "%s%s", path, is_checkpoint_name(path) ? "" : CHECKPOINT_EXTENSION) >= 0)
    return RG_OK;
  *name = NULL;
  return out_of_memory();
}

rg_status check_writable(const char *path) {
  rg_output output;
  TRY(rg_output_open(&output, path));
  rg_output_discard(&output);
  return RG_OK;
}

rg_status check_picture(const picture_settings *settings) {
  rg_image_format format;
  if (!is_checkpoint_name(settings->path))
    TRY(rg_image_format_of(settings->path, &format));
  else if (settings->denoise)
    return rg_fail(RG_ERROR_ARGUMENT, "--denoise needs a picture as output, not a checkpoint");
  if (settings->denoise) TRY(rg_denoise(0, 0, NULL, NULL, NULL));
  return check_writable(settings->path);
}

static rg_status encode_png(FILE *file, rg_film_info size, const float *rgb, float exposure) {
  size_t pixels = (size_t)size.width * size.height;
  uint8_t *srgb = malloc(3 * pixels);
  if (!srgb) return out_of_memory();
  rg_tone_map(rgb, pixels, exposure, srgb);
  rg_status status = rg_write_png(file, size.width, size.height, srgb);
  free(srgb);
  return status;
}

static rg_status encode_exr(FILE *file, rg_film_info size, const float *rgb,
                            const picture_layers *layers) {
  static const char *const names[3][3] = {
      {"R", "G", "B"}, {"albedo.R", "albedo.G", "albedo.B"}, {"normal.X", "normal.Y", "normal.Z"}};
  bool all = layers && layers->stored;
  const float *triples[] = {rgb, all ? layers->albedo : NULL, all ? layers->normal : NULL};
  rg_channel channels[10];
  size_t count = 0;
  for (; count < (all ? 9 : 3); count++)
    channels[count] = (rg_channel){names[count / 3][count % 3], triples[count / 3] + count % 3, 3};
  if (all) channels[count++] = (rg_channel){"Z", layers->depth, 1};
  return rg_write_exr(file, size.width, size.height, channels, count);
}

rg_status write_picture(const picture_settings *settings, rg_film_info size, const float *rgb,
                        const uint8_t *srgb, const picture_layers *layers) {
  rg_image_format format;
  rg_output output;
  TRY(rg_image_format_of(settings->path, &format));
  TRY(rg_output_open(&output, settings->path));
  rg_status status = format == RG_IMAGE_EXR ? encode_exr(output.file, size, rgb, layers)
                     : format == RG_IMAGE_PFM
                         ? rg_write_pfm(output.file, size.width, size.height, rgb)
                     : srgb ? rg_write_png(output.file, size.width, size.height, srgb)
                            : encode_png(output.file, size, rgb, settings->exposure);
  if (status == RG_OK) return rg_output_commit(&output);
  rg_output_discard(&output);
  return status;
}

rg_status write_film(const picture_settings *settings, const rg_film *film,
                     const picture_layers *layers) {
  if (is_checkpoint_name(settings->path)) return write_checkpoint(settings->path, film);
  rg_film_info size = rg_film_get_info(film);
  float *rgb = malloc(3 * sizeof *rgb * size.width * size.height);
  if (!rgb) return out_of_memory();
  rg_film_develop(film, rgb);
  rg_status status = RG_OK;
  if (settings->denoise)
    status = rg_denoise(size.width, size.height, rgb, layers ? layers->albedo : NULL,
                        layers ? layers->normal : NULL);
  if (status == RG_OK) status = write_picture(settings, size, rgb, NULL, layers);
  free(rgb);
  return status;
}

rg_status write_checkpoint(const char *path, const rg_film *film) {
  rg_output output;
  TRY(rg_output_open(&output, path));
  rg_film_write(film, output.file);
  return rg_output_commit(&output);
}

rg_status add_checkpoint(const char *path, rg_film **film) {
  FILE *file = fopen(path, "rb");
  if (!file) return rg_fail(RG_ERROR_IO, "%s: %s", path, strerror(errno));
  rg_film *read;
  rg_status status = rg_film_read(file, path, &read);
  (void)fclose(file);
  if (status != RG_OK || !*film) {
    if (status == RG_OK) *film = read;
    return status;
  }
  status = rg_film_merge(*film, read);
  rg_film_free(read);
  if (status == RG_OK) return RG_OK;
  char cause[256];
  (void)snprintf(cause, sizeof cause, "%s", rg_error_message());
  return rg_fail(RG_ERROR_FORMAT, "%s: %s", path, cause);
}
