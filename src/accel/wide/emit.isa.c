/* Writes the wide nodes that the plan chose. Every size is known, so subtrees go straight to their
 * places, on any threads. */
#include "accel/wide/branch.h"

enum { MAX_DEFERRED = 1024, LEAST_BYTES_A_JOB = 1 << 15, BYTES_AHEAD = 4096 };

#define EACH_OCTANT 0x11111111U

typedef struct {
  const rgi_branch *branch;
  size_t node_offset, cluster_offset;
} placement;

typedef struct {
  char *tree;
  quad center;
  float scale;
  bool has_items, is_turned;
  size_t bytes_a_job; /* smaller subtrees are deferred; 0 defers nothing */
  placement *deferred;
  unsigned deferred_count;
} emitter;

static size_t bytes_of(const rgi_branch *branch) {
  return branch->nodes * sizeof(rgi_wide_node) +
         (size_t)branch->cluster_units * RGI_CLUSTER_ALIGNMENT;
}

/* Lists the parts of a branch that is spread over some lanes, and returns the end of the list. */
static const rgi_branch **spread(const rgi_branch *branch, unsigned lanes,
                                 const rgi_branch **list) {
  for (; lanes > 1; branch = branch->children + 1) {
    unsigned first = branch->shares[lanes - 1];
    if (first > 1)
      list = spread(branch->children, first, list);
    else
      *list++ = branch->children;
    lanes -= first;
  }
  *list = branch;
  return list + 1;
}

/* The place of each of the first `count` keys in rising order. Keys may not be negative. */
RGI_INLINE vuint ranks_of(vfloat keys, unsigned count) {
  vuint distinct = ((vuint)keys & -RGI_WIDTH) | vu_lanes(), ranks = vu_splat(0);
  for (unsigned i = 0; i < count; i++)
    ranks = vu_select(vu_less(vu_splat(distinct[i]), distinct), ranks + 1, ranks);
  return ranks;
}

/* Each child's lane. Rays that need any hit take the children from the last lane down, whatever
 * their direction. Those with much area for their size go there: they hold the large triangles,
 * which block most rays. */
static vuint lanes_for_any_hit(const rgi_branch *const *children, unsigned count, float scale) {
  float keys[RGI_WIDTH] = {0};
  for (unsigned i = 0; i < count; i++) {
    const rgi_branch *child = children[i];
    keys[i] = rgi_scaled_area(child->box, scale) / (float)(child->cluster_units + child->nodes + 1);
  }
  return ranks_of(v_load(keys), count);
}

/* Sorts the children's centres along each diagonal of a box between the parent's and a cube. */
static vuint order_of(rgi_box parent, const vfloat lo[3], const vfloat hi[3], unsigned count) {
  vfloat centres[3];
  quad sides = parent.hi - parent.lo;
  RGI_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    vfloat offset = (lo[axis] - parent.lo[axis]) + (hi[axis] - parent.hi[axis]);
    centres[axis] = offset * (1 / sqrtf(sides[axis] + FLT_MIN));
  }
  const float positive = 4 * sqrtf(q_largest(sides)[0]);
  vuint ranks = vu_splat(0);
  RGI_UNROLL
  for (unsigned octant = 0; octant < 4; octant++) {
    vfloat along = (octant & 1 ? -centres[0] : centres[0]) +
                   (octant & 2 ? -centres[1] : centres[1]) + centres[2];
    vuint from_near = ranks_of(positive + along, count);
    ranks |= ((count - 1 - from_near) & 15) << 4 * octant | from_near << 4 * (7 - octant);
  }
  vuint order = vu_select(m_first(count), vu_splat(0), vu_lanes() * EACH_OCTANT);
  for (unsigned lane = 0; lane < count; lane++) {
    vuint differs = vu_lanes() * EACH_OCTANT ^ ranks[lane];
    differs |= differs >> 2;
    order |= (~(differs | differs >> 1) & EACH_OCTANT) * lane;
  }
  return order;
}

static uint32_t emit(emitter *out, placement at);

