/* Builds a binary tree top down, with clusters for leaves, and has it emitted as wide nodes. Each
 * step depends only on its own range of references, so threads cannot change the result. */
#include "accel/wide/branch.h"
#include "accel/wide/leaf.h"
#include "accel/wide/wide.h"
#include "base/pool.h"

/* From this depth on ranges are simply halved, which ends within RGI_WIDE_MAX_DEPTH. */
enum {
  DEEPEST_CHOICE = RGI_WIDE_MAX_DEPTH - 30,
  LEAST_A_JOB = 2048,
  JOBS_A_THREAD = 16,
  LEAST_TO_DIVIDE_TOGETHER = 1 << 16
};

typedef struct {
  rgi_range range;
  rgi_branch *branch;
  size_t first_child; /* among the jobs, once it has been divided */
} job;

/* The vertices of this many references stay in the cache until their leaves are made. */
enum { PREFETCHED = 1024 };

/* A worker's memory. Branches have their own, since later passes read nothing else. */
typedef struct {
  rgi_pool branches, clusters;
} pools;

typedef struct {
  const rgi_source *source;
  const rg_build_options *options;
  rgi_references references;
  float scale, leaf_size;
  pools *pools; /* one a worker */
  job *jobs;
  size_t *chosen; /* the jobs of the current parallel step */
  atomic_bool out_of_memory;
} builder;

/* A range that may fit a leaf is split all the same if its sides' areas come to less than this
 * part of its own. A lane in a node is nearly free, so a leaf that many rays meet should be tight,
 * and its parts free to move elsewhere; the many small ones should be full, which saves memory and
 * the time to consider them. */
static float worthwhile_ratio(const builder *build, const rgi_range *range) {
  if (build->options->quality == RG_QUALITY_FAST || range->count < 2) return 0;
  if (rgi_scaled_area(range->box, build->scale) * (float)build->source->count > 100) return 1.3f;
  return range->largest * 4 < rgi_size_of(range->box) ? 0.5f : 0;
}

static rgi_split choose(const builder *build, const rgi_range *range) {
  if (range->depth >= DEEPEST_CHOICE) return (rgi_split){RGI_SPLIT_ANYHOW, 0, 2};
  return rgi_choose_split(&build->references, range, build->options->quality, build->leaf_size);
}

static void divide(const builder *build, const rgi_range *range, rgi_split split, bool together,
                   rgi_range sides[2]) {
  if (together)
    rgi_partition_together(&build->references, range, split, build->options, sides);
  else
    rgi_partition(&build->references, range, split, sides);
  /* Rounding can put a plane beside centres that are a hair apart. */
  if (!sides[0].count || !sides[1].count)
    rgi_partition(&build->references, range, (rgi_split){.axis = RGI_SPLIT_ANYHOW}, sides);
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
  unsigned most = build->source->boxes ? 1 : RGI_WIDTH;
  unsigned count = range->count > most ? range->count
                                       : rgi_list_triangles(&build->references, range, primitives);
  if (count > most) {
    *split = choose(build, range);
    return false;
  }
  if (build->source->boxes) {
    *leaf = (rgi_branch){.box = range->box, .item = primitives[0]};
    return true;
  }
  if (range->depth < DEEPEST_CHOICE && rgi_mixes_sizes(&build->references, range)) {
    *split = (rgi_split){.axis = RGI_SPLIT_BY_SIZE, .threshold = range->largest / 16};
    return false;
  }
  float ratio = worthwhile_ratio(build, range);
  if (ratio > 0 && (*split = choose(build, range)).area_ratio < ratio) return false;
  size_t bytes = rgi_pack_cluster(build->source, primitives, count, clusters->next);
  *leaf = (rgi_branch){.box = range->box,
                       .cluster = (const rgi_cluster *)clusters->next,
                       .cluster_units = (uint32_t)(bytes / RGI_CLUSTER_ALIGNMENT)};
  clusters->next += bytes;
  if (!bytes && ratio == 0) *split = choose(build, range);
  return bytes > 0;
}

