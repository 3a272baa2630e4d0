/* Choosing a direction towards a light: one nearby, the sky, or a sun. */
#pragma once

#include "render/lane_math.h"
#include "render/surface.h"

#include <stddef.h>

typedef struct {
  vec direction;  /* of unit length */
  vec radiance;   /* over the density; zero where the sample found nothing */
  vfloat density; /* over directions; INFINITY for a light that no path can hit */
  vec target;     /* of a local light: where the shadow ray ends */
} light_sample;

/* ---- Lights nearby, through a tree that favours those which matter at the point.
 * After Conty Estevez and Kulla, "Importance Sampling of Many Lights", 2018. */

RGI_INLINE vfloat cluster_importance(const records *nodes, unsigned child, vec point, vuint *link) {
  size_t at = child * sizeof(rgi_light_cluster);
  vec4 ball = load4(nodes, at + offsetof(rgi_light_cluster, center));
  vec4 cone = load4(nodes, at + offsetof(rgi_light_cluster, axis));
  vec rest = load4(nodes, at + offsetof(rgi_light_cluster, power)).xyz;
  *link = (vuint)rest.z;
  vec away = sub(point, ball.xyz);
  vfloat closeness = 1 / vsqrt(vmax(dot(away, away), square(ball.w)) + 1e-30f);
  vfloat facing = dot(away, cone.xyz);
  facing = pick((vuint)rest.y != 0, vabs(facing), facing);
  return rest.x * saturate((facing + ball.w) * closeness + cone.w) * square(closeness);
}

/* The chance of going to the first child of each lane's node. Lanes at a leaf read the root. */
RGI_INLINE vfloat first_child_chance(const rgi_stage *stage, vuint link, vec point,
                                     vuint children[2]) {
  records nodes =
      records_at(stage->light_nodes, sizeof(rgi_light_node), link & (vuint)((vint)link >= 0));
  vfloat first = cluster_importance(&nodes, 0, point, children);
  vfloat both = first + cluster_importance(&nodes, 1, point, children + 1);
  return pick(both > 0, saturate(first / both), splat(0.5f));
}

RGI_INLINE vuint choose_light(const rgi_stage *stage, vec point, vfloat *random, vfloat *chance) {
  vuint link = splat_uint(stage->light_root), children[2];
  *chance = splat(1);
  for (vmask inner; any(inner = (vint)link >= 0);) {
    vfloat share = first_child_chance(stage, link, point, children), rest = *random;
    vmask first = decide(&rest, share);
    *random = pick(inner, rest, *random);
    *chance = pick(inner, *chance * pick(first, share, 1 - share), *chance);
    link = pick_uint(inner, pick_uint(first, children[0], children[1]), link);
  }
  return link & ~LIGHT_LEAF;
}

RGI_INLINE vfloat light_chance(const rgi_stage *stage, vec point, vuint trail) {
  vuint link = splat_uint(stage->light_root), children[2];
  vfloat chance = splat(1);
  for (vmask inner; any(inner = (vint)link >= 0); trail >>= 1) {
    vfloat share = first_child_chance(stage, link, point, children);
    vmask first = (trail & 1) == 0;
    chance = pick(inner, chance * pick(first, share, 1 - share), chance);
    link = pick_uint(inner, pick_uint(first, children[0], children[1]), link);
  }
  return chance;
}

#define LIGHT(field) load4(lights, offsetof(rgi_light, field))

/* A shadow ray's own rounding grows with its length. */
RGI_INLINE vec short_of(vec position, vec normal, vfloat clearance, vfloat distance) {
  return add_scaled(position, normal, clearance + distance * 0x1p-20f);
}

/* The samplers below leave the emission, and the chance of the light, out. */
RGI_INLINE light_sample sample_triangle(const records *lights, vec4 corner, vec point,
                                        pair weights) {
  vec4 edge_u = LIGHT(edge_u), plane = LIGHT(normal);
  vec position =
      add_scaled(add_scaled(corner.xyz, edge_u.xyz, weights.u), LIGHT(edge_v).xyz, weights.v);
  vec to = sub(position, point);
  vfloat distance2 = dot(to, to), distance = vsqrt(distance2);
  vec direction = scale(to, 1 / distance);
  vfloat cosine = -dot(direction, plane.xyz);
  vfloat seen = pick((vuint)corner.w == LIGHT_TWO_SIDED, vabs(cosine), cosine);
  vfloat solid_angle = positive(seen * plane.w / distance2);
  vec facing = scale(plane.xyz, times_sign(splat(1), cosine));
  return (light_sample){direction, grey(solid_angle), 1 / solid_angle,
                        short_of(position, facing, edge_u.w, distance)};
}

