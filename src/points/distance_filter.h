/* Bounds, in float, on the distance from a point to boxes and triangles. They only choose what
 * triangle_distance.h gets to see, so their own rounding reaches no result.
 *
 * Each rests on a rough nearest point. Its distance is an upper bound, and the plane that touches
 * the shape from its direction gives a lower one. Both hold however poor the guess was. */
#pragma once

#include "accel/wide/node.h"
#include "points/lanes.h"
#include "points/points.h"

/* Distances are scaled so that the scene and the point fit in 2^RGI_VIEW_BITS, where no square
 * overflows, and one that underflows is below the least slack. */
#define RGI_VIEW_BITS 50
#define RGI_LEAST_SLACK 0x1p-55f
#define RGI_RELATIVE_SLACK 0x1.2p-20f

/* The point as one structure's clusters and nodes see it. */
typedef struct {
  float scale;
  float slack; /* covers the rounding of the point, and any remainders near it */
  float for_clusters[3], for_nodes[3]; /* scaled, except in an instance */
  float columns[3][3], lengths[3];     /* of an instance's transform, scaled */
} rgi_view;

RGI_INLINE void rgi_view_directly(rgi_view *view, const rg_accel *accel, vec3 point, float scale) {
  quad rounded = rgi_rounded_point(point);
  vec3 lost = vec_abs(vec_sub(point, rgi_widened_point(rounded)));
  if (rgi_remainders_of(accel)) lost = vec_along(lost, 0x1p-24, vec_abs(point));
  quad centered = (rounded - accel->center) * scale;
  if (rgi_turn_of(accel)) centered = rgi_turned(rgi_turn_of(accel), centered);
  RGI_EACH_OF_THREE(k) {
    view->for_clusters[k] = rounded[k] * scale;
    view->for_nodes[k] = centered[k];
  }
  view->scale = scale;
  view->slack = (float)((lost.x + lost.y + lost.z) * scale * 1.01) + RGI_LEAST_SLACK;
}

RGI_INLINE void rgi_view_into(rgi_view *view, const rgi_instance *instance, vec3 point) {
  const double(*transform)[4] = instance->given.transform;
  vec3 offset = vec_sub(point, vec_of(instance->anchor));
  quad rounded = rgi_rounded_point(vec_by_matrix(instance->inverse, offset));
  double lost = vec_length(vec_sub(vec_by_affine(transform, rgi_widened_point(rounded)), offset));
  double reach = vec_length(point) + vec_length(offset);
  RGI_EACH_OF_THREE(k) {
    double length = fabs(transform[0][k]) + fabs(transform[1][k]) + fabs(transform[2][k]);
    RGI_EACH_OF_THREE(row) view->columns[k][row] = (float)(transform[row][k] * view->scale);
    view->lengths[k] = (float)(length * view->scale);
    view->for_clusters[k] = rounded[k];
    view->for_nodes[k] = rounded[k] - instance->given.accel->center[k];
    reach += length * fabsf(rounded[k]);
  }
  if (rgi_remainders_of(instance->given.accel)) lost += reach * 0x1p-24;
  view->slack = (float)((lost * 1.01 + reach * 0x1p-48) * view->scale) + RGI_LEAST_SLACK;
}

RGI_INLINE void rgi_view_transform(const rgi_view *view, const vfloat local[3], vfloat world[3]) {
  RGI_EACH_OF_THREE(row) {
    vfloat weights[3];
    RGI_EACH_OF_THREE(k) weights[k] = v_splat(view->columns[k][row]);
    world[row] = v_rough_dot(weights, local);
  }
}

/* How much rounding may move a transformed point whose coordinates are at most these. */
RGI_INLINE vfloat rgi_transform_error(const rgi_view *view, const vfloat most[3]) {
  vfloat lengths[3];
  RGI_EACH_OF_THREE(k) lengths[k] = v_splat(view->lengths[k]);
  return v_rough_dot(lengths, most) * RGI_RELATIVE_SLACK;
}

/* The square that a box's rgi_child_distances must not exceed to be within `bound`. The pads of
 * the boxes cover the subtraction of the centre. */
RGI_INLINE float rgi_child_limit(const rgi_view *view, float bound) {
  float limit = (bound + view->slack) * (1 + RGI_RELATIVE_SLACK);
  return RGI_MIN(limit * limit, FLT_MAX);
}

/* Squared. A lane without a child gets infinity. `instance` may be null. */
RGI_INLINE vfloat rgi_child_distances(const rgi_wide_node *node, const rgi_view *view,
                                      const rgi_instance *instance) {
  vfloat lo[3], hi[3], gap[3], zero = v_splat(0);
  if (!instance) {
    rgi_get_child_boxes(node, lo, hi);
    RGI_EACH_OF_THREE(k) {
      vfloat at = v_splat(view->for_nodes[k]), scale = v_splat(view->scale);
      gap[k] = v_max3(v_msub(lo[k], scale, at), v_nmadd(hi[k], scale, at), zero);
    }
    return v_rough_dot(gap, gap);
  }
  rgi_get_upright_boxes(node, rgi_turn_of(instance->given.accel), lo, hi);
  vmask used = v_less_equal(lo[0], hi[0]);
  vfloat toward[3], most[3], support = zero;
  RGI_EACH_OF_THREE(k) {
    lo[k] -= view->for_nodes[k];
    hi[k] -= view->for_nodes[k];
    gap[k] = v_min(v_max(lo[k], zero), hi[k]);
    most[k] = v_max(-lo[k], hi[k]);
  }
  rgi_view_transform(view, gap, toward);
  vfloat inverse = 1 / v_sqrt(v_rough_dot(toward, toward) + 0x1p-120f);
  RGI_EACH_OF_THREE(k) toward[k] *= inverse;
  RGI_EACH_OF_THREE(k) {
    const float *column = view->columns[k];
    vfloat rate = toward[0] * column[0] + toward[1] * column[1] + toward[2] * column[2];
    support += v_min(rate * lo[k], rate * hi[k]);
  }
  vfloat distance = v_max(support - rgi_transform_error(view, most), zero);
  return v_select(used, distance * distance, v_splat(INFINITY));
}

