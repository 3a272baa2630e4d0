/* Each thread's latest error message. */
#include <raygrove.h>

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[1024];

const char *rg_error_message(void) { return message; }

rg_status rg_fail(rg_status status, const char *format, ...) {
  /* Formatted aside, because an argument may be the previous message. */
  char text[sizeof message];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  memcpy(message, text, strlen(text) + 1);
  return status;
}
