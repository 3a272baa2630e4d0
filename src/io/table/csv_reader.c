/* The rows of a text table. A chunk is whole lines. */
#include "csv_fields.h"

#include "base/compiler.h"
#include "io/loader.h"
#include "io/number.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
  rgi_table_reader base;
  rgi_csv_layout layout;
  unsigned required_slots; /* a bit for each */
  uint64_t lines;          /* before the next chunk to accept */
  rgi_decimal_marks marks;
} csv_reader;

/* The size of the whole lines among these bytes. A final CR may yet be followed by its LF. */
static size_t whole_lines(const char *bytes, size_t size) {
  const char *last = memrchr(bytes, '\n', size);
  if (!last && size) last = memrchr(bytes, '\r', size - 1);
  return last ? (size_t)(last - bytes) + 1 : 0;
}

/* Takes the lines that have arrived, so a program that waits for its answers gets them. */
static rg_status take(rgi_table_reader *reader, rgi_table_chunk *chunk) {
  rgi_stream *stream = &reader->stream;
  size_t size = (size_t)(stream->end - stream->at);
  while (!(chunk->size = whole_lines(stream->at, RGI_MIN(size, (size_t)RGI_TABLE_CHUNK_BYTES)))) {
    if (size >= RGI_TABLE_CHUNK_BYTES) {
      chunk->lines = 1;
      return rg_fail(RG_ERROR_LIMIT, "longer than the limit of %d bytes", RGI_TABLE_CHUNK_BYTES);
    }
    chunk->last = !rgi_stream_has(stream, size + 1);
    if (stream->status) return stream->status;
    if (chunk->last) {
      chunk->size = size;
      break;
    }
    size = (size_t)(stream->end - stream->at);
  }
  memcpy(chunk->buffer, stream->at, chunk->size);
  chunk->buffer[chunk->size] = 0;
  stream->at += chunk->size;
  chunk->fraction = stream->size == RGI_UNKNOWN_SIZE || !stream->size
                        ? -1
                        : (double)rgi_stream_offset(stream) / (double)stream->size;
  return RG_OK;
}

static void note_mark(uint64_t *first_use, uint64_t line) {
  if (!*first_use) *first_use = line;
}

static const char *skip_spaces(const char *at) {
  while (*at == ' ') at++;
  return at;
}

/* Reads a row of bare numbers and words, as programs write them, and returns where its line ends.
 * Anything else gives null, and is left to read_any_row. */
static const char *read_plain_row(const rgi_csv_layout *layout, const char *at, double *row,
                                  rgi_table_chunk *chunk) {
  const char separator = layout->separator;
  for (size_t field = 0; field < layout->map.field_count; field++) {
    if (field && !(*at == separator || (separator == ' ' && *at == '\t'))) return NULL;
    const char *start = at = skip_spaces(at + (field > 0));
    int slot = layout->map.slots[field];
    if (RGI_UNLIKELY(slot == RGI_IGNORED_FIELD)) {
      while ((unsigned char)*at > '#' && *at != separator) at++;
      if (at == start) return NULL;
      continue;
    }
    at = rgi_parse_double(start, &row[slot]);
    if (!at) return NULL;
    if (RGI_UNLIKELY(!chunk->marks.point) && memchr(start, '.', (size_t)(at - start)))
      chunk->marks.point = chunk->lines;
  }
  at = skip_spaces(at + (*at == separator));
  return *at == '\n' || *at == '\r' ? at : NULL;
}

static rg_status number_error(size_t column, rgi_span field) {
  char shown[41];
  if (field.begin == field.end) return rg_fail(RG_ERROR_FORMAT, "column %zu is empty", column + 1);
  (void)snprintf(shown, sizeof shown, "%.*s", (int)(field.end - field.begin), field.begin);
  rgi_make_printable(shown);
  bool grouped = strchr(shown, ',') && rgi_is_digit(field.end[-1]);
  return rg_fail(RG_ERROR_FORMAT, "column %zu: expected a number%s, found '%s'", column + 1,
                 grouped ? " without thousands separators" : "", shown);
}

