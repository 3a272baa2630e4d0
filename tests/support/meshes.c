#include "support/meshes.h"

#include <math.h>
#include <stdlib.h>

rg_mesh mesh_view(const test_mesh *mesh) {
  return (rg_mesh){.vertices = mesh->vertices,
                   .vertex_count = mesh->vertex_count,
                   .indices = mesh->indices,
                   .triangle_count = mesh->triangle_count};
}

const float *mesh_corner(const test_mesh *mesh, size_t triangle, size_t corner) {
  return mesh->vertices + 3 * (size_t)mesh->indices[3 * triangle + corner];
}

rg_box mesh_bounds(const test_mesh *mesh) {
  rg_box box = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
  for (size_t i = 0; i < 3 * mesh->vertex_count; i++) {
    if (!(fabsf(mesh->vertices[i]) <= RG_MAX_COORDINATE)) continue;
    box.lo[i % 3] = fminf(box.lo[i % 3], mesh->vertices[i]);
    box.hi[i % 3] = fmaxf(box.hi[i % 3], mesh->vertices[i]);
  }
  for (int axis = 0; axis < 3; axis++)
    if (box.lo[axis] > box.hi[axis]) box.lo[axis] = -1, box.hi[axis] = 1;
  return box;
}

void mesh_free(test_mesh *mesh) {
  free(mesh->vertices);
  free(mesh->indices);
  *mesh = (test_mesh){0};
}

/* Makes room for two more rows of three words. */
static void *with_room(void *rows, size_t count, size_t *capacity) {
  if (count + 2 <= *capacity) return rows;
  *capacity = 2 * count + 16;
  void *grown = realloc(rows, *capacity * 3 * sizeof(uint32_t));
  if (!grown) abort();
  return grown;
}

uint32_t mesh_add_vertex(test_mesh *mesh, float x, float y, float z) {
  mesh->vertices = with_room(mesh->vertices, mesh->vertex_count, &mesh->vertex_capacity);
  float *vertex = mesh->vertices + 3 * mesh->vertex_count;
  vertex[0] = x, vertex[1] = y, vertex[2] = z;
  return (uint32_t)mesh->vertex_count++;
}

void mesh_add_face(test_mesh *mesh, uint32_t a, uint32_t b, uint32_t c) {
  mesh->indices = with_room(mesh->indices, mesh->triangle_count, &mesh->triangle_capacity);
  uint32_t *face = mesh->indices + 3 * mesh->triangle_count++;
  face[0] = a, face[1] = b, face[2] = c;
}

static void add_quad(test_mesh *mesh, uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
  mesh_add_face(mesh, a, b, c);
  mesh_add_face(mesh, a, c, d);
}

void mesh_add_triangle(test_mesh *mesh, const float corners[9]) {
  uint32_t first = (uint32_t)mesh->vertex_count;
  for (int i = 0; i < 9; i += 3) mesh_add_vertex(mesh, corners[i], corners[i + 1], corners[i + 2]);
  mesh_add_face(mesh, first, first + 1, first + 2);
}

void transform_point(const double *transform, const float from[3], float to[3]) {
  const double x = from[0], y = from[1], z = from[2];
  for (size_t axis = 0; axis < 3; axis++) {
    const double *row = transform + 4 * axis;
    to[axis] = (float)(row[0] * x + row[1] * y + row[2] * z + row[3]);
  }
}

static void transform_from(test_mesh *mesh, size_t first, const double *transform) {
  for (size_t i = 3 * first; i < 3 * mesh->vertex_count; i += 3)
    transform_point(transform, mesh->vertices + i, mesh->vertices + i);
}

void mesh_add_mesh(test_mesh *mesh, const test_mesh *part, const double *transform) {
  uint32_t first = (uint32_t)mesh->vertex_count;
  for (size_t i = 0; i < 3 * part->vertex_count; i += 3)
    mesh_add_vertex(mesh, part->vertices[i], part->vertices[i + 1], part->vertices[i + 2]);
  for (size_t i = 0; i < 3 * part->triangle_count; i += 3)
    mesh_add_face(mesh, first + part->indices[i], first + part->indices[i + 1],
                  first + part->indices[i + 2]);
  if (transform) transform_from(mesh, first, transform);
}

void mesh_add_box(test_mesh *mesh, rg_box box) {
  uint32_t first = (uint32_t)mesh->vertex_count;
  for (int corner = 0; corner < 8; corner++)
    mesh_add_vertex(mesh, (corner & 1 ? box.hi : box.lo)[0], (corner & 2 ? box.hi : box.lo)[1],
                    (corner & 4 ? box.hi : box.lo)[2]);
  for (int axis = 0; axis < 3; axis++) {
    uint32_t u = 1u << (axis + 1) % 3, v = 1u << (axis + 2) % 3, top = first + (1u << axis);
    add_quad(mesh, first, first + v, first + u + v, first + u);
    add_quad(mesh, top, top + u, top + u + v, top + v);
  }
}

/* Point `step` of the `4 * reach` on the square |x| + |y| = reach, anticlockwise from +x. */
static void diamond_point(unsigned reach, unsigned step, float point[2]) {
  point[0] = point[1] = 0;
  if (!reach) return;
  point[0] = (float)(reach - step % reach), point[1] = (float)(step % reach);
  for (unsigned turn = 0; turn < step / reach; turn++) {
    float x = point[0];
    point[0] = 0 - point[1], point[1] = x;
  }
}

