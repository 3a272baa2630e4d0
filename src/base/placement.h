/* Which core a short-lived thread starts on. Linux often queues it behind its busy parent for
 * milliseconds while other cores idle, so it is sent to one of those. If they turn out to be busy,
 * the parent brings it back rather than wait. All this is only advice, and may fail unnoticed. */
#pragma once

#include <pthread.h>
#include <sched.h>

#ifdef __GLIBC__
typedef cpu_set_t rgi_cores;

/* Sets `allowed`, for the new thread to pass to rgi_allow_cores. */
static inline void rgi_start_elsewhere(pthread_attr_t *attributes, rgi_cores *allowed) {
  if (sched_getaffinity(0, sizeof *allowed, allowed) || CPU_COUNT(allowed) < 2) return;
  cpu_set_t others = *allowed;
  CPU_CLR((size_t)sched_getcpu(), &others);
  pthread_attr_setaffinity_np(attributes, sizeof others, &others);
}

static inline void rgi_allow_cores(const rgi_cores *allowed) {
  sched_setaffinity(0, sizeof *allowed, allowed);
}

static inline void rgi_bring_here(pthread_t thread) {
  cpu_set_t here;
  CPU_ZERO(&here);
  CPU_SET((size_t)sched_getcpu(), &here);
  pthread_setaffinity_np(thread, sizeof here, &here);
}
#else
typedef int rgi_cores;
#define rgi_start_elsewhere(attributes, allowed) ((void)0)
#define rgi_allow_cores(allowed) ((void)0)
#define rgi_bring_here(thread) ((void)0)
#endif
