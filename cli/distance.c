/* raygrove distance: from a table or grid of points to their distances from the surface. */
#include "commands.h"
#include "scene_input.h"
#include "table_command.h"
#include "terminal.h"

#include "base/vector.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

typedef struct {
  rg_box_f64 box;
  bool given;
} optional_box;

typedef struct {
  const char *points;
  unsigned grid[3]; /* zeros: none */
  optional_box bounds;
  bool is_unsigned, closest;
  float radius;
  table_settings table;
  structure_settings structure;
} distance_settings;

typedef struct {
  const distance_settings *settings;
  const rg_accel *accel;
  atomic_size_t invalid_points;
} measurer;

typedef struct {
  double point[3];
  rg_nearest nearest;
} point_record;

#define POINT(name, type, member)                                                                  \
  { name, RGI_FIELD_##type, offsetof(point_record, member) }
enum { POINT_FIELDS = 3, CLOSEST_FIELDS = 7 };
static const rgi_table_field point_fields[] = {POINT("x", DOUBLE, point[0]),
                                               POINT("y", DOUBLE, point[1]),
                                               POINT("z", DOUBLE, point[2]),
                                               POINT("distance", FLOAT, nearest.distance),
                                               POINT("closest_x", DOUBLE, nearest.position[0]),
                                               POINT("closest_y", DOUBLE, nearest.position[1]),
                                               POINT("closest_z", DOUBLE, nearest.position[2]),
                                               POINT("primitive", INT32, nearest.primitive),
                                               POINT("instance", INT32, nearest.instance),
                                               POINT("u", FLOAT, nearest.u),
                                               POINT("v", FLOAT, nearest.v)};

typedef struct {
  point_record records[RGI_TABLE_BATCH_ROWS];
  rg_nearest nearest[RGI_TABLE_BATCH_ROWS];
  float distances[RGI_TABLE_BATCH_ROWS];
  bool inside[RGI_TABLE_BATCH_ROWS];
} batch_scratch;

static rg_status find_nearest(const measurer *measure, const rgi_table_batch *batch) {
  const distance_settings *settings = measure->settings;
  batch_scratch *scratch = batch->scratch;
  if (!settings->is_unsigned && !settings->closest && isinf(settings->radius)) {
    TRY(rg_signed_distance_f64(measure->accel, batch->rows, scratch->distances, batch->count,
                               &ONE_THREAD));
    for (size_t i = 0; i < batch->count; i++)
      scratch->nearest[i] = (rg_nearest){.distance = scratch->distances[i]};
    return RG_OK;
  }
  TRY(rg_closest_point_f64(measure->accel, batch->rows, settings->radius, scratch->nearest,
                           batch->count, &ONE_THREAD));
  if (settings->is_unsigned) return RG_OK;
  TRY(rg_contains_f64(measure->accel, batch->rows, scratch->inside, batch->count, &ONE_THREAD));
  for (size_t i = 0; i < batch->count; i++)
    if (scratch->inside[i]) scratch->nearest[i].distance *= -1;
  return RG_OK;
}

/* Such points are simply far from everything, so a mistake in the table would pass unseen. */
static size_t count_invalid(const double *xyz, size_t count) {
  size_t invalid = 0;
  for (const double *point = xyz; point < xyz + 3 * count; point += 3)
    invalid +=
        !vec_is_finite(vec_of(point)) || vec_largest(vec_abs(vec_of(point))) > RG_MAX_COORDINATE;
  return invalid;
}

static rg_status answer(void *user, const rgi_table_batch *batch) {
  batch_scratch *scratch = batch->scratch;
  measurer *measure = user;
  measure->invalid_points += count_invalid(batch->rows, batch->count);
  TRY(find_nearest(measure, batch));
  for (size_t i = 0; i < batch->count; i++) {
    memcpy(scratch->records[i].point, batch->rows + 3 * i, sizeof scratch->records[i].point);
    scratch->records[i].nearest = scratch->nearest[i];
  }
  return rgi_table_emit(batch->sink, scratch->records, sizeof *scratch->records, batch->count);
}

/* The scene's bounds with a margin, so that the surface lies inside the grid. */
static rg_status default_bounds(const rg_accel *accel, rg_box_f64 *bounds) {
  rg_info info;
  TRY(rg_get_info(accel, &info));
  *bounds = info.bounds;
  if (bounds->lo[0] > bounds->hi[0])
    return rg_fail(RG_ERROR_ARGUMENT, "the scene is empty, so --grid needs --bounds");
  double margin = 0;
  for (int axis = 0; axis < 3; axis++)
    margin = fmax(margin, 0.05 * (bounds->hi[axis] - bounds->lo[axis]));
  for (int axis = 0; axis < 3; axis++) {
    bounds->lo[axis] -= margin;
    bounds->hi[axis] += margin;
  }
  fprintf(stderr, "grid: --bounds %.15g,%.15g,%.15g,%.15g,%.15g,%.15g\n", bounds->lo[0],
          bounds->lo[1], bounds->lo[2], bounds->hi[0], bounds->hi[1], bounds->hi[2]);
  return RG_OK;
}

/* A .grove file may hold a structure without point queries. Its geometry still serves. */
static rg_status load_for_points(operands scene, structure_settings structure, rg_accel **accel) {
  TRY(load_structure(scene, &structure, accel));
  rg_nearest nearest;
  rg_status status = rg_closest_point_f64(*accel, (double[3]){0}, 0, &nearest, 1, NULL);
  if (status != RG_ERROR_UNSUPPORTED || structure.method_given) return status;
  rg_free(*accel);
  structure.method_given = true;
  return load_structure(scene, &structure, accel);
}

static rg_status measure_points(const distance_settings *settings, operands scene,
                                table_files *files) {
  bool grid = settings->grid[0];
  const char *input = grid ? NULL : settings->points ? settings->points : "-";
  TRY(open_tables(&settings->table, input, &rgi_point_table, NULL, files));
  TRY(load_for_points(scene, settings->structure, &files->accel));
  rg_box_f64 bounds = settings->bounds.box;
  if (grid && !settings->bounds.given) TRY(default_bounds(files->accel, &bounds));
  if (grid) TRY(rgi_table_open_grid(&bounds, settings->grid, &files->reader));

  /* An array's shape tells where its points are, but rows of text need their coordinates. */
  size_t first_field = grid && !files->npy ? 0 : POINT_FIELDS;
  measurer measure = {.settings = settings, .accel = files->accel};
  rgi_table_job job = {.answer = answer,
                       .user = &measure,
                       .scratch_bytes = sizeof(batch_scratch),
                       .threads = settings->structure.build.threads,
                       .fields = point_fields + first_field,
                       .field_count = POINT_FIELDS + 1 + (settings->closest ? CLOSEST_FIELDS : 0) -
                                      first_field,
                       .record_per_row = true};
  TRY(answer_table(files, job, "points"));
  if (measure.invalid_points)
    warn_user("points that get inf because of a NaN or a number out of range: %s",
              format_count(measure.invalid_points).text);
  return RG_OK;
}

static rg_status run(void *context, operands scene) {
  const distance_settings *settings = context;
  bool grid = settings->grid[0];
  if (grid && settings->points)
    return rg_fail(RG_ERROR_ARGUMENT, "give --points or --grid, not both");
  if (!grid && settings->bounds.given) return rg_fail(RG_ERROR_ARGUMENT, "--bounds needs --grid");
  if (!grid && !settings->points && isatty(STDIN_FILENO))
    return rg_fail(RG_ERROR_ARGUMENT,
                   "distance needs --points FILE, --grid N, or points on standard input");
  table_files files;
  rg_status status = measure_points(settings, scene, &files);
  close_tables(&files);
  return status;
}

static rg_status parse_grid(const option_entry *option, const char *text, void *field) {
  enum { MAX_SIDE = 65536 };
  double sides[3];
  size_t count = text[strspn(text, "0123456789x,")] ? 0 : split_numbers(text, "x,", sides, 3);
  for (size_t axis = 0; axis < 3; axis++) {
    double side = count == 3 ? sides[axis] : count == 1 ? sides[0] : 0;
    if (side < 1 || side > MAX_SIDE)
      return option_error(option, text, "N or NXxNYxNZ, each from 1 to 65536");
    ((unsigned *)field)[axis] = (unsigned)side;
  }
  return RG_OK;
}

static rg_status parse_box(const option_entry *option, const char *text, void *field) {
  optional_box *bounds = field;
  double corners[6];
  bounds->given = split_numbers(text, ",", corners, 6) == 6;
  for (int axis = 0; bounds->given && axis < 3; axis++) {
    bounds->box.lo[axis] = corners[axis];
    bounds->box.hi[axis] = corners[3 + axis];
    bounds->given = corners[axis] <= corners[3 + axis];
  }
  return bounds->given
             ? RG_OK
             : option_error(option, text,
                            "the low corner and then the high one, such as -1,0,-1,1,2,1");
}

#define AT(field) offsetof(distance_settings, field)

static const option_entry options[] = {
    {"points", "FILE", parse_text, AT(points), .help = "CSV or .npy (default: -, standard input)",
     .file = FILE_READ},
    {"grid", "N|NXxNYxNZ", parse_grid, AT(grid),
     .help = "Use a regular grid with this many points along each axis"},
    {"bounds", "X0,Y0,Z0,X1,Y1,Z1", parse_box, AT(bounds),
     .help = "The grid's outer points (default: the scene's bounds plus 5% of its longest side)"},
    {"unsigned", NULL, parse_flag, AT(is_unsigned),
     .help = "Skip the inside test: no distance is negative"},
    {"closest", NULL, parse_flag, AT(closest),
     .help = "Add the closest point, its primitive and instance, and its u,v"},
    {"radius", "R", parse_float, AT(radius),
     "Search no further; points beyond get inf, or -inf inside", 0, .max = INFINITY},
    {0}};

const command_entry distance_command = {
    .name = "distance",
    .summary = "Measure how far points are from the surface",
    .usage = "SCENE... [--points POINTS.csv|npy | --grid N] [-o OUT.csv|npy] [OPTIONS]",
    .description = "Gives the signed distance, negative inside, of each point of a table with the "
                   "columns x,y,z, or of a regular grid. In a .npy file the grid is indexed "
                   "[x,y,z]." SCENE_HELP,
    .examples = "raygrove distance model.stl --grid 128 -o volume.npy\n"
                "raygrove distance design.obj --points scan.csv --closest -o deviation.csv\n",
    .groups = (const option_group[]){{"Options", options, 0},
                                     {NULL, table_options, AT(table)},
                                     STRUCTURE_GROUPS(AT(structure)),
                                     {0}},
    .operand = "a SCENE",
    .settings_size = sizeof(distance_settings),
    .defaults = &(const distance_settings){.radius = INFINITY},
    .run = run};
