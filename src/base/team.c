#include "base/team.h"

/* About a millisecond. Waking a thread takes longer than most of the gaps between loops. */
enum { YIELDS_BEFORE_SLEEP = 4000 };

static bool has_news(const rgi_team *team) { return team->unclaimed || team->is_ending; }
static bool has_finished(const rgi_team *team) { return !team->unfinished; }

static void wait_until(rgi_team *team, bool (*holds)(const rgi_team *)) {
  for (int i = 0; i < YIELDS_BEFORE_SLEEP; i++) {
    if (holds(team)) return;
    sched_yield();
  }
  pthread_mutex_lock(&team->lock);
  while (!holds(team)) pthread_cond_wait(&team->changed, &team->lock);
  pthread_mutex_unlock(&team->lock);
}

static void wake_all(rgi_team *team) {
  pthread_mutex_lock(&team->lock);
  pthread_cond_broadcast(&team->changed);
  pthread_mutex_unlock(&team->lock);
}

static void take_jobs(rgi_team *team) {
  for (unsigned index = team->unclaimed; index;) {
    if (!atomic_compare_exchange_weak(&team->unclaimed, &index, index - 1)) continue;
    team->job(team->context, index);
    if (atomic_fetch_sub(&team->unfinished, 1) == 1) wake_all(team);
    index = team->unclaimed;
  }
}

/* The caller takes job 0, and those that no helper has come for by then. */
static void run(void *user, void (*job)(void *context, unsigned index), void *context,
                unsigned count) {
  rgi_team *team = user;
  team->job = job;
  team->context = context;
  team->unfinished = count - 1;
  team->unclaimed = count - 1;
  team->is_ending = team->runs_once;
  wake_all(team);
  job(context, 0);
  take_jobs(team);
  wait_until(team, has_finished);
}

static void *help(void *context) {
  rgi_helper *self = context;
  rgi_team *team = self->team;
  pthread_mutex_lock(&team->lock);
  self->has_started = true;
  pthread_mutex_unlock(&team->lock);
  rgi_allow_cores(&team->cores);
  for (bool is_last = false; !is_last; take_jobs(team)) {
    wait_until(team, has_news);
    is_last = team->is_ending;
  }
  return NULL;
}

void rgi_start_team(rgi_team *team, unsigned threads) {
  *team = (rgi_team){
      .tasks = {run, team}, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes)) return;
  rgi_start_elsewhere(&attributes, &team->cores);
  for (; team->helper_count + 1 < threads; team->helper_count++) {
    rgi_helper *next = team->helpers + team->helper_count;
    next->team = team;
    /* A sandbox may forbid choosing cores. */
    if (pthread_create(&next->thread, &attributes, help, next) &&
        pthread_create(&next->thread, NULL, help, next))
      break;
  }
  pthread_attr_destroy(&attributes);
}

void rgi_end_team(rgi_team *team) {
  team->is_ending = true;
  wake_all(team);
  pthread_mutex_lock(&team->lock);
  for (unsigned i = 0; i < team->helper_count; i++)
    if (!team->helpers[i].has_started) rgi_bring_here(team->helpers[i].thread);
  pthread_mutex_unlock(&team->lock);
  for (unsigned i = 0; i < team->helper_count; i++) pthread_join(team->helpers[i].thread, NULL);
  pthread_cond_destroy(&team->changed);
  pthread_mutex_destroy(&team->lock);
}
