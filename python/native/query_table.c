/* Each query: the structs that it reads and writes, and its call. */
#include "query_table.h"

#include <string.h>

#define FIELD(name, type, width, structure, member)                                                \
  { name, type, width, offsetof(structure, member) }
#define RECORD(structure, ...)                                                                     \
  {                                                                                                \
    sizeof(structure), { __VA_ARGS__ }                                                             \
  }
#define PLAIN(c_type, name, type, width) RECORD(c_type[width], {name, type, width, 0})
#define RAYS(ray, type)                                                                            \
  RECORD(ray, FIELD("origins", type, 3, ray, origin),                                              \
         FIELD("directions", type, 3, ray, direction), FIELD("tmin", type, 1, ray, tmin),          \
         FIELD("tmax", type, 1, ray, tmax))
/* As int32, RG_MISS reads -1. */
#define INDICES(structure)                                                                         \
  FIELD("primitive", NPY_INT32, 1, structure, primitive),                                          \
      FIELD("instance", NPY_INT32, 1, structure, instance)

static const record rays = RAYS(rg_ray_f64, NPY_DOUBLE);
static const record float_rays = RAYS(rg_ray, NPY_FLOAT);
static const record points = PLAIN(double, "points", NPY_DOUBLE, 3);
static const record float_points = PLAIN(float, "points", NPY_FLOAT, 3);
static const record directions = PLAIN(double, "directions", NPY_DOUBLE, 3);
static const record masks = PLAIN(uint32_t, "mask", NPY_UINT32, 1);
static const record flags = PLAIN(bool, "flag", NPY_BOOL, 1);
static const record counts = PLAIN(uint32_t, "count", NPY_INT32, 1);
static const record distances = PLAIN(float, "distance", NPY_FLOAT, 1);
static const record boxes = RECORD(rg_box_f64, FIELD("lower", NPY_DOUBLE, 3, rg_box_f64, lo),
                                   FIELD("upper", NPY_DOUBLE, 3, rg_box_f64, hi));
static const record spheres = RECORD(rg_sphere, FIELD("centers", NPY_DOUBLE, 3, rg_sphere, center),
                                     FIELD("radii", NPY_DOUBLE, 1, rg_sphere, radius));
static const record hits = RECORD(rg_hit, FIELD("t", NPY_FLOAT, 1, rg_hit, t), INDICES(rg_hit),
                                  FIELD("uv", NPY_FLOAT, 2, rg_hit, u));
static const record nearest =
    RECORD(rg_nearest, FIELD("position", NPY_DOUBLE, 3, rg_nearest, position),
           FIELD("distance", NPY_FLOAT, 1, rg_nearest, distance), INDICES(rg_nearest),
           FIELD("uv", NPY_FLOAT, 2, rg_nearest, u));
static const record surfaces =
    RECORD(rg_surface, FIELD("position", NPY_DOUBLE, 3, rg_surface, position),
           FIELD("normal", NPY_FLOAT, 3, rg_surface, normal),
           FIELD("clearance", NPY_FLOAT, 1, rg_surface, clearance));
static const record primitive_ids = RECORD(rg_primitive_id, INDICES(rg_primitive_id));
static const record costs = RECORD(rg_cost, FIELD("steps", NPY_INT32, 1, rg_cost, steps),
                                   FIELD("tests", NPY_INT32, 1, rg_cost, tests));

/* Calls the form of `function` that takes the chunk's items. */
#define CALL(function, part, ...)                                                                  \
  ((part)->floats ? function((part)->accel, (part)->items, __VA_ARGS__)                            \
                  : function##_f64((part)->accel, (part)->items, __VA_ARGS__))

static rg_query_options with_masks(const chunk *part) {
  rg_query_options options = part->options;
  options.ray_masks = part->extras;
  return options;
}

static rg_status intersect(const chunk *part) {
  rg_query_options options = with_masks(part);
  return CALL(rg_intersect, part, part->answers, part->count, &options);
}

static rg_status occluded(const chunk *part) {
  rg_query_options options = with_masks(part);
  return CALL(rg_occluded, part, part->answers, part->count, &options);
}

static rg_status count(const chunk *part) {
  rg_query_options options = with_masks(part);
  return CALL(rg_count, part, part->answers, part->count, &options);
}

static rg_status intersect_all(const chunk *part) {
  rg_query_options options = with_masks(part);
  return CALL(rg_intersect_all, part, part->answers, part->capacity, part->lengths, part->count,
              &options);
}

static rg_status trace_cost(const chunk *part) {
  return rg_trace_cost(part->accel, part->items, part->answers, part->count, &part->options);
}

static rg_status hit_surfaces(const chunk *part) {
  rg_status status =
      CALL(rg_hit_surfaces, part, part->extras, part->answers, part->count, &part->options);
  /* The library's message would count from the start of the chunk. */
  if (status != RG_ERROR_ARGUMENT) return status;
  return rg_fail(status, "hits names a primitive that this scene does not hold");
}

static rg_status spawn(const chunk *part) {
  const rg_surface *from = part->items;
  const double(*towards)[3] = part->extras;
  double(*origins)[3] = part->answers;
  for (size_t i = 0; i < part->count; i++) {
    rg_ray_f64 ray = rg_spawn_ray_f64(from + i, towards[i]);
    memcpy(origins[i], ray.origin, sizeof ray.origin);
  }
  return RG_OK;
}

static rg_status closest_point(const chunk *part) {
  return CALL(rg_closest_point, part, part->radius, part->answers, part->count, &part->options);
}

static rg_status contains(const chunk *part) {
  return CALL(rg_contains, part, part->answers, part->count, &part->options);
}

static rg_status signed_distance(const chunk *part) {
  return CALL(rg_signed_distance, part, part->answers, part->count, &part->options);
}

static rg_status overlap_boxes(const chunk *part) {
  return rg_overlap_boxes(part->accel, part->items, part->answers, part->capacity, part->lengths,
                          part->count, &part->options);
}

static rg_status overlap_spheres(const chunk *part) {
  return rg_overlap_spheres(part->accel, part->items, part->answers, part->capacity, part->lengths,
                            part->count, &part->options);
}

const query *find_query(const char *name) {
  static const query queries[] = {
      {"intersect", intersect, &rays, &float_rays, &masks, &hits, TAKES_MASKS},
      {"occluded", occluded, &rays, &float_rays, &masks, &flags, TAKES_MASKS},
      {"count", count, &rays, &float_rays, &masks, &counts, TAKES_MASKS},
      {"intersect_all", intersect_all, &rays, &float_rays, &masks, &hits,
       TAKES_MASKS | GIVES_LISTS},
      {"trace_cost", trace_cost, &float_rays, NULL, NULL, &costs, 0},
      {"surfaces", hit_surfaces, &rays, &float_rays, &hits, &surfaces, 0},
      {"spawn", spawn, &surfaces, NULL, &directions, &points, NEEDS_NO_SCENE},
      {"closest_point", closest_point, &points, &float_points, NULL, &nearest, 0},
      {"contains", contains, &points, &float_points, NULL, &flags, 0},
      {"signed_distance", signed_distance, &points, &float_points, NULL, &distances, 0},
      {"overlap_boxes", overlap_boxes, &boxes, NULL, NULL, &primitive_ids, GIVES_LISTS},
      {"overlap_spheres", overlap_spheres, &spheres, NULL, NULL, &primitive_ids, GIVES_LISTS},
  };
  for (size_t i = 0; i < sizeof queries / sizeof *queries; i++)
    if (strcmp(queries[i].name, name) == 0) return queries + i;
  return NULL;
}
