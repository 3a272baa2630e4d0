/* glTF's material: clearcoat over sheen over a mix of metal, glass, and a dielectric whose base is
 * diffuse or a thin wall. Each layer passes on the energy that it does not reflect, and metal and
 * glass regain what single scattering loses (Turquin, "Practical multiple scattering compensation
 * for microfacet models", 2019). Directions are in the stage's axes and point away from the
 * surface. */
#pragma once

#include "render/albedo.h"
#include "render/wave.h"

#include <stddef.h>

enum { LOBE_DIFFUSE, LOBE_SPECULAR, LOBE_GLASS, LOBE_THIN, LOBE_COAT, LOBE_COUNT };

#define COAT_REFLECTANCE 0.04f

typedef struct {
  vec outgoing, side; /* `side` is the geometric normal */
  microsurface base, coat;
  /* Each weight has what the layers above let through in it. */
  vec diffuse, head_on, grazing, thin, glass_tint, sheen;
  vfloat glass, glass_specular, eta, sheen_roughness, coat_weight;
  vfloat chances[LOBE_COUNT]; /* of sampling each lobe; sheen goes with the diffuse one */
} bsdf;

/* Of a material to light from one direction, without its smooth lobes. */
typedef struct {
  vec value; /* times the cosine */
  vfloat density;
} response;

typedef struct {
  vec direction, weight;
  vfloat density; /* from a smooth lobe, 0 or PASSED_GLASS */
} scattering;

#define FINISH(field) offsetof(rgi_layered_point, finish.field)

/* Sets up the coat and the sheen, and returns the share of light that passes them. */
RGI_INLINE vfloat set_top_layers(bsdf *b, const records *points, const rgi_albedo_table *table) {
  vec4 coat = load4(points, FINISH(clearcoat)), sheen = load4(points, FINISH(sheen_color));
  b->coat = microsurface_of(load4(points, offsetof(rgi_layered_point, coat_normal)).xyz,
                            b->outgoing, coat.xyz.y);
  b->coat_weight = coat.xyz.x;
  b->sheen_roughness = sheen.w;
  b->sheen = grey(splat(0));
  b->chances[LOBE_COAT] = b->chances[LOBE_DIFFUSE] = splat(0);
  if (any(b->coat_weight > 0)) {
    albedos albedo = albedos_at(table, b->coat.cos_out, coat.xyz.y);
    b->chances[LOBE_COAT] = b->coat_weight * (COAT_REFLECTANCE * albedo.head_on + albedo.grazing);
  }
  vfloat passed = 1 - b->chances[LOBE_COAT];
  if (any(largest(sheen.xyz) > 0)) {
    vfloat albedo = albedos_at(table, b->base.cos_out, sheen.w).sheen;
    b->sheen = scale(sheen.xyz, passed / vmax(albedo, splat(1)));
    b->chances[LOBE_DIFFUSE] = largest(b->sheen) * albedo;
  }
  return positive(passed - b->chances[LOBE_DIFFUSE]);
}

/* `points` are rgi_layered_points. */
RGI_INLINE void set_bsdf(bsdf *b, const records *points, const rgi_albedo_table *table) {
  vec4 color = load4(points, FINISH(base_color)),
       dielectric = load4(points, FINISH(head_on_reflectance));
  vec4 shape = load4(points, FINISH(roughness));
  vfloat roughness = shape.xyz.x, transmission = shape.xyz.y;
  b->outgoing = load4(points, offsetof(rgi_layered_point, outgoing)).xyz;
  b->side = load4(points, offsetof(rgi_point, normal)).xyz;
  b->base = microsurface_of(load4(points, offsetof(rgi_point, shading_normal)).xyz, b->outgoing,
                            roughness);
  b->eta = shape.xyz.z;

  vfloat passed = set_top_layers(b, points, table), metal = passed * color.w;
  vmask solid = (vuint)shape.w != 0;
  vfloat glass = b->glass = only(solid, (passed - metal) * transmission);
  vmask frosted = (glass > 0) & b->base.rough;
  if (any(frosted))
    b->glass =
        pick(frosted, glass / glass_albedo(table, b->base.cos_out, roughness, b->eta), glass);
  b->glass_tint = scale(color.xyz, b->glass);
  b->glass_specular = dielectric.w;

  albedos albedo = albedos_at(table, b->base.cos_out, roughness);
  vfloat single = pick(b->base.rough, albedo.head_on + albedo.grazing, splat(1));
  vec regained = scale(add_scaled(grey(splat(1)), color.xyz, 1 / single - 1), metal);
  vfloat opaque = positive(passed - metal - glass), glossy = opaque * dielectric.w;
  b->head_on = add_scaled(mul(regained, color.xyz), dielectric.xyz, glossy);
  b->grazing = add(regained, grey(glossy));
  vfloat beneath =
      positive(opaque - glossy * (largest(dielectric.xyz) * albedo.head_on + albedo.grazing));
  vfloat thin = only(~solid, beneath * transmission);
  b->diffuse = scale(color.xyz, beneath - thin);
  b->thin = scale(color.xyz, thin / single);

  b->chances[LOBE_DIFFUSE] += largest(b->diffuse);
  b->chances[LOBE_SPECULAR] =
      largest(b->head_on) * albedo.head_on + largest(b->grazing) * albedo.grazing;
  b->chances[LOBE_GLASS] = glass;
  b->chances[LOBE_THIN] = largest(b->thin) * single;
  vfloat total = splat(1e-30f);
  for (unsigned lobe = 0; lobe < LOBE_COUNT; lobe++) total += b->chances[lobe];
  for (unsigned lobe = 0; lobe < LOBE_COUNT; lobe++) b->chances[lobe] /= total;
}