RGI_INLINE vfloat rgi_rough_foot_on_edge(const vfloat start[3], const vfloat edge[3], vfloat along,
                                         vfloat foot[3]) {
  along = v_min(v_max(along, v_splat(0)), v_splat(1));
  RGI_EACH_OF_THREE(k) foot[k] = v_madd(along, edge[k], start[k]);
  return v_rough_dot(foot, foot);
}

/* A point of each triangle that is near the origin. Returns the square of the triangle's size. */
RGI_INLINE vfloat rgi_rough_foot(vfloat corners[3][3], vfloat foot[3]) {
  vfloat side_u[3], side_v[3], side_w[3], other[3];
  RGI_EACH_OF_THREE(k) {
    side_u[k] = corners[1][k] - corners[0][k];
    side_v[k] = corners[2][k] - corners[0][k];
    side_w[k] = corners[2][k] - corners[1][k];
  }
  vfloat uu = v_rough_dot(side_u, side_u), vv = v_rough_dot(side_v, side_v);
  vfloat uv = v_rough_dot(side_u, side_v), inverse_uu = 1 / uu;
  vfloat along_u = -v_rough_dot(corners[0], side_u) * inverse_uu;
  vfloat toward_v = -v_rough_dot(corners[0], side_v);
  vfloat along_w = -v_rough_dot(corners[1], side_w) / v_rough_dot(side_w, side_w);

  vfloat least = rgi_rough_foot_on_edge(corners[0], side_u, along_u, foot);
  vfloat next = rgi_rough_foot_on_edge(corners[0], side_v, toward_v / vv, other);
  RGI_EACH_OF_THREE(k) foot[k] = v_select(v_less(next, least), other[k], foot[k]);
  least = v_min(next, least);
  next = rgi_rough_foot_on_edge(corners[1], side_w, along_w, other);
  RGI_EACH_OF_THREE(k) foot[k] = v_select(v_less(next, least), other[k], foot[k]);

  vfloat slant = uv * inverse_uu;
  vfloat v = v_nmadd(along_u, uv, toward_v) / v_nmadd(slant, uv, vv),
         u = v_nmadd(slant, v, along_u);
  vmask inside = m_and(v_less(v_splat(0), v_min(u, v)), v_less(u + v, v_splat(1)));
  RGI_EACH_OF_THREE(k) {
    foot[k] = v_select(inside, v_madd(v, side_v[k], v_madd(u, side_u[k], corners[0][k])), foot[k]);
  }
  return uu + vv;
}

/* Both are infinite in lanes without a triangle. Only `upper` may be NaN. */
RGI_INLINE void rgi_bound_triangles(const rgi_cluster *cluster, const rgi_view *view,
                                    bool in_instance, vfloat *lower, vfloat *upper) {
  vuint slots = vu_load_u16(rgi_cluster_slots(cluster));
  vfloat rows[3], corners[3][3], foot[3], three[3], slack = v_splat(view->slack);
  RGI_EACH_OF_THREE(k) {
    vfloat row = v_load(rgi_cluster_row(cluster, k)), at = v_splat(view->for_clusters[k]);
    /* Spare lanes hold indices, which would be slow denormals on some processors. */
    row = v_select(m_first(cluster->vertex_count), row, v_splat(0));
    rows[k] = in_instance ? row - at : v_msub(row, v_splat(view->scale), at);
  }
  if (in_instance) {
    vfloat local[3] = {rows[0], rows[1], rows[2]};
    rgi_view_transform(view, local, rows);
    RGI_EACH_OF_THREE(k) local[k] = v_abs(local[k]);
    rgi_spread_to_corners(slots, rgi_transform_error(view, local), three);
    slack += v_max3(three[0], three[1], three[2]);
  }
  RGI_EACH_OF_THREE(k) {
    rgi_spread_to_corners(slots, rows[k], three);
    RGI_EACH_OF_THREE(i) corners[i][k] = three[i];
  }
  vfloat size = v_sqrt(rgi_rough_foot(corners, foot));
  vfloat distance = v_sqrt(v_rough_dot(foot, foot) + 0x1p-120f);
  RGI_EACH_OF_THREE(i) three[i] = v_rough_dot(corners[i], foot);
  slack = v_madd(distance + size, v_splat(RGI_RELATIVE_SLACK), slack);
  vfloat support = v_min3(three[0], three[1], three[2]) / distance;
  vmask used = m_first(cluster->triangle_count);
  *lower = v_select(used, v_max(support - slack, v_splat(0)), v_splat(INFINITY));
  *upper = v_select(used, distance + slack, v_splat(INFINITY));
}
