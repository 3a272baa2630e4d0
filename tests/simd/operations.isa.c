/* Each vector operation against its meaning in portable.h, written out for one lane. */
#include "simd/simd.h"
#include "support/testing.h"

#include <float.h>
#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

#define EACH_LANE for (unsigned i = 0; i < RGI_WIDTH; i++)
#define assert_bits(actual, expected)                                                              \
  assert_int_equal(rgi_float_bits(actual), rgi_float_bits(expected))
/* `rule` is an expression in the lane i. */
#define assert_floats(vector, rule) EACH_LANE assert_bits((vector)[i], rule)
#define assert_uints(vector, rule) EACH_LANE assert_int_equal((vector)[i], rule)
#define assert_mask(mask, rule) EACH_LANE assert_int_equal(m_bits(mask) >> i & 1, (bool)(rule))

static vfloat awkward_floats(test_random *random, bool with_nan) {
  const float values[] = {0, -0.0f, 1, -1, INFINITY, -INFINITY, FLT_MAX, FLT_TRUE_MIN, NAN, -NAN};
  vfloat result = {0};
  EACH_LANE {
    uint32_t pick = random_below(random, 2 * COUNT_OF(values));
    bool listed = pick < COUNT_OF(values) && (with_nan || !isnan(values[pick]));
    result[i] = listed ? values[pick] : random_between(random, -4, 4);
  }
  return result;
}

static void check_masks(unsigned bits, unsigned others) {
  vmask mask = m_from_bits(bits), other = m_from_bits(others);
  assert_int_equal(m_bits(mask), bits & RGI_ALL_LANES);
  assert_int_equal(m_bits(m_and(mask, other)), bits & others & RGI_ALL_LANES);
  assert_int_equal(m_bits(m_or(mask, other)), (bits | others) & RGI_ALL_LANES);
  assert_int_equal(m_bits(m_not(mask)), ~bits & RGI_ALL_LANES);
  assert_int_equal(m_count(mask), __builtin_popcount(bits & RGI_ALL_LANES));
  assert_uints(vu_count_before(mask), __builtin_popcount(bits & ((1u << i) - 1)));
  unsigned count = bits % (RGI_WIDTH + 1);
  assert_int_equal(m_bits(m_first(count)), (1u << count) - 1);
}

static void check_comparisons(vfloat a, vfloat b, unsigned bits) {
  vmask mask = m_from_bits(bits);
  vuint x = (vuint)a, y = (vuint)b;
  assert_mask(v_less(a, b), a[i] < b[i]);
  assert_mask(v_less_equal(a, b), a[i] <= b[i]);
  assert_mask(v_less_equal_at(a, b, x >> 3),
              a[(x[i] >> 3) % RGI_WIDTH] <= b[(x[i] >> 3) % RGI_WIDTH]);
  assert_mask(v_equal(a, b), a[i] == b[i]);
  assert_mask(vu_equal(x, y), x[i] == y[i]);
  assert_mask(vu_less(x, y), x[i] < y[i]);
  assert_floats(v_select(mask, a, b), bits >> i & 1 ? a[i] : b[i]);
  assert_floats(v_min(a, b), a[i] < b[i] ? a[i] : b[i]);
  assert_floats(v_max(a, b), a[i] > b[i] ? a[i] : b[i]);
  assert_floats(v_min_where(mask, a, b), bits >> i & 1 && a[i] < b[i] ? a[i] : b[i]);
  assert_floats(v_abs(a), fabsf(a[i]));
  assert_floats(v_sqrt(v_max(a, v_splat(0))), a[i] > 0 ? sqrtf(a[i]) : 0);
}

static void assert_multiply_add(vfloat result, vfloat a, vfloat b, vfloat c) {
  EACH_LANE {
    float separate = a[i] * b[i] + c[i], fused = fmaf(a[i], b[i], c[i]);
    assert_true(result[i] == separate || result[i] == fused ||
                (isnan(result[i]) && (isnan(separate) || isnan(fused))));
  }
}

