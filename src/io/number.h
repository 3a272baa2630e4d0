/* Numbers in text and in bytes. The locale changes nothing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline bool rgi_is_digit(char c) { return (unsigned char)(c - '0') < 10; }
/* Spaces, tabs and other control characters, but not the end of the text. */
static inline bool rgi_is_blank(char c) { return (unsigned char)(c - 1) < ' '; }

static inline char *rgi_skip_blanks(const char *text) {
  while (rgi_is_blank(*text)) text++;
  return (char *)text;
}

/* Reads the decimal number, "inf" or "nan" at the very start of `text`, correctly rounded.
 * Returns what follows it, or null where there is none. */
char *rgi_parse_double(const char *text, double *value);

/* The same for an integer of up to 18 digits, with an optional sign. */
static inline char *rgi_parse_integer(const char *text, int64_t *value) {
  const char *digits = text + (*text == '-' || *text == '+'), *at = digits;
  uint64_t magnitude = 0;
  for (; rgi_is_digit(*at); at++) magnitude = magnitude * 10 + (uint64_t)(*at - '0');
  if (at == digits || at - digits > 18) return NULL;
  *value = *text == '-' ? -(int64_t)magnitude : (int64_t)magnitude;
  return (char *)at;
}

typedef enum {
  RGI_INT8,
  RGI_UINT8,
  RGI_INT16,
  RGI_UINT16,
  RGI_INT32,
  RGI_UINT32,
  RGI_INT64,
  RGI_UINT64,
  RGI_FLOAT32,
  RGI_FLOAT64
} rgi_scalar_type;

static inline size_t rgi_scalar_size(rgi_scalar_type type) {
  static const uint8_t sizes[] = {1, 1, 2, 2, 4, 4, 8, 8, 4, 8};
  return sizes[type];
}

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "files are read on little-endian hosts");

#define RGI_DEFINE_LOAD(bits)                                                                      \
  static inline uint##bits##_t rgi_load_u##bits(const void *bytes, bool big_endian) {              \
    uint##bits##_t value;                                                                          \
    memcpy(&value, bytes, sizeof value);                                                           \
    return big_endian ? __builtin_bswap##bits(value) : value;                                      \
  }
RGI_DEFINE_LOAD(16)
RGI_DEFINE_LOAD(32)
RGI_DEFINE_LOAD(64)

/* `bytes` need not be aligned. */
static inline double rgi_load_scalar(const void *bytes, rgi_scalar_type type, bool big_endian) {
  union {
    uint32_t bits32;
    uint64_t bits64;
    float float32;
    double float64;
  } as;
  switch (type) {
  case RGI_INT8:
    return *(const int8_t *)bytes;
  case RGI_UINT8:
    return *(const uint8_t *)bytes;
  case RGI_INT16:
    return (int16_t)rgi_load_u16(bytes, big_endian);
  case RGI_UINT16:
    return rgi_load_u16(bytes, big_endian);
  case RGI_INT32:
    return (int32_t)rgi_load_u32(bytes, big_endian);
  case RGI_UINT32:
    return rgi_load_u32(bytes, big_endian);
  case RGI_INT64:
    return (double)(int64_t)rgi_load_u64(bytes, big_endian);
  case RGI_UINT64:
    return (double)rgi_load_u64(bytes, big_endian);
  case RGI_FLOAT32:
    as.bits32 = rgi_load_u32(bytes, big_endian);
    return as.float32;
  default:
    as.bits64 = rgi_load_u64(bytes, big_endian);
    return as.float64;
  }
}
