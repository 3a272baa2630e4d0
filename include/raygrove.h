/* raygrove: batched, watertight ray and point queries.
 *
 * For every structure, thread count, batch size and instruction set a query gives the same bits.
 * Option structs may gain fields: zero them, or pass null for the defaults.
 * Any number of threads may query one structure. Calls that change it (rg_refit,
 * rg_update_instances, rg_free) must not overlap with other calls on it.
 * The library never prints or exits, keeps no threads between calls, and works after fork. */
#ifndef RAYGROVE_H
#define RAYGROVE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RG_API __attribute__((visibility("default")))

#define RG_VERSION "0.1.0"

/* The primitive and instance of a miss. */
#define RG_MISS UINT32_MAX
/* The most triangles, spheres, custom primitives or instances in one structure. */
#define RG_MAX_PRIMITIVES ((size_t)1 << 28)
/* A primitive with a larger coordinate is skipped; a ray that starts further out misses. 2^60. */
#define RG_MAX_COORDINATE 1152921504606846976.0f

/* ---- Errors */

typedef enum rg_status {
  RG_OK = 0,
  RG_ERROR_ARGUMENT,    /* a null pointer, or an index or option out of range */
  RG_ERROR_MEMORY,      /* an allocation failed; nothing leaked */
  RG_ERROR_LIMIT,       /* the input is past a stated limit */
  RG_ERROR_UNSUPPORTED, /* this method, kind of primitive or build lacks the feature */
  RG_ERROR_IO,          /* a file could not be read or written */
  RG_ERROR_FORMAT       /* a file is truncated or malformed */
} rg_status;

