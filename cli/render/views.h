/* render --view: pictures of the geometry, and of the work of tracing it. */
#pragma once

#include "render/picture.h"

typedef enum { VIEW_LIGHT, VIEW_COST, VIEW_NORMAL, VIEW_DEPTH, VIEW_ALBEDO } view_kind;
#define VIEW_NAMES "light|cost|normal|depth|albedo"

/* A PNG gets colours, and EXR and PFM the numbers. It prints the summary, with the colours' scale.
 */
rg_status write_view(rg_renderer *renderer, view_kind view, rg_film_info size,
                     const picture_settings *picture);
