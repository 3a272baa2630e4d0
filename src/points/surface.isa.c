/* The surface at a hit, and how far from it a new ray must start.
 *
 * A position is found in double and put on the surface. What remains to be cleared is the rounding
 * of the next ray's origin, coordinate by coordinate, and the error of the tests in crossing.h and
 * item.c. Neither depends on how far the ray has come, and a level floor adds next to nothing. */
#include "points/lanes.h"
#include "points/points.h"

/* Twice the relative error of rounding to float, and many times that with a remainder or in double.
 */
#define FLOAT_MARGIN 0x1p-23
#define REMAINDER_MARGIN 0x1p-43
#define DOUBLE_MARGIN 0x1p-49

typedef struct {
  vec3 position, normal;
  double clearance;
} patch;

/* For each triangle, the offset of a cluster that holds it, in units of the alignment. */
static bool make_cluster_table(const rg_accel *accel, rgi_block *block) {
  if (rgi_allocate(accel->options.allocator, accel->primitives * sizeof(uint32_t), block) != RG_OK)
    return false;
  uint32_t *table = block->data;
  if (accel->skipped) memset(table, 0xff, block->bytes);
  for (size_t offset = accel->clusters_begin; offset < accel->clusters_end;) {
    const rgi_cluster *cluster = rgi_cluster_at(accel, offset);
    for (unsigned lane = 0; lane < cluster->triangle_count; lane++)
      table[rgi_cluster_primitives(cluster)[lane]] = (uint32_t)(offset / RGI_CLUSTER_ALIGNMENT);
    offset += rgi_cluster_bytes(cluster);
  }
  return true;
}

RGI_INLINE double rounding_along(vec3 normal, vec3 position) {
  return vec_dot(vec_abs(normal), vec_abs(position));
}

/* Hits on triangles, with their rays in the triangles' own space, and then their patches. */
typedef struct {
  double corners[3][3][RGI_SURFACES_AT_ONCE];
  double origin[3][RGI_SURFACES_AT_ONCE], direction[3][RGI_SURFACES_AT_ONCE];
  float u[RGI_SURFACES_AT_ONCE], v[RGI_SURFACES_AT_ONCE], facing[RGI_SURFACES_AT_ONCE];
  double position[3][RGI_SURFACES_AT_ONCE], normal[3][RGI_SURFACES_AT_ONCE];
  double clearance[RGI_SURFACES_AT_ONCE];
} columns;

RGI_INLINE void enter_hit(columns *all, size_t row, const rg_accel *holder,
                          const rgi_cluster *cluster, rgi_line line, const rg_hit *hit) {
  /* An instanced structure may have been built for wider kernels than these. */
  const uint32_t *primitives = rgi_cluster_primitives(cluster);
  unsigned first = 0, match;
  while (RGI_UNLIKELY(
      !(match = m_bits(vu_equal(vu_load(primitives + first), vu_splat(hit->primitive))))))
    first += RGI_WIDTH;
  double corners[3][3], origin[3], direction[3];
  rgi_whole_corners(holder, cluster, first + (unsigned)__builtin_ctz(match), rgi_xyz, corners);
  vec_store(origin, line.origin);
  vec_store(direction, line.direction);
  RGI_EACH_OF_THREE(k) {
    RGI_EACH_OF_THREE(i) all->corners[i][k][row] = corners[i][k];
    all->origin[k][row] = origin[k];
    all->direction[k][row] = direction[k];
  }
  all->u[row] = hit->u;
  all->v[row] = hit->v;
  all->facing[row] = rgi_is_flipped(holder, hit->primitive) ? -1 : 1;
}

RGI_INLINE vdouble vd_sqrt(vdouble a) {
  RGI_UNROLL
  for (int lane = 0; lane < RGI_HALF; lane++) a[lane] = sqrt(a[lane]);
  return a;
}

