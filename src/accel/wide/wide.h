/* The wide BVH's entry points. */
#pragma once

#include "accel/accel.h"
#include "simd/simd.h"

#define rgi_build_wide RGI_PER_ISA(rgi_build_wide)
rg_status rgi_build_wide(rg_accel *accel, const rgi_source *source, const rg_build_options *given);

/* One ray after another. */
#define rgi_trace_singly RGI_PER_ISA(rgi_trace_singly)
void rgi_trace_singly(const rg_accel *accel, rgi_batch *batch);
#define rgi_probe_wide RGI_PER_ISA(rgi_probe_wide)
void rgi_probe_wide(const rg_accel *accel, const rg_ray *ray, rgi_probe *probe);

/* Many rays at once, each on its own way: rays `first` up to `end` of the batch. */
#define rgi_trace_in_rounds RGI_PER_ISA(rgi_trace_in_rounds)
void rgi_trace_in_rounds(const rg_accel *accel, rgi_batch *batch, size_t first, size_t end);
