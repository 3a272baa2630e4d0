/* Each thread takes a chunk of the input and carries it all the way: it decodes, answers and
 * encodes while the data is in its cache. Threads queue only to read, to learn where their chunk
 * lies in the table, and to write. */
#include "reader.h"
#include "writer.h"

#include "base/compiler.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>

enum { OUTPUT_BUFFER_BYTES = 1 << 21, MAX_THREADS = 64 };

typedef struct {
  rgi_table_reader *reader;
  const rgi_table_job *job;
  rgi_table_writer writer;

  pthread_mutex_t input_lock; /* guards the next two, and the reader's `take` */
  uint64_t chunks_taken;
  bool input_ended;

  pthread_mutex_t turn_lock; /* guards the rest */
  pthread_cond_t turn_passed;
  uint64_t next_to_accept, next_to_write;
  uint64_t rows_accepted;
  rg_status status; /* of the first chunk that failed */
  char message[1024];
} pipeline;

/* One thread's state. */
struct rgi_table_sink {
  pipeline *line;
  uint64_t ticket; /* the number of its chunk */
  char *encoded, *encoded_end;
  uint64_t record_count;
};

/* Returns false if the run has failed instead. */
static bool wait_for_turn(pipeline *line, const uint64_t *next, uint64_t ticket) {
  pthread_mutex_lock(&line->turn_lock);
  while (*next != ticket && !line->status) pthread_cond_wait(&line->turn_passed, &line->turn_lock);
  bool running = !line->status;
  pthread_mutex_unlock(&line->turn_lock);
  return running;
}

/* Passes the turn on, or ends the run with `status`. Returns whether the run goes on. */
static bool pass_turn(pipeline *line, uint64_t *next, rg_status status) {
  pthread_mutex_lock(&line->turn_lock);
  if (!status)
    ++*next;
  else if (!line->status) {
    line->status = status;
    (void)snprintf(line->message, sizeof line->message, "%s", rg_error_message());
  }
  bool running = !line->status;
  pthread_cond_broadcast(&line->turn_passed);
  pthread_mutex_unlock(&line->turn_lock);
  return running;
}

/* The turn to write stays with this chunk until it is passed on. */
static rg_status write_encoded(rgi_table_sink *sink) {
  pipeline *line = sink->line;
  if (!wait_for_turn(line, &line->next_to_write, sink->ticket)) return line->status;
  rg_status status =
      rgi_writer_append(&line->writer, sink->encoded, (size_t)(sink->encoded_end - sink->encoded),
                        sink->record_count);
  sink->encoded_end = sink->encoded;
  sink->record_count = 0;
  return status;
}

rg_status rgi_table_emit(rgi_table_sink *sink, const void *records, size_t record_size,
                         size_t count) {
  const rgi_table_job *job = sink->line->job;
  rg_status status = RG_OK;
  for (size_t done = 0; done < count && !status;) {
    size_t room = (size_t)(sink->encoded + OUTPUT_BUFFER_BYTES - sink->encoded_end);
    size_t part = RGI_MIN(count - done, room / rgi_record_room(job));
    sink->encoded_end = rgi_encode_records(job, (const char *)records + done * record_size,
                                           record_size, part, sink->encoded_end);
    sink->record_count += part;
    done += part;
    if (!part) status = write_encoded(sink);
  }
  return status;
}

/* Nothing could wake a thread that reads from an idle pipe, so before that it makes sure that the
 * earlier chunks have not failed. */
static bool may_read(pipeline *line) {
  enum { IDLE_MILLISECONDS = 10 };
  const rgi_stream *stream = &line->reader->stream;
  struct pollfd input = {.fd = stream->descriptor, .events = POLLIN};
  bool idle = stream->size == RGI_UNKNOWN_SIZE && poll(&input, 1, IDLE_MILLISECONDS) == 0;
  return !idle || wait_for_turn(line, &line->next_to_write, line->chunks_taken);
}

