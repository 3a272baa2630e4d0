#include "points/crossings.h"

#include "geom/orientation.h"
#include "points/box_walk.h"

typedef struct {
  const rg_accel *accel;
  const vec3 *points;
  int32_t *counts;
  int least_crossing;
  rgi_key_list repeats; /* point, primitive and a bit for the sign, where a triangle may repeat */
  rgi_box columns[RGI_POINTS_AT_ONCE];
  rgi_way_out ways[RGI_POINTS_AT_ONCE];
} tally;

RGI_INLINE int crossing_of(const rg_accel *accel, const rgi_cluster *cluster, unsigned lane,
                           vec3 point, const rgi_way_out *way) {
  double corners[3][3];
  rgi_whole_corners(accel, cluster, lane, way->axis, corners);
  vec3 relative[3];
  RGI_EACH_OF_THREE(i) relative[i] = rgi_turned_offset(way, corners[i], point);
  double height = 0;
  int sides = 0;
  RGI_EACH_OF_THREE(i) {
    vec3 a = relative[(i + 1) % 3], b = relative[(i + 2) % 3];
    double area = rgi_swept_area(a.x, a.y, b.x, b.y);
    sides += rgi_nudged_side(area, a.x, a.y, b.x, b.y);
    height += area * relative[i].z;
  }
  int crossing = ((sides == 3) & (height > 0)) - ((sides == -3) & (height < 0));
  return rgi_is_flipped(accel, rgi_cluster_primitives(cluster)[lane]) ? -crossing : crossing;
}

static void cross_cluster(void *context, size_t index, const rgi_cluster *cluster, uint32_t item) {
  (void)item;
  tally *all = context;
  vfloat lo[3], hi[3];
  for (unsigned lanes = m_bits(rgi_triangles_near(cluster, all->columns[index], lo, hi)); lanes;
       lanes &= lanes - 1) {
    unsigned lane = (unsigned)__builtin_ctz(lanes);
    int crossing = crossing_of(all->accel, cluster, lane, all->points[index], all->ways + index);
    crossing = RGI_MAX(crossing, all->least_crossing);
    if (!all->accel->repeats_primitives)
      all->counts[index] += crossing;
    else if (crossing)
      rgi_add_key(
          &all->repeats,
          rgi_key_of((uint32_t)index, 2 * rgi_cluster_primitives(cluster)[lane] + (crossing > 0)));
  }
}

static void enter_sphere(void *context, size_t index, const rgi_cluster *cluster, uint32_t item) {
  (void)cluster;
  tally *all = context;
  const rg_sphere *sphere = (const rg_sphere *)all->accel->items.data + item;
  all->counts[index] +=
      vec_length(vec_sub(all->points[index], vec_of(sphere->center))) < sphere->radius;
}

bool rgi_count_crossings(const rg_accel *accel, bool from_behind_only, const vec3 *points,
                         size_t count, int32_t *counts) {
  bool of_triangles = accel->geometry == RG_GEOMETRY_TRIANGLES;
  tally all;
  all.accel = accel;
  all.points = points;
  all.counts = counts;
  all.least_crossing = from_behind_only ? 0 : -1;
  all.repeats = (rgi_key_list){.allocator = accel->options.allocator};
  for (size_t i = 0; i < count; i++) {
    quad point = rgi_rounded_point(points[i]);
    all.ways[i] = rgi_way_out_of(accel, point);
    all.columns[i] = of_triangles ? rgi_column_of(all.ways + i, point) : (rgi_box){point, point};
    counts[i] = 0;
  }
  rgi_walk_boxes(accel, all.columns, count, of_triangles ? cross_cluster : enter_sphere, &all);
  if (!all.repeats.block.data) return !all.repeats.out_of_memory;
  rgi_sort_keys(&all.repeats);
  const uint64_t *keys = all.repeats.block.data;
  for (size_t i = 0; i < all.repeats.count; i++) counts[keys[i] >> 32] += keys[i] & 1 ? 1 : -1;
  rgi_release(all.repeats.allocator, &all.repeats.block);
  return !all.repeats.out_of_memory;
}
