/* Rough surfaces: GGX with height-correlated masking (Heitz, "Understanding the Masking-Shadowing
 * Function", 2014), and the sheen of cloth (Estevez and Kulla, "Production Friendly Microfacet
 * Sheen BRDF", 2017, with Neubelt and Pettineo's visibility). */
#pragma once

#include "render/lane_math.h"

/* A lobe narrower than this is a perfect mirror or window. */
#define SMOOTH_ALPHA 1e-3f

/* A rough interface as one viewer sees it. */
typedef struct {
  vec normal;
  vfloat alpha, cos_out, stretched_out;
  vmask rough;
} microsurface;

RGI_INLINE vfloat stretched(vfloat cosine, vfloat alpha) {
  return vsqrt(square(alpha) + (1 - square(alpha)) * square(cosine));
}

RGI_INLINE microsurface microsurface_of(vec normal, vec outgoing, vfloat roughness) {
  vfloat alpha = square(roughness), cos_out = vmax(dot(normal, outgoing), splat(1e-6f));
  return (microsurface){normal, alpha, cos_out, stretched(cos_out, alpha), alpha >= SMOOTH_ALPHA};
}

/* The density, over directions, of a reflection in the visible facet `half`. */
RGI_INLINE vfloat reflection_density(const microsurface *surface, vec half) {
  vfloat cosine = dot(half, surface->normal), alpha2 = square(surface->alpha);
  vec across = add_scaled(half, surface->normal, -cosine); /* 1 - cosine^2 would cancel */
  vfloat spread = dot(across, across) + alpha2 * square(cosine);
  return alpha2 / (2 * PI * square(spread) * (surface->cos_out + surface->stretched_out));
}

/* The share of visible facets that a direction with this positive cosine sees too. */
RGI_INLINE vfloat unshadowed(const microsurface *surface, vfloat cos_in) {
  return cos_in * (surface->cos_out + surface->stretched_out) /
         (cos_in * surface->stretched_out + surface->cos_out * stretched(cos_in, surface->alpha));
}

/* In a frame about the normal. Dupuy and Benyoub, "Sampling Visible GGX Normals with Spherical
 * Caps", 2023. */
RGI_INLINE vec visible_facet(vec outgoing, vfloat alpha, pair random) {
  vec view = normalize((vec){alpha * outgoing.x, alpha * outgoing.y, outgoing.z});
  vfloat height = (1 - random.u) * (1 + view.z), z = height - view.z;
  vec cap = around_z(vsqrt(positive(1 - z * z)), random.v, z);
  return normalize((vec){alpha * (cap.x + view.x), alpha * (cap.y + view.y), height});
}

RGI_INLINE vec reflect(vec outgoing, vec normal) {
  return sub(scale(normal, 2 * dot(outgoing, normal)), outgoing);
}

/* How far Schlick's reflectance is from its head-on value towards its grazing one. */
RGI_INLINE vfloat grazing_share(vfloat cosine) {
  vfloat rest = saturate(1 - cosine);
  return square(square(rest)) * rest;
}

/* `eta` is the far side's index over the near side's. 0 in a total reflection. */
RGI_INLINE vfloat refracted_cosine(vfloat cosine, vfloat eta) {
  return vsqrt(positive(1 - (1 - square(cosine)) / square(eta)));
}

RGI_INLINE vec refract(vec outgoing, vec normal, vfloat eta) {
  vfloat cosine = dot(outgoing, normal), inverse = 1 / eta;
  return add_scaled(scale(outgoing, -inverse), normal,
                    cosine * inverse - refracted_cosine(cosine, eta));
}

/* `weight` scales all reflections but total ones. */
RGI_INLINE vfloat fresnel(vfloat cosine, vfloat eta, vfloat weight) {
  vfloat refracted = refracted_cosine(cosine, eta);
  vfloat both = square((cosine - eta * refracted) / (cosine + eta * refracted)) +
                square((eta * cosine - refracted) / (eta * cosine + refracted));
  return pick(refracted > 0, 0.5f * weight * both, splat(1));
}

/* Sheen times the cosine of the light. A narrower lobe would need a sampler of its own. */
RGI_INLINE vfloat sheen_response(vfloat roughness, vfloat cos_out, vfloat cos_in, vfloat cos_half) {
  vfloat exponent = 1 / square(vmax(roughness, splat(0.15f)));
  vfloat sin2 = vmax(1 - square(cos_half), splat(1e-12f));
  vfloat fibres = (2 + exponent) * exp_minus(positive(-0.5f * exponent * vlog(sin2)));
  return fibres * cos_in / (8 * PI * (cos_in + cos_out - cos_in * cos_out));
}
