#include "camera_options.h"

#define AT(field) offsetof(camera_settings, field)

const option_entry camera_options[] = {
    {"eye", "X,Y,Z", parse_vector, AT(eye),
     .help = "Where the camera is (default: the scene's camera, or one that frames the scene)"},
    {"look-at", "X,Y,Z", parse_vector, AT(look_at),
     .help = "The point in the middle of the picture"},
    {"up", "X,Y,Z", parse_vector, AT(up), .help = "Which way is up (default: 0,1,0)"},
    {"fov", "DEGREES", parse_double, AT(vertical_fov), "Vertical field of view", .min = 0.001,
     .max = 179.999},
    {0}};

static const double *if_given(const optional_vector *vector) {
  return vector->given ? vector->xyz : NULL;
}

rg_camera_request camera_request(const camera_settings *settings, const rg_scene *scene) {
  return (rg_camera_request){.eye = if_given(&settings->eye),
                             .look_at = if_given(&settings->look_at),
                             .up = if_given(&settings->up),
                             .vertical_fov = settings->vertical_fov,
                             .start = scene->camera_count ? scene->cameras : NULL};
}
