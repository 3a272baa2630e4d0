/* The kinds of value that an option can take. */
#include "options.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

rg_status option_error(const option_entry *option, const char *text, const char *expected) {
  return rg_fail(RG_ERROR_ARGUMENT, "--%s expects %s, not '%s'", option->name, expected, text);
}

static rg_status range_error(const option_entry *option, const char *text, const char *kind) {
  char expected[128];
  if (isinf(option->max))
    snprintf(expected, sizeof expected, "%s of at least %.15g", kind, option->min);
  else
    snprintf(expected, sizeof expected, "%s from %.15g to %.15g", kind, option->min, option->max);
  return option_error(option, text, expected);
}

static bool in_range(const option_entry *option, double number) {
  return number >= option->min && number <= option->max;
}

size_t split_numbers(const char *text, const char *separators, double *numbers, size_t capacity) {
  for (size_t count = 0; count < capacity;) {
    char *end;
    numbers[count] = strtod(text, &end);
    if (end == text || !isfinite(numbers[count++])) return 0;
    if (!*end) return count;
    if (!strchr(separators, *end)) return 0;
    text = end + 1;
  }
  return 0;
}

rg_status parse_flag(const option_entry *option, const char *text, void *field) {
  (void)option, (void)text;
  *(bool *)field = true;
  return RG_OK;
}

rg_status parse_text(const option_entry *option, const char *text, void *field) {
  if (!*text) return option_error(option, text, option->value);
  *(const char **)field = text;
  return RG_OK;
}

rg_status parse_uint64(const option_entry *option, const char *text, void *field) {
  char *end;
  errno = 0;
  uint64_t number = strtoull(text, &end, 10);
  if (errno || end == text || *end || strchr(text, '-') || !in_range(option, (double)number))
    return range_error(option, text, "a whole number");
  *(uint64_t *)field = number;
  return RG_OK;
}

rg_status parse_unsigned(const option_entry *option, const char *text, void *field) {
  uint64_t number = 0;
  TRY(parse_uint64(option, text, &number));
  if (number > UINT32_MAX) return option_error(option, text, "a number below 2^32");
  *(unsigned *)field = (unsigned)number;
  return RG_OK;
}

rg_status parse_double(const option_entry *option, const char *text, void *field) {
  double number;
  if (!split_numbers(text, "", &number, 1) || !in_range(option, number))
    return range_error(option, text, "a number");
  *(double *)field = number;
  return RG_OK;
}

rg_status parse_float(const option_entry *option, const char *text, void *field) {
  double number = 0;
  TRY(parse_double(option, text, &number));
  *(float *)field = (float)number;
  return RG_OK;
}

rg_status parse_choice(const option_entry *option, const char *text, void *field) {
  const char *name = option->value;
  for (int position = 0;; position++) {
    size_t length = strcspn(name, "|");
    if (length == strlen(text) && strncmp(name, text, length) == 0) {
      *(int *)field = position;
      return RG_OK;
    }
    if (!name[length]) return option_error(option, text, option->value);
    name += length + 1;
  }
}

rg_status parse_vector(const option_entry *option, const char *text, void *field) {
  optional_vector *vector = field;
  vector->given = split_numbers(text, ",", vector->xyz, 3) == 3;
  return vector->given ? RG_OK : option_error(option, text, "three numbers such as 0,1.5,-4");
}

rg_status parse_size(const option_entry *option, const char *text, void *field) {
  double sides[2];
  if (text[strspn(text, "0123456789xX")] || split_numbers(text, "xX", sides, 2) != 2 ||
      !in_range(option, sides[0]) || !in_range(option, sides[1]))
    return range_error(option, text, "WIDTHxHEIGHT, each");
  for (int side = 0; side < 2; side++) ((unsigned *)field)[side] = (unsigned)sides[side];
  return RG_OK;
}
