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
void embree_trace(void *context);
/* Sets the width and coherence hint that are the fastest for this job, up to `widest` rays. */
void embree_tune(embree_job *job, unsigned widest);

/* Embree's RTCRayN and RTCHitN are rows of one word for each lane; only C++ gets accessors. */
enum {
  RAY_ORIGIN,
  RAY_NEAR = 3,
  RAY_DIRECTION,
  RAY_TIME = 7,
  RAY_FAR,
  RAY_MASK,
  RAY_ID,
  RAY_FLAGS
};
enum { RAY_WORDS = 12 };
enum { HIT_U = 3, HIT_V, HIT_PRIMITIVE, HIT_GEOMETRY, HIT_INSTANCE };

typedef union __attribute__((may_alias)) {
  float real;
  uint32_t bits;
} embree_word;

/* `ray` and `hit` point at one lane of their first rows. */
static inline rg_hit embree_hit(const embree_word *ray, const embree_word *hit, size_t width) {
  return (rg_hit){ray[RAY_FAR * width].real, hit[HIT_U * width].real, hit[HIT_V * width].real,
                  hit[HIT_PRIMITIVE * width].bits, hit[HIT_INSTANCE * width].bits};
}
