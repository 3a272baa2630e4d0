#include "points/boundary.h"

#include <stdlib.h>

typedef struct {
  uint64_t from[3], to[3]; /* the bits of doubles */
  int32_t uses;            /* those from `to` to `from` count as negative; 0: a free entry */
  uint32_t mark;           /* its hash; once sorted, how many from this vertex are used up */
} edge;

/* Linear probing. Edges leave as they cancel, and clusters come in the tree's order, so on a
 * connected mesh the table holds only a front that moves over it, and stays in the cache. */
typedef struct {
  const rg_allocator *allocator;
  rgi_block block;
  size_t count, mask;
  /* Sums of hashes. In the first, a triangle cancels its reverse. The second takes the edges of
   * one triangle of each such pair, and they cancel where those close. */
  uint64_t unpaired, unclosed;
} edge_table;

static int compare_points(const uint64_t a[3], const uint64_t b[3]) {
  int axis = a[0] != b[0] ? 0 : a[1] != b[1] ? 1 : 2;
  return (a[axis] > b[axis]) - (a[axis] < b[axis]);
}

static int compare_edges(const void *a, const void *b) {
  const edge *first = a, *second = b;
  int order = compare_points(first->from, second->from);
  return order ? order : compare_points(first->to, second->to);
}

static void reverse(edge *item) {
  edge was = *item;
  memcpy(item->from, was.to, sizeof was.to);
  memcpy(item->to, was.from, sizeof was.from);
  item->uses = -was.uses;
}

static edge *entry_for(const edge_table *table, const edge *item) {
  edge *entries = table->block.data;
  size_t at = item->mark & table->mask;
  while (entries[at].uses && (entries[at].mark != item->mark || compare_edges(entries + at, item)))
    at = (at + 1) & table->mask;
  return entries + at;
}

static bool grow(edge_table *table) {
  edge_table grown = *table;
  grown.mask = RGI_MAX(2 * table->mask + 1, 255);
  if (rgi_allocate(table->allocator, (grown.mask + 1) * sizeof(edge), &grown.block) != RG_OK)
    return false;
  memset(grown.block.data, 0, grown.block.bytes);
  const edge *old = table->block.data;
  for (size_t i = 0; old && i <= table->mask; i++)
    if (old[i].uses) *entry_for(&grown, old + i) = old[i];
  rgi_release(table->allocator, &table->block);
  *table = grown;
  return true;
}

static void vacate(edge_table *table, edge *entry) {
  edge *entries = table->block.data;
  size_t hole = (size_t)(entry - entries), mask = table->mask;
  for (size_t at = (hole + 1) & mask; entries[at].uses; at = (at + 1) & mask) {
    if (((at - entries[at].mark) & mask) < ((at - hole) & mask)) continue;
    entries[hole] = entries[at];
    hole = at;
  }
  entries[hole].uses = 0;
  table->count--;
}

static uint64_t mixed(uint64_t bits) {
  bits = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15U;
  return bits ^ bits >> 32;
}

static void add_edge(edge_table *table, edge item) {
  int order = compare_points(item.from, item.to);
  if (order == 0) return;
  if (order > 0) reverse(&item);
  uint64_t hash = 0;
  for (int k = 0; k < 3; k++)
    hash = mixed(hash ^ item.from[k] ^ (item.to[k] << 21 | item.to[k] >> 43));
  item.mark = (uint32_t)hash;
  edge *entry = entry_for(table, &item);
  table->count += !entry->uses;
  item.uses += entry->uses;
  *entry = item;
  if (!item.uses) vacate(table, entry);
}

static edge edge_of(double corners[3][3], int first, int32_t uses) {
  edge item = {.uses = uses};
  for (size_t k = 0; k < 3; k++) {
    /* Adding zero turns -0 into 0. */
    memcpy(item.from + k, &(double){corners[first][k] + 0.0}, sizeof(double));
    memcpy(item.to + k, &(double){corners[(first + 1) % 3][k] + 0.0}, sizeof(double));
  }
  return item;
}

static void add_to_hashes(edge_table *table, double corners[3][3], int facing) {
  uint64_t hashes[3] = {0};
  for (size_t i = 0; i < 9; i++) {
    uint64_t bits;
    memcpy(&bits, &(double){corners[i / 3][i % 3] + 0.0}, sizeof bits);
    hashes[i / 3] = mixed(hashes[i / 3] ^ bits);
  }
  uint64_t a = hashes[0], b = hashes[1], c = hashes[2];
  uint64_t oriented = (a - b) * (b - c) * (c - a) * mixed(a + b + c) * (uint64_t)facing;
  table->unpaired += oriented;
  table->unclosed ^= (mixed(a + b) ^ mixed(b + c) ^ mixed(c + a)) & -(oriented >> 63);
}

/* Most edges cancel within their cluster, unless remainders tell its vertices apart. `seen` has a
 * bit for each triangle. */
