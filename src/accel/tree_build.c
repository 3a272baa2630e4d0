/* The tree is built in pieces: one for each large node, and one for each subtree below those.
 * Sizes alone decide what is a piece, so the result does not depend on the threads. */
#include "accel/tree_build.h"

#include "geom/slabs.h"

enum { MOST_REFERENCES_A_SUBTREE = 16384 };

typedef struct rgi_piece {
  struct rgi_piece *parent, *first_child, *next; /* `next` is a sibling */
  size_t parents_link;                           /* its offset in the parent's nodes */
  size_t own_bytes;
  rgi_block references;
  rgi_block output; /* nodes, leaves, offsets of links */
  size_t node_bytes, leaf_bytes, link_count;
  size_t nodes_at, leaves_at; /* in the finished tree */
  rgi_link root;
  rgi_region region[]; /* job->region_bytes long */
} piece;

rg_status rgi_settle_option(const char *name, unsigned *value, unsigned least, unsigned most,
                            unsigned by_default) {
  if (!*value) *value = by_default;
  if (*value >= least && *value <= most) return RG_OK;
  return rg_fail(RG_ERROR_ARGUMENT, "%s %u is not from %u to %u", name, *value, least, most);
}

rg_status rgi_gather_references(rgi_tree_job *job, rgi_region *root) {
  const rgi_source source = *job->source;
  rg_status status =
      rgi_allocate(job->options.allocator, source.count * sizeof(rgi_reference), &job->references);
  if (status != RG_OK) return status;
  rgi_reference *references = job->references.data;
  rgi_box bounds = rgi_empty_box();
  size_t count = 0;
  for (uint32_t primitive = 0; primitive < source.count; primitive++) {
    rgi_box box;
    if (!rgi_source_box(&source, primitive, &box)) continue;
    bounds = rgi_box_union(bounds, box);
    box.lo[3] = rgi_bits_float(primitive | RGI_PRIMITIVE_MARK);
    references[count++] = box;
  }
  job->accel->bounds = bounds;
  job->accel->center = rgi_center_for(bounds);
  job->accel->skipped = source.count - count;
  *root = (rgi_region){.cell = rgi_empty_box(), .count = count};
  return RG_OK;
}

/* ---- Within a piece */

static bool reserve(rgi_builder *builder, rgi_block *block, size_t bytes) {
  if (!builder->failed && bytes > block->bytes)
    builder->failed =
        rgi_reserve(builder->job->options.allocator, RGI_MAX(bytes, 4096), block) != RG_OK;
  return !builder->failed;
}

/* Room at the end of a buffer, or null. */
static void *room_in(rgi_builder *builder, rgi_buffer *buffer, size_t bytes) {
  if (!reserve(builder, &buffer->block, buffer->used + bytes)) return NULL;
  return (char *)buffer->block.data + buffer->used;
}

static size_t append(rgi_builder *builder, rgi_buffer *buffer, const void *data, size_t bytes) {
  void *to = room_in(builder, buffer, bytes);
  if (!to) return 0;
  memcpy(to, data, bytes);
  buffer->used += bytes;
  return buffer->used - bytes;
}

bool rgi_reserve_references(rgi_builder *builder, size_t count) {
  return reserve(builder, &builder->references,
                 (builder->reference_count + count) * sizeof(rgi_reference));
}

static rgi_link pack_leaf(rgi_builder *builder, const uint32_t *primitives, size_t count) {
  const rgi_tree_job *job = builder->job;
  rgi_link link = rgi_tree_link(builder->leaves.used, 0, 0);
  link.count = (uint32_t)count;
  if (job->source->boxes) {
    append(builder, &builder->leaves, primitives, (count + 3) / 4 * RGI_TREE_UNIT);
    return link;
  }
  for (size_t done = 0; done < count;) {
    rgi_cluster *cluster =
        room_in(builder, &builder->leaves, RGI_MAX_CLUSTER_BYTES + RGI_CLUSTER_OVERRUN);
    if (!cluster) break;
    builder->leaves.used += job->pack(job->source, primitives + done, count - done, cluster);
    done += cluster->triangle_count;
  }
  return link;
}

rgi_link rgi_add_leaf(rgi_builder *builder, const rgi_region *region) {
  size_t count = region->count;
  uint32_t *primitives = room_in(builder, &builder->primitives, (count + 4) * sizeof(uint32_t));
  if (!primitives) return (rgi_link){0};
  const rgi_reference *references = rgi_references_of(builder, region);
  uint32_t hash = 0;
  for (size_t i = 0; i < count; i++) {
    primitives[i] = rgi_primitive_of(references + i);
    hash = (hash + primitives[i]) * 0x9e3779b1U;
  }
  memset(primitives + count, 0, 4 * sizeof(uint32_t));
  if (count > 4) return pack_leaf(builder, primitives, count);

  rgi_recent_leaf *recent = builder->recent + (hash >> 16) % RGI_RECENT_LEAVES;
  if (recent->link.count != count ||
      memcmp(recent->primitives, primitives, sizeof recent->primitives) != 0) {
    memcpy(recent->primitives, primitives, sizeof recent->primitives);
    recent->link = pack_leaf(builder, primitives, count);
  }
  return recent->link;
}