/* Rows from `row` on, one in each lane. */
RGI_INLINE void on_triangles(columns *all, size_t row) {
  vdouble first[3], side_u[3], side_v[3], start[3], direction[3], weighted[3], normal[3];
  RGI_EACH_OF_THREE(k) {
    first[k] = (vdouble)v_load(all->corners[0][k] + row);
    side_u[k] = (vdouble)v_load(all->corners[1][k] + row) - first[k];
    side_v[k] = (vdouble)v_load(all->corners[2][k] + row) - first[k];
    start[k] = (vdouble)v_load(all->origin[k] + row) - first[k];
    direction[k] = (vdouble)v_load(all->direction[k] + row);
    weighted[k] =
        side_u[k] * vd_load_floats(all->u + row) + side_v[k] * vd_load_floats(all->v + row);
  }
  vd_cross(side_u, side_v, normal);
  vdouble size2 = vd_dot(side_u, side_u) + vd_dot(side_v, side_v);
  /* A triangle without area faces the ray. */
  vlong has_area = vd_dot(normal, normal) > size2 * size2 * 0x1p-100;
  RGI_EACH_OF_THREE(k)
  normal[k] = vd_select(has_area, normal[k] * vd_load_floats(all->facing + row), -direction[k]);
  vdouble inverse_area = 1 / vd_sqrt(vd_dot(normal, normal)), met[3], apart[3];

  /* On a huge triangle u and v are too coarse. The ray tells more, unless it grazes the plane. */
  vdouble t = -vd_dot(start, normal) / vd_dot(direction, normal);
  RGI_EACH_OF_THREE(k) {
    met[k] = start[k] + t * direction[k];
    apart[k] = met[k] - weighted[k];
    normal[k] *= inverse_area;
  }
  vlong agree = has_area & (vd_dot(apart, apart) <= size2 * 0x1p-44);
  RGI_EACH_OF_THREE(k) met[k] = vd_select(agree, met[k], weighted[k]);
  vdouble height = vd_select(has_area, vd_dot(met, normal), vd_splat(0));
  RGI_EACH_OF_THREE(k) {
    v_store(all->position[k] + row, (vfloat)(first[k] + (met[k] - height * normal[k])));
    v_store(all->normal[k] + row, (vfloat)normal[k]);
  }
  /* The test's weights are wrong by 2^-49 size^2, which lifts its plane by under 2^-46 size^3 over
   * the area. On slivers it settles the weights exactly. */
  vdouble error = vd_min(size2 * inverse_area * 0x1p-44, vd_splat(0x1p-27));
  v_store(all->clearance + row,
          (vfloat)(vd_sqrt(size2) * vd_select(has_area, error, vd_splat(0x1p-22))));
}

RGI_INLINE patch patch_in_row(const columns *all, size_t row) {
  return (patch){{all->position[0][row], all->position[1][row], all->position[2][row]},
                 {all->normal[0][row], all->normal[1][row], all->normal[2][row]},
                 all->clearance[row]};
}

static patch on_sphere(const rg_sphere *sphere, rgi_line line, const rg_hit *hit) {
  double middle, half_chord = sqrt(fmax(rgi_sphere_chord(sphere, line, &middle), 0));
  bool enters = fabs((float)(middle - half_chord) - (double)hit->t) <=
                fabs((float)(middle + half_chord) - (double)hit->t);
  vec3 center = vec_of(sphere->center), direction = line.direction;
  vec3 outward = vec_along(vec_sub(line.origin, center), middle, direction);
  outward = vec_along(outward, enters ? -half_chord : half_chord, direction);
  if (!(vec_length(outward) > 0)) outward = vec_scale(direction, -1);
  vec3 normal = vec_scale(outward, 1 / vec_length(outward));
  return (patch){vec_along(center, sphere->radius, normal), normal, sphere->radius * 0x1p-44};
}

RGI_INLINE patch out_of_instance(const rgi_instance *instance, patch local) {
  vec3 anchor = vec_of(instance->anchor);
  vec3 position = vec_add(vec_by_affine(instance->given.transform, local.position), anchor);
  /* Local height above the surface grows by this for each step in the world. */
  vec3 gradient = vec_by_transpose(instance->inverse, local.normal);
  vec3 offset = vec_sub(position, anchor);
  vec3 lost = vec_sub(vec_by_matrix(instance->inverse, offset), local.position);
  double margin = instance->rounding_reach < 0 ? REMAINDER_MARGIN : FLOAT_MARGIN;
  double height = local.clearance + margin * rounding_along(local.normal, local.position) +
                  2 * fabs(vec_dot(lost, local.normal));
  const double weights[3] = {local.normal.x, local.normal.y, local.normal.z};
  RGI_UNROLL
  for (int k = 0; k < 3; k++) {
    height +=
        DOUBLE_MARGIN * fabs(weights[k]) * rounding_along(vec_of(instance->inverse[k]), offset);
  }
  double step = 1 / vec_length(gradient);
  return (patch){position, vec_scale(gradient, step), height * step};
}