static void add_cluster(edge_table *table, const rg_accel *accel, const rgi_cluster *cluster,
                        uint8_t *seen) {
  int8_t uses[16][16] = {0}, own_uses[16] = {0};
  const uint16_t *slots = rgi_cluster_slots(cluster);
  for (unsigned lane = 0; lane < cluster->triangle_count; lane++) {
    uint32_t primitive = rgi_cluster_primitives(cluster)[lane];
    if (seen[primitive / 8] >> primitive % 8 & 1) continue;
    seen[primitive / 8] |= 1U << primitive % 8;
    own_uses[lane] = (int8_t)(rgi_is_flipped(accel, primitive) ? -1 : 1);
    for (int i = 0; i < 3; i++) {
      int8_t *tally = &uses[slots[lane] >> 4 * i & 15][slots[lane] >> 4 * ((i + 1) % 3) & 15];
      *tally = (int8_t)(*tally + own_uses[lane]);
    }
  }
  for (unsigned lane = 0; lane < cluster->triangle_count; lane++) {
    double corners[3][3];
    rgi_whole_corners(accel, cluster, lane, rgi_xyz, corners);
    add_to_hashes(table, corners, own_uses[lane]);
    for (int i = 0; i < 3; i++) {
      unsigned from = slots[lane] >> 4 * i & 15, to = slots[lane] >> 4 * ((i + 1) % 3) & 15;
      int32_t left = rgi_remainders_of(accel) ? own_uses[lane] : uses[from][to] - uses[to][from];
      uses[from][to] = uses[to][from] = 0;
      if (left) add_edge(table, edge_of(corners, i, left));
    }
  }
}

static bool tally_edges(const rg_accel *accel, edge_table *table) {
  rgi_block seen;
  if (rgi_allocate(table->allocator, accel->primitives / 8 + 1, &seen) != RG_OK) return false;
  memset(seen.data, 0, seen.bytes);
  size_t offset = accel->clusters_begin;
  while (offset < accel->clusters_end && (2 * table->count + 96 < table->mask || grow(table))) {
    add_cluster(table, accel, rgi_cluster_at(accel, offset), seen.data);
    offset += rgi_cluster_bytes(rgi_cluster_at(accel, offset));
  }
  rgi_release(table->allocator, &seen);
  return offset == accel->clusters_end;
}

/* As many edges leave a vertex as reach it, so there is always one. */
static edge *unused_edge_from(edge *edges, size_t count, const uint64_t vertex[3]) {
  while (count) {
    size_t half = count / 2;
    bool before = compare_points(edges[half].from, vertex) < 0;
    edges += before ? half + 1 : 0;
    count = before ? count - half - 1 : half;
  }
  while (!edges[edges->mark].uses) edges->mark++;
  return edges + edges->mark;
}

/* Halves the path again and again, so that most lids are small. */
static void cover(rgi_boundary *boundary, const edge *const *path, size_t last) {
  if (last < 2) return;
  rgi_lid *lid = (rgi_lid *)boundary->lids.data + boundary->lid_count++;
  for (size_t i = 0; i < 3; i++)
    memcpy(lid->corners[i], path[i * last / 2]->from, sizeof path[0]->from);
  cover(boundary, path, last / 2);
  cover(boundary, path + last / 2, last - last / 2);
}

static bool cover_loops(const rg_allocator *allocator, edge *edges, size_t count, size_t uses,
                        rgi_boundary *boundary) {
  rgi_block scratch;
  if (rgi_allocate(allocator, uses * sizeof(rgi_lid), &boundary->lids) != RG_OK ||
      rgi_allocate(allocator, uses * sizeof(uintptr_t), &scratch) != RG_OK)
    return false;
  qsort(edges, count, sizeof *edges, compare_edges);
  const edge **path = scratch.data;
  for (edge *start = edges; start < edges + count; start++)
    while (start->uses) {
      size_t last = 0;
      for (edge *step = start;; step = unused_edge_from(edges, count, step->to), last++) {
        step->uses--;
        path[last] = step;
        if (compare_points(step->to, start->from) == 0) break;
      }
      cover(boundary, path, last);
    }
  rgi_release(allocator, &scratch);
  return true;
}

bool rgi_find_boundary(const rg_accel *accel, rgi_boundary *boundary) {
  *boundary = (rgi_boundary){0};
  edge_table table = {.allocator = accel->options.allocator};
  bool done = tally_edges(accel, &table);
  edge *edges = table.block.data;
  size_t count = 0, uses = 0, open = 0;
  for (size_t i = 0; done && count < table.count; i++) {
    edge item = edges[i];
    if (!item.uses) continue;
    if (item.uses < 0) reverse(&item);
    item.mark = 0;
    open += item.uses & 1;
    uses += (size_t)item.uses;
    edges[count++] = item;
  }
  boundary->is_two_sided = !count && !table.unpaired && !table.unclosed;
  boundary->is_wound_unevenly = count > 5 * open;
  if (open && !boundary->is_wound_unevenly)
    done = cover_loops(table.allocator, edges, count, uses, boundary);
  rgi_release(table.allocator, &table.block);
  return done;
}
