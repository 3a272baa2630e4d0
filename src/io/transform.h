/* Affine maps as in rg_instance. */
#pragma once

#include "base/vector.h"

typedef struct {
  double rows[3][4];
} rgi_transform;

#define RGI_IDENTITY ((rgi_transform){{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}})

/* `w` is 1 for a point and 0 for a direction. `out` must not be `in`. */
static inline void rgi_transform_apply(const rgi_transform *map, const double in[3], double w,
                                       double out[3]) {
  for (int i = 0; i < 3; i++)
    out[i] = vec_dot(vec_of(map->rows[i]), vec_of(in)) + map->rows[i][3] * w;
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

/* Maps a direction and gives it unit length. False where it has none. */
static inline bool rgi_transform_direction(const rgi_transform *map, const double in[3],
                                           double out[3]) {
  rgi_transform_apply(map, in, 0, out);
  double length = vec_length(vec_of(out));
  for (int i = 0; i < 3; i++) out[i] /= length;
  return length > 0 && isfinite(length);
}
