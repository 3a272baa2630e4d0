/* raygrove's path tracer. Part of libraygrove_render.
 *
 * A picture has the same bits for every structure, thread count and instruction set, and however
 * its samples are divided among calls, films and machines. Rows run from the top.
 * No two calls may use one renderer or one film at the same time. */
#ifndef RAYGROVE_RENDER_H
#define RAYGROVE_RENDER_H

#include <raygrove_scene.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Pictures have at most RG_MAX_IMAGE_SIDE pixels a side, and this many pixels and samples. */
#define RG_MAX_RENDER_PIXELS ((size_t)1 << 28)
#define RG_MAX_SAMPLES ((uint32_t)1 << 24)

/* ---- Cameras */

/* What the user asked for. Null and zero leave the choice open. */
typedef struct rg_camera_request {
  const double *eye, *look_at, *up; /* x, y, z */
  double vertical_fov;              /* degrees */
  const rg_scene_camera *start;     /* a camera to change, such as the scene's */
} rg_camera_request;

/* Completes the request. With no eye and no start, the camera frames `bounds` in a picture whose
 * width over height is `aspect`. A view along the up vector is fine. `request` may be null. */
RG_API rg_status rg_place_camera(const rg_camera_request *request, const rg_box_f64 *bounds,
                                 double aspect, rg_scene_camera *camera);

/* A ray of unit length through the centre of each pixel, row by row. */
RG_API rg_status rg_camera_rays(const rg_scene_camera *camera, uint32_t width, uint32_t height,
                                rg_ray_f64 *rays);

/* Of all instances and spheres; lo > hi when there are none. */
RG_API rg_box_f64 rg_scene_bounds(const rg_scene *scene);
/* The same without a stray part, or the rim of a vast ground, that would leave the rest a speck. */
RG_API rg_box_f64 rg_scene_framing_bounds(const rg_scene *scene);

/* Adds a Cornell box, with its lamp and its camera. */
RG_API rg_status rg_scene_add_cornell_box(rg_scene *scene);

/* ---- Rendering */

/* Light from infinitely far away. */
typedef struct rg_environment {
  float color[3];      /* the radiance, or with a map its factor */
  const rg_image *map; /* latitude and longitude; its centre is seen along -z. May be null */
  double up[3];        /* the map's pole; zero: +y */
  double rotation;     /* of the map about its pole, in degrees */
} rg_environment;

typedef struct rg_crop {
  uint32_t x, y, width, height; /* in pixels, from the top left */
} rg_crop;

/* Zero means the default everywhere but in the size. */
typedef struct rg_render_options {
  uint32_t width, height;
  rg_crop crop;       /* the part to render, which is then the size of all results */
  unsigned max_depth; /* 1 shows emitters only and 2 adds direct light; 0: no limit */
  uint64_t seed;
  const rg_scene_camera *camera; /* null: the scene's first, or one that frames it */
  double lens_radius;            /* 0: a pinhole */
  double focus_distance;         /* 0: on what lies in the middle of the picture */
  /* Null: none if the scene has lights or emitters, and else a sky and a sun. */
  const rg_environment *environment;
  rg_layout layout;       /* the layouts round differently, so their pictures differ in noise */
  rg_build_options build; /* its threads and tasks render too */
} rg_render_options;

/* The one call: fills `rgb` with three floats of linear radiance for each pixel. */
RG_API rg_status rg_render(const rg_scene *scene, const rg_render_options *options,
                           uint32_t samples, float *rgb);

typedef struct rg_renderer rg_renderer;

/* The scene, the environment's map and the task system must outlive the renderer
 * unchanged. On failure *renderer is null. */
RG_API rg_status rg_renderer_create(const rg_scene *scene, const rg_render_options *options,
                                    rg_renderer **renderer);
/* Accepts null. */
RG_API void rg_renderer_free(rg_renderer *renderer);
/* The structure that it traces, in coordinates of its own. */
RG_API const rg_accel *rg_renderer_accel(const rg_renderer *renderer);
/* The rays that it has traced. */
RG_API uint64_t rg_renderer_rays(const rg_renderer *renderer);

/* What the camera sees first. Colours and normals are averaged over the pixel. */
typedef enum rg_layer {
  RG_LAYER_ALBEDO, /* three floats a pixel */
  RG_LAYER_NORMAL, /* three: the shading normal in the world, towards the camera; 0 on a miss */
  RG_LAYER_DEPTH,  /* one: the distance through the pixel's centre; 0 on a miss */
  RG_LAYER_COST    /* one: steps plus tests of rg_trace_cost, through the pixel's centre */
} rg_layer;

RG_API rg_status rg_render_layer(rg_renderer *renderer, rg_layer layer, float *values);

/* ---- Films: exact sums of samples, for renders that take many steps or many machines */

typedef struct rg_film rg_film;

/* The samples first <= i < end of every pixel. */
typedef struct rg_sample_range {
  uint32_t first, end;
} rg_sample_range;

typedef struct rg_film_info {
  uint32_t width, height;
  uint32_t samples; /* in each pixel */
} rg_film_info;

/* An empty film for this renderer's picture. On failure, here and below, *film is null. */
RG_API rg_status rg_film_create(rg_renderer *renderer, rg_film **film);
/* Accepts null. */
RG_API void rg_film_free(rg_film *film);
RG_API rg_film_info rg_film_get_info(const rg_film *film);
/* The first run of samples in `within` that the film lacks; first == end if there is none. */
RG_API rg_sample_range rg_film_gap(const rg_film *film, rg_sample_range within);

/* Adds samples that the film lacks. After an error other than RG_ERROR_ARGUMENT, only free it. */
RG_API rg_status rg_render_samples(rg_renderer *renderer, rg_film *film, rg_sample_range samples);
/* Adds `other` to `film`. Refuses one of another scene or options, or with samples in common. */
RG_API rg_status rg_film_merge(rg_film *film, const rg_film *other);
/* The mean of each pixel's samples: three floats of linear radiance, always finite. */
RG_API void rg_film_develop(const rg_film *film, float *rgb);

/* A checkpoint. A failed write shows in ferror(file) and rg_output_commit. */
RG_API void rg_film_write(const rg_film *film, FILE *file);
/* Reads and checks a whole checkpoint. `file` must be able to seek; `name` is for messages. */
RG_API rg_status rg_film_read(FILE *file, const char *name, rg_film **film);

/* ---- Finishing a picture */

/* Removes noise in place with Open Image Denoise, which is loaded when it is needed.
 * `albedo` and `normal` are those layers, or both null. With no pixels it only checks that the
 * library is there; if not, the status is RG_ERROR_UNSUPPORTED and the message says how to get it.
 */
RG_API rg_status rg_denoise(uint32_t width, uint32_t height, float *rgb, const float *albedo,
                            const float *normal);

/* From linear radiance, times 2^exposure, to sRGB bytes. Highlights roll off towards white. */
RG_API void rg_tone_map(const float *rgb, size_t pixels, float exposure, uint8_t *srgb);

/* The colour of a heat map, from dark at 0 to bright at 1. Other values are clamped. */
RG_API void rg_heat_color(float fraction, uint8_t srgb[3]);

#ifdef __cplusplus
}
#endif

#endif
