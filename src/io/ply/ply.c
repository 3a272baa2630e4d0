/* PLY's data, as text or in either byte order. */
#include "io/ply/ply.h"

#include "io/faces.h"

#include <stdarg.h>

typedef struct {
  rgi_stream *stream;
  rgi_ply_header header;
  const rgi_ply_element *element;
  uint64_t record;
  char *text; /* the rest of the record's line */
  bool has_normals, has_colors, has_uvs;
  rgi_array vertices, normals, colors, uvs;
  rgi_array corners; /* of the face being read */
  rgi_faces faces;
} ply_reader;

__attribute__((format(printf, 2, 3))) static rg_status fail_record(ply_reader *reader,
                                                                   const char *format, ...) {
  char cause[200];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  return (reader->header.ascii ? rgi_fail_at_line : rgi_fail_at_byte)(
      reader->stream, "%s %llu of %llu: %s", reader->element->name,
      (unsigned long long)reader->record + 1, (unsigned long long)reader->element->count, cause);
}

static rg_status fail_truncated(ply_reader *reader) {
  return fail_record(reader, "truncated: the file ends here");
}

RGI_INLINE rg_status read_value(ply_reader *reader, bool ascii, rgi_scalar_type type,
                                double *value) {
  rgi_stream *stream = reader->stream;
  if (ascii)
    return rgi_parse_doubles(&reader->text, value, 1)
               ? RG_OK
               : rgi_fail_expected(stream, "a number", reader->text);
  size_t size = rgi_scalar_size(type);
  if (RGI_UNLIKELY(!rgi_stream_has(stream, size))) return fail_truncated(reader);
  *value = rgi_load_scalar(stream->at, type, reader->header.big_endian);
  stream->at += size;
  return RG_OK;
}

/* Nearly every binary file lists its corners as little-endian 32-bit integers. Returns false for
 * the slow path to read the list, or to say what is wrong with it. */
RGI_INLINE bool copy_corners(ply_reader *reader, rgi_scalar_type type, size_t count) {
  rgi_stream *stream = reader->stream;
  if ((type != RGI_INT32 && type != RGI_UINT32) || reader->header.big_endian ||
      count >= reader->corners.capacity || 4 * count > (size_t)(stream->end - stream->at))
    return false;
  uint32_t *corners = reader->corners.items;
  for (size_t i = 0; i < count; i++) {
    corners[i] = rgi_load_u32(stream->at + 4 * i, false);
    if (corners[i] >= reader->header.vertex.count) return false;
  }
  stream->at += 4 * count;
  reader->corners.count = count;
  return true;
}

/* The same for text, whose corners are nearly always plain integers. */
RGI_INLINE bool parse_corners(ply_reader *reader, size_t count) {
  if (count >= reader->corners.capacity) return false;
  char *text = reader->text;
  for (size_t i = 0; i < count; i++, text = rgi_skip_blanks(text)) {
    int64_t index;
    text = rgi_parse_integer(text, &index);
    if (!text || (unsigned char)*text > ' ' || (uint64_t)index >= reader->header.vertex.count)
      return false;
    ((uint32_t *)reader->corners.items)[i] = (uint32_t)index;
  }
  reader->text = text;
  reader->corners.count = count;
  return true;
}