/* The cause of this thread's latest failure. Valid until its next failing call. */
RG_API const char *rg_error_message(void);
/* Sets that message, printf style, and returns `status`: for libraries layered on this one. */
RG_API rg_status rg_fail(rg_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* ---- The host's memory and threads */

/* Both functions may be called from several threads at once. `allocate` returns null on failure. */
typedef struct rg_allocator {
  void *(*allocate)(void *user, size_t bytes, size_t alignment);
  void (*release)(void *user, void *memory, size_t bytes);
  void *user;
} rg_allocator;

/* `run` calls job(context, i) once for each i < count, in any order and on any threads (one after
 * another is fine), and returns when all have ended. */
typedef struct rg_task_system {
  void (*run)(void *user, void (*job)(void *context, unsigned index), void *context,
              unsigned count);
  void *user;
} rg_task_system;

/* `requested`, or for 0 the cores that this process may use. At most RG_MAX_THREADS. */
#define RG_MAX_THREADS 256u
RG_API unsigned rg_thread_count(unsigned requested);

/* Calls body(context, item, worker) for each item < count, in the default floating-point mode,
 * handing items out in rising order.
 * worker < rg_thread_count(threads), and no two calls with one worker overlap. `tasks` may be null.
 */
RG_API void rg_parallel_for(unsigned threads, const rg_task_system *tasks, size_t count,
                            void (*body)(void *context, size_t item, unsigned worker),
                            void *context);

/* The kernels that a structure built now would use: "avx512", "avx2", "neon" or "portable".
 * The environment variable RAYGROVE_ISA, read at each build, caps the choice. */
RG_API const char *rg_isa_name(void);

/* ---- Rays and hits */

/* The points origin + t * direction for tmin <= t <= tmax. The direction may have any length.
 * A ray with a NaN, an infinite origin or direction, a zero direction or tmin > tmax misses. */
typedef struct rg_ray {
  float origin[3], tmin, direction[3], tmax;
} rg_ray;

typedef struct rg_ray_f64 {
  double origin[3], tmin, direction[3], tmax;
} rg_ray_f64;

/* u and v weigh a triangle's second and third corner; they are 0 on a sphere. `instance` is 0 in a
 * structure without instances. Equal t goes to the lowest instance, then the lowest primitive.
 * A miss is {INFINITY, 0, 0, RG_MISS, RG_MISS}. */
typedef struct rg_hit {
  float t, u, v;
  uint32_t primitive, instance;
} rg_hit;

/* ---- Building */

typedef struct rg_accel rg_accel;

typedef enum rg_method {
  RG_BVH = 0,    /* wide BVH, traced in batches: the fastest, and has every query */
  RG_BVH_SAH,    /* binary BVH, binned surface area heuristic */
  RG_BVH_MEDIAN, /* binary BVH, median split */
  RG_KDTREE,
  RG_BSP,
  RG_OCTREE,
  RG_GRID,
  RG_BRUTE /* tests every primitive: the reference */
} rg_method;
#define RG_METHOD_COUNT 8

/* "bvh", "bvh-sah", "bvh-median", "kdtree", "bsp", "octree", "grid", "brute"; else null. */
RG_API const char *rg_method_name(rg_method method);

typedef enum rg_quality {
  RG_QUALITY_DEFAULT = 0,
  RG_QUALITY_FAST, /* for geometry that is rebuilt every frame */
  RG_QUALITY_HIGH  /* splits large triangles and optimises the tree */
} rg_quality;

typedef enum rg_split_rule { RG_SPLIT_SAH = 0, RG_SPLIT_MIDPOINT } rg_split_rule;

/* Zero means the default everywhere. A method ignores the options that it does not have. */
typedef struct rg_build_options {
  rg_method method;
  rg_quality quality;            /* RG_BVH */
  unsigned threads;              /* 0: all usable cores. The structure does not depend on it */
  const rg_allocator *allocator; /* copied; used until the structure is freed */
  const rg_task_system *tasks;
  unsigned leaf_size;       /* binary BVHs, k-d tree, BSP tree, octree */
  unsigned max_depth;       /* k-d tree, BSP tree, octree */
  unsigned buckets;         /* RG_BVH_SAH */
  rg_split_rule split_rule; /* RG_KDTREE */
  unsigned candidates;      /* RG_BSP: oblique planes tried at a node */
  float density;            /* RG_GRID: cells for each triangle */
} rg_build_options;

/* Read during the call only. Give `vertices` or `vertices_f64`. Doubles are stored as floats
 * relative to a point among them (rg_info.origin). Where that would move a vertex by more than
 * 2^-9, or by 2^-8 of its triangle, the rest is kept too, so map coordinates keep their precision.
 */
typedef struct rg_mesh {
  const float *vertices; /* x, y, z */
  size_t vertex_count;
  const uint32_t *indices; /* three a triangle; null: triangle i has vertices 3i, 3i+1, 3i+2 */
  size_t triangle_count;
  size_t vertex_stride; /* bytes from one vertex to the next; 0: packed */
  const double *vertices_f64;
  const uint32_t *masks; /* one a triangle, see rg_query_options.mask; null: all bits set */
  double origin[3];      /* for float `vertices` that are already relative to a point: that point */
  const bool
      *flipped; /* one a triangle: its front is where its corners run clockwise; null: none */
} rg_mesh;

/* A triangle with a coordinate that is not finite or beyond RG_MAX_COORDINATE is skipped and
 * counted in rg_info.skipped; the others keep their indices. An empty mesh is valid.
 * On failure *accel is null. */
RG_API rg_status rg_build(const rg_mesh *mesh, const rg_build_options *options, rg_accel **accel);

/* Spheres, custom primitives and instances need RG_BVH, a binary BVH or RG_BRUTE. */
typedef struct rg_sphere {
  double center[3], radius;
} rg_sphere;

RG_API rg_status rg_build_spheres(const rg_sphere *spheres, size_t count,
                                  const rg_build_options *options, rg_accel **accel);

typedef struct rg_box {
  float lo[3], hi[3];
} rg_box;

typedef struct rg_custom_primitives {
  const rg_box *bounds; /* copied */
  size_t count;
  /* Finds the primitive's first hit with ray->tmin <= t <= ray->tmax, which must lie inside its
   * box, and sets hit->t, u and v. It is called from any thread, and again with a larger tmin
   * where a query needs further hits. */
  bool (*intersect)(void *user, uint32_t primitive, const rg_ray *ray, rg_hit *hit);
  void *user; /* must outlive the structure */
} rg_custom_primitives;

RG_API rg_status rg_build_custom(const rg_custom_primitives *primitives,
                                 const rg_build_options *options, rg_accel **accel);

typedef struct rg_instance {
  const rg_accel *accel;  /* of any method, but without instances of its own */
  double transform[3][4]; /* object to world: rows of an affine map, which may mirror */
  uint32_t mask;          /* see rg_query_options.mask; 0: all bits set */
} rg_instance;

/* The result shares ownership of each instance's structure, so the caller may free those at once.
 * An instance whose transform is singular or not finite is skipped and counted. */
RG_API rg_status rg_build_instances(const rg_instance *instances, size_t count,
                                    const rg_build_options *options, rg_accel **accel);

/* Replaces the instances and rebuilds the top level only. Call it too after refitting a structure
 * that `accel` instances. On failure `accel` is unchanged. */
RG_API rg_status rg_update_instances(rg_accel *accel, const rg_instance *instances, size_t count,
                                     const rg_build_options *options);

/* Moves the vertices of a triangle structure. `mesh` has the triangle count that it was built with.
 * RG_BVH keeps its tree, so queries slow down as the shape departs from the first; other methods
 * rebuild. Null masks or flipped keep the old ones. After RG_ERROR_MEMORY `accel` is safe to use,
 * but may be partly moved. Of `options`, here and above, only threads and tasks are read. */
RG_API rg_status rg_refit(rg_accel *accel, const rg_mesh *mesh, const rg_build_options *options);

/* Writes a .grove file whole or not at all. Custom primitives cannot be saved. */
RG_API rg_status rg_save(const rg_accel *accel, const char *path);
/* Checks the whole file before using any of it. */
RG_API rg_status rg_load(const char *path, rg_accel **accel);
/* The same, with the threads, allocator and tasks of `options`. */
RG_API rg_status rg_load_with(const char *path, const rg_build_options *options, rg_accel **accel);
/* The same geometry, numbers and masks, built anew with all of `options`. Where the method lacks
 * instances or spheres, RG_BVH holds those. */
RG_API rg_status rg_load_as(const char *path, const rg_build_options *options, rg_accel **accel);
/* The bytes of a .grove file. Sets *size, and fills `buffer` if it is not null; a capacity below
 * *size is then an error. */
RG_API rg_status rg_serialize(const rg_accel *accel, void *buffer, size_t capacity, size_t *size);
RG_API rg_status rg_deserialize(const void *buffer, size_t size, const rg_build_options *options,
                                rg_accel **accel);

/* All that the structure keeps, geometry and instanced structures included. */
RG_API size_t rg_memory_bytes(const rg_accel *accel);
/* Accepts null. */
RG_API void rg_free(rg_accel *accel);

/* ---- Ray queries. Batches of 64 rays or more are the fastest. */

typedef struct rg_query_options {
  unsigned threads; /* 0: all usable cores. Small batches stay on the calling thread */
  const rg_task_system *tasks;
  /* A ray sees a triangle or instance whose mask shares a bit with its own. */
  uint32_t mask;             /* of every ray; 0: masks are ignored */
  const uint32_t *ray_masks; /* one a ray, in place of `mask`; a ray with 0 sees nothing */
  bool cull_back_faces;      /* front: where the ray runs against rg_surface.normal */
  /* Returns false to ignore a hit. `ray` is its index in the batch. It is called from any thread,
   * in any order and perhaps twice for one hit, so it should depend on its arguments alone. */
  bool (*filter)(void *user, size_t ray, const rg_hit *hit);
  void *filter_user;
} rg_query_options;

/* The closest hit. Edges and vertices belong to all their triangles. */
RG_API rg_status rg_intersect(const rg_accel *accel, const rg_ray *rays, rg_hit *hits, size_t count,
                              const rg_query_options *options);
/* Whether there is any hit. */
RG_API rg_status rg_occluded(const rg_accel *accel, const rg_ray *rays, bool *occluded,
                             size_t count, const rg_query_options *options);
/* The number of crossings. A ray exactly through an edge or vertex counts as one that passes
 * infinitely close by, so a crossing counts once and parity on a closed mesh is right. */
RG_API rg_status rg_count(const rg_accel *accel, const rg_ray *rays, uint32_t *counts, size_t count,
                          const rg_query_options *options);
/* Those crossings in order. Ray i gets its nearest ones at hits[i * max_hits], padded with misses,
 * and the number of all in counts[i]: above max_hits, its list was cut short. */
RG_API rg_status rg_intersect_all(const rg_accel *accel, const rg_ray *rays, rg_hit *hits,
                                  uint32_t max_hits, uint32_t *counts, size_t count,
                                  const rg_query_options *options);

/* The same for rays in double. Values that a float can hold give the same bits as above. */
RG_API rg_status rg_intersect_f64(const rg_accel *accel, const rg_ray_f64 *rays, rg_hit *hits,
                                  size_t count, const rg_query_options *options);
RG_API rg_status rg_occluded_f64(const rg_accel *accel, const rg_ray_f64 *rays, bool *occluded,
                                 size_t count, const rg_query_options *options);
RG_API rg_status rg_count_f64(const rg_accel *accel, const rg_ray_f64 *rays, uint32_t *counts,
                              size_t count, const rg_query_options *options);
RG_API rg_status rg_intersect_all_f64(const rg_accel *accel, const rg_ray_f64 *rays, rg_hit *hits,
                                      uint32_t max_hits, uint32_t *counts, size_t count,
                                      const rg_query_options *options);

/* ---- Surfaces */

typedef struct rg_surface {
  double position[3];
  /* Unit length: towards the side from which a triangle's corners run anticlockwise in its own
   * mesh (see rg_mesh.flipped), or out of a sphere. A mirrored instance keeps its outside. Zero for
   * a miss. */
  float normal[3];
  float clearance; /* how far along the normal a new ray must start to be clear of the surface */
} rg_surface;

/* The surface at each hit that a query on `accel` gave for these rays. Not for custom primitives.
 */
RG_API rg_status rg_hit_surfaces(const rg_accel *accel, const rg_ray *rays, const rg_hit *hits,
                                 rg_surface *surfaces, size_t count,
                                 const rg_query_options *options);
RG_API rg_status rg_hit_surfaces_f64(const rg_accel *accel, const rg_ray_f64 *rays,
                                     const rg_hit *hits, rg_surface *surfaces, size_t count,
                                     const rg_query_options *options);

/* An endless ray that leaves the surface, on the side that `direction` points to, and cannot hit
 * it again where it starts. Far from the origin the double form starts much closer. */
RG_API rg_ray rg_spawn_ray(const rg_surface *surface, const float direction[3]);
RG_API rg_ray_f64 rg_spawn_ray_f64(const rg_surface *surface, const double direction[3]);

/* ---- Point and region queries, on RG_BVH and RG_BRUTE; others give RG_ERROR_UNSUPPORTED.
 * Points are packed x, y, z. Of `options`, only threads and tasks are read. */

/* With nothing in reach, distance is INFINITY, position is NaN and the indices are RG_MISS. */
typedef struct rg_nearest {
  double position[3];
  float distance, u, v;
  uint32_t primitive, instance;
} rg_nearest;

/* The closest surface point no further than `radius`, which may be INFINITY. */
RG_API rg_status rg_closest_point(const rg_accel *accel, const float *xyz, float radius,
                                  rg_nearest *nearest, size_t count,
                                  const rg_query_options *options);
/* Exact on closed meshes; on others, by the generalised winding number. */
RG_API rg_status rg_contains(const rg_accel *accel, const float *xyz, bool *inside, size_t count,
                             const rg_query_options *options);
/* Negative inside. */
RG_API rg_status rg_signed_distance(const rg_accel *accel, const float *xyz, float *distances,
                                    size_t count, const rg_query_options *options);

RG_API rg_status rg_closest_point_f64(const rg_accel *accel, const double *xyz, float radius,
                                      rg_nearest *nearest, size_t count,
                                      const rg_query_options *options);
RG_API rg_status rg_contains_f64(const rg_accel *accel, const double *xyz, bool *inside,
                                 size_t count, const rg_query_options *options);
RG_API rg_status rg_signed_distance_f64(const rg_accel *accel, const double *xyz, float *distances,
                                        size_t count, const rg_query_options *options);

typedef struct rg_box_f64 {
  double lo[3], hi[3];
} rg_box_f64;

typedef struct rg_primitive_id {
  uint32_t primitive, instance;
} rg_primitive_id;

/* The triangles or balls that touch each solid region. Region i gets its lowest ones, in order, at
 * found[i * max_found], padded with RG_MISS, and the number of all in counts[i]. */
RG_API rg_status rg_overlap_boxes(const rg_accel *accel, const rg_box_f64 *boxes,
                                  rg_primitive_id *found, uint32_t max_found, uint32_t *counts,
                                  size_t count, const rg_query_options *options);
RG_API rg_status rg_overlap_spheres(const rg_accel *accel, const rg_sphere *spheres,
                                    rg_primitive_id *found, uint32_t max_found, uint32_t *counts,
                                    size_t count, const rg_query_options *options);

/* ---- Looking inside. None of this costs ordinary queries anything. */

typedef enum rg_geometry {
  RG_GEOMETRY_TRIANGLES = 0,
  RG_GEOMETRY_SPHERES,
  RG_GEOMETRY_CUSTOM,
  RG_GEOMETRY_INSTANCES
} rg_geometry;

typedef struct rg_info {
  rg_method method;
  rg_quality quality;
  rg_geometry geometry;
  const char *isa;
  size_t primitives; /* as given, the skipped ones included */
  size_t skipped;
  rg_box_f64 bounds; /* lo > hi when empty */
  double origin[3];  /* what stored coordinates are relative to */
} rg_info;

RG_API rg_status rg_get_info(const rg_accel *accel, rg_info *info);

/* Of the top level, where there are instances. */
typedef struct rg_statistics {
  size_t nodes; /* inner nodes and leaves; for a grid, cells */
  size_t leaves;
  size_t references; /* primitives in leaves, each as often as it is stored */
  unsigned depth;    /* of the deepest leaf; the root has 0 */
  double sah_cost;   /* expected steps plus primitive tests of a random line through the bounds */
} rg_statistics;

/* Walks the whole structure. */
RG_API rg_status rg_get_statistics(const rg_accel *accel, rg_statistics *statistics);

typedef struct rg_cost {
  uint32_t steps; /* nodes or cells visited */
  uint32_t tests; /* primitives tested */
} rg_cost;

/* The work that finding each ray's closest hit takes. */
RG_API rg_status rg_trace_cost(const rg_accel *accel, const rg_ray *rays, rg_cost *costs,
                               size_t count, const rg_query_options *options);

/* Calls `edge` for the outline of each box or cell down to `max_depth`. */
RG_API rg_status rg_outline(const rg_accel *accel, unsigned max_depth,
                            void (*edge)(void *user, const double from[3], const double to[3],
                                         unsigned depth),
                            void *user);

/* Copies out a triangle structure's corners, nine doubles for each of rg_info.primitives.
 * Skipped triangles are NaN. */
RG_API rg_status rg_get_triangles(const rg_accel *accel, double *corners);
/* Copies out its rg_mesh.flipped. */
RG_API rg_status rg_get_flipped(const rg_accel *accel, bool *flipped);
/* Copies out rg_info.primitives spheres. */
RG_API rg_status rg_get_spheres(const rg_accel *accel, rg_sphere *spheres);
/* Copies out rg_info.primitives instances. Their structures live as long as `accel` holds them. */
RG_API rg_status rg_get_instances(const rg_accel *accel, rg_instance *instances);

#ifdef __cplusplus
}
#endif

#endif
