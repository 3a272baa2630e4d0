/* The extensions of file names, which tell formats apart. */
#pragma once

#include <stdbool.h>

/* From the last dot of the file's name; empty where there is none. */
const char *rgi_extension(const char *path);
/* In either case. `extension` starts with its dot. */
bool rgi_has_extension(const char *path, const char *extension);
