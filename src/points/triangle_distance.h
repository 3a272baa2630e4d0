/* The function that decides every distance to a triangle. It runs in double with a fixed order of
 * operations, so all kernels agree to the bit. An edge or a vertex gives the same bits in each of
 * its triangles, so that ties are real ties. A triangle without area is just its edges. */
#pragma once

#include "points/lanes.h"

typedef struct {
  vdouble offset[3]; /* from the point to the nearest one of the triangle */
  vdouble distance2, u, v;
} rgi_foot;

RGI_INLINE void rgi_take_foot(rgi_foot *foot, vlong lanes, const rgi_foot *other) {
  RGI_EACH_OF_THREE(k) foot->offset[k] = vd_select(lanes, other->offset[k], foot->offset[k]);
  foot->distance2 = vd_select(lanes, other->distance2, foot->distance2);
  foot->u = vd_select(lanes, other->u, foot->u);
  foot->v = vd_select(lanes, other->v, foot->v);
}

/* Measured from the edge's middle, so that its direction does not matter. */
RGI_INLINE rgi_foot rgi_foot_on_edge(vdouble corners[3][3], vdouble relative[3][3], int from) {
  int to = (from + 1) % 3;
  vdouble edge[3], sum[3], zero = vd_splat(0);
  RGI_EACH_OF_THREE(k) {
    edge[k] = corners[to][k] - corners[from][k];
    sum[k] = relative[from][k] + relative[to][k];
  }
  vdouble along = -vd_dot(sum, edge) / vd_dot(edge, edge);
  vlong past_start = along > -1, past_end = along >= 1;
  rgi_foot foot;
  RGI_EACH_OF_THREE(k) {
    vdouble between = vd_select(past_start, (sum[k] + along * edge[k]) * 0.5, relative[from][k]);
    foot.offset[k] = vd_select(past_end, relative[to][k], between);
  }
  foot.distance2 = vd_dot(foot.offset, foot.offset);
  vdouble share = vd_min(vd_max(0.5 + 0.5 * along, zero), vd_splat(1));
  foot.u = from == 0 ? share : from == 1 ? 1 - share : zero;
  foot.v = from == 0 ? zero : from == 1 ? share : 1 - share;
  return foot;
}

RGI_INLINE rgi_foot rgi_foot_on_triangle(vdouble corners[3][3], vec3 point) {
  const double at[3] = {point.x, point.y, point.z};
  vdouble relative[3][3], side_u[3], side_v[3], normal[3], turned[3];
  RGI_EACH_OF_THREE(k) {
    RGI_EACH_OF_THREE(i) relative[i][k] = corners[i][k] - at[k];
    side_u[k] = corners[1][k] - corners[0][k];
    side_v[k] = corners[2][k] - corners[0][k];
  }
  rgi_foot foot = rgi_foot_on_edge(corners, relative, 0), face;
  RGI_UNROLL
  for (int from = 1; from < 3; from++) {
    rgi_foot other = rgi_foot_on_edge(corners, relative, from);
    rgi_take_foot(&foot, other.distance2 < foot.distance2, &other);
  }

  vd_cross(side_u, side_v, normal);
  vd_cross(relative[0], normal, turned);
  vdouble area2 = vd_dot(normal, normal), inverse = 1 / area2;
  vdouble height = vd_dot(normal, relative[0]) * inverse;
  RGI_EACH_OF_THREE(k) face.offset[k] = normal[k] * height;
  face.distance2 = vd_dot(face.offset, face.offset);
  face.u = vd_dot(turned, side_v) * inverse;
  face.v = -vd_dot(turned, side_u) * inverse;
  /* The normal of a triangle thinner than a float step of its length cannot be trusted. */
  vdouble size2 = vd_dot(side_u, side_u) + vd_dot(side_v, side_v);
  vlong inside =
      (face.u >= 0) & (face.v >= 0) & (face.u + face.v <= 1) & (area2 > size2 * size2 * 0x1p-50);
  rgi_take_foot(&foot, inside & (face.distance2 < foot.distance2 * (1 - 0x1p-49)), &face);
  return foot;
}