size_t rgi_add_node(rgi_builder *builder, const void *node, size_t bytes) {
  return append(builder, &builder->nodes, node, bytes);
}

/* Within a piece, a leaf may lie at offset 0. */
static bool leads_somewhere(rgi_link link) { return link.place || link.count; }

void rgi_set_link(rgi_builder *builder, size_t offset, rgi_link link) {
  if (builder->failed || offset == RGI_UNLINKED || !leads_somewhere(link)) return;
  memcpy((char *)builder->nodes.block.data + offset, &link, sizeof link);
  append(builder, &builder->link_offsets, &offset, sizeof offset);
}

static piece *new_piece(const rgi_tree_job *job, const rgi_region *region) {
  rgi_block block;
  if (rgi_allocate(job->options.allocator, sizeof(piece) + job->region_bytes, &block) != RG_OK)
    return NULL;
  piece *fresh = block.data;
  *fresh = (piece){.parents_link = RGI_UNLINKED, .own_bytes = block.bytes};
  memcpy(fresh->region, region, job->region_bytes);
  fresh->region->first = 0;
  return fresh;
}

static void put_off(rgi_builder *builder, const rgi_region *region, size_t offset) {
  piece *child = new_piece(builder->job, region), *parent = builder->piece;
  builder->failed = !child;
  if (!child) return;
  child->parent = parent;
  child->parents_link = offset;
  child->next = parent->first_child;
  parent->first_child = child;
  size_t bytes = region->count * sizeof(rgi_reference);
  /* Dividing space takes room for a second list. */
  size_t room = builder->job->accel->repeats_primitives ? 2 * bytes : bytes;
  builder->failed =
      rgi_allocate(builder->job->options.allocator, room, &child->references) != RG_OK;
  if (!builder->failed) memcpy(child->references.data, rgi_references_of(builder, region), bytes);
}

void rgi_descend(rgi_builder *builder, rgi_region *child, size_t offset) {
  if (builder->failed || !child->count) return;
  if (builder->piece->region->count > MOST_REFERENCES_A_SUBTREE) {
    put_off(builder, child, offset);
    return;
  }
  size_t reference_count = builder->reference_count;
  rgi_set_link(builder, offset, builder->job->divide(builder, child));
  builder->reference_count = reference_count;
}

/* ---- Pieces */

typedef struct {
  const rgi_tree_job *job;
  rgi_builder *builders; /* one a worker */
  rgi_buffer list;       /* of all pieces, parents first */
  size_t round_start;
} piecework;

static piece *piece_at(const piecework *work, size_t index) {
  return ((piece **)work->list.block.data)[index];
}

static size_t piece_count(const piecework *work) { return work->list.used / sizeof(piece *); }

static void build_piece(void *context, size_t item, unsigned worker) {
  const piecework *work = context;
  const rg_allocator *allocator = work->job->options.allocator;
  piece *own = piece_at(work, work->round_start + item);
  /* A copy, so that workers share no cache line. */
  rgi_builder builder = work->builders[worker];
  if (builder.failed) return;
  builder.piece = own;
  memset(builder.recent, 0, sizeof builder.recent);
  builder.references = own->references;
  builder.reference_count = own->region->count;
  own->references = (rgi_block){0};
  own->root = work->job->divide(&builder, own->region);
  rgi_release(allocator, &builder.references);

  own->node_bytes = builder.nodes.used;
  own->leaf_bytes = builder.leaves.used;
  own->link_count = builder.link_offsets.used / sizeof(size_t);
  size_t bytes = own->node_bytes + own->leaf_bytes + builder.link_offsets.used;
  builder.failed = builder.failed || rgi_allocate(allocator, bytes, &own->output) != RG_OK;
  rgi_buffer *parts[] = {&builder.nodes, &builder.leaves, &builder.link_offsets};
  for (size_t i = 0, at = 0; i < 3; at += parts[i]->used, parts[i++]->used = 0)
    if (!builder.failed && parts[i]->used)
      memcpy((char *)own->output.data + at, parts[i]->block.data, parts[i]->used);
  work->builders[worker] = builder;
}

static void release_piece(const rg_allocator *allocator, piece *own) {
  rgi_release(allocator, &own->references);
  rgi_release(allocator, &own->output);
  rgi_release(allocator, &(rgi_block){own, own->own_bytes});
}

/* The list takes over a chain of siblings; they are released if it cannot. */
static void enlist(piecework *work, piece *first) {
  for (piece *own = first, *next; own; own = next) {
    next = own->next;
    append(work->builders, &work->list, &own, sizeof(piece *));
    if (work->builders->failed) release_piece(work->job->options.allocator, own);
  }
}

static bool build_pieces(piecework *work, unsigned workers) {
  bool failed = work->builders->failed;
  while (!failed && work->round_start < piece_count(work)) {
    size_t end = piece_count(work);
    rg_parallel_for(workers, work->job->options.tasks, end - work->round_start, build_piece, work);
    for (; work->round_start < end; work->round_start++)
      enlist(work, piece_at(work, work->round_start)->first_child);
    for (unsigned i = 0; i < workers; i++) failed |= work->builders[i].failed;
  }
  return !failed;
}

