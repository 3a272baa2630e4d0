#include "quoting.h"

#include <math.h>
#include <string.h>

/* The length of the UTF-8 character at `text` (RFC 3629), or 0 where there is none. */
static size_t character_length(const unsigned char *text) {
  static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
  if (*text < 0x80) return 1;
  size_t length = *text >= 0xF8 ? 0 : *text >= 0xF0 ? 4 : *text >= 0xE0 ? 3 : *text >= 0xC0 ? 2 : 0;
  uint32_t code = *text & 0x7Fu >> length;
  for (size_t i = 1; i < length; i++) {
    if (text[i] >> 6 != 2) return 0;
    code = code << 6 | (text[i] & 0x3Fu);
  }
  return code >= smallest[length] && code <= 0x10FFFF && code >> 11 != 0xD800 >> 11 ? length : 0;
}

static void print_escaped(FILE *file, const char *text, bool json) {
  while (*text) {
    size_t length = character_length((const unsigned char *)text);
    if (!length)
      fputs("\xEF\xBF\xBD", file);
    else if (length > 1 || (*text >= ' ' && !strchr(json ? "\"\\" : "<>&\"'", *text)))
      fwrite(text, 1, length, file);
    else
      fprintf(file, json ? "\\u%04x" : "&#%u;", (unsigned)*text);
    text += length ? length : 1;
  }
}

void print_json_string(FILE *file, const char *text) {
  fputc('"', file);
  print_escaped(file, text, true);
  fputc('"', file);
}

void print_json_names(FILE *file, operands names) {
  fputc('[', file);
  for (size_t i = 0; i < names.count; i++) {
    if (i) fputs(", ", file);
    print_json_string(file, names.names[i]);
  }
  fputc(']', file);
}

void print_json_number(FILE *file, double value) {
  if (isfinite(value))
    fprintf(file, "%.15g", value);
  else
    fputs("null", file);
}

void print_html_text(FILE *file, const char *text) { print_escaped(file, text, false); }
