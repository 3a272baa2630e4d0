/* Parallel loops. Threads live for one loop, so there is no pool to break in a forked child. */
#include "base/float_mode.h"
#include "base/placement.h"

#include <raygrove.h>

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

typedef struct {
  void (*body)(void *context, size_t item, unsigned worker);
  void *context;
  size_t count;
  atomic_size_t next_item;
  rgi_cores cores;
  pthread_mutex_t lock; /* of is_running, so that a helper cannot end while it is being moved */
} parallel_loop;

static unsigned usable_cores(void) {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return (unsigned)CPU_COUNT(&allowed);
#endif
  long online = sysconf(_SC_NPROCESSORS_ONLN);
  return online > 0 ? (unsigned)online : 1;
}

unsigned rg_thread_count(unsigned requested) {
  unsigned threads = requested ? requested : usable_cores();
  return RGI_MIN(threads, RG_MAX_THREADS);
}

static void take_items(void *context, unsigned worker) {
  parallel_loop *loop = context;
  rgi_float_mode callers = rgi_enter_standard_mode();
  for (size_t item; (item = atomic_fetch_add(&loop->next_item, 1)) < loop->count;)
    loop->body(loop->context, item, worker);
  rgi_restore_mode(callers);
}

typedef struct {
  pthread_t thread;
  parallel_loop *loop;
  unsigned worker;
  bool is_running;
} helper;

static void *run_helper(void *context) {
  helper *self = context;
  pthread_mutex_lock(&self->loop->lock);
  self->is_running = true;
  pthread_mutex_unlock(&self->loop->lock);
  rgi_allow_cores(&self->loop->cores);
  take_items(self->loop, self->worker);
  return NULL;
}

/* Returns how many started. One that cannot only leaves more items for the others. */
static unsigned start_helpers(parallel_loop *loop, helper *helpers, unsigned wanted) {
  pthread_attr_t attributes;
  unsigned started = 0;
  if (!wanted || pthread_attr_init(&attributes)) return 0;
  rgi_start_elsewhere(&attributes, &loop->cores);
  for (; started < wanted; started++) {
    helper *next = helpers + started;
    *next = (helper){.loop = loop, .worker = started + 1};
    /* A sandbox may forbid choosing cores. */
    if (pthread_create(&next->thread, &attributes, run_helper, next) &&
        pthread_create(&next->thread, NULL, run_helper, next))
      break;
  }
  pthread_attr_destroy(&attributes);
  return started;
}

void rg_parallel_for(unsigned threads, const rg_task_system *tasks, size_t count,
                     void (*body)(void *context, size_t item, unsigned worker), void *context) {
  unsigned workers = count > 1 ? (unsigned)RGI_MIN(rg_thread_count(threads), count) : 1;
  parallel_loop loop = {
      .body = body, .context = context, .count = count, .lock = PTHREAD_MUTEX_INITIALIZER};
  if (tasks && workers > 1) {
    tasks->run(tasks->user, take_items, &loop, workers);
    return;
  }
  helper helpers[RG_MAX_THREADS];
  unsigned started = start_helpers(&loop, helpers, workers - 1);
  take_items(&loop, 0);
  if (!started) return;
  pthread_mutex_lock(&loop.lock);
  for (unsigned i = 0; i < started; i++)
    if (!helpers[i].is_running) rgi_bring_here(helpers[i].thread);
  pthread_mutex_unlock(&loop.lock);
  for (unsigned i = 0; i < started; i++) pthread_join(helpers[i].thread, NULL);
}
