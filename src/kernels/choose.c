#include "kernels/kernels.h"

#include <stdlib.h>
#include <strings.h>

extern const rgi_kernels rgi_kernels_portable, rgi_kernels_neon, rgi_kernels_avx2,
    rgi_kernels_avx512;

/* Whether RAYGROVE_ISA leaves room for kernels of this rank. */
static inline bool is_allowed(const char *isa) {
  static const char *const rising[] = {"portable", "neon", "avx2", "avx512"};
  const char *cap = getenv("RAYGROVE_ISA");
  for (size_t rank = 0; cap && strcasecmp(rising[rank], isa) != 0; rank++)
    if (strcasecmp(rising[rank], cap) == 0) return false;
  return true;
}

const rgi_kernels *rgi_choose_kernels(void) {
#ifdef __x86_64__
  /* These builtins also check that the operating system saves the registers. */
  __builtin_cpu_init();
  bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
              __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  bool avx512 = avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  if (avx512 && is_allowed("avx512")) return &rgi_kernels_avx512;
  if (avx2 && is_allowed("avx2")) return &rgi_kernels_avx2;
#elif defined(__aarch64__)
  if (is_allowed("neon")) return &rgi_kernels_neon;
#endif
  return &rgi_kernels_portable;
}

const char *rg_isa_name(void) { return rgi_choose_kernels()->isa; }
