#include "io/stream.h"

#include "io/array.h"
#include "io/words.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* The buffer stays in the second-level cache. The slack takes a 0 and one converted character. */
enum { BUFFER_BYTES = 1 << 17, SLACK = 8 };

typedef struct rgi_transcoder {
  iconv_t converter;
  char *at;
  size_t left;
  char raw[BUFFER_BYTES];
} rgi_transcoder;

static void fail_from_errno(rgi_stream *stream) {
  stream->status = rg_fail(errno == ENOMEM ? RG_ERROR_MEMORY : RG_ERROR_IO, "%s: cannot read: %s",
                           stream->name, strerror(errno));
  stream->ended = true;
}

static bool resize_buffer(rgi_stream *stream, size_t capacity) {
  size_t unread = (size_t)(stream->end - stream->at);
  char *buffer = realloc(stream->buffer, capacity + SLACK + RGI_LINE_PADDING);
  if (!buffer) {
    errno = ENOMEM;
    fail_from_errno(stream);
    return false;
  }
  stream->at = stream->buffer = buffer;
  stream->end = buffer + unread;
  *stream->end = 0;
  stream->capacity = capacity;
  return true;
}

rg_status rgi_stream_open(rgi_stream *stream, const char *path) {
  *stream = (rgi_stream){.name = path ? path : "standard input", .size = RGI_UNKNOWN_SIZE};
  stream->descriptor = path ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
  struct stat about;
  if (stream->descriptor < 0 || fstat(stream->descriptor, &about) != 0) {
    fail_from_errno(stream);
    return stream->status;
  }
  if (S_ISREG(about.st_mode)) stream->size = (uint64_t)about.st_size;
  if (resize_buffer(stream, BUFFER_BYTES)) (void)rgi_stream_fill(stream, 1);
  return stream->status;
}

void rgi_stream_close(rgi_stream *stream) {
  if (stream->name && stream->descriptor >= 0) (void)close(stream->descriptor);
  if (stream->transcoder) (void)iconv_close(stream->transcoder->converter);
  free(stream->transcoder);
  free(stream->buffer);
  *stream = (rgi_stream){0};
}

static size_t read_some(rgi_stream *stream, char *into, size_t room) {
  ssize_t got;
  do got = read(stream->descriptor, into, room);
  while (got < 0 && errno == EINTR);
  if (got < 0) fail_from_errno(stream);
  stream->ended = got <= 0;
  return got > 0 ? (size_t)got : 0;
}

bool rgi_stream_read_at(const rgi_stream *stream, uint64_t offset, void *into, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t got =
        pread(stream->descriptor, (char *)into + done, size - done, (off_t)(offset + done));
    if (got > 0)
      done += (size_t)got;
    else if (got == 0 || errno != EINTR)
      return false;
  }
  return true;
}

static size_t transcode_some(rgi_stream *stream, char *into, size_t room) {
  rgi_transcoder *from = stream->transcoder;
  char *next = into;
  room += SLACK - 1;
  (void)iconv(from->converter, &from->at, &from->left, &next, &room);
  if (next > into) return (size_t)(next - into);
  bool invalid = from->left >= 4; /* enough for any character */
  if (!invalid) {
    from->at = memmove(from->raw, from->at, from->left);
    from->left += read_some(stream, from->raw + from->left, sizeof from->raw - from->left);
  }
  if (invalid || (stream->ended && from->left)) {
    (void)rgi_fail_at_line(stream, "the UTF-16 text after this line is broken");
    stream->ended = true;
  }
  return 0;
}

size_t rgi_stream_fill(rgi_stream *stream, size_t wanted) {
  size_t unread = (size_t)(stream->end - stream->at);
  if (unread >= wanted || stream->ended) return unread;
  if (stream->at != stream->buffer) stream->at = memmove(stream->buffer, stream->at, unread);
  stream->end = stream->at + unread;
  while (unread < wanted && !stream->ended) {
    /* Growing with what has arrived, so a header's claim cannot take memory. */
    if (unread >= stream->capacity && !resize_buffer(stream, 2 * stream->capacity)) break;
    size_t room = stream->capacity - unread;
    size_t got = (stream->transcoder ? transcode_some : read_some)(stream, stream->end, room);
    stream->bytes_read += got;
    stream->end += got;
    unread += got;
  }
  *stream->end = 0;
  return unread;
}

