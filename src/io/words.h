/* The words of a line, read eight bytes at a time. The line must be followed by RGI_LINE_PADDING
 * readable bytes, as those of a stream are. */
#pragma once

#include "base/compiler.h"
#include "io/number.h"

#define RGI_LINE_PADDING 8
#define RGI_EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

/* Sets the top bit of the first byte that is below `limit` <= 128, and of none before it. */
static inline uint64_t rgi_bytes_below(uint64_t bytes, uint8_t limit) {
  return (bytes - RGI_EACH_BYTE(limit)) & ~bytes & RGI_EACH_BYTE(0x80);
}

/* The length up to the first LF, CR or zero byte. */
static inline size_t rgi_line_length(const char *text) {
  for (const char *at = text;; at++) {
    uint64_t controls;
    while (!(controls = rgi_bytes_below(rgi_load_u64(at, false), '\r' + 1))) at += 8;
    at += __builtin_ctzll(controls) / 8;
    if (*at == '\n' || *at == '\r' || !*at) return (size_t)(at - text);
  }
}

static inline char *rgi_skip_word(const char *text) {
  uint64_t ends;
  while (!(ends = rgi_bytes_below(rgi_load_u64(text, false), ' ' + 1))) text += 8;
  return (char *)text + __builtin_ctzll(ends) / 8;
}

/* Moves past `keyword`, in either case, and the blanks after it, if it is the next word. */
RGI_INLINE bool rgi_take_keyword(char **text, const char *keyword) {
  size_t length = strlen(keyword);
  for (size_t done = 0; done < length; done += 8) {
    size_t count = RGI_MIN(length - done, 8);
    uint64_t wanted = 0, case_bits = RGI_EACH_BYTE(0x20);
    RGI_UNROLL
    for (size_t i = 0; i < count; i++) wanted |= (uint64_t)(uint8_t)keyword[done + i] << 8 * i;
    if (((rgi_load_u64(*text + done, false) ^ wanted) & ~case_bits) << 8 * (8 - count))
      return false;
  }
  if ((unsigned char)(*text)[length] > ' ') return false;
  *text = rgi_skip_blanks(*text + length);
  return true;
}

/* Reads up to `most` blank-separated numbers and moves *text to the first word that is not one. */
size_t rgi_parse_doubles(char **text, double *values, size_t most);
