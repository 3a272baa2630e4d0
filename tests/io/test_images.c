/* Our writers against the libraries' readers, and our readers against bytes written out here. */
#include "files.h"

static rg_image read_image(const char *path, uint32_t width, uint32_t height) {
  rg_image image;
  assert_ok(rg_image_read(path, &image));
  assert_true(image.width == width && image.height == height);
  return image;
}

/* Except for the last `forgiven` bytes, which hold no pixels. */
static void assert_every_start_is_refused(const char *path, size_t forgiven) {
  size_t size;
  char *bytes = read_bytes(path, &size);
  for (size_t kept = 0; kept + forgiven < size; kept++) {
    rg_image image;
    assert_fails(rg_image_read(write_bytes("cut", bytes, kept), &image), RG_ERROR_FORMAT, "cut: ");
    assert_true(!image.bytes && !image.floats);
  }
  free(bytes);
}

/* Noise in which some values are very rare, runs of every length, and a gradient. */
static uint8_t *varied_pixels(size_t count) {
  uint8_t *pixels = NEW_ARRAY(uint8_t, count);
  test_random random = {1};
  for (size_t i = 0, run = 0; i < count; i++) {
    if (i < count / 2)
      pixels[i] = (uint8_t)(9 * __builtin_ctz(random_bits(&random) | 1u << 27));
    else if (i > count - count / 8)
      pixels[i] = (uint8_t)(i / 5);
    else if (!run--) {
      run = random_below(&random, 600);
      pixels[i] = (uint8_t)random_bits(&random);
    }
  }
  return pixels;
}

static void png_comes_back_exactly(void **state) {
  (void)state;
  need_library("libpng");
  static const uint32_t sizes[][2] = {{1, 1}, {700, 500}, {65536, 2}, {1, 40000}, {7, 5}};
  for (size_t i = 0; i < COUNT_OF(sizes); i++) {
    size_t count = (size_t)sizes[i][0] * sizes[i][1];
    uint8_t *pixels = varied_pixels(3 * count);
    FILE *file = fopen("a.png", "wb");
    assert_ok(rg_write_png(file, sizes[i][0], sizes[i][1], pixels));
    assert_true(count < 100 || ftell(file) < 2 * (long)count);
    assert_int_equal(fclose(file), 0);
    rg_image image = read_image("a.png", sizes[i][0], sizes[i][1]);
    for (size_t j = 0; j < 4 * count; j++)
      if (image.bytes[j] != (j % 4 == 3 ? 255 : pixels[j - j / 4])) fail_msg("byte %zu differs", j);
    rg_image_free(&image);
    free(pixels);
  }
  assert_every_start_is_refused("a.png", 12);
}

static const float radiance[2][3][3] = {{{1e30f, 2, 3}, {4, 5, 6}, {7, 8, 0.1f}},
                                        {{-1, 0, 1e-30f}, {1, 1, 1}, {9, 8, 7}}};

static void assert_holds_radiance(const char *path) {
  rg_image image = read_image(path, 3, 2);
  for (size_t i = 0; i < 6; i++) {
    assert_memory_equal(image.floats + 4 * i, radiance[i / 3][i % 3], sizeof(float[3]));
    assert_true(image.floats[4 * i + 3] == 1);
  }
  rg_image_free(&image);
  assert_every_start_is_refused(path, 0);
}

static void pfm_runs_from_the_bottom_in_either_byte_order(void **state) {
  (void)state;
  FILE *file = fopen("a.pfm", "wb");
  assert_ok(rg_write_pfm(file, 3, 2, (const float *)radiance));
  assert_int_equal(fclose(file), 0);
  assert_holds_radiance("a.pfm");
  static const char grey[] = "Pf\n1 3\n1.0\n\x40\0\0\0\x7F\xC0\0\0\x7F\x80\0\0";
  rg_image image = read_image(write_bytes("grey.pfm", grey, sizeof grey - 1), 1, 3);
  assert_vector(((float[]){image.floats[2], image.floats[6], image.floats[10]}), 65504, 0, 2);
  rg_image_free(&image);
}

