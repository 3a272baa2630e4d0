#include "support/failing_malloc.h"

#include "support/testing.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);
void __real_free(void *memory);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static size_t failing_call; /* counted from 1; 0 outside a job */
static atomic_size_t calls;
static void *live[1 << 14];
static size_t live_count;

static bool fails_now(void) { return failing_call && ++calls == failing_call; }

static void *remember(void *memory) {
  if (!failing_call || !memory) return memory;
  pthread_mutex_lock(&lock);
  if (live_count == COUNT_OF(live)) abort();
  live[live_count++] = memory;
  pthread_mutex_unlock(&lock);
  return memory;
}

static void forget(const void *memory) {
  if (!failing_call) return;
  pthread_mutex_lock(&lock);
  for (size_t i = live_count; i-- > 0;)
    if (live[i] == memory) live[i] = live[--live_count];
  pthread_mutex_unlock(&lock);
}

void *__wrap_malloc(size_t size) { return fails_now() ? NULL : remember(__real_malloc(size)); }

void *__wrap_calloc(size_t count, size_t size) {
  return fails_now() ? NULL : remember(__real_calloc(count, size));
}

void *__wrap_realloc(void *memory, size_t size) {
  if (fails_now()) return NULL;
  forget(memory);
  return remember(__real_realloc(memory, size));
}

void __wrap_free(void *memory) {
  forget(memory);
  __real_free(memory);
}

size_t fail_each_malloc(rg_status (*job)(void *context), void *context) {
  for (size_t call = 1, errors = 0;; call++) {
    (void)rg_fail(RG_OK, "no message was set");
    calls = live_count = 0;
    failing_call = call;
    rg_status status = job(context);
    failing_call = 0;
    if (live_count) fail_msg("failing allocation %zu leaks %zu blocks", call, live_count);
    if (status &&
        (status != RG_ERROR_MEMORY || call > 100000 || !strstr(rg_error_message(), "memory")))
      fail_msg("failing allocation %zu gives status %d: %s", call, status, rg_error_message());
    errors += status != RG_OK;
    /* An error without that many calls here came from a child process. */
    if (!status && calls < call) return errors;
  }
}
