#include "api/ranges.h"

#include "base/float_mode.h"
#include "base/memory.h"

#include <stdatomic.h>

#define NO_FAILURE UINT64_MAX

typedef struct {
  rgi_range_body *body;
  const void *context;
  size_t count, a_job;
  _Atomic uint64_t failure; /* the culprit, above a byte for the status */
} range_jobs;

static void run_job(void *context, size_t job, unsigned worker) {
  (void)worker;
  range_jobs *jobs = context;
  size_t first = job * jobs->a_job, culprit = first;
  uint64_t earlier = atomic_load(&jobs->failure);
  if (earlier >> 8 < first) return;
  rg_status status =
      jobs->body(jobs->context, first, RGI_MIN(first + jobs->a_job, jobs->count), &culprit);
  uint64_t failure = status == RG_OK ? NO_FAILURE : (uint64_t)culprit << 8 | status;
  while (failure < earlier && !atomic_compare_exchange_weak(&jobs->failure, &earlier, failure)) {
  }
}

rg_status rgi_run_ranges(size_t count, size_t least_a_job, const rg_query_options *options,
                         rgi_range_body *body, const void *context, size_t *culprit) {
  unsigned threads = count < 2 * least_a_job ? 1 : rg_thread_count(options ? options->threads : 0);
  range_jobs jobs = {body, context, count, count, NO_FAILURE};
  if (threads == 1) {
    rgi_float_mode callers = rgi_enter_standard_mode();
    run_job(&jobs, 0, 0);
    rgi_restore_mode(callers);
  } else {
    jobs.a_job = RGI_MIN(RGI_MAX(count / 16 / threads, least_a_job), 16 * least_a_job);
    rg_parallel_for(threads, options ? options->tasks : NULL, (count + jobs.a_job - 1) / jobs.a_job,
                    run_job, &jobs);
  }
  if (jobs.failure == NO_FAILURE) return RG_OK;
  if (culprit) *culprit = (size_t)(jobs.failure >> 8);
  rg_status status = (rg_status)(jobs.failure & 0xff);
  return status == RG_ERROR_MEMORY ? rgi_out_of_memory() : status;
}
