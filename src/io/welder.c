#include "io/welder.h"

#include "io/number.h"

enum { RECENT_BITS = 13 };

typedef struct rgi_recent_vertex {
  uint64_t bits[3];
  uint64_t number; /* its index plus 1; 0 in an unused slot */
} recent_vertex;

/* Numbers the corners, and returns how many vertices there then are. Whether a corner repeats is
 * unpredictable, so nothing branches on it. */
static size_t number_corners(recent_vertex *recent, const double *corners, size_t count,
                             size_t known, uint32_t *indices) {
  for (size_t corner = 0; corner < count; corner++, corners += 3) {
    uint64_t x = rgi_load_u64(corners, false), y = rgi_load_u64(corners + 1, false),
             z = rgi_load_u64(corners + 2, false);
    recent_vertex *slot =
        &recent[(x ^ y >> 15 ^ z >> 29) * 0x9E3779B97F4A7C15u >> (64 - RECENT_BITS)];
    uint64_t number = slot->number;
    size_t is_new =
        ((slot->bits[0] ^ x) | (slot->bits[1] ^ y) | (slot->bits[2] ^ z) | !number) != 0;
    known += is_new;
    number += (known - number) & -is_new;
    *slot = (recent_vertex){{x, y, z}, number};
    indices[corner] = (uint32_t)number - 1;
  }
  return known;
}

rg_status rgi_welder_add(rgi_welder *welder, const double *corners, size_t count) {
  if (count > RG_MAX_PRIMITIVES - welder->triangles.count) return rgi_too_many_triangles();
  if (!welder->recent) welder->recent = rgi_new_zeroed(1 << RECENT_BITS, sizeof(recent_vertex));
  uint32_t *indices = rgi_array_add(&welder->triangles, count, sizeof(uint32_t[3]));
  if (!welder->recent || !indices) return RG_ERROR_MEMORY;
  size_t known = welder->vertices.count;
  size_t added = number_corners(welder->recent, corners, 3 * count, known, indices) - known;
  if (!rgi_array_add(&welder->vertices, added, sizeof(double[3]))) return RG_ERROR_MEMORY;
  double(*vertices)[3] = welder->vertices.items;
  for (size_t corner = 0; corner < 3 * count; corner++)
    memcpy(vertices[indices[corner]], corners + 3 * corner, sizeof *vertices);
  return RG_OK;
}

rg_status rgi_welder_append(rgi_welder *welder, rgi_welder *part) {
  uint32_t first_vertex = (uint32_t)welder->vertices.count;
  uint32_t *indices = rgi_array_add(&welder->triangles, part->triangles.count, sizeof(uint32_t[3]));
  double *vertices = rgi_array_add(&welder->vertices, part->vertices.count, sizeof(double[3]));
  if (!indices || !vertices) return RG_ERROR_MEMORY;
  memcpy(vertices, part->vertices.items, part->vertices.count * sizeof(double[3]));
  for (size_t i = 0; i < 3 * part->triangles.count; i++)
    indices[i] = first_vertex + ((const uint32_t *)part->triangles.items)[i];
  part->triangles.count = part->vertices.count = 0;
  memset(part->recent, 0, sizeof(recent_vertex) << RECENT_BITS);
  return RG_OK;
}

rg_scene_mesh rgi_welder_finish(rgi_welder *welder) {
  rg_scene_mesh mesh = {welder->vertices.count, welder->triangles.count, .material = RG_NONE};
  mesh.vertices = rgi_array_take(&welder->vertices, sizeof(double[3]));
  mesh.indices = rgi_array_take(&welder->triangles, sizeof(uint32_t[3]));
  rgi_welder_free(welder);
  return mesh;
}

void rgi_welder_free(rgi_welder *welder) {
  free(welder->vertices.items);
  free(welder->triangles.items);
  free(welder->recent);
  *welder = (rgi_welder){0};
}
