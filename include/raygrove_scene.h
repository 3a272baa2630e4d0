/* raygrove's scenes, and their files: meshes, materials, images and output that is whole or absent.
 * Part of libraygrove_render. Failures set rg_error_message(), which then names the file.
 * Calls on different scenes, images and outputs may run at the same time. */
#ifndef RAYGROVE_SCENE_H
#define RAYGROVE_SCENE_H

#include <raygrove.h>

#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* An index that refers to nothing. */
#define RG_NONE UINT32_MAX

/* ---- Output files */

typedef struct rg_output {
  FILE *file;                    /* write here; rg_output_commit reports any failed write */
  struct rgi_atomic_file *state; /* private */
} rg_output;

/* Starts a file that replaces `path` only when committed. Open it before long work, to learn early
 * that the path cannot be written. "-" is standard output; devices and pipes are written as is. */
RG_API rg_status rg_output_open(rg_output *output, const char *path);
/* Closes the output, whatever the result. On failure an earlier file is left as it was. */
RG_API rg_status rg_output_commit(rg_output *output);
/* Closes the output and drops what was written. Accepts one that is zeroed or already closed. */
RG_API void rg_output_discard(rg_output *output);

/* ---- Images. Rows run from the top. */

#define RG_MAX_IMAGE_SIDE 65536u
#define RG_MAX_IMAGE_PIXELS ((size_t)1 << 29)

/* Red, green, blue and alpha, in exactly one of the two arrays. */
typedef struct rg_image {
  uint32_t width, height;
  uint8_t *bytes; /* PNG, JPEG, TGA: as stored, so sRGB where the image is a colour */
  float *floats;  /* HDR, EXR, PFM: linear and finite */
} rg_image;

/* Tells the format by the content. On failure *image is zeroed. */
RG_API rg_status rg_image_read(const char *path, rg_image *image);
RG_API void rg_image_free(rg_image *image);

typedef enum rg_image_format { RG_IMAGE_PNG, RG_IMAGE_EXR, RG_IMAGE_PFM } rg_image_format;

/* The format to write, by the extension in either case. An error lists the choices. */
RG_API rg_status rg_image_format_of(const char *path, rg_image_format *format);

typedef struct rg_channel {
  const char *name;    /* "R", "G", "B", "albedo.R", "Z"...; at most 31 bytes */
  const float *values; /* pixel i has values[i * stride] */
  size_t stride;
} rg_channel;

/* Every build has the three writers. A failed write shows in ferror(file) and rg_output_commit. */
RG_API rg_status rg_write_png(FILE *file, uint32_t width, uint32_t height, const uint8_t *srgb);
RG_API rg_status rg_write_pfm(FILE *file, uint32_t width, uint32_t height, const float *rgb);
/* 32-bit floats. The channels may come in any order. */
RG_API rg_status rg_write_exr(FILE *file, uint32_t width, uint32_t height,
                              const rg_channel *channels, size_t channel_count);

/* ---- Materials: glTF's model, to which those of other formats are converted. */

typedef enum rg_wrap { RG_WRAP_REPEAT = 0, RG_WRAP_CLAMP, RG_WRAP_MIRROR } rg_wrap;

/* Looked up at transform * (u, v, 1), where (0, 0) is the image's top left corner. */
typedef struct rg_texture {
  uint32_t image;  /* in rg_scene.images; RG_NONE: no texture */
  uint32_t uv_set; /* 0 or 1, see rg_scene_mesh.uvs */
  float transform[2][3];
  rg_wrap wrap[2];
  uint32_t channel; /* 0 to 3: the one that a slot with a single value reads */
  bool nearest;     /* else bilinear */
} rg_texture;

/* A texture multiplies the factor of the same name. Bytes are sRGB in the slots marked so. */
typedef enum rg_texture_slot {
  RG_TEXTURE_BASE_COLOR = 0, /* sRGB; its alpha is read only through RG_TEXTURE_ALPHA */
  RG_TEXTURE_ALPHA,
  RG_TEXTURE_METALLIC,
  RG_TEXTURE_ROUGHNESS,
  RG_TEXTURE_NORMAL,   /* tangent space: red along +u, green up the image (along -v) */
  RG_TEXTURE_EMISSION, /* sRGB */
  RG_TEXTURE_TRANSMISSION,
  RG_TEXTURE_SPECULAR,
  RG_TEXTURE_SPECULAR_COLOR, /* sRGB */
  RG_TEXTURE_CLEARCOAT,
  RG_TEXTURE_CLEARCOAT_ROUGHNESS,
  RG_TEXTURE_CLEARCOAT_NORMAL,
  RG_TEXTURE_SHEEN_COLOR, /* sRGB */
  RG_TEXTURE_SHEEN_ROUGHNESS,
  RG_TEXTURE_SLOTS
} rg_texture_slot;

