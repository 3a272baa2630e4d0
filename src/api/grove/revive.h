/* From a structure as it was read to one that can be queried. Nothing in it is trusted. */
#pragma once

#include "api/grove/format.h"
#include "base/memory.h"

typedef struct {
  rgi_grove_structure record;
  rgi_block tree; /* nodes, clusters and RGI_CLUSTER_OVERRUN zeros */
  rgi_block lists;
  rg_accel *accel;
} rgi_stored;

/* Sets all[index].accel, perhaps from the blocks, which it then empties. The structures before it
 * have been revived. The caller releases all that remains, whatever the result. `anew` builds it
 * with the given method and its options, in place of the stored ones. */
rg_status rgi_revive(rgi_stored *all, size_t index, const rg_build_options *given, bool anew);
