/* Slow answers in long double, by other formulas than the library's. */
#pragma once

#include "support/meshes.h"

double reference_distance(const test_mesh *mesh, size_t triangle, const float point[3]);
double reference_mesh_distance(const test_mesh *mesh, const float point[3]);
double reference_winding(const test_mesh *mesh, const float point[3]);
/* Whether anything of the triangle is left once it is clipped to the box, grown by `margin`. */
bool reference_touches(const test_mesh *mesh, size_t triangle, const rg_box_f64 *box,
                       double margin);

/* In and around the mesh, on its seams, just off them and far away. Release them with free. */
float *mixed_points(const test_mesh *mesh, size_t count, test_random *random);
