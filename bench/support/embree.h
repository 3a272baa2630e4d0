/* Embree 4, set up as its manual advises for speed. */
#pragma once

#include <embree4/rtcore.h>
#include <raygrove.h>

/* Held to AVX2 when raygrove is. Release it with rtcReleaseDevice. */
RTCDevice embree_device(unsigned threads);
/* What all devices hold now. */
size_t embree_bytes(void);

/* A committed scene whose geometry 0 shares the arrays of `mesh`: packed floats with indices, and
 * four readable bytes after the last vertex. */
RTCScene embree_scene(RTCDevice device, const rg_mesh *mesh, enum RTCBuildQuality quality,
                      enum RTCSceneFlags flags);

/* Embree wants denormals flushed on the threads that trace. Returns the mode to restore. */
unsigned embree_enter_float_mode(void);
void embree_leave_float_mode(unsigned saved);

typedef struct {
  RTCScene scene;
  const rg_ray *rays;
  size_t count;
  rg_hit *hits;   /* for closest hits, or null */
  bool *occluded; /* for any hit, if `hits` is null */
  unsigned width; /* rays a call: 1, 4, 8 or 16 */
  bool coherent;
  RTCFilterFunctionN filter; /* optional; the scene must allow a filter in the arguments */
  /* Optional. It is passed on to the filter, which finds a ray's index in its `id`. */
  struct RTCRayQueryContext *context;
} embree_job;

/* Traces an embree_job. */
void embree_trace(void *job);
/* Sets the width and coherence hint that are the fastest for this job, up to `widest` rays. */
void embree_tune(embree_job *job, unsigned widest);
