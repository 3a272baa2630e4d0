/* The surface area heuristic for planes that divide space, as the k-d and BSP trees use it. */
#pragma once

#include "accel/tree_build.h"

/* Costs are in triangle tests, times the area of the parent's cell. A node costs several, since a
 * vector of triangles is tested at once. */
RGI_INLINE double rgi_split_cost(double area, double below_area, double below_count,
                                 double above_area, double above_count) {
  const double node_cost = 2, empty_side_discount = 0.8;
  double tests = below_area * below_count + above_area * above_count;
  /* Shaving off a sliver earns no discount, or that would go on until the depth ran out. */
  bool frees_space =
      (below_count * above_count == 0) & (tests < 0.9 * area * (below_count + above_count));
  return node_cost * area + tests * (frees_space ? empty_side_discount : 1);
}

typedef struct {
  double cost; /* infinite where no plane lies inside the cell */
  float plane;
  uint32_t below_count, above_count;
} rgi_axis_plane;

/* The cheapest plane on each axis, in time proportional to `count`.
 */
void rgi_search_planes(const rgi_reference *references, size_t count, rgi_box cell,
                       rgi_axis_plane best[3]);

/* Checks and fills in leaf_size and max_depth. */
rg_status rgi_settle_plane_options(rg_build_options *options, size_t triangles);
