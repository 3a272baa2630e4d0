#include "render/ranks.h"

#include "options.h"

#include <stdlib.h>
#include <string.h>

/* Starting MPI takes a good part of a second, so it is left alone unless a launcher is there. */
static bool is_one_of_several(void) {
  static const char *const sizes[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"};
  for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
    const char *size = getenv(sizes[i]);
    if (size && strtol(size, NULL, 10) > 1) return true;
  }
  return false;
}

#ifdef RGI_HAVE_MPI
#include <mpi.h>

/* Counts are ints, so films travel in pieces. */
#define PIECE ((size_t)1 << 30)

rg_status ranks_start(ranks *group) {
  int own = 0, count = 1, provided;
  if (is_one_of_several()) {
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &own);
    MPI_Comm_size(MPI_COMM_WORLD, &count);
    if (count == 1)
      return rg_fail(RG_ERROR_UNSUPPORTED,
                     "this mpirun is of another MPI than raygrove was built with");
  }
  *group = (ranks){(unsigned)own, (unsigned)count};
  return RG_OK;
}

void ranks_finish(ranks group) {
  if (group.count > 1) MPI_Finalize();
}

static rg_status send_film(const rg_film *film) {
  char *bytes = NULL;
  size_t size = 0;
  FILE *stream = open_memstream(&bytes, &size);
  if (!stream) return out_of_memory();
  rg_film_write(film, stream);
  bool written = !ferror(stream);
  written &= fclose(stream) == 0;
  if (written) MPI_Send(&(uint64_t){size}, 1, MPI_UINT64_T, 0, 0, MPI_COMM_WORLD);
  for (size_t at = 0; written && at < size; at += PIECE)
    MPI_Send(bytes + at, (int)(size - at < PIECE ? size - at : PIECE), MPI_BYTE, 0, 0,
             MPI_COMM_WORLD);
  free(bytes);
  return written ? RG_OK : out_of_memory();
}

static rg_status receive_film(int rank, rg_film *film) {
  uint64_t size = 0;
  MPI_Recv(&size, 1, MPI_UINT64_T, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  char *bytes = malloc(size);
  if (!bytes) return out_of_memory();
  for (size_t at = 0; at < size; at += PIECE)
    MPI_Recv(bytes + at, (int)(size - at < PIECE ? size - at : PIECE), MPI_BYTE, rank, 0,
             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  FILE *stream = fmemopen(bytes, size, "rb");
  rg_film *part = NULL;
  rg_status status = stream ? rg_film_read(stream, "another rank's film", &part) : out_of_memory();
  if (stream) (void)fclose(stream);
  free(bytes);
  if (status == RG_OK) status = rg_film_merge(film, part);
  rg_film_free(part);
  return status;
}

rg_status ranks_collect(ranks group, rg_renderer *renderer, rg_film **film) {
  if (group.own == 0) {
    for (int rank = 1; rank < (int)group.count; rank++) TRY(receive_film(rank, *film));
    return RG_OK;
  }
  TRY(send_film(*film));
  rg_film_free(*film);
  return rg_film_create(renderer, film);
}

void ranks_exchange(ranks group, const void *own, void *all, size_t bytes) {
  if (group.count > 1)
    MPI_Allgather(own, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, MPI_COMM_WORLD);
  else
    memcpy(all, own, bytes);
}

#else

rg_status ranks_start(ranks *group) {
  *group = (ranks){0, 1};
  if (!is_one_of_several()) return RG_OK;
  return rg_fail(RG_ERROR_UNSUPPORTED,
                 "this raygrove was built without MPI. Install libopenmpi-dev and build it again, "
                 "or split the render with --sample-range");
}

void ranks_finish(ranks group) { (void)group; }

void ranks_exchange(ranks group, const void *own, void *all, size_t bytes) {
  memcpy(all, own, group.count * bytes);
}

rg_status ranks_collect(ranks group, rg_renderer *renderer, rg_film **film) {
  (void)group, (void)renderer, (void)film;
  return RG_OK;
}
#endif
