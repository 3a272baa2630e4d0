/* Decimal text to double. Up to 19 digits with a modest exponent, which is all that mesh files and
 * tables hold in practice, take one exact operation (Clinger 1990, "How to read floating point
 * numbers accurately"). The C library reads the rest. */
#include "io/number.h"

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

/* digits / 10^power by integer division. The quotient has at least 63 bits and its lowest records
 * a remainder, so the one rounding to 53 bits is the right one. */
static double divide_exactly(uint64_t digits, int power) {
  static const uint64_t powers_of_five[] = {1,       5,        25,        125,        625,
                                            3125,    15625,    78125,     390625,     1953125,
                                            9765625, 48828125, 244140625, 1220703125, 6103515625};
  uint64_t divisor = powers_of_five[power / 2] * powers_of_five[power - power / 2];
  int digits_shift = __builtin_clzll(digits), divisor_shift = __builtin_clzll(divisor);
  unsigned __int128 dividend = (unsigned __int128)(digits << digits_shift) << 63;
  divisor <<= divisor_shift;
  uint64_t quotient = (uint64_t)(dividend / divisor);
  quotient |= (unsigned __int128)quotient * divisor != dividend;
  uint64_t scale = (uint64_t)(1023 + divisor_shift - digits_shift - 63 - power) << 52;
  return (double)quotient * rgi_load_scalar(&scale, RGI_FLOAT64, false);
}

static inline const char *take_digits(const char *at, uint64_t *digits) {
  uint64_t value = *digits;
  for (; rgi_is_digit(*at); at++) value = value * 10 + (uint64_t)(*at - '0');
  *digits = value;
  return at;
}

static ptrdiff_t leading_zeros(const char *at) {
  ptrdiff_t zeros = 0;
  for (; *at == '0' || *at == '.'; at++) zeros += *at == '0';
  return zeros;
}

static inline char *parse_double(const char *text, double *value) {
  bool negative = *text == '-';
  const char *first = text + (negative | (*text == '+'));
  uint64_t digits = 0;
  const char *at = take_digits(first, &digits);
  ptrdiff_t digit_count = at - first;
  int64_t power = 0;
  if (*at == '.') {
    const char *fraction = at + 1;
    at = take_digits(fraction, &digits);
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
  else if (digits && power <= 0 && power >= -EXACT_POWERS_OF_FIVE)
    magnitude = divide_exactly(digits, (int)-power);
  else
    return parse_with_library(text, value);
  /* Signs are unpredictable, so there is no branch on them. */
  *value = magnitude * (1 - 2 * negative);
  return (char *)at;
}

char *rgi_parse_double(const char *text, double *value) { return parse_double(text, value); }

size_t rgi_parse_doubles(char **text, double *values, size_t most) {
  char *at = rgi_skip_blanks(*text);
  size_t count = 0;
  for (; count < most && *at; count++) {
    double value;
    const char *end = parse_double(at, &value);
    if (!end || ((unsigned char)*end > ' ' && *end != '#')) break;
    values[count] = value;
    at = rgi_skip_blanks(end);
  }
  *text = at;
  return count;
}
