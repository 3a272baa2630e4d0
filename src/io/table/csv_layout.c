/* What stands above a text table's first row, and what that row shows: the separator and columns.
 */
#include "csv_fields.h"

#include "base/compiler.h"
#include "io/array.h"
#include "io/number.h"

#include <stdlib.h>
#include <strings.h>

/* The line that looks most like the header, of those read so far. */
typedef struct {
  char *text; /* null: none */
  size_t line;
  char separator;
  rgi_csv_fields names;
  bool complete; /* names every required column */
  bool comment;  /* as NumPy writes its headers */
} csv_header;

static rgi_span whole(const char *text) { return (rgi_span){text, text + strlen(text)}; }

/* Splits at the separator that scores best, the earliest in `separators` among equals. */
static char split_best(rgi_span line, const char *separators, rgi_csv_fields *fields,
                       size_t (*score)(const rgi_csv_fields *, char, const void *),
                       const void *context) {
  char best = *separators;
  size_t best_score = 0;
  for (; *separators; separators++) {
    rgi_csv_split(line, *separators, fields);
    size_t points = score(fields, *separators, context);
    if (points > best_score) best = *separators, best_score = points;
  }
  rgi_csv_split(line, best, fields);
  return best;
}

static size_t score_as_header(const rgi_csv_fields *fields, char separator, const void *schema) {
  size_t known = rgi_count_known_names(schema, fields->fields, fields->filled);
  return 4 * known + (fields->count > 1 ? 1 + (separator != ' ') : 0);
}

static size_t score_as_row(const rgi_csv_fields *fields, char separator, const void *context) {
  const csv_header *header = context;
  size_t points = 8 * rgi_csv_count_numbers(fields) + (fields->count > 1);
  if (header->text)
    points += 4 * (fields->count == header->names.count) + 2 * (separator == header->separator);
  return points;
}

/* Keeps the line as the header, unless it is a comment that does not name the columns. */
static rg_status consider_header(const rgi_table_reader *reader, const char *line, bool comment,
                                 csv_header *header) {
  const rgi_table_schema *schema = reader->options.schema;
  if (comment) line += strspn(line, "# \t");
  rgi_csv_fields names;
  char separator = split_best(whole(line), ";,\t |", &names, score_as_header, schema);
  bool complete =
      rgi_count_known_names(schema, names.fields, names.filled) == schema->required_count;
  if (!complete && (comment || header->complete)) return RG_OK;
  free(header->text);
  *header = (csv_header){strdup(line), reader->stream.line, separator, .complete = complete,
                         .comment = comment};
  if (!header->text) return rgi_table_no_memory();
  rgi_csv_split(whole(header->text), separator, &header->names);
  return RG_OK;
}

/* Such as NA, or a number with something attached: "[1", "2.5m", "1.0D+00". */
static bool resembles_a_value(rgi_span field) {
  static const char *const missing[] = {"", "NA", "N/A", "null", "None", "-", "?"};
  size_t length = (size_t)(field.end - field.begin), prefix = strspn(field.begin, "[({+-. ");
  for (size_t i = 0; i < RGI_COUNT_OF(missing); i++)
    if (strlen(missing[i]) == length && strncasecmp(missing[i], field.begin, length) == 0)
      return true;
  return prefix < length && rgi_is_digit(field.begin[prefix]);
}

/* A row with a fault in it must not pass for a title, so a little likeness is enough. */
static bool looks_like_a_row(const rgi_table_schema *schema, const rgi_csv_fields *fields) {
  size_t numbers = rgi_csv_count_numbers(fields);
  double value;
  size_t values = 0;
  for (size_t i = 0; i < fields->filled; i++) values += resembles_a_value(fields->fields[i]);
  return values >= RGI_MAX(fields->filled, schema->required_count) ||
         numbers + 1 >= schema->required_count || rgi_csv_number(fields->fields[0], &value);
}

