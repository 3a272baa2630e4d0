#include "accel/wide/split.h"

/* The left side grows up from its start and the right side down from its end, a vector at a time,
 * so neither size need be known. */
typedef struct {
  uint32_t left, right;
} cursors;

RGI_INLINE vmask goes_left(const vfloat *bounds, rgi_split split) {
  if (split.axis == RGI_SPLIT_ANYHOW) return m_from_bits(0x5555);
  vfloat key = split.axis == 0   ? bounds[0] - bounds[3]
               : split.axis == 1 ? bounds[1] - bounds[4]
               : split.axis == 2 ? bounds[2] - bounds[5]
                                 : rgi_sizes(bounds);
  return v_less(key, v_splat(split.threshold));
}

RGI_INLINE void load_rows(rgi_rows rows, uint32_t at, unsigned count, vfloat values[RGI_ROWS]) {
  RGI_UNROLL
  for (int row = 0; row < RGI_ROWS; row++) {
    values[row] = v_load_first(rgi_row(rows, row) + at, count);
  }
}

RGI_INLINE void move_references(const rgi_references *references, const rgi_range *range,
                                rgi_split split, cursors to, rgi_range sides[2]) {
  const rgi_rows source = references->copies[range->copy];
  const rgi_rows target = references->copies[!range->copy];
  const uint32_t end = range->first + range->count, left_start = to.left;
  rgi_summary left_summary = rgi_empty_summary(), right_summary = rgi_empty_summary();
  /* Twenty-one streams are more than a processor follows by itself. */
  const bool beyond_cache = range->count > 8192;
  const ptrdiff_t ahead = 160;
  for (uint32_t at = range->first; at < end; at += RGI_WIDTH) {
    unsigned count = RGI_MIN(end - at, RGI_WIDTH);
    vfloat values[RGI_ROWS];
    if (beyond_cache) {
      RGI_UNROLL
      for (int row = 0; row < RGI_ROWS; row++) {
        __builtin_prefetch(rgi_row(source, row) + at + 2 * ahead);
        __builtin_prefetch(rgi_row(target, row) + to.left + ahead, 1);
        __builtin_prefetch(rgi_row(target, row) + to.right - ahead, 1);
      }
    }
    load_rows(source, at, count, values);
    vmask left = m_and(goes_left(values, split), m_first(count));
    vmask right = m_and(m_not(left), m_first(count));
    unsigned left_count = m_count(left), right_count = count - left_count;
    vuint left_picks = vu_compress(left, vu_lanes()), right_picks = vu_compress(right, vu_lanes());
    to.right -= right_count;
    RGI_UNROLL
    for (int row = 0; row < RGI_ROWS; row++) {
      float *start = rgi_row(target, row);
      v_store_first(start + to.left, v_permute(values[row], left_picks), left_count);
      v_store_first(start + to.right, v_permute(values[row], right_picks), right_count);
    }
    to.left += left_count;
    rgi_summarize(&left_summary, left, values);
    rgi_summarize(&right_summary, right, values);
  }
  uint16_t copy = !range->copy, depth = (uint16_t)(range->depth + 1);
  uint32_t left_count = to.left - left_start, right_count = range->count - left_count;
  sides[0] = (rgi_range){.first = left_start, .count = left_count, .copy = copy, .depth = depth};
  sides[1] = (rgi_range){.first = to.right, .count = right_count, .copy = copy, .depth = depth};
  rgi_describe_range(sides, &left_summary);
  rgi_describe_range(sides + 1, &right_summary);
}

void rgi_partition(const rgi_references *references, const rgi_range *range, rgi_split split,
                   rgi_range sides[2]) {
  move_references(references, range, split, (cursors){range->first, range->first + range->count},
                  sides);
}

enum { MAX_PARTS = 64, LEAST_A_PART = 1 << 15 };

typedef struct {
  const rgi_references *references;
  rgi_split split;
  rgi_range parts[MAX_PARTS], sides[MAX_PARTS][2];
  cursors starts[MAX_PARTS];
} shared_partition;

static void count_left(void *context, size_t index, unsigned worker) {
  (void)worker;
  shared_partition *shared = context;
  const rgi_range *part = shared->parts + index;
  const rgi_rows rows = shared->references->copies[part->copy];
  const rgi_split split = shared->split;
  uint32_t left = 0;
  for (uint32_t at = part->first, end = at + part->count; at < end; at += RGI_WIDTH) {
    unsigned count = RGI_MIN(end - at, RGI_WIDTH);
    vfloat values[RGI_ROWS];
    load_rows(rows, at, count, values);
    left += m_count(m_and(goes_left(values, split), m_first(count)));
  }
  shared->starts[index].left = left;
}

static void move_part(void *context, size_t index, unsigned worker) {
  (void)worker;
  shared_partition *shared = context;
  move_references(shared->references, shared->parts + index, shared->split, shared->starts[index],
                  shared->sides[index]);
}

void rgi_partition_together(const rgi_references *references, const rgi_range *range,
                            rgi_split split, const rg_build_options *options, rgi_range sides[2]) {
  uint32_t count = RGI_MIN(RGI_MIN(range->count / LEAST_A_PART, options->threads), MAX_PARTS);
  if (count < 2) {
    rgi_partition(references, range, split, sides);
    return;
  }
  shared_partition shared = {.references = references, .split = split};
  uint32_t each = range->count / count / RGI_WIDTH * RGI_WIDTH;
  for (uint32_t i = 0; i < count; i++) {
    shared.parts[i] = *range;
    shared.parts[i].first += i * each;
    shared.parts[i].count = i + 1 < count ? each : range->count - i * each;
  }
  rg_parallel_for(options->threads, options->tasks, count, count_left, &shared);
  cursors next = {range->first, range->first + range->count};
  for (uint32_t i = 0; i < count; i++) {
    uint32_t left = shared.starts[i].left;
    shared.starts[i] = next;
    next = (cursors){next.left + left, next.right - (shared.parts[i].count - left)};
  }
  rg_parallel_for(options->threads, options->tasks, count, move_part, &shared);
  for (int side = 0; side < 2; side++) {
    sides[side] = shared.sides[0][side];
    for (uint32_t i = 1; i < count; i++) rgi_extend_range(sides + side, &shared.sides[i][side]);
  }
  sides[1].first = next.right;
}
