#include "io/ply/ply.h"

static bool take_type(char **text, rgi_scalar_type *type) {
  static const char *const names[][2] = {
      [RGI_INT8] = {"char", "int8"},        [RGI_UINT8] = {"uchar", "uint8"},
      [RGI_INT16] = {"short", "int16"},     [RGI_UINT16] = {"ushort", "uint16"},
      [RGI_INT32] = {"int", "int32"},       [RGI_UINT32] = {"uint", "uint32"},
      [RGI_INT64] = {"longlong", "int64"},  [RGI_UINT64] = {"ulonglong", "uint64"},
      [RGI_FLOAT32] = {"float", "float32"}, [RGI_FLOAT64] = {"double", "float64"}};
  for (*type = 0; *type < RGI_COUNT_OF(names); ++*type)
    if (rgi_take_keyword(text, names[*type][0]) || rgi_take_keyword(text, names[*type][1]))
      return true;
  return false;
}

static rgi_ply_role role_of(char *name, rgi_ply_kind kind, bool list) {
  static const char *const names[RGI_PLY_UNUSED][4] = {{"x"},
                                                       {"y"},
                                                       {"z"},
                                                       {"nx", "normal_x"},
                                                       {"ny", "normal_y"},
                                                       {"nz", "normal_z"},
                                                       {"red", "diffuse_red", "r"},
                                                       {"green", "diffuse_green", "g"},
                                                       {"blue", "diffuse_blue", "b"},
                                                       {"s", "u", "texture_u"},
                                                       {"t", "v", "texture_v"},
                                                       {"vertex_indices", "vertex_index"}};
  for (rgi_ply_role role = 0; role < RGI_PLY_UNUSED; role++) {
    bool fits = role == RGI_PLY_CORNERS ? list && (kind == RGI_PLY_FACE || kind == RGI_PLY_STRIPS)
                                        : !list && kind == RGI_PLY_VERTEX;
    for (const char *const *known = names[role]; fits && *known; known++)
      if (rgi_take_keyword(&name, *known)) return role;
  }
  return RGI_PLY_UNUSED;
}

static rg_status read_property(rgi_stream *stream, rgi_ply_header *header, char *text) {
  if (!header->elements.count) return rgi_fail_at_line(stream, "a property before any element");
  rgi_ply_element *element = (rgi_ply_element *)header->elements.items + header->elements.count - 1;
  rgi_ply_property property = {.list = rgi_take_keyword(&text, "list")};
  if ((property.list && !take_type(&text, &property.count_type)) ||
      !take_type(&text, &property.type))
    return rgi_fail_expected(stream, "a type such as uchar, int, float or double", text);
  property.role = role_of(text, element->kind, property.list);
  if (element->roles >> property.role & 1) property.role = RGI_PLY_UNUSED;
  if (property.role == RGI_PLY_RED) header->color_type = property.type;
  rgi_ply_property *added = rgi_array_add(&header->properties, 1, sizeof *added);
  if (!added) return RG_ERROR_MEMORY;
  *added = property;
  element->roles |= 1u << property.role;
  element->property_count++;
  return RG_OK;
}

static rg_status read_element(rgi_stream *stream, rgi_ply_header *header, char *text) {
  static const char *const kinds[] = {"vertex", "face", "tristrips"};
  rgi_ply_element element = {.first_property = header->properties.count};
  char *number = rgi_skip_blanks(rgi_skip_word(text));
  memcpy(element.name, text,
         RGI_MIN((size_t)(rgi_skip_word(text) - text), sizeof element.name - 1));
  while (element.kind < RGI_PLY_OTHER && !rgi_take_keyword(&text, kinds[element.kind]))
    element.kind++;
  int64_t count;
  const char *end = rgi_parse_integer(number, &count);
  if (!end || count < 0 || (unsigned char)*end > ' ')
    return rgi_fail_expected(stream, "the number of elements", number);
  element.count = (uint64_t)count;
  rgi_ply_element *added = rgi_array_add(&header->elements, 1, sizeof *added);
  if (added) *added = element;
  return added ? RG_OK : RG_ERROR_MEMORY;
}

static rg_status read_comment(rgi_ply_header *header, char *text) {
  if (header->texture || !rgi_take_keyword(&text, "TextureFile")) return RG_OK;
  header->texture = rgi_new_text(text);
  return header->texture ? RG_OK : RG_ERROR_MEMORY;
}

