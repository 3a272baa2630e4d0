#include "io/image/deflate.h"

#include <string.h>

enum { END_OF_BLOCK = 256, SYMBOLS = 286, LONGEST_CODE = 15, SHORTEST_RUN = 4, LONGEST_RUN = 258 };

typedef struct {
  uint32_t counts[SYMBOLS];
  uint8_t lengths[SYMBOLS];
  uint16_t codes[SYMBOLS];
} huffman_code;

/* The room is reserved. */
static void put_bits(rgi_deflater *deflater, uint32_t value, unsigned count) {
  deflater->bits |= (uint64_t)value << deflater->bit_count;
  for (deflater->bit_count += count; deflater->bit_count >= 8; deflater->bit_count -= 8) {
    ((uint8_t *)deflater->output.items)[deflater->output.count++] = (uint8_t)deflater->bits;
    deflater->bits >>= 8;
  }
}

/* Huffman's construction. Returns the longest code's length. */
static unsigned find_lengths(huffman_code *code) {
  uint32_t weights[SYMBOLS]; /* of the tree that each symbol stands for; 0: none */
  uint16_t trees[SYMBOLS];
  unsigned longest = 0;
  memcpy(weights, code->counts, sizeof weights);
  memset(code->lengths, 0, sizeof code->lengths);
  for (int i = 0; i < SYMBOLS; i++) trees[i] = (uint16_t)i;
  for (;;) {
    int lightest = -1, second = -1;
    for (int i = 0; i < SYMBOLS; i++) {
      if (!weights[i]) continue;
      if (lightest < 0 || weights[i] < weights[lightest])
        second = lightest, lightest = i;
      else if (second < 0 || weights[i] < weights[second])
        second = i;
    }
    if (second < 0) return longest;
    weights[lightest] += weights[second];
    weights[second] = 0;
    for (int i = 0; i < SYMBOLS; i++) {
      if (trees[i] != lightest && trees[i] != second) continue;
      trees[i] = (uint16_t)lightest;
      code->lengths[i]++;
      longest = RGI_MAX(longest, code->lengths[i]);
    }
  }
}

static uint16_t reverse_bits(unsigned value, unsigned count) {
  unsigned reversed = 0;
  for (unsigned i = 0; i < count; i++) reversed |= (value >> i & 1) << (count - 1 - i);
  return (uint16_t)reversed;
}

static void make_code(huffman_code *code) {
  /* Evening out the counts shortens the longest code. */
  while (find_lengths(code) > LONGEST_CODE)
    for (int i = 0; i < SYMBOLS; i++) code->counts[i] = (code->counts[i] + 1) / 2;
  for (unsigned length = 1, next = 0; length <= LONGEST_CODE; length++, next *= 2)
    for (int i = 0; i < SYMBOLS; i++)
      if (code->lengths[i] == length) code->codes[i] = reverse_bits(next++, length);
}

static void put_block_header(rgi_deflater *deflater, const huffman_code *code, bool last) {
  enum { DYNAMIC_CODES = 2, LENGTH_SYMBOLS = 19, REPEAT_SYMBOLS = 3, LENGTH_BITS = 4 };
  put_bits(deflater, last, 1);
  put_bits(deflater, DYNAMIC_CODES, 2);
  put_bits(deflater, SYMBOLS - 257, 5);
  put_bits(deflater, 0, 5); /* one distance: the byte before */
  put_bits(deflater, LENGTH_SYMBOLS - 4, 4);
  /* Code lengths are written plainly, four bits each. */
  for (int i = 0; i < LENGTH_SYMBOLS; i++)
    put_bits(deflater, i < REPEAT_SYMBOLS ? 0 : LENGTH_BITS, 3);
  for (int i = 0; i <= SYMBOLS; i++)
    put_bits(deflater, reverse_bits(i < SYMBOLS ? code->lengths[i] : 1, LENGTH_BITS), LENGTH_BITS);
}

/* Counts the block's symbols where `deflater` is null, and else writes them. */
RGI_INLINE void code_block(rgi_deflater *deflater, huffman_code *code, const uint8_t *bytes,
                           size_t size) {
  for (size_t at = 0; at < size;) {
    unsigned run = 0, symbol = bytes[at], extra_bits = 0;
    while (at && run < LONGEST_RUN && at + run < size && bytes[at + run] == bytes[at - 1]) run++;
    if (run == LONGEST_RUN) {
      symbol = SYMBOLS - 1;
    } else if (run >= SHORTEST_RUN) {
      while ((run - 3) >> extra_bits >= 8) extra_bits++;
      symbol = END_OF_BLOCK + 1 + 4 * extra_bits + ((run - 3) >> extra_bits);
    }
    at += run >= SHORTEST_RUN ? run : 1;
    if (!deflater) {
      code->counts[symbol]++;
      continue;
    }
    put_bits(deflater, code->codes[symbol], code->lengths[symbol]);
    /* The distance's code, one zero bit, follows the length. */
    if (run >= SHORTEST_RUN)
      put_bits(deflater, (run - 3) & ((1u << extra_bits) - 1), extra_bits + 1);
  }
}

static void add_to_checksum(rgi_deflater *deflater, const uint8_t *bytes, size_t size) {
  enum { ADLER_MODULUS = 65521 };
  uint64_t sum = deflater->sum, sum_of_sums = deflater->sum_of_sums;
  for (size_t i = 0; i < size; i++) sum_of_sums += sum += bytes[i];
  deflater->sum = (uint32_t)(sum % ADLER_MODULUS);
  deflater->sum_of_sums = (uint32_t)(sum_of_sums % ADLER_MODULUS);
}

rg_status rgi_deflate(rgi_deflater *deflater, const uint8_t *bytes, size_t size, bool last) {
  enum { ZLIB_HEADER = 0x0178, MOST_OVERHEAD = 256 };
  if (!rgi_array_reserve(&deflater->output, 2 * size + MOST_OVERHEAD, 1)) return RG_ERROR_MEMORY;
  if (!deflater->started) {
    put_bits(deflater, ZLIB_HEADER, 16);
    deflater->sum = 1;
    deflater->started = true;
  }
  huffman_code code = {.counts[END_OF_BLOCK] = 1};
  code_block(NULL, &code, bytes, size);
  make_code(&code);
  put_block_header(deflater, &code, last);
  code_block(deflater, &code, bytes, size);
  put_bits(deflater, code.codes[END_OF_BLOCK], code.lengths[END_OF_BLOCK]);
  add_to_checksum(deflater, bytes, size);
  if (last) {
    put_bits(deflater, 0, (8 - deflater->bit_count) % 8);
    put_bits(deflater, __builtin_bswap32(deflater->sum_of_sums << 16 | deflater->sum), 32);
  }
  return RG_OK;
}
