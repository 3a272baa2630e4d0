/* Each material draws directions with the density that it reports, and conserves energy. */
#include "render/bsdf.h"
#include "render/sampler.h"
#include "render/scenes.h"

enum { ROWS = 10, COLUMNS = 16, BINS = ROWS * COLUMNS, SAMPLES = 60000, SUBDIVISIONS = 24 };

typedef struct {
  const char *name;
  rgi_finish finish;
} specimen;

#define WHITE .base_color = {1, 1, 1}, .head_on_reflectance = {0.04f, 0.04f, 0.04f}
#define GLASS WHITE, .specular = 1, .transmission = 1, .solid = true

static const specimen specimens[] = {
    {"diffuse", {WHITE, .ior = 1.5f}},
    {"mirror", {WHITE, .metallic = 1, .ior = 1.5f}},
    {"metal", {WHITE, .metallic = 1, .roughness = 0.5f, .ior = 1.5f}},
    {"matt metal", {WHITE, .metallic = 1, .roughness = 1, .ior = 1.5f}},
    {"plastic", {WHITE, .specular = 1, .roughness = 0.45f, .ior = 1.5f}},
    {"polished plastic", {WHITE, .specular = 1, .ior = 1.5f}},
    {"glass", {GLASS, .ior = 1.5f}},
    {"frosted glass", {GLASS, .roughness = 0.7f, .ior = 1.5f}},
    {"frosted glass from inside", {GLASS, .roughness = 0.6f, .ior = 1 / 1.5f}},
    {"frosted pane", {WHITE, .specular = 1, .transmission = 1, .roughness = 0.5f, .ior = 1.5f}},
    {"clearcoat", {WHITE, .ior = 1.5f, .clearcoat = 1, .clearcoat_roughness = 0.45f}},
    {"velvet", {WHITE, .ior = 1.5f, .sheen_color = {1, 1, 1}, .sheen_roughness = 0.4f}},
    {"everything",
     {WHITE, .metallic = 0.3f, .specular = 1, .roughness = 0.6f, .transmission = 0.5f, .ior = 1.5f,
      .solid = true, .sheen_color = {0.5f, 0.5f, 0.5f}, .sheen_roughness = 0.7f,
      .clearcoat = 0.7f}},
};
static const float view_cosines[] = {1, 0.6f, 0.25f};

static rgi_albedo_table table;

static int tabulate(void **state) {
  (void)state;
  unsigned glass = to_uint(glass_sheet(splat(1.5f)))[0];
  tabulate_albedos(&table, 0);
  tabulate_albedos(&table, glass);
  tabulate_albedos(&table, glass + 1);
  return 0;
}

static bsdf bsdf_of(const rgi_finish *finish, float cosine) {
  rgi_layered_point point = {.point = {.normal = {0, 0, 1}, .shading_normal = {0, 0, 1}},
                             .outgoing = {sqrtf(1 - cosine * cosine), 0, cosine},
                             .coat_normal = {0, 0, 1},
                             .finish = *finish};
  records same = records_from(&point, 0);
  bsdf material;
  set_bsdf(&material, &same, &table);
  return material;
}

static vfloat random_lanes(test_random *random) {
  vfloat lanes = {0};
  for (unsigned lane = 0; lane < LANES; lane++)
    lanes[lane] = (float)(random_bits(random) >> 8) * 0x1p-24f;
  return lanes;
}

static scattering draw(const bsdf *material, test_random *random) {
  pair point;
  point.u = random_lanes(random);
  point.v = random_lanes(random);
  return sample_bsdf(material, point, random_lanes(random));
}

static double expected_share(const bsdf *material, unsigned row, unsigned column) {
  double sum = 0;
  for (unsigned i = 0; i < SUBDIVISIONS * SUBDIVISIONS; i += LANES) {
    vuint cell = i + lane_numbers();
    vfloat polar =
        ((float)row + (to_float(cell / SUBDIVISIONS) + 0.5f) / SUBDIVISIONS) / (2 * ROWS);
    vfloat turns =
        ((float)column + (to_float(cell % SUBDIVISIONS) + 0.5f) / SUBDIVISIONS) / COLUMNS - 0.5f;
    vfloat density =
        respond(material, around_z(sin_turns(polar), turns, cos_turns(polar))).density *
        sin_turns(polar);
    for (unsigned lane = 0; lane < LANES; lane++) sum += density[lane];
  }
  return sum * 2 * M_PI * M_PI / (BINS * SUBDIVISIONS * SUBDIVISIONS);
}

/* Pearson's statistic, in standard deviations above its mean. One more bin takes the smooth and the
 * failed samples, and the bins too small to count alone. */
static double chi_squared(const bsdf *material, test_random *random) {
  double observed[BINS] = {0}, statistic = 0, rest_observed = SAMPLES, rest_expected = SAMPLES,
         freedom = 1;
  for (unsigned i = 0; i < SAMPLES; i += LANES) {
    scattering next = draw(material, random);
    for (unsigned lane = 0; lane < LANES; lane++) {
      if (next.density[lane] == 0) continue;
      double polar = acos(fmax(-1, fmin(next.direction.z[lane], 1))) / M_PI;
      double turns =
          atan2((double)next.direction.y[lane], next.direction.x[lane]) / (2 * M_PI) + 0.5;
      observed[RGI_MIN((unsigned)(polar * ROWS), ROWS - 1) * COLUMNS +
               (unsigned)(turns * COLUMNS) % COLUMNS]++;
    }
  }
  for (unsigned bin = 0; bin < BINS; bin++) {
    double expected = SAMPLES * expected_share(material, bin / COLUMNS, bin % COLUMNS);
    if (expected < 10) continue;
    statistic += pow(observed[bin] - expected, 2) / expected;
    rest_observed -= observed[bin], rest_expected -= expected;
    freedom++;
  }
  statistic += pow(rest_observed - rest_expected, 2) / fmax(rest_expected, 10);
  return (statistic - freedom) / sqrt(2 * freedom);
}

