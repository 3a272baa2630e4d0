/* Inside tests, by the generalised winding number of Jacobson, Kavan and Sorkine-Hornung (2013).
 *
 * For any mesh, the winding number less the signed crossings of a ray depends on the boundary
 * alone. So the mesh itself only needs an exact count of crossings, and the remainder is taken
 * from lids with the same boundary, of which a closed mesh has none and a scan has few. */
#include "points/box_walk.h"
#include "points/winding.h"

enum { LIDS_IN_CACHE = 16384, PREFETCHED_LINES = 8 };

typedef struct {
  double turns, error2;
} estimate;

static estimate estimate_at(const rg_accel *accel, const rgi_solid *solid, vec3 point,
                            float tolerance, bool *out_of_memory);

static bool encloses(const rgi_solid *solid, int32_t crossings) {
  return solid->is_wound_unevenly || solid->is_two_sided ? crossings & 1 : crossings != 0;
}

/* A closed instance holds a point whatever the others say. Open ones add up, since together they
 * may close. */
static void add_instance(rgi_winding *sum, uint32_t index) {
  const rgi_instance *instance = rgi_instance_at(sum->accel, index);
  const rg_accel *part = instance->given.accel;
  const rgi_solid *solid = rgi_solid_of(part);
  vec3 local = vec_by_matrix(instance->inverse, vec_sub(sum->point, vec_of(instance->anchor)));
  /* The padded box of a flattened instance holds points that, in its own space, are so far away
   * that it winds around them by nothing, and their squares would overflow. */
  if (!(vec_length(local) <= 0x1p24 * rgi_reach_of(part->bounds))) return;
  int32_t crossings;
  if (!solid || !rgi_count_crossings(part, solid->is_two_sided, &local, 1, &crossings)) {
    *sum->out_of_memory = true;
  } else if (solid->lid_count) {
    estimate rest = estimate_at(part, solid, local, sum->tolerance, sum->out_of_memory);
    sum->turns += crossings + rest.turns;
    sum->errors2[0] += (float)rest.error2;
  } else if (encloses(solid, crossings)) {
    sum->turns = INFINITY;
  }
}

/* Adds the dipoles of the children that need not be opened, and returns a bit for each of the
 * others. From a gap g, lids of area w within a radius r cover at most w / g^2 of the view, and
 * their dipole is wrong by about r / g of that. */
RGI_INLINE unsigned add_dipoles(rgi_winding *sum, const rgi_dipole_node *node, unsigned part) {
  const float scale = sum->solid->scale;
  vfloat lo[3], hi[3], gap[3], offset[3], area[3], weight = v_load(node->weight + part);
  RGI_EACH_OF_THREE(k) {
    lo[k] = v_load(node->lo[k] + part);
    hi[k] = v_load(node->hi[k] + part);
    gap[k] = v_max3(lo[k] - sum->rounded[k], sum->rounded[k] - hi[k], v_splat(0)) * scale;
    offset[k] = v_load(node->center[k] + part) - sum->rounded[k] * scale;
    area[k] = v_load(node->area[k] + part);
  }
  vmask is_met = rgi_boxes_touch(lo, hi, sum->column);
  vfloat gap2 = rgi_plain_dot(gap, gap), distance2 = rgi_plain_dot(offset, offset),
         nearness = 1 / gap2, view = weight * nearness;
  vfloat error2 = view * view * v_min(v_load(node->radius2 + part) * nearness, v_splat(1));
  vmask is_far =
      m_and(m_not(is_met), m_and(v_less(v_splat(sum->blur * sum->blur), gap2),
                                 v_less_equal(error2, v_splat(sum->tolerance * sum->tolerance))));
  vmask counts = m_and(is_far, v_less(v_splat(0), weight));
  rgi_add_where(sum->angles + part, counts,
                rgi_plain_dot(area, offset) / (distance2 * v_sqrt(distance2)));
  rgi_add_where(sum->errors2 + part, counts, error2);
  return m_bits(m_not(is_far));
}

