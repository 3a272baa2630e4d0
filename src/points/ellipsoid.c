/* After Eberly, "Distance from a Point to an Ellipse, an Ellipsoid, or a Hyperellipsoid". */
#include "points/ellipsoid.h"

/* Turns the images of three perpendicular unit vectors until they are perpendicular too, which
 * makes them the semi-axes (one-sided Jacobi). */
static void find_semi_axes(vec3 axes[3]) {
  for (int step = 0, settled = 0; step < 60 && settled < 3; step++) {
    vec3 a = axes[step % 3], b = axes[(step + 1) % 3];
    double aa = vec_dot(a, a), bb = vec_dot(b, b), ab = vec_dot(a, b);
    if (ab * ab <= aa * bb * 0x1p-100) {
      settled++;
      continue;
    }
    settled = 0;
    double ratio = (bb - aa) / (2 * ab);
    double tangent = copysign(1, ratio) / (fabs(ratio) + sqrt(1 + ratio * ratio));
    double cosine = 1 / sqrt(1 + tangent * tangent);
    axes[step % 3] = vec_scale(vec_along(a, -tangent, b), cosine);
    axes[(step + 1) % 3] = vec_scale(vec_along(b, tangent, a), cosine);
  }
}

/* The nearest point is the sum of the axes, weighted by pull[k] / (excess[k] + shift) for the
 * shift >= 0 that gives the weights unit length. The inverse of that length is concave in the
 * shift, so Newton's method rises to it from below. */
static vec3 nearest_on_ellipsoid(const vec3 axes[3], vec3 point) {
  double pull[3], excess[3], weights[3] = {0}, shift = 0, length2 = 0;
  int shortest = 0;
  for (int k = 1; k < 3; k++)
    if (vec_dot(axes[k], axes[k]) < vec_dot(axes[shortest], axes[shortest])) shortest = k;
  for (int k = 0; k < 3; k++) {
    pull[k] = vec_dot(axes[k], point);
    excess[k] = vec_dot(axes[k], axes[k]) - vec_dot(axes[shortest], axes[shortest]);
    shift = fmax(shift, fabs(pull[k]) - excess[k]);
  }
  for (int step = 0; step < 100; step++) {
    double slope = length2 = 0;
    for (int k = 0; k < 3; k++) {
      if (pull[k] == 0) continue;
      weights[k] = pull[k] / (excess[k] + shift);
      length2 += weights[k] * weights[k];
      slope += weights[k] * weights[k] / (excess[k] + shift);
    }
    if (length2 <= 1 + 0x1p-48) break;
    shift += (sqrt(length2) - 1) * length2 / slope;
  }
  /* In the plane across the shortest axis, a point near the middle is nearest to a place off it. */
  if (shift == 0 && length2 < 1) {
    weights[shortest] = sqrt(1 - length2);
    length2 = 1;
  }
  vec3 sum = {0, 0, 0};
  for (int k = 0; k < 3; k++) sum = vec_along(sum, weights[k] / sqrt(length2), axes[k]);
  return sum;
}

vec3 rgi_offset_to_sphere(const rg_sphere *sphere, const rgi_instance *instance, vec3 point,
                          bool *inside) {
  vec3 center = vec_of(sphere->center);
  if (!instance) {
    vec3 outward = vec_sub(point, center);
    double distance = vec_length(outward);
    *inside = distance < sphere->radius;
    if (distance == 0) return (vec3){sphere->radius, 0, 0};
    return vec_scale(outward, (sphere->radius - distance) / distance);
  }
  const double(*rows)[4] = instance->given.transform;
  vec3 outward = vec_sub(point, vec_add(vec_by_affine(rows, center), vec_of(instance->anchor)));
  *inside = vec_length(vec_by_matrix(instance->inverse, outward)) < sphere->radius;
  vec3 axes[3];
  for (int k = 0; k < 3; k++)
    axes[k] = vec_scale((vec3){rows[0][k], rows[1][k], rows[2][k]}, sphere->radius);
  find_semi_axes(axes);
  return vec_sub(nearest_on_ellipsoid(axes, outward), outward);
}
