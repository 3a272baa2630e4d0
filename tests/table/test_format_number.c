/* Printed numbers read back as what was printed. The tables themselves are tested in tests/cli. */
#include "io/table/format_number.h"

#include "support/random.h"
#include "support/testing.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char text[RGI_NUMBER_ROOM];

static const char *as_float(float value) {
  *rgi_format_float(text, value) = 0;
  return text;
}

static const char *as_double(double value) {
  *rgi_format_double(text, value) = 0;
  return text;
}

static const char *as_integer(int64_t value) {
  *rgi_format_integer(text, value) = 0;
  return text;
}

static void assert_reads_back(float value) {
  as_float(value);
  if (strtof(text, NULL) != value || (float)strtod(text, NULL) != value)
    fail_msg("%.9g was printed as %s", value, text);
}

static void floats_are_short(void **state) {
  (void)state;
  const char *const spellings[] = {"0",     "1",         "-2.5",       "0.1",      "0.02",
                                   "100",   "0.0001",    "1e-05",      "1e+16",    "3.4028235e+38",
                                   "1e-45", "5400000.5", "0.33333334", "16777216", "inf",
                                   "-inf",  "nan"};
  for (size_t i = 0; i < COUNT_OF(spellings); i++)
    assert_string_equal(as_float(strtof(spellings[i], NULL)), spellings[i]);
}

static void floats_read_back(void **state) {
  (void)state;
  for (int power = -149; power < 128; power++) {
    float value = ldexpf(1, power);
    assert_reads_back(value);
    assert_reads_back(nextafterf(value, 0));
    assert_reads_back(nextafterf(value, FLT_MAX));
  }
  test_random random = {1};
  for (int i = 0; i < 300000; i++) {
    uint32_t bits = random_bits(&random);
    float value;
    memcpy(&value, &bits, sizeof value);
    if (!isnan(value)) assert_reads_back(value);
  }
}

static void doubles_keep_fifteen_digits(void **state) {
  (void)state;
  assert_string_equal(as_double(0.1 + 0.2), "0.3");
  assert_string_equal(as_double(-5400000.3), "-5400000.3");
  assert_string_equal(as_double(1.0 / 3), "0.333333333333333");
  assert_string_equal(as_double(nextafter(1000, 0)), "1000");
  assert_string_equal(as_double(1e300), "1e+300");
  test_random random = {2};
  for (int i = 0; i < 100000; i++) {
    double value = ldexp(random_bits(&random) / 7.0, (int)random_below(&random, 400) - 230);
    assert_near(strtod(as_double(value), NULL), value, value * 1e-14);
  }
}

static void integers_match_printf(void **state) {
  (void)state;
  for (int64_t power = 1; power < 10000000000000000; power *= 10)
    for (int64_t value = -power - 1; value <= power + 1;
         value += llabs(value) < power ? 2 * power - 1 : 1) {
      char expected[32];
      (void)snprintf(expected, sizeof expected, "%lld", (long long)value);
      assert_string_equal(as_integer(value), expected);
    }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(floats_are_short), cmocka_unit_test(floats_read_back),
      cmocka_unit_test(doubles_keep_fifteen_digits), cmocka_unit_test(integers_match_printf)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
