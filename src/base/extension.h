/* The extensions of file names, which tell formats apart. */
#pragma once

#include <stdbool.h>
#include <string.h>
#include <strings.h>

/* From the last dot of the file's name; empty where there is none. */
static inline const char *rgi_extension(const char *path) {
  const char *dot = strrchr(path, '.');
  return dot && !strchr(dot, '/') ? dot : "";
}

/* In either case. `extension` starts with its dot. */
static inline bool rgi_has_extension(const char *path, const char *extension) {
  return strcasecmp(rgi_extension(path), extension) == 0;
}
