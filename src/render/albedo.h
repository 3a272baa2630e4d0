/* Tables of how much light each lobe returns in all, by which materials conserve energy. */
#pragma once

#include "render/microfacet.h"
#include "render/stage.h"

RGI_INLINE vec look_up_sheet(const rgi_albedo_table *table, vuint sheet, vfloat cosine,
                             vfloat roughness) {
  vfloat x = vsqrt(saturate(cosine)) * (ALBEDO_STEPS - 1.001f);
  vfloat y = saturate(roughness) * (ALBEDO_STEPS - 1.001f);
  vuint column = to_uint(x), row = to_uint(y);
  const size_t size = sizeof **table->sheets, below = ALBEDO_STEPS * size;
  records cells =
      records_at(table->sheets, size, (sheet * ALBEDO_STEPS + row) * ALBEDO_STEPS + column);
  vfloat along = x - to_float(column);
  vec upper = blend(load4(&cells, 0).xyz, load4(&cells, size).xyz, along);
  vec lower = blend(load4(&cells, below).xyz, load4(&cells, below + size).xyz, along);
  return blend(upper, lower, y - to_float(row));
}

/* What GGX reflects for each unit of head-on and of grazing reflectance, and what sheen reflects.
 */
typedef struct {
  vfloat head_on, grazing, sheen;
} albedos;

RGI_INLINE albedos albedos_at(const rgi_albedo_table *table, vfloat cosine, vfloat roughness) {
  vec found = look_up_sheet(table, (vuint){0}, cosine, roughness);
  return (albedos){found.x, found.y, found.z};
}

/* An index of refraction lies between the sheet with this whole part and the next. */
RGI_INLINE vfloat glass_sheet(vfloat eta) {
  return 1 + vmin(vsqrt(vabs(eta - 1) / (eta + 1)) * (ALBEDO_SHEETS - 1),
                  splat(ALBEDO_SHEETS - 2.001f));
}

/* What glass reflects and refracts together, in one scattering. */
RGI_INLINE vfloat glass_albedo(const rgi_albedo_table *table, vfloat cosine, vfloat roughness,
                               vfloat eta) {
  vfloat between = glass_sheet(eta);
  vuint sheet = to_uint(between);
  vec found = blend(look_up_sheet(table, sheet, cosine, roughness),
                    look_up_sheet(table, sheet + 1, cosine, roughness), between - to_float(sheet));
  return pick(eta > 1, found.x, found.y);
}

RGI_INLINE vfloat escaping(const microsurface *surface, vfloat cos_in) {
  return only(cos_in > 0, unshadowed(surface, cos_in));
}

RGI_INLINE vfloat glass_estimate(const microsurface *surface, vec outgoing, vec half, float eta) {
  vfloat reflected = fresnel(dot(outgoing, half), splat(eta), splat(1));
  return reflected * escaping(surface, reflect(outgoing, half).z) +
         (1 - reflected) * escaping(surface, -refract(outgoing, half, splat(eta)).z);
}

RGI_INLINE vec opaque_estimate(const microsurface *surface, vec outgoing, vec half,
                               vfloat roughness, pair point) {
  vfloat kept = escaping(surface, reflect(outgoing, half).z),
         grazing = grazing_share(dot(outgoing, half));
  vec uniform = around_z(vsqrt(1 - square(point.u)), point.v, point.u);
  vfloat sheen =
      sheen_response(roughness, outgoing.z, uniform.z, normalize(add(outgoing, uniform)).z);
  return (vec){kept * (1 - grazing), kept * grazing, 2 * PI * sheen};
}

/* Integrates each cell over a Fibonacci lattice. */
static inline void tabulate_albedos(rgi_albedo_table *table, unsigned sheet) {
  enum { POINTS = 610, STRIDE = 377 };
  const vec up = {splat(0), splat(0), splat(1)};
  float root = ((float)sheet - 1) / (ALBEDO_SHEETS - 1),
        eta = (1.0001f + root * root) / (1 - root * root);
  for (unsigned first = 0; first < ALBEDO_STEPS * ALBEDO_STEPS; first += LANES) {
    vuint cell = first + lane_numbers();
    vfloat roughness = vmax(to_float(cell / ALBEDO_STEPS) / (ALBEDO_STEPS - 1), splat(1e-3f));
    vfloat cosine = vmax(square(to_float(cell % ALBEDO_STEPS) / (ALBEDO_STEPS - 1)), splat(1e-4f));
    vec outgoing = {vsqrt(1 - square(cosine)), splat(0), cosine}, sum = grey(splat(0));
    microsurface surface = microsurface_of(up, outgoing, roughness);
    for (unsigned i = 0; i < POINTS; i++) {
      pair point = {splat(((float)i + 0.5f) / POINTS),
                    splat((float)(i * STRIDE % POINTS) / POINTS)};
      vec half = visible_facet(outgoing, surface.alpha, point);
      sum = add(sum, sheet ? (vec){glass_estimate(&surface, outgoing, half, eta),
                                   glass_estimate(&surface, outgoing, half, 1 / eta), splat(0)}
                           : opaque_estimate(&surface, outgoing, half, roughness, point));
    }
    store_records(table->sheets[sheet] + first, ALL_LANES,
                  &(vec4){scale(sum, splat(1.0f / POINTS)), splat(0)}, 1);
  }
}
