/* Scenes that show the known trade-offs between structures. Each brings its own camera. */
#pragma once

#include <raygrove_scene.h>

/* Objects of one size, evenly spread: a grid does well. */
rg_status add_even_scene(rg_scene *scene);
/* A small, detailed teapot in a huge, empty stadium: a grid does badly. */
rg_status add_stadium_scene(rg_scene *scene);
/* Long beams and slabs that follow no axis: a BSP tree's oblique planes pay. */
rg_status add_building_scene(rg_scene *scene);
