/* Builds a binary tree top down, with clusters for leaves, and has it emitted as wide nodes. Each
 * step depends only on its own range of references, so threads cannot change the result. */
#include "accel/wide/branch.h"
#include "accel/wide/leaf.h"
#include "accel/wide/wide.h"
#include "base/pool.h"
#include "base/team.h"

/* From this depth on ranges are simply halved, which ends within RGI_WIDE_MAX_DEPTH. */
enum { DEEPEST_CHOICE = RGI_WIDE_MAX_DEPTH - 30 };
enum { LEAST_A_SCENE = 512, LEAST_A_THREAD = 4096, LEAST_A_JOB = 128, JOBS_A_THREAD = 64 };

/* A subtree that any thread may grow. */
typedef struct {
  rgi_range range;
  rgi_branch *branch;
  atomic_bool is_offered;
} job;

/* The vertices of this many references stay in the cache until their leaves are made. */
enum { PREFETCHED = 1024 };

/* A worker's memory. Branches have their own, since later passes read nothing else. */
typedef struct {
  rgi_pool branches, clusters;
} pools;

typedef struct {
  rgi_source source;
  rgi_turn turn;
  const rg_build_options *options;
  rgi_references references;
  float scale, leaf_size;
  pools *pools; /* one a worker */
  job *jobs;
  uint32_t least_job;
  atomic_uint offered, unfinished;
  atomic_bool out_of_memory;
} builder;

/* A range that may fit a leaf is split all the same if its sides' areas come to less than this
 * part of its own. A lane in a node is nearly free, so a leaf that many rays meet should be tight,
 * and its parts free to move elsewhere; the many small ones should be full, which saves memory and
 * the time to consider them. */
static float worthwhile_ratio(const builder *build, const rgi_range *range) {
  if (build->options->quality == RG_QUALITY_FAST || range->count < 2) return 0;
  if (rgi_scaled_area(range->box, build->scale) > 25 * RGI_WIDTH * range->usual_area) return 1.3f;
  return range->largest * 4 < rgi_size_of(range->box) ? 0.5f : 0;
}

/* So much of the scene that the other threads would have too little to do meanwhile. */
static bool is_top(const builder *build, const rgi_range *range) {
  return range->count > RGI_MAX(build->references.all.count / 3, RGI_LEAST_A_PART);
}

static rgi_split choose(const builder *build, const rgi_range *range) {
  if (range->depth >= DEEPEST_CHOICE) return (rgi_split){RGI_SPLIT_ANYHOW, 0, 2};
  return rgi_choose_split(build->references.rows, range, build->options->quality, build->leaf_size,
                          is_top(build, range) ? build->options : NULL);
}

static float area_each(const builder *build, const rgi_range *range) {
  return rgi_scaled_area(range->box, build->scale) / (float)range->count;
}

static void divide(const builder *build, const rgi_range *range, rgi_split split,
                   rgi_range sides[2]) {
  const rgi_rows rows = build->references.rows;
  if (is_top(build, range))
    rgi_partition_together(rows, range, split, build->options, sides);
  else
    rgi_partition(rows, range, split, sides);
  /* Rounding can put a plane beside centres that are a hair apart. */
  if (!sides[0].count || !sides[1].count)
    rgi_partition(rows, range, (rgi_split){.axis = RGI_SPLIT_ANYHOW}, sides);
  /* A ground plane or a stray triangle must not make all else look small. */
  for (rgi_range *side = sides; side < sides + 2; side++) {
    side->usual_area = range->usual_area;
    if (side->count > LEAST_A_SCENE && area_each(build, side) * 16 < range->usual_area)
      side->usual_area = area_each(build, side);
  }
}

static bool make_inner(rgi_pool *pool, const rgi_range *range, rgi_branch *branch) {
  if (!rgi_pool_reserve(pool, 2 * sizeof *branch)) return false;
  *branch = (rgi_branch){.box = range->box, .children = (rgi_branch *)pool->next, .nodes = 1};
  pool->next += 2 * sizeof *branch;
  return true;
}

