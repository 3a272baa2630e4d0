/* Which field of a file is which column. */
#include "reader.h"

#include <limits.h>
#include <string.h>

#define POINT(a) "p" a "|point" a "|pos" a "|position" a
#define ORIGIN(a) "o" a "|origin" a "|" a "origin|orig" a "|org" a "|start" a "|" POINT(a) "|" a
#define DIRECTION(a) "d" a "|direction" a "|" a "direction|dir" a "|" a "dir"
#define RAY_SLOT(field) (offsetof(rg_ray_f64, field) / sizeof(double))

const rgi_table_schema rgi_ray_table = {.columns = {{ORIGIN("x"), RAY_SLOT(origin[0])},
                                                    {ORIGIN("y"), RAY_SLOT(origin[1])},
                                                    {ORIGIN("z"), RAY_SLOT(origin[2])},
                                                    {DIRECTION("x"), RAY_SLOT(direction[0])},
                                                    {DIRECTION("y"), RAY_SLOT(direction[1])},
                                                    {DIRECTION("z"), RAY_SLOT(direction[2])},
                                                    {"tmin|tnear", RAY_SLOT(tmin)},
                                                    {"tmax|tfar", RAY_SLOT(tmax)}},
                                        .column_count = 8,
                                        .required_count = 6,
                                        .expected = "ox,oy,oz,dx,dy,dz[,tmin,tmax]"};

const rgi_table_schema rgi_point_table = {
    .columns = {{"x|" POINT("x"), 0}, {"y|" POINT("y"), 1}, {"z|" POINT("z"), 2}},
    .column_count = 3,
    .required_count = 3,
    .expected = "x,y,z"};

enum { NO_MATCH = INT_MAX, MAX_NAME = 16 };

/* The position of `name` among a column's names. "Origin X (m)" counts as "originx". */
static int name_rank(const rgi_table_column *column, rgi_span name) {
  char plain[MAX_NAME];
  size_t length = 0;
  for (const char *at = name.begin; at < name.end && *at != '(' && *at != '['; at++) {
    if (strchr(" _-.#/\"'", *at)) continue;
    if (length == MAX_NAME) return NO_MATCH;
    plain[length++] = (char)(*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at);
  }
  const char *known = column->names;
  for (int rank = 0;; rank++) {
    size_t known_length = strcspn(known, "|");
    if (known_length == length && memcmp(known, plain, length) == 0) return rank;
    if (!known[known_length]) return NO_MATCH;
    known += known_length + 1;
  }
}

/* Returns how many fields share the column's best name, and sets *field to one of them. */
static unsigned find_column(const rgi_table_column *column, const rgi_span *names, size_t count,
                            size_t *field) {
  int best = NO_MATCH;
  unsigned matches = 0;
  for (size_t i = 0; i < count; i++) {
    int rank = name_rank(column, names[i]);
    if (rank == NO_MATCH || rank > best) continue;
    matches = rank == best ? matches + 1 : 1;
    best = rank;
    *field = i;
  }
  return matches;
}

unsigned rgi_count_known_names(const rgi_table_schema *schema, const rgi_span *names,
                               size_t count) {
  unsigned known = 0;
  size_t field;
  for (unsigned i = 0; i < schema->required_count; i++)
    known += find_column(&schema->columns[i], names, count, &field) > 0;
  return known;
}

static rg_status column_error(const rgi_table_schema *schema, const char *fault, unsigned column) {
  const char *names = schema->columns[column].names;
  return rg_fail(RG_ERROR_FORMAT, "%s named %.*s; the columns are %s", fault,
                 (int)strcspn(names, "|"), names, schema->expected);
}

static rg_status map_by_name(const rgi_table_schema *schema, const rgi_span *names,
                             rgi_field_map *map) {
  for (unsigned i = 0; i < schema->column_count; i++) {
    size_t field = 0;
    unsigned matches = find_column(&schema->columns[i], names, map->field_count, &field);
    if (matches > 1) return column_error(schema, "more than one column is", i);
    if (!matches && i < schema->required_count) return column_error(schema, "no column is", i);
    if (matches) map->slots[field] = (int)schema->columns[i].slot;
  }
  return RG_OK;
}

static bool fits(const rgi_table_schema *schema, size_t count) {
  return count == schema->required_count || count == schema->column_count;
}

static void map_by_position(const rgi_table_schema *schema, size_t first, rgi_field_map *map) {
  for (size_t i = first; i < map->field_count; i++)
    map->slots[i] = (int)schema->columns[i - first].slot;
}

/* Whether there are just the required columns, and each known name stands in its usual place. */
static bool in_usual_order(const rgi_table_schema *schema, const rgi_span *names, size_t count) {
  size_t field = 0;
  for (unsigned i = 0; i < schema->column_count; i++)
    if (find_column(&schema->columns[i], names, count, &field) && field != i) return false;
  return count == schema->required_count;
}

static rg_status map_by_option(const rgi_table_options *options, rgi_field_map *map) {
  rgi_span names[RGI_TABLE_MAX_FIELDS];
  size_t count = 0;
  for (const char *at = options->columns; count < RGI_TABLE_MAX_FIELDS; at++) {
    names[count] = (rgi_span){at, strchrnul(at, ',')};
    at = names[count++].end;
    if (!*at) break;
  }
  if (count != map->field_count)
    return rg_fail(RG_ERROR_FORMAT, "the table has %zu columns, but --columns names %zu",
                   map->field_count, count);
  rg_status status = map_by_name(options->schema, names, map);
  return status ? rg_fail(status, "in --columns, %s", rg_error_message()) : RG_OK;
}

rg_status rgi_map_fields(const rgi_table_reader *reader, const rgi_span *names, size_t count,
                         rgi_field_map *map) {
  const rgi_table_schema *schema = reader->options.schema;
  if (count > RGI_TABLE_MAX_FIELDS)
    return rg_fail(RG_ERROR_LIMIT, "more than %d columns", RGI_TABLE_MAX_FIELDS);
  map->field_count = count;
  for (size_t i = 0; i < count; i++) map->slots[i] = RGI_IGNORED_FIELD;
  if (reader->options.columns) return map_by_option(&reader->options, map);
  if (!names && !fits(schema, count))
    return rg_fail(RG_ERROR_FORMAT,
                   "found %zu column%s, expected %s; name any others in a header or in --columns",
                   count, count == 1 ? "" : "s", schema->expected);
  /* pandas leaves its index column without a name. */
  size_t first = names && count && names[0].begin == names[0].end;
  if (names && (rgi_count_known_names(schema, names, count) == schema->required_count ||
                !in_usual_order(schema, names + first, count - first)))
    return map_by_name(schema, names, map);
  if (names)
    reader->options.warn("%s: unknown column names; taking the columns as %s", reader->stream.name,
                         schema->expected);
  map_by_position(schema, first, map);
  return RG_OK;
}
