/* The surface area heuristic with one candidate a lane, on a weighted sample of the references.
 * The last lane's candidate parts the large references from the small, which keeps a room's walls
 * out of the boxes of its ornaments. */
#include "accel/wide/split.h"

enum { MAX_SAMPLES = 768, MAX_UNUSUAL = 128, CAPACITY = MAX_SAMPLES + MAX_UNUSUAL + RGI_WIDTH };

typedef struct {
  _Alignas(64) float bounds[RGI_BOUND_ROWS][CAPACITY];
  float weights[CAPACITY];    /* how many primitives each stands for */
  uint32_t left_of[CAPACITY]; /* a bit for each candidate */
  unsigned count;
} sample;

typedef struct {
  unsigned samples, passes;
} effort;

static effort effort_for(uint32_t count, rg_quality quality) {
  float root = sqrtf((float)count);
  effort allowed = {(unsigned)(24 + 2 * root), count > 512 ? 48 / RGI_WIDTH : 1};
  if (quality == RG_QUALITY_FAST) allowed = (effort){(unsigned)(8 + root / 2), 1};
  if (quality == RG_QUALITY_HIGH) allowed = (effort){(unsigned)(96 + 6 * root), 4};
  /* Taking them all is quicker than picking most. */
  if (count <= allowed.samples * 3 / 2) allowed.samples = count;
  allowed.samples = RGI_MIN(allowed.samples, MAX_SAMPLES);
  return allowed;
}

RGI_INLINE void load_bounds(const sample *taken, unsigned at, vfloat bounds[RGI_BOUND_ROWS]) {
  RGI_UNROLL
  for (int row = 0; row < RGI_BOUND_ROWS; row++) bounds[row] = v_load(taken->bounds[row] + at);
}

RGI_INLINE void take_one(sample *taken, unsigned place, rgi_rows rows, uint32_t index,
                         float weight) {
  RGI_UNROLL
  for (int row = 0; row < RGI_BOUND_ROWS; row++) {
    taken->bounds[row][place] = rgi_row(rows, row)[index];
  }
  taken->weights[place] =
      weight * (float)((rgi_float_bits(rgi_row(rows, RGI_BOUND_ROWS)[index]) >> RGI_RUN_SHIFT) + 1);
}

static void take_all(sample *taken, rgi_rows rows, const rgi_range *range) {
  for (unsigned at = 0; at < range->count; at += RGI_WIDTH) {
    unsigned count = RGI_MIN(range->count - at, RGI_WIDTH);
    RGI_UNROLL
    for (int row = 0; row < RGI_BOUND_ROWS; row++) {
      v_store(taken->bounds[row] + at, v_load_first(rgi_row(rows, row) + range->first + at, count));
    }
    vuint names = (vuint)v_load_first(rgi_row(rows, RGI_BOUND_ROWS) + range->first + at, count);
    v_store(taken->weights + at, v_from_int((names >> RGI_RUN_SHIFT) + 1));
  }
  taken->count = range->count;
}

/* One from each stretch, jittered so that the rows of a regular mesh cannot line up with it. */
static void take_evenly(sample *taken, rgi_rows rows, const rgi_range *range, unsigned count) {
  uint64_t stretch = ((uint64_t)range->count << 16) / count;
  float weight = (float)range->count / (float)count;
  for (unsigned i = 0; i < count; i++) {
    uint64_t position = (uint64_t)i << 16 | (uint16_t)(i * 40503U);
    take_one(taken, i, rows, range->first + (uint32_t)(position * stretch >> 32), weight);
  }
  taken->count = count;
}

/* Of twice the centres. */
static rgi_box bound_centres(const sample *taken) {
  vfloat least[RGI_BOUND_ROWS], bounds[RGI_BOUND_ROWS];
  RGI_UNROLL
  for (int row = 0; row < RGI_BOUND_ROWS; row++) least[row] = v_splat(INFINITY);
  for (unsigned at = 0; at < taken->count; at += RGI_WIDTH) {
    vmask used = m_first(RGI_MIN(taken->count - at, RGI_WIDTH));
    load_bounds(taken, at, bounds);
    RGI_UNROLL
    for (int row = 0; row < RGI_BOUND_ROWS; row++) {
      least[row] = v_min_where(used, bounds[row] - bounds[(row + 3) % 6], least[row]);
    }
  }
  return (rgi_box){v_least_of_each(least[0], least[1], least[2], least[2]),
                   -v_least_of_each(least[3], least[4], least[5], least[5])};
}

