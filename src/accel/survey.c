#include "accel/survey.h"

#include "base/vector.h"

void rgi_survey_cell(rgi_survey *survey, double half_area, unsigned depth, bool is_leaf,
                     size_t references) {
  rg_statistics *statistics = &survey->statistics;
  statistics->nodes++;
  statistics->leaves += is_leaf;
  statistics->references += references;
  statistics->depth = RGI_MAX(statistics->depth, depth);
  statistics->sah_cost += half_area * (1 + (double)references);
}

void rgi_survey_edge(rgi_survey *survey, const double from[3], const double to[3], unsigned depth) {
  if (!survey->edge || depth > survey->max_depth) return;
  const quad *back = (survey->turn ? survey->turn : &rgi_no_turn)->columns;
  double ends[2][3];
  for (int axis = 0; axis < 3; axis++) {
    vec3 row = {back[axis][0], back[axis][1], back[axis][2]};
    ends[0][axis] = vec_dot(row, vec_of(from)) + survey->shift[axis];
    ends[1][axis] = vec_dot(row, vec_of(to)) + survey->shift[axis];
  }
  survey->edge(survey->user, ends[0], ends[1], depth);
}

void rgi_survey_box(rgi_survey *survey, rgi_box box, unsigned depth, bool is_leaf,
                    size_t references) {
  if (rgi_box_is_empty(box)) return;
  rgi_survey_cell(survey, rgi_half_area(box), depth, is_leaf, references);
  for (int edge = 0; survey->edge && edge < 12; edge++) {
    int along = edge / 4, first = (along + 1) % 3, second = (along + 2) % 3;
    double from[3], to[3];
    from[along] = box.lo[along];
    to[along] = box.hi[along];
    from[first] = to[first] = edge & 1 ? box.hi[first] : box.lo[first];
    from[second] = to[second] = edge & 2 ? box.hi[second] : box.lo[second];
    rgi_survey_edge(survey, from, to, depth);
  }
}
