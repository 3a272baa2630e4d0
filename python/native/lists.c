/* Queries with any number of answers for each item. The library fills lists of one capacity; this
 * joins them end to end, in one pass over the items and with nothing cut short. */
#include "batch.h"

#include <stdlib.h>
#include <string.h>

enum { LEAST_CAPACITY = 4, MOST_CAPACITY = 1024, PADDED_BYTES = 1 << 18 };

struct list_block {
  list_block *next;
  size_t first_item, answer_count;
  char answers[];
};

static chunk slice(const batch *job, chunk part, size_t first, size_t count) {
  part.items = (char *)part.items + first * job->items->bytes;
  if (part.extras) part.extras = (char *)part.extras + first * job->query->extras->bytes;
  part.lengths += first;
  part.count = count;
  return part;
}

/* Follows the scene, so that few items need a second call and little padding is written. */
static uint32_t next_capacity(const chunk *part, uint32_t capacity, uint32_t limit) {
  size_t too_long = 0, over_half = 0;
  for (size_t i = 0; i < part->count; i++) {
    too_long += RGI_MIN(part->lengths[i], limit) > capacity;
    over_half += RGI_MIN(part->lengths[i], limit) > capacity / 2;
  }
  if (too_long > part->count / 32) return RGI_MIN(2 * capacity, MOST_CAPACITY);
  return over_half <= part->count / 128 ? RGI_MAX(capacity / 2, LEAST_CAPACITY) : capacity;
}

/* Moves the padded lists of `part` into a new block. */
static rg_status keep_lists(batch *job, const chunk *part, size_t first) {
  size_t bytes = job->query->answers->bytes, total = 0;
  uint32_t limit = job->limit;
  for (size_t i = 0; i < part->count; i++) total += RGI_MIN(part->lengths[i], limit);
  if (!total) return RG_OK;
  list_block *block = malloc(sizeof *block + total * bytes);
  if (!block) return rg_fail(RG_ERROR_MEMORY, "out of memory");
  block->first_item = first;
  block->answer_count = total;
  block->next = atomic_exchange(&job->blocks, block);

  rg_status status = RG_OK;
  char *to = block->answers;
  for (size_t i = 0; i < part->count && status == RG_OK; i++) {
    uint32_t length = RGI_MIN(part->lengths[i], limit);
    if (length <= part->capacity) {
      memcpy(to, (char *)part->answers + i * part->capacity * bytes, length * bytes);
    } else {
      chunk again = slice(job, *part, i, 1);
      again.answers = to;
      again.capacity = length;
      status = job->query->run(&again);
    }
    to += length * bytes;
  }
  return status;
}

rg_status collect_lists(batch *job, chunk part, size_t first) {
  part.lengths = job->lengths + first;
  part.answers = malloc(PADDED_BYTES);
  if (!part.answers) return rg_fail(RG_ERROR_MEMORY, "out of memory");
  rg_status status;
  size_t done = 0;
  do {
    uint32_t capacity = job->capacity;
    part.capacity = RGI_MIN(capacity, job->limit);
    size_t room = PADDED_BYTES / (capacity * job->query->answers->bytes);
    chunk some = slice(job, part, done, RGI_MIN(room, part.count - done));
    status = job->query->run(&some);
    if (status != RG_OK) break;
    job->capacity = next_capacity(&some, capacity, job->limit);
    status = keep_lists(job, &some, first + done);
    done += some.count;
  } while (status == RG_OK && done < part.count);
  free(part.answers);
  return status;
}

/* Frees the blocks, each after copying it to the results if there are `offsets`. */
static void drain_blocks(batch *job, const npy_intp *offsets) {
  for (list_block *block = job->blocks, *next; block; block = next) {
    if (offsets)
      scatter(job->query->answers, block->answers, block->answer_count, job->results,
              (size_t)offsets[block->first_item]);
    next = block->next;
    free(block);
  }
  job->blocks = NULL;
}

static PyObject *join_blocks(batch *job, npy_intp *offsets) {
  offsets[0] = 0;
  for (size_t i = 0; i < job->count; i++)
    offsets[i + 1] = offsets[i] + RGI_MIN(job->lengths[i], job->limit);
  batch_shape flat = {1, {offsets[job->count]}};
  PyObject *arrays = new_arrays(job->query->answers, flat, job->results);
  if (arrays && job->count <= MOST_WITH_GIL) drain_blocks(job, offsets);
  if (arrays && job->count > MOST_WITH_GIL) WITHOUT_GIL(drain_blocks(job, offsets));
  return arrays;
}

PyObject *run_lists(batch *job) {
  npy_intp ends = (npy_intp)job->count + 1;
  PyObject *lengths = PyArray_SimpleNew(job->shape.dimensions, job->shape.lengths, NPY_INT32);
  PyObject *offsets = lengths ? PyArray_SimpleNew(1, &ends, NPY_INTP) : NULL, *arrays = NULL;
  if (offsets) {
    job->lengths = PyArray_DATA((PyArrayObject *)lengths);
    job->capacity = 2 * LEAST_CAPACITY;
    if (run_batch(job)) arrays = join_blocks(job, PyArray_DATA((PyArrayObject *)offsets));
    drain_blocks(job, NULL);
  }
  PyObject *result = arrays ? PyTuple_Pack(3, arrays, lengths, offsets) : NULL;
  Py_XDECREF(arrays);
  Py_XDECREF(lengths);
  Py_XDECREF(offsets);
  return result;
}
