/* Checks and counts clusters that may come from a file, packed for any vector width. */
#pragma once

#include "geom/box.h"

#include <stddef.h>

typedef struct {
  size_t primitives;
  uint8_t *present; /* room for a byte each, which tells whether a cluster holds the triangle */
  /* Found: */
  size_t references, distinct, vertices;
  rgi_box bounds;
} rgi_census;

/* False unless the bytes between the offsets are whole clusters, whose counts, slots, primitives
 * and coordinates are in range. */
typedef bool rgi_census_taker(const char *tree, size_t begin, size_t end, rgi_census *census);

/* Only the bounds, of clusters that are known to be sound. For *.isa.c files. */
#define rgi_bound_clusters RGI_PASTE(rgi_bound_clusters, RGI_ISA)
rgi_box rgi_bound_clusters(const char *tree, size_t begin, size_t end);
