#include "support/scenes.h"

#include "support/allocator.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A closed, folded surface of even triangles, like a scanned statue. */
static void add_statue(test_mesh *mesh, size_t triangles) {
  test_mesh ball = {0};
  mesh_add_sphere(&ball, (unsigned)fmax(1, round(sqrt((double)triangles / 8))), 0, NULL);
  for (float *v = ball.vertices; v < ball.vertices + 3 * ball.vertex_count; v += 3) {
    float radius = 0.7f;
    for (int octave = 0; octave < 4; octave++) {
      float frequency = 3.7f * powf(2.3f, (float)octave);
      radius += 1.1f / frequency * sinf(frequency * v[0] + 1) * sinf(frequency * v[1] + 2) *
                sinf(frequency * v[2] + 3);
    }
    for (int axis = 0; axis < 3; axis++) v[axis] *= radius;
  }
  mesh_add_mesh(mesh, &ball, NULL);
  mesh_free(&ball);
}

static void random_placement(test_random *random, double scale, rg_box region,
                             double transform[3][4]) {
  float position[3];
  random_rotation(random, scale, transform);
  random_in_box(random, region, 0, position);
  for (int axis = 0; axis < 3; axis++) transform[axis][3] = position[axis];
}

static void make_scan(bench_scene *scene, size_t triangles) { add_statue(&scene->mesh, triangles); }

/* Huge walls, long beams, and dense ornaments of many sizes. */
static void make_room(bench_scene *scene, size_t triangles) {
  enum { ORNAMENTS = 60, BEAMS = 12 };
  test_random random = {1};
  test_mesh *mesh = &scene->mesh, statue = {0}, ring = {0};
  mesh_add_box(mesh, (rg_box){{-6, 0, -4}, {6, 3, 4}});
  for (int beam = 0; beam < BEAMS; beam++) {
    float x = (float)beam - 5.5f;
    mesh_add_box(mesh, (rg_box){{x, 2.8f, -4}, {x + 0.1f, 3, 4}});
    mesh_add_box(mesh, (rg_box){{x, 0.7f, x / 2 - 0.5f}, {x + 0.7f, 0.75f, x / 2 + 0.5f}});
  }
  add_statue(&statue, triangles / ORNAMENTS);
  mesh_add_torus(&ring, (unsigned)ceil(sqrt((double)triangles / ORNAMENTS / 64)));
  for (int i = 0; i < ORNAMENTS; i++) {
    double transform[3][4];
    random_placement(&random, ldexp(0.7, -(i % 5)), (rg_box){{-5, 0.2f, -3.5f}, {4, 2, 3.5f}},
                     transform);
    mesh_add_mesh(mesh, i % 2 ? &statue : &ring, *transform);
  }
  mesh_free(&statue);
  mesh_free(&ring);
  scene->camera = (test_camera){{5.7f, 1.6f, 3.2f}, {0, 1.1f, 0}, 0.6f, false};
}

/* Unconnected leaves in overlapping crowns. */
static void make_forest(bench_scene *scene, size_t triangles) {
  enum { TREES = 100 };
  test_random random = {2};
  test_mesh crown = {0};
  float leaf = 1.2f / sqrtf(1 + (float)triangles / TREES);
  mesh_add_soup(&crown, triangles / TREES, leaf, 2 * leaf, &random);
  mesh_add_box(&scene->mesh, (rg_box){{-13, -0.1f, -13}, {13, 0, 13}});
  for (int tree = 0; tree < TREES; tree++) {
    double transform[3][4];
    random_placement(&random, 1.1, (rg_box){{-11, 2.5f, -11}, {11, 5, 11}}, transform);
    mesh_add_mesh(&scene->mesh, &crown, *transform);
    float x = (float)transform[0][3], z = (float)transform[2][3];
    mesh_add_box(&scene->mesh, (rg_box){{x, 0, z}, {x + 0.2f, (float)transform[1][3], z + 0.2f}});
  }
  mesh_free(&crown);
  scene->camera = (test_camera){{3, 9, 19}, {0, 2, 0}, 0.4f, false};
}

static float hills(unsigned x, unsigned y) {
  float height = 0;
  for (int octave = 0; octave < 5; octave++) {
    float length = 60 * powf(0.43f, (float)octave);
    height += 0.4f * length * sinf((float)x / length + (float)octave) * cosf((float)y / length);
  }
  return height;
}

static void make_terrain(bench_scene *scene, size_t triangles) {
  float cells = ceilf(sqrtf((float)triangles / 2));
  mesh_add_height_field(&scene->mesh, (unsigned)cells, hills);
  mesh_transform(&scene->mesh, (const double[12]){1, 0, 0, 0, 0, 0, 1, 0, 0, -1, 0, 0});
  scene->camera = (test_camera){{0, 50 + cells / 5, 0}, {cells / 3, 0, -cells / 3}, 0.45f, false};
}

static void make_cube(bench_scene *scene, size_t triangles) {
  (void)triangles;
  mesh_add_box(&scene->mesh, (rg_box){{-1, -1, -1}, {1, 1, 1}});
}

