/* Gives the clusters new vertices and the nodes new boxes, in one pass from the leaves up. */
#include "accel/cluster_pack.h"
#include "accel/wide/node.h"
#include "accel/wide/wide.h"

enum { JOB_DEPTH = 2, MOST_JOBS = RGI_WIDTH * RGI_WIDTH, LEAST_TRIANGLES_A_THREAD = 16384 };

typedef struct {
  rg_accel *accel;
  const rgi_source *source;
  atomic_bool spoilt; /* a cluster could not take its new vertices */
  /* The subtrees at JOB_DEPTH, in the order of a walk, where threads share the work. */
  uint32_t job_links[MOST_JOBS];
  rgi_box job_boxes[MOST_JOBS];
  unsigned job_count, next_job;
} refit;

/* A cluster on its way through the stages. Spare lanes repeat the last triangle. */
typedef struct {
  rgi_cluster *cluster;
  bool is_welded; /* some corners share a slot, but not a vertex of the mesh */
  vuint slots, first_uses;
  uint32_t triangles[RGI_WIDTH];
  uint32_t of_corners[3][RGI_WIDTH], of_slots[RGI_WIDTH]; /* vertices of the mesh */
} passage;

RGI_INLINE const float *vertex_at(const rgi_source *source, size_t number) {
  return (const float *)(source->vertices + number * source->stride);
}

RGI_INLINE void prefetch_vertices(const rgi_source *source, const uint32_t numbers[RGI_WIDTH]) {
  RGI_UNROLL
  for (int lane = 0; lane < RGI_WIDTH; lane++) __builtin_prefetch(vertex_at(source, numbers[lane]));
}

RGI_INLINE void load_vertices(const rgi_source *source, const uint32_t numbers[RGI_WIDTH],
                              vfloat xyz[3]) {
  const float *points[RGI_WIDTH];
  RGI_UNROLL
  for (int lane = 0; lane < RGI_WIDTH; lane++) points[lane] = vertex_at(source, numbers[lane]);
  v_load_points(points, xyz);
}

RGI_INLINE void list_triangles(passage *stage) {
  const rgi_cluster *cluster = stage->cluster;
  unsigned count = cluster->triangle_count;
  vuint lanes = vu_select(m_first(count), vu_lanes(), vu_splat(count - 1));
  vu_store(stage->triangles, vu_permute(vu_load(rgi_cluster_primitives(cluster)), lanes));
  stage->slots = vu_permute(vu_load_u16(rgi_cluster_slots(cluster)), lanes);
}

RGI_INLINE void prefetch_indices(const rgi_source *source, const passage *stage) {
  RGI_UNROLL
  for (int lane = 0; lane < RGI_WIDTH; lane++) {
    __builtin_prefetch(source->indices + 3 * (size_t)stage->triangles[lane]);
  }
}

/* Each lane gets the bits of the lane `distance` before it, or none. */
RGI_INLINE vuint shifted_lanes(vuint bits, unsigned distance) {
  return vu_select(m_first(distance), vu_splat(0), vu_permute(bits, vu_lanes() - distance));
}

/* Slots are numbered in order of first use, corner by corner, so the first uses come in the order
 * of their slots. In any other order the cluster only fails to follow. Corner i of lane j
 * is named i * RGI_WIDTH + j. */
RGI_INLINE vuint first_uses(vuint slots) {
  vuint result = vu_splat(0), used_by_earlier_corners = vu_splat(0);
  unsigned found = 0;
  RGI_UNROLL
  for (unsigned i = 0; i < 3; i++) {
    vuint own = vu_splat(1) << (slots >> 4 * i & 15), used = own;
    RGI_UNROLL
    for (unsigned step = 1; step < RGI_WIDTH; step *= 2) used |= shifted_lanes(used, step);
    vmask is_first =
        vu_equal(own & (shifted_lanes(used, 1) | used_by_earlier_corners), vu_splat(0));
    used_by_earlier_corners |= vu_permute(used, vu_splat(RGI_WIDTH - 1));
    vuint places = vu_lanes() - found;
    result =
        vu_select(vu_less(places, vu_splat(m_count(is_first))),
                  vu_permute(vu_compress(is_first, vu_lanes() + i * RGI_WIDTH), places), result);
    found += m_count(is_first);
  }
  return result;
}

