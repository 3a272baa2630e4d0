/* The image decoders. Each takes a whole file, and its messages need not name it. */
#pragma once

#include "io/array.h"
#include "io/number.h"

#include <raygrove_scene.h>

/* bytes[size] is 0, so that the text of a header ends. */
typedef struct {
  const char *name; /* its path, unless it is embedded */
  const uint8_t *bytes;
  size_t size;
} rgi_image_file;

/* On failure *image is zeroed. */
rg_status rgi_decode_image(rgi_image_file file, rg_image *image);

/* These may leave pixels to free when they fail. */
rg_status rgi_decode_png(rgi_image_file file, rg_image *image);
rg_status rgi_decode_jpeg(rgi_image_file file, rg_image *image);
rg_status rgi_decode_exr(rgi_image_file file, rg_image *image);
rg_status rgi_decode_hdr(rgi_image_file file, rg_image *image);
rg_status rgi_decode_pfm(rgi_image_file file, rg_image *image);
rg_status rgi_decode_tga(rgi_image_file file, rg_image *image);
/* TGA has no signature. */
bool rgi_looks_like_tga(rgi_image_file file);

rg_status rgi_check_image_size(int64_t width, int64_t height);

/* Gives the image zeroed pixels. `most_pixels` is what the file could hold at its format's highest
 * compression: a header that claims more is refused before it takes memory. */
rg_status rgi_allocate_image(rg_image *image, int64_t width, int64_t height, bool floats,
                             uint64_t most_pixels);

rg_status rgi_image_truncated(rgi_image_file file);
