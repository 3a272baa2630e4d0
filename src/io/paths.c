/* File names: in messages, and as one file refers to another. */
#include "io/loader.h"

#include <dirent.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

static const char *last_component(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

void rgi_make_printable(char *text) {
  for (; *text; text++)
    if ((unsigned char)*text < ' ' || *text == 0x7F) *text = '?';
}

rg_status rgi_name_file(rg_status status, const char *path) {
  const char *message = rg_error_message();
  size_t length = strlen(path);
  bool named = strncmp(message, path, length) == 0 && message[length] == ':';
  char text[PATH_MAX];
  (void)snprintf(text, sizeof text, "%s%s%s", named ? "" : path, named ? "" : ": ", message);
  rgi_make_printable(text);
  return rg_fail(status, "%s", text);
}

/* Devices and pipes could block or never end. */
static bool is_regular_file(const char *path) {
  struct stat about;
  return stat(path, &about) == 0 && S_ISREG(about.st_mode);
}

/* Respells the last component of `path` as its folder lists it. */
static bool match_case(char *path) {
  struct stat about;
  if (stat(path, &about) == 0) return true;
  char *name = path + (last_component(path) - path), folder[PATH_MAX];
  (void)snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
  DIR *listing = opendir(folder);
  if (!listing) return false;
  const struct dirent *entry;
  do entry = readdir(listing);
  while (entry && strcasecmp(entry->d_name, name) != 0);
  if (entry) memcpy(name, entry->d_name, strlen(name));
  (void)closedir(listing);
  return entry != NULL;
}

static bool find_beside(const char *referrer, const char *name, char found[PATH_MAX]) {
  int folder_length = (int)(last_component(referrer) - referrer);
  if (snprintf(found, PATH_MAX, "%.*s%s", folder_length, referrer, name) >= PATH_MAX) return false;
  for (char *slash = found + folder_length; (slash = strchr(slash, '/')); slash++) {
    *slash = 0;
    bool exists = match_case(found);
    *slash = '/';
    if (!exists) return false;
  }
  return match_case(found) && is_regular_file(found);
}

bool rgi_find_file(const char *referrer, const char *name, char found[PATH_MAX]) {
  size_t length = strlen(name);
  if (length > 2 && name[0] == '"' && name[length - 1] == '"') name++, length -= 2;
  if (length >= PATH_MAX) return false;
  char path[PATH_MAX];
  for (size_t i = 0; i < length; i++) path[i] = (char)(name[i] == '\\' ? '/' : name[i]);
  path[length] = 0;
  if (path[0] == '/' && is_regular_file(path)) {
    memcpy(found, path, length + 1);
    return true;
  }
  /* A path from the author's machine often ends in one that is right beside the referrer. */
  for (const char *tail = path; tail; tail = strchr(tail, '/')) {
    tail += strspn(tail, "/");
    if (find_beside(referrer, tail, found)) return true;
  }
  return false;
}
