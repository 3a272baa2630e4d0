#include "scene_file.h"

#include <raygrove_scene.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char path[64];
  write_scratch_file("image", data, size, path);
  rg_image image;
  if (rg_image_read(path, &image)) {
    require(!image.bytes && !image.floats && strstr(rg_error_message(), path));
  } else {
    size_t last = (size_t)4 * image.width * image.height - 1;
    require(image.width && image.height && !image.bytes != !image.floats);
    require(image.bytes || isfinite(image.floats[last]));
  }
  rg_image_free(&image);
  (void)unlink(path);
  return 0;
}
