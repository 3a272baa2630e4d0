/* Partitions in place, from both ends, a vector at a time. A vector from each end is held back,
 * which makes room to store whole vectors on both sides. */
#include "accel/wide/split.h"

typedef struct {
  rgi_rows rows;
  rgi_split split;
  uint32_t left, right; /* the end of the left side so far, and the start of the right */
  rgi_summary summaries[2];
} partition;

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
    const float *from = rgi_row(rows, row) + at;
    values[row] = __builtin_constant_p(count) ? v_load(from) : v_load_first(from, count);
  }
}

/* The last references fill the gap between the sides. */
RGI_INLINE void place(partition *to, const vfloat values[RGI_ROWS], unsigned count, bool is_last) {
  vmask left = m_and(goes_left(values, to->split), m_first(count));
  vmask right = m_and(m_not(left), m_first(count));
  unsigned left_count = m_count(left), right_count = count - left_count;
  vuint picks = vu_part_lanes(is_last ? left : m_not(right));
  RGI_UNROLL
  for (int row = 0; row < RGI_ROWS; row++) {
    float *start = rgi_row(to->rows, row);
    vfloat sorted = v_permute(values[row], picks);
    if (__builtin_constant_p(count) || !is_last)
      v_store(start + to->left, sorted);
    else
      v_store_first(start + to->left, sorted, count);
    if (!is_last) v_store(start + to->right - RGI_WIDTH, sorted);
  }
  to->left += left_count;
  to->right -= right_count;
  rgi_summarize(to->summaries, left, values);
  rgi_summarize(to->summaries + 1, right, values);
}

RGI_INLINE void place_many(partition *to) {
  vfloat head[RGI_ROWS], tail[RGI_ROWS], values[RGI_ROWS];
  uint32_t first = to->left, end = to->right - RGI_WIDTH; /* of those not yet read */
  const bool holds_head = end - first > RGI_WIDTH;
  load_rows(to->rows, first, RGI_WIDTH, head);
  load_rows(to->rows, end, RGI_WIDTH, tail);
  if (holds_head) first += RGI_WIDTH;
  while (end - first > RGI_WIDTH) {
    bool from_left = first - to->left <= RGI_WIDTH; /* the side with less room */
    uint32_t at = from_left ? first : end - RGI_WIDTH;
    first += from_left * RGI_WIDTH;
    end -= !from_left * RGI_WIDTH;
    /* Fourteen streams are more than a processor follows by itself. */
    ptrdiff_t ahead = from_left ? 256 : -256;
    RGI_UNROLL
    for (int row = 0; row < RGI_ROWS; row++)
      __builtin_prefetch(rgi_row(to->rows, row) + at + ahead, 1);
    load_rows(to->rows, at, RGI_WIDTH, values);
    place(to, values, RGI_WIDTH, false);
  }
  load_rows(to->rows, first, end - first, values);
  place(to, values, end - first, false);
  if (holds_head) place(to, head, RGI_WIDTH, false);
  place(to, tail, RGI_WIDTH, true);
}

void rgi_partition(rgi_rows rows, const rgi_range *range, rgi_split split, rgi_range sides[2]) {
  const uint32_t first = range->first, count = range->count, depth = range->depth + 1;
  partition to = {rows, split, first, first + count, {rgi_empty_summary(), rgi_empty_summary()}};
  if (count > RGI_WIDTH) {
    place_many(&to);
  } else {
    vfloat values[RGI_ROWS];
    load_rows(rows, first, count, values);
    place(&to, values, count, true);
  }
  sides[0] = (rgi_range){.first = first, .count = to.left - first, .depth = depth};
  sides[1] = (rgi_range){.first = to.left, .count = first + count - to.left, .depth = depth};
  rgi_describe_range(sides, to.summaries);
  rgi_describe_range(sides + 1, to.summaries + 1);
}

typedef struct {
  uint32_t low, high, count;
} exchange;

typedef struct {
  rgi_rows rows;
  const rgi_range *range;
  rgi_split split;
  rgi_range sides[RGI_MOST_PARTS][2];
  exchange exchanges[2 * RGI_MOST_PARTS];
} shared_partition;

static void partition_part(void *context, size_t index, unsigned worker) {
  (void)worker;
  shared_partition *shared = context;
  rgi_range part = rgi_part_of(shared->range, index);
  rgi_partition(shared->rows, &part, shared->split, shared->sides[index]);
}

/* Pairs the parts' right sides, from the first up, with their left sides, from the last down. */
static size_t list_exchanges(shared_partition *shared, uint32_t parts) {
  size_t listed = 0;
  for (uint32_t low = 0, high = parts - 1; low < high;) {
    rgi_range *right = shared->sides[low] + 1, *left = shared->sides[high];
    uint32_t count = RGI_MIN(right->count, left->count);
    shared->exchanges[listed++] =
        (exchange){right->first, left->first + left->count - count, count};
    right->first += count;
    right->count -= count;
    left->count -= count;
    low += !right->count;
    high -= !left->count;
  }
  return listed;
}

static void make_exchange(void *context, size_t index, unsigned worker) {
  (void)worker;
  const shared_partition *shared = context;
  const exchange pair = shared->exchanges[index];
  for (int row = 0; row < RGI_ROWS; row++) {
    float *restrict low = rgi_row(shared->rows, row) + pair.low;
    float *restrict high = rgi_row(shared->rows, row) + pair.high;
    for (uint32_t i = 0; i < pair.count; i++) {
      float held = low[i];
      low[i] = high[i];
      high[i] = held;
    }
  }
}

void rgi_partition_together(rgi_rows rows, const rgi_range *range, rgi_split split,
                            const rg_build_options *options, rgi_range sides[2]) {
  shared_partition shared = {.rows = rows, .range = range, .split = split};
  const uint32_t parts = rgi_count_parts(range);
  rg_parallel_for(options->threads, options->tasks, parts, partition_part, &shared);
  for (int side = 0; side < 2; side++) {
    sides[side] = shared.sides[0][side];
    for (uint32_t i = 1; i < parts; i++) rgi_extend_range(sides + side, &shared.sides[i][side]);
  }
  sides[1].first = sides[0].first + sides[0].count;
  rg_parallel_for(options->threads, options->tasks, list_exchanges(&shared, parts), make_exchange,
                  &shared);
}