static void samples_follow_the_reported_density(void **state) {
  (void)state;
  test_random random = {1};
  for (size_t i = 0; i < COUNT_OF(specimens); i++)
    for (size_t k = 0; k < COUNT_OF(view_cosines); k++) {
      bsdf material = bsdf_of(&specimens[i].finish, view_cosines[k]);
      double excess = chi_squared(&material, &random);
      if (!(excess < 4.5))
        fail_msg("%s at cosine %g: %g deviations", specimens[i].name, view_cosines[k], excess);
    }
}

static void white_materials_return_all_light_and_no_more(void **state) {
  (void)state;
  test_random random = {2};
  for (size_t i = 0; i < COUNT_OF(specimens); i++)
    for (size_t k = 0; k < COUNT_OF(view_cosines); k++) {
      const rgi_finish *finish = &specimens[i].finish;
      bsdf material = bsdf_of(finish, view_cosines[k]);
      /* A refracted beam has other radiance, but the same power. */
      vfloat squeeze = splat(finish->solid ? finish->ior * finish->ior : 1);
      double albedo = 0;
      for (unsigned n = 0; n < SAMPLES; n += LANES) {
        scattering next = draw(&material, &random);
        vfloat power = next.weight.x * pick(next.direction.z < 0, squeeze, splat(1));
        for (unsigned lane = 0; lane < LANES; lane++) albedo += power[lane] / SAMPLES;
      }
      if (!(fabs(albedo - 1) < 0.01))
        fail_msg("%s at cosine %g returns %g", specimens[i].name, view_cosines[k], albedo);
    }
}

static void extreme_parameters_give_finite_weights(void **state) {
  (void)state;
  static const float extremes[] = {0, 1e-6f, 0.0317f, 0.5f, 1}, indices[] = {1.5f, 1 / 1.5f};
  test_random random = {3};
#define EXTREME extremes[random_below(&random, COUNT_OF(extremes))]
  for (unsigned i = 0; i < 20000; i++) {
    rgi_finish finish = {{EXTREME, EXTREME, EXTREME},
                         EXTREME,
                         {EXTREME, EXTREME, EXTREME},
                         EXTREME,
                         EXTREME,
                         EXTREME,
                         indices[i % 2],
                         i / 2 % 2,
                         {EXTREME, EXTREME, EXTREME},
                         EXTREME,
                         EXTREME,
                         EXTREME,
                         0,
                         0};
    bsdf material = bsdf_of(&finish, fmaxf(EXTREME, 1e-4f));
    pair point = {{0, BELOW_ONE, BELOW_ONE, random_lanes(&random)[0]}, random_lanes(&random)};
    scattering next = sample_bsdf(&material, point, random_lanes(&random));
    vfloat sum = next.weight.x + next.weight.y + next.weight.z + vabs(next.density);
    assert_false(any(~((sum >= 0) & (sum < INFINITY))));
    assert_false(any((sum > 0) & ~(vabs(dot(next.direction, next.direction) - 1) < 1e-5f)));
  }
}

static void samples_are_stratified_in_every_shape_of_cell(void **state) {
  (void)state;
  enum { BITS = 8, COUNT = 1 << BITS };
  for (unsigned wide = 0; wide <= BITS; wide++) {
    bool taken[COUNT] = {false};
    for (unsigned i = 0; i < COUNT; i += LANES) {
      pair point =
          sample_pair((sampler){splat_uint(wide), reverse_bits(3 * COUNT + i + lane_numbers())},
                      wide, USE_DIRECTION);
      vuint cell = to_uint(point.u * (float)(1 << wide)) << (BITS - wide) |
                   to_uint(point.v * (float)(COUNT >> wide));
      for (unsigned lane = 0; lane < LANES; lane++) taken[cell[lane]] = true;
    }
    assert_null(memchr(taken, false, sizeof taken));
  }
}

static void series_match_the_c_library(void **state) {
  (void)state;
  for (int i = -1000; i <= 1000; i++) {
    double turns = (float)i / 1001, angle = 2 * M_PI * turns, size = (float)exp(60 * turns);
    assert_near(sin_turns(splat((float)turns))[0], sin(angle), 1e-6);
    assert_near(cos_turns(splat((float)turns))[0], cos(angle), 1e-6);
    assert_near(atan2_turns(splat((float)sin(angle / 2)), splat((float)cos(angle / 2)))[0],
                turns / 2, 1e-7);
    assert_near(vlog(splat((float)size))[0], log(size), 1e-5);
    assert_near(exp_minus(splat((float)fabs(20 * turns)))[0] / exp(-fabs(20 * turns)), 1, 1e-5);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(samples_follow_the_reported_density),
      cmocka_unit_test(white_materials_return_all_light_and_no_more),
      cmocka_unit_test(extreme_parameters_give_finite_weights),
      cmocka_unit_test(samples_are_stratified_in_every_shape_of_cell),
      cmocka_unit_test(series_match_the_c_library),
  };
  return cmocka_run_group_tests(tests, tabulate, NULL);
}
