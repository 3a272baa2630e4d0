/* An item takes nanoseconds or milliseconds, depending on the query, the method and the scene. So
 * the clock decides the size of a chunk, the number of threads, and when to look for Ctrl-C. */
#include "batch.h"

#include <stdio.h>
#include <stdlib.h>

enum { LEAST_CHUNK = 64, MOST_CHUNK = 4096, CHUNK_GROWTH = 4 };

#define SHORT_CHUNK_SECONDS 250e-6
#define LONG_CHUNK_SECONDS 10e-3
/* The work that pays for starting a thread. */
#define THREAD_SECONDS 100e-6

typedef struct {
  batch *job;
  atomic_size_t next, chunk_size;
  double deadline;
  _Atomic rg_status status;
  char message[256]; /* of the thread that failed first */
} progress;

static void note_failure(progress *state, rg_status status) {
  rg_status none = RG_OK;
  if (atomic_compare_exchange_strong(&state->status, &none, status))
    (void)snprintf(state->message, sizeof state->message, "%s", rg_error_message());
}

/* Gives `part` room for `count` items, in one allocation that starts at `items`. */
static rg_status allocate_chunk(const batch *job, size_t count, chunk *part) {
  bool has_extras = job->column_count > job->item_columns;
  count += count % 2; /* keeps doubles aligned */
  size_t items = count * job->items->bytes;
  size_t extras = has_extras ? count * job->query->extras->bytes : 0;
  char *memory = malloc(items + extras + count * job->query->answers->bytes);
  *part = job->settings;
  if (!memory) return rg_fail(RG_ERROR_MEMORY, "out of memory");
  part->items = memory;
  part->extras = has_extras ? memory + items : NULL;
  part->answers = memory + items + extras;
  return RG_OK;
}

static rg_status run_chunk(batch *job, chunk *part, size_t first, size_t count) {
  for (int i = 0; i < job->column_count; i++) {
    /* Constants still stand in the records of the previous chunk. */
    if (count <= part->count && is_constant(job->columns + i)) continue;
    if (i < job->item_columns)
      gather(job->columns + i, first, count, part->items, job->items->bytes);
    else
      gather(job->columns + i, first, count, part->extras, job->query->extras->bytes);
  }
  part->count = count;
  if (job->query->traits & GIVES_LISTS) return collect_lists(job, *part, first);
  rg_status status = job->query->run(part);
  if (status == RG_OK) scatter(job->query->answers, part->answers, count, job->results, first);
  return status;
}

static void work_until_deadline(void *context, size_t item, unsigned worker) {
  (void)item, (void)worker;
  progress *state = context;
  batch *job = state->job;
  chunk part;
  rg_status status = allocate_chunk(job, RGI_MIN(job->count, MOST_CHUNK), &part);
  size_t size = state->chunk_size;
  for (double start = seconds_now(); status == RG_OK;) {
    size_t first = atomic_fetch_add(&state->next, size);
    if (first >= job->count) break;
    status = run_chunk(job, &part, first, RGI_MIN(size, job->count - first));
    double end = seconds_now();
    if (end - start < SHORT_CHUNK_SECONDS && size < MOST_CHUNK) size *= CHUNK_GROWTH;
    if (end - start > LONG_CHUNK_SECONDS && size > LEAST_CHUNK) size /= CHUNK_GROWTH;
    if (end >= state->deadline) break;
    start = end;
  }
  state->chunk_size = size;
  if (status != RG_OK) note_failure(state, status);
  free(part.items);
}

static bool has_work(const progress *state) {
  return state->next < state->job->count && state->status == RG_OK;
}

/* Works until it is time to look for signals, with as many threads as the rest seems to need. */
static void work_a_stretch(progress *state, unsigned *threads) {
  const batch *job = state->job;
  double start = seconds_now(), until = start + SECONDS_BETWEEN_SIGNAL_CHECKS;
  for (unsigned usable = 0; start < until;) {
    size_t before = state->next;
    /* With cores to spare, look again soon. */
    state->deadline = *threads == usable ? until : start + THREAD_SECONDS * (before ? 8 : 0.2);
    rg_parallel_for(*threads, NULL, *threads, work_until_deadline, state);
    if (!has_work(state)) return;

    double end = seconds_now(), done = (double)(state->next - before);
    double seconds_left = (end - start) * *threads / done * (double)(job->count - state->next);
    usable = rg_thread_count(job->threads);
    *threads = (unsigned)RGI_MIN(RGI_MAX(seconds_left / THREAD_SECONDS, 1), usable);
    start = end;
  }
}

bool run_batch(batch *job) {
  progress state = {.job = job, .chunk_size = LEAST_CHUNK};
  if (job->count <= MOST_WITH_GIL) {
    /* Also with no items, so that an unsupported query always says so. */
    chunk part;
    rg_status status = allocate_chunk(job, MOST_WITH_GIL, &part);
    if (status == RG_OK) status = run_chunk(job, &part, 0, job->count);
    free(part.items);
    return succeeded(status);
  }
  unsigned threads = 1;
  do WITHOUT_GIL(work_a_stretch(&state, &threads));
  while (has_work(&state) && PyErr_CheckSignals() == 0);
  if (state.status != RG_OK) raise_status(state.status, state.message);
  return !PyErr_Occurred();
}