/* Fetches a range's indices, and then its vertices, all at once rather than a leaf at a time. */
static void prefetch(const builder *build, const rgi_range *range) {
  const rgi_source source = *build->source;
  const float *names =
      rgi_row(build->references.copies[range->copy], RGI_BOUND_ROWS) + range->first;
  for (uint32_t i = 0; source.indices && i < range->count; i++)
    __builtin_prefetch(
        source.indices + 3 * (size_t)(rgi_float_bits(names[i]) & RGI_FIRST_PRIMITIVE) + 2, 0, 2);
  for (uint32_t i = 0; i < range->count; i++) {
    uint32_t name = rgi_float_bits(names[i]), first = name & RGI_FIRST_PRIMITIVE;
    __builtin_prefetch(rgi_source_corner(&source, first, 0), 0, 2);
    __builtin_prefetch(rgi_source_corner(&source, first + (name >> RGI_RUN_SHIFT), 2), 0, 2);
  }
}

static bool grow(const builder *build, pools *memory, const rgi_range *range, rgi_branch *branch) {
  if (!rgi_pool_reserve(&memory->clusters, RGI_MAX_CLUSTER_BYTES + RGI_CLUSTER_OVERRUN))
    return false;
  rgi_split split;
  if (make_leaf(build, &memory->clusters, range, branch, &split)) return true;
  rgi_range sides[2];
  divide(build, range, split, false, sides);
  if (!make_inner(&memory->branches, range, branch)) return false;
  for (int side = 0; side < 2; side++) {
    if (!build->source->boxes && range->count > PREFETCHED && sides[side].count <= PREFETCHED)
      prefetch(build, sides + side);
    if (!grow(build, memory, sides + side, branch->children + side)) return false;
  }
  rgi_total_children(branch);
  return true;
}

static void divide_job(builder *build, const job *parent, bool together) {
  rgi_range sides[2];
  divide(build, &parent->range, choose(build, &parent->range), together, sides);
  for (size_t side = 0; side < 2; side++)
    build->jobs[parent->first_child + side] =
        (job){.range = sides[side], .branch = parent->branch->children + side};
}

static void divide_chosen(void *context, size_t index, unsigned worker) {
  (void)worker;
  builder *build = context;
  divide_job(build, build->jobs + build->chosen[index], false);
}

static void grow_chosen(void *context, size_t index, unsigned worker) {
  builder *build = context;
  job *task = build->jobs + build->chosen[index];
  if (!grow(build, build->pools + worker, &task->range, task->branch))
    atomic_store(&build->out_of_memory, true);
}

/* Divides the top of the tree, level by level, until the threads have enough to share. Returns
 * the number of jobs, or 0 if memory ran out. */
static size_t divide_top(builder *build, size_t capacity) {
  const rg_build_options *options = build->options;
  uint32_t enough = build->references.all.count / (options->threads * JOBS_A_THREAD / 4);
  size_t count = 1;
  for (size_t level = 0; level < count;) {
    size_t chosen = 0;
    for (size_t end = count; level < end; level++) {
      job *parent = build->jobs + level;
      if (parent->range.count <= RGI_MAX(enough, LEAST_A_JOB) || count + 2 > capacity) continue;
      if (!make_inner(&build->pools->branches, &parent->range, parent->branch)) return 0;
      parent->first_child = count;
      count += 2;
      if (parent->range.count > build->references.all.count / options->threads / 2 * 3)
        divide_job(build, parent, true);
      else
        build->chosen[chosen++] = level;
    }
    /* Dividing fewer than this takes less time than starting a thread. */
    unsigned threads =
        build->references.all.count > LEAST_TO_DIVIDE_TOGETHER ? options->threads : 1;
    rg_parallel_for(threads, options->tasks, chosen, divide_chosen, build);
  }
  return count;
}