static void make_instanced(bench_scene *scene, size_t count) {
  test_random random = {3};
  float reach = 1.5f * cbrtf((float)count);
  add_statue(&scene->mesh, 10000);
  scene->instances = NEW_ARRAY(rg_instance, count);
  scene->instance_count = count;
  for (size_t i = 0; i < count; i++)
    random_placement(&random, random_between(&random, 0.5f, 1.5f),
                     (rg_box){{-2 * reach, 0, -2 * reach}, {2 * reach, reach / 2, 2 * reach}},
                     scene->instances[i].transform);
}

bool generate_scene(bench_scene *scene, const char *name) {
  static const struct {
    const char *name;
    void (*make)(bench_scene *scene, size_t size);
    double size;
  } makers[] = {{"scan", make_scan, 5e5},     {"room", make_room, 3e5},
                {"forest", make_forest, 3e5}, {"terrain", make_terrain, 5e5},
                {"cube", make_cube, 12},      {"instanced", make_instanced, 1e4}};
  size_t length = strcspn(name, ":");
  for (size_t i = 0; i < sizeof makers / sizeof *makers; i++) {
    if (strlen(makers[i].name) != length || strncmp(name, makers[i].name, length) != 0) continue;
    double size = name[length] ? strtod(name + length + 1, NULL) : makers[i].size;
    if (!(size >= 1 && size <= (double)RG_MAX_PRIMITIVES)) return false;
    *scene = (bench_scene){0};
    makers[i].make(scene, (size_t)size);
    scene->subject_triangles = scene->mesh.triangle_count;
    if (scene->camera.spread == 0) frame_scene(scene);
    return true;
  }
  return false;
}

void free_scene(bench_scene *scene) {
  mesh_free(&scene->mesh);
  free(scene->instances);
}

void scene_corner(const bench_scene *scene, size_t instance, size_t triangle, size_t corner,
                  float point[3]) {
  const float *local = mesh_corner(&scene->mesh, triangle, corner);
  if (scene->instances)
    transform_point(*scene->instances[instance].transform, local, point);
  else
    memcpy(point, local, 3 * sizeof *point);
}

static rg_box subject_bounds(const bench_scene *scene) {
  rg_box box = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
  size_t count = scene->instances ? scene->instance_count : 3 * scene->subject_triangles;
  for (size_t i = 0; i < count; i++) {
    float point[3];
    if (scene->instances)
      scene_corner(scene, i, 0, 0, point);
    else
      scene_corner(scene, 0, i / 3, i % 3, point);
    for (int axis = 0; axis < 3; axis++) {
      box.lo[axis] = fminf(box.lo[axis], point[axis] - (scene->instances ? 1.0f : 0));
      box.hi[axis] = fmaxf(box.hi[axis], point[axis] + (scene->instances ? 1.0f : 0));
    }
  }
  return box;
}

static float diagonal(rg_box box) {
  return hypotf(hypotf(box.hi[0] - box.lo[0], box.hi[1] - box.lo[1]), box.hi[2] - box.lo[2]);
}

float scene_size(const bench_scene *scene) { return diagonal(subject_bounds(scene)); }

void frame_scene(bench_scene *scene) {
  const float away[3] = {0.35f, 0.3f, 0.65f};
  rg_box box = subject_bounds(scene);
  scene->camera = (test_camera){.spread = 0.36f};
  for (int axis = 0; axis < 3; axis++) {
    scene->camera.target[axis] = (box.lo[axis] + box.hi[axis]) / 2;
    scene->camera.eye[axis] = scene->camera.target[axis] + away[axis] * diagonal(box);
  }
}

static void transform_scene(bench_scene *scene, const double *transform) {
  mesh_transform(&scene->mesh, transform);
  transform_point(transform, scene->camera.eye, scene->camera.eye);
  transform_point(transform, scene->camera.target, scene->camera.target);
}

void rotate_scene(bench_scene *scene) {
  /* A turn about (1, 1, 1) that leaves no wall near an axis plane. */
  const double a = 2.0 / 3, b = -1.0 / 3;
  transform_scene(scene, (const double[12]){a, b, a, 0, a, a, b, 0, b, a, a, 0});
}

void add_huge_ground(bench_scene *scene) {
  rg_box box = subject_bounds(scene);
  float half = 5000 * diagonal(box), y = box.lo[1] - 1e-2f * diagonal(box);
  float x = box.lo[0], z = box.lo[2];
  uint32_t first = (uint32_t)scene->mesh.vertex_count;
  for (int corner = 0; corner < 4; corner++)
    mesh_add_vertex(&scene->mesh, x + (corner & 1 ? half : -half), y,
                    z + (corner & 2 ? half : -half));
  mesh_add_face(&scene->mesh, first, first + 2, first + 1);
  mesh_add_face(&scene->mesh, first + 1, first + 2, first + 3);
}

void move_far_away(bench_scene *scene) {
  double far = 300.0 * scene_size(scene);
  transform_scene(scene, (const double[12]){1, 0, 0, far, 0, 1, 0, far / 3, 0, 0, 1, -far});
}

void shuffle_scene(bench_scene *scene) { mesh_shuffle(&scene->mesh, &(test_random){4}); }

void unshare_scene(bench_scene *scene) { mesh_unshare(&scene->mesh); }