static void emit_node(emitter *out, placement at) {
  rgi_wide_node *node = (rgi_wide_node *)(out->tree + at.node_offset);
  const rgi_branch *children[RGI_WIDTH];
  const unsigned count = (unsigned)(spread(at.branch, at.branch->shares[0], children) - children);
  const vuint lanes = lanes_for_any_hit(children, count, out->scale);
  const float *corners[2][RGI_WIDTH];
  for (unsigned i = 0; i < RGI_WIDTH; i++) {
    const rgi_box *box = &children[RGI_MIN(i, count - 1)]->box;
    unsigned lane = i < count ? lanes[i] : i;
    corners[0][lane] = (const float *)&box->lo;
    corners[1][lane] = (const float *)&box->hi;
  }
  vfloat lo[3], hi[3];
  v_load_points(corners[0], lo);
  v_load_points(corners[1], hi);
  rgi_set_child_boxes(node, lo, hi, count, out->center, out->is_turned);
  node->order = order_of(at.branch->box, lo, hi, count);

  node->links = vu_splat(RGI_LINK_NONE);
  at.node_offset += sizeof *node;
  for (unsigned i = 0; i < count; i++) {
    at.branch = children[i];
    node->links[lanes[i]] = emit(out, at);
    at.node_offset += at.branch->nodes * sizeof *node;
    at.cluster_offset += (size_t)at.branch->cluster_units * RGI_CLUSTER_ALIGNMENT;
  }
}

/* With no branch on the size, which memcpy would mispredict. Leaves come mostly in the order in
 * which they were made, so what follows them in memory is needed next. */
static void copy_cluster(float *to, const rgi_branch *leaf) {
  const float *from = (const float *)leaf->cluster;
  unsigned floats = leaf->cluster_units * (unsigned)(RGI_CLUSTER_ALIGNMENT / sizeof(float));
  RGI_UNROLL
  for (int i = 0; i < 3; i++) __builtin_prefetch(leaf + BYTES_AHEAD / sizeof *leaf + i);
  RGI_UNROLL
  for (unsigned part = 0; part < 5; part++) {
    /* Masked stores of eight lanes are slow on AMD processors, and every cluster has eight. */
    unsigned at = RGI_MIN(part * RGI_WIDTH, RGI_WIDTH == 8 ? floats - 8 : floats);
    __builtin_prefetch(from + at + BYTES_AHEAD / sizeof *from);
    __builtin_prefetch(to + at + BYTES_AHEAD / sizeof *to, 1);
    if (RGI_WIDTH == 8)
      v_store(to + at, v_load(from + at));
    else
      v_store_first(to + at, v_load(from + at), RGI_MIN(floats - at, RGI_WIDTH));
  }
}

static uint32_t emit(emitter *out, placement at) {
  if (rgi_is_leaf(at.branch)) {
    if (out->has_items) return rgi_link_to_item(at.branch->item);
    copy_cluster((float *)(out->tree + at.cluster_offset), at.branch);
    return rgi_link_to(at.cluster_offset, RGI_LINK_CLUSTER);
  }
  if (bytes_of(at.branch) < out->bytes_a_job && out->deferred_count < MAX_DEFERRED)
    out->deferred[out->deferred_count++] = at;
  else
    emit_node(out, at);
  return rgi_link_to(at.node_offset, out->has_items ? RGI_LINK_ITEM_NODE : RGI_LINK_NODE);
}

static void emit_deferred(void *context, size_t job, unsigned worker) {
  (void)worker;
  emitter *out = context;
  emit_node(out, out->deferred[job]);
}

rg_status rgi_emit_wide(rg_accel *accel, const rgi_branch *root, const rgi_turn *turn, float scale,
                        const rg_build_options *options) {
  accel->is_turned = turn && root->nodes;
  size_t first_node = accel->is_turned ? sizeof(rgi_wide_node) : 0,
         bytes = first_node + bytes_of(root);
  if (bytes >= RGI_WIDE_MAX_BYTES)
    return rg_fail(RG_ERROR_LIMIT, "the structure would be larger than the limit of 8 GiB");
  rg_status status = rgi_allocate(options->allocator, bytes + RGI_CLUSTER_OVERRUN, &accel->tree);
  if (status != RG_OK) return status;
  if (first_node) memcpy(memset(accel->tree.data, 0, first_node), turn, sizeof *turn);
  accel->clusters_begin = first_node + root->nodes * sizeof(rgi_wide_node);
  accel->clusters_end = bytes;

  placement deferred[MAX_DEFERRED];
  emitter out = {.tree = accel->tree.data,
                 .center = accel->center,
                 .scale = scale,
                 .has_items = accel->geometry != RG_GEOMETRY_TRIANGLES,
                 .is_turned = accel->is_turned,
                 .deferred = deferred};
  if (options->threads > 1)
    out.bytes_a_job = RGI_MAX(bytes / 4 / RGI_MIN(options->threads, 16), LEAST_BYTES_A_JOB);
  accel->root = emit(&out, (placement){root, first_node, accel->clusters_begin});
  out.bytes_a_job = 0;
  rg_parallel_for(options->threads, options->tasks, out.deferred_count, emit_deferred, &out);
  memset(out.tree + bytes, 0, RGI_CLUSTER_OVERRUN);
  return RG_OK;
}
