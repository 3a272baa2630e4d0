/* The primitives that touch a box. */
#include "points/box_walk.h"
#include "points/triangle_distance.h"

typedef struct {
  rg_box_f64 box; /* in the top structure's space */
  rgi_box region; /* holds it, in the space of `accel` */
  const rg_accel *accel;
  const rgi_instance *instance;
  uint32_t instance_index;
  rgi_key_list *found;
  rgi_gathered waiting;
} overlap;

/* Bits for lanes where the box, from `lo` to `hi`, lies beyond both 0 and `other` along `axis`.
 * Coordinate `skip` of the axis is zero. */
RGI_INLINE unsigned separated_along(const vdouble axis[3], int skip, const vdouble lo[3],
                                    const vdouble hi[3], vdouble other) {
  vdouble zero = vd_splat(0), least = zero, most = zero;
  RGI_EACH_OF_THREE(k) {
    if (k == skip) continue;
    least += vd_min(axis[k] * lo[k], axis[k] * hi[k]);
    most += vd_max(axis[k] * lo[k], axis[k] * hi[k]);
  }
  return vd_less_bits(vd_max(other, zero), least) | vd_less_bits(most, vd_min(other, zero));
}

/* The separating axes of Akenine-Möller, "Fast 3D Triangle-Box Overlap Testing" (2001), in double.
 * The box is first cut to the triangle's own, so it may be huge or endless. */
RGI_INLINE unsigned separated(vdouble corners[3][3], const rg_box_f64 *box) {
  vdouble lo[3], hi[3], edges[3][3], normal[3];
  unsigned apart = 0;
  RGI_EACH_OF_THREE(k) {
    lo[k] =
        vd_max(vd_min(vd_min(corners[0][k], corners[1][k]), corners[2][k]), vd_splat(box->lo[k]));
    hi[k] =
        vd_min(vd_max(vd_max(corners[0][k], corners[1][k]), corners[2][k]), vd_splat(box->hi[k]));
    apart |= vd_less_bits(hi[k], lo[k]);
    RGI_EACH_OF_THREE(i) edges[i][k] = corners[(i + 1) % 3][k] - corners[i][k];
  }
  vd_cross(edges[0], edges[1], normal);
  unsigned holds_corner = 0;
  RGI_EACH_OF_THREE(i) {
    vdouble from[3], to[3];
    unsigned outside = 0;
    RGI_EACH_OF_THREE(k) {
      from[k] = lo[k] - corners[i][k];
      to[k] = hi[k] - corners[i][k];
      outside |= vd_less_bits(vd_splat(0), from[k]) | vd_less_bits(to[k], vd_splat(0));
    }
    holds_corner |= ~outside;
    if (i == 0) apart |= separated_along(normal, 3, from, to, vd_splat(0));
    RGI_EACH_OF_THREE(k) {
      vdouble axis[3] = {0};
      axis[(k + 1) % 3] = edges[i][(k + 2) % 3];
      axis[(k + 2) % 3] = -edges[i][(k + 1) % 3];
      apart |= separated_along(axis, k, from, to, -vd_dot(axis, edges[(i + 2) % 3]));
    }
  }
  return apart & ~holds_corner;
}

static void add_lanes(const overlap *query, const uint32_t *primitives, unsigned lanes) {
  for (; lanes; lanes &= lanes - 1)
    rgi_add_key(query->found, rgi_key_of(query->instance_index, primitives[__builtin_ctz(lanes)]));
}

static void decide_waiting(overlap *query) {
  for (unsigned first = 0; first < query->waiting.count; first += RGI_HALF) {
    vdouble corners[3][3];
    unsigned lanes =
        rgi_load_gathered(&query->waiting, first, query->accel, query->instance, corners);
    add_lanes(query, query->waiting.primitives + first, lanes & ~separated(corners, &query->box));
  }
  query->waiting.count = 0;
}

static void meet_cluster(overlap *query, const rgi_cluster *cluster) {
  vfloat lo[3], hi[3];
  vmask near = rgi_triangles_near(cluster, query->region, lo, hi), within = near;
  if (!query->instance) {
    RGI_EACH_OF_THREE(k) {
      within = m_and(within, m_and(v_less(v_splat(query->region.lo[k]), lo[k]),
                                   v_less(hi[k], v_splat(query->region.hi[k]))));
    }
    add_lanes(query, rgi_cluster_primitives(cluster), m_bits(within));
    near = m_and(near, m_not(within));
  }
  rgi_gather(&query->waiting, cluster, near);
  if (query->waiting.count > RGI_WIDTH) decide_waiting(query);
}

