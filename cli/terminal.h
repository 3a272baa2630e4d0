/* What commands tell the user on standard error: warnings, summaries and progress. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Seconds on a clock that never jumps. */
double seconds_now(void);

/* Prints "raygrove: warning: ...". */
void warn_user(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Short texts that can stand in a printf call, as format_count(n).text. */
typedef struct {
  char text[32];
} short_text;

short_text format_count(size_t count);      /* 871,414 */
short_text format_bytes(size_t bytes);      /* 16.6 MB */
short_text format_duration(double seconds); /* 3.2 ms, 4.1 s, 2 min 05 s */

/* A bar with the time remaining. It shows only on a terminal, and only for work that lasts. */
typedef struct {
  const char *label;
  double started, drawn;
  bool on_terminal, visible;
} progress_bar;

progress_bar progress_start(const char *label);
/* `fraction` is from 0 to 1, or negative where the total is unknown. `detail` may be null. */
void progress_update(progress_bar *bar, double fraction, const char *detail);
/* Erases the bar. */
void progress_clear(progress_bar *bar);
