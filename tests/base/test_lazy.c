/* Blocks that are made on first use. */
#include "base/lazy.h"
#include "support/testing.h"

#include <pthread.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

static rgi_lazy lazy;
static atomic_int makes;
static atomic_bool held;

static bool make(const rg_accel *accel, rgi_block *block) {
  (void)accel;
  makes++;
  while (held) sched_yield();
  return rgi_allocate(NULL, 8, block) == RG_OK;
}

static void *get(void *unused) {
  (void)unused;
  return (void *)rgi_get_lazy(&lazy, make, NULL);
}

static void one_thread_makes_it_and_a_forked_child_makes_its_own(void **state) {
  (void)state;
  pthread_t threads[4];
  held = true;
  for (int i = 0; i < 4; i++) assert_int_equal(pthread_create(threads + i, NULL, get, NULL), 0);
  while (!makes) sched_yield();
  pid_t child = fork();
  held = false;
  if (child == 0) {
    alarm(60);
    _exit(get(NULL) && makes == 2 ? 0 : 1);
  }
  for (int i = 0; i < 4; i++) {
    void *data;
    assert_int_equal(pthread_join(threads[i], &data), 0);
    assert_ptr_equal(data, lazy.block.data);
  }
  assert_int_equal(makes, 1);
  int result;
  assert_int_equal(waitpid(child, &result, 0), child);
  assert_int_equal(result, 0);
  rgi_drop_lazy(NULL, &lazy);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(one_thread_makes_it_and_a_forked_child_makes_its_own)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
