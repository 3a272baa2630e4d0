/* XXH64 (Yann Collet, "xxHash fast digest algorithm"), for little-endian processors. Header-only,
 * so that the query library and the libraries above it share the code. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define RGI_XXH_PRIME_1 0x9e3779b185ebca87U
#define RGI_XXH_PRIME_2 0xc2b2ae3d27d4eb4fU
#define RGI_XXH_PRIME_3 0x165667b19e3779f9U
#define RGI_XXH_PRIME_4 0x85ebca77c2b2ae63U
#define RGI_XXH_PRIME_5 0x27d4eb2f165667c5U

typedef struct {
  uint64_t seed, length, lanes[4];
  unsigned char pending[32]; /* the last length % 32 bytes */
} rgi_digest;

static inline uint64_t rgi_rotate_left(uint64_t bits, int count) {
  return bits << count | bits >> (64 - count);
}

static inline uint64_t rgi_digest_round(uint64_t lane, uint64_t word) {
  lane = rgi_rotate_left(lane + word * RGI_XXH_PRIME_2, 31) * RGI_XXH_PRIME_1;
  __asm__("" : "+r"(lane)); /* compilers would use vector multiplications, which are slower */
  return lane;
}

static inline uint64_t rgi_digest_word(const unsigned char *from, size_t bytes) {
  uint64_t word = 0;
  memcpy(&word, from, bytes);
  return word;
}

static inline void rgi_digest_stripes(rgi_digest *digest, const unsigned char *from, size_t count) {
  uint64_t a = digest->lanes[0], b = digest->lanes[1], c = digest->lanes[2], d = digest->lanes[3];
  for (; count; count--, from += 32) {
    a = rgi_digest_round(a, rgi_digest_word(from, 8));
    b = rgi_digest_round(b, rgi_digest_word(from + 8, 8));
    c = rgi_digest_round(c, rgi_digest_word(from + 16, 8));
    d = rgi_digest_round(d, rgi_digest_word(from + 24, 8));
  }
  memcpy(digest->lanes, (uint64_t[]){a, b, c, d}, sizeof digest->lanes);
}

static inline rgi_digest rgi_start_digest(uint64_t seed) {
  return (rgi_digest){.seed = seed,
                      .lanes = {seed + RGI_XXH_PRIME_1 + RGI_XXH_PRIME_2, seed + RGI_XXH_PRIME_2,
                                seed, seed - RGI_XXH_PRIME_1}};
}

/* The result does not depend on how the bytes are divided among calls. */
static inline void rgi_add_to_digest(rgi_digest *digest, const void *data, size_t bytes) {
  if (!bytes) return;
  const unsigned char *from = data;
  size_t waiting = digest->length % 32, lacking = 32 - waiting;
  digest->length += bytes;
  memcpy(digest->pending + waiting, from, bytes < lacking ? bytes : lacking);
  if (bytes < lacking) return;
  rgi_digest_stripes(digest, digest->pending, 1);
  bytes -= lacking;
  rgi_digest_stripes(digest, from + lacking, bytes / 32);
  memcpy(digest->pending, from + lacking + bytes / 32 * 32, bytes % 32);
}

static inline uint64_t rgi_finish_digest(const rgi_digest *digest) {
  const uint64_t *lanes = digest->lanes;
  uint64_t sum = digest->seed + RGI_XXH_PRIME_5;
  if (digest->length >= 32) {
    sum = rgi_rotate_left(lanes[0], 1) + rgi_rotate_left(lanes[1], 7) +
          rgi_rotate_left(lanes[2], 12) + rgi_rotate_left(lanes[3], 18);
    for (int i = 0; i < 4; i++)
      sum = (sum ^ rgi_digest_round(0, lanes[i])) * RGI_XXH_PRIME_1 + RGI_XXH_PRIME_4;
  }
  sum += digest->length;
  size_t at = 0, end = digest->length % 32;
  for (; at + 8 <= end; at += 8) {
    sum ^= rgi_digest_round(0, rgi_digest_word(digest->pending + at, 8));
    sum = rgi_rotate_left(sum, 27) * RGI_XXH_PRIME_1 + RGI_XXH_PRIME_4;
  }
  for (; at + 4 <= end; at += 4) {
    sum ^= rgi_digest_word(digest->pending + at, 4) * RGI_XXH_PRIME_1;
    sum = rgi_rotate_left(sum, 23) * RGI_XXH_PRIME_2 + RGI_XXH_PRIME_3;
  }
  for (at = end / 4 * 4; at < end; at++)
    sum = rgi_rotate_left(sum ^ digest->pending[at] * RGI_XXH_PRIME_5, 11) * RGI_XXH_PRIME_1;
  sum = (sum ^ sum >> 33) * RGI_XXH_PRIME_2;
  sum = (sum ^ sum >> 29) * RGI_XXH_PRIME_3;
  return sum ^ sum >> 32;
}

/* Of one array. To chain calls, pass each result as the next seed. */
static inline uint64_t rgi_checksum(const void *data, size_t bytes, uint64_t seed) {
  rgi_digest digest = rgi_start_digest(seed);
  rgi_add_to_digest(&digest, data, bytes);
  return rgi_finish_digest(&digest);
}