RGI_INLINE void number_vertices(const rgi_source *source, passage *stage) {
  vuint numbers[3];
  if (source->indices) {
    const float *triples[RGI_WIDTH];
    RGI_UNROLL
    for (int lane = 0; lane < RGI_WIDTH; lane++) {
      triples[lane] = (const float *)(source->indices + 3 * (size_t)stage->triangles[lane]);
    }
    vfloat bits[3];
    v_load_points(triples, bits);
    for (int i = 0; i < 3; i++) numbers[i] = (vuint)bits[i];
  } else {
    for (unsigned i = 0; i < 3; i++) numbers[i] = 3 * vu_load(stage->triangles) + i;
  }
  vuint first = stage->first_uses, of_slots = vu_permute(numbers[2], first);
  RGI_UNROLL
  for (unsigned i = 2; i-- > 0;) {
    of_slots = vu_select(vu_less(first, vu_splat((i + 1) * RGI_WIDTH)),
                         vu_permute(numbers[i], first), of_slots);
  }
  vu_store(stage->of_slots, of_slots);
  vmask shared = m_first(RGI_WIDTH);
  RGI_UNROLL
  for (int i = 0; i < 3; i++) {
    vu_store(stage->of_corners[i], numbers[i]);
    shared = m_and(shared, vu_equal(vu_permute(of_slots, stage->slots >> 4 * i), numbers[i]));
  }
  stage->is_welded = m_bits(shared) != RGI_ALL_LANES;
}

/* False if a vertex is out of range, or if corners that share a slot have parted. */
RGI_INLINE bool load_rows(const rgi_source *source, const passage *stage, vfloat rows[3]) {
  load_vertices(source, stage->of_slots, rows);
  vmask fits = m_first(RGI_WIDTH);
  RGI_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    fits = m_and(fits, v_less_equal(v_abs(rows[axis]), v_splat(RG_MAX_COORDINATE)));
  }
  for (int i = 0; stage->is_welded && i < 3; i++) {
    vfloat corner[3];
    load_vertices(source, stage->of_corners[i], corner);
    RGI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
      fits = m_and(
          fits, vu_equal((vuint)corner[axis], (vuint)v_permute(rows[axis], stage->slots >> 4 * i)));
    }
  }
  return m_bits(fits) == RGI_ALL_LANES;
}

RGI_INLINE rgi_box box_around(const vfloat lo[3], const vfloat hi[3]) {
  return (rgi_box){v_least_of_each(lo[0], lo[1], lo[2], v_splat(0)),
                   -v_least_of_each(-hi[0], -hi[1], -hi[2], v_splat(0))};
}

/* A cluster that cannot follow keeps its vertices, so the tree stays safe to query. */
RGI_INLINE rgi_box move_cluster(refit *work, const rgi_source *source, const passage *stage) {
  rgi_cluster *cluster = stage->cluster;
  vfloat rows[3], corners[3][3];
  if (RGI_UNLIKELY(!load_rows(source, stage, rows))) {
    atomic_store(&work->spoilt, true);
    RGI_UNROLL
    for (size_t axis = 0; axis < 3; axis++) {
      const float *row = rgi_cluster_row(cluster, axis);
      rows[axis] = v_select(m_first(cluster->vertex_count),
                            v_load_first(row, cluster->vertex_count), v_splat(row[0]));
    }
  }
  const rgi_cluster header = *cluster;
  float *row = (float *)rgi_cluster_row(cluster, 0);
  RGI_UNROLL
  for (size_t axis = 0; axis < 3; axis++) {
    v_store_first(row + axis * header.vertex_count, rows[axis], header.vertex_count);
    RGI_UNROLL
    for (int i = 0; i < 3; i++) corners[i][axis] = v_permute(rows[axis], stage->slots >> 4 * i);
  }
  rgi_set_cluster_error(cluster, rgi_largest_extent(corners));
  return box_around(rows, rows);
}

/* In stages, so that the cache misses of several clusters overlap. */
static void move_clusters(refit *work, const uint32_t *links, unsigned lanes, rgi_box *boxes) {
  const rgi_source source = *work->source;
  const rg_accel *accel = work->accel;
  passage stages[RGI_WIDTH], *end = stages;
  for (unsigned rest = lanes; rest; rest &= rest - 1, end++) {
    size_t offset = rgi_link_offset(links[__builtin_ctz(rest)]);
    end->cluster = (rgi_cluster *)rgi_cluster_at(accel, offset);
    RGI_UNROLL
    for (size_t line = 0; line <= RGI_WIDTH / 4; line++) {
      __builtin_prefetch(
          rgi_cluster_at(accel, RGI_MIN(offset + 8192 + 64 * line, accel->clusters_end)), 1, 2);
    }
    list_triangles(end);
  }
  for (passage *stage = stages; stage < end && source.indices; stage++)
    prefetch_indices(&source, stage);
  for (passage *stage = stages; stage < end; stage++) stage->first_uses = first_uses(stage->slots);
  for (passage *stage = stages; stage < end; stage++) number_vertices(&source, stage);
  for (passage *stage = stages; stage < end; stage++) {
    prefetch_vertices(&source, stage->of_slots);
    for (int i = 0; stage->is_welded && i < 3; i++)
      prefetch_vertices(&source, stage->of_corners[i]);
  }
  for (passage *stage = stages; stage < end; stage++, lanes &= lanes - 1)
    boxes[__builtin_ctz(lanes)] = move_cluster(work, &source, stage);
}

