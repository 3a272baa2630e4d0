/* OBJ's statements. The whole file is one mesh, so triangles keep the file's order. */
#include "io/obj/obj.h"

static const char *const part_names[] = {"vertex", "texture coordinate", "normal"};

typedef struct {
  rgi_loader *loader;
  rgi_stream *stream;
  rgi_obj_file file;
  rgi_array face[RGI_OBJ_PARTS]; /* the corners of the face being read */
  /* A face may come before its vertices, so the highest index is checked at the end. */
  size_t highest[RGI_OBJ_PARTS], line_of_highest[RGI_OBJ_PARTS];
  size_t first_unknown_line;
} obj_reader;

static rg_status read_position(obj_reader *reader, char *text) {
  rgi_array *positions = &reader->file.values[RGI_OBJ_POSITION], *colors = &reader->file.colors;
  double values[8];
  size_t count = rgi_parse_doubles(&text, values, 8);
  if (count < 3 || !rgi_statement_ends(text))
    return rgi_fail_expected(reader->stream, "a coordinate", text);
  if (positions->count == RGI_MAX_VERTICES) return rgi_too_many_triangles();
  double *position = rgi_array_add(positions, 1, sizeof(double[3]));
  if (!position) return RG_ERROR_MEMORY;
  /* A fourth number is a weight, which only curves use. */
  memcpy(position, values, sizeof(double[3]));
  if (count < 6 || reader->loader->geometry_only) return RG_OK;
  values[6] = 1; /* tells a given colour from padding */
  if (!rgi_array_pad(colors, positions->count - 1, sizeof(float[4]))) return RG_ERROR_MEMORY;
  return rgi_array_add_floats(colors, values + 3, 4) ? RG_OK : RG_ERROR_MEMORY;
}

static rg_status read_uv_or_normal(obj_reader *reader, int part, char *text) {
  if (reader->loader->geometry_only) return RG_OK;
  double values[3] = {0};
  size_t count = rgi_parse_doubles(&text, values, 3);
  /* Visual C++ prints NaN as 1.#QNAN or -1.#IND, which leaves such a normal zero. */
  if (*text == '#' && text[-1] == '.') {
    memset(values, 0, sizeof values);
    count = 3;
  }
  if (count < (part == RGI_OBJ_UV ? 1 : 3) || (count < 3 && !rgi_statement_ends(text)))
    return rgi_fail_expected(reader->stream, "a number", text);
  if (part == RGI_OBJ_UV) values[1] = 1 - values[1];
  bool added = rgi_array_add_floats(&reader->file.values[part], values, part == RGI_OBJ_UV ? 2 : 3);
  return added ? RG_OK : RG_ERROR_MEMORY;
}

/* Gives the index from 1, and moves *text past it. */
static inline rg_status read_index(obj_reader *reader, int part, char **text, uint32_t *result) {
  int64_t written;
  char *end = rgi_parse_integer(*text, &written);
  if (!end) return rgi_fail_expected(reader->stream, "an index", *text);
  *text = end;
  if (part != RGI_OBJ_POSITION && (reader->loader->geometry_only || written == 0)) return RG_OK;
  size_t known = reader->file.values[part].count;
  int64_t index = written < 0 ? (int64_t)known + 1 + written : written;
  if (RGI_UNLIKELY((uint64_t)index - 1 >= known)) {
    if (index < 1 || index > UINT32_MAX)
      return rgi_fail_at_line(
          reader->stream, "there is no %s %lld; indices start at 1, and %zu come before this line",
          part_names[part], (long long)written, known);
    if ((size_t)index > reader->highest[part]) {
      reader->highest[part] = (size_t)index;
      reader->line_of_highest[part] = reader->stream->line;
    }
  }
  *result = (uint32_t)index;
  return RG_OK;
}

static inline rg_status read_corner(obj_reader *reader, char **text,
                                    uint32_t corner[RGI_OBJ_PARTS]) {
  char *at = *text;
  rg_status status = read_index(reader, RGI_OBJ_POSITION, &at, corner);
  for (int part = RGI_OBJ_UV; part < RGI_OBJ_PARTS && !status && *at == '/'; part++) {
    at++;
    if (*at > '/' || *at == '-' || *at == '+')
      status = read_index(reader, part, &at, &corner[part]);
  }
  if (!status && (unsigned char)*at > ' ' && *at != '#')
    return rgi_fail_expected(reader->stream, "a corner such as 1, 1/2, 1//3 or 1/2/3", *text);
  *text = rgi_skip_blanks(at);
  return status;
}

static rg_status read_face(obj_reader *reader, char *text) {
  rgi_array *face = reader->face;
  uint32_t used[RGI_OBJ_PARTS] = {0};
  size_t count = 0;
  for (text = rgi_skip_blanks(text); !rgi_statement_ends(text); count++) {
    uint32_t corner[RGI_OBJ_PARTS] = {0};
    rg_status status = read_corner(reader, &text, corner);
    if (status) return status;
    corner[RGI_OBJ_POSITION]--;
    for (int part = 0; part < RGI_OBJ_PARTS; part++) {
      if (count == face[part].count && !rgi_array_add(&face[part], 1, sizeof(uint32_t)))
        return RG_ERROR_MEMORY;
      ((uint32_t *)face[part].items)[count] = corner[part];
      used[part] |= corner[part];
    }
  }
  if (count < 3)
    return rgi_fail_at_line(reader->stream, "a face has %zu corners; it needs 3", count);
  rgi_obj_file *file = &reader->file;
  for (int part = RGI_OBJ_UV; part < RGI_OBJ_PARTS; part++)
    if (used[part] &&
        !(rgi_array_pad(&file->corners[part], file->faces.triangles.count, sizeof(uint32_t[3])) &&
          rgi_add_fan(&file->corners[part], face[part].items, count)))
      return RG_ERROR_MEMORY;
  return rgi_faces_add(&file->faces, face[RGI_OBJ_POSITION].items, count);
}

