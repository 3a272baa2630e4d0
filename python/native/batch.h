/* Running a query over whole arrays. Each thread converts a chunk that fits its cache, calls the
 * library on it, and copies the answers out. */
#pragma once

#include "records.h"

#include <stdatomic.h>

/* Getting the GIL back from a busy thread takes milliseconds, so tiny batches keep it. */
enum { MOST_WITH_GIL = 16 };

/* The arguments of one call to the library. */
typedef struct {
  const rg_accel *accel;
  void *items;  /* rays, points, regions or surfaces */
  bool floats;  /* the items have their float32 form */
  void *extras; /* one for each item, or null */
  void *answers;
  size_t count;
  rg_query_options options;
  float radius;
  uint32_t capacity; /* of each item's list of answers, */
  uint32_t *lengths; /* and its full length */
} chunk;

enum {
  TAKES_MASKS = 1, /* its extras, which may be left out */
  GIVES_LISTS = 2, /* any number of answers for an item */
  NEEDS_NO_SCENE = 4
};

typedef struct {
  const char *name;
  rg_status (*run)(const chunk *);
  const record *items, *float_items, *extras, *answers; /* the middle two may be null */
  unsigned traits;
} query;

typedef struct list_block list_block;

typedef struct {
  const query *query;
  chunk settings; /* without its arrays */
  const record *items;
  column *columns; /* the fields of the items, then those of the extras */
  int item_columns, column_count;
  batch_shape shape;
  size_t count;
  uint32_t threads;
  char *results[MOST_FIELDS];

  /* For lists. */
  uint32_t limit;
  uint32_t *lengths;
  atomic_uint capacity;
  _Atomic(list_block *) blocks;
} batch;

/* Fills `results`, or for lists `lengths` and `blocks`. Returns false with an exception set. */
bool run_batch(batch *job);

/* Answers a chunk whose first item is the batch's `first`, and adds its lists to `blocks`. */
rg_status collect_lists(batch *job, chunk part, size_t first);
/* Runs the batch, and gives (an array for each field of all answers, lengths, offsets). */
PyObject *run_lists(batch *job);
