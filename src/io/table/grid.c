/* A table that no file holds: the points of a regular grid. */
#include "reader.h"

#include <stdlib.h>

typedef struct {
  rgi_table_reader base;
  rg_box_f64 bounds;
  uint64_t taken;
} grid_reader;

static rg_status take(rgi_table_reader *reader, rgi_table_chunk *chunk) {
  rgi_take_rows(reader, &((grid_reader *)reader)->taken, chunk);
  return RG_OK;
}

static rg_status decode(const rgi_table_reader *reader, rgi_table_chunk *chunk) {
  const rg_box_f64 *bounds = &((const grid_reader *)reader)->bounds;
  for (size_t row = 0; row < chunk->row_count; row++) {
    uint64_t index = chunk->first_row + row;
    for (int axis = 2; axis >= 0; axis--) {
      uint64_t count = reader->shape.sizes[axis];
      double along = count > 1 ? (double)(index % count) / (double)(count - 1) : 0.5;
      chunk->rows[3 * row + axis] = (1 - along) * bounds->lo[axis] + along * bounds->hi[axis];
      index /= count;
    }
  }
  return RG_OK;
}

rg_status rgi_table_open_grid(const rg_box_f64 *bounds, const unsigned counts[3],
                              rgi_table_reader **reader) {
  grid_reader *grid = malloc(sizeof *grid);
  *reader = (rgi_table_reader *)grid;
  if (!grid) return rgi_table_no_memory();
  *grid = (grid_reader){
      .base = {.take = take,
               .decode = decode,
               .options.schema = &rgi_point_table,
               .shape = {.known = true, .axes = 3, .sizes = {counts[0], counts[1], counts[2]}},
               .chunk_rows = RGI_TABLE_BATCH_ROWS},
      .bounds = *bounds};
  return RG_OK;
}
