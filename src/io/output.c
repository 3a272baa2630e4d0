/* The public face of base/atomic_file.h, and standard output. */
#include "base/atomic_file.h"

#include <raygrove_scene.h>

rg_status rg_output_open(rg_output *output, const char *path) {
  *output = (rg_output){0};
  if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0) {
    output->file = stdout;
    return RG_OK;
  }
  output->state = malloc(sizeof *output->state);
  if (!output->state) return rgi_atomic_failure(path, ENOMEM);
  rg_status status = rgi_atomic_open(output->state, path);
  if (status)
    rg_output_discard(output);
  else
    output->file = output->state->file;
  return status;
}

rg_status rg_output_commit(rg_output *output) {
  if (!output->file) return rg_fail(RG_ERROR_ARGUMENT, "the output is not open");
  rg_status status = RG_OK;
  if (output->state)
    status = rgi_atomic_commit(output->state);
  else if (fflush(output->file) != 0 || ferror(output->file))
    status = rgi_atomic_failure("standard output", errno ? errno : EIO);
  rg_output_discard(output);
  return status;
}

void rg_output_discard(rg_output *output) {
  if (output->state) rgi_atomic_discard(output->state);
  free(output->state);
  *output = (rg_output){0};
}
