#pragma once

#include "structure.h"

#include <raygrove_scene.h>

/* Adds each of a tuple of paths, as bytes, and Structures to `scene`, and issues the warnings.
 * Returns false with an exception set. The caller frees the scene either way. */
bool fill_scene(rg_scene *scene, PyObject *sources, bool geometry_only);
