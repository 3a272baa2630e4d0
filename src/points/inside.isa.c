/* Inside tests, by the generalised winding number of Jacobson, Kavan and Sorkine-Hornung (2013).
 *
 * For any mesh, the winding number less the signed crossings of a ray depends on the boundary
 * alone. So the mesh itself only needs an exact count of crossings, and the remainder is taken
 * from lids with the same boundary, of which a closed mesh has none and a scan has few.
 * Floats here are never fused and are summed in a fixed order, so all kernels agree. */
#include "accel/cluster_filter.h"
#include "geom/orientation.h"
#include "points/box_walk.h"
#include "points/crossings.h"
#include "points/solid.h"

typedef struct {
  const rg_accel *accel;
  const rgi_solid *solid;
  vec3 point;
  quad rounded, remainder;
  float openness; /* a group is opened within this many of its radii */
  bool *out_of_memory;
  float angles[RGI_DIPOLE_WIDTH]; /* solid angles, summed lane by lane */
  double turns;                   /* the rest of the sum */
} winding;

RGI_INLINE vfloat dot(const vfloat a[3], const vfloat b[3]) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

RGI_INLINE void add_angles(winding *sum, unsigned first, vmask lanes, vfloat angles) {
  v_store(sum->angles + first, v_load(sum->angles + first) + v_select(lanes, angles, v_splat(0)));
}

/* A Padé approximant, within 3e-4 for slopes up to 1. */
#define ARCTANGENT(slope, square)                                                                  \
  ((slope) * (945 + (square) * (735 + (square)*64)) / (945 + (square) * (1050 + (square)*225)))

/* Of the point (x, y), where y >= 0. */
RGI_INLINE double angle_of(double x, double y) {
  double slope = (fabs(x) - y) / (y + fabs(x) + DBL_MIN);
  return M_PI / 2 -
         copysign(M_PI / 4 + ARCTANGENT(slope, slope * slope) * (M_PI / 4 / ARCTANGENT(1.0, 1.0)),
                  x);
}

static vec3 lid_corner(const rgi_solid *solid, size_t lid, size_t corner) {
  double xyz[3];
  for (size_t k = 0; k < 3; k++) {
    xyz[k] = rgi_lid_row(solid, corner, k)[lid];
    if (solid->has_remainders) xyz[k] += rgi_lid_remainders(solid, corner, k)[lid];
  }
  return vec_of(xyz);
}

/* A lid's winding number less its crossing: that of the strips that hang down from its edges. A
 * corner is taken to the plane stereographically, as (x, y) over z. */
static double turns_of_strips(const winding *sum, size_t lid) {
  vec3 corners[3];
  bool is_on_ray[3];
  for (size_t i = 0; i < 3; i++) {
    vec3 corner = vec_sub(lid_corner(sum->solid, lid, i), sum->point);
    double aside2 = corner.x * corner.x + corner.y * corner.y;
    double far = sqrt(aside2 + corner.z * corner.z) + fabs(corner.z);
    corners[i] = (vec3){corner.x, corner.y, corner.z > 0 ? aside2 / far : far};
    is_on_ray[i] = corners[i].z == 0;
  }
  double angle = 0;
  for (int i = 0; i < 3; i++) {
    vec3 a = corners[i], b = corners[(i + 1) % 3];
    int side = rgi_nudged_side(rgi_swept_area(a.x, a.y, b.x, b.y), a.x, a.y, b.x, b.y);
    /* The nudged ray sees a corner that was on it in this direction. */
    if (is_on_ray[i]) a.x = -1;
    if (is_on_ray[(i + 1) % 3]) b.x = -1;
    angle += side * angle_of(vec_dot(a, b), fabs(a.x * b.y - a.y * b.x));
  }
  return -angle / (2 * M_PI);
}

/* Lanes where the point is outside the triangle as seen from above, beyond any rounding. */
RGI_INLINE vmask is_beside(const winding *sum, const vfloat a[3], const vfloat b[3],
                           const vfloat c[3]) {
  vfloat x[3] = {a[0], b[0], c[0]}, y[3] = {a[1], b[1], c[1]}, weights[3], reach = v_splat(0);
  RGI_EACH_OF_THREE(i) {
    weights[i] = x[i] * y[(i + 1) % 3] - y[i] * x[(i + 1) % 3];
    reach = v_max3(reach, v_abs(x[i]), v_abs(y[i]));
  }
  float point_reach = q_largest(q_abs(sum->rounded))[0] * sum->solid->scale;
  return m_not(rgi_may_be_inside(weights, reach * (reach + point_reach) * 0x1p-20f + FLT_MIN));
}