/* Counts the row in chunk->row_count unless the line is void. */
static rg_status read_any_row(const csv_reader *csv, rgi_span line, double *row,
                              rgi_table_chunk *chunk) {
  const rgi_field_map *map = &csv->layout.map;
  rgi_csv_fields fields;
  rgi_csv_split(line, csv->layout.separator, &fields);
  const rgi_table_schema *schema = csv->base.options.schema;
  if (rgi_csv_is_void(schema, line, &fields)) {
    bool doubtful = map->slots[0] == RGI_IGNORED_FIELD &&
                    rgi_csv_hides_a_row(line, &fields, map->field_count) &&
                    rgi_csv_count_numbers(&fields) >= schema->required_count;
    return doubtful ? rg_fail(RG_ERROR_FORMAT, "this may be a row or a comment; put its first "
                                               "field in quotes, or a space after the #")
                    : RG_OK;
  }
  if (fields.count < map->field_count || fields.filled > map->field_count)
    return rg_fail(RG_ERROR_FORMAT, "expected %zu columns, found %zu", map->field_count,
                   fields.filled);
  for (size_t i = 0; i < map->field_count; i++) {
    rgi_span field = fields.fields[i];
    int slot = map->slots[i];
    if (slot == RGI_IGNORED_FIELD) continue;
    if (field.begin == field.end && !(csv->required_slots >> slot & 1)) continue;
    rgi_number_form form = rgi_csv_number(field, &row[slot]);
    if (!form) return number_error(i, field);
    /* Semicolons are there because the comma is taken. */
    if (form == RGI_DOUBTFUL_COMMA && csv->layout.separator == ';') form = RGI_DECIMAL_COMMA;
    if (form == RGI_DECIMAL_POINT) note_mark(&chunk->marks.point, chunk->lines);
    if (form == RGI_DECIMAL_COMMA) note_mark(&chunk->marks.comma, chunk->lines);
    if (form == RGI_DOUBTFUL_COMMA) note_mark(&chunk->marks.doubtful_comma, chunk->lines);
  }
  chunk->row_count++;
  return RG_OK;
}

static rg_status decode(const rgi_table_reader *reader, rgi_table_chunk *chunk) {
  const csv_reader *csv = (const csv_reader *)reader;
  const size_t width = reader->options.schema->column_count;
  for (const char *at = chunk->buffer, *end = at + chunk->size; at < end;) {
    double *row = chunk->rows + chunk->row_count * width;
    uint64_t point_before = chunk->marks.point;
    chunk->lines++;
    rgi_preset_row(&reader->options, row);
    const char *line_end = read_plain_row(&csv->layout, at, row, chunk);
    if (line_end) {
      chunk->row_count++;
    } else {
      chunk->marks.point = point_before;
      line_end = at + strcspn(at, "\r\n");
      if (!*line_end && line_end < end)
        return rg_fail(RG_ERROR_FORMAT, "a zero byte, so this is not text");
      rg_status status = read_any_row(csv, (rgi_span){at, line_end}, row, chunk);
      if (status) return status;
    }
    at = line_end + (line_end < end) + (line_end[0] == '\r' && line_end[1] == '\n');
  }
  return RG_OK;
}

/* One of the two marks would be a thousands separator, and a guess could be off a thousandfold. */
static rg_status check_marks(const csv_reader *csv, bool ended) {
  const rgi_decimal_marks *marks = &csv->marks;
  const char *name = csv->base.stream.name;
  uint64_t comma = marks->comma ? marks->comma : marks->doubtful_comma;
  if (marks->point && comma)
    return rg_fail(RG_ERROR_FORMAT,
                   "%s: line %" PRIu64 ": a number has a comma, but one on line %" PRIu64
                   " has a point; use one decimal mark and no thousands separators",
                   name, comma, marks->point);
  if (ended && comma && !marks->comma)
    return rg_fail(RG_ERROR_FORMAT,
                   "%s: line %" PRIu64 ": a comma as in 1,234 may mark decimals or thousands; "
                   "use decimal points and no thousands separators",
                   name, comma);
  return RG_OK;
}

static rg_status accept(rgi_table_reader *reader, const rgi_table_chunk *chunk, rg_status status) {
  csv_reader *csv = (csv_reader *)reader;
  const rgi_decimal_marks *marks = &chunk->marks;
  if (marks->point) note_mark(&csv->marks.point, csv->lines + marks->point);
  if (marks->comma) note_mark(&csv->marks.comma, csv->lines + marks->comma);
  if (marks->doubtful_comma)
    note_mark(&csv->marks.doubtful_comma, csv->lines + marks->doubtful_comma);
  csv->lines += chunk->lines;
  if (!status) return check_marks(csv, chunk->last);
  if (!chunk->lines) return status;
  return rg_fail(status, "%s: line %" PRIu64 ": %s", reader->stream.name, csv->lines,
                 rg_error_message());
}

rg_status rgi_open_csv(const rgi_table_reader *base, rgi_table_reader **reader) {
  csv_reader *csv = calloc(1, sizeof *csv);
  if (!csv) return rgi_table_no_memory();
  const rgi_table_schema *schema = base->options.schema;
  *reader = &csv->base;
  csv->base = *base;
  csv->base.take = take;
  csv->base.decode = decode;
  csv->base.accept = accept;
  /* A number and its separator take two bytes at least. One more row is for the line in hand. */
  csv->base.chunk_rows = RGI_TABLE_CHUNK_BYTES / (2 * schema->required_count) + 2;
  for (unsigned i = 0; i < schema->required_count; i++)
    csv->required_slots |= 1u << schema->columns[i].slot;
  rg_status status = rgi_csv_read_layout(&csv->base, &csv->layout);
  csv->lines = csv->base.stream.line;
  return status;
}
