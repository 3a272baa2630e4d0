#include "accel/crossing.h"

#include "geom/orientation.h"

rgi_crossing rgi_settle_crossing(rgi_sighting seen) {
  rgi_projection projection = rgi_projection_project(seen.corners, seen.direction);
  const double *x = projection.x, *y = projection.y;
  int positive = 0, negative = 0, nudged_sum = 0;
  for (int k = 0; k < 3; k++) {
    int from = (k + 1) % 3, to = (k + 2) % 3;
    double weight = projection.weight[k] = rgi_swept_area(x[to], y[to], x[from], y[from]);
    positive += weight > 0;
    negative += weight < 0;
    nudged_sum += rgi_nudged_side(weight, x[to], y[to], x[from], y[from]);
  }
  if ((positive > 0) == (negative > 0)) return (rgi_crossing){0};
  return rgi_crossing_at(&projection, seen.direction[2], true, nudged_sum == 3 || nudged_sum == -3);
}
