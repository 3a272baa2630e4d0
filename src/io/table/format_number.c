/* Floats follow Giulietti, "The Schubfach way to render doubles": scale the rounding interval to a
 * width from 1 to 10, and take a multiple of ten in it or else the nearest integer. A double has
 * bits enough to spare for doing that to a float in plain arithmetic. */
#include "format_number.h"

#include <endian.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define DECADE(d)                                                                                  \
  1e##d##0, 1e##d##1, 1e##d##2, 1e##d##3, 1e##d##4, 1e##d##5, 1e##d##6, 1e##d##7, 1e##d##8, 1e##d##9
static const double powers_of_ten[] = {DECADE(0), DECADE(1), DECADE(2),
                                       DECADE(3), DECADE(4), DECADE(5)};

static double times_power_of_ten(double value, int power) {
  return power >= 0 ? value * powers_of_ten[power] : value / powers_of_ten[-power];
}

/* floor(log10(2^power)), or of three quarters of that. */
static int decimal_exponent(int power, bool three_quarters) {
  return (power * 1262611 - (three_quarters ? 524031 : 0)) >> 22;
}

/* One digit a byte, the first in the lowest. Each step splits all lanes in two by multiplying. */
static uint64_t eight_digits(uint32_t value) {
  uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
  uint64_t upper = fours * 10486 >> 20 & 0x0000007F0000007F;
  uint64_t twos = upper | (fours - 100 * upper) << 16;
  upper = twos * 103 >> 10 & 0x000F000F000F000F;
  return upper | (twos - 10 * upper) << 8;
}

/* Long enough to copy 16 bytes from any digit on. */
typedef struct {
  char text[32];
  int first, end; /* of the digits between leading and trailing zeros */
} digit_string;

/* `value` is from 1 to 10^16 - 1. */
static inline void spell_digits(uint64_t value, digit_string *digits) {
  const uint64_t zeros = 0x3030303030303030;
  uint64_t high = eight_digits((uint32_t)(value / 100000000));
  uint64_t low = eight_digits((uint32_t)(value % 100000000));
  const uint64_t words[4] = {htole64(high | zeros), htole64(low | zeros), zeros, zeros};
  memcpy(digits->text, words, sizeof words);
  digits->first = (high ? __builtin_ctzll(high) : 64 + __builtin_ctzll(low)) / 8;
  digits->end = 16 - (low ? __builtin_clzll(low) : 64 + __builtin_clzll(high)) / 8;
}

static char *write_exponent(char *out, int exponent) {
  int magnitude = exponent < 0 ? -exponent : exponent;
  out[0] = 'e';
  out[1] = exponent < 0 ? '-' : '+';
  out[2] = (char)('0' + magnitude / 10);
  out[3] = (char)('0' + magnitude % 10);
  return out + 4;
}

/* Writes significand * 10^exponent as Python would, but without ".0". */
static inline char *write_decimal(char *out, uint64_t significand, int exponent) {
  digit_string digits;
  spell_digits(significand, &digits);
  const char *text = digits.text + digits.first;
  int length = digits.end - digits.first, before_point = 16 - digits.first + exponent;
  if (before_point <= 0 && before_point > -4) {
    memcpy(out, (char[8]){"0.000"}, 8);
    out += 2 - before_point;
    memcpy(out, text, 16);
    return out + length;
  }
  bool scientific = before_point <= 0 || before_point > 16;
  int whole = scientific ? 1 : before_point;
  memcpy(out, text, 16);
  if (length > whole) {
    out[whole] = '.';
    memcpy(out + whole + 1, text + whole, 16);
  }
  out += length > whole ? length + 1 : whole;
  return scientific ? write_exponent(out, before_point - 1) : out;
}

/* Zero, infinity or NaN. */
static char *write_special(char *out, double value) {
  static const char names[][8] = {"0", "inf", "-inf", "nan"};
  static const int lengths[] = {1, 3, 4, 3};
  int kind = (value != 0) + (value < 0) + 2 * !!isnan(value);
  memcpy(out, names[kind], sizeof names[kind]);
  return out + lengths[kind];
}

char *rgi_format_float(char *out, float value) {
  if (value == 0 || !isfinite(value)) return write_special(out, value);
  *out = '-';
  out += value < 0;
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  int biased = (int)(bits >> 23 & 0xFF), power = (biased ? biased : 1) - 150;
  uint32_t fraction = bits & 0x7FFFFF, significand = biased ? fraction | 0x800000 : fraction;
  bool narrow_below = !fraction && biased > 1;
  int exponent = decimal_exponent(power, narrow_below);

  uint64_t gap_bits = (uint64_t)(power + 1023) << 52;
  double gap;
  memcpy(&gap, &gap_bits, sizeof gap);
  gap = times_power_of_ten(gap, -exponent);
  /* The margin covers rounding here, and in readers that go through a double. */
  const double margin = 1e-6;
  double scaled = significand * gap;
  double low = scaled - (narrow_below ? 0.25 : 0.5) * gap + margin,
         high = scaled + 0.5 * gap - margin;
  uint32_t tens = (uint32_t)high / 10 * 10, nearest = (uint32_t)lrint(scaled);
  nearest += nearest < low;
  return write_decimal(out, tens >= low ? tens : nearest, exponent);
}

char *rgi_format_double(char *out, double value) {
  if (value == 0 || !isfinite(value)) return write_special(out, value);
  double magnitude = fabs(value);
  if (magnitude < 1e-40 || magnitude > 1e40)
    return out + snprintf(out, RGI_NUMBER_ROOM, "%.15g", value);
  *out = '-';
  out += value < 0;
  int exponent = decimal_exponent(ilogb(magnitude), false) - 14;
  exponent += times_power_of_ten(magnitude, -exponent) >= 1e15;
  return write_decimal(out, (uint64_t)llrint(times_power_of_ten(magnitude, -exponent)), exponent);
}

char *rgi_format_integer(char *out, int64_t value) {
  *out = '-';
  out += value < 0;
  uint64_t magnitude = (uint64_t)(value < 0 ? -value : value);
  if (magnitude < 10) {
    *out = (char)('0' + magnitude);
    return out + 1;
  }
  digit_string digits;
  spell_digits(magnitude, &digits);
  memcpy(out, digits.text + digits.first, 16);
  return out + 16 - digits.first;
}
