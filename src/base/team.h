/* Threads that stay for several parallel loops, as a task system for one caller. They end before
 * the call that started them returns, so there is no pool to break in a forked child. */
#pragma once

#include "base/placement.h"

#include <raygrove.h>

#include <stdatomic.h>

typedef struct rgi_team rgi_team;

typedef struct {
  pthread_t thread;
  rgi_team *team;
  bool has_started;
} rgi_helper;

struct rgi_team {
  rg_task_system tasks;
  bool runs_once; /* set this, and the helpers end as soon as the next run has no more for them */

  void (*job)(void *context, unsigned index);
  void *context;
  atomic_uint unclaimed, unfinished;
  atomic_bool is_ending;
  pthread_mutex_t lock; /* also of has_started, so that a helper cannot end while it is moved */
  pthread_cond_t changed;
  rgi_cores cores;
  unsigned helper_count;
  rgi_helper helpers[RG_MAX_THREADS - 1];
};

/* `threads` includes the caller. One that cannot start only leaves more work for the others. */
void rgi_start_team(rgi_team *team, unsigned threads);
void rgi_end_team(rgi_team *team);