/* Joins a ring of 4 * reach vertices to the next smaller one. */
static void join_rings(test_mesh *mesh, uint32_t outer, uint32_t inner, unsigned reach, bool flip) {
  unsigned inner_count = reach > 1 ? 4 * (reach - 1) : 1;
  for (unsigned step = 0; step < 4 * reach; step++) {
    unsigned below = step - step / reach;
    uint32_t a = outer + step, b = outer + (step + 1) % (4 * reach);
    uint32_t c = inner + below % inner_count, d = inner + (below + 1) % inner_count;
    mesh_add_face(mesh, a, flip ? c : b, flip ? b : c);
    if ((step + 1) % reach) mesh_add_face(mesh, b, flip ? c : d, flip ? d : c);
  }
}

/* A subdivided octahedron, pushed out to the sphere ring by ring. */
void mesh_add_sphere(test_mesh *mesh, unsigned detail, float roughness, test_random *random) {
  uint32_t previous = 0;
  for (unsigned level = 0; level <= 2 * detail; level++) {
    unsigned reach = level <= detail ? level : 2 * detail - level;
    uint32_t ring = (uint32_t)mesh->vertex_count;
    for (unsigned step = 0; step < (reach ? 4 * reach : 1); step++) {
      float point[2], z = (float)detail - (float)level;
      diamond_point(reach, step, point);
      float radius = roughness > 0 ? 1 + random_between(random, -roughness, roughness) : 1;
      float scale = radius / sqrtf(point[0] * point[0] + point[1] * point[1] + z * z);
      mesh_add_vertex(mesh, point[0] * scale, point[1] * scale, z * scale);
    }
    if (level > detail)
      join_rings(mesh, previous, ring, reach + 1, true);
    else if (level)
      join_rings(mesh, ring, previous, reach, false);
    previous = ring;
  }
}

static void circle_point(unsigned count, unsigned step, float point[2]) {
  diamond_point(count / 4, step, point);
  float length = sqrtf(point[0] * point[0] + point[1] * point[1]);
  point[0] /= length, point[1] /= length;
}

void mesh_add_torus(test_mesh *mesh, unsigned detail) {
  uint32_t first = (uint32_t)mesh->vertex_count, rings = 8 * detail, sides = 4 * detail;
  for (uint32_t ring = 0; ring < rings; ring++)
    for (uint32_t side = 0; side < sides; side++) {
      float around[2], across[2];
      circle_point(rings, ring, around);
      circle_point(sides, side, across);
      float radius = 1 + 0.4f * across[0];
      mesh_add_vertex(mesh, radius * around[0], radius * around[1], 0.4f * across[1]);
      uint32_t here = first + ring * sides, next = first + (ring + 1) % rings * sides;
      uint32_t above = (side + 1) % sides;
      add_quad(mesh, here + side, next + side, next + above, here + above);
    }
}

void mesh_add_height_field(test_mesh *mesh, unsigned cells,
                           float (*height)(unsigned x, unsigned y)) {
  for (unsigned y = 0; y <= cells; y++)
    for (unsigned x = 0; x <= cells; x++) {
      uint32_t here = mesh_add_vertex(mesh, (float)x, (float)y, height(x, y));
      if (x && y) add_quad(mesh, here - cells - 2, here - cells - 1, here, here - 1);
    }
}

void mesh_add_soup(test_mesh *mesh, size_t count, float smallest, float largest,
                   test_random *random) {
  size_t octaves = (size_t)ilogbf(largest / smallest) + 1;
  for (size_t triangle = 0; triangle < count; triangle++) {
    float center[3], corners[9], size = ldexpf(smallest, (int)random_below(random, octaves));
    random_point(random, 1, center);
    for (int i = 0; i < 9; i++) corners[i] = center[i % 3] + random_between(random, -size, size);
    mesh_add_triangle(mesh, corners);
  }
}

void mesh_transform(test_mesh *mesh, const double *transform) {
  transform_from(mesh, 0, transform);
}

void mesh_scale(test_mesh *mesh, double scale, double offset) {
  for (size_t i = 0; i < 3 * mesh->vertex_count; i++)
    mesh->vertices[i] = (float)(mesh->vertices[i] * scale + offset);
}

void mesh_shuffle(test_mesh *mesh, test_random *random) {
  for (size_t left = mesh->triangle_count; left > 1; left--) {
    uint32_t *last = mesh->indices + 3 * (left - 1);
    uint32_t *other = mesh->indices + 3 * (size_t)random_below(random, left);
    for (int corner = 0; corner < 3; corner++) {
      uint32_t index = last[corner];
      last[corner] = other[corner], other[corner] = index;
    }
  }
}

void mesh_unshare(test_mesh *mesh) {
  test_mesh soup = {0};
  for (size_t triangle = 0; triangle < mesh->triangle_count; triangle++) {
    float corners[9];
    for (size_t i = 0; i < 9; i++) corners[i] = mesh_corner(mesh, triangle, i / 3)[i % 3];
    mesh_add_triangle(&soup, corners);
  }
  mesh_free(mesh);
  *mesh = soup;
}
