/* Numbers, lines and locales. */
#include "files.h"

#include "io/stream.h"
#include "io/words.h"

#include <locale.h>

static void assert_reads_as_strtod(const char *number) {
  char padded[512] = "", *text = padded, *end;
  (void)snprintf(padded, sizeof padded - RGI_LINE_PADDING, "%s", number);
  double expected = strtod(padded, &end), one = 0, of_many = 0;
  assert_ptr_equal(rgi_parse_double(padded, &one), end);
  assert_int_equal(rgi_parse_doubles(&text, &of_many, 1), 1);
  if (one != expected || of_many != expected || signbit(one) != signbit(expected))
    fail_msg("%s reads as %a and %a, not %a", number, one, of_many, expected);
}

static void numbers_are_correctly_rounded(void **state) {
  (void)state;
  static const char *const hard[] = {"0",
                                     "-0",
                                     "-0.000",
                                     "+1",
                                     ".5",
                                     "5.",
                                     "1E3",
                                     "1e+003",
                                     "0e999",
                                     "1e400",
                                     "1e-400",
                                     "4.9e-324",
                                     "9007199254740993",
                                     "9007199254740992.5",
                                     "9007199254740993.001",
                                     "4503599627370497.5",
                                     "18446744073709551616",
                                     "0.000000000000000000000000000001",
                                     "5400000.30",
                                     "-inf",
                                     "Infinity",
                                     "1.00000000000000011102230246251565404236316680908203125",
                                     "1e0000000000000000000001"};
  for (size_t i = 0; i < COUNT_OF(hard); i++) assert_reads_as_strtod(hard[i]);
  test_random random = {7};
  for (int i = 0; i < 100000; i++) {
    double value = (random_bits(&random) + random_bits(&random) * 0x1p-32 - 0x1p31) *
                   pow(10, (int)random_below(&random, 40) - 34);
    char text[400];
    (void)snprintf(text, sizeof text, i % 2 ? "%.*e" : "%.*f", (int)random_below(&random, 22),
                   value);
    assert_reads_as_strtod(text);
  }
}

static void other_words_are_not_numbers(void **state) {
  (void)state;
  static char words[][32] = {"",     "-",  ".",   "e5", "1,5",      "1.2.3",
                             "0x10", "1e", "--1", "no", "1\xC2\xB2"};
  for (size_t i = 0; i < COUNT_OF(words); i++) {
    char *text = words[i];
    assert_int_equal(rgi_parse_doubles(&text, &(double){0}, 1), 0);
  }
}

/* Lines of every length put each kind of line end across the end of the buffer. */
static void lines_survive_buffer_ends(void **state) {
  (void)state;
  static const char *const ends[] = {"\n", "\r\n", "\r"};
  enum { LINES = 200000 };
  for (size_t shift = 0; shift < 9; shift++) {
    FILE *file = fopen("lines.txt", "wb");
    (void)fprintf(file, "%*s\n", shift ? (int)shift : 1000000, "");
    for (size_t i = 0; i < LINES; i++)
      (void)fprintf(file, "a\t%s", i + 1 < LINES ? ends[shift % 3] : "");
    assert_int_equal(fclose(file), 0);
    rgi_stream stream;
    assert_ok(rgi_stream_open(&stream, "lines.txt"));
    assert_int_equal(strlen(rgi_stream_line(&stream)), shift ? shift : 1000000);
    for (const char *line; (line = rgi_stream_line(&stream));)
      assert_true(strcmp(line, "a\t") == 0);
    assert_ok(stream.status);
    assert_int_equal(stream.line, LINES + 1);
    rgi_stream_close(&stream);
  }
}

static void utf16_reads_as_utf8(void **state) {
  (void)state;
  enum { LINES = 50000 };
  static const uint16_t line[] = {'x', 0xE9, 0xD83C, 0xDF32, '\n'};
  for (int big_endian = 0; big_endian < 2; big_endian++) {
    uint16_t *units = NEW_ARRAY(uint16_t, 1 + 5 * LINES);
    for (size_t i = 0; i <= 5 * LINES; i++)
      units[i] = rgi_load_u16(i ? &line[(i - 1) % 5] : &(uint16_t){0xFEFF}, big_endian);
    rgi_stream stream;
    assert_ok(rgi_stream_open(&stream, write_bytes("wide.txt", units, 2 + 10 * LINES)));
    rgi_stream_begin_text(&stream);
    for (const char *text; (text = rgi_stream_line(&stream));)
      assert_string_equal(text, "x\u00E9\U0001F332");
    assert_ok(stream.status);
    assert_int_equal(stream.line, LINES);
    rgi_stream_close(&stream);
    assert_refused(write_bytes("wide.obj", units, 8), "UTF-16");
    free(units);
  }
}

static void a_decimal_comma_locale_changes_nothing(void **state) {
  (void)state;
  assert_int_equal(setenv("LOCPATH", ".", 1), 0);
  if (system("test -d comma || localedef -i de_DE -f ISO-8859-1 ./comma") != 0 ||
      !setlocale(LC_NUMERIC, "comma"))
    skip();
  assert_string_equal(localeconv()->decimal_point, ",");
  const double corners[] = {0.5, 0, 0, 1.25e-40, 0, 0, 0, 0.1234567890123456789012, 0};
  assert_triangles(
      write_text("comma.obj", "v 0.5 0 0\nv 1.25e-40 0 0\nv 0 0.1234567890123456789012 0\nf 1 2 3"),
      corners);
  if (has_library("cJSON")) {
    rg_scene scene = load(write_text(
        "comma.gltf", "{\"asset\":{\"version\":\"2.0\"},\"nodes\":[{\"camera\":0}],"
                      "\"cameras\":[{\"type\":\"perspective\",\"perspective\":{\"yfov\":0.5}}]}"));
    assert_near(scene.cameras->vertical_fov, 90 / M_PI, 1e-12);
    rg_scene_free(&scene);
  }
  assert_non_null(setlocale(LC_NUMERIC, "C"));
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(numbers_are_correctly_rounded),
                                     cmocka_unit_test(other_words_are_not_numbers),
                                     cmocka_unit_test(lines_survive_buffer_ends),
                                     cmocka_unit_test(utf16_reads_as_utf8),
                                     cmocka_unit_test(a_decimal_comma_locale_changes_nothing)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
