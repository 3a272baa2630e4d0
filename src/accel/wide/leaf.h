/* Deciding when a range of references becomes a leaf, and making it one. */
#pragma once

#include "accel/cluster_pack.h"
#include "accel/wide/split.h"

/* Lists a range's triangles, each once, and returns how many: more than RGI_WIDTH if they cannot
 * share a cluster. The range has at most RGI_WIDTH references. */
RGI_INLINE unsigned rgi_list_triangles(const rgi_references *references, const rgi_range *range,
                                       uint32_t triangles[RGI_WIDTH * (RGI_LONGEST_RUN + 1)]) {
  const float *names = rgi_row(references->rows, RGI_BOUND_ROWS) + range->first;
  unsigned count = 0;
  for (unsigned i = 0; i < range->count; i++) {
    uint32_t name = rgi_float_bits(names[i]);
    iquad run = (int32_t)(name & RGI_FIRST_PRIMITIVE) + (iquad){0, 1, 2, 3};
    memcpy(triangles + count, &run, sizeof run);
    count += (name >> RGI_RUN_SHIFT) + 1;
    for (unsigned earlier = 0; references->repeats && earlier + 1 < count; earlier++)
      count -= triangles[earlier] == name;
  }
  return count;
}

/* A cluster's filter is only as sharp as its largest triangle allows, so it would pass all that
 * are far smaller. */
RGI_INLINE bool rgi_mixes_sizes(const rgi_references *references, const rgi_range *range) {
  vfloat bounds[RGI_BOUND_ROWS];
  RGI_UNROLL
  for (int row = 0; row < RGI_BOUND_ROWS; row++) {
    bounds[row] = v_load_first(rgi_row(references->rows, row) + range->first, range->count);
  }
  vmask tiny = v_less(rgi_sizes(bounds), v_splat(range->largest * 0x1p-8f));
  return m_count(m_and(tiny, m_first(range->count))) > 1;
}
