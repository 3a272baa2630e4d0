/* From a hit to the surface there. This is the half of shading that chases pointers, so it takes
 * one hit at a time, with a point or a colour in the four lanes of a vector. */
#pragma once

#include "render/lane_math.h"
#include "render/stage.h"

/* The emission of a light that `varies`, at these barycentric weights. */
void rgi_light_emission(const rgi_stage *stage, const rgi_light *light, float u, float v,
                        float color[4]);

#ifndef RGI_ISA

/* Four words of a record, which are often a field of three and the one after it. */
RGI_INLINE vfloat load(const void *from) {
  vfloat all;
  memcpy(&all, from, sizeof all);
  return all;
}

/* Clears the fourth word, which may hold an integer that would be a slow denormal. */
RGI_INLINE vfloat load_xyz(const void *from) { return only((vmask){-1, -1, -1, 0}, load(from)); }
RGI_INLINE void store(void *to, vfloat all) { memcpy(to, &all, sizeof all); }

RGI_INLINE float dot3(vfloat a, vfloat b) {
  vfloat products = a * b;
  return products[0] + products[1] + products[2];
}

RGI_INLINE vfloat cross3(vfloat a, vfloat b) {
  vfloat turned = a * (vfloat){b[1], b[2], b[0], b[3]} - (vfloat){a[1], a[2], a[0], a[3]} * b;
  return (vfloat){turned[1], turned[2], turned[0], turned[3]};
}

RGI_INLINE vfloat unit_or(vfloat a, vfloat otherwise) {
  float length2 = dot3(a, a);
  return length2 > 1e-36f && length2 < INFINITY ? a * (1 / sqrtf(length2)) : otherwise;
}

RGI_INLINE vfloat map_direction(const float columns[3][4], vfloat a) {
  return load(columns[0]) * a[0] + load(columns[1]) * a[1] + load(columns[2]) * a[2];
}

typedef struct {
  vfloat position, normal; /* the normal is geometric, and on the front */
  float clearance, u, v;
  const rgi_material *material;
  const rgi_placement *placement; /* null on a sphere */
  const rgi_triangle *triangle;
  uint32_t light; /* counted from the placement's first */
} rgi_site;

RGI_INLINE bool is_on_sphere(const rgi_stage *stage, const rg_hit *hit) {
  return hit->instance == stage->sphere_instance;
}

RGI_INLINE const rgi_triangle *triangle_of(const rgi_stage *stage, const rg_hit *hit) {
  size_t first = stage->instanced ? stage->placements[hit->instance].first_triangle : 0;
  return stage->triangles + first + hit->primitive;
}

/* False for most opaque triangles, without the cache miss of reading their records. */
RGI_INLINE bool may_see_through(const rgi_stage *stage, const rg_hit *hit) {
  if (hit->primitive == RG_MISS) return false;
  if (is_on_sphere(stage, hit)) return true;
  size_t record = (size_t)(triangle_of(stage, hit) - stage->triangles);
  return stage->see_through[record / 64] >> record % 64 & 1;
}

RGI_INLINE const rgi_placement *placement_of(const rgi_stage *stage, const rg_hit *hit,
                                             const rgi_triangle *triangle) {
  return stage->placements + (stage->instanced ? hit->instance : triangle->placement);
}

RGI_INLINE void place_in_stage(rgi_site *site) {
  const rgi_placement *placement = site->placement;
  site->position =
      map_direction(placement->to_stage, site->position) + load(placement->to_stage[3]);
  site->normal = unit_or(map_direction(placement->normal_to_stage, site->normal), (vfloat){0, 1});
  site->clearance = dot3(vabs(site->normal), load(placement->slack));
}

RGI_INLINE rgi_site site_of(const rgi_stage *stage, const rg_ray *ray, const rg_hit *hit) {
  if (RGI_UNLIKELY(is_on_sphere(stage, hit))) {
    const rgi_ball *ball = stage->balls + hit->primitive;
    vfloat center = load_xyz(ball->center), direction = load_xyz(ray->direction);
    vfloat normal = unit_or(load_xyz(ray->origin) - center + direction * hit->t, -direction);
    return (rgi_site){center + normal * ball->radius, normal, ball->clearance,
                      .material = stage->materials + ball->material, .light = ball->light};
  }
  const rgi_triangle *triangle = triangle_of(stage, hit);
  /* A little towards the middle, so that rounding does not put it beyond the wall at an edge. */
  const float inset = 0x1p-19f;
  float u = hit->u * (1 - 3 * inset) + inset, v = hit->v * (1 - 3 * inset) + inset;
  rgi_site site = {load_xyz(triangle->corner) +
                       (load_xyz(triangle->edge_u) * u + load_xyz(triangle->edge_v) * v),
                   load_xyz(triangle->normal),
                   triangle->clearance,
                   hit->u,
                   hit->v,
                   stage->materials + triangle->material,
                   placement_of(stage, hit, triangle),
                   triangle,
                   triangle->light};
  if (stage->instanced) place_in_stage(&site);
  return site;
}

/* A site's material with its textures and vertex attributes applied. */
typedef struct {
  vfloat shading_normal, coat_normal; /* on the front */
  vfloat emission;
  rgi_finish finish;
} rgi_look;

RGI_INLINE bool has_attributes(const rgi_site *site) {
  return site->placement && site->placement->has_attributes;
}

void rgi_apply_attributes(const rgi_stage *stage, const rgi_site *site, rgi_look *look);

RGI_INLINE void set_look(const rgi_stage *stage, const rgi_site *site, rgi_look *look) {
  *look = (rgi_look){site->normal, site->normal, load(site->material->emission),
                     site->material->finish};
  if (has_attributes(site)) rgi_apply_attributes(stage, site, look);
}

/* Whether the hit is on a lamp that shines back along the ray, and that no other covers. */
bool rgi_is_lamp_facing(const rgi_stage *stage, const rg_ray *ray, const rg_hit *hit);

/* The chance that a triangle is there, at these barycentric weights. */
float rgi_coverage(const rgi_stage *stage, const rgi_placement *placement,
                   const rgi_triangle *triangle, float u, float v);

/* These start to fetch the texels that shading the hit, or one look-up, will read. */
void rgi_prefetch_textures(const rgi_stage *stage, const rg_hit *hit);
void rgi_prefetch_texels(const rgi_stage *stage, const rg_texture *texture, vfloat uv);

/* Red, green, blue and alpha at a texture's coordinates. `is_color` decodes bytes from sRGB. */
vfloat rgi_look_up(const rgi_stage *stage, const rg_texture *texture, vfloat uv, bool is_color);

#endif
