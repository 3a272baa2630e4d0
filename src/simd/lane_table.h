/* For instruction sets that cannot compress: the bytes of entry m number the set bits of m, and
 * then its clear bits. */
#pragma once

#include <stdint.h>

#define RGI_RANK(mask, lane)                                                                       \
  __builtin_popcount(((mask) | (255 ^ (mask)) << 8) &                                              \
                     ((256U >> 8 * ((mask) >> (lane)&1) << (lane)) - 1))
#define RGI_PLACE(mask, lane) ((uint64_t)(lane) << 8 * RGI_RANK(mask, lane))
#define RGI_ENTRY(m)                                                                               \
  (RGI_PLACE(m, 1U) | RGI_PLACE(m, 2U) | RGI_PLACE(m, 3U) | RGI_PLACE(m, 4U) | RGI_PLACE(m, 5U) |  \
   RGI_PLACE(m, 6U) | RGI_PLACE(m, 7U))
#define RGI_ENTRIES_4(m) RGI_ENTRY(m), RGI_ENTRY((m) + 1), RGI_ENTRY((m) + 2), RGI_ENTRY((m) + 3)
#define RGI_ENTRIES_16(m)                                                                          \
  RGI_ENTRIES_4(m), RGI_ENTRIES_4((m) + 4), RGI_ENTRIES_4((m) + 8), RGI_ENTRIES_4((m) + 12)
#define RGI_ENTRIES_64(m)                                                                          \
  RGI_ENTRIES_16(m), RGI_ENTRIES_16((m) + 16), RGI_ENTRIES_16((m) + 32), RGI_ENTRIES_16((m) + 48)

static const uint64_t rgi_lane_table[256] = {RGI_ENTRIES_64(0U), RGI_ENTRIES_64(64U),
                                             RGI_ENTRIES_64(128U), RGI_ENTRIES_64(192U)};
