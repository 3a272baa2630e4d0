#include "support/timing.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double best_seconds(contender subject, unsigned rounds) {
  double best = INFINITY;
  for (unsigned round = 0; round < rounds; round++) {
    if (subject.reset) subject.reset(subject.context);
    double start = seconds_now();
    subject.run(subject.context);
    best = fmin(best, seconds_now() - start);
  }
  return best;
}

comparison compare_speed(contender ours, contender theirs, unsigned rounds) {
  comparison result = {.our_seconds = INFINITY, .their_seconds = INFINITY, .lowest = INFINITY};
  for (unsigned round = 0; round < rounds; round++) {
    double their_seconds = best_seconds(theirs, 1), our_seconds = best_seconds(ours, 1);
    result.our_seconds = fmin(result.our_seconds, our_seconds);
    result.their_seconds = fmin(result.their_seconds, their_seconds);
    result.lowest = fmin(result.lowest, their_seconds / our_seconds);
    result.highest = fmax(result.highest, their_seconds / our_seconds);
  }
  result.ratio = result.their_seconds / result.our_seconds;
  return result;
}

void print_heading(const char *title, const char *peer) {
  printf("\n%s\n  %-22s %9s %9s %7s  %s\n", title, "millions a second", "raygrove", peer, "ratio",
         "spread");
}

void print_comparison(const char *name, size_t items, comparison result) {
  double millions = 1e-6 * (double)items;
  printf("  %-22s %9.2f %9.2f %7.2f  %.2f-%.2f\n", name, millions / result.our_seconds,
         millions / result.their_seconds, result.ratio, result.lowest, result.highest);
  (void)fflush(stdout);
}

void require_ok(rg_status status) {
  if (status == RG_OK) return;
  (void)fprintf(stderr, "error: %s\n", rg_error_message());
  exit(1);
}
