/* Results must not depend on the caller's rounding mode, flushing of denormals or traps, so every
 * entry point and every job computes between these two calls. */
#pragma once

#include "base/compiler.h"

#include <stdint.h>

#if defined(__x86_64__) || defined(__aarch64__)
typedef uint64_t rgi_float_mode;

#ifdef __x86_64__
#define RGI_STANDARD_MODE 0x1f80U
#define RGI_MODE_CONTROLS 0xffc0U
RGI_INLINE rgi_float_mode rgi_get_float_mode(void) { return __builtin_ia32_stmxcsr(); }
RGI_INLINE void rgi_set_float_mode(rgi_float_mode mode) { __builtin_ia32_ldmxcsr((unsigned)mode); }
#else
#define RGI_STANDARD_MODE 0U
#define RGI_MODE_CONTROLS UINT32_MAX
RGI_INLINE rgi_float_mode rgi_get_float_mode(void) {
  rgi_float_mode mode;
  __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
RGI_INLINE void rgi_set_float_mode(rgi_float_mode mode) {
  __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}
#endif

RGI_INLINE rgi_float_mode rgi_enter_standard_mode(void) {
  rgi_float_mode callers = rgi_get_float_mode();
  if (RGI_UNLIKELY((callers & RGI_MODE_CONTROLS) != RGI_STANDARD_MODE))
    rgi_set_float_mode(RGI_STANDARD_MODE);
  return callers;
}

RGI_INLINE void rgi_restore_mode(rgi_float_mode callers) {
  if (RGI_UNLIKELY((callers & RGI_MODE_CONTROLS) != RGI_STANDARD_MODE)) rgi_set_float_mode(callers);
}

#else
#include <fenv.h>

typedef fenv_t rgi_float_mode;

RGI_INLINE rgi_float_mode rgi_enter_standard_mode(void) {
  fenv_t callers;
  fegetenv(&callers);
  fesetenv(FE_DFL_ENV);
  return callers;
}

RGI_INLINE void rgi_restore_mode(rgi_float_mode callers) { fesetenv(&callers); }
#endif
