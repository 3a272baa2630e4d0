/* The life of an rg_accel. */
#pragma once

#include "kernels/kernels.h"

rg_status rgi_check_options(const rg_build_options *options);

/* Checks the shared options and makes a structure with nothing built yet; rg_free frees it. */
rg_status rgi_create_accel(const rg_build_options *options, rg_geometry geometry, size_t primitives,
                           rg_accel **accel);

/* The options that `accel` was built with, on the threads and tasks of `given`, which may be null.
 */
rg_build_options rgi_options_for(const rg_accel *accel, const rg_build_options *given);

/* Builds the tree of a created structure. */
rg_status rgi_build_tree(rg_accel *accel, const rgi_source *source, const rg_build_options *given);

/* Hands `built` to the caller on success, and frees it otherwise. Returns `status`. */
rg_status rgi_deliver(rg_status status, rg_accel *built, rg_accel **result);

/* Moves the contents of `fresh`, made with the options of `accel`, into `accel`. Frees `fresh`. */
void rgi_replace_accel(rg_accel *accel, rg_accel *fresh);

/* Adds an owner, which rg_free removes. */
const rg_accel *rgi_share_accel(const rg_accel *accel);