typedef enum rg_alpha_mode {
  RG_ALPHA_OPAQUE = 0,
  RG_ALPHA_MASK, /* absent where alpha < alpha_cutoff */
  RG_ALPHA_BLEND /* present with probability alpha */
} rg_alpha_mode;

/* Colours are linear, and loaded values are finite and in range.
 * Diffuse: metallic 0, specular 0. Mirror: metallic 1, roughness 0.
 * Glass: transmission 1, specular 1, and not thin_walled. */
typedef struct rg_material {
  float base_color[3], alpha;
  float metallic, roughness; /* GGX's alpha is the square of the roughness */
  float emission[3];         /* radiance */
  float ior;
  /* The dielectric's reflection is weighted by `specular`, and head-on it is
   * min(specular_color * ((ior - 1) / (ior + 1))^2, 1). */
  float specular, specular_color[3];
  float transmission;
  float absorption[3]; /* inside, exp(-absorption * distance) is left; world units */
  float clearcoat, clearcoat_roughness;
  float sheen_color[3], sheen_roughness;
  float normal_scale, clearcoat_normal_scale;
  float alpha_cutoff;
  rg_alpha_mode alpha_mode;
  bool thin_walled;  /* transmitted light is not bent, and there is no inside */
  bool double_sided; /* emits from the back too. Every surface reflects on both sides */
  rg_texture textures[RG_TEXTURE_SLOTS];
} rg_material;

/* Two-sided and diffuse with albedo 0.7, without textures: what RG_NONE stands for. */
RG_API rg_material rg_default_material(void);

/* ---- Scenes */

/* Every array but `vertices` and `indices` may be null. */
typedef struct rg_scene_mesh {
  size_t vertex_count, triangle_count;
  double *vertices;  /* x, y, z */
  uint32_t *indices; /* three a triangle, in the file's order */
  float *normals;    /* three a vertex, of any length; zero where a vertex has none */
  float *tangents;   /* four a vertex: the bitangent is cross(normal, xyz) * w; or zero */
  float *uvs[2];     /* two a vertex */
  float *colors;     /* four a vertex, linear; they multiply base_color and alpha */
  uint32_t material; /* in rg_scene.materials, or RG_NONE */
  uint32_t *triangle_materials; /* one a triangle, in place of `material` */
  bool *flipped;                /* as in rg_mesh, for structures; shading ignores it */
} rg_scene_mesh;

/* A mesh shows only where an instance places it. */
typedef struct rg_scene_instance {
  double transform[3][4]; /* object to world, as in rg_instance */
  uint32_t mesh;
} rg_scene_instance;

typedef struct rg_scene_sphere {
  rg_sphere shape;
  uint32_t material;
} rg_scene_sphere;

typedef enum rg_light_kind {
  RG_LIGHT_POINT = 0,
  RG_LIGHT_SPOT,
  RG_LIGHT_DIRECTIONAL
} rg_light_kind;

typedef struct rg_scene_light {
  double position[3];
  float direction[3];             /* unit length: the way the light travels */
  float intensity[3];             /* per steradian; for a directional light, irradiance */
  float range;                    /* glTF's cut-off distance; 0: none */
  float inner_angle, outer_angle; /* of a spot: radians from its axis */
  rg_light_kind kind;
} rg_scene_light;

typedef struct rg_scene_camera {
  double position[3], forward[3], up[3]; /* directions have unit length */
  double vertical_fov;                   /* degrees; 0 for an orthographic camera */
  double half_height;                    /* of an orthographic camera's view */
  double aspect;                         /* width over height; 0: not given */
} rg_scene_camera;

/* A zeroed scene is empty. It owns its arrays: read and edit their items freely, but add items
 * only through the calls below. */
