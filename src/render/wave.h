/* A wave: the paths that one thread follows together, a bounce at a time. Each bounce traces them
 * as one batch, sorts the hits into lists by the work they need, and shades each list in vectors.
 */
#pragma once

#include "render/stage.h"

#include <stdalign.h>

enum {
  WAVE_BITS = 11,
  WAVE_SIZE = 1 << WAVE_BITS, /* large enough for batches, small enough for the L2 cache */
  LIST_SIZE = 64,             /* lists are shaded as they fill, so they stay in the L1 cache */
  WAVE_ROOM = WAVE_SIZE + 16  /* vector stores may touch records past the last */
};

/* The parts of a shadow ray's tag, above its path's slot. */
enum { PUNCTUAL_TAG = WAVE_SIZE, MEDIUM_SHIFT = WAVE_BITS + 1 };
#define MAX_MATERIALS ((1u << (32 - MEDIUM_SHIFT)) - 2)

/* The density of a path that has just gone through smooth glass. Its rgi_course has the true one.
 */
#define PASSED_GLASS (-1.0f)

typedef struct {
  float throughput[3];
  float density; /* with which the ray's direction was drawn; 0 if no light sample could match it */
  uint32_t pixel_key, reversed_index; /* see sampler.h */
  uint32_t slot;                      /* in rgi_wave.radiance */
  uint32_t medium;                    /* see rgi_finish */
} rgi_path;

/* Where a path scatters. Normals point to the side that it came from. A diffuse point's albedo is
 * already in its throughput. */
typedef struct {
  float position[3], clearance;
  float normal[4], shading_normal[4];
  rgi_path path;
} rgi_point;

typedef struct {
  rgi_point point;
  float outgoing[4], coat_normal[4]; /* `outgoing` points back along the path */
  rgi_finish finish;
} rgi_layered_point;

/* Light that a path met, and that a light sample could have found too. */
typedef struct {
  float vector[3]; /* where the ray came from; for the sky, its direction */
  float density;   /* the path's; for an emitter, that of sampling it alone over the path's */
  float radiance[3];
  uint32_t slot;
  uint32_t trail[4];
} rgi_arrival;

/* What a shadow ray adds if nothing is in its way. */
typedef struct {
  float radiance[3];
  uint32_t tag;
} rgi_promise;

typedef struct {
  alignas(64) rg_ray rays[WAVE_ROOM];
  rgi_promise promises[WAVE_ROOM];
  size_t count;
} rgi_shadow_queue;

/* The ray with which a path met the first of a row of panes. */
typedef struct {
  float origin[3];
  uint32_t solid_faces; /* how many it has crossed since */
  float direction[3];
  float density; /* 0 if no light sample could follow it */
} rgi_course;

/* A shadow ray between two surfaces of glass. */
typedef struct {
  float course[3]; /* its direction before the solid that it is inside */
  uint16_t shadow; /* in its queue */
  bool inside;
} rgi_shadow_leg;

/* Rays that are traced again, with a filter. */
typedef struct {
  rg_ray rays[WAVE_SIZE];
  rg_hit hits[WAVE_SIZE];
  uint16_t owners[WAVE_SIZE];
  size_t count;
} rgi_retries;

/* Each kind of light that the scene has is sampled at each bounce. */
enum { SHADOW_LOCAL, SHADOW_SKY, SHADOW_SUN, SHADOW_KINDS };

/* Lanes past the end of a list read what an earlier use left there, which is harmless. */
typedef struct {
  alignas(64) rg_ray rays[WAVE_ROOM];
  rgi_path paths[WAVE_ROOM];
  float radiance[WAVE_SIZE][4];
  rgi_point diffuse[LIST_SIZE];
  rgi_layered_point layered[LIST_SIZE];
  rgi_arrival emitters[LIST_SIZE], skies[LIST_SIZE];
  rgi_shadow_queue shadows[SHADOW_KINDS];
  rg_hit hits[WAVE_SIZE];
  bool occluded[WAVE_SIZE];
  uint32_t pixels[WAVE_ROOM]; /* x | y << 16 */
  size_t survivors;           /* shading packs them over the paths that it has read */
  unsigned bounce, max_depth;
  uint64_t rays_traced;
  /* Only scenes with cut-outs, flush lamps or smooth glass touch these. */
  rgi_retries retries;
  rgi_course courses[WAVE_SIZE]; /* by slot */
  rg_ray leg_rays[WAVE_SIZE];
  rgi_shadow_leg legs[WAVE_SIZE];
} rgi_wave;

/* The share of a constant sky's light that is left to shadow rays. A path that is blocked brings
 * the blocker's light instead, so in the open it is the steadier of the two. A long path is
 * indoors, where blockers are dark and the two are as good. */
static inline float second_sky_share(unsigned bounce) {
  return bounce < 4 ? 0.3f + 0.05f * (float)bounce : 0.5f;
}

/* The vector code, compiled once for each instruction set. */
typedef struct {
  /* Starts `samples` paths in each of the wave's first `pixels` pixels, pixel after pixel. */
  void (*start_paths)(const rgi_view *view, rgi_wave *wave, size_t pixels, rg_sample_range samples,
                      bool centred);
  /* Each takes the first `count` of its list. */
  void (*scatter_diffuse)(const rgi_stage *stage, rgi_wave *wave, size_t count);
  void (*scatter_layered)(const rgi_stage *stage, rgi_wave *wave, size_t count);
  void (*add_emitters)(const rgi_stage *stage, rgi_wave *wave, size_t count);
  void (*add_skies)(const rgi_stage *stage, rgi_wave *wave, size_t count);
  void (*tabulate_albedos)(rgi_albedo_table *table, unsigned sheet);
} rgi_shading_kernels;

/* Leaves the rays' closest hits in wave->hits. */
rg_status rgi_find_hits(const rgi_stage *stage, rgi_wave *wave, const rg_ray *rays, size_t count);

/* The same for the first `count` paths, which see a lamp rather than what it is flush with. */
rg_status rgi_trace_wave(const rgi_stage *stage, rgi_wave *wave, size_t count);

/* Traces the queue's shadow rays, and adds the light of those that get through. */
rg_status rgi_keep_promises(const rgi_stage *stage, rgi_wave *wave, rgi_shadow_queue *queue);

/* Follows `count` started paths to their ends, and leaves their light in wave->radiance. */
rg_status rgi_follow_paths(const rgi_stage *stage, const rgi_shading_kernels *kernels,
                           rgi_wave *wave, size_t count, unsigned max_depth);
