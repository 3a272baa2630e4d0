/* Points and affine maps in double, for the work before a render. */
#pragma once

#include <math.h>
#include <stdbool.h>

#define RADIANS_PER_DEGREE (M_PI / 180)

typedef struct {
  double x, y, z;
} dvec;

static inline dvec dvec_of(const double a[3]) { return (dvec){a[0], a[1], a[2]}; }
static inline dvec dvec_of_floats(const float a[3]) { return (dvec){a[0], a[1], a[2]}; }
static inline dvec dadd(dvec a, dvec b) { return (dvec){a.x + b.x, a.y + b.y, a.z + b.z}; }
static inline dvec dsub(dvec a, dvec b) { return (dvec){a.x - b.x, a.y - b.y, a.z - b.z}; }
static inline dvec dscale(dvec a, double s) { return (dvec){a.x * s, a.y * s, a.z * s}; }
static inline dvec dadd_scaled(dvec a, dvec b, double s) { return dadd(a, dscale(b, s)); }
static inline dvec dabs(dvec a) { return (dvec){fabs(a.x), fabs(a.y), fabs(a.z)}; }
static inline double ddot(dvec a, dvec b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static inline double dlength(dvec a) { return sqrt(ddot(a, a)); }
static inline bool dfinite(dvec a) { return isfinite(a.x) && isfinite(a.y) && isfinite(a.z); }

static inline dvec dcross(dvec a, dvec b) {
  return (dvec){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline dvec dmin(dvec a, dvec b) {
  return (dvec){a.x < b.x ? a.x : b.x, a.y < b.y ? a.y : b.y, a.z < b.z ? a.z : b.z};
}

static inline dvec dmax(dvec a, dvec b) {
  return (dvec){a.x > b.x ? a.x : b.x, a.y > b.y ? a.y : b.y, a.z > b.z ? a.z : b.z};
}

static inline double dlargest(dvec a) {
  double xy = a.x > a.y ? a.x : a.y;
  return xy > a.z ? xy : a.z;
}

/* Zero stays zero. */
static inline dvec dnormalize(dvec a) {
  double length = dlength(a);
  return length > 0 ? dscale(a, 1 / length) : a;
}

static inline void dstore(dvec a, double to[3]) { to[0] = a.x, to[1] = a.y, to[2] = a.z; }

static inline void dstore_floats(dvec a, float to[3]) {
  to[0] = (float)a.x, to[1] = (float)a.y, to[2] = (float)a.z;
}

static inline dvec map_point(const double rows[3][4], dvec a) {
  dvec turned = {ddot(dvec_of(rows[0]), a), ddot(dvec_of(rows[1]), a), ddot(dvec_of(rows[2]), a)};
  return dadd(turned, (dvec){rows[0][3], rows[1][3], rows[2][3]});
}

/* Unit axes: `back` and `right` are +z and +x when `up` is +y. */
typedef struct {
  dvec right, up, back;
} upright_axes;

static inline upright_axes axes_about(dvec up) {
  up = ddot(up, up) > 0 ? dnormalize(up) : (dvec){0, 1, 0};
  dvec right = fabs(up.x) < 0.9 ? (dvec){1, 0, 0} : (dvec){0, 1, 0};
  right = dnormalize(dadd_scaled(right, up, -ddot(right, up)));
  return (upright_axes){right, up, dcross(right, up)};
}