RGI_INLINE unsigned unusual_lanes(const vfloat bounds[RGI_BOUND_ROWS], float large, rgi_box usual) {
  vmask unusual = v_less(v_splat(large), rgi_sizes(bounds));
  RGI_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    vfloat centre = bounds[axis] - bounds[axis + 3];
    unusual = m_or(unusual, m_or(v_less(centre, v_splat(usual.lo[axis])),
                                 v_less(v_splat(usual.hi[axis]), centre)));
  }
  return m_bits(unusual);
}

/* Some of the unusual references: the first, and one for each `step` more. */
typedef struct {
  uint32_t places[MAX_UNUSUAL], count, seen, step;
} finds;

typedef struct {
  rgi_rows rows;
  const rgi_range *range;
  float large;
  rgi_box usual;
  uint32_t most_kept, too_many;
  finds *of_parts;
} hunt;

RGI_INLINE void note(finds *found, uint32_t place, uint32_t stands_for, uint32_t most_kept) {
  found->seen += stands_for;
  if (found->seen <= found->count * found->step) return;
  found->places[found->count++] = place;
  if (found->count < most_kept) return;
  found->count /= 2;
  found->step *= 2;
  for (size_t i = 0; i < found->count; i++) found->places[i] = found->places[2 * i];
}

static void find_unusual(const hunt *sought, rgi_range part, finds *result) {
  const rgi_rows rows = sought->rows;
  const rgi_box usual = sought->usual;
  const float large = sought->large;
  result->count = result->seen = 0;
  result->step = 1;
  for (uint32_t at = part.first, end = at + part.count; at < end; at += RGI_WIDTH) {
    unsigned width = RGI_MIN(end - at, RGI_WIDTH);
    vfloat bounds[RGI_BOUND_ROWS];
    RGI_UNROLL
    for (int row = 0; row < RGI_BOUND_ROWS; row++) {
      __builtin_prefetch(rgi_row(rows, row) + at + 256);
      bounds[row] = v_load_first(rgi_row(rows, row) + at, width);
    }
    for (unsigned lanes = unusual_lanes(bounds, large, usual) & ((1U << width) - 1); lanes;
         lanes &= lanes - 1) {
      note(result, at + (unsigned)__builtin_ctz(lanes), 1, sought->most_kept);
      if (result->seen > sought->too_many) return;
    }
  }
}

static void find_in_part(void *context, size_t index, unsigned worker) {
  (void)worker;
  hunt *sought = context;
  find_unusual(sought, rgi_part_of(sought->range, index), sought->of_parts + index);
}

/* An even sample overlooks the few references that are large or far from the rest, and those
 * decide the boxes. Adds them, thinned out if they are many, unless they are so common that the
 * even sample has them too. */
static RGI_NOINLINE void add_unusual(sample *taken, rgi_rows rows, const rgi_range *range,
                                     float large, rgi_box centres,
                                     const rg_build_options *together) {
  float margin = rgi_size_of(centres) / 4;
  finds all[RGI_MOST_PARTS];
  hunt sought = {.rows = rows,
                 .range = range,
                 .large = large,
                 .usual = {centres.lo - margin, centres.hi + margin},
                 .most_kept = RGI_MIN(taken->count, MAX_UNUSUAL),
                 .too_many = range->count / 8,
                 .of_parts = all};
  uint32_t parts = together ? rgi_count_parts(range) : 1;
  if (together)
    rg_parallel_for(together->threads, together->tasks, parts, find_in_part, &sought);
  else
    find_unusual(&sought, *range, all);
  for (const finds *part = all + 1; part < all + parts; part++)
    for (uint32_t i = 0; i < part->count; i++)
      note(all, part->places[i], part->step, sought.most_kept);
  for (uint32_t i = 0; all->seen <= sought.too_many && i < all->count; i++)
    take_one(taken, taken->count++, rows, all->places[i], (float)all->seen / (float)all->count);
}