RGI_INLINE rg_surface publish(const rg_accel *accel, float reach_of_floats, const rg_hit *hit,
                              patch found) {
  if (accel->geometry == RG_GEOMETRY_INSTANCES)
    found = out_of_instance(rgi_instance_at(accel, hit->instance), found);
  vec3 position = vec_add(found.position, vec_of(accel->origin)), normal = found.normal;
  double rounding = FLOAT_MARGIN * rounding_along(normal, found.position);
  if (vec_largest(vec_abs(found.position)) > 2 * reach_of_floats)
    rounding = RGI_MIN(rounding, REMAINDER_MARGIN * rgi_reach_of(accel->bounds));
  double clearance = found.clearance + rounding + DOUBLE_MARGIN * rounding_along(normal, position);
  return (rg_surface){{position.x, position.y, position.z},
                      {(float)normal.x + 0.0f, (float)normal.y + 0.0f, (float)normal.z + 0.0f},
                      (float)(clearance + FLT_MIN)};
}

/* The structure that holds the hit's primitive, or null if there is none. */
RGI_INLINE const rg_accel *holder_of(const rg_accel *accel, const rg_hit *hit) {
  if (accel->geometry == RG_GEOMETRY_INSTANCES) {
    if (hit->instance >= accel->primitives) return NULL;
    accel = rgi_instance_at(accel, hit->instance)->given.accel;
  }
  return hit->primitive < accel->primitives ? accel : NULL;
}

typedef struct {
  size_t index;
  const rg_accel *holder;
  const void *data; /* a sphere, or an entry of the table and then its cluster */
} lookup;

/* Finds each hit's sphere or cluster, in two passes so that the cache misses of each overlap. */
RGI_INLINE rg_status look_up(const rg_accel *accel, const rg_hit *hits, lookup *met,
                             const lookup *end, size_t *culprit) {
  for (lookup *at = met; at < end; at++) {
    const rg_hit *hit = hits + (*culprit = at->index);
    const rg_accel *holder = at->holder = holder_of(accel, hit);
    if (!holder) return RG_ERROR_ARGUMENT;
    if (holder->geometry == RG_GEOMETRY_TRIANGLES) {
      const uint32_t *table = rgi_get_lazy(&holder->cluster_table, make_cluster_table, holder);
      if (!table) return RG_ERROR_MEMORY;
      at->data = table + hit->primitive;
    } else if (holder->geometry == RG_GEOMETRY_SPHERES) {
      at->data = (const rg_sphere *)holder->items.data + hit->primitive;
    } else {
      return RG_ERROR_UNSUPPORTED;
    }
    __builtin_prefetch(at->data);
  }

  for (lookup *at = met; at < end; at++) {
    if (at->holder->geometry != RG_GEOMETRY_TRIANGLES) continue;
    size_t units = *(const uint32_t *)at->data;
    *culprit = at->index;
    if (units == UINT32_MAX) return RG_ERROR_ARGUMENT;
    at->data = rgi_cluster_at(at->holder, units * RGI_CLUSTER_ALIGNMENT);
    RGI_UNROLL
    for (size_t line = 0; line < 5; line++) {
      __builtin_prefetch((const char *)at->data + line * RGI_CACHE_LINE);
    }
  }
  return RG_OK;
}

rg_status rgi_find_surfaces(const rg_accel *accel, const rg_ray *rays,
                            const rgi_ray_remainder *remainders, const rg_hit *hits,
                            rg_surface *surfaces, size_t count, size_t *culprit) {
  lookup met[RGI_SURFACES_AT_ONCE], *end = met;
  for (size_t i = 0; i < count; i++) {
    surfaces[i] = (rg_surface){.position = {NAN, NAN, NAN}};
    *end = (lookup){i, accel, accel->items.data};
    end += hits[i].primitive != RG_MISS;
  }
  rg_status status = look_up(accel, hits, met, end, culprit);
  if (status != RG_OK) return status;

  const float reach = rgi_reach_of_floats(accel);
  columns all;
  size_t rows = 0, indices[RGI_SURFACES_AT_ONCE];
  for (const lookup *at = met; at < end; at++) {
    const rg_hit *hit = hits + at->index;
    rgi_line line =
        rgi_line_of(rays + at->index, remainders ? remainders[at->index] : (rgi_ray_remainder){0});
    if (at->holder != accel)
      line = rgi_line_in_instance(rgi_instance_at(accel, hit->instance), line);
    if (at->holder->geometry == RG_GEOMETRY_TRIANGLES) {
      indices[rows] = at->index;
      enter_hit(&all, rows++, at->holder, at->data, line, hit);
    } else {
      surfaces[at->index] = publish(accel, reach, hit, on_sphere(at->data, line, hit));
    }
  }
  for (size_t row = 0; row < rows; row += RGI_HALF) on_triangles(&all, row);
  for (size_t row = 0; row < rows; row++)
    surfaces[indices[row]] = publish(accel, reach, hits + indices[row], patch_in_row(&all, row));
  return RG_OK;
}
