/* The point, region and surface queries of one instruction set. Coordinates are relative to
 * accel->origin. All but surfaces need RG_BVH or RG_BRUTE, also in instances. */
#pragma once

#include "accel/accel.h"
#include "geom/ray.h"
#include "points/key_list.h"

enum { RGI_POINTS_AT_ONCE = 512, RGI_SURFACES_AT_ONCE = 64 };

typedef struct rgi_point_kernels {
  /* These two take up to RGI_POINTS_AT_ONCE points. The second is false if memory ran out. */
  void (*find_nearest)(const rg_accel *accel, const vec3 *points, size_t count, float radius,
                       rg_nearest *nearest);
  bool (*find_inside)(const rg_accel *accel, const vec3 *points, size_t count, bool *inside);
  /* These add an rgi_key_of each primitive that touches the region, in any order, and perhaps more
   * than once where the structure repeats primitives. */
  void (*list_in_ball)(const rg_accel *accel, vec3 center, double radius, rgi_key_list *found);
  void (*list_in_box)(const rg_accel *accel, const rg_box_f64 *box, rgi_key_list *found);
  /* For up to RGI_SURFACES_AT_ONCE rays, whose remainders may be null. It sets no message, and
   * gives RG_ERROR_ARGUMENT or RG_ERROR_UNSUPPORTED with the index of a hit that has no surface. */
  rg_status (*find_surfaces)(const rg_accel *accel, const rg_ray *rays,
                             const rgi_ray_remainder *remainders, const rg_hit *hits,
                             rg_surface *surfaces, size_t count, size_t *culprit);
} rgi_point_kernels;

/* Keys sort as ties are broken. */
RGI_INLINE uint64_t rgi_key_of(uint32_t instance, uint32_t primitive) {
  return (uint64_t)instance << 32 | primitive;
}

RGI_INLINE bool rgi_is_within_reach(vec3 point) {
  return (fabs(point.x) <= RG_MAX_COORDINATE) & (fabs(point.y) <= RG_MAX_COORDINATE) &
         (fabs(point.z) <= RG_MAX_COORDINATE);
}

RGI_INLINE quad rgi_rounded_point(vec3 point) {
  return (quad){(float)point.x, (float)point.y, (float)point.z, 0};
}

RGI_INLINE vec3 rgi_widened_point(quad point) { return (vec3){point[0], point[1], point[2]}; }

/* The power of two that brings `size` just below 2^bits, as far as a float can. */
RGI_INLINE float rgi_scale_to(float size, uint32_t bits) {
  return rgi_bits_float(RGI_MIN(253 + bits - (rgi_float_bits(size) >> 23), 253) << 23);
}

#ifdef RGI_ISA
#include "simd/simd.h"

#define rgi_find_nearest RGI_PER_ISA(rgi_find_nearest)
void rgi_find_nearest(const rg_accel *accel, const vec3 *points, size_t count, float radius,
                      rg_nearest *nearest);
#define rgi_find_inside RGI_PER_ISA(rgi_find_inside)
bool rgi_find_inside(const rg_accel *accel, const vec3 *points, size_t count, bool *inside);
#define rgi_list_in_ball RGI_PER_ISA(rgi_list_in_ball)
void rgi_list_in_ball(const rg_accel *accel, vec3 center, double radius, rgi_key_list *found);
#define rgi_list_in_box RGI_PER_ISA(rgi_list_in_box)
void rgi_list_in_box(const rg_accel *accel, const rg_box_f64 *box, rgi_key_list *found);
#define rgi_find_surfaces RGI_PER_ISA(rgi_find_surfaces)
rg_status rgi_find_surfaces(const rg_accel *accel, const rg_ray *rays,
                            const rgi_ray_remainder *remainders, const rg_hit *hits,
                            rg_surface *surfaces, size_t count, size_t *culprit);
#endif
