/* Files that replace their predecessor whole or not at all. Header-only, so that the query library
 * and the libraries above it share the code. */
#pragma once

#include <raygrove.h>

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct rgi_atomic_file {
  FILE *file;
  char target[PATH_MAX];    /* with links followed */
  char temporary[PATH_MAX]; /* empty while the file has no name */
  bool in_place;            /* a device or pipe, which cannot be replaced */
} rgi_atomic_file;

static inline rg_status rgi_atomic_failure(const char *path, int error) {
  return rg_fail(error == ENOMEM ? RG_ERROR_MEMORY : RG_ERROR_IO, "%s: cannot write: %s", path,
                 strerror(error));
}

static inline int rgi_atomic_folder_length(const rgi_atomic_file *output) {
  const char *slash = strrchr(output->target, '/');
  return slash ? (int)(slash - output->target) + 1 : 0;
}

/* Gives the file `unnamed`, or a new one for -1, an unused name beside the target.
 * Returns its descriptor, or -1. */
static inline int rgi_atomic_name(rgi_atomic_file *output, int unnamed) {
  char source[32];
  (void)snprintf(source, sizeof source, "/proc/self/fd/%d", unnamed);
  for (unsigned attempt = 0;; attempt++) {
    (void)snprintf(output->temporary, sizeof output->temporary, "%.*s.raygrove-%d-%u.tmp",
                   rgi_atomic_folder_length(output), output->target, (int)getpid(), attempt);
    int descriptor = unnamed;
    if (unnamed < 0)
      descriptor = open(output->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    else if (linkat(AT_FDCWD, source, AT_FDCWD, output->temporary, AT_SYMLINK_FOLLOW) != 0)
      descriptor = -1;
    if (descriptor >= 0) return descriptor;
    output->temporary[0] = 0;
    if (errno != EEXIST) return -1;
  }
}

/* A file without a name leaves nothing behind when the process is killed. */
static inline int rgi_atomic_create(rgi_atomic_file *output) {
#ifdef O_TMPFILE
  char folder[PATH_MAX];
  (void)snprintf(folder, sizeof folder, "%.*s.", rgi_atomic_folder_length(output), output->target);
  if (access("/proc/self/fd", X_OK) == 0) {
    int descriptor = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    if (descriptor >= 0) return descriptor;
  }
#endif
  return rgi_atomic_name(output, -1);
}

/* Accepts an output that is zeroed or closed. */
static inline void rgi_atomic_discard(rgi_atomic_file *output) {
  if (output->file) (void)fclose(output->file);
  if (output->temporary[0]) (void)unlink(output->temporary);
  output->file = NULL;
  output->temporary[0] = 0;
}

static inline rg_status rgi_atomic_open(rgi_atomic_file *output, const char *path) {
  enum { ROOM_FOR_TEMPORARY_NAME = 64 };
  output->file = NULL;
  output->temporary[0] = 0;
  struct stat existing;
  bool exists = stat(path, &existing) == 0;
  if (exists ? access(path, W_OK) != 0 : errno != ENOENT || !path[0])
    return rgi_atomic_failure(path, errno);
  output->in_place = exists && !S_ISREG(existing.st_mode);
  if (output->in_place || !exists || !realpath(path, output->target))
    (void)snprintf(output->target, sizeof output->target, "%s", path);
  if (strlen(output->target) > PATH_MAX - ROOM_FOR_TEMPORARY_NAME)
    return rgi_atomic_failure(path, ENAMETOOLONG);
  int descriptor = output->in_place ? open(path, O_WRONLY | O_CLOEXEC) : rgi_atomic_create(output);
  if (descriptor < 0) return rgi_atomic_failure(path, errno);
  if (exists && !output->in_place) (void)fchmod(descriptor, existing.st_mode & 0777);
  output->file = fdopen(descriptor, "wb");
  if (output->file) return RG_OK;
  int error = errno;
  (void)close(descriptor);
  rgi_atomic_discard(output);
  return rgi_atomic_failure(path, error);
}

/* Closes the output, whatever the result. */
static inline rg_status rgi_atomic_commit(rgi_atomic_file *output) {
  int descriptor = fileno(output->file);
  bool whole = fflush(output->file) == 0 && !ferror(output->file);
  if (whole && !output->in_place) {
    whole = fsync(descriptor) == 0 &&
            (output->temporary[0] || rgi_atomic_name(output, descriptor) >= 0) &&
            rename(output->temporary, output->target) == 0;
    if (whole) output->temporary[0] = 0;
  }
  /* After an earlier failed write, errno still holds its cause unless another call has failed. */
  int error = errno ? errno : EIO;
  rgi_atomic_discard(output);
  return whole ? RG_OK : rgi_atomic_failure(output->target, error);
}