static rgi_box refit_node(refit *work, uint32_t link, unsigned depth) {
  if (depth == JOB_DEPTH && work->job_count) return work->job_boxes[work->next_job++];
  rgi_wide_node *node = (rgi_wide_node *)rgi_wide_node_at(work->accel, link);
  unsigned count = rgi_child_count(node);
  unsigned clusters = m_bits(vu_equal(node->links & 7, vu_splat(RGI_LINK_CLUSTER)));
  uint32_t links[RGI_WIDTH];
  vu_store(links, node->links);
  rgi_box boxes[RGI_WIDTH];
  move_clusters(work, links, clusters, boxes);
  for (unsigned rest = ((1U << count) - 1) & ~clusters; rest; rest &= rest - 1)
    boxes[__builtin_ctz(rest)] = refit_node(work, links[__builtin_ctz(rest)], depth + 1);

  const float *corners[2][RGI_WIDTH];
  for (unsigned lane = 0; lane < RGI_WIDTH; lane++) {
    corners[0][lane] = (const float *)&boxes[RGI_MIN(lane, count - 1)].lo;
    corners[1][lane] = (const float *)&boxes[RGI_MIN(lane, count - 1)].hi;
  }
  vfloat lo[3], hi[3];
  v_load_points(corners[0], lo);
  v_load_points(corners[1], hi);
  rgi_set_child_boxes(node, lo, hi, count, work->accel->center);
  return box_around(lo, hi);
}

static void list_jobs(refit *work, uint32_t link, unsigned depth) {
  if (rgi_link_kind(link) != RGI_LINK_NODE) return;
  if (depth == JOB_DEPTH) work->job_links[work->job_count++] = link;
  for (int lane = 0; depth < JOB_DEPTH && lane < RGI_WIDTH; lane++)
    list_jobs(work, rgi_wide_node_at(work->accel, link)->links[lane], depth + 1);
}

static void run_job(void *context, size_t job, unsigned worker) {
  (void)worker;
  refit *work = context;
  work->job_boxes[job] = refit_node(work, work->job_links[job], JOB_DEPTH + 1);
}

static void refit_tree(refit *work, const rg_build_options *options) {
  rg_accel *accel = work->accel;
  unsigned threads = work->source->count / LEAST_TRIANGLES_A_THREAD;
  threads = threads > 1 ? RGI_MIN(threads, rg_thread_count(options->threads)) : 1;
  work->job_count = work->next_job = 0;
  if (threads > 1) list_jobs(work, accel->root, 0);
  rg_parallel_for(threads, options->tasks, work->job_count, run_job, work);
  if (rgi_link_kind(accel->root) == RGI_LINK_NODE)
    accel->bounds = refit_node(work, accel->root, 0);
  else if (rgi_link_kind(accel->root) == RGI_LINK_CLUSTER)
    move_clusters(work, &accel->root, 1, &accel->bounds);
}

static size_t count_skipped(const rgi_source *source) {
  size_t skipped = 0;
  rgi_box box;
  for (size_t i = 0; i < source->count; i++) skipped += !rgi_source_box(source, i, &box);
  return skipped;
}

bool rgi_refit_wide(rg_accel *accel, const rgi_source *source, const rg_build_options *options) {
  if (accel->skipped && count_skipped(source) != accel->skipped) return false;
  refit work;
  work.accel = accel;
  work.source = source;
  atomic_init(&work.spoilt, false);
  refit_tree(&work, options);
  if (work.spoilt || rgi_box_is_empty(accel->bounds)) return !work.spoilt;
  /* Any centre is right, but pads grow with the distance from it. */
  quad center = rgi_center_for(accel->bounds), size = accel->bounds.hi - accel->bounds.lo;
  if (q_largest(q_abs(center - accel->center))[0] > 8 * q_largest(size)[0]) {
    accel->center = center;
    refit_tree(&work, options);
  }
  return true;
}