/* Evenly spaced planes on each axis, with more on the longer ones. */
typedef struct {
  unsigned first_lane[3], planes[3];
  float start[3], planes_a_unit[3];
  float offset;     /* of all planes, in spacings */
  float size_limit; /* the last lane's threshold */
} candidates;

static candidates spread_candidates(rgi_box centres) {
  static const unsigned planes_by_rank[3] = {RGI_WIDTH == 16 ? 7 : 3, RGI_WIDTH == 16 ? 5 : 3,
                                             RGI_WIDTH == 16 ? 3 : 1};
  quad side = centres.hi - centres.lo;
  unsigned xy = side[0] < side[1], xz = side[0] < side[2], yz = side[1] < side[2];
  unsigned ranks[3] = {xy + xz, !xy + yz, !xz + !yz}, lane = 0;
  candidates spread = {0};
  RGI_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    spread.first_lane[axis] = lane;
    lane += spread.planes[axis] = planes_by_rank[ranks[axis]];
    spread.start[axis] = centres.lo[axis];
    spread.planes_a_unit[axis] = (float)(spread.planes[axis] + 1) / RGI_MAX(side[axis], 0x1p-120f);
  }
  return spread;
}

static void classify(sample *taken, const candidates *spread) {
  for (unsigned at = 0; at < taken->count; at += RGI_WIDTH) {
    vfloat bounds[RGI_BOUND_ROWS];
    load_bounds(taken, at, bounds);
    vuint left_of = vu_select(v_less(rgi_sizes(bounds), v_splat(spread->size_limit)),
                              vu_splat(1U << (RGI_WIDTH - 1)), vu_splat(0));
    RGI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
      vfloat place =
          (bounds[axis] - bounds[axis + 3] - spread->start[axis]) * spread->planes_a_unit[axis] +
          spread->offset;
      vuint passed = v_to_int(v_min(v_max(place, v_splat(0)), v_splat(RGI_WIDTH)));
      uint32_t lanes = ((1U << spread->planes[axis]) - 1) << spread->first_lane[axis];
      left_of |= vu_splat(lanes) << passed & lanes;
    }
    vu_store(taken->left_of + at, left_of);
  }
}

static rgi_split split_of_lane(const candidates *spread, unsigned lane) {
  if (lane == RGI_WIDTH - 1) return (rgi_split){RGI_SPLIT_BY_SIZE, spread->size_limit, 0};
  unsigned axis = (lane >= spread->first_lane[1]) + (lane >= spread->first_lane[2]);
  float place = (float)(lane - spread->first_lane[axis] + 1) - spread->offset;
  return (rgi_split){axis, spread->start[axis] + place / spread->planes_a_unit[axis], 0};
}

RGI_INLINE vfloat half_areas(const vfloat bounds[RGI_BOUND_ROWS], float scale) {
  vfloat x = (bounds[0] + bounds[3]) * scale, y = (bounds[1] + bounds[4]) * scale,
         z = (bounds[2] + bounds[5]) * scale;
  return x * y + (x + y) * z;
}

/* A leaf costs a ray the same however full it is, so a few references count by the leaves that
 * they will need. */
RGI_INLINE vfloat work_for(vfloat references, float total, float leaf_size) {
  vfloat leaves = references * (1 / leaf_size);
  if (total > 6 * leaf_size) return leaves + 0.25f;
  return (v_from_int(v_to_int(leaves + 0.99f)) + leaves) * 0.5f;
}

