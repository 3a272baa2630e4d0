/* Spreads a batch over threads, for queries that can fail. */
#pragma once

#include <raygrove.h>

/* On failure it returns a status, and may set *culprit to the entry at fault. */
typedef rg_status rgi_range_body(const void *context, size_t first, size_t end, size_t *culprit);

/* Covers `count` entries in the standard floating-point mode, with at least `least_a_job` for each
 * thread. It reports the failure with the lowest culprit, and sets the message only for
 * RG_ERROR_MEMORY. `culprit` may be null. */
rg_status rgi_run_ranges(size_t count, size_t least_a_job, const rg_query_options *options,
                         rgi_range_body *body, const void *context, size_t *culprit);