RGI_INLINE rg_status read_list(ply_reader *reader, bool ascii, const rgi_ply_property *property) {
  double length = 0, value = 0;
  rg_status status = read_value(reader, ascii, property->count_type, &length);
  if (status) return status;
  if (!(length >= 0 && length <= UINT32_MAX && length == (uint32_t)length))
    return fail_record(reader, "a list cannot have %.15g items", length);
  bool wanted = property->role == RGI_PLY_CORNERS;
  if (wanted && (ascii ? parse_corners(reader, (size_t)length)
                       : copy_corners(reader, property->type, (size_t)length)))
    return RG_OK;
  for (uint32_t i = 0; i < (uint32_t)length; i++) {
    status = read_value(reader, ascii, property->type, &value);
    if (status) return status;
    if (!wanted) continue;
    bool ends_strip = value == -1 && reader->element->kind == RGI_PLY_STRIPS;
    if (!ends_strip &&
        !(value >= 0 && value < (double)reader->header.vertex.count && value == (uint32_t)value))
      return fail_record(reader, "there is no vertex %.15g; the file has %zu, counted from 0",
                         value, (size_t)reader->header.vertex.count);
    uint32_t *corner = rgi_array_add(&reader->corners, 1, sizeof *corner);
    if (!corner) return RG_ERROR_MEMORY;
    *corner = ends_strip ? RG_NONE : (uint32_t)value;
  }
  return RG_OK;
}

RGI_INLINE rg_status add_vertex(ply_reader *reader, double *values) {
  double *position = rgi_array_add(&reader->vertices, 1, sizeof(double[3]));
  if (!position) return RG_ERROR_MEMORY;
  for (int i = 0; i < 3; i++) position[i] = values[RGI_PLY_X + i];
  if (reader->has_normals && !rgi_array_add_floats(&reader->normals, values + RGI_PLY_NORMAL, 3))
    return RG_ERROR_MEMORY;
  double uv[2] = {values[RGI_PLY_U], 1 - values[RGI_PLY_U + 1]};
  if (reader->has_uvs && !rgi_array_add_floats(&reader->uvs, uv, 2)) return RG_ERROR_MEMORY;
  if (!reader->has_colors) return RG_OK;
  rgi_scalar_type type = reader->header.color_type;
  double white = type >= RGI_FLOAT32 ? 1 : type == RGI_UINT16 ? 65535 : 255, color[4] = {[3] = 1};
  for (int i = 0; i < 3; i++) color[i] = values[RGI_PLY_RED + i] / white;
  return rgi_array_add_floats(&reader->colors, color, 4) ? RG_OK : RG_ERROR_MEMORY;
}

static rg_status add_strips(rgi_faces *faces, const uint32_t *corners, size_t count) {
  rg_status status = RG_OK;
  for (size_t i = 0, run = 0; i < count && !status; i++) {
    run = corners[i] == RG_NONE ? 0 : run + 1;
    if (run < 3) continue;
    size_t swap = run % 2 == 0;
    uint32_t triangle[3] = {corners[i - 2 + swap], corners[i - 1 - swap], corners[i]};
    status = rgi_faces_add(faces, triangle, 3);
  }
  return status;
}

static char *next_filled_line(rgi_stream *stream) {
  for (char *text; (text = rgi_stream_line(stream));) {
    text = rgi_skip_blanks(text);
    if (*text && !rgi_take_keyword(&text, "comment")) return text;
  }
  return NULL;
}

RGI_INLINE rg_status read_records(ply_reader *reader, bool ascii) {
  const rgi_ply_element *element = reader->element;
  const rgi_ply_property *properties =
      (const rgi_ply_property *)reader->header.properties.items + element->first_property;
  double values[RGI_PLY_ROLES] = {0};
  rg_status status = RG_OK;
  for (reader->record = 0; reader->record < element->count && !status; reader->record++) {
    if (ascii && !(reader->text = next_filled_line(reader->stream))) return fail_truncated(reader);
    reader->corners.count = 0;
    for (size_t i = 0; i < element->property_count && !status; i++)
      status = properties[i].list
                   ? read_list(reader, ascii, &properties[i])
                   : read_value(reader, ascii, properties[i].type, &values[properties[i].role]);
    if (status) return status;
    if (ascii && *reader->text && *reader->text != '#')
      return fail_record(reader, "the line has more values than the header declares");
    size_t count = reader->corners.count;
    if (element->kind == RGI_PLY_VERTEX)
      status = add_vertex(reader, values);
    else if (element->kind == RGI_PLY_STRIPS)
      status = add_strips(&reader->faces, reader->corners.items, count);
    else if (element->kind == RGI_PLY_FACE)
      status = count < 3 ? fail_record(reader, "it has %zu corners, and needs 3", count)
                         : rgi_faces_add(&reader->faces, reader->corners.items, count);
  }
  return status;
}