static bool grow_tree(builder *build, size_t capacity, rgi_branch *root) {
  job *jobs = build->jobs;
  jobs[0] = (job){.range = build->references.all, .branch = root};
  size_t count = divide_top(build, capacity), chosen = 0;
  /* The largest first, so that the threads end together. */
  for (size_t i = 0; i < count; i++) {
    if (jobs[i].first_child) continue;
    size_t place = chosen++;
    for (; place && jobs[build->chosen[place - 1]].range.count < jobs[i].range.count; place--)
      build->chosen[place] = build->chosen[place - 1];
    build->chosen[place] = i;
  }
  rg_parallel_for(build->options->threads, build->options->tasks, chosen, grow_chosen, build);
  if (!count || build->out_of_memory) return false;
  for (size_t i = count; i-- > 0;)
    if (jobs[i].first_child) rgi_total_children(jobs[i].branch);
  return true;
}

static rg_status finish_tree(rg_accel *accel, const builder *build, rgi_branch *root) {
  const rg_build_options *options = build->options;
  /* The few largest branches give most of the gain. */
  size_t references = build->source->count, branches = RGI_MIN(references / 64, 2048);
  if (options->quality == RG_QUALITY_HIGH) branches = references / 24;
  if (options->quality != RG_QUALITY_FAST && branches > 2) {
    rg_status status = rgi_reinsert_branches(root, branches, 4, build->scale, options->allocator);
    if (status != RG_OK) return status;
  }
  rgi_plan_wide(root, build->scale, options);
  return rgi_emit_wide(accel, root, build->scale, options);
}

static rg_status build_from_references(rg_accel *accel, builder *build) {
  const rg_build_options *options = build->options;
  size_t threads = options->threads, capacity = threads > 1 ? 4 * threads * JOBS_A_THREAD : 1;
  rgi_block shared;
  rg_status status =
      rgi_allocate(options->allocator,
                   threads * sizeof(pools) + capacity * (sizeof(job) + sizeof(size_t)), &shared);
  if (status != RG_OK) return status;
  build->pools = shared.data;
  build->jobs = (job *)(build->pools + threads);
  build->chosen = (size_t *)(build->jobs + capacity);
  size_t block_bytes = RGI_MIN(4096 + 8 * (size_t)build->source->count / threads, 8 << 20);
  const rgi_pool empty = {.block_bytes = block_bytes, .allocator = options->allocator};
  for (size_t i = 0; i < threads; i++) build->pools[i] = (pools){empty, empty};

  rgi_branch root;
  bool grown = grow_tree(build, capacity, &root);
  rgi_release(options->allocator, &build->references.memory);
  status = grown ? finish_tree(accel, build, &root) : rgi_out_of_memory();
  for (size_t i = 0; i < threads; i++) {
    rgi_pool_release(&build->pools[i].branches);
    rgi_pool_release(&build->pools[i].clusters);
  }
  rgi_release(options->allocator, &shared);
  return status;
}

rg_status rgi_build_wide(rg_accel *accel, const rgi_source *source, const rg_build_options *given) {
  rg_build_options options = *given;
  unsigned most_threads = source->count / (2 * LEAST_A_JOB);
  options.threads = most_threads > 1 ? RGI_MIN(rg_thread_count(given->threads), most_threads) : 1;
  builder build = {.source = source,
                   .options = &options,
                   .leaf_size = source->boxes     ? 1
                                : RGI_WIDTH == 16 ? 13
                                                  : 6};
  /* Pieces of triangles; small meshes can afford relatively more. */
  size_t spare = options.quality == RG_QUALITY_HIGH && !source->boxes
                     ? source->count / 3 + RGI_MIN(4 * source->count, 16384)
                     : 0;
  rg_status status = rgi_list_references(source, spare, &options, &build.references);
  if (status != RG_OK) return status;
  const rgi_range *all = &build.references.all;
  accel->bounds = all->box;
  accel->center = rgi_center_for(all->box);
  accel->skipped = build.references.skipped;
  if (spare && all->count)
    build.references.repeats = rgi_split_references(source, spare, &build.references);
  accel->repeats_primitives |= build.references.repeats;
  accel->root = RGI_LINK_NONE;
  if (all->count) {
    build.scale = 1 / RGI_MAX(rgi_size_of(all->box), 0x1p-120f);
    status = build_from_references(accel, &build);
  }
  rgi_release(options.allocator, &build.references.memory);
  return status;
}
