#include "api/local_rays.h"

enum { RAY_NUMBERS = sizeof(rg_ray) / sizeof(float) };

/* In one loop over all its numbers, which compilers vectorise. */
#define SHIFT_RAY(real, from, shift, to)                                                           \
  do {                                                                                             \
    real numbers[RAY_NUMBERS];                                                                     \
    float rounded[RAY_NUMBERS];                                                                    \
    memcpy(numbers, from, sizeof numbers);                                                         \
    for (int k = 0; k < RAY_NUMBERS; k++) rounded[k] = (float)(numbers[k] - (shift)[k]);           \
    memcpy(to, rounded, sizeof rounded);                                                           \
  } while (0)

/* Puts an origin's remainder on a lattice, 2^-46 of the scene's reach, on which moving it into an
 * instance is exact. So tiles that abut all see the same ray. */
RGI_INLINE quad on_lattice(quad remainder, quad origin, float scene_reach) {
  double shifter = 0x1p7 * ((double)scene_reach + q_largest(q_abs(origin))[0]);
  for (int k = 0; k < 3; k++) remainder[k] = (float)(remainder[k] + shifter - shifter);
  return remainder;
}

RGI_INLINE bool starts_beyond(const rg_ray *ray, float reach) {
  return q_bits(q_abs(q_load(ray->origin)) > reach) & 7;
}

/* Such a ray must give the same bits as it would in float. */
static bool floats_hold(const rg_ray_f64 *ray) {
  bool hold = true;
  for (int k = 0; k < 3; k++)
    hold &=
        (float)ray->origin[k] == ray->origin[k] && (float)ray->direction[k] == ray->direction[k];
  return hold;
}

/* The t at which a ray from afar is about to reach the bounds, or 0 for any other. */
static double head_start_of(const rg_accel *accel, rgi_line line) {
  quad lo = accel->bounds.lo, hi = accel->bounds.hi;
  double size = q_largest(hi - lo)[0];
  vec3 ahead = vec_sub((vec3){lo[0], lo[1], lo[2]}, line.origin);
  if (!(size > 0 && vec_largest(vec_abs(ahead)) > RGI_FAR_IN_SIZES * size)) return 0;
  double speed = vec_length(line.direction);
  double t = (vec_dot(ahead, line.direction) / speed - 2 * size) / speed;
  return fabs(t) <= FLT_MAX / 2 ? t : 0;
}

/* An end of a ray's range that is a float may be the t of a hit, so it takes in all that rounds to
 * it. */
static double widened(double end, float outward) {
  return (float)end == end && fabs(end) < FLT_MAX ? (end + nextafterf((float)end, outward)) / 2
                                                  : end;
}

void rgi_localize_rays(const rg_accel *accel, rgi_batch *batch, const rg_ray_f64 *precise,
                       rgi_ray_room room) {
  const double shift[RAY_NUMBERS] = {accel->origin[0], accel->origin[1], accel->origin[2]};
  const rg_ray *given = batch->rays;
  const size_t count = batch->count;
  batch->rays = room.rays;
  for (size_t i = 0; precise && i < count; i++)
    SHIFT_RAY(double, precise + i, shift, room.rays + i);
  for (size_t i = 0; !precise && i < count; i++) SHIFT_RAY(float, given + i, shift, room.rays + i);

  const float reach = rgi_reach_of_floats(accel);
  iquad far = {0}, inexact = {0};
  for (size_t i = 0; i < count; i++) far |= q_abs(q_load(room.rays[i].origin)) > reach;
  for (size_t i = 0; (q_bits(far) & 7) && i < count; i++) {
    rg_ray *ray = room.rays + i;
    rgi_line line = precise ? (rgi_line){vec_of(precise[i].origin), vec_of(precise[i].direction)}
                            : rgi_line_of(given + i, (rgi_ray_remainder){0});
    line.origin = vec_sub(line.origin, vec_of(shift));
    double head_start =
        precise && room.head_starts && starts_beyond(ray, reach) ? head_start_of(accel, line) : 0;
    if (head_start != 0 && rgi_ray_is_valid(ray) && !floats_hold(precise + i)) {
      line.origin = vec_along(line.origin, head_start, line.direction);
      vec_store_floats(ray->origin, line.origin);
      ray->tmin = (float)fmax(widened(precise[i].tmin, -INFINITY) - head_start, 0);
      ray->tmax = (float)(fmin(widened(precise[i].tmax, INFINITY), FLT_MAX) - head_start);
      batch->head_starts = room.head_starts;
    } else {
      head_start = 0;
    }
    if (room.head_starts) room.head_starts[i] = head_start;
    rgi_ray_remainder remainder = {0};
    if (starts_beyond(ray, reach)) remainder = rgi_round_line(line, &(rg_ray){0});
    if (accel->geometry == RG_GEOMETRY_INSTANCES)
      remainder.origin =
          on_lattice(remainder.origin, q_load(ray->origin), rgi_reach_of(accel->bounds));
    inexact |= (remainder.origin != 0) | (remainder.direction != 0);
    room.remainders[i] = remainder;
  }
  if (q_bits(inexact)) batch->remainders = room.remainders;
}

void rgi_add_head_starts(const rgi_batch *batch) {
  size_t each = batch->query == RGI_FIND_ALL ? batch->max_hits : batch->query == RGI_FIND_CLOSEST;
  for (size_t i = 0; batch->head_starts && i < batch->count; i++)
    for (size_t k = i * each; k < (i + 1) * each; k++)
      batch->hits[k].t = rgi_callers_t(batch, i, batch->hits[k].t);
}
