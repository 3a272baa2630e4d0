#include "points/solid.h"

#include "accel/item.h"
#include "points/boundary.h"
#include "points/points.h"

/* Sizes are scaled to below 2^SCALED_BITS, where their cubes fit a float. */
enum { SCALED_BITS = 30 };

/* A lid or an instance. */
typedef struct {
  rgi_box box;
  vec3 area;
  double weight;
  uint32_t index;
  bool is_open;
} piece;

typedef struct {
  piece *first;
  size_t count;
} span;

typedef struct {
  rgi_solid solid;
  const rg_allocator *allocator;
  piece *pieces;
  bool of_lids;
  rgi_block nodes;
} builder;

static quad doubled_center(const piece *item) { return item->box.lo + item->box.hi; }

/* The doubled centre, and in the last lane a measure of size. */
static quad features_of(const piece *item) {
  quad features = doubled_center(item);
  features[3] = 4 * q_largest(item->box.hi - item->box.lo)[0];
  return features;
}

/* At the middle of the feature that varies most, so that large pieces part from small ones and do
 * not make their groups look near. Returns how many come first. */
static size_t split(span range) {
  rgi_box limits = rgi_empty_box();
  for (size_t i = 0; i < range.count; i++)
    limits = rgi_box_with_point(limits, features_of(range.first + i));
  quad spread = limits.hi - limits.lo;
  int axis = rgi_longest_axis(spread);
  if (spread[3] > spread[axis]) axis = 3;
  float middle = (limits.lo[axis] + limits.hi[axis]) / 2;
  size_t low = 0;
  for (size_t i = 0; i < range.count; i++) {
    piece item = range.first[i];
    range.first[i] = range.first[low];
    range.first[low] = item;
    low += features_of(&item)[axis] < middle;
  }
  return low ? low : range.count / 2;
}

static void describe(const builder *build, span range, rgi_dipole_node *node, size_t lane) {
  rgi_box box = rgi_empty_box(), open_box = box;
  vec3 area = {0, 0, 0}, moment = area;
  double weight = 0, scale = build->solid.scale;
  for (const piece *item = range.first; item < range.first + range.count; item++) {
    box = rgi_box_union(box, item->box);
    if (!item->is_open) continue;
    double share = item->weight + DBL_MIN * 0x1p400;
    open_box = rgi_box_union(open_box, item->box);
    area = vec_add(area, item->area);
    moment = vec_along(moment, share / 2, rgi_widened_point(doubled_center(item)));
    weight += share;
  }

  quad center = weight > 0 ? rgi_rounded_point(vec_scale(moment, 1 / weight)) : q_splat(0);
  quad scaled_area = rgi_rounded_point(vec_scale(area, scale * scale));
  for (int k = 0; k < 3; k++) {
    node->lo[k][lane] = box.lo[k];
    node->hi[k][lane] = box.hi[k];
    node->center[k][lane] = (float)(center[k] * scale);
    node->area[k][lane] = scaled_area[k];
  }
  vec3 reach =
      vec_scale(rgi_widened_point(q_max(open_box.hi - center, center - open_box.lo)), scale);
  node->radius2[lane] = weight > 0 ? (float)vec_dot(reach, reach) : 0;
  node->weight[lane] = (float)(weight * scale * scale);
}

static bool add_node(builder *build, span all) {
  size_t index = build->solid.node_count++, most = build->of_lids ? RGI_DIPOLE_WIDTH : 1;
  if (rgi_reserve(build->allocator, (index + 1) * sizeof(rgi_dipole_node), &build->nodes) != RG_OK)
    return false;
  span children[RGI_DIPOLE_WIDTH] = {all};
  for (size_t count = 1; count < RGI_DIPOLE_WIDTH; count++) {
    span *largest = children;
    for (size_t i = 1; i < count; i++)
      if (children[i].count > largest->count) largest = children + i;
    if (largest->count <= most) break;
    size_t low = split(*largest);
    children[count] = (span){largest->first + low, largest->count - low};
    largest->count = low;
  }
  for (size_t lane = 0; lane < RGI_DIPOLE_WIDTH; lane++) {
    span range = children[lane].count ? children[lane] : (span){all.first, 0};
    rgi_dipole_node *node = (rgi_dipole_node *)build->nodes.data + index;
    describe(build, range, node, lane);
    node->count[lane] = range.count > most ? 0 : (uint32_t)range.count;
    if (range.count > most)
      node->first[lane] = (uint32_t)build->solid.node_count;
    else
      node->first[lane] =
          build->of_lids ? (uint32_t)(range.first - build->pieces) : range.first->index;
    if (range.count > most && !add_node(build, range)) return false;
  }
  return true;
}

