/* Gives the clusters new vertices and the nodes new boxes, in one pass from the leaves up. */
#include "accel/census.h"
#include "accel/cluster_pack.h"
#include "accel/wide/node.h"
#include "accel/wide/wide.h"

enum { JOB_DEPTH = 2, MOST_JOBS = RGI_WIDTH * RGI_WIDTH, LEAST_TRIANGLES_A_THREAD = 16384 };
enum { CLUSTERS_A_BATCH = 16, MOST_WAITING = 64 };

/* A node or cluster, and the first of the planes in its parent that take its new box. */
typedef struct {
  uint32_t link;
  float *planes;
} errand;

typedef struct {
  rg_accel *accel;
  const rgi_source *source;
  atomic_bool spoilt;     /* a cluster could not take its new vertices */
  errand jobs[MOST_JOBS]; /* the subtrees at JOB_DEPTH, where threads share the work */
  unsigned job_count;
} refit;

/* What a walk has met and not yet moved. A node waits behind all that is below it. */
typedef struct {
  refit *work;
  errand clusters[MOST_WAITING + RGI_WIDTH], nodes[MOST_WAITING];
  unsigned cluster_count, node_count;
} backlog;

/* A cluster on its way through the stages. Spare lanes repeat the last triangle. */
typedef struct {
  rgi_cluster *cluster;
  bool is_welded; /* some corners share a slot, but not a vertex of the mesh */
  vuint slots;
  uint32_t pairs[RGI_WIDTH]; /* the slots of each triangle, below those of the one four lanes on */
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
  /* Nothing past the cluster is read, since another thread may be writing there. */
  vfloat triangles = v_load_first((const float *)rgi_cluster_primitives(cluster), count);
  vfloat slots = v_load_first((const float *)rgi_cluster_slots(cluster), (count + 1) / 2);
  v_store(stage->triangles, v_permute(triangles, lanes));
  stage->slots = (vuint)v_permute(slots, lanes >> 1) >> (lanes & 1) * 16 & 0xffff;
  vu_store(stage->pairs, stage->slots | vu_permute(stage->slots, vu_lanes() ^ 4) << 16);
}

RGI_INLINE void prefetch_indices(const rgi_source *source, const passage *stage) {
  RGI_UNROLL
  for (int lane = 0; lane < RGI_WIDTH; lane++) {
    __builtin_prefetch(source->indices + 3 * (size_t)stage->triangles[lane]);
  }
}

/* Lane v gets a corner that uses slot v, or any if none does. Corner i of lane j is named
 * i * RGI_WIDTH + j. It looks for nibbles that cancel, in words of two triangles. */