/* Whether the fields from `first` on are 0, 1, 2 and so on, as pandas names columns by default. */
static bool counts_up(const rgi_csv_fields *fields, size_t first) {
  double value;
  for (size_t i = first; i < fields->filled; i++)
    if (rgi_csv_number(fields->fields[i], &value) != RGI_NO_MARK || value != (double)(i - first))
      return false;
  return true;
}

static bool is_first_row(const rgi_table_reader *reader, const csv_header *header,
                         const rgi_csv_fields *fields) {
  if (header->complete && !header->comment) return true;
  if (!looks_like_a_row(reader->options.schema, fields)) return false;
  if (header->text) return true;
  /* The empty name of pandas' index column settles it. */
  if (fields->fields[0].begin == fields->fields[0].end) return !counts_up(fields, 1);
  if (fields->filled >= reader->options.schema->required_count && counts_up(fields, 0))
    reader->options.warn("%s: line %zu is taken as a row; if it numbers the columns, remove it",
                         reader->stream.name, reader->stream.line);
  return true;
}

/* `row` is the first one, or null in a table without any. */
static rg_status map_columns(rgi_table_reader *reader, const csv_header *header,
                             const rgi_csv_fields *row, rgi_field_map *map) {
  const rgi_csv_fields *names = header->text ? &header->names : NULL;
  if (names && row) {
    bool same_width = row->filled <= names->count && row->count >= names->filled;
    bool some_known =
        rgi_count_known_names(reader->options.schema, names->fields, names->filled) > 1;
    /* A spreadsheet pads a title with separators. */
    bool title = !some_known && (!same_width || names->filled < row->filled);
    if (title || (header->comment && !same_width)) names = NULL;
    if (names && !some_known && rgi_csv_count_numbers(names) && !counts_up(names, 1))
      return rg_fail(RG_ERROR_FORMAT,
                     "%s: line %zu: words among numbers: neither a row nor a header",
                     reader->stream.name, header->line);
  }
  if (!names && !row) return RG_OK;
  size_t line = names ? header->line : reader->stream.line;
  rg_status status = names ? rgi_map_fields(reader, names->fields, names->filled, map)
                           : rgi_map_fields(reader, NULL, row->filled, map);
  if (!status) return RG_OK;
  return rg_fail(status, "%s: line %zu: %s", reader->stream.name, line, rg_error_message());
}

/* Undoes the rgi_stream_line that returned `line`. */
static void put_back(rgi_stream *stream, char *line) {
  char *end = line + stream->line_length;
  if (end < stream->at) *end = stream->at - end == 2 ? '\r' : '\n';
  stream->at = line;
  stream->line--;
}

static rg_status find_first_row(rgi_table_reader *reader, csv_header *header,
                                rgi_csv_layout *layout) {
  const rgi_table_schema *schema = reader->options.schema;
  for (char *text; (text = rgi_stream_line(&reader->stream));) {
    rgi_span line = whole(text);
    rgi_csv_fields fields;
    layout->separator = split_best(line, ";, \t|", &fields, score_as_row, header);
    bool comment = rgi_csv_is_void(schema, line, &fields);
    if (comment && header->complete && !header->comment) {
      if (!rgi_csv_hides_a_row(line, &fields, header->names.filled) ||
          rgi_csv_count_numbers(&fields) < schema->required_count)
        continue;
      comment = false; /* the rows' reader decides */
    }
    if (!comment && is_first_row(reader, header, &fields)) {
      rg_status status = map_columns(reader, header, &fields, &layout->map);
      put_back(&reader->stream, text);
      return status;
    }
    rg_status status = consider_header(reader, text, comment, header);
    if (status) return status;
  }
  return reader->stream.status ? reader->stream.status
                               : map_columns(reader, header, NULL, &layout->map);
}

rg_status rgi_csv_read_layout(rgi_table_reader *reader, rgi_csv_layout *layout) {
  csv_header header = {0};
  rgi_stream_begin_text(&reader->stream);
  rg_status status = find_first_row(reader, &header, layout);
  free(header.text);
  return status;
}
