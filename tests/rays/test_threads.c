/* Thread counts, the host's task system, concurrent callers and fork. */
#include "rays/scenes.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static void hash_edge(void *user, const double from[3], const double to[3], unsigned depth) {
  uint64_t *hash = user;
  *hash = hash_bytes(hash_bytes(*hash + depth, from, 3 * sizeof *from), to, 3 * sizeof *to);
}

static uint64_t hash_structure(const rg_accel *accel, const rg_ray *rays, size_t count) {
  rg_statistics statistics;
  rg_cost *costs = NEW_ARRAY(rg_cost, count);
  assert_ok(rg_get_statistics(accel, &statistics));
  assert_ok(rg_trace_cost(accel, rays, costs, count, NULL));
  uint64_t hash = hash_bytes(0, costs, count * sizeof *costs);
  const size_t sizes[] = {statistics.nodes, statistics.references, statistics.depth};
  hash = hash_bytes(hash, sizes, sizeof sizes);
  assert_ok(rg_outline(accel, 2, hash_edge, &hash));
  free(costs);
  return hash;
}

/* Runs the jobs backwards on the calling thread, which a library that waits in a job cannot bear.
 */
static void run_backwards(void *user, void (*job)(void *context, unsigned index), void *context,
                          unsigned count) {
  ++*(size_t *)user;
  while (count) job(context, --count);
}

static void the_tree_does_not_depend_on_threads(void **state) {
  enum { RAYS = 200 };
  rg_build_options options = variant_options(state);
  test_random random = {1};
  test_mesh mesh = random_scene(1, options.method == RG_BVH ? 80000 : 5000, &random);
  mesh_add_soup(&mesh, 50, 0.01f, 1, &random);
  rg_mesh view = mesh_view(&mesh);
  rg_ray *rays = new_mixed_rays(RAYS, &mesh, &random);
  size_t runs = 0;
  const rg_task_system tasks = {run_backwards, &runs};
  const unsigned threads[] = {1, 3, 16};
  uint64_t first = 0;
  for (size_t i = 0; i < COUNT_OF(threads); i++) {
    rg_accel *accel;
    options.threads = threads[i];
    options.tasks = i == 2 ? &tasks : NULL;
    assert_ok(rg_build(&view, &options, &accel));
    uint64_t hash = hash_structure(accel, rays, RAYS);
    if (i == 0) first = hash;
    assert_int_equal(hash, first);
    rg_free(accel);
  }
  if (options.method == RG_BVH) assert_true(runs > 0);
  free(rays);
  mesh_free(&mesh);
}

enum { RAYS = 20011 };

typedef struct {
  test_mesh mesh;
  rg_build_options options;
  rg_accel *accel;
  rg_ray *rays;
  rg_hit *hits;
  uint32_t *counts;
} workload;

static workload start_workload(void **state) {
  test_random random = {2};
  workload work = {random_scene(1, 70, &random), .options = variant_options(state)};
  work.accel = build_variant(state, &work.mesh);
  work.rays = new_mixed_rays(RAYS, &work.mesh, &random);
  camera_rays(work.rays + 5, 100, 4, (test_camera){{3, 2, 4}, {0, 0, 0}, 0.2f, false});
  work.hits = new_hits(work.accel, work.rays, RAYS, &(rg_query_options){.threads = 1});
  work.counts = NEW_ARRAY(uint32_t, RAYS);
  assert_ok(rg_count(work.accel, work.rays, work.counts, RAYS, &(rg_query_options){.threads = 1}));
  return work;
}

static void end_workload(workload *work) {
  free(work->hits), free(work->counts), free(work->rays);
  rg_free(work->accel);
  mesh_free(&work->mesh);
}

/* It asserts nothing itself, because other threads and processes call it. */
static bool repeats_answers(const workload *work, const rg_accel *accel, size_t count,
                            rg_query_options options) {
  rg_hit *hits = NEW_ARRAY(rg_hit, count);
  uint32_t *counts = NEW_ARRAY(uint32_t, count);
  bool *occluded = NEW_ARRAY(bool, count);
  bool same = rg_intersect(accel, work->rays, hits, count, &options) == RG_OK &&
              rg_count(accel, work->rays, counts, count, &options) == RG_OK &&
              rg_occluded(accel, work->rays, occluded, count, &options) == RG_OK &&
              same_hits(hits, work->hits, count) &&
              memcmp(counts, work->counts, count * sizeof *counts) == 0;
  for (size_t i = 0; i < count; i++) same &= occluded[i] == (hits[i].primitive != RG_MISS);
  free(hits), free(counts), free(occluded);
  return same;
}

static void answers_do_not_depend_on_threads(void **state) {
  workload work = start_workload(state);
  size_t runs = 0;
  const rg_task_system tasks = {run_backwards, &runs};
  assert_true(repeats_answers(&work, work.accel, RAYS, (rg_query_options){.threads = 3}));
  /* A small batch stays on the calling thread. */
  assert_true(
      repeats_answers(&work, work.accel, 8, (rg_query_options){.threads = 7, .tasks = &tasks}));
  assert_int_equal(runs, 0);
  assert_true(
      repeats_answers(&work, work.accel, RAYS, (rg_query_options){.threads = 7, .tasks = &tasks}));
  assert_true(runs > 0);
  end_workload(&work);
}

/* Returns its argument if all went well. */
static void *build_and_query(void *context) {
  workload *work = context;
  rg_mesh view = mesh_view(&work->mesh);
  rg_accel *own = NULL, *top = NULL;
  /* Instancing the shared structure touches its reference count. */
  rg_instance instance = {work->accel, {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}, 0};
  bool good = rg_build(&view, &work->options, &own) == RG_OK &&
              rg_build_instances(&instance, 1, NULL, &top) == RG_OK &&
              repeats_answers(work, own, 500, (rg_query_options){0}) &&
              repeats_answers(work, work->accel, 2000, (rg_query_options){0});
  rg_free(top), rg_free(own);
  return good ? work : NULL;
}

static void many_threads_share_a_structure(void **state) {
  workload work = start_workload(state);
  pthread_t threads[4];
  void *results[COUNT_OF(threads)];
  for (size_t i = 0; i < COUNT_OF(threads); i++)
    assert_int_equal(pthread_create(threads + i, NULL, build_and_query, &work), 0);
  for (size_t i = 0; i < COUNT_OF(threads); i++) pthread_join(threads[i], results + i);
  for (size_t i = 0; i < COUNT_OF(threads); i++) assert_non_null(results[i]);
  end_workload(&work);
}

static void forked_children_build_and_query(void **state) {
  const rg_query_options threaded = {.threads = 2};
  workload work = start_workload(state);
  assert_true(repeats_answers(&work, work.accel, RAYS, threaded));
  for (int child = 0; child < 2; child++)
    if (fork() == 0) {
      alarm(300);
      _exit(build_and_query(&work) && repeats_answers(&work, work.accel, RAYS, threaded) ? 0 : 1);
    }
  for (int child = 0; child < 2; child++) {
    int status;
    assert_true(wait(&status) > 0);
    assert_int_equal(status, 0);
  }
  end_workload(&work);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_tree_does_not_depend_on_threads),
      cmocka_unit_test(answers_do_not_depend_on_threads),
      cmocka_unit_test(many_threads_share_a_structure),
  };
  const struct CMUnitTest fork_tests[] = {cmocka_unit_test(forked_children_build_and_query)};
  return run_for_each(ALL_METHODS, tests) +
         run_for_each(METHOD(RG_BVH) | METHOD(RG_KDTREE), fork_tests);
}