static rg_status check_end(rgi_loader *loader, ply_reader *reader) {
  rgi_stream *stream = reader->stream;
  if (reader->header.vertex.count && !reader->faces.triangles.count)
    return rg_fail(RG_ERROR_FORMAT, "the file has no faces: it is a point cloud");
  if (reader->header.ascii && next_filled_line(stream))
    return rgi_fail_at_line(stream, "more data than the header declares");
  if (!reader->header.ascii && rgi_stream_has(stream, 4) && rgi_load_u32(stream->at, false))
    return rgi_warn(loader, "the data past what the header declares is left out");
  return stream->status;
}

static rg_status add_texture(rgi_loader *loader, const ply_reader *reader, rg_scene_mesh *mesh) {
  uint32_t image = RG_NONE;
  rg_status status = RG_OK;
  if (reader->has_uvs && reader->header.texture)
    status = rgi_request_image_file(loader, loader->path, reader->header.texture, &image);
  if (status || image == RG_NONE) return status;
  status = rgi_add_white_material(loader->scene, &mesh->material);
  if (!status)
    loader->scene->materials[mesh->material].textures[RG_TEXTURE_BASE_COLOR].image = image;
  return status;
}

/* The header's counts have been checked against the size of the file, where it has one. */
static bool make_room(ply_reader *reader) {
  size_t count = reader->stream->size == RGI_UNKNOWN_SIZE ? 0 : reader->element->count;
  if (reader->element->kind == RGI_PLY_VERTEX)
    return rgi_array_reserve(&reader->vertices, count, sizeof(double[3]));
  return reader->element->kind != RGI_PLY_FACE ||
         rgi_array_reserve(&reader->faces.triangles, count, sizeof(uint32_t[3]));
}

rg_status rgi_read_ply(rgi_loader *loader) {
  ply_reader reader = {.stream = &loader->stream};
  rg_status status = rgi_read_ply_header(reader.stream, &reader.header);
  unsigned roles = loader->geometry_only ? 0 : reader.header.vertex.roles;
  reader.has_normals = (roles >> RGI_PLY_NORMAL & 7) == 7;
  reader.has_colors = (roles >> RGI_PLY_RED & 7) == 7;
  reader.has_uvs = (roles >> RGI_PLY_U & 3) == 3;
  for (size_t i = 0; i < reader.header.elements.count && !status; i++) {
    reader.element = (const rgi_ply_element *)reader.header.elements.items + i;
    if (!reader.element->count) continue;
    if (!make_room(&reader))
      status = RG_ERROR_MEMORY;
    else
      status = reader.header.ascii ? read_records(&reader, true) : read_records(&reader, false);
  }
  if (!status) status = check_end(loader, &reader);
  rg_scene_mesh mesh = {.vertex_count = reader.vertices.count, .material = RG_NONE};
  mesh.vertices = rgi_array_take(&reader.vertices, sizeof(double[3]));
  mesh.normals = rgi_array_take(&reader.normals, sizeof(float[3]));
  mesh.colors = rgi_array_take(&reader.colors, sizeof(float[4]));
  mesh.uvs[0] = rgi_array_take(&reader.uvs, sizeof(float[2]));
  if (!status) status = rgi_faces_finish(&reader.faces, &mesh);
  if (!status) status = add_texture(loader, &reader, &mesh);
  if (!status) status = rgi_show_colors(loader->scene, &mesh);
  if (!status) status = rgi_scene_adopt_placed_mesh(loader->scene, &mesh);
  rgi_mesh_free(&mesh);
  rgi_faces_free(&reader.faces);
  free(reader.corners.items);
  rgi_free_ply_header(&reader.header);
  return status;
}
