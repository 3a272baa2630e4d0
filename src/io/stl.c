/* STL, binary and ASCII. Facet normals are ignored: the order of the corners says the same. */
#include "io/welder.h"
#include "io/loader.h"
#include "io/number.h"

enum { HEADER_BYTES = 84, FACET_BYTES = 50, NORMAL_BYTES = 12, BATCH = 64 };

/* The first word says nothing, since binary headers often start with "solid". But a count within
 * the limit has a control character as its top byte, and real facets have zero bytes. */
static bool is_text(rgi_stream *stream) {
  size_t size = RGI_MIN(rgi_stream_fill(stream, 512), 512);
  const uint8_t *bytes = (const uint8_t *)stream->at;
  if (size >= HEADER_BYTES &&
      stream->size == HEADER_BYTES + (uint64_t)FACET_BYTES * rgi_load_u32(bytes + 80, false))
    return false;
  uint16_t mark = size >= 2 ? rgi_load_u16(bytes, false) : 0;
  if (mark == 0xFEFF || mark == 0xFFFE) return true;
  for (size_t i = 0; i + 1 < size; i++)
    if (bytes[i] < '\t') return false;
  return true;
}

static rg_status read_facets(rgi_stream *stream, rgi_welder *welder, size_t count) {
  rg_status status = stream->size == RGI_UNKNOWN_SIZE ? RG_OK : rgi_welder_expect(welder, count);
  for (size_t batch; count && !status; count -= batch) {
    batch = RGI_MIN(count, BATCH);
    if (!rgi_stream_has(stream, batch * FACET_BYTES)) {
      stream->at = stream->end;
      return rgi_fail_at_byte(stream, "truncated: the file ends before its last facet");
    }
    double corners[BATCH][9];
    for (size_t facet = 0; facet < batch; facet++) {
      float stored[9];
      memcpy(stored, stream->at + facet * FACET_BYTES + NORMAL_BYTES, sizeof stored);
      for (size_t i = 0; i < 9; i++) corners[facet][i] = stored[i];
    }
    stream->at += batch * FACET_BYTES;
    status = rgi_welder_add(welder, (const double *)corners, batch);
  }
  return status;
}

static rg_status read_binary(rgi_loader *loader, rgi_welder *welder) {
  rgi_stream *stream = &loader->stream;
  if (!rgi_stream_has(stream, HEADER_BYTES)) {
    stream->at = stream->end;
    return rgi_fail_at_byte(stream, "truncated: the file ends inside the header");
  }
  stream->at += HEADER_BYTES - 4;
  uint32_t count = rgi_load_u32(stream->at, false);
  uint64_t room = (rgi_stream_left(stream) - 4) / FACET_BYTES;
  if (count > room)
    return rgi_fail_at_byte(stream,
                            "truncated: the header claims %u facets, but the file holds %llu",
                            count, (unsigned long long)room);
  if (count > RG_MAX_PRIMITIVES)
    return rg_fail(RG_ERROR_LIMIT, "%u facets are past the limit of %zu", count, RG_MAX_PRIMITIVES);
  stream->at += 4;
  rg_status status = read_facets(stream, welder, count);
  if (status) return status;
  /* Padding is one byte over and over. Anything else may be facets that the count forgot. */
  if (rgi_stream_has(stream, FACET_BYTES) &&
      memcmp(stream->at, stream->at + 1, FACET_BYTES - 1) != 0)
    return count ? rgi_warn(loader, "what follows the header's %u facets is left out", count)
                 : rgi_fail_at_byte(stream, "the header claims no facets, but data follows");
  return stream->status;
}

typedef struct {
  rgi_stream *stream;
  rgi_welder *welder;
  double corners[9];
  size_t corner_count;
  bool in_solid, in_facet;
} text_reader;

static rg_status read_words(text_reader *reader, char *text) {
  rgi_stream *stream = reader->stream;
  while (*text) {
    if (reader->in_facet && rgi_take_keyword(&text, "vertex")) {
      if (reader->corner_count == 3) return rgi_fail_at_line(stream, "a facet has over 3 vertices");
      if (rgi_parse_doubles(&text, reader->corners + 3 * reader->corner_count++, 3) < 3)
        return rgi_fail_expected(stream, "a coordinate", text);
    } else if (reader->in_facet && rgi_take_keyword(&text, "endfacet")) {
      if (reader->corner_count < 3) return rgi_fail_at_line(stream, "a facet has under 3 vertices");
      reader->in_facet = false;
      rg_status status = rgi_welder_add(reader->welder, reader->corners, 1);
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
  return stream->status;
}

rg_status rgi_read_stl(rgi_loader *loader) {
  rgi_welder welder = {0};
  rg_status status =
      is_text(&loader->stream) ? read_text(&loader->stream, &welder) : read_binary(loader, &welder);
  rg_scene_mesh mesh;
  rgi_welder_finish(&welder, &mesh);
  if (!status) status = rgi_scene_adopt_placed_mesh(loader->scene, &mesh);
  rgi_mesh_free(&mesh);
  return status;
}
