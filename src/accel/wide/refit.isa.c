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

/* The mesh's vertex numbers for a cluster's corners, and one of them for each of its slots. */
typedef struct {
  vuint of_corners[3], slots;
  uint32_t of_slots[RGI_WIDTH];
} numbering;

/* Spare lanes repeat the last triangle. */
RGI_INLINE vuint triangle_lanes(const rgi_cluster *cluster) {
  unsigned count = cluster->triangle_count;
  return vu_select(m_first(count), vu_lanes(), vu_splat(count - 1));
}

RGI_INLINE const float *vertex_at(const rgi_source *source, size_t number) {
  return (const float *)(source->vertices + number * source->stride);
}

RGI_INLINE void number_vertices(const rgi_source *source, const rgi_cluster *cluster,
                                numbering *to) {
  vuint lanes = triangle_lanes(cluster);
  vuint primitives = vu_permute(vu_load(rgi_cluster_primitives(cluster)), lanes);
  to->slots = vu_permute(vu_load_u16(rgi_cluster_slots(cluster)), lanes);
  if (source->indices) {
    const float *triples[RGI_WIDTH];
    RGI_UNROLL
    for (int lane = 0; lane < RGI_WIDTH; lane++) {
      triples[lane] = (const float *)(source->indices + 3 * (size_t)primitives[lane]);
    }
    vfloat bits[3];
    v_load_points(triples, bits);
    memcpy(to->of_corners, bits, sizeof bits);
  } else {
    for (unsigned i = 0; i < 3; i++) to->of_corners[i] = 3 * primitives + i;
  }
  vu_store(to->of_slots, vu_splat(to->of_corners[0][0]));
  RGI_UNROLL
  for (int i = 0; i < 3; i++) {
    vuint slots = to->slots >> 4 * i & 15;
    RGI_UNROLL
    for (int lane = 0; lane < RGI_WIDTH; lane++)
      to->of_slots[slots[lane]] = to->of_corners[i][lane];
  }
}

/* Whether corners that share a slot, but not a vertex of the mesh, are still in one place. */
static RGI_NOINLINE bool still_coincide(const rgi_source *source, const rgi_cluster *cluster,
                                        vuint slots, const vfloat rows[3]) {
  vfloat corners[3][3];
  rgi_load_triangles(source, rgi_cluster_primitives(cluster), cluster->triangle_count, corners);
  unsigned same = RGI_ALL_LANES;
  RGI_UNROLL
  for (int i = 0; i < 9; i++) {
    same &= m_bits(vu_equal((vuint)corners[i / 3][i % 3],
                            (vuint)v_permute(rows[i % 3], slots >> 4 * (i / 3))));
  }
  return same == RGI_ALL_LANES;
}

/* A cluster that cannot follow keeps its vertices, so the tree stays safe to query. */
RGI_INLINE rgi_box move_cluster(refit *work, const rgi_source *source, rgi_cluster *cluster,
                                const numbering *numbers) {
  const float *points[RGI_WIDTH];
  vfloat rows[3], corners[3][3];
  RGI_UNROLL
  for (int slot = 0; slot < RGI_WIDTH; slot++)
    points[slot] = vertex_at(source, numbers->of_slots[slot]);
  v_load_points(points, rows);
  vmask shared = m_first(RGI_WIDTH), in_range = shared;
  RGI_UNROLL
  for (int i = 0; i < 3; i++) {
    vuint chosen = vu_permute(vu_load(numbers->of_slots), numbers->slots >> 4 * i);
    shared = m_and(shared, vu_equal(chosen, numbers->of_corners[i]));
    in_range = m_and(in_range, v_less_equal(v_abs(rows[i]), v_splat(RG_MAX_COORDINATE)));
  }
  if (RGI_UNLIKELY(m_bits(in_range) != RGI_ALL_LANES ||
                   (m_bits(shared) != RGI_ALL_LANES &&
                    !still_coincide(source, cluster, numbers->slots,
                                    (vfloat[]){rows[0], rows[1], rows[2]})))) {
    atomic_store(&work->spoilt, true);
    RGI_UNROLL
    for (size_t axis = 0; axis < 3; axis++) {
      const float *row = rgi_cluster_row(cluster, axis);
      rows[axis] = v_select(m_first(cluster->vertex_count),
                            v_load_first(row, cluster->vertex_count), v_splat(row[0]));
    }
  }
  RGI_UNROLL
  for (size_t axis = 0; axis < 3; axis++) {
    v_store_first((float *)rgi_cluster_row(cluster, axis), rows[axis], cluster->vertex_count);
    RGI_UNROLL
    for (int i = 0; i < 3; i++) corners[i][axis] = v_permute(rows[axis], numbers->slots >> 4 * i);
  }
  rgi_set_cluster_error(cluster, rgi_largest_extent(corners));
  return (rgi_box){v_least_of_each(rows[0], rows[1], rows[2], v_splat(0)),
                   -v_least_of_each(-rows[0], -rows[1], -rows[2], v_splat(0))};
}

/* In stages, so that the cache misses of several clusters overlap. */
static void move_clusters(refit *work, const uint32_t *links, unsigned lanes, rgi_box *boxes) {
  const rgi_source source = *work->source;
  rgi_cluster *clusters[RGI_WIDTH];
  numbering numbers[RGI_WIDTH];
  for (unsigned rest = lanes; rest; rest &= rest - 1) {
    int lane = __builtin_ctz(rest);
    clusters[lane] = (rgi_cluster *)rgi_cluster_at(work->accel, rgi_link_offset(links[lane]));
    number_vertices(&source, clusters[lane], numbers + lane);
  }
  for (unsigned rest = lanes; rest; rest &= rest - 1) {
    int lane = __builtin_ctz(rest);
    boxes[lane] = move_cluster(work, &source, clusters[lane], numbers + lane);
  }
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
  return (rgi_box){v_least_of_each(lo[0], lo[1], lo[2], v_splat(0)),
                   -v_least_of_each(-hi[0], -hi[1], -hi[2], v_splat(0))};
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
