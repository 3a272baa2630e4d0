#include "scene_file.h"

#include <raygrove_scene.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  load_scene_file("input.off", data, size);
  return 0;
}