/* ---- Joining them */

static rgi_link moved(const piece *own, rgi_link link) {
  if (leads_somewhere(link))
    link.place += (uint32_t)((rgi_leads_to_leaf(link) ? own->leaves_at : own->nodes_at) / 4);
  return link;
}

static void place_piece(void *context, size_t item, unsigned worker) {
  (void)worker;
  const piecework *work = context;
  piece *own = piece_at(work, item);
  char *tree = work->job->accel->tree.data;
  const char *output = own->output.data;
  if (!output) return;
  memcpy(tree + own->nodes_at, output, own->node_bytes);
  memcpy(tree + own->leaves_at, output + own->node_bytes, own->leaf_bytes);
  const size_t *offsets = (const size_t *)(output + own->node_bytes + own->leaf_bytes);
  for (size_t i = 0; i < own->link_count; i++) {
    rgi_link *link = (rgi_link *)(tree + own->nodes_at + offsets[i]);
    *link = moved(own, *link);
  }
  rgi_release(work->job->options.allocator, &own->output);
}

static rg_status join_pieces(piecework *work, unsigned workers, rgi_box root_cell) {
  const rgi_tree_job *job = work->job;
  rg_accel *accel = job->accel;
  size_t count = piece_count(work);
  size_t header_bytes =
      (sizeof(rgi_tree_header) + job->header_bytes + RGI_CACHE_LINE - 1) & -(size_t)RGI_CACHE_LINE;
  size_t end = header_bytes;
  for (size_t i = 0; i < count; end += piece_at(work, i++)->node_bytes)
    piece_at(work, i)->nodes_at = end;
  size_t leaves_begin = end;
  for (size_t i = 0; i < count; end += piece_at(work, i++)->leaf_bytes)
    piece_at(work, i)->leaves_at = end;
  if (end >= RGI_MAX_TREE_BYTES)
    return rg_fail(RG_ERROR_LIMIT,
                   "the structure would be larger than this method's limit, %zu GiB",
                   RGI_MAX_TREE_BYTES >> 30);
  rg_status status = rgi_allocate(job->options.allocator, end + RGI_CLUSTER_OVERRUN, &accel->tree);
  if (status != RG_OK) return status;

  char *tree = accel->tree.data;
  memset(tree, 0, header_bytes);
  memset(tree + end, 0, RGI_CLUSTER_OVERRUN);
  accel->root = (uint32_t)header_bytes;
  if (!job->source->boxes) {
    accel->clusters_begin = leaves_begin;
    accel->clusters_end = end;
  }
  if (!count) return RG_OK;
  rg_parallel_for(workers, job->options.tasks, count, place_piece, work);
  for (size_t i = 1; i < count; i++) {
    const piece *own = piece_at(work, i);
    if (own->parents_link != RGI_UNLINKED)
      *(rgi_link *)(tree + own->parent->nodes_at + own->parents_link) = moved(own, own->root);
  }
  rgi_tree_header *header = accel->tree.data;
  header->bounds = rgi_padded_box(accel->bounds, accel->center);
  header->cell = root_cell;
  header->root = moved(piece_at(work, 0), piece_at(work, 0)->root);
  return RG_OK;
}

static rg_status build_and_join(piecework *work, unsigned workers, rgi_tree_job *job,
                                const rgi_region *root) {
  if (root->count) {
    piece *first = new_piece(job, root);
    if (!first) return RG_ERROR_MEMORY;
    first->references = job->references;
    job->references = (rgi_block){0};
    enlist(work, first);
  }
  return build_pieces(work, workers) ? join_pieces(work, workers, root->cell) : rgi_out_of_memory();
}

rg_status rgi_build_regions(rgi_tree_job *job, rgi_divider *divide, const rgi_region *root,
                            size_t region_bytes) {
  job->divide = divide;
  job->region_bytes = region_bytes;
  const rg_allocator *allocator = job->options.allocator;
  unsigned workers =
      root->count > MOST_REFERENCES_A_SUBTREE ? rg_thread_count(job->options.threads) : 1;
  rgi_block builders;
  rg_status status = rgi_allocate(allocator, workers * sizeof(rgi_builder), &builders);
  if (status == RG_OK) {
    piecework work = {.job = job, .builders = builders.data};
    for (unsigned i = 0; i < workers; i++) work.builders[i] = (rgi_builder){.job = job};
    status = build_and_join(&work, workers, job, root);
    for (size_t i = 0; i < piece_count(&work); i++) release_piece(allocator, piece_at(&work, i));
    rgi_release(allocator, &work.list.block);
    for (rgi_builder *builder = work.builders; builder < work.builders + workers; builder++) {
      rgi_release(allocator, &builder->nodes.block);
      rgi_release(allocator, &builder->leaves.block);
      rgi_release(allocator, &builder->link_offsets.block);
      rgi_release(allocator, &builder->primitives.block);
    }
  }
  rgi_release(allocator, &builders);
  rgi_release(allocator, &job->references);
  return status;
}
