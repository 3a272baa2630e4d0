/* Parallel loops. Threads live for one loop, so there is no pool to break in a forked child. */
#include "base/float_mode.h"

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
  atomic_uint next_worker;
#ifdef __GLIBC__
  cpu_set_t allowed; /* empty unless the helpers started on fewer cores */
#endif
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

static void *thread_main(void *context) {
  parallel_loop *loop = context;
#ifdef __GLIBC__
  if (CPU_COUNT(&loop->allowed)) sched_setaffinity(0, sizeof loop->allowed, &loop->allowed);
#endif
  take_items(loop, atomic_fetch_add(&loop->next_worker, 1));
  return NULL;
}

/* Linux often queues a new thread behind its busy parent for milliseconds, with other cores idle.
 */
static void start_on_other_cores(parallel_loop *loop, pthread_attr_t *attributes) {
#ifdef __GLIBC__
  cpu_set_t others;
  int here = sched_getcpu();
  if (here < 0 || sched_getaffinity(0, sizeof others, &others) || CPU_COUNT(&others) < 2) return;
  loop->allowed = others;
  CPU_CLR((size_t)here, &others);
  pthread_attr_setaffinity_np(attributes, sizeof others, &others);
#else
  (void)loop, (void)attributes;
#endif
}

/* Returns how many started. One that cannot only leaves more items for the others. */
static unsigned start_helpers(parallel_loop *loop, pthread_t *helpers, unsigned wanted) {
  pthread_attr_t attributes;
  unsigned started = 0;
  if (!wanted || pthread_attr_init(&attributes)) return 0;
  start_on_other_cores(loop, &attributes);
  while (started < wanted && pthread_create(helpers + started, &attributes, thread_main, loop) == 0)
    started++;
  pthread_attr_destroy(&attributes);
  return started;
}

void rg_parallel_for(unsigned threads, const rg_task_system *tasks, size_t count,
                     void (*body)(void *context, size_t item, unsigned worker), void *context) {
  unsigned workers = count > 1 ? rg_thread_count(threads) : 1;
  workers = (unsigned)RGI_MIN(workers, count);
  parallel_loop loop = {.body = body, .context = context, .count = count, .next_worker = 1};
  if (tasks && workers > 1) {
    tasks->run(tasks->user, take_items, &loop, workers);
    return;
  }
  pthread_t helpers[RG_MAX_THREADS];
  unsigned started = start_helpers(&loop, helpers, workers ? workers - 1 : 0);
  take_items(&loop, 0);
  while (started) pthread_join(helpers[--started], NULL);
}
