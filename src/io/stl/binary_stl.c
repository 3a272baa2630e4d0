/* Binary STL. Copying it out of the file and welding it take all the time, and both are done in
 * slices on all cores. The slices have a fixed size, so the mesh does not depend on the cores. */
#include "io/stl/stl.h"

#include "io/number.h"

enum { NORMAL_BYTES = 12, FACETS_IN_A_READ = 1024, FACETS_IN_A_SLICE = 1 << 16, MOST_SLICES = 8 };

typedef struct {
  rgi_welder welder;
  rg_status status;
} slice;

/* While one set of slices is read, the set before it joins the mesh. */
typedef struct {
  const rgi_stream *stream;
  rgi_welder *mesh;
  size_t facet_count, first_facet;
  slice *reading, *joining;
  size_t joining_count;
  rg_status status;
} round_of_slices;

static rg_status weld_facets(rgi_welder *welder, const char *facets, size_t count) {
  rg_status status = RG_OK;
  for (size_t batch; count && !status; count -= batch) {
    batch = RGI_MIN(count, RGI_STL_BATCH);
    double corners[RGI_STL_BATCH][9];
    for (size_t facet = 0; facet < batch; facet++, facets += RGI_STL_FACET_BYTES) {
      float stored[9];
      memcpy(stored, facets + NORMAL_BYTES, sizeof stored);
      for (size_t i = 0; i < 9; i++) corners[facet][i] = stored[i];
    }
    status = rgi_welder_add(welder, (const double *)corners, batch);
  }
  return status;
}

static rg_status read_slice(const rgi_stream *stream, size_t first, size_t end,
                            rgi_welder *welder) {
  char facets[FACETS_IN_A_READ * RGI_STL_FACET_BYTES];
  rg_status status = RG_OK;
  for (size_t count; first < end && !status; first += count) {
    count = RGI_MIN(end - first, FACETS_IN_A_READ);
    uint64_t offset = RGI_STL_HEADER_BYTES + (uint64_t)first * RGI_STL_FACET_BYTES;
    status = rgi_stream_read_at(stream, offset, facets, count * RGI_STL_FACET_BYTES)
                 ? weld_facets(welder, facets, count)
                 : RG_ERROR_IO;
  }
  return status;
}

static void run_item(void *context, size_t item, unsigned worker) {
  (void)worker;
  round_of_slices *round = context;
  if (item == 0) {
    for (slice *done = round->joining;
         done < round->joining + round->joining_count && !round->status; done++)
      round->status = done->status ? done->status : rgi_welder_append(round->mesh, &done->welder);
    return;
  }
  slice *next = &round->reading[item - 1];
  size_t first = round->first_facet + (item - 1) * FACETS_IN_A_SLICE;
  next->status = read_slice(round->stream, first,
                            RGI_MIN(first + FACETS_IN_A_SLICE, round->facet_count), &next->welder);
}

static rg_status read_facets(const rgi_stream *stream, size_t count, rgi_welder *mesh) {
  if (!rgi_array_reserve(&mesh->triangles, count, sizeof(uint32_t[3])) ||
      !rgi_array_reserve(&mesh->vertices, count, sizeof(double[3])))
    return RG_ERROR_MEMORY;
  slice slices[2][MOST_SLICES] = {0};
  round_of_slices round = {.stream = stream, .mesh = mesh, .facet_count = count};
  size_t left = (count + FACETS_IN_A_SLICE - 1) / FACETS_IN_A_SLICE;
  size_t at_once = RGI_MIN(rg_thread_count(0) + 1, MOST_SLICES);
  if (left == 1) {
    round.status = read_slice(stream, 0, count, mesh);
    left = 0;
  }
  for (unsigned turn = 0; (left || round.joining_count) && !round.status; turn ^= 1) {
    size_t taken = RGI_MIN(left, at_once);
    round.reading = slices[turn];
    round.joining = slices[turn ^ 1];
    rg_parallel_for(0, NULL, 1 + taken, run_item, &round);
    round.first_facet += taken * FACETS_IN_A_SLICE;
    round.joining_count = taken;
    left -= taken;
  }
  for (size_t i = 0; i < 2 * MOST_SLICES; i++) rgi_welder_free(&slices[i % 2][i / 2].welder);
  /* The message of a failure is that of the thread which met it. */
  if (round.status == RG_ERROR_MEMORY) return rgi_out_of_memory();
  return round.status ? rg_fail(RG_ERROR_IO,
                                "cannot read the facets: this is no plain file, or it has changed")
                      : RG_OK;
}

rg_status rgi_read_binary_stl(rgi_loader *loader, rgi_welder *welder) {
  rgi_stream *stream = &loader->stream;
  if (!rgi_stream_has(stream, RGI_STL_HEADER_BYTES)) {
    stream->at = stream->end;
    return rgi_fail_at_byte(stream, "truncated: the file ends inside the header");
  }
  stream->at += RGI_STL_HEADER_BYTES - 4;
  uint32_t count = rgi_load_u32(stream->at, false);
  uint64_t room = (rgi_stream_left(stream) - 4) / RGI_STL_FACET_BYTES;
  if (count > room)
    return rgi_fail_at_byte(stream,
                            "truncated: the header claims %u facets, but the file holds %llu",
                            count, (unsigned long long)room);
  if (count > RG_MAX_PRIMITIVES) return rgi_too_many_triangles();
  rg_status status = read_facets(stream, count, welder);
  /* Padding is one byte over and over. Anything else may be facets that the count forgot. */
  char rest[RGI_STL_FACET_BYTES];
  if (status ||
      !rgi_stream_read_at(stream, RGI_STL_HEADER_BYTES + (uint64_t)count * sizeof rest, rest,
                          sizeof rest) ||
      memcmp(rest, rest + 1, sizeof rest - 1) == 0)
    return status;
  return count ? rgi_warn(loader, "what follows the header's %u facets is left out", count)
               : rgi_fail_at_byte(stream, "the header claims no facets, but data follows");
}
