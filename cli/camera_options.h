/* The flags that place a camera. */
#pragma once

#include "options.h"

#include <raygrove_render.h>

typedef struct {
  optional_vector eye, look_at, up;
  double vertical_fov;
} camera_settings;

extern const option_entry camera_options[];

/* Changes the scene's first camera, if it has one. The request points into both arguments. */
rg_camera_request camera_request(const camera_settings *settings, const rg_scene *scene);
