#include "accel/crossing.h"

/* Kahan's a * b - c * d: within two units in the last place, and zero only if it truly is. */
static double difference_of_products(double a, double b, double c, double d) {
  double rounded = c * d;
  return fma(a, b, -rounded) + fma(-c, d, rounded);
}

static int sign_of(double value) { return (value > 0) - (value < 0); }

rgi_crossing rgi_settle_crossing(const rgi_frame *frame, const float corners[3][3]) {
  rgi_projection projection = rgi_project_triangle(frame, corners);
  const double *x = projection.x, *y = projection.y;
  int positive = 0, negative = 0, nudged_sum = 0;
  for (int k = 0; k < 3; k++) {
    int from = (k + 1) % 3, to = (k + 2) % 3;
    projection.weight[k] = difference_of_products(x[to], y[from], y[to], x[from]);
    int side = sign_of(projection.weight[k]);
    positive += side > 0;
    negative += side < 0;
    /* On the edge, take the side of a ray nudged to (e, e * e). All triangles see the same nudge,
     * so they agree on which of them is crossed. */
    if (!side) side = sign_of(y[to] - y[from]);
    if (!side) side = sign_of(x[from] - x[to]);
    nudged_sum += side;
  }
  if ((positive > 0) == (negative > 0)) return (rgi_crossing){0};
  return rgi_crossing_at(&projection, frame->direction[2], true,
                         nudged_sum == 3 || nudged_sum == -3);
}
