/* Buffered input of bytes and lines, with errors that name the file and the place.
 * Files are read, not mapped: memory stays small, and one that shrinks raises no signal. */
#pragma once

#include <raygrove.h>

#define RGI_UNKNOWN_SIZE UINT64_MAX
#define RGI_MAX_LINE ((size_t)1 << 28)

typedef struct {
  const char *name; /* borrowed */
  char *at, *end;   /* the unread bytes in the buffer; *end is 0. Readers advance `at` */
  uint64_t size;    /* of the file; RGI_UNKNOWN_SIZE for a pipe */
  size_t line;      /* the number of the line last returned */
  size_t line_length;
  rg_status status; /* the first failure, whose message is set */
  /* Private. */
  char *buffer;
  size_t capacity;
  uint64_t bytes_read;
  int descriptor;
  bool ended;
  struct rgi_transcoder *transcoder;
} rgi_stream;

/* A null path is standard input. Close the stream even where this fails. */
rg_status rgi_stream_open(rgi_stream *stream, const char *path);
void rgi_stream_close(rgi_stream *stream);

/* Buffers `wanted` unread bytes, or all that are left (SIZE_MAX reads the whole file), and returns
 * how many there are. Earlier pointers into the buffer become invalid. */
size_t rgi_stream_fill(rgi_stream *stream, size_t wanted);

/* Reads past the buffer and without moving the stream, from any thread. Not for pipes. */
bool rgi_stream_read_at(const rgi_stream *stream, uint64_t offset, void *into, size_t size);

/* Hands over the memory that stream->at points into. Only closing the stream may follow. */
void *rgi_stream_take_buffer(rgi_stream *stream);

/* Whether `wanted` bytes lie at stream->at. */
static inline bool rgi_stream_has(rgi_stream *stream, size_t wanted) {
  return (size_t)(stream->end - stream->at) >= wanted || rgi_stream_fill(stream, wanted) >= wanted;
}

static inline uint64_t rgi_stream_offset(const rgi_stream *stream) {
  return stream->bytes_read - (uint64_t)(stream->end - stream->at);
}

/* No fewer than the bytes left; vast for a pipe. */
static inline uint64_t rgi_stream_left(const rgi_stream *stream) {
  uint64_t offset = rgi_stream_offset(stream);
  return stream->size > offset ? stream->size - offset : 0;
}

/* Call before the first line: skips a byte-order mark, and converts UTF-16 that has one. */
void rgi_stream_begin_text(rgi_stream *stream);

/* The next line without its LF, CRLF or CR, which the caller may edit until the next call.
 * Null at the end of the file, and on a failure: check stream->status. */
char *rgi_stream_line(rgi_stream *stream);

/* Set stream->status and the message "NAME: line N: ..." or "NAME: byte N: ...", unless the stream
 * has failed already, and return stream->status. */
rg_status rgi_fail_at_line(rgi_stream *stream, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
rg_status rgi_fail_at_byte(rgi_stream *stream, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* "expected WHAT, found 'WORD'", for the word at `text` in the current line. */
rg_status rgi_fail_expected(rgi_stream *stream, const char *what, const char *text);
