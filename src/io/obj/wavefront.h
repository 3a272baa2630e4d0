/* What the readers of OBJ and MTL share. */
#pragma once

#include "io/loader.h"
#include "io/words.h"

#include <strings.h>

/* The next line with its continuations, from its first word; null as for rgi_stream_line.
 * `joined` is scratch space, of char. */
char *rgi_next_statement(rgi_stream *stream, rgi_array *joined);

static inline bool rgi_statement_ends(const char *text) { return !*text || *text == '#'; }

/* Names may hold spaces and even '#', so a reader tries one whole and then without its comment. */
size_t rgi_length_without_comment(const char *name);

/* The materials of an OBJ file's libraries. A zeroed one is empty. */
typedef struct {
  rgi_array entries;
  rgi_array paths; /* of the libraries read */
  bool sorted;
} rgi_material_library;

/* `names` is what follows "mtllib", and is edited. A missing library is a warning. */
rg_status rgi_read_libraries(rgi_loader *loader, char *names, rgi_material_library *library);
/* Its index in the scene, or RG_NONE. */
uint32_t rgi_find_material(rgi_material_library *library, const char *name);
void rgi_free_library(rgi_material_library *library);

/* Adds the materials of one MTL file to the scene, and their names to the library. */
rg_status rgi_read_mtl(rgi_loader *loader, const char *path, rgi_material_library *library);
rg_status rgi_name_material(rgi_material_library *library, const char *name, uint32_t material);