/* Infinite for a candidate with an empty side. */
static vfloat costs_of(const sample *taken, float scale, float leaf_size, vfloat *areas) {
  vfloat left[RGI_BOUND_ROWS], right[RGI_BOUND_ROWS], on_left = v_splat(0);
  float total = 0;
  RGI_UNROLL
  for (int row = 0; row < RGI_BOUND_ROWS; row++) left[row] = right[row] = v_splat(INFINITY);
  for (unsigned i = 0; i < taken->count; i++) {
    vmask is_left = m_from_bits(taken->left_of[i]), is_right = m_not(is_left);
    RGI_UNROLL
    for (int row = 0; row < RGI_BOUND_ROWS; row++) {
      vfloat bound = v_splat(taken->bounds[row][i]);
      left[row] = v_min_where(is_left, bound, left[row]);
      right[row] = v_min_where(is_right, bound, right[row]);
    }
    on_left = v_select(is_left, on_left + taken->weights[i], on_left);
    total += taken->weights[i];
  }
  vfloat left_area = half_areas(left, scale), right_area = half_areas(right, scale);
  vfloat cost = left_area * work_for(on_left, total, leaf_size) +
                right_area * work_for(total - on_left, total, leaf_size);
  *areas = left_area + right_area;
  return v_min(cost, v_splat(INFINITY));
}

/* Weighs no candidates: cuts the axis on which the centres vary most, at their mean. */
static rgi_split split_at_mean(rgi_rows rows, const rgi_range *range, float scale) {
  quad middle = range->box.lo + range->box.hi;
  vfloat sums[4] = {0}, squares[4] = {0};
  for (uint32_t at = range->first, end = at + range->count; at < end; at += RGI_WIDTH) {
    unsigned count = RGI_MIN(end - at, RGI_WIDTH);
    RGI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
      vfloat centre = v_load_first(rgi_row(rows, axis) + at, count) -
                      v_load_first(rgi_row(rows, axis + 3) + at, count);
      centre = v_select(m_first(count), (centre - middle[axis]) * scale, v_splat(0));
      sums[axis] += centre;
      squares[axis] += centre * centre;
    }
  }
  quad sum = v_sum_of_each(sums), mean = sum / (float)range->count;
  int axis = rgi_longest_axis(v_sum_of_each(squares) - sum * mean);
  return (rgi_split){(unsigned)axis, middle[axis] + mean[axis] / scale, 1};
}

static RGI_NOINLINE rgi_split split_by_cost(rgi_rows rows, const rgi_range *range,
                                            rg_quality quality, float leaf_size,
                                            const rg_build_options *together) {
  const effort allowed = effort_for(range->count, quality);
  const float size = rgi_size_of(range->box), scale = 1 / RGI_MAX(size, 0x1p-120f);
  sample taken;
  if (allowed.samples == range->count)
    take_all(&taken, rows, range);
  else
    take_evenly(&taken, rows, range, allowed.samples);
  rgi_box centres = bound_centres(&taken);
  if (range->count > 4 * allowed.samples &&
      (range->largest > size * 0.25f || rgi_size_of(centres) < size)) {
    add_unusual(&taken, rows, range, size * 0.25f, centres, together);
    centres = bound_centres(&taken);
  }

  candidates spread = spread_candidates(centres);
  spread.size_limit = range->largest;
  rgi_split best = {RGI_SPLIT_ANYHOW, 0, 2};
  float least_cost = INFINITY;
  for (unsigned pass = 0; pass < allowed.passes; pass++) {
    int from_middle = (int)pass - (int)allowed.passes / 2;
    spread.offset = (float)from_middle / (float)allowed.passes;
    spread.size_limit *= 0.5f;
    classify(&taken, &spread);
    vfloat areas, costs = costs_of(&taken, scale, leaf_size, &areas);
    float cost = v_least(costs);
    if (!(cost < least_cost)) continue;
    unsigned lane = (unsigned)__builtin_ctz(m_bits(v_less_equal(costs, v_splat(cost))));
    quad sides = (range->box.hi - range->box.lo) * scale;
    least_cost = cost;
    best = split_of_lane(&spread, lane);
    best.area_ratio = areas[lane] / (sides[0] * sides[1] + (sides[0] + sides[1]) * sides[2]);
  }
  return best;
}

rgi_split rgi_choose_split(rgi_rows rows, const rgi_range *range, rg_quality quality,
                           float leaf_size, const rg_build_options *together) {
  float size = rgi_size_of(range->box);
  if (quality == RG_QUALITY_FAST && range->count <= 1024 && size > 0x1p-120f &&
      (range->count <= 64 || range->largest < size * 0.75f))
    return split_at_mean(rows, range, 1 / size);
  return split_by_cost(rows, range, quality, leaf_size, together);
}
