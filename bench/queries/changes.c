/* Refitting and loading. Rates are in triangles. */
#include "queries.h"
#include "support/timing.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
  test_mesh mesh;
  rg_accel *accel;
  RTCScene scene;
  char path[32];
} race;

/* Vertices in one place stay together, as they do in a skinned or simulated mesh. */
static void sway(void *context) {
  test_mesh *mesh = &((race *)context)->mesh;
  rg_box box = mesh_bounds(mesh);
  float size = box.hi[1] - box.lo[1] + 1e-30f;
  for (float *vertex = mesh->vertices; vertex < mesh->vertices + 3 * mesh->vertex_count;
       vertex += 3)
    vertex[0] += 0.003f * size * sinf(9 * vertex[1] / size);
}

static void refit_ours(void *context) {
  race *job = context;
  rg_mesh view = mesh_view(&job->mesh);
  require_ok(rg_refit(job->accel, &view, &one_builder));
}

static void refit_theirs(void *context) {
  race *job = context;
  RTCGeometry geometry = rtcGetGeometry(job->scene, 0);
  rtcUpdateGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, 0);
  rtcCommitGeometry(geometry);
  rtcCommitScene(job->scene);
}

void race_refit(RTCDevice device, const test_mesh *mesh) {
  race job = {0};
  mesh_add_mesh(&job.mesh, mesh, NULL);
  rg_mesh view = mesh_view(&job.mesh);
  require_ok(rg_build(&view, &one_builder, &job.accel));
  job.scene = embree_scene(device, &view, RTC_BUILD_QUALITY_REFIT, RTC_SCENE_FLAG_DYNAMIC);
  print_comparison("refit", mesh->triangle_count,
                   compare_speed((contender){refit_ours, &job, sway},
                                 (contender){refit_theirs, &job, sway}, 2 * ROUNDS));
  rtcReleaseScene(job.scene);
  rg_free(job.accel);
  mesh_free(&job.mesh);
}

static void drop(void *context) {
  race *job = context;
  rg_free(job->accel);
}

static void build(void *context) {
  race *job = context;
  rg_mesh view = mesh_view(&job->mesh);
  require_ok(rg_build(&view, &one_builder, &job->accel));
}

static void load(void *context) {
  race *job = context;
  require_ok(rg_load_with(job->path, &one_builder, &job->accel));
}

/* The file is in the page cache. */
void race_loading(const test_mesh *mesh) {
  race job = {*mesh, .path = "/tmp/raygrove-XXXXXX"};
  int descriptor = mkstemp(job.path);
  if (descriptor < 0) require_ok(rg_fail(RG_ERROR_IO, "cannot create %s", job.path));
  build(&job);
  require_ok(rg_save(job.accel, job.path));
  print_comparison(
      "load, against rg_build", mesh->triangle_count,
      compare_speed((contender){load, &job, drop}, (contender){build, &job, drop}, 2 * ROUNDS));
  drop(&job);
  (void)close(descriptor);
  (void)unlink(job.path);
}