static size_t list_lids(builder *build, const rgi_boundary *boundary) {
  const rgi_lid *lids = boundary->lids.data;
  for (uint32_t i = 0; i < boundary->lid_count; i++) {
    piece *item = build->pieces + i;
    *item = (piece){.box = rgi_empty_box(), .index = i, .is_open = true};
    vec3 corners[3];
    for (int k = 0; k < 3; k++) {
      corners[k] = vec_of(lids[i].corners[k]);
      item->box = rgi_box_with_point(item->box, rgi_rounded_point(corners[k]));
    }
    item->area =
        vec_scale(vec_cross(vec_sub(corners[1], corners[0]), vec_sub(corners[2], corners[0])), 0.5);
    item->weight = vec_length(item->area);
    build->solid.area = vec_add(build->solid.area, item->area);
    build->solid.weight += item->weight;
  }
  return boundary->lid_count;
}

/* False if memory ran out. */
static bool list_instances(builder *build, const rg_accel *accel, size_t *count) {
  for (uint32_t i = 0; i < accel->primitives; i++) {
    const rgi_instance *instance = rgi_instance_at(accel, i);
    piece item = {.index = i};
    if (!rgi_source_box(&(rgi_source){.boxes = &instance->bounds}, 0, &item.box)) continue;
    const rgi_solid *part = rgi_solid_of(instance->given.accel);
    if (!part) return false;
    double volume = affine_determinant(instance->given.transform);
    item.area = vec_scale(vec_by_transpose(instance->inverse, part->area), fabs(volume));
    /* Its winding number is taken in its own space, where stretching may have brought it nearer. */
    double stretch = 0;
    for (int k = 0; k < 3; k++)
      stretch = fmax(stretch, vec_length(vec_of(instance->given.transform[k])));
    item.weight = part->weight * stretch * stretch;
    item.is_open = part->lid_count > 0;
    build->pieces[(*count)++] = item;
  }
  return true;
}

static void store_lids(const rgi_solid *solid, rgi_lid_group group, const piece *pieces,
                       const rgi_lid *lids) {
  for (size_t i = 0; i < group.count; i++)
    for (size_t k = 0; k < 9; k++) {
      double value = lids[pieces[i].index].corners[k / 3][k % 3];
      ((float *)rgi_lid_row(group, k / 3, k % 3))[i] = (float)value;
      if (solid->has_remainders)
        ((float *)rgi_lid_remainders(group, k / 3, k % 3))[i] = (float)(value - (float)value);
    }
}

static bool assemble(const builder *build, const rgi_lid *lids, rgi_block *block) {
  size_t node_bytes = build->solid.node_count * sizeof(rgi_dipole_node);
  size_t floats = rgi_rows_a_lid(&build->solid) * build->solid.lid_count,
         spare = RGI_DIPOLE_WIDTH * sizeof(float);
  size_t bytes = sizeof(rgi_solid) + node_bytes + floats * sizeof(float) + spare;
  if (rgi_allocate(build->allocator, bytes, block) != RG_OK) return false;
  rgi_solid *solid = block->data;
  *solid = build->solid;
  if (build->nodes.data) memcpy(solid + 1, build->nodes.data, node_bytes);
  for (size_t i = 0; lids && i < solid->node_count * RGI_DIPOLE_WIDTH; i++) {
    const rgi_dipole_node *node = rgi_dipole_at(solid, i / RGI_DIPOLE_WIDTH);
    size_t lane = i % RGI_DIPOLE_WIDTH;
    if (node->count[lane])
      store_lids(solid, rgi_lids_at(solid, node, lane), build->pieces + node->first[lane], lids);
  }
  memset((char *)block->data + bytes - spare, 0, spare);
  return true;
}

static bool make_solid(const rg_accel *accel, rgi_block *block) {
  builder build = {.solid.has_remainders = rgi_remainders_of(accel),
                   .allocator = accel->options.allocator,
                   .of_lids = accel->geometry != RG_GEOMETRY_INSTANCES};
  rgi_boundary boundary = {0};
  rgi_block pieces = {0};
  bool made = accel->geometry != RG_GEOMETRY_TRIANGLES || rgi_find_boundary(accel, &boundary);
  size_t most = build.of_lids ? boundary.lid_count : accel->primitives, count = 0;
  made = made && rgi_allocate(build.allocator, most * sizeof(piece), &pieces) == RG_OK;
  build.pieces = pieces.data;
  if (made && build.of_lids) count = list_lids(&build, &boundary);
  if (made && !build.of_lids) made = list_instances(&build, accel, &count);
  if (made && count) {
    build.solid.scale = rgi_scale_to(rgi_reach_of(accel->bounds), SCALED_BITS);
    made = add_node(&build, (span){build.pieces, count});
  }
  build.solid.is_wound_unevenly = boundary.is_wound_unevenly;
  build.solid.is_two_sided = boundary.is_two_sided;
  build.solid.lid_count = boundary.lid_count;
  made = made && assemble(&build, boundary.lids.data, block);
  rgi_release(build.allocator, &build.nodes);
  rgi_release(build.allocator, &pieces);
  rgi_release(build.allocator, &boundary.lids);
  return made;
}

const rgi_solid *rgi_solid_of(const rg_accel *accel) {
  return rgi_get_lazy(&accel->solid, make_solid, accel);
}
