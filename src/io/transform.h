/* Affine maps as in rg_instance, and the little vector algebra that scene files need. */
#pragma once

#include <math.h>
#include <stdbool.h>

typedef struct {
  double rows[3][4];
} rgi_transform;

#define RGI_IDENTITY ((rgi_transform){{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}})

/* `w` is 1 for a point and 0 for a direction. `out` must not be `in`. */
static inline void rgi_transform_apply(const rgi_transform *map, const double in[3], double w,
                                       double out[3]) {
  for (int i = 0; i < 3; i++) {
    const double *row = map->rows[i];
    out[i] = row[0] * in[0] + row[1] * in[1] + row[2] * in[2] + row[3] * w;
  }
}

/* `inner` first, then `outer`. */
static inline rgi_transform rgi_transform_compose(const rgi_transform *outer,
                                                  const rgi_transform *inner) {
  rgi_transform product;
  for (int j = 0; j < 4; j++) {
    double column[3] = {inner->rows[0][j], inner->rows[1][j], inner->rows[2][j]}, mapped[3];
    rgi_transform_apply(outer, column, j == 3, mapped);
    for (int i = 0; i < 3; i++) product.rows[i][j] = mapped[i];
  }
  return product;
}

static inline void rgi_cross(const double a[3], const double b[3], double out[3]) {
  for (int i = 0; i < 3; i++)
    out[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
}

static inline double rgi_dot(const double a[3], const double b[3]) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static inline double rgi_transform_determinant(const rgi_transform *map) {
  double normal[3];
  rgi_cross(map->rows[0], map->rows[1], normal);
  return rgi_dot(normal, map->rows[2]);
}

/* Maps a direction and gives it unit length. False where it has none. */
static inline bool rgi_transform_direction(const rgi_transform *map, const double in[3],
                                           double out[3]) {
  rgi_transform_apply(map, in, 0, out);
  double length = sqrt(rgi_dot(out, out));
  for (int i = 0; i < 3; i++) out[i] /= length;
  return length > 0 && isfinite(length);
}
