/* What all structures have in common. */
#pragma once

#include "accel/cluster.h"
#include "accel/source.h"
#include "base/lazy.h"
#include "geom/turn.h"

#include <stdatomic.h>

typedef struct rgi_batch rgi_batch;
typedef struct rgi_probe rgi_probe;
typedef struct rgi_survey rgi_survey;
typedef struct rgi_kernels rgi_kernels;

/* One method, compiled for one instruction set. */
typedef struct {
  bool holds_items;
  /* Checks its own options, and sets the fields of `accel` marked below. The caller releases
   * accel->tree if it fails. */
  rg_status (*build)(rg_accel *accel, const rgi_source *source, const rg_build_options *options);
  void (*trace)(const rg_accel *accel, rgi_batch *batch);
  /* Walks one valid ray in RGI_GENERAL mode; the probe's frame is set for it. */
  void (*probe)(const rg_accel *accel, const rg_ray *ray, rgi_probe *probe);
  void (*survey)(const rg_accel *accel, rgi_survey *survey);

  /* Optional. Moves the triangles of a tree that repeats none. False if it needs rebuilding. */
  bool (*refit)(rg_accel *accel, const rgi_source *source, const rg_build_options *options);
  /* Optional. Files keep the tree, for loaders with the same tag. check_tree gets one whose
   * clusters are sound, sets is_turned, and fails unless it is safe to walk. */
  uint64_t (*layout_tag)(void);
  rg_status (*check_tree)(rg_accel *accel);
} rgi_structure;

/* What rounding a triangle's corners to floats left over: [corner][axis]. */
typedef float rgi_corner_remainders[3][3];

/* The optional lists with an entry for each triangle. .grove files depend on these numbers. */
enum { RGI_MASKS, RGI_FLIPS, RGI_REMAINDERS, RGI_TRIANGLE_LISTS };
static const uint8_t rgi_list_entry_bytes[RGI_TRIANGLE_LISTS] = {sizeof(uint32_t), sizeof(uint8_t),
                                                                 sizeof(rgi_corner_remainders)};

struct rg_accel {
  const rgi_structure *structure;

  /* Set by the structure's build. The tree holds no pointers. Every triangle that was not skipped
   * is in at least one of the clusters that lie back to back between the two offsets. */
  rgi_block tree;
  uint32_t root;
  bool repeats_primitives; /* a ray may meet one triangle twice */
  bool is_turned;          /* the tree begins with the rgi_turn of its boxes */
  quad center;             /* see geom/slabs.h */
  size_t clusters_begin, clusters_end;
  rgi_box bounds; /* of the primitives, without padding */
  size_t skipped;

  /* Set before it. */
  float cross_pad; /* for rgi_slabs_of */
  rg_geometry geometry;
  size_t primitives;
  double origin[3]; /* all else here, and every ray that reaches a structure, is relative to it */
  bool is_rounded;  /* its vertices were moved to floats, and kept no remainders */
  const rgi_kernels *kernels;
  rg_build_options options; /* without threads and tasks; .allocator is null or &allocator */
  rg_allocator allocator;
  rgi_block lists[RGI_TRIANGLE_LISTS]; /* each is empty unless it is needed */
  rgi_block items;                     /* rg_sphere or rgi_instance */
  rg_custom_primitives custom;
  rgi_block parts;            /* the distinct structures that are instanced, in order of address */
  bool instances_join_rounds; /* the wide BVH may walk them in one flight with the top level */
  bool has_turned_parts;

  /* Made on first use. */
  rgi_lazy cluster_table, solid, faces;

  atomic_size_t owners;
};

RGI_INLINE size_t rgi_part_count(const rg_accel *accel) {
  return accel->parts.bytes / sizeof(uintptr_t);
}

RGI_INLINE const rg_accel *rgi_part_at(const rg_accel *accel, size_t index) {
  return ((const rg_accel *const *)accel->parts.data)[index];
}

RGI_INLINE const rgi_cluster *rgi_cluster_at(const rg_accel *accel, size_t offset) {
  return (const rgi_cluster *)((const char *)accel->tree.data + offset);
}

/* Null where the boxes lie along the world's axes. */
RGI_INLINE const rgi_turn *rgi_turn_of(const rg_accel *accel) {
  if (!RGI_UNLIKELY(accel->is_turned)) return NULL;
  if (!accel->tree.data) __builtin_unreachable(); /* spares callers a second test */
  return accel->tree.data;
}

/* Null where floats are fine enough for the mesh. */
RGI_INLINE const rgi_corner_remainders *rgi_remainders_of(const rg_accel *accel) {
  return accel->lists[RGI_REMAINDERS].data;
}

#define RGI_FAR_IN_SIZES 0x1p8f

/* A ray keeps its remainder if its origin has a larger coordinate than this. Nearer by, rounding
 * moves it by less than 2^-9 of a unit and 2^-16 of the mesh. */
RGI_INLINE float rgi_reach_of_floats(const rg_accel *accel) {
  if (accel->geometry == RG_GEOMETRY_CUSTOM) return INFINITY;
  if (accel->geometry != RG_GEOMETRY_TRIANGLES || rgi_remainders_of(accel)) return -1;
  float size = q_largest(accel->bounds.hi - accel->bounds.lo)[0];
  return RGI_MIN(RGI_FAR_IN_SIZES * size, 0x1p16f);
}

/* Whether the triangle's front is the side from which its corners run clockwise. */
RGI_INLINE bool rgi_is_flipped(const rg_accel *accel, uint32_t primitive) {
  const uint8_t *flips = accel->lists[RGI_FLIPS].data;
  return flips && flips[primitive];
}

/* The corners of one of a cluster's triangles, as in rgi_cluster_corners, with any remainders. */
RGI_INLINE void rgi_whole_corners(const rg_accel *accel, const rgi_cluster *cluster, unsigned lane,
                                  const uint32_t axis[3], double corners[3][3]) {
  const rgi_corner_remainders *remainders = rgi_remainders_of(accel);
  float rounded[3][3];
  rgi_cluster_corners(cluster, lane, axis, rounded);
  RGI_UNROLL
  for (int i = 0; i < 9; i++) corners[i / 3][i % 3] = rounded[i / 3][i % 3];
  if (!RGI_UNLIKELY(remainders)) return;
  remainders += rgi_cluster_primitives(cluster)[lane];
  RGI_UNROLL
  for (int i = 0; i < 9; i++) corners[i / 3][i % 3] += (*remainders)[i / 3][axis[i % 3]];
}
