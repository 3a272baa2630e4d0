/* Geomview's OFF, as text. Assimp would round it to float and quietly mend broken indices. */
#include "io/faces.h"
#include "io/loader.h"
#include "io/words.h"

typedef struct {
  rgi_stream *stream;
  int64_t vertex_count, face_count;
  bool has_normals, has_colors;
  rgi_array vertices, normals, colors, corners;
  rgi_faces faces;
} off_reader;

static char *next_line(rgi_stream *stream) {
  for (char *text; (text = rgi_stream_line(stream));) {
    text = rgi_skip_blanks(text);
    if (*text && *text != '#') return text;
  }
  (void)rgi_fail_at_line(stream, "truncated: the file ends before all that its header declares");
  return NULL;
}

static bool take_count(rgi_stream *stream, char **text, const char *what, int64_t *count) {
  char *end = rgi_parse_integer(*text, count);
  if (end && *count >= 0 && ((unsigned char)*end <= ' ' || *end == '#'))
    *text = rgi_skip_blanks(end);
  else
    (void)rgi_fail_expected(stream, what, *text);
  return !stream->status;
}

/* "[ST][C][N]OFF" is optional, and the counts may follow it without even a space. */
static rg_status read_header(off_reader *reader) {
  rgi_stream *stream = reader->stream;
  char *text = next_line(stream), *keyword = text ? strcasestr(text, "OFF") : NULL;
  if (keyword && keyword == text + strspn(text, "STCN")) {
    reader->has_colors = memchr(text, 'C', (size_t)(keyword - text));
    reader->has_normals = memchr(text, 'N', (size_t)(keyword - text));
    text = rgi_skip_blanks(keyword + 3);
    if (!*text || *text == '#') text = next_line(stream);
  }
  if (!text ||
      !take_count(stream, &text, "'OFF' and the number of vertices", &reader->vertex_count) ||
      !take_count(stream, &text, "the number of faces", &reader->face_count))
    return stream->status;
  if ((uint64_t)(reader->vertex_count + reader->face_count) >
      (rgi_stream_left(stream) + 1) / sizeof "0 0 0")
    return rgi_fail_at_line(stream, "truncated: the header claims more than the file holds");
  if (reader->vertex_count && !reader->face_count)
    return rg_fail(RG_ERROR_FORMAT, "the file has no faces: it is a point cloud");
  return (size_t)reader->vertex_count > RGI_MAX_VERTICES ? rgi_too_many_triangles() : RG_OK;
}

static rg_status read_vertex(off_reader *reader, char *text, bool geometry_only) {
  double values[10] = {0}, *color = values + 3 + 3 * reader->has_normals;
  if (rgi_parse_doubles(&text, values, 9) < 3)
    return rgi_fail_expected(reader->stream, "a coordinate", text);
  double *position = rgi_array_add(&reader->vertices, 1, sizeof(double[3]));
  if (!position) return RG_ERROR_MEMORY;
  memcpy(position, values, sizeof(double[3]));
  color[3] = 1;
  bool added = geometry_only ||
               ((!reader->has_normals || rgi_array_add_floats(&reader->normals, values + 3, 3)) &&
                (!reader->has_colors || rgi_array_add_floats(&reader->colors, color, 4)));
  return added ? RG_OK : RG_ERROR_MEMORY;
}

/* A colour may follow the corners; it is ignored. */
static rg_status read_face(off_reader *reader, char *text) {
  rgi_stream *stream = reader->stream;
  int64_t count = 0, index = 0;
  if (!take_count(stream, &text, "the number of corners", &count)) return stream->status;
  if (count < 3) return rgi_fail_at_line(stream, "a face has %d corners; it needs 3", (int)count);
  for (reader->corners.count = 0; count; count--) {
    if (!take_count(stream, &text, "an index", &index)) return stream->status;
    if (index >= reader->vertex_count)
      return rgi_fail_at_line(stream, "there is no vertex %lld; the file has %zu, counted from 0",
                              (long long)index, reader->vertices.count);
    uint32_t *corner = rgi_array_add(&reader->corners, 1, sizeof *corner);
    if (!corner) return RG_ERROR_MEMORY;
    *corner = (uint32_t)index;
  }
  return rgi_faces_add(&reader->faces, reader->corners.items, reader->corners.count);
}

rg_status rgi_read_off(rgi_loader *loader) {
  off_reader reader = {.stream = &loader->stream};
  rgi_stream_begin_text(reader.stream);
  rg_status status = read_header(&reader);
  for (int64_t i = 0; i < reader.vertex_count + reader.face_count && !status; i++) {
    char *text = next_line(reader.stream);
    if (!text)
      status = reader.stream->status;
    else if (i < reader.vertex_count)
      status = read_vertex(&reader, text, loader->geometry_only);
    else
      status = read_face(&reader, text);
  }
  rg_scene_mesh mesh = {.vertex_count = reader.vertices.count, .material = RG_NONE};
  mesh.vertices = rgi_array_take(&reader.vertices, sizeof(double[3]));
  mesh.normals = rgi_array_take(&reader.normals, sizeof(float[3]));
  mesh.colors = rgi_array_take(&reader.colors, sizeof(float[4]));
  if (!status) status = rgi_faces_finish(&reader.faces, &mesh);
  if (!status) status = rgi_show_colors(loader->scene, &mesh);
  if (!status) status = rgi_scene_adopt_placed_mesh(loader->scene, &mesh);
  rgi_mesh_free(&mesh);
  rgi_faces_free(&reader.faces);
  free(reader.corners.items);
  return status;
}