/* Makes the range a leaf and returns true, or else chooses how to split it. */
static bool make_leaf(const builder *build, rgi_pool *clusters, const rgi_range *range,
                      rgi_branch *leaf, rgi_split *split) {
  uint32_t primitives[RGI_WIDTH * (RGI_LONGEST_RUN + 1)];
  unsigned most = build->source.boxes ? 1 : RGI_WIDTH;
  unsigned count = range->count > most ? range->count
                                       : rgi_list_triangles(&build->references, range, primitives);
  if (count > most) {
    *split = choose(build, range);
    return false;
  }
  if (build->source.boxes) {
    *leaf = (rgi_branch){.box = range->box, .item = primitives[0]};
    return true;
  }
  if (range->depth < DEEPEST_CHOICE && rgi_mixes_sizes(&build->references, range)) {
    *split = (rgi_split){.axis = RGI_SPLIT_BY_SIZE, .threshold = range->largest / 16};
    return false;
  }
  float ratio = worthwhile_ratio(build, range);
  if (ratio > 0 && (*split = choose(build, range)).area_ratio < ratio) return false;
  size_t bytes = rgi_pack_cluster(&build->source, primitives, count, clusters->next);
  *leaf = (rgi_branch){.box = range->box,
                       .cluster = (const rgi_cluster *)clusters->next,
                       .cluster_units = (uint32_t)(bytes / RGI_CLUSTER_ALIGNMENT)};
  clusters->next += bytes;
  if (!bytes && ratio == 0) *split = choose(build, range);
  return bytes > 0;
}

/* Fetches a range's indices, and then its vertices, all at once rather than a leaf at a time. */
static void prefetch(const builder *build, const rgi_range *range) {
  const rgi_source source = build->source;
  const float *names = rgi_row(build->references.rows, RGI_BOUND_ROWS) + range->first;
  for (uint32_t i = 0; source.indices && i < range->count; i++)
    __builtin_prefetch(
        source.indices + 3 * (size_t)(rgi_float_bits(names[i]) & RGI_FIRST_PRIMITIVE) + 2, 0, 2);
  for (uint32_t i = 0; i < range->count; i++) {
    uint32_t name = rgi_float_bits(names[i]), first = name & RGI_FIRST_PRIMITIVE;
    __builtin_prefetch(rgi_source_corner(&source, first, 0), 0, 2);
    __builtin_prefetch(rgi_source_corner(&source, first + (name >> RGI_RUN_SHIFT), 2), 0, 2);
  }
}

static void offer(builder *build, const rgi_range *range, rgi_branch *branch) {
  build->unfinished++;
  job *next = build->jobs + build->offered++;
  next->range = *range;
  next->branch = branch;
  next->is_offered = true;
}

/* Leaves the branches above any job that it offers without their totals. */
static bool grow(builder *build, pools *memory, const rgi_range *range, rgi_branch *branch) {
  if (!rgi_pool_reserve(&memory->clusters, RGI_MAX_CLUSTER_BYTES + RGI_CLUSTER_OVERRUN))
    return false;
  rgi_split split;
  if (make_leaf(build, &memory->clusters, range, branch, &split)) return true;
  rgi_range sides[2];
  divide(build, range, split, sides);
  if (!make_inner(&memory->branches, range, branch)) return false;
  const bool may_offer = range->count >= build->least_job;
  bool is_kept[2] = {true, true};
  for (int side = 0; may_offer && side < 2; side++) {
    const rgi_range *part = sides + side;
    bool is_smaller = side == (sides[1].count < sides[0].count);
    is_kept[side] = part->count < build->least_job || is_top(build, part) ||
                    !(is_smaller || is_top(build, range));
    if (!is_kept[side]) offer(build, part, branch->children + side);
  }
  for (int side = 0; side < 2; side++) {
    if (!is_kept[side]) continue;
    if (!build->source.boxes && range->count > PREFETCHED && sides[side].count <= PREFETCHED)
      prefetch(build, sides + side);
    if (!grow(build, memory, sides + side, branch->children + side)) return false;
  }
  if (!may_offer) rgi_total_children(branch);
  return true;
}

/* Only jobs that are running can offer more, so this also ends if they run one after another. */
static void take_job(void *context, size_t index, unsigned worker) {
  builder *build = context;
  const job *mine = build->jobs + index;
  for (; !mine->is_offered; sched_yield())
    if (!build->unfinished) return;
  if (!grow(build, build->pools + worker, &mine->range, mine->branch)) build->out_of_memory = true;
  build->unfinished--;
}

static void total_top(rgi_branch *branch) {
  if (rgi_is_leaf(branch) || branch->height) return;
  for (int side = 0; side < 2; side++) total_top(branch->children + side);
  rgi_total_children(branch);
}

static bool grow_tree(builder *build, size_t most_jobs, rgi_branch *root) {
  const rg_build_options *options = build->options;
  const rgi_range *all = &build->references.all;
  if (!is_top(build, all))
    offer(build, all, root);
  else if (!grow(build, build->pools, all, root))
    return false;
  rg_parallel_for(options->threads, options->tasks, most_jobs, take_job, build);
  if (build->out_of_memory) return false;
  total_top(root);
  return true;
}