typedef struct rg_scene {
  rg_scene_mesh *meshes;
  rg_scene_instance *instances;
  rg_scene_sphere *spheres;
  rg_material *materials;
  rg_image *images;
  rg_scene_light *lights;
  rg_scene_camera *cameras;
  char **warnings; /* one line each, for the user: what was missing or left out */
  size_t mesh_count, instance_count, sphere_count, material_count, image_count, light_count,
      camera_count, warning_count;
} rg_scene;

typedef struct rg_load_options {
  bool geometry_only; /* no materials, images, lights, normals, tangents, UVs or colours */
} rg_load_options;

/* Adds a file's contents, telling its format by the extension in either case; .grove is one.
 * On failure the scene is as it was. `options` may be null. */
RG_API rg_status rg_scene_load(rg_scene *scene, const char *path, const rg_load_options *options);
/* Leaves the scene empty. */
RG_API void rg_scene_free(rg_scene *scene);

/* Each adds a copy, whose index is the count before the call. Indices in it must be valid. */
RG_API rg_status rg_scene_add_mesh(rg_scene *scene, const rg_scene_mesh *mesh);
/* `transform` is twelve numbers as in rg_scene_instance, or null for the identity. */
RG_API rg_status rg_scene_add_instance(rg_scene *scene, uint32_t mesh, const double *transform);
RG_API rg_status rg_scene_add_sphere(rg_scene *scene, const rg_scene_sphere *sphere);
RG_API rg_status rg_scene_add_material(rg_scene *scene, const rg_material *material);
RG_API rg_status rg_scene_add_image(rg_scene *scene, const rg_image *image);
RG_API rg_status rg_scene_add_light(rg_scene *scene, const rg_scene_light *light);
RG_API rg_status rg_scene_add_camera(rg_scene *scene, const rg_scene_camera *camera);
/* Adds a structure's triangles, spheres and instances, with the default material. */
RG_API rg_status rg_scene_add_accel(rg_scene *scene, const rg_accel *accel);

/* The triangles of all instances. */
RG_API size_t rg_scene_triangle_count(const rg_scene *scene);

typedef struct rg_file_format {
  const char *name;    /* "glTF and GLB" */
  const char *library; /* what a build needs to read it; null: nothing */
  bool available;
} rg_file_format;

/* What this build reads and what it lacks. The list ends with a null name. */
RG_API const rg_file_format *rg_file_formats(void);

/* ---- From a scene to a structure */

typedef enum rg_layout {
  /* Flat, unless instancing saves both a million triangles and half of them. */
  RG_LAYOUT_AUTO = 0,
  /* One structure. rg_hit.primitive counts through the triangles of all instances, in order. */
  RG_LAYOUT_FLAT,
  /* rg_hit.instance is the scene's instance, and rg_hit.primitive the triangle in its mesh. */
  RG_LAYOUT_INSTANCED
} rg_layout;

typedef struct rg_scene_accel {
  rg_accel *accel;
  rg_layout layout; /* the one chosen */
  /* Private. */
  uint32_t *first_triangles; /* of each instance, in a flat layout */
  size_t instance_count;
  uint32_t sphere_instance;
} rg_scene_accel;

/* Spheres beside triangles become one more instance, the last. Where the method lacks instances or
 * spheres, RG_BVH holds those. The layout does not depend on `options`, so all methods give the
 * same hits. The result does not refer to the scene. On failure it is zeroed. */
RG_API rg_status rg_scene_build(const rg_scene *scene, rg_layout layout,
                                const rg_build_options *options, rg_scene_accel *built);
/* To keep the structure alone, take `accel` and set it to null first. */
RG_API void rg_scene_accel_free(rg_scene_accel *built);

typedef struct rg_scene_hit {
  uint32_t instance;  /* in rg_scene.instances; RG_NONE on a sphere */
  uint32_t primitive; /* the triangle in that instance's mesh, or the sphere */
  float u, v;         /* for the corners in the order of rg_scene_mesh.indices */
} rg_scene_hit;

/* What a hit, which must not be a miss, refers to in the scene. */
RG_API rg_scene_hit rg_scene_locate(const rg_scene_accel *built, const rg_hit *hit);

/* For callers that only query: the structure of these files' geometry, in RG_LAYOUT_AUTO.
 * A lone .grove file is used as it is, whatever its method. `warn` may be null. */
RG_API rg_status rg_load_geometry(const char *const *paths, size_t path_count,
                                  const rg_build_options *options,
                                  void (*warn)(void *user, const char *warning), void *user,
                                  rg_accel **accel);

#ifdef __cplusplus
}
#endif

#endif
