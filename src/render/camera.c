/* Placing cameras, and their rays. */
#include "render/camera.h"

#define DEFAULT_FOV 40.0

/* The camera's own right and up. Looking along `up`, the picture's top is what lay ahead. */
static void picture_axes(vec3 forward, vec3 up, vec3 *right, vec3 *picture_up) {
  upright_axes world = axes_about(up);
  vec3 across = vec_cross(forward, world.up);
  if (vec_length(across) < 1e-9) across = world.right;
  *right = vec_normalize(across);
  *picture_up = vec_normalize(vec_cross(*right, forward));
}

/* From the front, a little above and to the right; more so where the model is flat that way. */
static vec3 framing_direction(vec3 size, upright_axes world) {
  double width = vec_dot(size, vec_abs(world.right)), height = vec_dot(size, vec_abs(world.up));
  double depth = fmax(vec_dot(size, vec_abs(world.back)), 0x1p-200);
  vec3 offset = vec_along(world.back, fmax(0.3, 1.5 - 2 * width / depth), world.right);
  offset = vec_along(offset, fmax(0.2, 0.9 - 2 * height / depth), world.up);
  return vec_scale(vec_normalize(offset), -1);
}

/* How far behind `target` the eye must be to see the whole box. */
static double framing_distance(const vec3 box[2], vec3 target, vec3 forward, vec3 up, double fov,
                               double aspect) {
  const double margin = 1.04;
  double slope = tan(fov * RADIANS_PER_DEGREE / 2) / margin, distance = 0;
  vec3 right, picture_up;
  picture_axes(forward, up, &right, &picture_up);
  for (unsigned i = 0; i < 8; i++) {
    vec3 corner = vec_sub((vec3){box[i & 1].x, box[i >> 1 & 1].y, box[i >> 2].z}, target);
    double reach = fmax(fabs(vec_dot(corner, right)) / aspect, fabs(vec_dot(corner, picture_up)));
    distance = fmax(distance, reach / slope - vec_dot(corner, forward));
  }
  return distance > 0 ? distance : 1;
}

static rg_status check_request(const rg_camera_request *request) {
  const double *vectors[] = {request->eye, request->look_at, request->up};
  for (unsigned i = 0; i < 3; i++)
    if (vectors[i] && !in_range(vec_of(vectors[i])))
      return rg_fail(RG_ERROR_ARGUMENT, "the camera's %s is not finite, or is beyond 2^60",
                     (const char *[]){"eye", "look-at point", "up vector"}[i]);
  if (request->up && vec_length(vec_of(request->up)) == 0)
    return rg_fail(RG_ERROR_ARGUMENT, "the camera's up vector is zero");
  if (!(request->vertical_fov >= 0 && request->vertical_fov < 180))
    return rg_fail(RG_ERROR_ARGUMENT, "the field of view must be between 0 and 180 degrees, not %g",
                   request->vertical_fov);
  return RG_OK;
}

