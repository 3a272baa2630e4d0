#include "scene_file.h"

#include <raygrove_scene.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const char model[] = "mtllib input.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\n"
                              "usemtl a\nf 1 2 3\nusemtl b #2\nf 3 2 1\n";
  static const char texture[] = "Pf 1 1 -1\nabcd";
  char library_path[64], texture_path[64];
  write_scratch_file("input.mtl", data, size, library_path);
  write_scratch_file("t.pfm", texture, sizeof texture - 1, texture_path);
  load_scene_file("model.obj", model, sizeof model - 1);
  (void)unlink(library_path);
  (void)unlink(texture_path);
  return 0;
}