static rg_status read_lines(rgi_stream *stream, rgi_ply_header *header) {
  bool has_format = false;
  rg_status status = RG_OK;
  for (char *text; !status && (text = rgi_stream_line(stream));) {
    text = rgi_skip_blanks(text);
    if (rgi_take_keyword(&text, "end_header"))
      return has_format ? RG_OK : rgi_fail_at_line(stream, "the header has no 'format' line");
    if (rgi_take_keyword(&text, "format")) {
      header->ascii = rgi_take_keyword(&text, "ascii");
      header->big_endian = rgi_take_keyword(&text, "binary_big_endian");
      has_format =
          header->ascii || header->big_endian || rgi_take_keyword(&text, "binary_little_endian");
      if (!has_format)
        status =
            rgi_fail_expected(stream, "ascii, binary_little_endian or binary_big_endian", text);
    } else if (rgi_take_keyword(&text, "element")) {
      status = read_element(stream, header, text);
    } else if (rgi_take_keyword(&text, "property")) {
      status = read_property(stream, header, text);
    } else if (rgi_take_keyword(&text, "comment")) {
      status = read_comment(header, text);
    } else if (header->elements.count && *text && !rgi_take_keyword(&text, "obj_info")) {
      /* Before the first element an unknown line is a remark, as old Blender versions wrote. */
      status = rgi_fail_expected(stream, "'element', 'property' or 'end_header'", text);
    }
  }
  return status ? status : rgi_fail_at_line(stream, "truncated: the header has no 'end_header'");
}

static uint64_t smallest_record(const rgi_ply_header *header, const rgi_ply_element *element) {
  uint64_t bytes = 0;
  for (size_t i = 0; i < element->property_count; i++) {
    const rgi_ply_property *property =
        (const rgi_ply_property *)header->properties.items + element->first_property + i;
    bytes +=
        header->ascii ? 2 : rgi_scalar_size(property->list ? property->count_type : property->type);
  }
  return bytes;
}

static rg_status check_elements(rgi_stream *stream, rgi_ply_header *header) {
  /* The last line of text may lack its end. */
  uint64_t room = rgi_stream_left(stream) + header->ascii;
  for (size_t i = 0; i < header->elements.count; i++) {
    rgi_ply_element *element = (rgi_ply_element *)header->elements.items + i;
    if (!element->count) continue;
    if (element->kind == RGI_PLY_VERTEX) {
      if (header->vertex.count) return rgi_fail_at_line(stream, "two elements are called 'vertex'");
      if ((element->roles & 7) != 7) return rgi_fail_at_line(stream, "the vertices lack x, y or z");
      header->vertex = *element;
    } else if (element->kind != RGI_PLY_OTHER && !(element->roles >> RGI_PLY_CORNERS & 1)) {
      return rgi_fail_at_line(stream, "the faces lack the list 'vertex_indices'");
    }
    uint64_t record = smallest_record(header, element);
    if (!record)
      element->count = 0;
    else if (element->count > room / record)
      return rgi_fail_at_byte(stream,
                              "truncated: the header claims %llu of '%s', more than the file holds",
                              (unsigned long long)element->count, element->name);
    room -= element->count * record;
    size_t limit = element->kind == RGI_PLY_VERTEX ? RGI_MAX_VERTICES : RG_MAX_PRIMITIVES;
    if (element->kind != RGI_PLY_OTHER && element->count > limit)
      return rg_fail(RG_ERROR_LIMIT, "%llu of '%s' are past the limit of %zu",
                     (unsigned long long)element->count, element->name, limit);
  }
  return RG_OK;
}

rg_status rgi_read_ply_header(rgi_stream *stream, rgi_ply_header *header) {
  *header = (rgi_ply_header){0};
  rgi_stream_begin_text(stream);
  char *text;
  do text = rgi_stream_line(stream);
  while (text && !*(text = rgi_skip_blanks(text)));
  if (!text || !rgi_take_keyword(&text, "ply"))
    return rgi_fail_at_line(stream, "this is not a PLY file: it does not start with 'ply'");
  rg_status status = read_lines(stream, header);
  return status ? status : check_elements(stream, header);
}

void rgi_free_ply_header(rgi_ply_header *header) {
  free(header->elements.items);
  free(header->properties.items);
  free(header->texture);
}
