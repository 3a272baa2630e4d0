#include "generated_scenes.h"

#include "options.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- Shapes */

/* Adds a mesh in a colour of its own. It is not placed yet. */
static rg_status add_coloured_mesh(rg_scene *scene, rg_scene_mesh mesh, const float colour[3]) {
  rg_material material = rg_default_material();
  memcpy(material.base_color, colour, sizeof material.base_color);
  mesh.material = (uint32_t)scene->material_count;
  TRY(rg_scene_add_material(scene, &material));
  return rg_scene_add_mesh(scene, &mesh);
}

static rg_status place_last_mesh(rg_scene *scene, const double *transform) {
  return rg_scene_add_instance(scene, (uint32_t)scene->mesh_count - 1, transform);
}

/* A circle whose centre lies in the plane z = 0. */
typedef struct {
  double x, y, radius;
} ring;

/* A skin over a row of rings. */
typedef struct {
  const ring *controls;
  size_t control_count;
  unsigned
      smoothing; /* rings for each control ring on a spline; 0: the control rings as they are */
  unsigned sides;
  bool tube; /* rings turn with the path of their centres; else they lie flat, as on a lathe */
} swept_shape;

/* The quadratic B-spline that starts and ends on the outer control rings. */
static ring ring_at(const swept_shape *shape, double position) {
  if (!shape->smoothing) return shape->controls[(size_t)position];
  double along = position / shape->smoothing, span = floor(along), f = along - span;
  const double weights[3] = {(1 - f) * (1 - f) / 2, 0.5 + f * (1 - f), f * f / 2};
  ring sum = {0};
  for (int i = 0; i < 3; i++) {
    size_t index = (size_t)fmin(fmax(span + i - 1, 0), (double)shape->control_count - 1);
    sum.x += weights[i] * shape->controls[index].x;
    sum.y += weights[i] * shape->controls[index].y;
    sum.radius += weights[i] * shape->controls[index].radius;
  }
  return sum;
}

static void write_ring(const swept_shape *shape, size_t row, double *vertices) {
  ring at = ring_at(shape, (double)row);
  double tilt = 0;
  if (shape->tube) {
    ring before = ring_at(shape, (double)row - 0.5), after = ring_at(shape, (double)row + 0.5);
    tilt = atan2(before.x - after.x, after.y - before.y);
  }
  for (unsigned side = 0; side < shape->sides; side++) {
    double angle = 2 * M_PI * side / shape->sides, across = at.radius * cos(angle);
    *vertices++ = at.x + across * cos(tilt);
    *vertices++ = at.y + across * sin(tilt);
    *vertices++ = at.radius * sin(angle);
  }
}

/* Joins a ring to the next. A ring of radius 0 is a pole, where half of the triangles vanish. */
static void join_rings(const swept_shape *shape, size_t row, rg_scene_mesh *mesh) {
  uint32_t sides = shape->sides, first = (uint32_t)row * sides;
  for (uint32_t side = 0; side < sides; side++) {
    uint32_t here = first + side, next = first + (side + 1) % sides;
    const uint32_t halves[2][3] = {{here, here + sides, next}, {next, here + sides, next + sides}};
    for (size_t half = 0; half < 2; half++)
      if (ring_at(shape, (double)(row + half)).radius > 0)
        memcpy(mesh->indices + 3 * mesh->triangle_count++, halves[half], sizeof halves[half]);
  }
}

static rg_status add_swept_mesh(rg_scene *scene, swept_shape shape, const float colour[3]) {
  size_t rows = shape.smoothing ? shape.control_count * shape.smoothing + 1 : shape.control_count;
  rg_scene_mesh mesh = {.vertex_count = rows * shape.sides};
  mesh.vertices = malloc(mesh.vertex_count * 3 * sizeof *mesh.vertices);
  mesh.indices = malloc(mesh.vertex_count * 6 * sizeof *mesh.indices);
  bool allocated = mesh.vertices && mesh.indices;
  for (size_t row = 0; allocated && row < rows; row++) {
    write_ring(&shape, row, mesh.vertices + 3 * row * shape.sides);
    if (row + 1 < rows) join_rings(&shape, row, &mesh);
  }
  rg_status status = allocated ? add_coloured_mesh(scene, mesh, colour) : out_of_memory();
  free(mesh.vertices);
  free(mesh.indices);
  return status;
}

