#include "io/faces.h"

#include <string.h>

enum { RECENT_BITS = 16 };

rg_status rgi_welder_add(rgi_welder *welder, const double corners[9]) {
  if (welder->triangles.count == RG_MAX_PRIMITIVES) return rgi_too_many_triangles();
  if (!welder->recent) welder->recent = rgi_new_zeroed(1 << RECENT_BITS, sizeof(uint32_t));
  uint32_t *triangle = rgi_array_add(&welder->triangles, 1, sizeof(uint32_t[3]));
  if (!welder->recent || !triangle || !rgi_array_add(&welder->vertices, 3, sizeof(double[3])))
    return RG_ERROR_MEMORY;
  uint64_t(*vertices)[3] = welder->vertices.items;
  uint32_t count = (uint32_t)welder->vertices.count - 3;
  for (size_t corner = 0; corner < 3; corner++) {
    uint64_t bits[3], hash = 0;
    memcpy(bits, corners + 3 * corner, sizeof bits);
    memcpy(vertices[count], bits, sizeof bits);
    for (int i = 0; i < 3; i++) hash = (hash ^ bits[i] ^ bits[i] >> 29) * 0x9E3779B97F4A7C15u;
    uint32_t *slot = &welder->recent[hash >> (64 - RECENT_BITS)];
    /* Whether it repeats is unpredictable, so this selects and does not branch. */
    const uint64_t *seen = vertices[*slot];
    uint64_t difference = (seen[0] ^ bits[0]) | (seen[1] ^ bits[1]) | (seen[2] ^ bits[2]);
    uint32_t index = *slot + ((count - *slot) & -(uint32_t)(difference != 0));
    triangle[corner] = *slot = index;
    count += index == count;
  }
  welder->vertices.count = count;
  return RG_OK;
}

void rgi_welder_finish(rgi_welder *welder, rg_scene_mesh *mesh) {
  *mesh = (rg_scene_mesh){.vertex_count = welder->vertices.count,
                          .triangle_count = welder->triangles.count,
                          .material = RG_NONE};
  mesh->vertices = rgi_array_take(&welder->vertices, sizeof(double[3]));
  mesh->indices = rgi_array_take(&welder->triangles, sizeof(uint32_t[3]));
  free(welder->recent);
  welder->recent = NULL;
}