/* Where a light sample can add anything. */
RGI_INLINE vmask has_rough_lobe(const bsdf *b) {
  return b->base.rough | (b->coat.rough & (b->coat_weight > 0)) |
         (largest(add(b->diffuse, b->sheen)) > 0);
}

RGI_INLINE vec specular_reflectance(const bsdf *b, vfloat cosine) {
  return blend(b->head_on, b->grazing, grazing_share(cosine));
}

RGI_INLINE vfloat coat_reflectance(const bsdf *b, vfloat cosine) {
  return b->coat_weight * (COAT_REFLECTANCE + (1 - COAT_REFLECTANCE) * grazing_share(cosine));
}

RGI_INLINE vfloat glass_reflectance(const bsdf *b, vfloat cosine) {
  return fresnel(cosine, b->eta, b->glass_specular);
}

/* Adds a lobe that draws this direction with `density`, and then weighs it with `weight`. Skipping
 * one that no lane has changes no bit. */
RGI_INLINE void add_lobe(response *sum, vmask present, vfloat chance, vfloat density, vec weight) {
  sum->value = add(sum->value, only3(present, scale(weight, density)));
  sum->density += only(present, chance * density);
}

RGI_INLINE void add_reflections(response *sum, const bsdf *b, vec incoming, vmask above) {
  vec half = normalize(add(b->outgoing, incoming));
  vfloat cos_in = dot(incoming, b->base.normal), cos_facet = dot(b->outgoing, half);
  vmask lit = above & (cos_in > 0), glossy = lit & b->base.rough;
  add_lobe(sum, lit, b->chances[LOBE_DIFFUSE], cos_in * (1 / PI), b->diffuse);
  vmask cloth = lit & (largest(b->sheen) > 0);
  if (any(cloth))
    add_lobe(sum, cloth, splat(0),
             sheen_response(b->sheen_roughness, b->base.cos_out, cos_in, dot(half, b->base.normal)),
             b->sheen);
  if (any(glossy)) {
    vfloat density = reflection_density(&b->base, half), kept = unshadowed(&b->base, cos_in);
    add_lobe(sum, glossy, b->chances[LOBE_SPECULAR], density,
             scale(specular_reflectance(b, cos_facet), kept));
    vmask glass = glossy & (b->glass > 0);
    if (any(glass))
      add_lobe(sum, glass, b->chances[LOBE_GLASS], density * glass_reflectance(b, cos_facet),
               grey(b->glass * kept));
  }
  vfloat cos_coat = dot(incoming, b->coat.normal);
  vmask coated = above & b->coat.rough & (b->coat_weight > 0) & (cos_coat > 0);
  if (any(coated))
    add_lobe(sum, coated, b->chances[LOBE_COAT], reflection_density(&b->coat, half),
             grey(coat_reflectance(b, cos_facet) * unshadowed(&b->coat, cos_coat)));
}

RGI_INLINE vec mirror(vec a, vec normal) { return negate(reflect(a, normal)); }

/* Walter et al., "Microfacet Models for Refraction through Rough Surfaces", 2007. */
RGI_INLINE void add_transmissions(response *sum, const bsdf *b, vec incoming, vmask below) {
  vfloat cos_in = -dot(incoming, b->base.normal);
  vmask lit = below & b->base.rough & (cos_in > 0);
  vmask thin = lit & (b->chances[LOBE_THIN] > 0), glass = lit & (b->glass > 0);
  if (!any(thin | glass)) return;
  vfloat kept = unshadowed(&b->base, cos_in);
  vec half = pick3(thin, add(b->outgoing, mirror(incoming, b->base.normal)),
                   add_scaled(b->outgoing, incoming, b->eta));
  vfloat length2 = dot(half, half);
  half = scale(half, times_sign(1 / vsqrt(length2), dot(half, b->base.normal)));
  vfloat density = reflection_density(&b->base, half);
  add_lobe(sum, thin, b->chances[LOBE_THIN], density, scale(b->thin, kept));

  vfloat cos_facet = dot(b->outgoing, half), cos_beyond = -dot(incoming, half);
  vfloat refracted = density * (1 - glass_reflectance(b, cos_facet)) * 4 * cos_facet * cos_beyond *
                     square(b->eta) / length2;
  add_lobe(sum, glass & (cos_facet > 0) & (cos_beyond > 0), b->chances[LOBE_GLASS], refracted,
           scale(b->glass_tint, kept / square(b->eta)));
}