/* Uniform in the cone that the sphere fills. From inside, only paths find it. */
RGI_INLINE light_sample sample_sphere(const records *lights, vec center, vec point, pair random) {
  vfloat radius = LIGHT(edge_v).w;
  vec to = sub(center, point);
  vfloat distance = vsqrt(dot(to, to)), sin2_edge = square(radius / distance);
  vfloat cap = cap_height(sin2_edge), drop = random.u * cap, sin2 = drop * (2 - drop);
  frame axes = frame_around(scale(to, 1 / distance));
  vec direction = to_world(&axes, around_z(vsqrt(sin2), random.v, 1 - drop));
  /* The angle at the centre, which unlike the distance to the surface does not cancel. */
  vfloat sine = vsqrt(sin2 / sin2_edge), cosine = vsqrt(positive(1 - square(sine)));
  vec normal = to_world(&axes, around_z(sine * (1 - drop) - cosine * vsqrt(sin2), random.v,
                                        -cosine * (1 - drop) - sine * vsqrt(sin2)));
  vfloat solid_angle = only(sin2_edge < 1, 2 * PI * cap);
  return (light_sample){direction, grey(solid_angle), 1 / solid_angle,
                        short_of(center, normal, radius + LIGHT(edge_u).w, distance)};
}

/* With the falloffs of KHR_lights_punctual. */
RGI_INLINE light_sample sample_point(const records *lights, vec position, vec point) {
  vec to = sub(position, point), spot = LIGHT(spot_slope).xyz;
  vfloat distance2 = dot(to, to);
  vec direction = scale(to, 1 / vsqrt(distance2));
  vfloat cone = square(saturate(spot.y - spot.x * dot(direction, LIGHT(normal).xyz)));
  vfloat window = saturate(1 - square(distance2 / square(LIGHT(edge_v).w)));
  /* It stops short, so that a light may lie on a wall. */
  return (light_sample){direction, grey(cone * window / distance2), splat(INFINITY),
                        add_scaled(position, to, splat(-0x1p-14f))};
}

RGI_INLINE void take_sample(light_sample *sample, vmask lanes, light_sample other) {
  *sample = (light_sample){pick3(lanes, other.direction, sample->direction),
                           pick3(lanes, other.radiance, sample->radiance),
                           pick(lanes, other.density, sample->density),
                           pick3(lanes, other.target, sample->target)};
}

RGI_INLINE light_sample sample_chosen(const rgi_stage *stage, const records *lights, vfloat chance,
                                      vec point, pair random) {
  vec4 place = LIGHT(position), emission = LIGHT(emission);
  vfloat root = vsqrt(random.u);
  vmask whole = (vuint)LIGHT(spot_slope).xyz.z != 0;
  pair weights = {pick(whole, random.u, root * (1 - random.v)),
                  pick(whole, random.v, root * random.v)};

  light_sample sample = sample_triangle(lights, place, point, weights);
  vmask spheres = (vuint)place.w == LIGHT_SPHERE, points = (vuint)place.w == LIGHT_POINT;
  if (any(spheres)) take_sample(&sample, spheres, sample_sphere(lights, place.xyz, point, random));
  if (any(points)) take_sample(&sample, points, sample_point(lights, place.xyz, point));

  for (unsigned rest = lane_bits((vuint)emission.w != 0); rest; rest &= rest - 1) {
    int lane = __builtin_ctz(rest);
    float color[4];
    rgi_light_emission(stage, lights->row[lane], weights.u[lane], weights.v[lane], color);
    emission.xyz.x[lane] = color[0], emission.xyz.y[lane] = color[1],
    emission.xyz.z[lane] = color[2];
  }
  sample.radiance = mul(sample.radiance, scale(emission.xyz, 1 / chance));
  sample.density *= chance;
  return sample;
}

RGI_INLINE light_sample sample_local_light(const rgi_stage *stage, vec point, pair random) {
  if (stage->light_count == 1) {
    const records lone = records_from(stage->lights, 0);
    return sample_chosen(stage, &lone, splat(1), point, random);
  }
  vfloat chance;
  vuint index = choose_light(stage, point, &random.u, &chance);
  const records chosen = records_at(stage->lights, sizeof(rgi_light), index);
  return sample_chosen(stage, &chosen, chance, point, random);
}

/* ---- The sky's map */

