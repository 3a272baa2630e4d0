/* From a caller's mesh to what the builders read. */
#pragma once

#include "accel/accel.h"

rg_status rgi_check_mesh(const rg_mesh *mesh, const rg_build_options *options);

/* Describes a checked mesh relative to accel->origin. Where the vertices have to be converted for
 * that, `converted` holds them, and the caller releases it. */
rg_status rgi_source_of_mesh(const rg_accel *accel, const rg_mesh *mesh, rgi_source *source,
                             rgi_block *converted);