static inline response respond(const bsdf *b, vec incoming) {
  response sum = {grey(splat(0)), splat(0)};
  vfloat height = dot(incoming, b->side);
  add_reflections(&sum, b, incoming, height > 0);
  add_transmissions(&sum, b, incoming, height < 0);
  return sum;
}

/* The direction in which sample_bsdf goes through a smooth surface, and the mean weight it gets. */
RGI_INLINE scattering smooth_transmission(const bsdf *b) {
  vmask bent = b->glass > 0;
  vec direction = pick3(bent, refract(b->outgoing, b->base.normal, b->eta), negate(b->outgoing));
  vfloat passed = (1 - glass_reflectance(b, b->base.cos_out)) / square(b->eta);
  vec weight = pick3(bent, scale(b->glass_tint, passed), b->thin);
  return (scattering){normalize(direction),
                      only3(~b->base.rough & (dot(direction, b->side) < 0), weight),
                      splat(PASSED_GLASS)};
}

/* Marks the lanes of each lobe, and returns the chance that each lane's choice had. */
RGI_INLINE vfloat choose_lobe(const bsdf *b, vfloat *random, vmask chosen[LOBE_COUNT]) {
  vfloat start = splat(0), chance = splat(0), rest = splat(0);
  for (unsigned lobe = 0; lobe < LOBE_COUNT; lobe++) {
    vfloat end = start + b->chances[lobe];
    chosen[lobe] = (*random >= start) & (*random < end);
    chance = pick(chosen[lobe], b->chances[lobe], chance);
    rest = pick(chosen[lobe], *random - start, rest);
    start = end;
  }
  *random = vmin(rest / chance, splat(BELOW_ONE));
  return chance;
}

/* The weight is zero where no direction was found. */
RGI_INLINE scattering sample_bsdf(const bsdf *b, pair random, vfloat choice) {
  vmask lobe[LOBE_COUNT];
  vfloat chance = choose_lobe(b, &choice, lobe);
  vmask smooth = ~lobe[LOBE_DIFFUSE] &
                 ~((lobe[LOBE_COAT] & b->coat.rough) | (~lobe[LOBE_COAT] & b->base.rough));
  frame axes = frame_around(pick3(lobe[LOBE_COAT], b->coat.normal, b->base.normal));
  vec facet = visible_facet(to_local(&axes, b->outgoing),
                            pick(lobe[LOBE_COAT], b->coat.alpha, b->base.alpha), random);
  vec drawn = to_world(&axes, pick3(lobe[LOBE_DIFFUSE], cosine_direction(random), facet));
  facet = pick3(smooth, axes.normal, drawn);
  vfloat cos_facet = dot(b->outgoing, facet);

  vec direction = pick3(lobe[LOBE_DIFFUSE], drawn, reflect(b->outgoing, facet));
  vec weight = pick3(lobe[LOBE_COAT], grey(coat_reflectance(b, cos_facet)),
                     specular_reflectance(b, cos_facet));
  vmask through = lobe[LOBE_THIN];
  if (any(through)) {
    direction = pick3(through, mirror(direction, axes.normal), direction);
    weight = pick3(through, b->thin, weight);
  }
  if (any(lobe[LOBE_GLASS])) {
    vmask bent = lobe[LOBE_GLASS] & (choice >= glass_reflectance(b, cos_facet));
    direction = pick3(bent, refract(b->outgoing, facet, b->eta), direction);
    weight = pick3(lobe[LOBE_GLASS],
                   pick3(bent, scale(b->glass_tint, 1 / square(b->eta)), grey(b->glass)), weight);
    through |= bent;
  }

  /* A shading normal can send a ray to the wrong side of the triangle. A mirror's is folded back,
   * since dropping it would draw a black rim. */
  vfloat sign = pick(through, splat(-1), splat(1));
  vmask astray = dot(direction, b->side) * sign <= 0;
  direction = normalize(pick3(smooth & astray, mirror(direction, b->side), direction));
  scattering result = {direction, only3(smooth & (chance > 0), scale(weight, 1 / chance)),
                       only(smooth & through & ~astray, splat(PASSED_GLASS))};
  vmask rough = ~smooth & ~astray & (chance > 0) & (dot(direction, axes.normal) * sign > 0);
  if (any(rough)) {
    response found = respond(b, direction);
    rough &= found.density > 0;
    result.weight = pick3(rough, scale(found.value, 1 / found.density), result.weight);
    result.density = pick(rough, found.density, result.density);
  }
  return result;
}