RGI_INLINE vuint uses_of_slots(const uint32_t pairs[RGI_WIDTH]) {
  vuint uses = vu_splat(0);
  RGI_UNROLL
  for (unsigned eight = 0; eight < RGI_WIDTH; eight += 8) {
    vuint marks = vu_splat(0);
    RGI_UNROLL
    for (unsigned word = 0; word < 4; word++) {
      vuint nibbles = vu_lanes() * 0x01110111 ^ pairs[eight + word];
      /* A borrow may mark the nibble above a zero too, so only the lowest mark is sure. */
      marks |= ((nibbles - 0x01110111) & ~nibbles & 0x08880888) >> (3 - word);
    }
    vuint bit = (vuint)v_from_int((marks & -marks) * 2) >> 23; /* its number, plus 128 */
    vuint name = (bit >> 2 & 3) * RGI_WIDTH + eight + (bit >> 2 & 4) + (bit & 3);
    uses = eight ? vu_select(vu_equal(marks, vu_splat(0)), uses, name) : name;
  }
  return uses;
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
  vuint first = uses_of_slots(stage->pairs), of_slots = vu_permute(numbers[2], first);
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

/* Stores the box around all lanes, unpadded. Returns the greatest of `extra`, which costs nothing
 * more. */
RGI_INLINE float report_box(float *planes, const vfloat lo[3], const vfloat hi[3], vfloat extra) {
  quad least = v_least_of_each(lo[0], lo[1], lo[2], lo[2]);
  quad most = -v_least_of_each(-hi[0], -hi[1], -hi[2], -extra);
  RGI_UNROLL
  for (size_t axis = 0; axis < 3; axis++) {
    planes[2 * axis * RGI_WIDTH] = least[axis];
    planes[(2 * axis + 1) * RGI_WIDTH] = most[axis];
  }
  return most[3];
}

/* Masked stores of eight lanes are slow on AMD processors, so there whole vectors overlap, and
 * the last one ends where the rows do. */
RGI_INLINE void store_rows(float *to, const vfloat rows[3], size_t count) {
  if (RGI_WIDTH == 8 && count >= RGI_HALF) {
    vuint lanes = vu_lanes() + (uint32_t)count;
    v_store(to, rows[0]);
    v_store(to + count, rows[1]);
    v_store(to + 3 * count - RGI_WIDTH,
            v_select(m_first(RGI_WIDTH - count), v_permute(rows[1], lanes + (uint32_t)count),
                     v_permute(rows[2], lanes)));
    return;
  }
  RGI_UNROLL
  for (size_t axis = 0; axis < 3; axis++) v_store_first(to + axis * count, rows[axis], count);
}

/* A cluster that cannot follow keeps its vertices, so the tree stays safe to query. */
RGI_INLINE void move_cluster(refit *work, const rgi_source *source, const passage *stage,
                             float *planes) {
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
  store_rows((float *)rgi_cluster_row(cluster, 0), rows, cluster->vertex_count);
  RGI_UNROLL
  for (size_t axis = 0; axis < 3; axis++) {
    RGI_UNROLL
    for (int i = 0; i < 3; i++) corners[i][axis] = v_permute(rows[axis], stage->slots >> 4 * i);
  }
  const rgi_turn *turn = rgi_turn_of(work->accel);
  if (turn) rgi_turn_points(turn, work->accel->center, rows);
  rgi_set_cluster_error(cluster, report_box(planes, rows, rows, rgi_extents(corners)));
}

/* In stages, so that the cache misses of several clusters overlap. */
static void move_clusters(refit *work, const errand *clusters, unsigned count) {
  const rgi_source source = *work->source;
  const rg_accel *accel = work->accel;
  passage stages[CLUSTERS_A_BATCH], *end = stages;
  for (unsigned i = 0; i < count; i++, end++) {
    size_t offset = rgi_link_offset(clusters[i].link);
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
  for (passage *stage = stages; stage < end; stage++) number_vertices(&source, stage);
  for (passage *stage = stages; stage < end; stage++) {
    prefetch_vertices(&source, stage->of_slots);
    for (int i = 0; stage->is_welded && i < 3; i++)
      prefetch_vertices(&source, stage->of_corners[i]);
  }
  for (unsigned i = 0; i < count; i++) move_cluster(work, &source, stages + i, clusters[i].planes);
}

static rgi_wide_node *node_at(const refit *work, uint32_t link) {
  return (rgi_wide_node *)rgi_wide_node_at(work->accel, link);
}

/* Its children have reported their boxes. */
static void move_node(const refit *work, errand task) {
  rgi_wide_node *node = node_at(work, task.link);
  vfloat lo[3], hi[3];
  rgi_get_child_boxes(node, lo, hi);
  report_box(task.planes, lo, hi, hi[2]);
  rgi_set_child_boxes(node, lo, hi, rgi_child_count(node), work->accel->center,
                      work->accel->is_turned);
}

static void work_off(backlog *waiting) {
  for (unsigned i = 0; i < waiting->cluster_count; i += CLUSTERS_A_BATCH)
    move_clusters(waiting->work, waiting->clusters + i,
                  RGI_MIN(waiting->cluster_count - i, CLUSTERS_A_BATCH));
  for (unsigned i = 0; i < waiting->node_count; i++) move_node(waiting->work, waiting->nodes[i]);
  waiting->cluster_count = waiting->node_count = 0;
}

/* Takes subtrees in the order of their addresses, and stops `levels` down. */
static void walk(backlog *waiting, errand task, unsigned levels) {
  if (!levels) return;
  rgi_wide_node *node = node_at(waiting->work, task.link);
  RGI_UNROLL
  for (size_t line = 0; line < sizeof *node; line += RGI_CACHE_LINE) {
    __builtin_prefetch((const char *)(node + 8) + line, 1);
  }
  float *planes = (float *)node->planes;
  const vuint links = node->links;
  const vmask are_nodes = vu_equal(links & 7, vu_splat(RGI_LINK_NODE));
  unsigned in_order[RGI_WIDTH] = {0};
  for (unsigned lanes = m_bits(are_nodes); lanes; lanes &= lanes - 1) {
    unsigned lane = (unsigned)__builtin_ctz(lanes);
    in_order[m_count(m_and(are_nodes, vu_less(links, vu_splat(node->links[lane]))))] = lane;
  }
  for (unsigned i = 0, count = m_count(are_nodes); i < count; i++)
    walk(waiting, (errand){node->links[in_order[i]], planes + in_order[i]}, levels - 1);
  unsigned count = waiting->cluster_count;
  RGI_UNROLL
  for (unsigned lane = 0; lane < RGI_WIDTH; lane++) {
    waiting->clusters[count] = (errand){node->links[lane], planes + lane};
    count += rgi_link_kind(node->links[lane]) == RGI_LINK_CLUSTER;
  }
  waiting->cluster_count = count;
  waiting->nodes[waiting->node_count++] = task;
  if (RGI_MAX(count, waiting->node_count) >= MOST_WAITING) work_off(waiting);
}

static void refit_below(refit *work, errand task, unsigned levels) {
  backlog waiting;
  waiting.work = work;
  waiting.cluster_count = waiting.node_count = 0;
  walk(&waiting, task, levels);
  work_off(&waiting);
}

static void list_jobs(refit *work, errand task, unsigned levels) {
  if (rgi_link_kind(task.link) != RGI_LINK_NODE) return;
  if (!levels) work->jobs[work->job_count++] = task;
  rgi_wide_node *node = node_at(work, task.link);
  for (int lane = 0; levels && lane < RGI_WIDTH; lane++)
    list_jobs(work, (errand){node->links[lane], (float *)node->planes + lane}, levels - 1);
}

static void run_job(void *context, size_t job, unsigned worker) {
  (void)worker;
  refit *work = context;
  refit_below(work, work->jobs[job], RGI_WIDE_MAX_DEPTH);
}

static void refit_tree(refit *work, const rg_build_options *options) {
  rg_accel *accel = work->accel;
  if (rgi_link_kind(accel->root) == RGI_LINK_NONE) return;
  float planes[6 * RGI_WIDTH];
  const errand root = {accel->root, planes};
  unsigned threads = work->source->count / LEAST_TRIANGLES_A_THREAD;
  threads = threads > 1 ? RGI_MIN(threads, rg_thread_count(options->threads)) : 1;
  work->job_count = 0;
  if (threads > 1) list_jobs(work, root, JOB_DEPTH);
  rg_parallel_for(threads, options->tasks, work->job_count, run_job, work);
  if (rgi_link_kind(root.link) == RGI_LINK_NODE)
    refit_below(work, root, threads > 1 ? JOB_DEPTH : RGI_WIDE_MAX_DEPTH);
  else
    move_clusters(work, &root, 1);
  for (size_t axis = 0; axis < 3; axis++) {
    accel->bounds.lo[axis] = planes[2 * axis * RGI_WIDTH];
    accel->bounds.hi[axis] = planes[(2 * axis + 1) * RGI_WIDTH];
  }
  if (!accel->is_turned) return;
  rgi_set_turned_bounds(accel->tree.data, accel->bounds);
  accel->bounds = rgi_bound_clusters(accel->tree.data, accel->clusters_begin, accel->clusters_end);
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