/* `rounded` is that coordinate of the lids from `first` on. The result is scaled. */
RGI_INLINE vfloat relative_to_point(const winding *sum, vfloat rounded, size_t corner, int axis,
                                    size_t first) {
  vfloat offset = rounded - sum->rounded[axis] - sum->remainder[axis];
  if (RGI_UNLIKELY(sum->solid->has_remainders))
    offset += v_load(rgi_lid_remainders(sum->solid, corner, (size_t)axis) + first);
  return offset * sum->solid->scale;
}

/* Van Oosterom and Strackee's solid angle, where it is small and the ray is clear of the lid. */
static void add_lids(winding *sum, size_t first, unsigned count) {
  for (unsigned part = 0; part < count; part += RGI_WIDTH) {
    vfloat a[3], b[3], c[3], lo[3], hi[3], across[3];
    RGI_EACH_OF_THREE(k) {
      a[k] = v_load(rgi_lid_row(sum->solid, 0, k) + first + part);
      b[k] = v_load(rgi_lid_row(sum->solid, 1, k) + first + part);
      c[k] = v_load(rgi_lid_row(sum->solid, 2, k) + first + part);
      lo[k] = k == 2 ? v_splat(-INFINITY) : v_min3(a[k], b[k], c[k]);
      hi[k] = v_max3(a[k], b[k], c[k]);
      a[k] = relative_to_point(sum, a[k], 0, k, first + part);
      b[k] = relative_to_point(sum, b[k], 1, k, first + part);
      c[k] = relative_to_point(sum, c[k], 2, k, first + part);
    }
    RGI_EACH_OF_THREE(k)
    across[k] = b[(k + 1) % 3] * c[(k + 2) % 3] - b[(k + 2) % 3] * c[(k + 1) % 3];
    vfloat to_a = v_sqrt(dot(a, a)), to_b = v_sqrt(dot(b, b)), to_c = v_sqrt(dot(c, c));
    vfloat product = to_a * to_b * to_c, rise = dot(a, across);
    vfloat run = product + dot(a, b) * to_c + dot(b, c) * to_a + dot(c, a) * to_b;
    vmask used = m_first(RGI_MIN(count - part, RGI_WIDTH));
    vmask plain = m_and(v_less(v_abs(rise) + product * 0x1p-8f + 0x1p-100f, run),
                        m_or(m_not(rgi_boxes_touch(lo, hi, (rgi_box){sum->rounded, sum->rounded})),
                             is_beside(sum, a, b, c)));
    vfloat slope = rise / run, half = ARCTANGENT(slope, slope * slope);
    add_angles(sum, part, m_and(used, plain), half + half);
    for (unsigned lanes = m_bits(used) & ~m_bits(plain); lanes; lanes &= lanes - 1)
      sum->turns += turns_of_strips(sum, first + part + (unsigned)__builtin_ctz(lanes));
  }
}

static double remainder_at(const rg_accel *accel, const rgi_solid *solid, vec3 point,
                           float openness, bool *out_of_memory);

static bool encloses(const rgi_solid *solid, int32_t crossings) {
  return solid->is_wound_unevenly ? crossings & 1 : crossings != 0;
}

/* A closed instance holds a point whatever the others say. Open ones add up, since together they
 * may close. */
static void add_instance(winding *sum, uint32_t index) {
  const rgi_instance *instance = rgi_instance_at(sum->accel, index);
  const rg_accel *part = instance->given.accel;
  const rgi_solid *solid = rgi_solid_of(part);
  vec3 local = vec_by_matrix(instance->inverse, vec_sub(sum->point, vec_of(instance->anchor)));
  int32_t crossings;
  if (!solid || !rgi_count_crossings(part, &local, 1, &crossings))
    *sum->out_of_memory = true;
  else if (solid->lid_count)
    sum->turns += crossings + remainder_at(part, solid, local, sum->openness, sum->out_of_memory);
  else if (encloses(solid, crossings))
    sum->turns = INFINITY;
}

