/* Filling in a wave's records, one at a time. */
#pragma once

#include "render/surface.h"
#include "render/wave.h"

RGI_INLINE void add_light(rgi_wave *wave, uint32_t slot, vfloat light) {
  store(wave->radiance[slot], load(wave->radiance[slot]) + light);
}

RGI_INLINE vfloat transmittance(const rgi_stage *stage, uint32_t medium, float distance) {
  return exp_minus(load(stage->materials[medium - 1].absorption) * distance);
}

RGI_INLINE void set_point(rgi_point *point, const rgi_site *site, const rgi_path *path,
                          vfloat throughput, vfloat normal, vfloat shading_normal) {
  store(point->position, site->position);
  point->clearance = site->clearance;
  store(point->normal, normal);
  store(point->shading_normal, shading_normal);
  point->path = *path;
  store(point->path.throughput, throughput);
}

/* A shading normal can face away from the viewer, where a glossy surface would turn black. */
RGI_INLINE vfloat facing(vfloat normal, vfloat outgoing) {
  float cosine = dot3(normal, outgoing);
  return cosine >= 1e-4f ? normal : unit_or(normal + outgoing * (0.02f - cosine), outgoing);
}

RGI_INLINE void set_layered_point(rgi_layered_point *point, const rgi_site *site,
                                  const rgi_look *look, const rgi_path *path, vfloat throughput,
                                  vfloat outgoing) {
  vfloat side = splat(dot3(site->normal, outgoing));
  set_point(&point->point, site, path, throughput, times_sign(site->normal, side),
            facing(times_sign(look->shading_normal, side), outgoing));
  store(point->outgoing, outgoing);
  store(point->coat_normal, facing(times_sign(look->coat_normal, side), outgoing));
  point->finish = look->finish;
  point->finish.back_face = side[0] < 0;
  if (side[0] < 0) point->finish.ior = 1 / look->finish.ior;
}