static rg_status use_material(rgi_obj_file *file, const char *name) {
  rgi_material_run *run = rgi_array_add(&file->runs, 1, sizeof *run);
  if (!run) return RG_ERROR_MEMORY;
  *run = (rgi_material_run){rgi_new_text(name), file->faces.triangles.count};
  return run->name ? RG_OK : RG_ERROR_MEMORY;
}

static rg_status read_rare_statement(obj_reader *reader, char *text) {
  static const char *const harmless[] = {
      "g",      "o",        "s",        "mg",         "vp",       "cstype", "deg",
      "bmat",   "step",     "parm",     "trim",       "hole",     "scrv",   "sp",
      "end",    "con",      "bevel",    "lod",        "ctech",    "stech",  "usemap",
      "maplib", "c_interp", "d_interp", "shadow_obj", "trace_obj"};
  static const char *const no_triangles[] = {"l", "p", "curv", "curv2", "surf"};
  rgi_loader *loader = reader->loader;
  if (rgi_take_keyword(&text, "usemtl"))
    return loader->geometry_only ? RG_OK : use_material(&reader->file, text);
  if (rgi_take_keyword(&text, "mtllib"))
    return loader->geometry_only ? RG_OK : rgi_read_libraries(loader, text, &reader->file.library);
  for (size_t i = 0; i < RGI_COUNT_OF(harmless); i++)
    if (rgi_take_keyword(&text, harmless[i])) return RG_OK;
  for (size_t i = 0; i < RGI_COUNT_OF(no_triangles); i++)
    if (rgi_take_keyword(&text, no_triangles[i]))
      return rgi_warn(loader, "points, lines, curves and free-form surfaces are left out");
  /* Passing over a damaged vertex would shift every later index. */
  const char *at = text;
  while (*at >= 'A' && *at <= 'z') at++;
  if (at == text || (at == text + 1 && strchr("vfVF", *text)))
    return rgi_fail_expected(reader->stream, "a statement of OBJ", text);
  if (reader->first_unknown_line) return RG_OK;
  reader->first_unknown_line = reader->stream->line;
  return rgi_warn(loader, "line %zu: unknown statements such as '%.*s' are left out",
                  reader->stream->line, (int)RGI_MIN(rgi_skip_word(text) - text, 40), text);
}

static rg_status read_statement(obj_reader *reader, char *text) {
  if (rgi_statement_ends(text)) return RG_OK;
  int first = text[0] | 0x20, second = text[1] | 0x20;
  bool one_letter = (unsigned char)text[1] <= ' ';
  if (first == 'v' && one_letter) return read_position(reader, text + 1);
  if (first == 'f' && one_letter) return read_face(reader, text + 1);
  if (first == 'v' && (second == 't' || second == 'n') && (unsigned char)text[2] <= ' ')
    return read_uv_or_normal(reader, second == 't' ? RGI_OBJ_UV : RGI_OBJ_NORMAL, text + 2);
  return read_rare_statement(reader, text);
}

static rg_status check_whole(obj_reader *reader) {
  rgi_obj_file *file = &reader->file;
  for (int part = 0; part < RGI_OBJ_PARTS; part++) {
    size_t count = file->values[part].count;
    /* Some programs write v/vt/vn in faces, whatever the file holds. */
    if (part != RGI_OBJ_POSITION && !count)
      file->corners[part].count = 0;
    else if (reader->highest[part] > count) {
      reader->stream->line = reader->line_of_highest[part];
      return rgi_fail_at_line(reader->stream, "there is no %s %zu; the file has %zu",
                              part_names[part], reader->highest[part], count);
    }
  }
  if (file->faces.triangles.count) return RG_OK;
  if (file->values[RGI_OBJ_POSITION].count)
    return rgi_fail_at_line(
        reader->stream,
        "the file ends without faces: it is truncated, or holds only points or lines");
  reader->stream->line = reader->first_unknown_line;
  return reader->first_unknown_line ? rgi_fail_at_line(reader->stream, "this is not an OBJ file")
                                    : RG_OK;
}

static void free_reader(obj_reader *reader) {
  rgi_obj_file *file = &reader->file;
  for (int part = 0; part < RGI_OBJ_PARTS; part++) {
    free(reader->face[part].items);
    free(file->values[part].items);
    free(file->corners[part].items);
  }
  for (size_t i = 0; i < file->runs.count; i++)
    free(((rgi_material_run *)file->runs.items)[i].name);
  free(file->runs.items);
  free(file->colors.items);
  rgi_faces_free(&file->faces);
  rgi_free_library(&file->library);
}

rg_status rgi_read_obj(rgi_loader *loader) {
  obj_reader reader = {.loader = loader, .stream = &loader->stream};
  rgi_array joined = {0};
  rg_status status = RG_OK;
  rgi_stream_begin_text(reader.stream);
  for (char *text; !status && (text = rgi_next_statement(reader.stream, &joined));)
    status = read_statement(&reader, text);
  if (!status) status = reader.stream->status;
  if (!status) status = check_whole(&reader);
  if (!status) status = rgi_add_obj_mesh(loader, &reader.file);
  free(joined.items);
  free_reader(&reader);
  return status;
}
