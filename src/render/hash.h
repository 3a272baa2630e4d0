/* The hash of fingerprints and checkpoints. Saved files depend on it, so it must not change. */
#pragma once

#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "checkpoints are little-endian");

/* A bijection of either argument, so no change within one word goes unnoticed. */
static inline uint64_t hash_word(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15u;
  return hash ^ hash >> 32;
}

/* The last word is padded with zeros. */
static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size) {
  uint64_t word;
  for (; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
    memcpy(&word, bytes, sizeof word);
    hash = hash_word(hash, word);
  }
  word = 0;
  return size ? (memcpy(&word, bytes, size), hash_word(hash, word)) : hash;
}
