/* The processes that share a render under mpirun. Started any other way, there is one.
 * A process that fails just exits, and mpirun then ends the others. */
#pragma once

#include <raygrove_render.h>

typedef struct {
  unsigned own, count; /* rank 0 writes the files and talks to the user */
} ranks;

rg_status ranks_start(ranks *group);
void ranks_finish(ranks group);

/* Gives every rank each one's `bytes` at `own`, in order of rank. */
void ranks_exchange(ranks group, const void *own, void *all, size_t bytes);

/* Moves the samples of every rank's film into that of rank 0. */
rg_status ranks_collect(ranks group, rg_renderer *renderer, rg_film **film);
