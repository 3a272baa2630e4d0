/* Hints for GCC and Clang. */
#pragma once

/* With a sanitizer's checks in every copy, inlined kernels take six times as long to compile. */
#ifdef RGI_SANITIZED
#define RGI_INLINE static inline __attribute__((unused))
#define RGI_UNROLL
#else
#define RGI_INLINE static inline __attribute__((always_inline))
#define RGI_UNROLL _Pragma("GCC unroll 16")
#endif
#define RGI_NOINLINE __attribute__((noinline))
#define RGI_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define RGI_PASTE_TOKENS(a, b) a##_##b
#define RGI_PASTE(a, b) RGI_PASTE_TOKENS(a, b)
#define RGI_QUOTE_TOKEN(a) #a
#define RGI_QUOTE(a) RGI_QUOTE_TOKEN(a)

#define RGI_MIN(a, b) ((a) < (b) ? (a) : (b))
#define RGI_MAX(a, b) ((a) > (b) ? (a) : (b))
