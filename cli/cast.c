/* raygrove cast: a table of rays in, a table of hits out. */
#include "commands.h"
#include "scene_input.h"
#include "table_command.h"
#include "terminal.h"

#include "base/vector.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

typedef enum { MODE_CLOSEST, MODE_OCCLUDED, MODE_COUNT, MODE_ALL } cast_mode;

typedef struct {
  const char *rays;
  cast_mode mode;
  bool surface, cull_back_faces;
  rg_ray_f64 default_ray;
  table_settings table;
  structure_settings structure;
} cast_settings;

typedef struct {
  const cast_settings *settings;
  const rg_accel *accel;
  rg_query_options options;
  atomic_size_t invalid_rays;
} caster;

typedef struct {
  uint64_t ray;
  rg_hit hit;
  rg_surface surface;
} hit_record;

#define HIT(name, type, member)                                                                    \
  { name, RGI_FIELD_##type, offsetof(hit_record, member) }
enum { RAY_FIELDS = 1, HIT_FIELDS = 5, SURFACE_FIELDS = 6 };
static const rgi_table_field hit_fields[] = {HIT("ray", INT64, ray),
                                             HIT("t", FLOAT, hit.t),
                                             HIT("primitive", INT32, hit.primitive),
                                             HIT("instance", INT32, hit.instance),
                                             HIT("u", FLOAT, hit.u),
                                             HIT("v", FLOAT, hit.v),
                                             HIT("x", DOUBLE, surface.position[0]),
                                             HIT("y", DOUBLE, surface.position[1]),
                                             HIT("z", DOUBLE, surface.position[2]),
                                             HIT("nx", FLOAT, surface.normal[0]),
                                             HIT("ny", FLOAT, surface.normal[1]),
                                             HIT("nz", FLOAT, surface.normal[2])};

/* Hits on their way out, few enough to stay in the cache. */
enum { QUEUE_LENGTH = 256 };
typedef struct {
  const caster *cast;
  const rgi_table_batch *batch;
  size_t count;
  size_t rows[QUEUE_LENGTH]; /* in the batch */
  rg_hit hits[QUEUE_LENGTH];
} hit_queue;

static const rg_ray_f64 *rays_of(const rgi_table_batch *batch) {
  return (const rg_ray_f64 *)batch->rows;
}

static rg_status add_surfaces(const hit_queue *queue, hit_record *records) {
  rg_ray_f64 rays[QUEUE_LENGTH];
  rg_surface surfaces[QUEUE_LENGTH];
  for (size_t i = 0; i < queue->count; i++) rays[i] = rays_of(queue->batch)[queue->rows[i]];
  TRY(rg_hit_surfaces_f64(queue->cast->accel, rays, queue->hits, surfaces, queue->count,
                          &queue->cast->options));
  const rg_surface nowhere = {.position = {NAN, NAN, NAN}, .normal = {NAN, NAN, NAN}};
  for (size_t i = 0; i < queue->count; i++)
    records[i].surface = queue->hits[i].primitive == RG_MISS ? nowhere : surfaces[i];
  return RG_OK;
}

static rg_status flush_hits(hit_queue *queue) {
  hit_record records[QUEUE_LENGTH];
  size_t count = queue->count;
  if (!count) return RG_OK;
  for (size_t i = 0; i < count; i++) {
    records[i].ray = queue->batch->first_row + queue->rows[i];
    records[i].hit = queue->hits[i];
  }
  if (queue->cast->settings->surface) TRY(add_surfaces(queue, records));
  queue->count = 0;
  return rgi_table_emit(queue->batch->sink, records, sizeof *records, count);
}

static rg_status queue_hit(hit_queue *queue, size_t row, rg_hit hit) {
  queue->rows[queue->count] = row;
  queue->hits[queue->count++] = hit;
  return queue->count == QUEUE_LENGTH ? flush_hits(queue) : RG_OK;
}

static rg_status answer_closest(const caster *cast, const rgi_table_batch *batch) {
  rg_hit *hits = batch->scratch;
  TRY(rg_intersect_f64(cast->accel, rays_of(batch), hits, batch->count, &cast->options));
  hit_queue queue = {.cast = cast, .batch = batch};
  for (size_t row = 0; row < batch->count; row++) TRY(queue_hit(&queue, row, hits[row]));
  return flush_hits(&queue);
}

static rg_status answer_occluded(const caster *cast, const rgi_table_batch *batch) {
  TRY(rg_occluded_f64(cast->accel, rays_of(batch), batch->scratch, batch->count, &cast->options));
  return rgi_table_emit(batch->sink, batch->scratch, sizeof(bool), batch->count);
}

static rg_status answer_count(const caster *cast, const rgi_table_batch *batch) {
  TRY(rg_count_f64(cast->accel, rays_of(batch), batch->scratch, batch->count, &cast->options));
  return rgi_table_emit(batch->sink, batch->scratch, sizeof(uint32_t), batch->count);
}

/* Room for the hits of a few rays. It grows until no ray's list is cut short. */
enum { LIST_HITS = 1 << 14, FIRST_HITS_A_RAY = 16 };
typedef struct {
  rg_hit *hits;
  uint32_t hits_a_ray;
} hit_lists;

/* Queues the hits of some rays from *row on and advances it, or else makes more room. */
static rg_status queue_all_hits(hit_queue *queue, hit_lists *lists, size_t *row) {
  const rgi_table_batch *batch = queue->batch;
  uint32_t *counts = batch->scratch, room = lists->hits_a_ray, most = 0;
  size_t count = RGI_MIN(batch->count - *row, RGI_MAX(LIST_HITS / room, 1));
  if (!lists->hits) lists->hits = malloc(RGI_MAX(LIST_HITS, room) * sizeof *lists->hits);
  if (!lists->hits) return out_of_memory();
  TRY(rg_intersect_all_f64(queue->cast->accel, rays_of(batch) + *row, lists->hits, room, counts,
                           count, &queue->cast->options));
  for (size_t i = 0; i < count; i++) most = RGI_MAX(most, counts[i]);
  if (most > room) {
    free(lists->hits);
    *lists = (hit_lists){.hits_a_ray = RGI_MAX(most, room + room / 2)};
    return RG_OK;
  }
  for (size_t i = 0; i < count; i++, ++*row)
    for (uint32_t k = 0; k < counts[i]; k++) TRY(queue_hit(queue, *row, lists->hits[i * room + k]));
  return RG_OK;
}

static rg_status answer_all(const caster *cast, const rgi_table_batch *batch) {
  hit_queue queue = {.cast = cast, .batch = batch};
  hit_lists lists = {.hits_a_ray = FIRST_HITS_A_RAY};
  rg_status status = RG_OK;
  for (size_t row = 0; row < batch->count && !status;)
    status = queue_all_hits(&queue, &lists, &row);
  free(lists.hits);
  return status ? status : flush_hits(&queue);
}

/* Such rays simply miss, so a mistake in the table would otherwise pass unseen. */
static size_t count_invalid(const rg_ray_f64 *rays, size_t count) {
  size_t invalid = 0;
  for (const rg_ray_f64 *ray = rays; ray < rays + count; ray++) {
    vec3 direction = vec_of(ray->direction), origin = vec_of(ray->origin);
    float length = (float)vec_largest(vec_abs(direction));
    invalid +=
        !(vec_is_finite(direction) && vec_is_finite(origin) && length > 0 && isfinite(length) &&
          vec_largest(vec_abs(origin)) <= RG_MAX_COORDINATE && ray->tmin <= ray->tmax);
  }
  return invalid;
}

static rg_status answer(void *user, const rgi_table_batch *batch) {
  static rg_status (*const answers[])(const caster *,
                                      const rgi_table_batch *) = {[MODE_CLOSEST] = answer_closest,
                                                                  [MODE_OCCLUDED] = answer_occluded,
                                                                  [MODE_COUNT] = answer_count,
                                                                  [MODE_ALL] = answer_all};
  caster *cast = user;
  cast->invalid_rays += count_invalid(rays_of(batch), batch->count);
  return answers[cast->settings->mode](cast, batch);
}

static rgi_table_job job_for(const cast_settings *settings) {
  static const rgi_table_field occluded = {"occluded", RGI_FIELD_BOOL, 0},
                               count = {"count", RGI_FIELD_INT32, 0};
  size_t fields = HIT_FIELDS + (settings->surface ? SURFACE_FIELDS : 0);
  const rgi_table_job jobs[] = {
      [MODE_CLOSEST] = {.fields = hit_fields + RAY_FIELDS, .field_count = fields},
      [MODE_OCCLUDED] = {.fields = &occluded, .field_count = 1},
      [MODE_COUNT] = {.fields = &count, .field_count = 1},
      [MODE_ALL] = {.fields = hit_fields, .field_count = RAY_FIELDS + fields}};
  rgi_table_job job = jobs[settings->mode];
  job.answer = answer;
  job.record_per_row = settings->mode != MODE_ALL;
  job.scratch_bytes = RGI_TABLE_BATCH_ROWS * sizeof(rg_hit);
  job.threads = settings->structure.build.threads;
  return job;
}

static rg_status cast_rays(const cast_settings *settings, operands scene, table_files *files) {
  TRY(open_tables(&settings->table, settings->rays ? settings->rays : "-", &rgi_ray_table,
                  (const double *)&settings->default_ray, files));
  TRY(load_structure(scene, &settings->structure, &files->accel));
  caster cast = {.settings = settings, .accel = files->accel, .options = ONE_THREAD};
  cast.options.cull_back_faces = settings->cull_back_faces;
  rgi_table_job job = job_for(settings);
  job.user = &cast;
  TRY(answer_table(files, job, "rays"));
  if (cast.invalid_rays)
    warn_user("rays that miss because of a NaN, a number out of range, a zero direction or tmin > "
              "tmax: %s",
              format_count(cast.invalid_rays).text);
  return RG_OK;
}

static rg_status run(void *context, operands scene) {
  const cast_settings *settings = context;
  if (!settings->rays && isatty(STDIN_FILENO))
    return rg_fail(RG_ERROR_ARGUMENT, "cast needs --rays FILE, or rays on standard input");
  if (settings->surface && (settings->mode == MODE_OCCLUDED || settings->mode == MODE_COUNT))
    return rg_fail(RG_ERROR_ARGUMENT, "--surface needs --mode closest or all");
  if (settings->default_ray.tmin > settings->default_ray.tmax)
    return rg_fail(RG_ERROR_ARGUMENT, "--tmin is above --tmax");
  table_files files;
  rg_status status = cast_rays(settings, scene, &files);
  close_tables(&files);
  return status;
}

#define AT(field) offsetof(cast_settings, field)

static const option_entry options[] = {
    {"rays", "FILE", parse_text, AT(rays), .help = "CSV or .npy (default: -, standard input)",
     .file = FILE_READ},
    {"mode", "closest|occluded|count|all", parse_choice, AT(mode),
     .help = "closest (the default): t,primitive,instance,u,v, with t = inf on a miss\n"
             "occluded: 1 if the ray hits anything, else 0\n"
             "count: how often it crosses the surface\n"
             "all: a row for each crossing, nearest first, after the number of its ray"},
    {"surface", NULL, parse_flag, AT(surface),
     .help = "Add each hit's position x,y,z and normal nx,ny,nz"},
    {"tmin", "T", parse_double, AT(default_ray.tmin),
     "Where rays without their own start (default: 0)", -INFINITY, .max = INFINITY},
    {"tmax", "T", parse_double, AT(default_ray.tmax),
     "Where rays without their own end (default: inf)", -INFINITY, .max = INFINITY},
    {"cull-back-faces", NULL, parse_flag, AT(cull_back_faces),
     .help = "Ignore triangles seen from behind"},
    {0}};

const command_entry cast_command = {
    .name = "cast",
    .summary = "Find what each ray of a table hits",
    .usage = "SCENE... [--rays RAYS.csv|npy] [-o HITS.csv|npy] [OPTIONS]",
    .description =
        "Casts a table of rays with the columns ox,oy,oz,dx,dy,dz and perhaps tmin,tmax. "
        "A hit lies at origin + t * direction. The table may be of any length." SCENE_HELP,
    .examples = "raygrove cast model.ply --rays rays.csv -o hits.csv\n"
                "raygrove cast city.grove --rays sun.npy --mode occluded -o shade.npy\n"
                "echo 0,0,5,0,0,-1 | raygrove cast model.obj --mode all --surface\n",
    .groups = (const option_group[]){{"Options", options, 0},
                                     {NULL, table_options, AT(table)},
                                     STRUCTURE_GROUPS(AT(structure)),
                                     {0}},
    .operand = "a SCENE",
    .settings_size = sizeof(cast_settings),
    .defaults = &(const cast_settings){.default_ray.tmax = INFINITY},
    .run = run};
