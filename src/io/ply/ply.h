/* A PLY file's header. */
#pragma once

#include "io/loader.h"
#include "io/words.h"

/* What a property is for. Those of one vertex attribute follow each other. */
typedef enum {
  RGI_PLY_X = 0,
  RGI_PLY_NORMAL = 3,
  RGI_PLY_RED = 6,
  RGI_PLY_U = 9,
  RGI_PLY_CORNERS = 11,
  RGI_PLY_UNUSED,
  RGI_PLY_ROLES
} rgi_ply_role;

typedef struct {
  rgi_scalar_type type, count_type;
  bool list;
  rgi_ply_role role;
} rgi_ply_property;

typedef enum { RGI_PLY_VERTEX, RGI_PLY_FACE, RGI_PLY_STRIPS, RGI_PLY_OTHER } rgi_ply_kind;

typedef struct {
  char name[32];
  rgi_ply_kind kind;
  uint64_t count;
  size_t first_property, property_count;
  unsigned roles; /* a bit for each one that it has */
} rgi_ply_element;

typedef struct {
  bool ascii, big_endian;
  rgi_array elements, properties;
  rgi_ply_element vertex; /* a copy; zeroed where there is none */
  rgi_scalar_type color_type;
  char *texture; /* the name in "comment TextureFile", or null */
} rgi_ply_header;

/* Leaves the stream at the data, and refuses a header that claims more than the file can hold.
 * Free the header even where this fails. */
rg_status rgi_read_ply_header(rgi_stream *stream, rgi_ply_header *header);
void rgi_free_ply_header(rgi_ply_header *header);
