/* Statements, and the names of materials and of their libraries. */
#include "io/obj/wavefront.h"

static size_t trimmed_length(const char *text, size_t length) {
  while (length && rgi_is_blank(text[length - 1])) length--;
  return length;
}

char *rgi_next_statement(rgi_stream *stream, rgi_array *joined) {
  joined->count = 0;
  for (char *line; (line = rgi_stream_line(stream));) {
    size_t length = trimmed_length(line, stream->line_length);
    line[length] = 0;
    /* A comment may end in a Windows folder's name. */
    bool continues = length && line[length - 1] == '\\' && !strchr(line, '#');
    if (!continues && !joined->count) return rgi_skip_blanks(line);
    char *part = rgi_array_add(joined, length + RGI_LINE_PADDING, 1);
    if (!part) {
      stream->status = RG_ERROR_MEMORY;
      return NULL;
    }
    memcpy(part, line, length + RGI_LINE_PADDING);
    if (!continues) break;
    part[length - 1] = ' ';
    joined->count -= RGI_LINE_PADDING;
  }
  return joined->count && !stream->status ? rgi_skip_blanks(joined->items) : NULL;
}

size_t rgi_length_without_comment(const char *name) {
  size_t length = 0;
  while (name[length] && !(name[length] == '#' && length && rgi_is_blank(name[length - 1])))
    length++;
  return trimmed_length(name, length);
}

typedef struct {
  char *name;
  size_t bare_length;
  uint32_t material;
} entry;

rg_status rgi_name_material(rgi_material_library *library, const char *name, uint32_t material) {
  entry *added = rgi_array_add(&library->entries, 1, sizeof *added);
  if (!added) return RG_ERROR_MEMORY;
  *added = (entry){rgi_new_text(name), rgi_length_without_comment(name), material};
  library->sorted = false;
  return added->name ? RG_OK : RG_ERROR_MEMORY;
}

static int compare_bare_names(const void *first, const void *second) {
  const entry *a = first, *b = second;
  if (a->bare_length != b->bare_length) return a->bare_length < b->bare_length ? -1 : 1;
  return strncasecmp(a->name, b->name, a->bare_length);
}

static int compare_names(const void *first, const void *second) {
  const entry *a = first, *b = second;
  int order = compare_bare_names(a, b);
  return order ? order : strcmp(a->name, b->name);
}

static int compare_entries(const void *first, const void *second) {
  const entry *a = first, *b = second;
  int order = compare_names(a, b);
  return order ? order : (a->material > b->material) - (a->material < b->material);
}

uint32_t rgi_find_material(rgi_material_library *library, const char *name) {
  entry *entries = library->entries.items,
        key = {(char *)name, rgi_length_without_comment(name), 0};
  size_t count = library->entries.count;
  if (!count) return RG_NONE;
  if (!library->sorted) qsort(entries, count, sizeof key, compare_entries);
  library->sorted = true;
  const entry *found = bsearch(&key, entries, count, sizeof key, compare_names);
  if (!found) found = bsearch(&key, entries, count, sizeof key, compare_bare_names);
  if (!found) return RG_NONE;
  /* Of two definitions, the first holds. */
  while (found > entries && compare_names(found - 1, found) == 0) found--;
  return found->material;
}

static rg_status read_once(rgi_loader *loader, const char *path, rgi_material_library *library) {
  for (size_t i = 0; i < library->paths.count; i++)
    if (strcmp(((char **)library->paths.items)[i], path) == 0) return RG_OK;
  char **added = rgi_array_add(&library->paths, 1, sizeof *added);
  if (added) *added = rgi_new_text(path);
  return added && *added ? rgi_read_mtl(loader, path, library) : RG_ERROR_MEMORY;
}

/* The end of the first of several names: of a quoted one, or after ".mtl". */
static char *end_of_first_name(char *names) {
  char *quote = *names == '"' ? strchr(names + 1, '"') : NULL;
  if (quote) return quote + 1;
  char *end = rgi_skip_word(names);
  while (*end && !(end - names >= 4 && strncasecmp(end - 4, ".mtl", 4) == 0))
    end = rgi_skip_word(rgi_skip_blanks(end));
  return end;
}

rg_status rgi_read_libraries(rgi_loader *loader, char *names, rgi_material_library *library) {
  char path[PATH_MAX];
  rg_status status = RG_OK;
  while (!rgi_statement_ends(names) && !status) {
    char *end = end_of_first_name(names), *next = *end ? rgi_skip_blanks(end + 1) : end;
    *end = 0;
    bool found = rgi_find_file(loader->path, names, path);
    if (!found) names[rgi_length_without_comment(names)] = 0;
    status = found || rgi_find_file(loader->path, names, path)
                 ? read_once(loader, path, library)
                 : rgi_warn(loader, "the material library '%s' is missing", names);
    names = next;
  }
  return status;
}

void rgi_free_library(rgi_material_library *library) {
  for (size_t i = 0; i < library->entries.count; i++)
    free(((entry *)library->entries.items)[i].name);
  for (size_t i = 0; i < library->paths.count; i++) free(((char **)library->paths.items)[i]);
  free(library->entries.items);
  free(library->paths.items);
}
