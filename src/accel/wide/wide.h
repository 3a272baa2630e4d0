/* The wide BVH's entry points. */
#pragma once

#include "accel/probe.h"
#include "simd/simd.h"

#define rgi_build_wide RGI_PER_ISA(rgi_build_wide)
rg_status rgi_build_wide(rg_accel *accel, const rgi_source *source, const rg_build_options *given);

#define rgi_refit_wide RGI_PER_ISA(rgi_refit_wide)
bool rgi_refit_wide(rg_accel *accel, const rgi_source *source, const rg_build_options *options);
#define rgi_wide_layout_tag RGI_PER_ISA(rgi_wide_layout_tag)
uint64_t rgi_wide_layout_tag(void);
#define rgi_check_wide RGI_PER_ISA(rgi_check_wide)
rg_status rgi_check_wide(rg_accel *accel);

/* One ray after another. */
#define rgi_trace_singly RGI_PER_ISA(rgi_trace_singly)
void rgi_trace_singly(const rg_accel *accel, rgi_batch *batch);
#define rgi_probe_wide RGI_PER_ISA(rgi_probe_wide)
void rgi_probe_wide(const rg_accel *accel, const rg_ray *ray, rgi_probe *probe);

typedef struct {
  uint32_t first, end;
} rgi_ray_run;

/* Some of a batch's rays. */
typedef struct {
  size_t count;
  rgi_ray_run runs[RGI_MAX_BATCH / 16 + 1];
} rgi_ray_runs;

/* Many rays at once, each on its own way. */
#define rgi_trace_in_rounds RGI_PER_ISA(rgi_trace_in_rounds)
void rgi_trace_in_rounds(const rg_accel *accel, rgi_batch *batch, const rgi_ray_runs *rays);

/* Traces the rays that run together, for a plain closest or any hit on triangles, and lists the
 * others. */
#define rgi_trace_beams RGI_PER_ISA(rgi_trace_beams)
void rgi_trace_beams(const rg_accel *accel, rgi_batch *batch, rgi_ray_runs *left);

/* For a plain closest or any hit on a mesh of a few clusters. False if memory ran out. */
#define rgi_trace_tiny RGI_PER_ISA(rgi_trace_tiny)
bool rgi_trace_tiny(const rg_accel *accel, const rgi_batch *batch, const rgi_ray_runs *rays);
