/* What all structures have in common. */
#pragma once

#include "accel/cluster.h"
#include "accel/source.h"
#include "base/lazy.h"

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
   * clusters are sound, and fails unless it is safe to walk. */
  uint64_t (*layout_tag)(void);
  rg_status (*check_tree)(const rg_accel *accel);
} rgi_structure;

struct rg_accel {
  const rgi_structure *structure;

  /* Set by the structure's build. The tree holds no pointers. Every triangle that was not skipped
   * is in at least one of the clusters that lie back to back between the two offsets. */
  rgi_block tree;
  uint32_t root;
  bool repeats_primitives; /* a ray may meet one triangle twice */
  quad center;             /* see geom/slabs.h */
  size_t clusters_begin, clusters_end;
  rgi_box bounds; /* of the primitives, without padding */
  size_t skipped;

  /* Set before it. */
  float cross_pad; /* for rgi_slabs_of */
  rg_geometry geometry;
  size_t primitives;
  double origin[3]; /* all else here, and every ray that reaches a structure, is relative to it */
  const rgi_kernels *kernels;
  rg_build_options options; /* without threads and tasks; .allocator is null or &allocator */
  rg_allocator allocator;
  rgi_block masks; /* of triangles; empty where none were given */
  rgi_block items; /* rg_sphere or rgi_instance */
  rg_custom_primitives custom;
  rgi_block parts;            /* the distinct structures that are instanced, in order of address */
  bool instances_join_rounds; /* the wide BVH may walk them in one flight with the top level */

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
