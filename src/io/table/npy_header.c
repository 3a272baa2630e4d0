#include "npy_header.h"

#include "base/compiler.h"

enum { MAX_HEADER_BYTES = 1 << 16, MAX_ELEMENT_BYTES = 1 << 16 };

/* A place in the header's Python literal, which ends in a newline. */
typedef struct {
  const char *at, *end;
  const char *fault; /* a more exact cause than "malformed" */
} cursor;

static bool refuse(cursor *text, const char *fault) {
  text->fault = fault;
  return false;
}

static bool take_symbol(cursor *text, const char *symbol) {
  while (text->at < text->end && rgi_is_blank(*text->at)) text->at++;
  size_t length = strlen(symbol);
  if ((size_t)(text->end - text->at) < length || memcmp(text->at, symbol, length) != 0)
    return false;
  text->at += length;
  return true;
}

/* Cuts it short to fit `capacity`. */
static bool take_string(cursor *text, char *string, size_t capacity) {
  if (!take_symbol(text, "'") && !take_symbol(text, "\"")) return false;
  const char *closing = memchr(text->at, text->at[-1], (size_t)(text->end - text->at));
  if (!closing) return false;
  size_t length = RGI_MIN((size_t)(closing - text->at), capacity - 1);
  *(char *)mempcpy(string, text->at, length) = 0;
  text->at = closing + 1;
  return true;
}

static bool take_shape(cursor *text, rgi_table_shape *shape) {
  *shape = (rgi_table_shape){.known = true};
  if (!take_symbol(text, "(")) return false;
  while (!take_symbol(text, ")")) {
    if (shape->axes == RGI_TABLE_MAX_AXES) return refuse(text, "the array has more than 8 axes");
    int64_t size = 0;
    const char *after = text->at < text->end ? rgi_parse_integer(text->at, &size) : NULL;
    if (!after || size < 0) return false;
    text->at = after;
    shape->sizes[shape->axes++] = (uint64_t)size;
    take_symbol(text, ",");
  }
  return true;
}

/* A type such as '<f8'. Sets *bytes to its size. */
static bool take_type(cursor *text, rgi_npy_field *field, size_t *bytes) {
  static const char *const names[] = {"i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"};
  char type[16] = "";
  int64_t size = 0;
  if (!take_string(text, type, sizeof type) || strlen(type) < 2) return false;
  if (type[1] == 'O') return refuse(text, "the array holds Python objects; save it as float64");
  if (!rgi_parse_integer(type + 2, &size) || size < 0 || size > MAX_ELEMENT_BYTES) return false;
  *bytes = (size_t)size * (type[1] == 'U' ? 4 : 1);
  field->big_endian = type[0] == '>';
  for (field->type = RGI_INT8; field->type < RGI_FLOAT64; field->type++)
    if (strcmp(type + 1, names[field->type]) == 0) break;
  field->numeric = strcmp(type + 1, names[field->type]) == 0;
  return true;
}

/* ('name', 'type') or ('name', 'type', shape), after its opening bracket. */
static bool take_named_field(cursor *text, rgi_npy_header *header) {
  rgi_npy_field field = {0};
  rgi_table_shape shape = {0};
  size_t bytes = 0;
  if (!take_string(text, field.name, sizeof field.name - 1) || !take_symbol(text, ",") ||
      !take_type(text, &field, &bytes) || (take_symbol(text, ",") && !take_shape(text, &shape)))
    return false;
  uint64_t parts = rgi_shape_rows(&shape);
  if (parts > RGI_TABLE_MAX_FIELDS - header->field_count)
    return refuse(text, "the array has more than 256 fields");
  size_t name_length = strlen(field.name);
  for (uint64_t part = 0; part < parts; part++) {
    if (parts == 3) field.name[name_length] = "xyz"[part];
    field.offset = header->element_bytes;
    header->element_bytes += bytes;
    header->fields[header->field_count++] = field;
  }
  return take_symbol(text, ")");
}

static bool take_description(cursor *text, rgi_npy_header *header) {
  if (header->field_count) return false;
  header->structured = take_symbol(text, "[");
  if (!header->structured)
    return take_type(text, &header->fields[header->field_count++], &header->element_bytes);
  while (take_symbol(text, "(")) {
    if (!take_named_field(text, header)) return false;
    take_symbol(text, ",");
  }
  return take_symbol(text, "]");
}

static bool take_entry(cursor *text, rgi_npy_header *header) {
  char key[16];
  if (!take_string(text, key, sizeof key) || !take_symbol(text, ":")) return false;
  if (strcmp(key, "descr") == 0) return take_description(text, header);
  if (strcmp(key, "shape") == 0) return take_shape(text, &header->shape);
  if (strcmp(key, "fortran_order") != 0) return false;
  header->fortran_order = take_symbol(text, "True");
  return header->fortran_order || take_symbol(text, "False");
}

static bool take_dictionary(cursor *text, rgi_npy_header *header) {
  if (!take_symbol(text, "{")) return false;
  while (!take_symbol(text, "}")) {
    if (!take_entry(text, header)) return false;
    take_symbol(text, ",");
  }
  if (!header->shape.known || !header->element_bytes) return false;
  if (header->element_bytes > MAX_ELEMENT_BYTES) return refuse(text, "an element is over 64 KiB");
  double bytes = (double)header->element_bytes;
  for (unsigned axis = 0; axis < header->shape.axes; axis++)
    bytes *= (double)RGI_MAX(header->shape.sizes[axis], 1);
  return bytes < 0x1p62 || refuse(text, "the array is larger than any file");
}

rg_status rgi_npy_read_header(rgi_stream *stream, rgi_npy_header *header) {
  *header = (rgi_npy_header){0};
  if (!rgi_stream_has(stream, 12) || memcmp(stream->at, "\x93NUMPY", 6) != 0)
    return rgi_fail_at_byte(stream, "not a .npy file, or one cut short");
  int version = (unsigned char)stream->at[6];
  if (version < 1 || version > 3)
    return rgi_fail_at_byte(stream, "unknown .npy version %d", version);
  size_t size =
      version == 1 ? rgi_load_u16(stream->at + 8, false) : rgi_load_u32(stream->at + 8, false);
  stream->at += version == 1 ? 10 : 12;
  if (size > MAX_HEADER_BYTES) return rgi_fail_at_byte(stream, "the header is over 64 KiB");
  if (!rgi_stream_has(stream, size)) return rgi_fail_at_byte(stream, "the file ends in its header");
  cursor text = {stream->at, stream->at + size, "the header is malformed"};
  if (!size || text.end[-1] != '\n' || !take_dictionary(&text, header)) {
    stream->at += text.at - stream->at;
    return rgi_fail_at_byte(stream, "%s", text.fault);
  }
  stream->at += size;
  return RG_OK;
}
