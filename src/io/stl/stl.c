/* STL: telling its two forms apart, and ASCII. Facet normals are ignored: the order of the corners
 * says the same. */
#include "io/stl/stl.h"

#include "io/words.h"

/* The first word says nothing, since binary headers often start with "solid". But a count within
 * the limit has a control character as its top byte, and real facets have zero bytes. */
static bool is_text(rgi_stream *stream) {
  size_t size = RGI_MIN(rgi_stream_fill(stream, 512), 512);
  const uint8_t *bytes = (const uint8_t *)stream->at;
  if (size >= RGI_STL_HEADER_BYTES &&
      stream->size ==
          RGI_STL_HEADER_BYTES + (uint64_t)RGI_STL_FACET_BYTES * rgi_load_u32(bytes + 80, false))
    return false;
  uint16_t mark = size >= 2 ? rgi_load_u16(bytes, false) : 0;
  if (mark == 0xFEFF || mark == 0xFFFE) return true;
  for (size_t i = 0; i + 1 < size; i++)
    if (bytes[i] < '\t') return false;
  return true;
}

typedef struct {
  rgi_stream *stream;
  rgi_welder *welder;
  double facets[RGI_STL_BATCH][9]; /* not yet welded */
  size_t facet_count, corner_count;
  bool in_solid, in_facet;
} text_reader;

static rg_status weld_facets(text_reader *reader) {
  size_t count = reader->facet_count;
  reader->facet_count = 0;
  return rgi_welder_add(reader->welder, (const double *)reader->facets, count);
}

static rg_status read_words(text_reader *reader, char *text) {
  rgi_stream *stream = reader->stream;
  while (*text) {
    if (reader->in_facet && rgi_take_keyword(&text, "vertex")) {
      if (reader->corner_count == 3) return rgi_fail_at_line(stream, "a facet has over 3 vertices");
      if (rgi_parse_doubles(&text, reader->facets[reader->facet_count] + 3 * reader->corner_count++,
                            3) < 3)
        return rgi_fail_expected(stream, "a coordinate", text);
    } else if (reader->in_facet && rgi_take_keyword(&text, "endfacet")) {
      if (reader->corner_count < 3) return rgi_fail_at_line(stream, "a facet has under 3 vertices");
      reader->in_facet = false;
      rg_status status = ++reader->facet_count == RGI_STL_BATCH ? weld_facets(reader) : RG_OK;
      if (status) return status;
    } else if (reader->in_facet) {
      if (rgi_take_keyword(&text, "outer") || rgi_take_keyword(&text, "loop") ||
          rgi_take_keyword(&text, "endloop"))
        continue;
      if (!rgi_take_keyword(&text, "normal"))
        return rgi_fail_expected(stream, "'vertex' or 'endfacet'", text);
      for (int i = 0; i < 3; i++) text = rgi_skip_blanks(rgi_skip_word(text));
    } else if (reader->in_solid && rgi_take_keyword(&text, "facet")) {
      reader->in_facet = true;
      reader->corner_count = 0;
    } else if (rgi_take_keyword(&text, "solid")) {
      reader->in_solid = true;
      /* The name runs to the end of the line, unless the whole file is one line. */
      char *facet = strcasestr(text, "facet normal ");
      text = facet ? facet : text + strlen(text);
    } else if (reader->in_solid &&
               (rgi_take_keyword(&text, "endsolid") || rgi_take_keyword(&text, "end"))) {
      reader->in_solid = false;
      return RG_OK;
    } else {
      return rgi_fail_expected(stream, reader->in_solid ? "'facet' or 'endsolid'" : "'solid'",
                               text);
    }
  }
  return RG_OK;
}

static rg_status read_text(rgi_stream *stream, rgi_welder *welder) {
  text_reader reader = {.stream = stream, .welder = welder};
  rgi_stream_begin_text(stream);
  for (char *line; (line = rgi_stream_line(stream));) {
    rg_status status = read_words(&reader, rgi_skip_blanks(line));
    if (status) return status;
  }
  if (reader.in_solid)
    return rgi_fail_at_line(stream, "truncated: the file ends before 'endsolid'");
  return stream->status ? stream->status : weld_facets(&reader);
}

rg_status rgi_read_stl(rgi_loader *loader) {
  rgi_welder welder = {0};
  rg_status status = is_text(&loader->stream) ? read_text(&loader->stream, &welder)
                                              : rgi_read_binary_stl(loader, &welder);
  rg_scene_mesh mesh = rgi_welder_finish(&welder);
  if (!status) status = rgi_scene_adopt_placed_mesh(loader->scene, &mesh);
  rgi_mesh_free(&mesh);
  return status;
}
