#include "accel/wide/references.h"

#include "accel/cluster_pack.h"
#include "accel/wide/turn_lanes.h"

typedef struct {
  const rgi_source *source;
  rgi_rows rows;
  rgi_range *parts;
  rg_quality quality;
  uint32_t jobs, each; /* and primitives a job */
  atomic_size_t skipped;
} listing;

/* Returns the lanes that are not skipped. */
RGI_INLINE vmask bound_triangles(const rgi_source *source, vuint numbers, unsigned count,
                                 vfloat bounds[RGI_BOUND_ROWS]) {
  uint32_t triangles[RGI_WIDTH];
  vfloat corners[3][3];
  vu_store(triangles, numbers);
  rgi_load_triangles(source, triangles, count, corners);
  vmask kept = m_first(count);
  RGI_UNROLL
  for (int i = 0; i < 3; i++) {
    RGI_UNROLL
    for (int axis = 0; axis < 3; axis++)
      kept = m_and(kept, v_less_equal(v_abs(corners[i][axis]), v_splat(RG_MAX_COORDINATE)));
    if (RGI_UNLIKELY(source->turn)) rgi_turn_points(source->turn, source->center, corners[i]);
  }
  RGI_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    bounds[axis] = v_min3(corners[0][axis], corners[1][axis], corners[2][axis]);
    bounds[axis + 3] = -v_max3(corners[0][axis], corners[1][axis], corners[2][axis]);
  }
  return kept;
}

static vmask bound_items(const rgi_source *source, uint32_t first, unsigned count,
                         float bounds[RGI_BOUND_ROWS][RGI_WIDTH]) {
  unsigned kept = 0;
  for (unsigned lane = 0; lane < RGI_WIDTH; lane++) {
    rgi_box box = rgi_empty_box();
    if (lane < count) kept |= (unsigned)rgi_source_box(source, first + lane, &box) << lane;
    for (int axis = 0; axis < 3; axis++) {
      bounds[axis][lane] = box.lo[axis];
      bounds[axis + 3][lane] = -box.hi[axis];
    }
  }
  return m_from_bits(kept);
}

/* Meshes mostly list neighbours one after another, the halves of a quad above all. Joins each run
 * of `length` triangles to the next where their box is at most `growth` times the size of either,
 * so that there is less to sort. Returns the lanes that are left. */
RGI_INLINE vmask join_runs(vfloat values[RGI_ROWS], vmask kept, unsigned length, float growth) {
  vuint partner = vu_lanes() ^ length, names = (vuint)values[RGI_BOUND_ROWS];
  vfloat joined[RGI_BOUND_ROWS];
  RGI_UNROLL
  for (int row = 0; row < RGI_BOUND_ROWS; row++)
    joined[row] = v_min(values[row], v_permute(values[row], partner));
  vmask willing = m_and(m_and(kept, vu_equal(names >> RGI_RUN_SHIFT, vu_splat(length - 1))),
                        v_less_equal(rgi_sizes(joined), rgi_sizes(values) * growth));
  unsigned firsts = m_bits(willing) & m_bits(willing) >> length & (length == 1 ? 0x5555 : 0x1111);
  vmask joins = m_from_bits(firsts);
  RGI_UNROLL
  for (int row = 0; row < RGI_BOUND_ROWS; row++)
    values[row] = v_select(joins, joined[row], values[row]);
  values[RGI_BOUND_ROWS] = (vfloat)vu_select(joins, names + (length << RGI_RUN_SHIFT), names);
  return m_and(kept, m_from_bits(~(firsts << length)));
}

