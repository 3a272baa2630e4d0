/* Times contenders in turn, so that a busy machine slows them alike, and prints ratios. */
#pragma once

#include <raygrove.h>

typedef struct {
  void (*run)(void *context);
  void *context;
  void (*reset)(void *context); /* optional: called before each run, off the clock */
} contender;

typedef struct {
  double our_seconds, their_seconds; /* the fastest run of each */
  double ratio;                      /* their_seconds / our_seconds: above 1, ours is faster */
  double lowest, highest;            /* of the ratios in single rounds */
} comparison;

double seconds_now(void);
double best_seconds(contender subject, unsigned rounds);
comparison compare_speed(contender ours, contender theirs, unsigned rounds);

void print_heading(const char *title, const char *peer);
/* One row: millions of `items` a second for each side, the ratio and its spread. */
void print_comparison(const char *name, size_t items, comparison result);

/* Ends the program with the library's message unless `status` is RG_OK. */
void require_ok(rg_status status);
