#include "geom/polytope.h"

#include "base/vector.h"

enum { NONE = UINT8_MAX };

void rgi_polytope_of_box(rgi_box box, rgi_polytope *polytope) {
  *polytope = (rgi_polytope){.corner_count = 8, .edge_count = 12, .face_count = 6};
  for (int axis = 0; axis < 3; axis++) {
    for (int corner = 0; corner < 8; corner++)
      polytope->corners[corner][axis] = corner >> axis & 1 ? box.hi[axis] : box.lo[axis];
    for (int upper = 0; upper < 2; upper++) {
      rgi_face *face = polytope->faces + 2 * axis + upper;
      face->plane.normal[axis] = upper ? 1 : -1;
      face->plane.offset = upper ? box.hi[axis] : -box.lo[axis];
      face->tolerance = INFINITY;
    }
    int first = (axis + 1) % 3, second = (axis + 2) % 3;
    for (int i = 0; i < 4; i++) {
      int from = (i & 1) << first | (i >> 1) << second;
      int faces[2] = {2 * first + (i & 1), 2 * second + (i >> 1)}, left = i == 1 || i == 2;
      polytope->edges[4 * axis + i] = (rgi_edge){from, from | 1 << axis, faces[left], faces[!left]};
    }
  }
}

rgi_box rgi_polytope_bounds(const rgi_polytope *polytope) {
  rgi_box box = rgi_empty_box();
  for (unsigned i = 0; i < polytope->corner_count; i++) {
    const double *corner = polytope->corners[i];
    box = rgi_box_with_point(box, (quad){(float)corner[0], (float)corner[1], (float)corner[2], 0});
  }
  return box;
}

/* Where a face's boundary goes above the cutting plane, and where it comes back. */
typedef struct {
  uint8_t leaves, returns;
} face_cut;

/* Keeps what is left of each edge, and marks the faces that keep any. */
static bool cut_edges(const rgi_polytope *polytope, const double *heights, const uint8_t *renamed,
                      face_cut *cuts, uint32_t *kept_faces, rgi_polytope *part) {
  for (unsigned i = 0; i < polytope->edge_count; i++) {
    rgi_edge edge = polytope->edges[i];
    if (renamed[edge.from] == NONE) edge = (rgi_edge){edge.to, edge.from, edge.right, edge.left};
    if (renamed[edge.from] == NONE) continue;
    uint8_t end = renamed[edge.to];
    if (end == NONE) {
      if (part->corner_count == RGI_MAX_CORNERS) return false;
      end = cuts[edge.left].leaves = cuts[edge.right].returns = (uint8_t)part->corner_count++;
      const double *a = polytope->corners[edge.from], *b = polytope->corners[edge.to];
      double along = heights[edge.from] / (heights[edge.from] - heights[edge.to]);
      for (int k = 0; k < 3; k++) part->corners[end][k] = a[k] + along * (b[k] - a[k]);
    }
    part->edges[part->edge_count++] = (rgi_edge){renamed[edge.from], end, edge.left, edge.right};
    *kept_faces |= 1U << edge.left | 1U << edge.right;
  }
  return true;
}

static bool cut(const rgi_polytope *polytope, rgi_face face, rgi_polytope *part) {
  double heights[RGI_MAX_CORNERS], highest = 0;
  uint8_t renamed[RGI_MAX_CORNERS], renamed_faces[RGI_MAX_FACES];
  part->corner_count = part->edge_count = part->face_count = 0;
  for (unsigned i = 0; i < polytope->corner_count; i++) {
    heights[i] = rgi_height_above(face.plane, polytope->corners[i]);
    highest = RGI_MAX(highest, heights[i]);
    renamed[i] = heights[i] < 0 ? (uint8_t)part->corner_count : NONE;
    memcpy(part->corners[part->corner_count], polytope->corners[i], sizeof *part->corners);
    part->corner_count += heights[i] < 0;
  }
  face_cut cuts[RGI_MAX_FACES];
  memset(cuts, NONE, sizeof cuts);
  uint32_t kept_faces = 0;
  if (highest == 0 || !part->corner_count ||
      !cut_edges(polytope, heights, renamed, cuts, &kept_faces, part))
    return false;

  for (unsigned i = 0; i < polytope->face_count; i++) {
    renamed_faces[i] = (uint8_t)part->face_count;
    part->faces[part->face_count] = polytope->faces[i];
    part->face_count += kept_faces >> i & 1;
    if (cuts[i].leaves == NONE || cuts[i].returns == NONE) continue;
    if (part->edge_count == RGI_MAX_EDGES) return false;
    part->edges[part->edge_count++] =
        (rgi_edge){cuts[i].leaves, cuts[i].returns, i, RGI_MAX_FACES - 1};
  }
  renamed_faces[RGI_MAX_FACES - 1] = (uint8_t)part->face_count;
  part->faces[part->face_count++] = face;
  for (rgi_edge *edge = part->edges; edge < part->edges + part->edge_count; edge++) {
    edge->left = renamed_faces[edge->left];
    edge->right = renamed_faces[edge->right];
  }
  return true;
}

bool rgi_cut_polytope(const rgi_polytope *polytope, rgi_face face, rgi_polytope *part) {
  if (polytope->face_count < RGI_MAX_FACES) return cut(polytope, face, part);
  rgi_polytope simpler;
  rgi_polytope_of_box(rgi_polytope_bounds(polytope), &simpler);
  return cut(&simpler, face, part);
}

/* A face's area is half the sum of from x to around it, along its normal. */
double rgi_polytope_half_area(const rgi_polytope *polytope, double *last_face) {
  double all = 0, last = 0;
  vec3 base = vec_of(polytope->corners[0]);
  for (const rgi_edge *edge = polytope->edges; edge < polytope->edges + polytope->edge_count;
       edge++) {
    vec3 cross = vec_cross(vec_sub(vec_of(polytope->corners[edge->from]), base),
                           vec_sub(vec_of(polytope->corners[edge->to]), base));
    double left = vec_dot(cross, vec_of_floats(polytope->faces[edge->left].plane.normal));
    double right = -vec_dot(cross, vec_of_floats(polytope->faces[edge->right].plane.normal));
    all += left + right;
    /* A cut's new face is on the right of all its edges. */
    last += right * (edge->right == polytope->face_count - 1);
  }
  if (last_face) *last_face = last / 4;
  return all / 4;
}