static void exr_keeps_floats_beside_other_channels(void **state) {
  (void)state;
  need_library("OpenEXR");
  const float *rgb = (const float *)radiance;
  const rg_channel channels[] = {{"R", rgb, 3},        {"G", rgb + 1, 3}, {"B", rgb + 2, 3},
                                 {"albedo.R", rgb, 1}, {"Z", rgb, 0},     {"R", rgb, 1}};
  FILE *file = fopen("a.exr", "wb");
  assert_fails(rg_write_exr(file, 3, 2, channels, 6), RG_ERROR_ARGUMENT, "'R'");
  assert_ok(rg_write_exr(file, 3, 2, channels, 5));
  assert_int_equal(fclose(file), 0);
  assert_holds_radiance("a.exr");
}

/* Each is a grey ramp of 40 x 24 pixels, (x + y) / 64, written by that format's own library. */
static void compressed_files_hold_their_ramp(void **state) {
  (void)state;
  need_library("OpenEXR");
  need_library("libjpeg-turbo");
  need_library("libpng");
  static const char *const names[] = {"piz.exr", "tiled-zip.exr", "dwaa.exr", "progressive.jpg",
                                      "16-bit.png"};
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    char path[512];
    (void)snprintf(path, sizeof path, TEST_SOURCE_DIR "/ramps/%s", names[i]);
    rg_image image = read_image(path, 40, 24);
    for (int j = 0; j < 4 * 40 * 24; j++) {
      int steps = j / 4 % 40 + j / 4 / 40;
      assert_near(image.floats ? image.floats[j] : image.bytes[j] / 255.0,
                  j % 4 == 3 ? 1 : steps / 64.0, 0.02);
    }
    rg_image_free(&image);
  }
  assert_every_start_is_refused(TEST_SOURCE_DIR "/ramps/progressive.jpg", 0);
}

static void hdr_rows_are_packed_or_plain(void **state) {
  (void)state;
  rg_image image = read_image(CORPUS "image/hdr", 8, 2);
  assert_vector(image.floats, 9 / 256.0, 9 / 256.0, 9 / 256.0);
  assert_true(image.floats[4 * 7] == ldexpf(9, 4 - 136));
  assert_vector(image.floats + 4 * 15, 4, 129 / 32.0, 130 / 32.0);
  rg_image_free(&image);
  assert_every_start_is_refused(CORPUS "image/hdr", 0);
}

static void tga_is_plain_or_in_runs(void **state) {
  (void)state;
  rg_image image = read_image(CORPUS "image/tga-palette-runs", 2, 2);
  assert_memory_equal(image.bytes, "\6\5\4\xFF\6\5\4\xFF\3\2\1\xFF\6\5\4\xFF", 16);
  rg_image_free(&image);
  assert_every_start_is_refused(CORPUS "image/tga-palette-runs", 0);
  image = read_image(
      write_bytes("upward.tga", "\0\0\2\0\0\0\0\0\0\0\0\0\1\0\2\0\x20\0abc\0def", 26), 1, 2);
  assert_memory_equal(image.bytes,
                      "fed\xFF"
                      "cba\xFF",
                      8);
  rg_image_free(&image);
}

static void sizes_past_the_limit_or_the_file_are_refused(void **state) {
  (void)state;
  rg_image image;
  assert_fails(rg_image_read(write_text("a.pfm", "PF 65537 1 -1\n"), &image), RG_ERROR_LIMIT,
               "65536");
  assert_fails(rg_image_read(write_text("a.hdr", "#?\n\n-Y 20000 +X 20000\n"), &image),
               RG_ERROR_FORMAT, "more than the file holds");
  if (has_library("OpenEXR"))
    assert_fails(rg_image_read(CORPUS "image/exr-vast-attribute", &image), RG_ERROR_FORMAT,
                 "attribute");
  rg_image_format format;
  assert_ok(rg_image_format_of("a.b/C.EXR", &format));
  assert_int_equal(format, RG_IMAGE_EXR);
  assert_fails(rg_image_format_of("a.png/b", &format), RG_ERROR_ARGUMENT, ".png, .exr or .pfm");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(png_comes_back_exactly),
      cmocka_unit_test(pfm_runs_from_the_bottom_in_either_byte_order),
      cmocka_unit_test(exr_keeps_floats_beside_other_channels),
      cmocka_unit_test(compressed_files_hold_their_ramp),
      cmocka_unit_test(hdr_rows_are_packed_or_plain),
      cmocka_unit_test(tga_is_plain_or_in_runs),
      cmocka_unit_test(sizes_past_the_limit_or_the_file_are_refused)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
