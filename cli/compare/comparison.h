/* raygrove compare: the rays that every structure gets, and what is measured with them. */
#pragma once

#include "options.h"
#include "terminal.h"

#include <raygrove_render.h>

typedef enum { CAMERA_RAYS, BOUNCE_RAYS, RAY_KINDS } ray_kind;

typedef struct {
  rg_ray *rays;
  rg_hit *expected; /* what the wide BVH finds */
  size_t count;
} ray_set;

typedef struct {
  const rg_scene *scene;
  size_t triangles;
  unsigned width, height; /* of the picture that the camera rays form */
  ray_set sets[RAY_KINDS];
} workload;

/* Moves a scene that is far from the origin, and its camera, to where floats can address it. */
void move_to_origin(rg_scene *scene, rg_scene_camera *camera);
/* A ray for each pixel, and a diffuse bounce from each hit. Set scene, width and height first, and
 * call free_workload whatever the result. */
rg_status make_rays(workload *work, const rg_scene_camera *camera, unsigned threads);
void free_workload(workload *work);

typedef enum {
  BUILD_SECONDS,
  MEMORY_BYTES,
  NODES,
  DEPTH,
  REFERENCES_A_TRIANGLE,
  SAH_COST,
  STEPS_A_RAY,
  TESTS_A_RAY,
  CAMERA_MRAYS,
  BOUNCE_MRAYS,
  FIGURE_COUNT
} figure;

typedef struct {
  uint32_t *costs; /* steps plus tests of each pixel */
  unsigned width, height;
} heat_map;

/* One structure, with one choice of options. */
typedef struct {
  rg_build_options options;
  const char *swept; /* the name of the option that a sweep has set, or null */
  double swept_value;

  char failure[256];            /* why it could not be built; empty if it was */
  double figures[FIGURE_COUNT]; /* NaN where there is nothing to measure */
  size_t rays_timed[RAY_KINDS];
  size_t disagreements;
  heat_map heat;
} contender;

/* Spends about `seconds` on each timing. The caller frees entry->heat.costs. */
rg_status measure(const workload *work, double seconds, bool with_heat_map, contender *entry);

typedef struct {
  operands files;
  workload work;
  unsigned threads;
  contender *contenders;
  size_t count;
} comparison;

/* ---- Results */

extern const struct figure_column {
  const char *key, *heading, *meaning;
} figure_columns[FIGURE_COUNT];

short_text format_figure(const contender *entry, figure which);
short_text contender_name(const contender *entry);
/* "yes", or how many hits differ. */
short_text format_agreement(const contender *entry);
bool timed_on_fewer_rays(const workload *work, const contender *entry);

/* Brute force would dwarf the others in a chart, so it counts only where it stands alone. */
static inline bool sets_the_scale(const comparison *results, const contender *entry) {
  return !entry->failure[0] && (entry->options.method != RG_BRUTE || results->count == 1);
}

/* These print a phrase that holds no text of the user's, and no markup. */
void print_setup(FILE *file, const comparison *results);
void print_fewer_rays_note(FILE *file, const contender *entry);

void print_table(const comparison *results);
void print_json(const comparison *results);
rg_status write_report(FILE *file, const comparison *results);
rg_status write_heat_maps(FILE *file, const comparison *results);
