/* For instruction sets that cannot compress: nibble k of entry m is the k-th set bit of m. */
#pragma once

#include <stdint.h>

#define RGI_PLACE(mask, lane)                                                                      \
  (((mask) >> (lane)&1U) * (lane) << 4 * __builtin_popcount((mask) & ((1U << (lane)) - 1)))
#define RGI_ENTRY(m)                                                                               \
  (RGI_PLACE(m, 1U) | RGI_PLACE(m, 2U) | RGI_PLACE(m, 3U) | RGI_PLACE(m, 4U) | RGI_PLACE(m, 5U) |  \
   RGI_PLACE(m, 6U) | RGI_PLACE(m, 7U))
#define RGI_ENTRIES_4(m) RGI_ENTRY(m), RGI_ENTRY((m) + 1), RGI_ENTRY((m) + 2), RGI_ENTRY((m) + 3)
#define RGI_ENTRIES_16(m)                                                                          \
  RGI_ENTRIES_4(m), RGI_ENTRIES_4((m) + 4), RGI_ENTRIES_4((m) + 8), RGI_ENTRIES_4((m) + 12)
#define RGI_ENTRIES_64(m)                                                                          \
  RGI_ENTRIES_16(m), RGI_ENTRIES_16((m) + 16), RGI_ENTRIES_16((m) + 32), RGI_ENTRIES_16((m) + 48)

static const uint32_t rgi_compress_table[256] = {RGI_ENTRIES_64(0U), RGI_ENTRIES_64(64U),
                                                 RGI_ENTRIES_64(128U), RGI_ENTRIES_64(192U)};