/* Returns false once the input has ended. */
static bool take_chunk(rgi_table_sink *sink, rgi_table_chunk *chunk, rg_status *status) {
  pipeline *line = sink->line;
  *chunk = (rgi_table_chunk){.buffer = chunk->buffer, .rows = chunk->rows};
  pthread_mutex_lock(&line->input_lock);
  bool more = !line->input_ended && may_read(line);
  if (more) {
    sink->ticket = line->chunks_taken++;
    *status = line->reader->take(line->reader, chunk);
    line->input_ended = *status || chunk->last;
  }
  pthread_mutex_unlock(&line->input_lock);
  return more;
}

static rg_status answer_chunk(rgi_table_sink *sink, const rgi_table_chunk *chunk,
                              uint64_t first_row, void *scratch) {
  const rgi_table_job *job = sink->line->job;
  size_t width = sink->line->reader->options.schema->column_count;
  rg_status status = RG_OK;
  for (size_t done = 0; done < chunk->row_count && !status; done += RGI_TABLE_BATCH_ROWS) {
    rgi_table_batch batch = {.rows = chunk->rows + done * width,
                             .count =
                                 RGI_MIN(chunk->row_count - done, (size_t)RGI_TABLE_BATCH_ROWS),
                             .first_row = first_row + done,
                             .scratch = scratch,
                             .sink = sink};
    status = job->answer(job->user, &batch);
  }
  if (!status) status = write_encoded(sink);
  if (!status && job->progress)
    job->progress(job->progress_user, first_row + chunk->row_count, chunk->fraction);
  return status;
}

static void carry_chunks(rgi_table_sink *sink, rgi_table_chunk *chunk, void *scratch) {
  pipeline *line = sink->line;
  rgi_table_reader *reader = line->reader;
  for (rg_status status = RG_OK; take_chunk(sink, chunk, &status);) {
    if (!status) status = reader->decode(reader, chunk);
    if (!wait_for_turn(line, &line->next_to_accept, sink->ticket)) return;
    if (reader->accept) status = reader->accept(reader, chunk, status);
    uint64_t first_row = line->rows_accepted;
    line->rows_accepted += chunk->row_count;
    if (!pass_turn(line, &line->next_to_accept, status)) return;
    status = answer_chunk(sink, chunk, first_row, scratch);
    if (!pass_turn(line, &line->next_to_write, status)) return;
  }
}

static void work(void *context, size_t item, unsigned worker) {
  (void)item, (void)worker;
  pipeline *line = context;
  const rgi_table_reader *reader = line->reader;
  size_t row_bytes = reader->options.schema->column_count * sizeof(double);
  rgi_table_chunk chunk = {.buffer = malloc(RGI_TABLE_CHUNK_BYTES + 1),
                           .rows = malloc(reader->chunk_rows * row_bytes)};
  rgi_table_sink sink = {.line = line, .encoded = malloc(OUTPUT_BUFFER_BYTES)};
  sink.encoded_end = sink.encoded;
  void *scratch = malloc(RGI_MAX(line->job->scratch_bytes, 1));
  if (chunk.buffer && chunk.rows && sink.encoded && scratch)
    carry_chunks(&sink, &chunk, scratch);
  else
    pass_turn(line, NULL, rgi_table_no_memory());
  free(scratch);
  free(sink.encoded);
  free(chunk.rows);
  free(chunk.buffer);
}

rg_status rgi_table_run(rgi_table_reader *reader, const rgi_table_job *job, FILE *output,
                        const char *output_name, uint64_t *row_count) {
  pipeline line = {.reader = reader,
                   .job = job,
                   .writer = {.job = job, .name = output_name, .output = output},
                   .input_lock = PTHREAD_MUTEX_INITIALIZER,
                   .turn_lock = PTHREAD_MUTEX_INITIALIZER,
                   .turn_passed = PTHREAD_COND_INITIALIZER};
  if (job->record_per_row) line.writer.shape = reader->shape;
  rg_status status = rgi_writer_start(&line.writer);
  unsigned threads = RGI_MIN(rg_thread_count(job->threads), (unsigned)MAX_THREADS);
  if (!status) rg_parallel_for(threads, NULL, threads, work, &line);
  if (line.status) status = rg_fail(line.status, "%s", line.message);
  *row_count = line.rows_accepted;
  return rgi_writer_finish(&line.writer, status);
}