static void check_shuffles(vfloat a, vuint index, unsigned bits) {
  assert_floats(v_permute(a, index), a[index[i] % RGI_WIDTH]);
  vfloat packed = v_compress(m_from_bits(bits), a);
  unsigned place = 0;
  EACH_LANE if (bits >> i & 1) assert_bits(packed[place++], a[i]);
  vuint named = vu_lanes_of(m_from_bits(bits)), parted = vu_part_lanes(m_from_bits(bits));
  for (unsigned i = 0; i < place; i++) assert_int_equal(named[i], parted[i]);
  place = 0;
  EACH_LANE if (bits >> i & 1) assert_int_equal(parted[place++], i);
  EACH_LANE if (!(bits >> i & 1)) assert_int_equal(parted[place++], i);

  float stored[RGI_WIDTH];
  v_store(stored, a);
  assert_floats((vfloat)vu_gather(stored, index % RGI_WIDTH * 4), a[index[i] % RGI_WIDTH]);
  assert_floats(v_repeat_quad(stored + 1), a[1 + i % 4]);

  uint16_t narrow[RGI_WIDTH + 1];
  vu_store_u16(narrow + 1, index);
  assert_uints(vu_load_u16(narrow + 1), index[i] & 0xffff);
}

static void check_reductions(const vfloat four[4]) {
  quad each = v_least_of_each(four[0], four[1], four[2], four[3]);
  for (int k = 0; k < 4; k++) {
    float least = INFINITY, greatest = -INFINITY;
    EACH_LANE least = fminf(least, four[k][i]), greatest = fmaxf(greatest, four[k][i]);
    assert_near(each[k], least, 0);
    assert_near(v_least(four[k]), least, 0);
    assert_near(v_greatest(four[k]), greatest, 0);
  }
}

static void check_doubles(vfloat floats) {
  float given[RGI_WIDTH], lesser[RGI_WIDTH], *greater = lesser + RGI_HALF;
  v_store(given, floats);
  vdouble a = vd_load_floats(given), b = vd_load_floats(given + RGI_HALF);
  v_store(lesser, v_narrow(vd_min(a, b), vd_max(a, b)));
  unsigned less = 0;
  for (unsigned i = 0; i < RGI_HALF; i++) {
    float x = given[i], y = given[RGI_HALF + i];
    less |= (unsigned)(x < y) << i;
    assert_bits(lesser[i], x < y ? x : y);
    assert_bits(greater[i], x > y ? x : y);
  }
  assert_int_equal(vd_less_bits(a, b), less);
}

/* The data ends where a page that cannot be touched begins. */
static void check_partial_access(test_random *random) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  assert_int_equal(mprotect(pages + page, page, PROT_NONE), 0);
  float *end = (float *)(pages + page);
  for (unsigned count = 0; count <= RGI_WIDTH; count++) {
    vfloat a = awkward_floats(random, true);
    v_store_first(end - count, a, count);
    assert_floats(v_load_first(end - count, count), i < count ? a[i] : 0);
  }
  const float *points[RGI_WIDTH];
  vfloat xyz[3];
  EACH_LANE points[i] = end - 3 - i * 5 % (RGI_WIDTH - 2);
  v_load_points(points, xyz);
  for (int axis = 0; axis < 3; axis++) assert_floats(xyz[axis], points[i][axis]);
  munmap(pages, 2 * page);
}

void RGI_PER_ISA(check_operations)(void) {
  test_random random = {1};
  for (unsigned trial = 0; trial < 1024; trial++) {
    /* Every mask of eight lanes comes up. */
    unsigned bits = random_bits(&random) << 8 | (trial & 0xff);
    vfloat a = awkward_floats(&random, true), b = awkward_floats(&random, true);
    vfloat numbers[4];
    vuint index = {0};
    EACH_LANE index[i] = random_bits(&random);
    for (int k = 0; k < 4; k++) numbers[k] = awkward_floats(&random, false);
    check_masks(bits, random_bits(&random));
    check_comparisons(a, b, bits);
    assert_multiply_add(v_madd(a, b, *numbers), a, b, *numbers);
    assert_multiply_add(v_msub(a, b, *numbers), a, b, -*numbers);
    assert_multiply_add(v_nmadd(a, b, *numbers), -a, b, *numbers);
    assert_floats(v_splat(numbers[0][0]), numbers[0][0]);
    check_shuffles(a, index, bits);
    check_reductions(numbers);
    check_doubles(a);
  }
  check_partial_access(&random);
}
