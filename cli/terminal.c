#include "terminal.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void warn_user(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("raygrove: warning: ", stderr);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
}

short_text format_count(size_t count) {
  char digits[24];
  int length = snprintf(digits, sizeof digits, "%zu", count);
  short_text result = {0};
  for (int from = 0, to = 0; from < length; from++) {
    if (from && (length - from) % 3 == 0) result.text[to++] = ',';
    result.text[to++] = digits[from];
  }
  return result;
}

short_text format_bytes(size_t bytes) {
  static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
  double amount = (double)bytes;
  int unit = 0;
  for (; amount >= 999.5; unit++) amount /= 1000;
  short_text result;
  snprintf(result.text, sizeof result.text, "%.3g %s", amount, units[unit]);
  return result;
}

short_text format_duration(double seconds) {
  short_text result;
  size_t size = sizeof result.text;
  long whole = lround(seconds);
  if (seconds < 0.001)
    snprintf(result.text, size, "%.3f ms", seconds * 1e3);
  else if (seconds < 0.9995)
    snprintf(result.text, size, "%.3g ms", seconds * 1e3);
  else if (whole < 60)
    snprintf(result.text, size, "%.3g s", seconds);
  else if (whole < 3600)
    snprintf(result.text, size, "%ld min %02ld s", whole / 60, whole % 60);
  else
    snprintf(result.text, size, "%ld h %02ld min", whole / 3600, whole / 60 % 60);
  return result;
}

progress_bar progress_start(const char *label) {
  double now = seconds_now();
  return (progress_bar){
      .label = label, .started = now, .drawn = now, .on_terminal = isatty(STDERR_FILENO)};
}

static int terminal_width(void) {
  struct winsize size;
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
}

void progress_update(progress_bar *bar, double fraction, const char *detail) {
  static const char full[] = "########################";
  const int bar_width = sizeof full - 1;
  const double redraw_seconds = 0.2;
  double now = seconds_now();
  if (!bar->on_terminal || now - bar->drawn < redraw_seconds) return;
  bar->drawn = now;
  bar->visible = true;

  char gauge[96] = "", line[256];
  if (fraction > 0) {
    fraction = fmin(fraction, 1);
    double remaining = ceil((now - bar->started) * (1 - fraction) / fraction);
    snprintf(gauge, sizeof gauge, " [%-*.*s] %3.0f%%, %s left", bar_width,
             (int)(fraction * bar_width), full, floor(100 * fraction),
             format_duration(fmax(remaining, 1)).text);
  }
  snprintf(line, sizeof line, "%s%s  %s", bar->label, gauge, detail ? detail : "");
  /* A line that wrapped could not be erased. */
  fprintf(stderr, ERASE_LINE "%.*s", terminal_width() - 1, line);
}

void progress_clear(progress_bar *bar) {
  if (bar->visible) fputs(ERASE_LINE, stderr);
  bar->visible = false;
}
