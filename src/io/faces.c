/* Polygons to triangles: a fan where that is right, else by clipping ears (Meisters 1975). */
#include "io/faces.h"

typedef struct {
  uint32_t first_triangle, corner_count;
} polygon;

typedef struct {
  double x, y; /* in the polygon's plane, where it runs anticlockwise */
  uint32_t vertex, previous, next;
  bool ear, clipped;
} corner;

typedef struct {
  double x;
  uint32_t corner;
} obstacle;

typedef struct {
  corner *corners;
  obstacle *obstacles; /* the corners that can lie in an ear, by rising x */
  size_t obstacle_count;
} outline;

rg_status rgi_faces_note_polygon(rgi_faces *faces, size_t corner_count) {
  if (corner_count - 2 > RG_MAX_PRIMITIVES - faces->triangles.count)
    return rgi_too_many_triangles();
  polygon *added = rgi_array_add(&faces->polygons, 1, sizeof *added);
  if (!added) return RG_ERROR_MEMORY;
  *added = (polygon){(uint32_t)faces->triangles.count, (uint32_t)corner_count};
  return RG_OK;
}

/* A fan covers its polygon exactly when all its triangles face the polygon's way. */
static bool fan_folds(const double *vertices, const uint32_t *fan, size_t count, double normal[3]) {
  vec3 sum = {0};
  for (size_t i = 0; i < count; i++) sum = vec_add(sum, rgi_doubled_area(vertices, fan + 3 * i));
  vec_store(normal, sum);
  for (size_t i = 0; i < count; i++)
    if (vec_dot(rgi_doubled_area(vertices, fan + 3 * i), sum) < 0)
      return isfinite(vec_dot(sum, sum));
  return false;
}

static double turn(const corner *a, const corner *b, const corner *c) {
  return (b->x - a->x) * (c->y - a->y) - (b->y - a->y) * (c->x - a->x);
}

static bool coincide(const corner *a, const corner *b) { return a->x == b->x && a->y == b->y; }

static bool is_ear(const outline *shape, const corner *tip) {
  const corner *before = &shape->corners[tip->previous], *after = &shape->corners[tip->next];
  if (coincide(before, tip) || coincide(tip, after) || coincide(before, after)) return true;
  if (turn(before, tip, after) <= 0) return false;
  double left = fmin(tip->x, fmin(before->x, after->x));
  double right = fmax(tip->x, fmax(before->x, after->x));
  size_t first = 0;
  for (size_t count = shape->obstacle_count; count > 1; count -= count / 2)
    if (shape->obstacles[first + count / 2].x < left) first += count / 2;
  for (size_t i = first; i < shape->obstacle_count && shape->obstacles[i].x <= right; i++) {
    const corner *other = &shape->corners[shape->obstacles[i].corner];
    /* A hole is joined to the rim by a cut, whose ends come twice. */
    if (!other->clipped && turn(after, before, other) >= 0 && turn(before, tip, other) >= 0 &&
        turn(tip, after, other) >= 0 && !coincide(other, before) && !coincide(other, tip) &&
        !coincide(other, after))
      return false;
  }
  return true;
}

static int compare_obstacles(const void *first, const void *second) {
  const obstacle *a = first, *b = second;
  return (a->x > b->x) - (a->x < b->x);
}

static void project(outline *shape, const double *vertices, const uint32_t *fan, uint32_t count,
                    const double normal[3]) {
  size_t across = 0;
  for (size_t axis = 1; axis < 3; axis++)
    if (fabs(normal[axis]) > fabs(normal[across])) across = axis;
  for (uint32_t i = 0; i < count; i++) {
    uint32_t vertex = i < 2 ? fan[i] : fan[3 * (i - 2) + 2];
    const double *point = vertices + 3 * (size_t)vertex;
    shape->corners[i] =
        (corner){point[(across + 1) % 3], point[(across + 2) % 3] * copysign(1, normal[across]),
                 vertex, (i + count - 1) % count, .next = (i + 1) % count};
  }
  for (uint32_t i = 0; i < count; i++) {
    const corner *tip = &shape->corners[i];
    if (turn(&shape->corners[tip->previous], tip, &shape->corners[tip->next]) <= 0)
      shape->obstacles[shape->obstacle_count++] = (obstacle){tip->x, i};
  }
  qsort(shape->obstacles, shape->obstacle_count, sizeof(obstacle), compare_obstacles);
}

static void clip_ears(const outline *shape, uint32_t count, uint32_t *triangles) {
  corner *corners = shape->corners, *tip = corners;
  /* Clipping changes only the neighbours, unless the outline touches itself: then a new look at all
   * corners helps. One that crosses itself has no ears, and any corner will do. */
  unsigned looks_left = 16;
  for (uint32_t left = count, passed = count; left > 2;) {
    if (passed >= left && looks_left) {
      for (uint32_t i = 0; i < count; i++)
        corners[i].ear = !corners[i].clipped && is_ear(shape, &corners[i]);
      looks_left--;
      passed = 0;
    }
    if (!tip->ear && passed < left && left > 3) {
      tip = &corners[tip->next];
      passed++;
      continue;
    }
    corner *before = &corners[tip->previous], *after = &corners[tip->next];
    *triangles++ = before->vertex;
    *triangles++ = tip->vertex;
    *triangles++ = after->vertex;
    before->next = tip->next;
    after->previous = tip->previous;
    tip->clipped = true;
    before->ear = is_ear(shape, before);
    after->ear = is_ear(shape, after);
    if (tip->ear) passed = 0;
    /* Passing over a corner gives short edges, where going straight on gives a fan of slivers. */
    tip = &corners[after->next];
    left--;
  }
}

static rg_status triangulate(const double *vertices, uint32_t *fan, uint32_t corner_count) {
  double normal[3];
  if (!fan_folds(vertices, fan, corner_count - 2, normal)) return RG_OK;
  if (corner_count > RGI_MAX_CONCAVE_CORNERS)
    return rg_fail(RG_ERROR_LIMIT, "a concave polygon has %u corners, past the limit of %u",
                   corner_count, RGI_MAX_CONCAVE_CORNERS);
  outline shape = {.corners = rgi_new_zeroed(corner_count, sizeof(corner)),
                   .obstacles = rgi_new_zeroed(corner_count, sizeof(obstacle))};
  rg_status status = shape.corners && shape.obstacles ? RG_OK : RG_ERROR_MEMORY;
  if (!status) {
    project(&shape, vertices, fan, corner_count, normal);
    clip_ears(&shape, corner_count, fan);
  }
  free(shape.corners);
  free(shape.obstacles);
  return status;
}

rg_status rgi_faces_finish(rgi_faces *faces, rg_scene_mesh *mesh) {
  mesh->triangle_count = faces->triangles.count;
  mesh->indices = rgi_array_take(&faces->triangles, sizeof(uint32_t[3]));
  const polygon *polygons = faces->polygons.items;
  rg_status status = RG_OK;
  for (size_t i = 0; i < faces->polygons.count && !status; i++)
    status = triangulate(mesh->vertices, mesh->indices + 3 * (size_t)polygons[i].first_triangle,
                         polygons[i].corner_count);
  rgi_faces_free(faces);
  return status;
}

void rgi_faces_free(rgi_faces *faces) {
  free(faces->triangles.items);
  free(faces->polygons.items);
  *faces = (rgi_faces){0};
}
