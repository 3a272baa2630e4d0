/* From a caller's mesh to what the builders read. */
#pragma once

#include "accel/accel.h"

/* Checks the mesh, gives `accel` its origin and any masks, and describes it relative to that
 * origin. On failure `accel` is unchanged. The caller releases `converted` in any case. */
rg_status rgi_take_mesh(rg_accel *accel, const rg_mesh *mesh, const rg_build_options *options,
                        rgi_source *source, rgi_block *converted);

/* Copies an entry for each triangle into one of accel->lists. Null leaves the list as it is. */
rg_status rgi_take_list(rg_accel *accel, int list, const void *entries);
