/* Light samples go through panes: smooth glass that leaves a ray's direction as it was, be it a
 * thin wall or a solid with parallel faces. Paths find the same light, unless it is punctual, so
 * both must agree on which ways are of this kind, and weigh them against each other. */
#pragma once

#include "render/point.h"

/* Wide enough for rounded vertices and normals, and narrow beside a sun or a texel of the sky. */
#define PARALLEL_ANGLE 0x1p-11f

RGI_INLINE float angle_between(vfloat a, vfloat b) { return sqrtf(dot3(a - b, a - b)); }

RGI_INLINE bool is_on_course(const rgi_course *course, const rg_ray *ray) {
  return course->solid_faces % 2 == 0 &&
         angle_between(load_xyz(course->direction), load_xyz(ray->direction)) <= PARALLEL_ANGLE;
}

/* For a path that meets what may be a pane. */
RGI_INLINE void keep_course(rgi_wave *wave, const rgi_path *path, const rg_ray *ray, bool solid) {
  rgi_course *course = wave->courses + path->slot;
  if (path->density != PASSED_GLASS) {
    memcpy(course->origin, ray->origin, sizeof course->origin);
    memcpy(course->direction, ray->direction, sizeof course->direction);
    course->density = path->density;
    course->solid_faces = 0;
  } else if (course->solid_faces % 2 == 0 && !is_on_course(course, ray)) {
    course->density = 0;
  }
  course->solid_faces += solid;
}

/* Follows the queue's shadow rays from pane to pane, and adds the light of those that arrive. */
rg_status rgi_pass_panes(const rgi_stage *stage, rgi_wave *wave, rgi_shadow_queue *queue);
