/* A camera's field of view. Of Collada's forms, Assimp 5.2 loses a lone <yfov>, miscalculates the
 * aspect from <xfov> and <yfov>, and takes an orthographic size for an angle. So the file's own
 * numbers are looked up, by what Assimp must have made of them. */
#include "io/assimp/convert.h"

#include "io/number.h"

/* Angles in degrees, or half sizes; 0 where one is not given. */
typedef struct {
  double x, y, aspect;
  bool orthographic;
} optics;

static double half_tangent(double degrees) { return tan(degrees * M_PI / 360); }
static double angle_of(double half_size) { return atan(half_size) * 360 / M_PI; }

static double element_value(const char *start, const char *end, const char *tag) {
  const char *text = memmem(start, (size_t)(end - start), tag, strlen(tag));
  double value = 0;
  if (text) text = strchr(text, '>');
  return text && rgi_parse_double(rgi_skip_blanks(text + 1), &value) ? value : 0;
}

static bool gave_rise_to(optics given, const struct aiCamera *camera) {
  double unset = M_PI / 4, degrees = camera->mHorizontalFOV * 180 / M_PI, expected = given.x;
  if (given.x == 0)
    expected = given.aspect > 0 ? angle_of(given.aspect * half_tangent(given.y)) : unset;
  return fabs(expected - degrees) <= 1e-5 * fabs(degrees) &&
         (given.aspect == 0 || fabs(given.aspect - camera->mAspect) <= 1e-5 * given.aspect);
}

static void look_up_in_collada(rgi_stream *stream, const struct aiCamera *camera, optics *found) {
  (void)rgi_stream_fill(stream, SIZE_MAX);
  for (const char *start = stream->at, *end; (start = strstr(start, "<optics")); start = end) {
    end = strstr(start, "</technique_common");
    if (!end) return;
    bool flat = memmem(start, (size_t)(end - start), "<orthographic", strlen("<orthographic"));
    optics given = {element_value(start, end, flat ? "<xmag" : "<xfov"),
                    element_value(start, end, flat ? "<ymag" : "<yfov"),
                    element_value(start, end, "<aspect_ratio"), flat};
    if (!gave_rise_to(given, camera)) continue;
    *found = given;
    return;
  }
}

void rgi_convert_assimp_optics(rgi_loader *loader, const struct aiCamera *source,
                               rg_scene_camera *camera) {
  /* Assimp's header calls its angle half the view's, but its readers store all of it. */
  optics view = {source->mHorizontalFOV * 180 / M_PI, 0, source->mAspect,
                 source->mOrthographicWidth > 0};
  if (view.orthographic) view.x = source->mOrthographicWidth;
  if (rgi_has_extension(loader->path, ".dae")) look_up_in_collada(&loader->stream, source, &view);
  double width = view.orthographic ? view.x : half_tangent(view.x);
  double height = view.orthographic ? view.y : half_tangent(view.y);
  camera->aspect = width > 0 && height > 0 ? width / height : view.aspect;
  if (!(height > 0)) height = view.aspect > 0 ? width / view.aspect : width;
  if (view.orthographic)
    camera->half_height = height;
  else
    camera->vertical_fov = angle_of(height);
}