static void add_node(rgi_winding *sum, const rgi_dipole_node *node) {
  const rgi_solid *solid = sum->solid;
  unsigned opened = 0;
  RGI_UNROLL
  for (unsigned part = 0; part < RGI_DIPOLE_WIDTH; part += RGI_WIDTH)
    opened |= add_dipoles(sum, node, part) << part;
  for (unsigned lanes = opened; solid->lid_count > LIDS_IN_CACHE && lanes; lanes &= lanes - 1) {
    unsigned lane = (unsigned)__builtin_ctz(lanes);
    uintptr_t next = node->count[lane] ? (uintptr_t)rgi_lids_at(solid, node, lane).rows
                                       : (uintptr_t)rgi_dipole_at(solid, node->first[lane]);
    RGI_UNROLL
    for (size_t line = 0; line < PREFETCHED_LINES; line++)
      __builtin_prefetch((const void *)(next + line * RGI_CACHE_LINE));
  }
  for (; opened && sum->turns != INFINITY; opened &= opened - 1) {
    unsigned lane = (unsigned)__builtin_ctz(opened);
    if (!node->count[lane])
      add_node(sum, rgi_dipole_at(solid, node->first[lane]));
    else if (solid->lid_count)
      rgi_add_lids(sum, rgi_lids_at(solid, node, lane));
    else
      add_instance(sum, node->first[lane]);
  }
}

static double total_of(const float lanes[RGI_DIPOLE_WIDTH]) {
  quad sums = (q_load(lanes) + q_load(lanes + 4)) + (q_load(lanes + 8) + q_load(lanes + 12));
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* Of the winding number less the crossings. */
static estimate estimate_at(const rg_accel *accel, const rgi_solid *solid, vec3 point,
                            float tolerance, bool *out_of_memory) {
  quad rounded = rgi_rounded_point(point);
  float blur = q_largest(q_abs(rounded))[0] * solid->scale * 0x1p-20f + 0x1p-30f;
  rgi_way_out way = rgi_way_out_of(accel, rounded);
  rgi_winding sum = {.accel = accel,
                     .solid = solid,
                     .point = point,
                     .rounded = rounded,
                     .remainder = rgi_rounded_point(vec_sub(point, rgi_widened_point(rounded))),
                     .way = way,
                     .column = solid->lid_count ? rgi_column_of(&way, rounded)
                                                : (rgi_box){rounded, rounded},
                     .blur = blur,
                     .tolerance = tolerance,
                     .out_of_memory = out_of_memory};
  add_node(&sum, rgi_dipole_at(solid, 0));
  return (estimate){sum.turns + total_of(sum.angles) * (0.25 / M_PI), total_of(sum.errors2)};
}

/* Looks closer only while the answer is in doubt. On real scenes the dipoles' errors come to a
 * fifth of their bounds, and to two thirds where thousands of them lean the same way. */
static bool winds_around(const rg_accel *accel, const rgi_solid *solid, vec3 point,
                         int32_t crossings, bool *out_of_memory) {
  static const struct {
    float tolerance, share;
  } passes[] = {{1, 0.5f}, {0.16f, 0.7f}, {0.03f, 1}, {0.004f, 1.5f}, {0.0006f, -1}};
  for (size_t pass = 0;; pass++) {
    estimate rest = estimate_at(accel, solid, point, passes[pass].tolerance, out_of_memory);
    double beyond = fabs(crossings + rest.turns) - 0.5;
    if (!(fabs(beyond) * (4 * M_PI) < sqrt(rest.error2) * passes[pass].share)) return beyond > 0;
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
  bool out_of_memory = kept && !has_instances &&
                       !rgi_count_crossings(accel, solid->is_two_sided, within, kept, crossings);
  for (size_t i = 0; i < kept && !out_of_memory; i++) {
    int32_t whole = has_instances ? 0 : crossings[i];
    inside[indices[i]] = solid->node_count
                             ? winds_around(accel, solid, within[i], whole, &out_of_memory)
                             : encloses(solid, whole);
  }
  return !out_of_memory;
}
