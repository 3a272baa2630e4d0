/* A position is found in double and put on the surface. What remains to be cleared is the rounding
 * of the next ray's origin, coordinate by coordinate, and the error of the tests in crossing.h and
 * item.c. Neither depends on how far the ray has come, and a level floor adds next to nothing. */
#include "points/surface.h"

#include "accel/item.h"
#include "geom/vector.h"

/* Twice the relative error of rounding to float, and many times that of double. */
#define FLOAT_MARGIN 0x1p-23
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

RGI_INLINE unsigned lane_of(const rgi_cluster *cluster, uint32_t primitive) {
  unsigned matches = 0;
  RGI_UNROLL
  for (unsigned first = 0; first < 16; first += 4) {
    iquad four = (iquad)q_load(rgi_cluster_primitives(cluster) + first);
    matches |= q_bits(four == (int32_t)primitive) << first;
  }
  return (unsigned)__builtin_ctz(matches);
}

RGI_INLINE double rounding_along(vec3 normal, vec3 position) {
  return vec_dot(vec_abs(normal), vec_abs(position));
}

RGI_INLINE patch on_triangle(const rgi_cluster *cluster, const rg_ray *ray, const rg_hit *hit) {
  float corners[3][3];
  rgi_cluster_corners(cluster, lane_of(cluster, hit->primitive), (const uint32_t[]){0, 1, 2},
                      corners);
  vec3 first = vec_of_floats(corners[0]), direction = vec_of_floats(ray->direction);
  vec3 side_u = vec_sub(vec_of_floats(corners[1]), first);
  vec3 side_v = vec_sub(vec_of_floats(corners[2]), first);
  vec3 across = vec_cross(side_u, side_v), start = vec_sub(vec_of_floats(ray->origin), first);
  double size2 = vec_dot(side_u, side_u) + vec_dot(side_v, side_v), size = sqrt(size2);
  double inverse_area = 1 / vec_length(across);
  vec3 weighted = vec_along(vec_scale(side_u, hit->u), hit->v, side_v);
  if (RGI_UNLIKELY(!(size2 * inverse_area < 0x1p50)))
    return (patch){vec_add(first, weighted), vec_scale(direction, -1 / vec_length(direction)),
                   size * 0x1p-22};

  /* On a huge triangle u and v are too coarse. The ray tells more, unless it grazes the plane. */
  vec3 met = vec_along(start, -vec_dot(start, across) / vec_dot(direction, across), direction);
  vec3 apart = vec_sub(met, weighted), normal = vec_scale(across, inverse_area);
  if (RGI_UNLIKELY(!(vec_dot(apart, apart) <= size2 * 0x1p-44))) met = weighted;
  met = vec_along(met, -vec_dot(met, normal), normal);
  /* The test's weights are wrong by 2^-49 size^2, which lifts its plane by under 2^-46 size^3 over
   * the area. On slivers it settles the weights exactly. */
  double relative_error = RGI_MIN(size2 * inverse_area * 0x1p-44, 0x1p-27);
  return (patch){vec_add(first, met), normal, size * relative_error};
}

static patch on_sphere(const rg_sphere *sphere, const rg_ray *ray, const rg_hit *hit) {
  double middle, half_chord = sqrt(fmax(rgi_sphere_chord(sphere, ray, &middle), 0));
  bool enters = fabs((float)(middle - half_chord) - (double)hit->t) <=
                fabs((float)(middle + half_chord) - (double)hit->t);
  vec3 center = vec_of(sphere->center), direction = vec_of_floats(ray->direction);
  vec3 outward = vec_along(vec_sub(vec_of_floats(ray->origin), center), middle, direction);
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
  double height = local.clearance + FLOAT_MARGIN * rounding_along(local.normal, local.position) +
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

RGI_INLINE rg_surface publish(const rg_accel *accel, patch found) {
  vec3 position = vec_add(found.position, vec_of(accel->origin)), normal = found.normal;
  double clearance = found.clearance + FLOAT_MARGIN * rounding_along(normal, found.position) +
                     DOUBLE_MARGIN * rounding_along(normal, position);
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

/* In passes, so that the cache misses of each overlap. */
rg_status rgi_find_surfaces(const rg_accel *accel, const rg_ray *rays, const rg_hit *hits,
                            rg_surface *surfaces, size_t count, size_t *culprit) {
  lookup met[RGI_SURFACES_AT_ONCE], *end = met;
  for (size_t i = 0; i < count; i++) {
    surfaces[i] = (rg_surface){.position = {NAN, NAN, NAN}};
    end->index = i;
    end += hits[i].primitive != RG_MISS;
  }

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

  for (lookup *at = met; at < end; at++) {
    const rg_hit *hit = hits + at->index;
    const rgi_instance *instance =
        at->holder == accel ? NULL : rgi_instance_at(accel, hit->instance);
    rg_ray ray = instance ? rgi_ray_in_instance(instance, rays + at->index) : rays[at->index];
    patch found = at->holder->geometry == RG_GEOMETRY_TRIANGLES ? on_triangle(at->data, &ray, hit)
                                                                : on_sphere(at->data, &ray, hit);
    surfaces[at->index] = publish(accel, instance ? out_of_instance(instance, found) : found);
  }
  return RG_OK;
}
