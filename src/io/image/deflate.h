/* A small zlib compressor (RFC 1950 and 1951), so that writing a PNG needs no library.
 * It codes runs and single bytes only, which is what filtered rows of a rendering consist of. */
#pragma once

#include "io/array.h"

typedef struct {
  rgi_array output; /* of bytes; the caller may take them out between blocks, and frees it */
  uint64_t bits;    /* not yet in `output` */
  unsigned bit_count;
  uint32_t sum, sum_of_sums; /* Adler-32 */
  bool started;
} rgi_deflater;

/* Compresses one more block, of 1 to 2^24 bytes, of a stream that starts zeroed. */
rg_status rgi_deflate(rgi_deflater *deflater, const uint8_t *bytes, size_t size, bool last);
