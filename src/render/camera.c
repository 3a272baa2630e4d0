/* Placing cameras, and their rays. */
#include "render/camera.h"

#define DEFAULT_FOV 40.0

static bool in_range(dvec point) {
  return dfinite(point) && dlargest(dabs(point)) <= RG_MAX_COORDINATE;
}

static void include_box(dvec bounds[2], dvec lo, dvec hi) {
  if (!in_range(lo) || !in_range(hi)) return;
  bounds[0] = dmin(bounds[0], lo);
  bounds[1] = dmax(bounds[1], hi);
}

static void include_instance(dvec bounds[2], const rg_scene_mesh *mesh, const double rows[3][4]) {
  for (size_t i = 0; i < 3 * mesh->triangle_count; i++) {
    dvec corner = map_point(rows, dvec_of(mesh->vertices + 3 * (size_t)mesh->indices[i]));
    include_box(bounds, corner, corner);
  }
}

/* After this many triangles, an instance counts with the corners of its mesh's box, which is
 * looser, so that a forest takes time for its trees and not for their leaves. */
#define EXACT_BOUNDS_BUDGET ((size_t)1 << 22)

static void include_corners(dvec bounds[2], const dvec box[2], const double rows[3][4]) {
  for (unsigned i = 0; i < 8; i++) {
    dvec corner = map_point(rows, (dvec){box[i & 1].x, box[i >> 1 & 1].y, box[i >> 2].z});
    include_box(bounds, corner, corner);
  }
}

rg_box_f64 rg_scene_bounds(const rg_scene *scene) {
  static const double identity[3][4] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}};
  const dvec far = {INFINITY, INFINITY, INFINITY};
  dvec bounds[2] = {far, dscale(far, -1)};
  /* Boxes of the meshes met lately. */
  struct {
    const rg_scene_mesh *mesh;
    dvec box[2];
  } recent[256] = {0};
  size_t visited = 0;
  for (size_t i = 0; i < scene->instance_count; i++) {
    const rg_scene_instance *instance = scene->instances + i;
    const rg_scene_mesh *mesh = scene->meshes + instance->mesh;
    size_t slot = instance->mesh % (sizeof recent / sizeof *recent);
    if (visited < EXACT_BOUNDS_BUDGET) {
      include_instance(bounds, mesh, instance->transform);
      visited += mesh->triangle_count;
      continue;
    }
    if (recent[slot].mesh != mesh) {
      recent[slot].mesh = mesh;
      recent[slot].box[0] = far, recent[slot].box[1] = dscale(far, -1);
      include_instance(recent[slot].box, mesh, identity);
    }
    include_corners(bounds, recent[slot].box, instance->transform);
  }
  for (size_t i = 0; i < scene->sphere_count; i++) {
    const rg_sphere *sphere = &scene->spheres[i].shape;
    dvec reach = {sphere->radius, sphere->radius, sphere->radius};
    include_box(bounds, dsub(dvec_of(sphere->center), reach), dadd(dvec_of(sphere->center), reach));
  }
  rg_box_f64 box;
  dstore(bounds[0], box.lo);
  dstore(bounds[1], box.hi);
  return box;
}

/* The camera's own right and up. Looking along `up`, the picture's top is what lay ahead. */
static void picture_axes(dvec forward, dvec up, dvec *right, dvec *picture_up) {
  upright_axes world = axes_about(up);
  dvec across = dcross(forward, world.up);
  if (dlength(across) < 1e-9) across = world.right;
  *right = dnormalize(across);
  *picture_up = dnormalize(dcross(*right, forward));
}

/* From the front, a little above and to the right; more so where the model is flat that way. */
static dvec framing_direction(dvec size, upright_axes world) {
  double width = ddot(size, dabs(world.right)), height = ddot(size, dabs(world.up));
  double depth = fmax(ddot(size, dabs(world.back)), 0x1p-200);
  dvec offset = dadd_scaled(world.back, world.right, fmax(0.3, 1.5 - 2 * width / depth));
  offset = dadd_scaled(offset, world.up, fmax(0.2, 0.9 - 2 * height / depth));
  return dscale(dnormalize(offset), -1);
}

