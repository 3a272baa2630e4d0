#include "api/rays.h"

#include "api/local_rays.h"
#include "base/float_mode.h"

/* A thread takes about as long to start as a thousand rays take to trace. */
enum { LEAST_RAYS_A_JOB = 2048, RAYS_A_CONVERSION = 1024 };

typedef struct {
  const rg_accel *accel;
  const rgi_batch *whole;
  const rg_ray_f64 *precise;
  size_t rays_a_job;
  atomic_bool out_of_memory;
} ray_jobs;

static rgi_batch slice(const rgi_batch *whole, size_t first, size_t count) {
  rgi_batch part = *whole;
  part.count = count;
  part.first_index += first;
  if (part.rays) part.rays += first;
  if (part.hits) part.hits += first * (part.query == RGI_FIND_ALL ? part.max_hits : 1);
  if (part.occluded) part.occluded += first;
  if (part.counts) part.counts += first;
  if (part.costs) part.costs += first;
  return part;
}

static void trace_part(ray_jobs *jobs, rgi_batch part) {
  jobs->accel->structure->trace(jobs->accel, &part);
  if (part.out_of_memory) atomic_store(&jobs->out_of_memory, true);
}

static RGI_NOINLINE void trace_converted(ray_jobs *jobs, size_t first, size_t end) {
  rg_ray rays[RAYS_A_CONVERSION];
  rgi_ray_remainder remainders[RAYS_A_CONVERSION];
  double head_starts[RAYS_A_CONVERSION];
  for (; first < end; first += RAYS_A_CONVERSION) {
    rgi_batch part = slice(jobs->whole, first, RGI_MIN(end - first, RAYS_A_CONVERSION));
    rgi_localize_rays(jobs->accel, &part, jobs->precise ? jobs->precise + first : NULL,
                      (rgi_ray_room){rays, remainders, head_starts});
    trace_part(jobs, part);
    rgi_add_head_starts(&part);
  }
}

static void run_job(void *context, size_t job, unsigned worker) {
  (void)worker;
  ray_jobs *jobs = context;
  size_t first = job * jobs->rays_a_job;
  size_t end = RGI_MIN(first + jobs->rays_a_job, jobs->whole->count);
  if (jobs->precise || rgi_has_own_origin(jobs->accel))
    trace_converted(jobs, first, end);
  else
    trace_part(jobs, slice(jobs->whole, first, end - first));
}

static RGI_NOINLINE void run_jobs(const rg_accel *accel, rgi_batch *batch,
                                  const rg_ray_f64 *precise, const rg_query_options *options) {
  /* Brute force does the work of many rays for each. */
  size_t least =
      accel->options.method == RG_BRUTE && accel->primitives > 4096 ? 64 : LEAST_RAYS_A_JOB;
  unsigned threads = batch->count < 2 * least ? 1 : rg_thread_count(options ? options->threads : 0);
  size_t rays_a_job = RGI_MAX_BATCH;
  while (threads > 1 && rays_a_job > least && rays_a_job * 16 * threads > batch->count)
    rays_a_job /= 2;
  ray_jobs jobs = {.accel = accel, .whole = batch, .precise = precise, .rays_a_job = rays_a_job};
  rg_parallel_for(threads, options ? options->tasks : NULL,
                  (batch->count + rays_a_job - 1) / rays_a_job, run_job, &jobs);
  batch->out_of_memory = jobs.out_of_memory;
}

