/* rg_parallel_for, teams and the error message. */
#include "base/team.h"
#include "support/testing.h"

#include <stdlib.h>
#include <unistd.h>

enum { ITEMS = 5000, THREADS = 5 };

typedef struct {
  unsigned char visits[ITEMS];
  atomic_bool busy[THREADS], overlapped;
} tally;

static void visit(void *context, size_t item, unsigned worker) {
  tally *seen = context;
  if (worker >= THREADS) abort();
  if (atomic_exchange(&seen->busy[worker], true)) seen->overlapped = true;
  seen->visits[item]++;
  seen->busy[worker] = false;
}

static void each_item_is_visited_once(void **state) {
  (void)state;
  const size_t counts[] = {0, 1, 2, ITEMS};
  for (unsigned threads = 1; threads <= THREADS; threads++)
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
      tally seen = {0};
      rg_parallel_for(threads, NULL, counts[i], visit, &seen);
      assert_false(seen.overlapped);
      for (size_t item = 0; item < ITEMS; item++)
        assert_int_equal(seen.visits[item], item < counts[i]);
    }
}

static void a_team_runs_many_loops(void **state) {
  (void)state;
  enum { LOOPS = 200 };
  tally seen = {0};
  rgi_team team;
  rgi_start_team(&team, THREADS - 1);
  for (unsigned loop = 0; loop < LOOPS; loop++) {
    rg_parallel_for(1 + loop % THREADS, &team.tasks, ITEMS, visit, &seen);
    if (loop == LOOPS / 2) usleep(50000); /* the helpers fall asleep */
  }
  rgi_end_team(&team);
  assert_false(seen.overlapped);
  for (size_t item = 0; item < ITEMS; item++) assert_int_equal(seen.visits[item], LOOPS);
}

static void thread_counts_are_bounded(void **state) {
  (void)state;
  assert_in_range(rg_thread_count(0), 1, RG_MAX_THREADS);
  assert_int_equal(rg_thread_count(3), 3);
  assert_int_equal(rg_thread_count(UINT32_MAX), RG_MAX_THREADS);
}

static void a_message_can_wrap_the_previous_one(void **state) {
  (void)state;
  assert_int_equal(rg_fail(RG_ERROR_FORMAT, "line %d", 7), RG_ERROR_FORMAT);
  assert_int_equal(rg_fail(RG_ERROR_IO, "a.obj: %s", rg_error_message()), RG_ERROR_IO);
  assert_string_equal(rg_error_message(), "a.obj: line 7");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_item_is_visited_once),
      cmocka_unit_test(a_team_runs_many_loops),
      cmocka_unit_test(thread_counts_are_bounded),
      cmocka_unit_test(a_message_can_wrap_the_previous_one),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