static void add_node(winding *sum, const rgi_dipole_node *node) {
  unsigned opened = 0;
  RGI_UNROLL
  for (unsigned part = 0; part < RGI_DIPOLE_WIDTH; part += RGI_WIDTH) {
    vfloat lo[3], hi[3], offset[3], area[3], radius2 = v_load(node->radius2 + part);
    RGI_EACH_OF_THREE(k) {
      lo[k] = v_load(node->lo[k] + part);
      hi[k] = v_load(node->hi[k] + part);
      offset[k] = v_load(node->center[k] + part) - sum->rounded[k] * sum->solid->scale;
      area[k] = v_load(node->area[k] + part);
    }
    vfloat distance2 = dot(offset, offset);
    vmask near = m_or(v_less(distance2, radius2 * (sum->openness * sum->openness) + 0x1p-80f),
                      rgi_boxes_touch(lo, hi, (rgi_box){sum->rounded, sum->rounded}));
    add_angles(sum, part, m_and(m_not(near), v_less_equal(v_splat(0), radius2)),
               dot(area, offset) / (distance2 * v_sqrt(distance2)));
    opened |= m_bits(near) << part;
  }
  for (; opened && sum->turns != INFINITY; opened &= opened - 1) {
    unsigned lane = (unsigned)__builtin_ctz(opened);
    if (!node->count[lane])
      add_node(sum, rgi_dipole_at(sum->solid, node->first[lane]));
    else if (sum->solid->lid_count)
      add_lids(sum, node->first[lane], node->count[lane]);
    else
      add_instance(sum, node->first[lane]);
  }
}

static double remainder_at(const rg_accel *accel, const rgi_solid *solid, vec3 point,
                           float openness, bool *out_of_memory) {
  quad rounded = rgi_rounded_point(point);
  quad remainder = rgi_rounded_point(vec_sub(point, rgi_widened_point(rounded)));
  winding sum = {accel, solid, point, rounded, remainder, openness, out_of_memory, {0}, 0};
  add_node(&sum, rgi_dipole_at(solid, 0));
  quad angles = (q_load(sum.angles) + q_load(sum.angles + 4)) +
                (q_load(sum.angles + 8) + q_load(sum.angles + 12));
  return sum.turns + ((angles[0] + angles[1]) + (angles[2] + angles[3])) * (0.25 / M_PI);
}

/* Looks closer only while the answer is in doubt. */
static bool winds_around(const rg_accel *accel, const rgi_solid *solid, vec3 point,
                         int32_t crossings, bool *out_of_memory) {
  static const struct { float openness, doubt; } passes[] = {{2, 0.2f}, {4, 0.04f}, {16, -1}};
  for (size_t pass = 0;; pass++) {
    double turns =
        crossings + remainder_at(accel, solid, point, passes[pass].openness, out_of_memory);
    if (!(fabs(fabs(turns) - 0.5) <= passes[pass].doubt)) return fabs(turns) > 0.5;
  }
}

bool rgi_find_inside(const rg_accel *accel, const vec3 *points, size_t count, bool *inside) {
  const rgi_solid *solid = rgi_solid_of(accel);
  if (!solid) return false;
  vec3 within[RGI_POINTS_AT_ONCE];
  uint32_t indices[RGI_POINTS_AT_ONCE], kept = 0;
  for (size_t i = 0; i < count; i++) {
    quad point = rgi_rounded_point(points[i]);
    inside[i] = false;
    within[kept] = points[i];
    indices[kept] = (uint32_t)i;
    kept += (q_bits((accel->bounds.lo <= point) & (point <= accel->bounds.hi)) & 7) == 7;
  }
  int32_t crossings[RGI_POINTS_AT_ONCE];
  bool has_instances = accel->geometry == RG_GEOMETRY_INSTANCES;
  bool out_of_memory =
      kept && !has_instances && !rgi_count_crossings(accel, within, kept, crossings);
  for (size_t i = 0; i < kept && !out_of_memory; i++) {
    int32_t whole = has_instances ? 0 : crossings[i];
    inside[indices[i]] = solid->node_count
                             ? winds_around(accel, solid, within[i], whole, &out_of_memory)
                             : encloses(solid, whole);
  }
  return !out_of_memory;
}