/* From -0.5 to 0.5 on each axis. */
static rg_status add_cube_mesh(rg_scene *scene, const float colour[3]) {
  uint32_t indices[] = {0, 4, 6, 0, 6, 2, 1, 3, 7, 1, 7, 5, 0, 1, 5, 0, 5, 4,
                        2, 6, 7, 2, 7, 3, 0, 2, 3, 0, 3, 1, 4, 5, 7, 4, 7, 6};
  double vertices[24];
  for (int i = 0; i < 24; i++) vertices[i] = (i / 3 >> i % 3 & 1) - 0.5;
  rg_scene_mesh cube = {
      .vertex_count = 8, .triangle_count = 12, .vertices = vertices, .indices = indices};
  return add_coloured_mesh(scene, cube, colour);
}

static rg_status add_camera(rg_scene *scene, const double eye[3], const double target[3]) {
  rg_scene_camera camera = {.up = {0, 1, 0}, .vertical_fov = 40};
  double distance = hypot(hypot(target[0] - eye[0], target[1] - eye[1]), target[2] - eye[2]);
  for (int axis = 0; axis < 3; axis++) {
    camera.position[axis] = eye[axis];
    camera.forward[axis] = (target[axis] - eye[axis]) / distance;
  }
  return rg_scene_add_camera(scene, &camera);
}

/* ---- Scenes */

rg_status add_even_scene(rg_scene *scene) {
  enum { SIDE = 16 };
  static const ring ball[] = {{0, -0.3, 0}, {0, -0.15, 0.26}, {0, 0.15, 0.26}, {0, 0.3, 0}};
  TRY(add_swept_mesh(scene, (swept_shape){ball, COUNT_OF(ball), .sides = 6},
                     (float[]){0.75f, 0.55f, 0.25f}));
  unsigned short random_state[3] = {1, 2, 3};
  for (int i = 0; i < SIDE * SIDE * SIDE; i++) {
    const int cell[3] = {i % SIDE, i / SIDE % SIDE, i / SIDE / SIDE};
    double transform[3][4] = {{0}};
    for (int axis = 0; axis < 3; axis++) {
      transform[axis][axis] = 1;
      transform[axis][3] = cell[axis] - SIDE / 2.0 + 0.3 + 0.4 * erand48(random_state);
    }
    TRY(place_last_mesh(scene, transform[0]));
  }
  return add_camera(scene, (double[]){15, 12, 28}, (double[]){0, -1.5, 0});
}

static rg_status add_teapot(rg_scene *scene) {
  static const ring body[] = {{0, 0, 0},       {0, 0, 0.6},     {0, 0.02, 0.72}, {0, 0.3, 1.05},
                              {0, 0.8, 0.98},  {0, 1.18, 0.62}, {0, 1.26, 0.62}, {0, 1.2, 0.54},
                              {0, 1.36, 0.4},  {0, 1.38, 0.04}, {0, 1.5, 0.08},  {0, 1.58, 0.19},
                              {0, 1.66, 0.12}, {0, 1.66, 0}};
  static const ring spout[] = {
      {0.7, 0.42, 0.3}, {1.3, 0.48, 0.21}, {1.38, 1.05, 0.11}, {1.7, 1.28, 0.08}};
  static const ring handle[] = {{-0.6, 0.98, 0.08},
                                {-1.3, 1.15, 0.08},
                                {-1.72, 0.92, 0.08},
                                {-1.5, 0.42, 0.08},
                                {-0.8, 0.28, 0.08}};
  const swept_shape parts[] = {
      {body, COUNT_OF(body), .smoothing = 16, .sides = 160},
      {spout, COUNT_OF(spout), .smoothing = 32, .sides = 56, .tube = true},
      {handle, COUNT_OF(handle), .smoothing = 32, .sides = 40, .tube = true}};
  for (size_t i = 0; i < COUNT_OF(parts); i++) {
    TRY(add_swept_mesh(scene, parts[i], (float[]){0.8f, 0.25f, 0.15f}));
    TRY(place_last_mesh(scene, NULL));
  }
  return RG_OK;
}

