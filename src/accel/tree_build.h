/* Top-down building for the classic structures. A structure says how one region is divided; this
 * spreads the regions over threads, packs the leaves and joins everything into accel->tree. */
#pragma once

#include "accel/tree.h"

/* A primitive's box, or that of its part in a cell. lo[3] names the primitive, and in a structure
 * that divides space hi[3] is the margin by which the box has been grown. */
typedef rgi_box rgi_reference;

/* With this bit a primitive's number reads as an ordinary float, which slows no arithmetic. */
#define RGI_PRIMITIVE_MARK 0x40000000U
RGI_INLINE uint32_t rgi_primitive_of(const rgi_reference *reference) {
  return rgi_float_bits(reference->lo[3]) ^ RGI_PRIMITIVE_MARK;
}

/* A structure that needs to know more puts this first in a struct of its own. */
typedef struct {
  rgi_box cell;
  size_t first, count; /* among the builder's references */
  /* The region's share of the reference budget, as a multiple of `count`. */
  float allowance;
  unsigned depth;
} rgi_region;

typedef struct rgi_builder rgi_builder;
/* Makes a leaf or a node of a region that is not empty. */
typedef rgi_link rgi_divider(rgi_builder *builder, rgi_region *region);
/* rgi_pack_some, for the instruction set in use. */
typedef size_t rgi_packer(const rgi_source *, const uint32_t *, size_t, void *);

typedef struct {
  rg_accel *accel;
  const rgi_source *source;
  rg_build_options options; /* with the structure's defaults filled in */
  rgi_packer *pack;
  rgi_divider *divide;
  const void *context;  /* for `divide` */
  size_t region_bytes;  /* of the struct that starts with an rgi_region */
  size_t header_bytes;  /* zeroed room after the rgi_tree_header */
  rgi_block references; /* of the root */
} rgi_tree_job;

typedef struct {
  rgi_block block;
  size_t used;
} rgi_buffer;

/* Small leaves are remembered for a while, so that the cells along a large triangle share one. */
typedef struct {
  uint32_t primitives[4];
  rgi_link link;
} rgi_recent_leaf;
#define RGI_RECENT_LEAVES 64

/* One thread's work on one piece of the tree. After a failed allocation every call below does
 * nothing, so `divide` need only check the pointers that it gets. */
struct rgi_builder {
  const rgi_tree_job *job;
  rgi_block references;
  size_t reference_count; /* what lies beyond is free for the lists of children */
  rgi_buffer nodes, leaves, link_offsets, primitives;
  struct rgi_piece *piece;
  rgi_recent_leaf recent[RGI_RECENT_LEAVES];
  bool failed;
};

/* Replaces a zero by the default, and names an option that is out of range. */
rg_status rgi_settle_option(const char *name, unsigned *value, unsigned least, unsigned most,
                            unsigned by_default);
#define RGI_MAX_LEAF_SIZE 65536

/* Lists the primitives that are not skipped, with their plain boxes, and sets the bounds and centre
 * of job->accel. The caller adjusts the boxes and the root, and must then call rgi_build_regions.
 */
rg_status rgi_gather_references(rgi_tree_job *job, rgi_region *root);
/* Takes over job->references, and sets accel->root to the offset of the first node. */
rg_status rgi_build_regions(rgi_tree_job *job, rgi_divider *divide, const rgi_region *root,
                            size_t region_bytes);

/* Valid until the builder's references next grow. */
RGI_INLINE rgi_reference *rgi_references_of(const rgi_builder *builder, const rgi_region *region) {
  return (rgi_reference *)builder->references.data + region->first;
}
/* Makes room for `count` more references. */
bool rgi_reserve_references(rgi_builder *builder, size_t count);

rgi_link rgi_add_leaf(rgi_builder *builder, const rgi_region *region);
/* Copies a node whose links are still empty, and returns its offset. */
size_t rgi_add_node(rgi_builder *builder, const void *node, size_t bytes);
/* Sets the link that lies at `offset` among the nodes. */
void rgi_set_link(rgi_builder *builder, size_t offset, rgi_link link);
/* Has a child divided, now or later, and sets the link at `offset` unless that is RGI_UNLINKED. */
void rgi_descend(rgi_builder *builder, rgi_region *child, size_t offset);
#define RGI_UNLINKED SIZE_MAX

RGI_INLINE rgi_box rgi_bounds_of(const rgi_reference *references, size_t count) {
  rgi_box bounds = rgi_empty_box();
  for (size_t i = 0; i < count; i++) bounds = rgi_box_union(bounds, references[i]);
  return bounds;
}