/* Where a direction is on the map, and the sine of its angle from the pole. */
RGI_INLINE pair map_position(const rgi_sky *sky, vec direction, vfloat *sine) {
  vfloat x = dot(direction, splat3(sky->right)), z = dot(direction, splat3(sky->back));
  *sine = vsqrt(x * x + z * z);
  return (pair){saturate(0.5f + atan2_turns(x, -z)),
                saturate(2 * atan2_turns(*sine, dot(direction, splat3(sky->up))))};
}

RGI_INLINE vec texel_at(const rgi_sky *sky, vuint index) {
  records texels = records_at(sky->texels, 4 * sizeof(float), index);
  return load4(&texels, 0).xyz;
}

RGI_INLINE vec sky_radiance(const rgi_sky *sky, pair at) {
  /* Counted from the texel before the first, so that neither is negative. */
  vfloat x = at.u * (float)sky->width + 0.5f, y = at.v * (float)sky->height + 0.5f;
  vuint right = to_uint(x), lower = to_uint(y);
  vfloat across = x - to_float(right), down = y - to_float(lower);
  vuint left = pick_uint(right == 0, splat_uint(sky->width), right) - 1;
  vuint upper = (pick_uint(lower == 0, splat_uint(1), lower) - 1) * sky->width;
  right &= (vuint)(right != sky->width);
  lower = pick_uint(lower == sky->height, lower - 1, lower) * sky->width;
  vec color = blend(blend(texel_at(sky, upper + left), texel_at(sky, upper + right), across),
                    blend(texel_at(sky, lower + left), texel_at(sky, lower + right), across), down);
  return mul((vec){positive(color.x), positive(color.y), positive(color.z)}, splat3(sky->color));
}

RGI_INLINE vfloat over_directions(vfloat map_density, vfloat sine) {
  return map_density / (2 * PI * PI * vmax(sine, splat(1e-10f)));
}

RGI_INLINE vfloat sky_density(const rgi_sky *sky, pair at, vfloat sine) {
  float side = (float)(1u << sky->levels) * BELOW_ONE;
  vuint leaf = to_uint(at.v * side) << sky->levels | to_uint(at.u * side);
  vfloat density = {0};
  for (unsigned lane = 0; lane < LANES; lane++) density[lane] = sky->densities[leaf[lane]];
  return over_directions(density, sine);
}

/* Descending the quadtree keeps the samples stratified. Clarberg et al., "Wavelet Importance
 * Sampling", 2005. */
RGI_INLINE light_sample sample_sky(const rgi_sky *sky, pair random) {
  vuint x = {0}, y = {0};
  vfloat density = splat(1);
  for (unsigned level = 0, first = 0; level < sky->levels; first += 1u << 2 * level++) {
    records nodes = records_at(sky->shares + first, sizeof *sky->shares, y << level | x);
    vec4 node = load4(&nodes, 0);
    vfloat upper = node.xyz.x + node.xyz.y, lower = node.xyz.z + node.w;
    vmask top = decide(&random.v, upper / (upper + lower));
    vfloat left_share = pick(top, node.xyz.x, node.xyz.z);
    vmask left = decide(&random.u, left_share / pick(top, upper, lower));
    density *= 4 * pick(left, left_share, pick(top, node.xyz.y, node.w));
    x = 2 * x + 1 + (vuint)left;
    y = 2 * y + 1 + (vuint)top;
  }
  float cell = 1 / (float)(1u << sky->levels);
  pair at = {(to_float(x) + random.u) * cell, (to_float(y) + random.v) * cell};
  vfloat sine = sin_turns(0.5f * at.v);
  frame axes = {splat3(sky->back), negate(splat3(sky->right)), splat3(sky->up)};
  density = over_directions(density, sine);
  return (light_sample){.direction = to_world(&axes, around_z(sine, at.u, cos_turns(0.5f * at.v))),
                        .radiance = scale(sky_radiance(sky, at), 1 / density),
                        .density = density};
}

/* ---- Directional lights */

RGI_INLINE light_sample sample_sun(const rgi_stage *stage, vfloat random) {
  float count = (float)stage->sun_count;
  records suns = records_at(stage->suns, sizeof(rgi_sun), to_uint(random * count));
  suns.same = stage->sun_count == 1;
  return (light_sample){.direction = load4(&suns, offsetof(rgi_sun, towards)).xyz,
                        .radiance =
                            scale(load4(&suns, offsetof(rgi_sun, irradiance)).xyz, splat(count)),
                        .density = splat(INFINITY)};
}
