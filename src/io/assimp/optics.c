/* A camera's field of view. Of Collada's forms, Assimp 5.2 skips a camera without a name, loses a
 * lone <yfov>, miscalculates the aspect from <xfov> and <yfov>, and takes an orthographic size for
 * an angle. So the numbers are looked up in the file, which Assimp has found to be sound XML. */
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

static const char *find_id(const char *text, const char *id, size_t length) {
  for (; (text = strstr(text, "id=")); text++)
    if (rgi_is_blank(text[-1]) && text[3] && strncmp(text + 4, id, length) == 0 &&
        text[4 + length] == text[3])
      return text;
  return NULL;
}

/* Assimp names a camera by the id of its node. */
static const char *find_optics(const char *text, const char *node_id) {
  const char *first = strstr(text, "<optics");
  if (!first || !strstr(first + 1, "<optics")) return first;
  const char *at = find_id(text + 1, node_id, strlen(node_id));
  if (at) at = strstr(at, "<instance_camera");
  if (at) at = strchr(at, '#');
  if (at) at = find_id(text + 1, at + 1, strcspn(at + 1, "\"'"));
  return at ? strstr(at, "<optics") : NULL;
}

static void look_up_in_collada(rgi_stream *stream, const struct aiCamera *camera, optics *found) {
  (void)rgi_stream_fill(stream, SIZE_MAX);
  const char *start = find_optics(stream->at, camera->mName.data);
  const char *end = start ? strstr(start, "</technique_common") : NULL;
  if (!end) return;
  bool flat = memmem(start, (size_t)(end - start), "<orthographic", strlen("<orthographic"));
  *found = (optics){element_value(start, end, flat ? "<xmag" : "<xfov"),
                    element_value(start, end, flat ? "<ymag" : "<yfov"),
                    element_value(start, end, "<aspect_ratio"), flat};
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