void *rgi_stream_take_buffer(rgi_stream *stream) {
  void *buffer = stream->buffer;
  stream->buffer = NULL;
  return buffer;
}

static void begin_utf16(rgi_stream *stream) {
  rgi_transcoder *from = malloc(sizeof *from);
  if (from) from->converter = iconv_open("UTF-8", "UTF-16");
  if (!from || (intptr_t)from->converter == -1) {
    if (!from) errno = ENOMEM;
    fail_from_errno(stream);
    free(from);
    return;
  }
  from->left = (size_t)(stream->end - stream->at);
  from->at = memcpy(from->raw, stream->at, from->left);
  stream->transcoder = from;
  stream->ended = false;
  stream->bytes_read = 0;
  stream->end = stream->at;
  *stream->end = 0;
}

void rgi_stream_begin_text(rgi_stream *stream) {
  if (!rgi_stream_has(stream, 3)) return;
  uint16_t mark = rgi_load_u16(stream->at, false);
  if (mark == 0xFEFF || mark == 0xFFFE)
    begin_utf16(stream);
  else if (memcmp(stream->at, "\xEF\xBB\xBF", 3) == 0)
    stream->at += 3;
}

char *rgi_stream_line(rgi_stream *stream) {
  if (stream->status) return NULL;
  size_t length = rgi_line_length(stream->at);
  /* What ends the line must be buffered, and the byte after it unless it is a LF. */
  while (RGI_UNLIKELY(stream->at + length + (stream->at[length] != '\n') >= stream->end) &&
         !stream->ended) {
    if (length > RGI_MAX_LINE) {
      stream->status = rg_fail(RG_ERROR_LIMIT, "%s: line %zu: longer than the limit of %zu bytes",
                               stream->name, stream->line + 1, RGI_MAX_LINE);
      return NULL;
    }
    (void)rgi_stream_fill(stream, (size_t)(stream->end - stream->at) + 1);
    length += rgi_line_length(stream->at + length);
  }
  if (stream->at == stream->end || stream->status) return NULL;
  char *line = stream->at, *stop = line + length;
  stream->line++;
  stream->line_length = length;
  if (!*stop && stop + 1 < stream->end) {
    (void)rgi_fail_at_line(stream, "a zero byte, so this is not text");
    return NULL;
  }
  stream->at = stop + (stop < stream->end) + (stop[0] == '\r' && stop[1] == '\n');
  *stop = 0;
  return line;
}

static void fail_at(rgi_stream *stream, const char *unit, uint64_t place, const char *format,
                    va_list arguments) {
  if (stream->status) return;
  char cause[512];
  (void)vsnprintf(cause, sizeof cause, format, arguments);
  stream->status = rg_fail(RG_ERROR_FORMAT, "%s: %s %llu: %s", stream->name, unit,
                           (unsigned long long)place, cause);
}

rg_status rgi_fail_at_line(rgi_stream *stream, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fail_at(stream, "line", stream->line, format, arguments);
  va_end(arguments);
  return stream->status;
}

rg_status rgi_fail_at_byte(rgi_stream *stream, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fail_at(stream, "byte", rgi_stream_offset(stream), format, arguments);
  va_end(arguments);
  return stream->status;
}

rg_status rgi_fail_expected(rgi_stream *stream, const char *what, const char *text) {
  text = rgi_skip_blanks(text);
  int length = (int)RGI_MIN(strcspn(text, " \t"), 40);
  if (!length) return rgi_fail_at_line(stream, "expected %s, but the line ends", what);
  return rgi_fail_at_line(stream, "expected %s, found '%.*s'", what, length, text);
}