rg_status rg_place_camera(const rg_camera_request *request, const rg_box_f64 *bounds, double aspect,
                          rg_scene_camera *camera) {
  static const rg_camera_request nothing;
  if (!request) request = &nothing;
  if (!bounds || !camera || !(aspect > 0))
    return rg_fail(RG_ERROR_ARGUMENT, "placing a camera needs bounds and a positive aspect ratio");
  rg_status status = check_request(request);
  if (status != RG_OK) return status;

  const rg_scene_camera *start = request->start;
  rg_scene_camera placed = start ? *start : (rg_scene_camera){.vertical_fov = DEFAULT_FOV};
  if (request->vertical_fov > 0) placed.vertical_fov = request->vertical_fov;
  vec3 box[2] = {vec_of(bounds->lo), vec_of(bounds->hi)};
  if (!(box[0].x <= box[1].x)) box[0] = box[1] = (vec3){0};
  vec3 target =
      request->look_at ? vec_of(request->look_at) : vec_scale(vec_add(box[0], box[1]), 0.5);
  /* A file camera's up is tilted with it, which would roll a view in another direction. */
  bool keeps_direction = start && !request->look_at;
  upright_axes world = axes_about(request->up       ? vec_of(request->up)
                                  : keeps_direction ? vec_of(start->up)
                                                    : (vec3){0});

  vec3 eye, forward;
  if (request->eye || start) {
    eye = vec_of(request->eye ? request->eye : start->position);
    forward = keeps_direction ? vec_of(start->forward) : vec_normalize(vec_sub(target, eye));
    if (vec_length(forward) == 0 && request->look_at)
      return rg_fail(RG_ERROR_ARGUMENT, "the camera's eye and look-at point are the same");
    if (vec_length(forward) == 0) forward = vec_scale(world.back, -1);
  } else {
    forward = framing_direction(vec_sub(box[1], box[0]), world);
    eye = vec_along(target,
                    -framing_distance(box, target, forward, world.up, placed.vertical_fov, aspect),
                    forward);
  }
  vec3 right, up;
  picture_axes(forward, world.up, &right, &up);
  vec_store(placed.position, eye);
  vec_store(placed.forward, forward);
  vec_store(placed.up, up);
  *camera = placed;
  return RG_OK;
}

rg_status rgi_frustum_of(const rg_scene_camera *camera, uint32_t width, uint32_t height,
                         rgi_frustum *frustum) {
  if (width == 0 || height == 0) return rg_fail(RG_ERROR_ARGUMENT, "the picture has no pixels");
  if (width > RG_MAX_IMAGE_SIDE || height > RG_MAX_IMAGE_SIDE ||
      (size_t)width * height > RG_MAX_RENDER_PIXELS)
    return rg_fail(RG_ERROR_LIMIT,
                   "a picture of %ux%u is past the limit of %u a side or %zu pixels", width, height,
                   RG_MAX_IMAGE_SIDE, RG_MAX_RENDER_PIXELS);
  vec3 eye = vec_of(camera->position), forward = vec_normalize(vec_of(camera->forward));
  bool parallel = camera->vertical_fov == 0;
  double half = parallel ? camera->half_height : tan(camera->vertical_fov * RADIANS_PER_DEGREE / 2);
  if (!in_range(eye) || !(vec_length(forward) > 0) || !vec_is_finite(vec_of(camera->up)) ||
      !(camera->vertical_fov < 180 && half > 0 && isfinite(half)))
    return rg_fail(RG_ERROR_ARGUMENT,
                   "the camera's position, direction or field of view is invalid");

  *frustum = (rgi_frustum){.origin = {eye}, .direction = {forward}};
  picture_axes(forward, vec_of(camera->up), &frustum->right, &frustum->up);
  vec3 *moving = parallel ? frustum->origin : frustum->direction;
  moving[1] = vec_scale(frustum->right, 2 * half / height);
  moving[2] = vec_scale(frustum->up, -2 * half / height);
  moving[0] = at_pixel(moving, -0.5 * width, -0.5 * height);
  return RG_OK;
}

rg_status rg_camera_rays(const rg_scene_camera *camera, uint32_t width, uint32_t height,
                         rg_ray_f64 *rays) {
  if (!camera || !rays) return rg_fail(RG_ERROR_ARGUMENT, "the camera or the rays are null");
  rgi_frustum view = {0};
  rg_status status = rgi_frustum_of(camera, width, height, &view);
  if (status != RG_OK) return status;
  for (uint32_t y = 0; y < height; y++)
    for (uint32_t x = 0; x < width; x++, rays++) {
      *rays = (rg_ray_f64){.tmax = INFINITY};
      vec_store(rays->origin, at_pixel(view.origin, x + 0.5, y + 0.5));
      vec_store(rays->direction, vec_normalize(at_pixel(view.direction, x + 0.5, y + 0.5)));
    }
  return RG_OK;
}
