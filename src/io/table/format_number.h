/* Numbers as text, many times faster than printf. Each call returns the end of what it wrote, and
 * may overwrite up to RGI_NUMBER_ROOM bytes. */
#pragma once

#include <stdint.h>

enum { RGI_NUMBER_ROOM = 48 };

/* The fewest digits that read back as the same float, or one more. */
char *rgi_format_float(char *out, float value);
/* 15 significant digits, the last within one unit. */
char *rgi_format_double(char *out, double value);
/* The magnitude must be below 10^16. */
char *rgi_format_integer(char *out, int64_t value);
