/* Runs operations.isa.c for each instruction set, and checks how one is chosen. */
#include "support/testing.h"

#include <stdlib.h>

#define OPERATIONS_TEST(isa)                                                                       \
  void check_operations_##isa(void);                                                               \
  static void isa##_operations(void **state) {                                                     \
    (void)state;                                                                                   \
    if (!select_isa(#isa)) skip();                                                                 \
    check_operations_##isa();                                                                      \
  }

OPERATIONS_TEST(portable)
#if defined(__x86_64__)
OPERATIONS_TEST(avx2)
OPERATIONS_TEST(avx512)
#elif defined(__aarch64__)
OPERATIONS_TEST(neon)
#endif

static void the_environment_only_caps_the_choice(void **state) {
  (void)state;
  unsetenv("RAYGROVE_ISA");
  const char *best = rg_isa_name();
#ifdef __aarch64__
  assert_string_equal(best, "neon");
#endif
  select_isa("avx512");
  assert_string_equal(rg_isa_name(), best);
  assert_true(select_isa("portable"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
    cmocka_unit_test(the_environment_only_caps_the_choice),
    cmocka_unit_test(portable_operations),
#if defined(__x86_64__)
    cmocka_unit_test(avx2_operations),
    cmocka_unit_test(avx512_operations),
#elif defined(__aarch64__)
    cmocka_unit_test(neon_operations),
#endif
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
