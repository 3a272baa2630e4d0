/* Parallel loops, on the host's task system or on threads that live for one loop. */
#include "base/float_mode.h"
#include "base/team.h"

#include <unistd.h>

typedef struct {
  void (*body)(void *context, size_t item, unsigned worker);
  void *context;
  size_t count;
  atomic_size_t next_item;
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

void rg_parallel_for(unsigned threads, const rg_task_system *tasks, size_t count,
                     void (*body)(void *context, size_t item, unsigned worker), void *context) {
  unsigned workers = count > 1 ? (unsigned)RGI_MIN(rg_thread_count(threads), count) : 1;
  parallel_loop loop = {.body = body, .context = context, .count = count};
  if (workers == 1) {
    rgi_float_mode callers = rgi_enter_standard_mode();
    for (size_t item = 0; item < count; item++) body(context, item, 0);
    rgi_restore_mode(callers);
  } else if (tasks) {
    tasks->run(tasks->user, take_items, &loop, workers);
  } else {
    rgi_team team;
    rgi_start_team(&team, workers);
    team.runs_once = true;
    team.tasks.run(&team, take_items, &loop, workers);
    rgi_end_team(&team);
  }
}
