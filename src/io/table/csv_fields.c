#include "csv_fields.h"

#include "io/number.h"

static bool is_padding(char c, char separator) {
  return rgi_is_blank(c) && (c != separator || separator == ' ');
}

static bool ends_field(char c, char separator) {
  return separator == ' ' ? rgi_is_blank(c) : c == separator;
}

static rgi_span trimmed(rgi_span text) {
  while (text.begin < text.end && rgi_is_blank(*text.begin)) text.begin++;
  while (text.begin < text.end && rgi_is_blank(text.end[-1])) text.end--;
  return text;
}

/* Moves *at to the separator after the field, or to `end`. */
static rgi_span take_field(const char **at, const char *end, char separator) {
  rgi_span field = {*at, *at};
  /* A doubled quote closes the quotes and opens them again. */
  while (field.end < end && *field.end == '"') {
    const char *closing = memchr(field.end + 1, '"', (size_t)(end - field.end - 1));
    field.end = closing ? closing + 1 : end;
  }
  while (field.end < end && !ends_field(*field.end, separator)) field.end++;
  *at = field.end;
  field = trimmed(field);
  if (field.end - field.begin < 2 || *field.begin != '"' || field.end[-1] != '"') return field;
  return trimmed((rgi_span){field.begin + 1, field.end - 1});
}

/* Where a comment such as " # note" starts, or the end of the line. */
static const char *end_of_fields(rgi_span line) {
  bool quoted = false;
  for (const char *at = line.begin; at < line.end; at++) {
    quoted ^= *at == '"';
    if (*at == '#' && !quoted && at > line.begin && rgi_is_blank(at[-1]) && rgi_is_blank(at[1]))
      return at;
  }
  return line.end;
}

void rgi_csv_split(rgi_span line, char separator, rgi_csv_fields *fields) {
  const char *at = line.begin, *end = end_of_fields(line);
  fields->count = fields->filled = 0;
  while (fields->count <= RGI_TABLE_MAX_FIELDS) {
    while (at < end && is_padding(*at, separator)) at++;
    if (at == end && separator == ' ') break;
    rgi_span field = fields->fields[fields->count++] = take_field(&at, end, separator);
    if (field.begin < field.end) fields->filled = fields->count;
    if (at++ == end) break;
  }
}

/* Whether a comma at `comma` could as well set off thousands. */
static bool could_group_thousands(const char *text, const char *comma) {
  text += *text == '-' || *text == '+';
  return comma > text && comma - text <= 3 && *text != '0' && strlen(comma + 1) == 3 &&
         strspn(comma + 1, "0123456789") == 3;
}

rgi_number_form rgi_csv_number(rgi_span field, double *value) {
  static const char typographic_minus[3] = {'\xE2', '\x88', '\x92'};
  char text[400]; /* takes the largest double written out in full */
  size_t length = (size_t)(field.end - field.begin);
  if (length >= sizeof text) return RGI_NOT_A_NUMBER;
  char *start = memcpy(text, field.begin, length), *end = text + length;
  *end = 0;
  if (length > 3 && memcmp(text, typographic_minus, 3) == 0) *(start += 2) = '-';

  rgi_number_form form = strchr(start, '.') ? RGI_DECIMAL_POINT : RGI_NO_MARK;
  char *comma = strchr(start, ',');
  if (comma) {
    /* "1, 2" is two numbers, even where blanks seem to be the separator. */
    if (comma == start || !rgi_is_digit(comma[1])) return RGI_NOT_A_NUMBER;
    form = could_group_thousands(start, comma) ? RGI_DOUBTFUL_COMMA : RGI_DECIMAL_COMMA;
    *comma = '.';
  }
  return rgi_parse_double(start, value) == end ? form : RGI_NOT_A_NUMBER;
}

size_t rgi_csv_count_numbers(const rgi_csv_fields *fields) {
  size_t count = 0;
  double value;
  for (size_t i = 0; i < fields->filled; i++)
    count += rgi_csv_number(fields->fields[i], &value) != RGI_NOT_A_NUMBER;
  return count;
}

/* A cell such as #N/A or #DIV/0!. */
static bool is_spreadsheet_error(rgi_span field) {
  size_t length = (size_t)(field.end - field.begin);
  return length > 1 && strspn(field.begin, "#ABCDEFGHIJKLMNOPQRSTUVWXYZ/0!?") >= length &&
         !rgi_is_digit(field.begin[1]);
}

bool rgi_csv_is_void(const rgi_table_schema *schema, rgi_span line, const rgi_csv_fields *fields) {
  line = trimmed(line);
  if (!fields->filled) return true;
  return *line.begin == '#' && !(is_spreadsheet_error(fields->fields[0]) &&
                                 rgi_csv_count_numbers(fields) + 1 >= schema->required_count);
}

bool rgi_csv_hides_a_row(rgi_span line, const rgi_csv_fields *fields, size_t width) {
  return fields->filled == width && fields->fields[0].end - line.begin > 1 &&
         line.begin[0] == '#' && !rgi_is_blank(line.begin[1]);
}
