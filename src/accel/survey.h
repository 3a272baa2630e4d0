/* A structure describes itself by naming each of its cells. Statistics and outlines follow. */
#pragma once

#include "accel/accel.h"

struct rgi_survey {
  rg_statistics statistics; /* with sah_cost not yet divided by the area of the bounds */
  unsigned max_depth;       /* cells below need not be named */
  void (*edge)(void *user, const double from[3], const double to[3], unsigned depth); /* or null */
  void *user;
  double shift[3]; /* added to outlines. It starts as the origin; a structure may add its centre */
  const rgi_turn *turn; /* of the cells, or null */
};

/* `references` is 0 for an inner node. */
void rgi_survey_cell(rgi_survey *survey, double half_area, unsigned depth, bool is_leaf,
                     size_t references);
void rgi_survey_edge(rgi_survey *survey, const double from[3], const double to[3], unsigned depth);
/* Both, for a cell that is a box. */
void rgi_survey_box(rgi_survey *survey, rgi_box box, unsigned depth, bool is_leaf,
                    size_t references);
