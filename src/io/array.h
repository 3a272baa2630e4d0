/* Allocation that sets the error message, and an array that grows. */
#pragma once

#include "base/compiler.h"

#include <raygrove.h>

#include <stdlib.h>

#define RGI_COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* A zeroed one is empty. Its user knows the size of an item. */
typedef struct {
  void *items;
  size_t count, capacity;
} rgi_array;

static inline rg_status rgi_out_of_memory(void) {
  (void)rg_fail(RG_ERROR_MEMORY, "out of memory");
  return RG_ERROR_MEMORY;
}

/* These set the error message when they return null, which they do not for a count of 0. */
void *rgi_new_zeroed(size_t count, size_t item_size);
void *rgi_new_copy(const void *items, size_t count, size_t item_size);
char *rgi_new_text(const char *text);

bool rgi_array_reserve(rgi_array *array, size_t more, size_t item_size);

/* Returns the first of `count` new, unset items, or null with the error message set. */
static inline void *rgi_array_add(rgi_array *array, size_t count, size_t item_size) {
  if (RGI_UNLIKELY(array->capacity - array->count <= count) &&
      !rgi_array_reserve(array, count, item_size))
    return NULL;
  array->count += count;
  return (char *)array->items + (array->count - count) * item_size;
}

/* Adds one item of `count` floats. */
static inline bool rgi_array_add_floats(rgi_array *array, const double *values, size_t count) {
  float *item = rgi_array_add(array, 1, count * sizeof *item);
  for (size_t i = 0; item && i < count; i++) item[i] = (float)values[i];
  return item != NULL;
}

/* Adds zeroed items until there are `count`. */
bool rgi_array_pad(rgi_array *array, size_t count, size_t item_size);

/* Hands over the items without their spare room, and leaves the array empty. */
void *rgi_array_take(rgi_array *array, size_t item_size);