static void list_some(void *context, size_t job, unsigned worker) {
  (void)worker;
  listing *list = context;
  const rgi_source source = *list->source;
  const rgi_rows rows = list->rows;
  uint32_t first = (uint32_t)job * list->each, listed = first, skipped = 0;
  uint32_t end = RGI_MIN(first + list->each, source.count);
  /* Narrow vectors make twice as many leaves, so they have more need of the saving. */
  const float growth = list->quality == RG_QUALITY_FAST ? 2 : RGI_WIDTH == 16 ? 1.15f : 1.3f;
  rgi_summary summary = rgi_empty_summary();
  for (uint32_t at = first; at < end; at += RGI_WIDTH) {
    unsigned count = RGI_MIN(end - at, RGI_WIDTH);
    vfloat values[RGI_ROWS];
    vmask kept;
    values[6] = (vfloat)(vu_lanes() + at);
    if (source.boxes) {
      float bounds[RGI_BOUND_ROWS][RGI_WIDTH];
      kept = bound_items(&source, at, count, bounds);
      RGI_UNROLL
      for (int row = 0; row < RGI_BOUND_ROWS; row++) values[row] = v_load(bounds[row]);
    } else if (count == RGI_WIDTH) {
      kept = bound_triangles(&source, vu_lanes() + at, RGI_WIDTH, values);
    } else {
      kept = bound_triangles(&source, vu_lanes() + at, count, values);
    }
    skipped += count - m_count(kept);
    if (!source.boxes && list->quality != RG_QUALITY_HIGH)
      kept = join_runs(values, kept, 1, growth);
    /* A run must fit a cluster even if it shares no vertices. */
    if (!source.boxes && list->quality == RG_QUALITY_FAST && 3 * RGI_LONGEST_RUN <= RGI_WIDTH)
      kept = join_runs(values, kept, 2, growth);
    rgi_summarize(&summary, kept, values);
    vuint picks = vu_lanes_of(kept);
    RGI_UNROLL
    for (int row = 0; row < RGI_ROWS; row++) {
      v_store(rgi_row(rows, row) + listed, v_permute(values[row], picks));
    }
    listed += m_count(kept);
  }
  list->skipped += skipped;
  list->parts[job] = (rgi_range){.first = first, .count = listed - first};
  rgi_describe_range(list->parts + job, &summary);
}

static void close_gaps(void *context, size_t row, unsigned worker) {
  (void)worker;
  const listing *list = context;
  float *start = rgi_row(list->rows, row), *next = start;
  for (const rgi_range *part = list->parts; part < list->parts + list->jobs; part++) {
    if (next != start + part->first) memmove(next, start + part->first, part->count * sizeof *next);
    next += part->count;
  }
}

rg_status rgi_list_references(const rgi_source *source, size_t spare,
                              const rg_build_options *options, rgi_references *references) {
  /* An odd number of cache lines, so that the rows fall into different cache sets. */
  size_t pitch = ((source->count + spare + RGI_WIDTH + 15) / 16 | 1) * 16;
  if (pitch > 4096) pitch = (pitch | 1023) + 1 + 80;
  size_t floats = (RGI_ROWS + (spare > 0)) * pitch;
  size_t bytes = floats * sizeof(float) + options->threads * sizeof(rgi_range);
  rg_status status =
      rgi_allocate(options->allocator, rgi_scratch_bytes(bytes), &references->memory);
  if (status != RG_OK) return status;
  references->rows = (rgi_rows){references->memory.data, pitch};
  /* Jobs are few, because all but the first have to be moved. */
  uint32_t each = (source->count / options->threads / RGI_WIDTH + 1) * RGI_WIDTH;
  listing list = {.source = source,
                  .rows = references->rows,
                  .parts = (rgi_range *)(references->rows.data + floats),
                  .quality = options->quality,
                  .jobs = (source->count + each - 1) / each,
                  .each = each};
  rg_parallel_for(options->threads, options->tasks, list.jobs, list_some, &list);
  rg_parallel_for(options->threads, options->tasks, RGI_ROWS, close_gaps, &list);

  references->skipped = list.skipped;
  references->all = (rgi_range){.box = rgi_empty_box()};
  for (uint32_t job = 0; job < list.jobs; job++)
    rgi_extend_range(&references->all, list.parts + job);
  /* The sign of a zero would depend on the number of jobs. */
  references->all.box.lo += 0;
  references->all.box.hi += 0;
  return RG_OK;
}
