/* The records of a .grove file, version 1. docs/grove-format.md describes it. They never change. */
#pragma once

#include "accel/accel.h"

#include <raygrove.h>

#define RGI_GROVE_MAGIC "\x89GROVE\r\n"
#define RGI_GROVE_VERSION 1

typedef struct {
  char magic[8];
  uint32_t version, structure_count;
  uint64_t file_bytes;
} rgi_grove_header;

typedef struct {
  uint32_t geometry, primitives, skipped;
  uint16_t lists; /* a bit for each of accel->lists that follows */
  uint16_t is_rounded;
  double origin[3];
  uint32_t method, quality, leaf_size, max_depth, buckets, split_rule, candidates;
  float density;
  uint64_t cluster_bytes;
  uint64_t node_bytes, layout_tag;
  float center[3];
  uint32_t root;
} rgi_grove_structure;

typedef struct {
  double transform[3][4];
  uint32_t structure, mask;
} rgi_grove_instance;

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "records are copied as they are");
_Static_assert(sizeof(rgi_grove_header) == 24 && sizeof(rgi_grove_structure) == 112 &&
                   sizeof(rgi_grove_instance) == 104 && sizeof(rg_sphere) == 32,
               "the format is fixed");
_Static_assert(
    sizeof(rgi_cluster) == 12 && offsetof(rgi_cluster, vertex_count) == 8 &&
        RGI_CLUSTER_ALIGNMENT == 16,
    "clusters are saved as they are: a new layout needs converting to and from this one");

/* Of what follows the clusters: skipped triangles and their lists, or spheres, or instances. */
static inline uint64_t rgi_grove_list_bytes(const rgi_grove_structure *record) {
  uint64_t count = record->primitives;
  if (record->geometry == RG_GEOMETRY_SPHERES) return count * sizeof(rg_sphere);
  if (record->geometry == RG_GEOMETRY_INSTANCES) return count * sizeof(rgi_grove_instance);
  uint64_t bytes = record->skipped * sizeof(uint32_t);
  for (int list = 0; list < RGI_TRIANGLE_LISTS; list++)
    if (record->lists >> list & 1) bytes += count * rgi_list_entry_bytes[list];
  return bytes;
}