/* How far behind `target` the eye must be to see the whole box. */
static double framing_distance(const dvec box[2], dvec target, dvec forward, dvec up, double fov,
                               double aspect) {
  const double margin = 1.04;
  double slope = tan(fov * RADIANS_PER_DEGREE / 2) / margin, distance = 0;
  dvec right, picture_up;
  picture_axes(forward, up, &right, &picture_up);
  for (unsigned i = 0; i < 8; i++) {
    dvec corner = dsub((dvec){box[i & 1].x, box[i >> 1 & 1].y, box[i >> 2].z}, target);
    double reach = fmax(fabs(ddot(corner, right)) / aspect, fabs(ddot(corner, picture_up)));
    distance = fmax(distance, reach / slope - ddot(corner, forward));
  }
  return distance > 0 ? distance : 1;
}

static rg_status check_request(const rg_camera_request *request) {
  const double *vectors[] = {request->eye, request->look_at, request->up};
  for (unsigned i = 0; i < 3; i++)
    if (vectors[i] && !in_range(dvec_of(vectors[i])))
      return rg_fail(RG_ERROR_ARGUMENT, "the camera's %s is not finite, or is beyond 2^60",
                     (const char *[]){"eye", "look-at point", "up vector"}[i]);
  if (request->up && dlength(dvec_of(request->up)) == 0)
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
  dvec box[2] = {dvec_of(bounds->lo), dvec_of(bounds->hi)};
  if (!(box[0].x <= box[1].x)) box[0] = box[1] = (dvec){0};
  dvec target = request->look_at ? dvec_of(request->look_at) : dscale(dadd(box[0], box[1]), 0.5);
  /* A file camera's up is tilted with it, which would roll a view in another direction. */
  bool keeps_direction = start && !request->look_at;
  upright_axes world = axes_about(request->up       ? dvec_of(request->up)
                                  : keeps_direction ? dvec_of(start->up)
                                                    : (dvec){0});

  dvec eye, forward;
  if (request->eye || start) {
    eye = dvec_of(request->eye ? request->eye : start->position);
    forward = keeps_direction ? dvec_of(start->forward) : dnormalize(dsub(target, eye));
    if (dlength(forward) == 0 && request->look_at)
      return rg_fail(RG_ERROR_ARGUMENT, "the camera's eye and look-at point are the same");
    if (dlength(forward) == 0) forward = dscale(world.back, -1);
  } else {
    forward = framing_direction(dsub(box[1], box[0]), world);
    eye =
        dadd_scaled(target, forward,
                    -framing_distance(box, target, forward, world.up, placed.vertical_fov, aspect));
  }
  dvec right, up;
  picture_axes(forward, world.up, &right, &up);
  dstore(eye, placed.position);
  dstore(forward, placed.forward);
  dstore(up, placed.up);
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
  dvec eye = dvec_of(camera->position), forward = dnormalize(dvec_of(camera->forward));
  bool parallel = camera->vertical_fov == 0;
  double half = parallel ? camera->half_height : tan(camera->vertical_fov * RADIANS_PER_DEGREE / 2);
  if (!in_range(eye) || !(dlength(forward) > 0) || !dfinite(dvec_of(camera->up)) ||
      !(camera->vertical_fov < 180 && half > 0 && isfinite(half)))
    return rg_fail(RG_ERROR_ARGUMENT,
                   "the camera's position, direction or field of view is invalid");

  *frustum = (rgi_frustum){.origin = {eye}, .direction = {forward}};
  picture_axes(forward, dvec_of(camera->up), &frustum->right, &frustum->up);
  dvec *moving = parallel ? frustum->origin : frustum->direction;
  moving[1] = dscale(frustum->right, 2 * half / height);
  moving[2] = dscale(frustum->up, -2 * half / height);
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
      dstore(at_pixel(view.origin, x + 0.5, y + 0.5), rays->origin);
      dstore(dnormalize(at_pixel(view.direction, x + 0.5, y + 0.5)), rays->direction);
    }
  return RG_OK;
}
