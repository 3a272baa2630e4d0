/* A scene made ready to render. Its coordinates are floats about a point near the camera, scaled by
 * a power of two to a size near 1, so neither map coordinates nor extreme units lose anything.
 * Records come in groups of four words, which is how the vector code loads them. */
#pragma once

#include "io/array.h"
#include "render/camera.h"

/* The parameters of the layered material at one point. */
typedef struct {
  float base_color[3], metallic;
  float head_on_reflectance[3], specular; /* of the dielectric, before its weight `specular` */
  float roughness, transmission, ior;
  uint32_t solid; /* 0 for a thin wall */
  float sheen_color[3], sheen_roughness;
  float clearcoat, clearcoat_roughness;
  uint32_t medium; /* the material's index + 1 if its inside absorbs, else 0 */
  uint32_t back_face;
} rgi_finish;

typedef struct {
  rgi_finish finish;
  float emission[4], absorption[4];
  const rg_material *source;
  uint32_t textures;          /* a bit for each rg_texture_slot in use */
  uint32_t distinct_textures; /* those that read other texels than any before them */
  bool layered;               /* else purely diffuse */
  bool emits;
  bool touches_lamp;              /* see flush_lamps.c */
  bool may_be_pane;               /* it lets light through, and is smooth somewhere */
  bool packs_metal_and_roughness; /* in one texture, as glTF does */
} rgi_material;

/* All that shading needs of a flat, untextured triangle, in one cache line. */
typedef struct {
  float corner[3];
  float clearance; /* how far along the normal a ray must start to be clear of it */
  float edge_u[3];
  uint32_t material;
  float edge_v[3];
  uint32_t light; /* counted from its placement's first */
  float normal[3];
  uint32_t placement; /* where the layout is flat */
} rgi_triangle;

/* An instance. Maps are stored by columns. */
typedef struct {
  float to_stage[4][4];        /* from the coordinates of its rgi_triangles, if instanced */
  float normal_to_stage[3][4]; /* from the mesh's normals; it keeps no length */
  float slack[4];              /* how far rounding can move a point along each axis */
  const rg_scene_mesh *mesh;
  size_t first_triangle;
  uint32_t first_light;  /* RG_NONE if its emitters are not sampled */
  float inverse_stretch; /* brings what `to_stage` maps back to about its own length */
  bool mirrored, has_attributes;
} rgi_placement;

typedef struct {
  float center[3], radius;
  float clearance;
  uint32_t material, light;
} rgi_ball;

typedef enum { LIGHT_ONE_SIDED, LIGHT_TWO_SIDED, LIGHT_SPHERE, LIGHT_POINT } rgi_light_kind;

/* A light at a finite distance. */
typedef struct {
  float position[3]; /* a triangle's first corner */
  uint32_t kind;
  float edge_u[3], clearance;
  float edge_v[3], radius; /* of a sphere, or a point's range */
  float normal[3], area;   /* a spot's axis */
  float emission[3];
  uint32_t varies;               /* with a texture or alpha */
  float spot_slope, spot_offset; /* the falloff is slope * cosine + offset, clamped and squared */
  uint32_t is_parallelogram;     /* two triangles as one light, with `area` for both */
  uint32_t placement, primitive;
  uint32_t trail; /* its way down the light tree, from the lowest bit: 1 for a second child */
} rgi_light;

#define LIGHT_LEAF 0x80000000u

/* What one child of a node of the light tree holds. */
typedef struct {
  float center[3], radius;
  float axis[3], spread; /* no normal is further than `spread` from `axis` */
  float power;
  uint32_t two_sided;
  uint32_t link; /* a node, or LIGHT_LEAF | a light */
  uint32_t padding;
} rgi_light_cluster;

typedef struct {
  rgi_light_cluster children[2];
} rgi_light_node;

typedef struct {
  float towards[4], irradiance[4];
} rgi_sun;

