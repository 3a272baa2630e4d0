/* Running a ray query: argument checks and threads. */
#pragma once

#include "accel/probe.h"

/* `batch` has the query, the count and the outputs, and its rays unless `precise` gives them. */
rg_status rgi_run_rays(const rg_accel *accel, rgi_batch *batch, const rg_ray_f64 *precise,
                       const rg_query_options *options);