static rg_status finish_tree(rg_accel *accel, const builder *build, rgi_branch *root) {
  const rg_build_options *options = build->options;
  /* The few largest branches give most of the gain. */
  size_t references = build->source.count;
  size_t branches = RGI_MIN(references / 64, RGI_MAX(references / 512, 2048));
  if (options->quality == RG_QUALITY_HIGH) branches = references / 16;
  if (options->quality != RG_QUALITY_FAST && branches > 2) {
    rg_status status = rgi_reinsert_branches(root, branches, 5, build->scale, options->allocator);
    if (status != RG_OK) return status;
  }
  rgi_plan_wide(root, build->scale, options);
  return rgi_emit_wide(accel, root, build->source.turn, build->scale, options);
}

static rg_status build_from_references(rg_accel *accel, builder *build) {
  const rg_build_options *options = build->options;
  /* No two jobs end in the same references, and each keeps at least least_job of them. */
  size_t threads = options->threads, most_jobs = 1;
  build->least_job = UINT32_MAX;
  if (threads != 1) {
    most_jobs = threads * JOBS_A_THREAD;
    build->least_job = (uint32_t)RGI_MAX(build->references.all.count / most_jobs + 1, LEAST_A_JOB);
  }
  rgi_block shared;
  rg_status status =
      rgi_allocate(options->allocator, threads * sizeof(pools) + most_jobs * sizeof(job), &shared);
  if (status != RG_OK) return status;
  build->pools = shared.data;
  build->jobs = memset(build->pools + threads, 0, most_jobs * sizeof(job));
  size_t block_bytes = RGI_MIN(4096 + 8 * (size_t)build->source.count / threads, 8 << 20);
  const rgi_pool empty = {.block_bytes = rgi_scratch_bytes(block_bytes),
                          .allocator = options->allocator};
  for (size_t i = 0; i < threads; i++) build->pools[i] = (pools){empty, empty};

  rgi_branch root;
  bool grown = grow_tree(build, most_jobs, &root);
  rgi_release(options->allocator, &build->references.memory);
  status = grown ? finish_tree(accel, build, &root) : rgi_out_of_memory();
  for (size_t i = 0; i < threads; i++) {
    rgi_pool_release(&build->pools[i].branches);
    rgi_pool_release(&build->pools[i].clusters);
  }
  rgi_release(options->allocator, &shared);
  return status;
}

/* Lists the references again along the mesh's own axes, if it has any. */
static rg_status consider_turning(const rg_accel *accel, builder *build, size_t spare) {
  rgi_source *source = &build->source;
  if (source->boxes || build->options->quality == RG_QUALITY_FAST ||
      !rgi_choose_turn(source, &build->references, &build->turn))
    return RG_OK;
  source->turn = &build->turn;
  source->center = accel->center;
  rgi_release(build->options->allocator, &build->references.memory);
  rg_status status = rgi_list_references(source, spare, build->options, &build->references);
  rgi_set_turned_bounds(&build->turn, build->references.all.box);
  return status;
}

static rg_status build_with(rg_accel *accel, const rgi_source *source,
                            const rg_build_options *options) {
  builder build = {.source = *source,
                   .options = options,
                   .leaf_size = source->boxes     ? 1
                                : RGI_WIDTH == 16 ? 14
                                                  : 6};
  /* Pieces of triangles, unless floats blur those. Small meshes can afford relatively more. */
  size_t spare = options->quality == RG_QUALITY_HIGH && !source->boxes && !rgi_remainders_of(accel)
                     ? source->count / 3 + RGI_MIN(4 * source->count, 16384)
                     : 0;
  rg_status status = rgi_list_references(source, spare, options, &build.references);
  if (status != RG_OK) return status;
  const rgi_range *all = &build.references.all;
  accel->bounds = all->box;
  accel->center = rgi_center_for(all->box);
  accel->skipped = build.references.skipped;
  status = consider_turning(accel, &build, spare);
  if (status != RG_OK) return status;
  if (spare && all->count)
    build.references.repeats = rgi_split_references(&build.source, spare, &build.references);
  accel->repeats_primitives |= build.references.repeats;
  accel->root = RGI_LINK_NONE;
  if (all->count) {
    build.scale = 1 / RGI_MAX(rgi_size_of(all->box), 0x1p-120f);
    build.references.all.usual_area = area_each(&build, all);
    status = build_from_references(accel, &build);
  }
  rgi_release(options->allocator, &build.references.memory);
  return status;
}

rg_status rgi_build_wide(rg_accel *accel, const rgi_source *source, const rg_build_options *given) {
  rg_build_options options = *given;
  unsigned most_threads = source->count / LEAST_A_THREAD;
  options.threads = most_threads > 1 ? RGI_MIN(rg_thread_count(given->threads), most_threads) : 1;
  if (options.threads == 1 || options.tasks) return build_with(accel, source, &options);
  rgi_team team;
  rgi_start_team(&team, options.threads);
  options.tasks = &team.tasks;
  rg_status status = build_with(accel, source, &options);
  rgi_end_team(&team);
  return status;
}