RGI_INLINE rg_status run_rays(const rg_accel *accel, rgi_batch *batch, const rg_ray_f64 *precise,
                              const rg_query_options *options) {
  if (RGI_UNLIKELY(!accel)) return rg_fail(RG_ERROR_ARGUMENT, "accel is null");
  if (RGI_UNLIKELY(!batch->count)) return RG_OK;
  if (RGI_UNLIKELY(!batch->rays && !precise)) return rg_fail(RG_ERROR_ARGUMENT, "rays is null");
  bool has_output = batch->query == RGI_FIND_ALL
                        ? batch->counts && (batch->hits || !batch->max_hits)
                        : batch->hits || batch->occluded || batch->costs;
  if (RGI_UNLIKELY(!has_output)) return rg_fail(RG_ERROR_ARGUMENT, "an array for results is null");
  if (options && RGI_UNLIKELY(options->mask || options->ray_masks || options->cull_back_faces ||
                              options->filter))
    batch->rules = options;

  rgi_float_mode callers = rgi_enter_standard_mode();
  if (batch->count < 128 && !precise && !rgi_has_own_origin(accel))
    accel->structure->trace(accel, batch);
  else
    run_jobs(accel, batch, precise, options);
  rgi_restore_mode(callers);
  return RGI_UNLIKELY(batch->out_of_memory) ? rgi_out_of_memory() : RG_OK;
}

rg_status rgi_run_rays(const rg_accel *accel, rgi_batch *batch, const rg_ray_f64 *precise,
                       const rg_query_options *options) {
  return run_rays(accel, batch, precise, options);
}

rg_status rg_intersect(const rg_accel *accel, const rg_ray *rays, rg_hit *hits, size_t count,
                       const rg_query_options *options) {
  rgi_batch batch = {.query = RGI_FIND_CLOSEST, .rays = rays, .count = count, .hits = hits};
  return run_rays(accel, &batch, NULL, options);
}

rg_status rg_occluded(const rg_accel *accel, const rg_ray *rays, bool *occluded, size_t count,
                      const rg_query_options *options) {
  rgi_batch batch = {.query = RGI_FIND_ANY, .rays = rays, .count = count, .occluded = occluded};
  return run_rays(accel, &batch, NULL, options);
}

rg_status rg_intersect_all(const rg_accel *accel, const rg_ray *rays, rg_hit *hits,
                           uint32_t max_hits, uint32_t *counts, size_t count,
                           const rg_query_options *options) {
  rgi_batch batch = {.query = RGI_FIND_ALL,
                     .max_hits = max_hits,
                     .rays = rays,
                     .count = count,
                     .hits = hits,
                     .counts = counts};
  return rgi_run_rays(accel, &batch, NULL, options);
}

rg_status rg_count(const rg_accel *accel, const rg_ray *rays, uint32_t *counts, size_t count,
                   const rg_query_options *options) {
  return rg_intersect_all(accel, rays, NULL, 0, counts, count, options);
}

rg_status rg_trace_cost(const rg_accel *accel, const rg_ray *rays, rg_cost *costs, size_t count,
                        const rg_query_options *options) {
  rgi_batch batch = {.query = RGI_FIND_COST, .rays = rays, .count = count, .costs = costs};
  return rgi_run_rays(accel, &batch, NULL, options);
}

rg_status rg_intersect_f64(const rg_accel *accel, const rg_ray_f64 *rays, rg_hit *hits,
                           size_t count, const rg_query_options *options) {
  rgi_batch batch = {.query = RGI_FIND_CLOSEST, .count = count, .hits = hits};
  return rgi_run_rays(accel, &batch, rays, options);
}

rg_status rg_occluded_f64(const rg_accel *accel, const rg_ray_f64 *rays, bool *occluded,
                          size_t count, const rg_query_options *options) {
  rgi_batch batch = {.query = RGI_FIND_ANY, .count = count, .occluded = occluded};
  return rgi_run_rays(accel, &batch, rays, options);
}

rg_status rg_intersect_all_f64(const rg_accel *accel, const rg_ray_f64 *rays, rg_hit *hits,
                               uint32_t max_hits, uint32_t *counts, size_t count,
                               const rg_query_options *options) {
  rgi_batch batch = {
      .query = RGI_FIND_ALL, .max_hits = max_hits, .count = count, .hits = hits, .counts = counts};
  return rgi_run_rays(accel, &batch, rays, options);
}

rg_status rg_count_f64(const rg_accel *accel, const rg_ray_f64 *rays, uint32_t *counts,
                       size_t count, const rg_query_options *options) {
  return rg_intersect_all_f64(accel, rays, NULL, 0, counts, count, options);
}
