/* Building structures of spheres. */
#pragma once

#include "accel/accel.h"

/* Builds the tree over accel->items, which are relative to accel->origin. */
rg_status rgi_build_sphere_tree(rg_accel *accel, const rg_build_options *options);