typedef struct {
  float color[4];
  const float *texels; /* null for a constant sky */
  float *decoded;      /* owns them if the map was bytes */
  uint32_t width, height;
  float right[3], up[3], back[3];
  /* A quadtree over the map, level after level: the shares of each node's four children, top row
   * first. Null where following the materials finds the sky's light as well. */
  float (*shares)[4];
  float *densities; /* of its leaves, over the unit square */
  unsigned levels;
  bool sampled_twice; /* from diffuse surfaces, where a constant sky is the only light */
} rgi_sky;

typedef struct {
  float origin[3][3], direction[3][3]; /* as in rgi_frustum */
  float lens[2][3];                    /* its radius to the right and upwards */
  float focus_distance;                /* 0 for a pinhole */
  uint32_t seed[2];
} rgi_view;

/* See albedo.h. Sheet 0 is for opaque lobes, and the others for glass of a rising index. Rows go by
 * roughness, and columns by the square root of the view's cosine. */
enum { ALBEDO_STEPS = 32, ALBEDO_SHEETS = 21 };
typedef struct {
  float sheets[ALBEDO_SHEETS][ALBEDO_STEPS * ALBEDO_STEPS][4];
} rgi_albedo_table;

typedef struct {
  const rg_scene *scene;
  vec3 origin; /* a point is (world - origin) * scale */
  double scale;
  rg_scene_accel built;
  bool instanced, has_cutouts, has_panes, has_media, has_flush_lamps, has_emitters;
  bool has_large_images;    /* too large for the nearer caches */
  bool is_lit;              /* by more than the glowing details of painted objects */
  uint32_t sphere_instance; /* the rg_hit.instance of spheres, or RG_NONE */
  rgi_triangle *triangles;  /* of each instance, or where instanced of each mesh */
  void *triangle_memory;
  uint64_t *see_through; /* a bit for each: it has cut-outs or may be a pane */
  rgi_placement *placements;
  rgi_ball *balls;
  rgi_material *materials; /* the scene's, then the default */
  rg_material default_material;
  float srgb_decoded[256], linear_decoded[256];
  rgi_light *lights;
  rgi_light_node *light_nodes;
  uint32_t light_count, light_root;
  rgi_sun *suns;
  uint32_t sun_count;
  rgi_sky sky;
  rgi_view view;
  uint32_t albedo_sheets; /* a bit for each that the materials need */
  rgi_albedo_table albedos;
} rgi_stage;

/* Zeroed. It is `*memory` that must be freed. */
static inline void *new_aligned(size_t bytes, size_t alignment, void **memory) {
  *memory = rgi_new_zeroed(1, bytes + alignment);
  return *memory ? *memory + -(uintptr_t)*memory % alignment : NULL;
}

static inline vec3 to_stage(const rgi_stage *stage, vec3 point) {
  return vec_scale(vec_sub(point, stage->origin), stage->scale);
}

static inline uint32_t material_index(const rgi_stage *stage, uint32_t given) {
  return given < stage->scene->material_count ? given : (uint32_t)stage->scene->material_count;
}

static inline uint32_t triangle_material(const rgi_stage *stage, const rg_scene_mesh *mesh,
                                         size_t triangle) {
  return material_index(stage, mesh->triangle_materials ? mesh->triangle_materials[triangle]
                                                        : mesh->material);
}

/* The steps of making one, in order. Whatever they allocate is freed with the renderer. */
rg_status rgi_stage_materials(rgi_stage *stage);
rg_status rgi_stage_geometry(rgi_stage *stage, const rg_render_options *options);
rg_status rgi_stage_lights(rgi_stage *stage);
rg_status rgi_stage_sky(rgi_stage *stage, const rg_environment *environment);

rg_status rgi_stage_flush_lamps(rgi_stage *stage);
rg_status rgi_stage_light_tree(rgi_stage *stage);
/* There is room for the scene's and one more. */
void rgi_add_sun(rgi_stage *stage, vec3 towards, vec3 irradiance);