/* Bit k of `corner` picks the high side on axis k. */
static vec3 local_corner(const overlap *query, unsigned corner) {
  double at[3];
  for (int k = 0; k < 3; k++) at[k] = corner >> k & 1 ? query->box.hi[k] : query->box.lo[k];
  return vec_by_matrix(query->instance->inverse,
                       vec_sub(vec_of(at), vec_of(query->instance->anchor)));
}

/* In an instance's own space the box is slanted, so its twelve triangles are measured. */
static bool touches_a_face(const overlap *query, const rg_sphere *sphere) {
  static const uint8_t faces[12][3] = {{0, 1, 3}, {0, 3, 2}, {4, 5, 7}, {4, 7, 6},
                                       {0, 1, 5}, {0, 5, 4}, {2, 3, 7}, {2, 7, 6},
                                       {0, 2, 6}, {0, 6, 4}, {1, 3, 7}, {1, 7, 5}};
  double local[8][3];
  for (unsigned corner = 0; corner < 8; corner++)
    vec_store(local[corner], local_corner(query, corner));
  for (int first = 0; first < 12; first += RGI_HALF) {
    vdouble corners[3][3] = {0};
    for (int lane = 0; lane < RGI_HALF; lane++)
      for (int i = 0; i < 9; i++)
        corners[i / 3][i % 3][lane] = local[faces[(first + lane) % 12][i / 3]][i % 3];
    vdouble distance2 = rgi_foot_on_triangle(corners, vec_of(sphere->center)).distance2;
    if (vd_less_bits(vd_splat(sphere->radius * sphere->radius), distance2) != (1U << RGI_HALF) - 1)
      return true;
  }
  return false;
}

static bool touches_ball(const overlap *query, const rg_sphere *sphere) {
  vec3 placed = vec_of(sphere->center);
  if (query->instance)
    placed = vec_add(vec_by_affine(query->instance->given.transform, placed),
                     vec_of(query->instance->anchor));
  double center[3], distance2 = 0;
  vec_store(center, placed);
  for (int k = 0; k < 3; k++) {
    double gap = fmax(fmax(query->box.lo[k] - center[k], center[k] - query->box.hi[k]), 0);
    distance2 += gap * gap;
  }
  if (!query->instance) return distance2 <= sphere->radius * sphere->radius;
  return distance2 == 0 || touches_a_face(query, sphere);
}

static void meet_leaf(void *context, size_t region, const rgi_cluster *cluster, uint32_t item);

static void meet_instance(const overlap *outer, uint32_t item) {
  overlap query;
  query.instance = rgi_instance_at(outer->accel, item);
  query.instance_index = item;
  query.accel = query.instance->given.accel;
  query.found = outer->found;
  query.waiting.count = 0;
  double reach[3];
  for (int k = 0; k < 3; k++) {
    query.box.lo[k] = fmax(outer->box.lo[k], query.instance->bounds.lo[k]);
    query.box.hi[k] = fmin(outer->box.hi[k], query.instance->bounds.hi[k]);
    if (query.box.lo[k] > query.box.hi[k]) return;
    reach[k] = fmax(-query.box.lo[k], query.box.hi[k]) + fabs(query.instance->anchor[k]);
  }
  query.region = rgi_empty_box();
  for (unsigned corner = 0; corner < 8; corner++)
    query.region =
        rgi_box_with_point(query.region, rgi_rounded_point(local_corner(&query, corner)));
  for (int k = 0; k < 3; k++) {
    double pad = vec_dot(vec_abs(vec_of(query.instance->inverse[k])), vec_of(reach)) * 0x1p-22;
    query.region.lo[k] = (float)fmax(query.region.lo[k] - pad, -FLT_MAX);
    query.region.hi[k] = (float)fmin(query.region.hi[k] + pad, FLT_MAX);
  }
  rgi_walk_boxes(query.accel, &query.region, 1, meet_leaf, &query);
  decide_waiting(&query);
}

static void meet_leaf(void *context, size_t region, const rgi_cluster *cluster, uint32_t item) {
  (void)region;
  overlap *query = context;
  if (cluster)
    meet_cluster(query, cluster);
  else if (query->accel->geometry == RG_GEOMETRY_INSTANCES)
    meet_instance(query, item);
  else if (touches_ball(query, (const rg_sphere *)query->accel->items.data + item))
    rgi_add_key(query->found, rgi_key_of(query->instance_index, item));
}

void rgi_list_in_box(const rg_accel *accel, const rg_box_f64 *box, rgi_key_list *found) {
  overlap query;
  query.box = *box;
  query.region = (rgi_box){rgi_rounded_point(vec_of(box->lo)), rgi_rounded_point(vec_of(box->hi))};
  query.accel = accel;
  query.instance = NULL;
  query.instance_index = 0;
  query.found = found;
  query.waiting.count = 0;
  rgi_walk_boxes(accel, &query.region, 1, meet_leaf, &query);
  decide_waiting(&query);
}
