/* Finds the planes of a tiny mesh, and the pairs of triangles that share one. */
#include "accel/wide/faces.h"

#include "base/vector.h"

#define ROUNDING 0x1p-24

typedef struct {
  float corners[3][3];
  uint32_t place;
} triangle;

static vec3 relative(const rgi_face *face, const float point[3]) {
  double xyz[3];
  for (unsigned k = 0; k < 3; k++)
    xyz[k] = (double)point[(face->first_axis + k) % 3] - face->anchor[k];
  return vec_of(xyz);
}

static double height_of(const rgi_face *face, vec3 point) {
  return fabs(point.z + face->slope[0] * point.x + face->slope[1] * point.y);
}

static double swept_area(vec3 a, vec3 b, vec3 c) {
  return vec_cross(vec_sub(b, a), vec_sub(c, a)).z;
}

/* The edge opposite `corner`. It is set by all three corners, so it is safe for a sliver too. */
static void set_edge(float edge[3], const vec3 corners[3], unsigned corner) {
  vec3 along = vec_sub(corners[(corner + 2) % 3], corners[(corner + 1) % 3]);
  double length = copysign(fmax(fabs(along.x) + fabs(along.y), DBL_MIN),
                           swept_area(corners[0], corners[1], corners[2]));
  edge[0] = (float)(-along.y / length), edge[1] = (float)(along.x / length);
  double least = INFINITY;
  for (unsigned i = 0; i < 3; i++)
    least = fmin(least, edge[0] * corners[i].x + edge[1] * corners[i].y);
  edge[2] = (float)-least;
}

static rgi_face plane_of(const triangle *first) {
  vec3 corner = vec_of_floats(first->corners[0]);
  double normal[3];
  vec_store(normal, vec_cross(vec_sub(vec_of_floats(first->corners[1]), corner),
                              vec_sub(vec_of_floats(first->corners[2]), corner)));
  unsigned z = fabs(normal[1]) > fabs(normal[0]);
  if (fabs(normal[2]) > fabs(normal[z])) z = 2;
  rgi_face face = {.first_axis = (uint16_t)((z + 1) % 3), .places = {first->place}};
  for (unsigned k = 0; k < 3; k++) face.anchor[k] = first->corners[0][(z + 1 + k) % 3];
  for (unsigned k = 0; k < 2 && normal[z] != 0; k++)
    face.slope[k] = (float)(normal[(z + 1 + k) % 3] / normal[z]);
  return face;
}

/* With u = 2^-24 and n = 1 + |slope[0]| + |slope[1]|, a ray's height over the plane is wrong by
 * 4u times the sloping part of the face's extent, and by (7n - 4) u |t|. Its rate of descent is
 * wrong by 4nu, and forming and comparing t adds 5nu. The filter needs a fifteenth more. */
static void set_bounds(rgi_face *face, const vec3 *points, size_t count) {
  vec3 extent = {0};
  double height = 0, slope_x = fabsf(face->slope[0]), slope_y = fabsf(face->slope[1]);
  for (size_t i = 0; i < count; i++) {
    extent = vec_max(extent, vec_abs(points[i]));
    height = fmax(height, height_of(face, points[i]));
  }
  double size = vec_largest(extent), rounding = 4 * (slope_x * extent.x + slope_y * extent.y);
  face->thickness = (float)(1.1 * (height + ROUNDING * (rounding + size / 8)) + 0x1p-100);
  face->drift = (float)(ROUNDING * (14 + 18 * (slope_x + slope_y)));
  face->pad = (float)(32 * ROUNDING * size);
}

static bool same_point(const float a[3], const float b[3]) {
  return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

/* The corner of `own` that is left if it shares exactly two with `other`, or else 3. */
static unsigned lone_corner(const triangle *own, const triangle *other) {
  unsigned lone = 0;
  for (unsigned i = 0; i < 3; i++) {
    bool shared = false;
    for (unsigned k = 0; k < 3; k++) shared |= same_point(own->corners[i], other->corners[k]);
    lone |= (unsigned)!shared << i;
  }
  return __builtin_popcount(lone) == 1 ? (unsigned)__builtin_ctz(lone) : 3;
}

/* Adds the second triangle if it lies across an edge of the first, and in its plane but for the
 * rounding of its corners. The face's own are the first three `points`. */
static bool join(rgi_face *face, const triangle *first, const triangle *second, vec3 points[4]) {
  unsigned own = lone_corner(first, second), other = lone_corner(second, first);
  if (own == 3 || other == 3) return false;
  const float *apex = second->corners[other];
  const vec3 beyond[3] = {points[3] = relative(face, apex), points[(own + 1) % 3],
                          points[(own + 2) % 3]};
  double size = 0;
  for (unsigned i = 1; i < 4; i++) size = fmax(size, vec_largest(vec_abs(points[i])));
  double here = swept_area(points[own], beyond[1], beyond[2]),
         there = swept_area(beyond[0], beyond[1], beyond[2]);
  if (here * there >= 0 || fmin(fabs(here), fabs(there)) < ROUNDING * size * size ||
      height_of(face, beyond[0]) > 4 * ROUNDING * vec_largest(vec_abs(vec_of_floats(apex))))
    return false;
  for (unsigned k = 0; k < 3; k++) set_edge(face->edges[k], points, (own + k) % 3);
  for (unsigned k = 1; k < 3; k++) set_edge(face->edges[2 + k], beyond, k);
  face->places[1] = second->place;
  return true;
}

/* Takes the last of the triangles, and a partner if it has one. */
static rgi_face take_face(triangle *triangles, size_t *count) {
  const triangle first = triangles[--*count];
  rgi_face face = plane_of(&first);
  vec3 points[4];
  for (unsigned i = 0; i < 3; i++) points[i] = relative(&face, first.corners[i]);
  for (unsigned k = 0; k < 3; k++) set_edge(face.edges[k], points, k);
  face.triangle_count = 1;
  for (size_t i = *count; i-- > 0 && face.triangle_count == 1;) {
    if (!join(&face, &first, triangles + i, points)) continue;
    triangles[i] = triangles[--*count];
    face.triangle_count = 2;
  }
  set_bounds(&face, points, 2 + (size_t)face.triangle_count);
  return face;
}

bool rgi_list_faces(const rg_accel *accel, rgi_block *block) {
  triangle triangles[RGI_MOST_TINY_TRIANGLES];
  size_t count = 0;
  uint32_t place = 0;
  for (const rgi_cluster *cluster = rgi_cluster_at(accel, accel->clusters_begin);
       cluster < rgi_cluster_at(accel, accel->clusters_end);
       cluster = rgi_next_cluster(cluster), place += 1 << RGI_LANE_BITS) {
    for (unsigned lane = 0; lane < cluster->triangle_count; lane++) {
      rgi_cluster_corners(cluster, lane, rgi_xyz, triangles[count].corners);
      triangles[count++].place = place + lane;
    }
  }
  if (rgi_allocate(accel->options.allocator, sizeof(rgi_face_list) + count * sizeof(rgi_face),
                   block) != RG_OK)
    return false;
  rgi_face_list *list = block->data;
  for (list->count = 0; count;) list->faces[list->count++] = take_face(triangles, &count);
  return true;
}
