/* Decimal text to double. Up to 19 digits with a modest exponent, which is all that mesh files and
 * tables hold in practice, take one exact operation (Clinger 1990, "How to read floating point
 * numbers accurately"). The C library reads the rest. */
#include "io/words.h"

#include <locale.h>
#include <stdlib.h>

enum { EXACT_DIGITS = 19, EXACT_POWERS_OF_TEN = 22, EXACT_POWERS_OF_FIVE = 27 };

static const double powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                       1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static char *parse_with_library(const char *text, double *value) {
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  if (!plain) return NULL;
  char *end;
  *value = strtod_l(text, &end, plain);
  freelocale(plain);
  return end == text ? NULL : end;
}

/* 1 / five_power, rounded down to 64 significant bits. */
#define RECIPROCAL(five_power)                                                                     \
  (uint64_t)(((unsigned __int128)1 << (127 - __builtin_clzll(five_power))) / (five_power))
#define THREE_RECIPROCALS(first) RECIPROCAL(first), RECIPROCAL((first)*5), RECIPROCAL((first)*25)
#define NINE_RECIPROCALS(first)                                                                    \
  THREE_RECIPROCALS(first), THREE_RECIPROCALS((first)*125), THREE_RECIPROCALS((first)*15625)

/* digits / 10^power by one multiplication (Lemire 2021, "Number parsing at a gigabyte per second").
 * The product falls short by less than 2. Returns false where that could change the rounding. */
static inline bool divide_by_power_of_ten(uint64_t digits, int power, double *quotient) {
  static const uint64_t reciprocals[EXACT_POWERS_OF_FIVE] = {
      NINE_RECIPROCALS(5ull), NINE_RECIPROCALS(9765625ull), NINE_RECIPROCALS(19073486328125ull)};
  int shift = __builtin_clzll(digits), bits_of_ten_power = (power * 217706 >> 16) + 1;
  int64_t product = (int64_t)((unsigned __int128)(digits << shift) * reciprocals[power - 1] >> 65);
  uint64_t scale = (uint64_t)(1023 + 2 - shift - bits_of_ten_power) << 52;
  *quotient = (double)product * rgi_load_scalar(&scale, RGI_FLOAT64, false);
  return (double)product == (double)(product + 2);
}

static inline const char *take_digits(const char *at, uint64_t *digits) {
  uint64_t value = *digits;
  for (uint64_t digit; (digit = (uint64_t)(unsigned char)*at - '0') < 10; at++)
    value = value * 10 + digit;
  *digits = value;
  return at;
}

static ptrdiff_t leading_zeros(const char *at) {
  ptrdiff_t zeros = 0;
  for (; *at == '0' || *at == '.'; at++) zeros += *at == '0';
  return zeros;
}

/* The same for text with padding, with the first eight at once (Lemire 2021, "Number parsing at a
 * gigabyte per second"). */
static inline const char *take_many_digits(const char *at, uint64_t *digits) {
  static const uint32_t scales[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
  uint64_t bytes = rgi_load_u64(at, false) ^ RGI_EACH_BYTE('0');
  uint64_t others = (bytes | (bytes + RGI_EACH_BYTE(0x80 - 10))) & RGI_EACH_BYTE(0x80);
  unsigned count = others ? (unsigned)__builtin_ctzll(others) / 8 : 8;
  if (!count) return at;
  bytes <<= 8 * (8 - count);
  bytes = (bytes * 10 + (bytes >> 8)) & 0x00FF00FF00FF00FFu;
  bytes = (bytes * 100 + (bytes >> 16)) & 0x0000FFFF0000FFFFu;
  *digits = *digits * scales[count] + (uint32_t)(bytes * 10000 + (bytes >> 32));
  return count < 8 ? at + count : take_digits(at + 8, digits);
}

RGI_INLINE char *parse_double(const char *text, bool padded, double *value) {
  bool negative = *text == '-';
  const char *first = text + (negative | (*text == '+'));
  uint64_t digits = 0;
  const char *at = take_digits(first, &digits);
  ptrdiff_t digit_count = at - first;
  int64_t power = 0;
  if (*at == '.') {
    const char *fraction = at + 1;
    at = padded ? take_many_digits(fraction, &digits) : take_digits(fraction, &digits);
    power = fraction - at;
    digit_count -= power;
  }
  if (!digit_count) {
    bool named = (*first | 0x20) == 'i' || (*first | 0x20) == 'n';
    return named ? parse_with_library(text, value) : NULL;
  }
  if ((*at | 0x20) == 'e') {
    int64_t exponent;
    at = rgi_parse_integer(at + 1, &exponent);
    if (!at) return parse_with_library(text, value);
    power += exponent;
  }
  if (digit_count > EXACT_DIGITS && digit_count - leading_zeros(first) > EXACT_DIGITS)
    return parse_with_library(text, value);

  double magnitude;
  if (digits >> 53 == 0 && llabs(power) <= EXACT_POWERS_OF_TEN)
    magnitude = power <= 0 ? (double)(int64_t)digits / powers_of_ten[-power]
                           : (double)(int64_t)digits * powers_of_ten[power];
  else if (!digits || power >= 0 || power < -EXACT_POWERS_OF_FIVE ||
           !divide_by_power_of_ten(digits, (int)-power, &magnitude))
    return parse_with_library(text, value);
  /* Signs are unpredictable, so there is no branch on them. */
  *value = magnitude * (1 - 2 * negative);
  return (char *)at;
}

char *rgi_parse_double(const char *text, double *value) { return parse_double(text, false, value); }

size_t rgi_parse_doubles(char **text, double *values, size_t most) {
  char *at = rgi_skip_blanks(*text);
  size_t count = 0;
  for (; count < most && *at; count++) {
    double value;
    const char *end = parse_double(at, true, &value);
    if (!end || ((unsigned char)*end > ' ' && *end != '#')) break;
    values[count] = value;
    at = rgi_skip_blanks(end);
  }
  *text = at;
  return count;
}