rg_status add_stadium_scene(rg_scene *scene) {
  enum { TIERS = 8, RINGS = 2 * TIERS + 2 };
  /* From the top row inwards, so that the faces look up. */
  const double centre = -40; /* where the slices of the pitch meet, away from the teapot */
  ring bowl[RINGS] = {[RINGS - 1].x = centre};
  for (int i = 0; i + 1 < RINGS; i++) {
    int rises = TIERS - (i + 1) / 2, treads = TIERS - i / 2;
    bowl[i] = (ring){centre, 4.0 * treads, 200 + 10.0 * rises};
  }
  TRY(add_swept_mesh(scene, (swept_shape){bowl, RINGS, .sides = 48}, (float[]){0.5f, 0.55f, 0.5f}));
  TRY(place_last_mesh(scene, NULL));
  TRY(add_teapot(scene));
  return add_camera(scene, (double[]){1.2, 1.8, 5}, (double[]){0, 0.9, 0});
}

/* Places the cube with this centre and size in the building, which is turned about two axes. */
static rg_status place_member(rg_scene *scene, const double centre[3], const double size[3]) {
  const double yaw = 0.65, roll = 0.45;
  const double turn[3][3] = {{cos(roll) * cos(yaw), -sin(roll), cos(roll) * sin(yaw)},
                             {sin(roll) * cos(yaw), cos(roll), sin(roll) * sin(yaw)},
                             {-sin(yaw), 0, cos(yaw)}};
  double transform[3][4] = {{0}};
  for (int row = 0; row < 3; row++)
    for (int axis = 0; axis < 3; axis++) {
      transform[row][axis] = turn[row][axis] * size[axis];
      transform[row][3] += turn[row][axis] * centre[axis];
    }
  return place_last_mesh(scene, transform[0]);
}

enum { STOREYS = 10, BAYS = 6 };
static const double storey_height = 3, building_width = 24;

/* A slab on joists, with rails along its edges. */
static rg_status place_floor(rg_scene *scene, double y) {
  enum { JOISTS = 24, RAILS = 4 };
  const double width = building_width, edge = width / 2;
  TRY(place_member(scene, (double[]){0, y, 0}, (double[]){width, 0.2, width}));
  for (int joist = 0; joist < JOISTS; joist++)
    TRY(place_member(scene, (double[]){(joist + 0.5) * width / JOISTS - edge, y - 0.3, 0},
                     (double[]){0.12, 0.36, width - 0.2}));
  for (int rail = 1; rail <= RAILS; rail++)
    for (int side = -1; side <= 1; side += 2) {
      double at = side * (edge - 0.1), height = y + 0.3 * rail;
      TRY(place_member(scene, (double[]){at, height, 0}, (double[]){0.05, 0.05, width - 0.3}));
      TRY(place_member(scene, (double[]){0, height, at}, (double[]){width - 0.3, 0.05, 0.05}));
    }
  return RG_OK;
}

rg_status add_building_scene(rg_scene *scene) {
  const double height = STOREYS * storey_height, bay = (building_width - 1) / BAYS;
  TRY(add_cube_mesh(scene, (float[]){0.7f, 0.68f, 0.62f}));
  for (int storey = 0; storey <= STOREYS; storey++)
    TRY(place_floor(scene, storey * storey_height - height / 2));
  for (int x = 0; x <= BAYS; x++)
    for (int z = 0; z <= BAYS; z++)
      TRY(place_member(scene, (double[]){(x - BAYS / 2.0) * bay, 0, (z - BAYS / 2.0) * bay},
                       (double[]){0.3, height, 0.3}));
  return add_camera(scene, (double[]){6, 6, 66}, (double[]){0, 0, 0});
}
