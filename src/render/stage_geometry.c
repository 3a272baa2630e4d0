/* Builds the scene's structure in the stage's coordinates, and the records that describe its hits.
 */
#include "io/scene.h"
#include "render/stage.h"

#include <sys/mman.h>

enum { TRIANGLES_A_JOB = 1 << 14 }; /* whole words of `see_through` */

/* The scene's instances and spheres moved into the stage, and what the structure made of them. */
typedef struct {
  rgi_stage *stage;
  rg_scene moved;
  rg_instance *inner; /* where the layout is instanced */
  uint32_t *owners;   /* the placements that have records of their own */
  size_t owner_count, triangle_count;
} staging;

/* How far the sum of a few roundings can move a point along each axis, if no coordinate involved
 * is beyond `reach`. The query library's own error is under 2^-30 of `size`. */
static vec3 slack_of(vec3 reach, double size) {
  return vec_along(vec_scale(reach, 0x1p-21), 0x1p-27 * size + 0x1p-100, (vec3){1, 1, 1});
}

static vec3 origin_of(const rg_accel *accel) {
  rg_info info = {0};
  (void)rg_get_info(accel, &info);
  return vec_of(info.origin);
}

static vec3 column(const double rows[3][4], unsigned index) {
  return (vec3){rows[0][index], rows[1][index], rows[2][index]};
}

static rg_status move_scene(staging *work) {
  const rgi_stage *stage = work->stage;
  rg_scene *moved = &work->moved;
  *moved = *stage->scene;
  moved->instances =
      rgi_new_copy(moved->instances, moved->instance_count, sizeof *moved->instances);
  moved->spheres = rgi_new_copy(moved->spheres, moved->sphere_count, sizeof *moved->spheres);
  if (!moved->instances || !moved->spheres) return RG_ERROR_MEMORY;
  double origin[3];
  vec_store(origin, stage->origin);
  for (size_t i = 0; i < moved->instance_count; i++)
    for (unsigned axis = 0; axis < 3; axis++) {
      double *row = moved->instances[i].transform[axis];
      row[3] -= origin[axis];
      for (unsigned k = 0; k < 4; k++) row[k] *= stage->scale;
    }
  for (size_t i = 0; i < moved->sphere_count; i++) {
    rg_sphere *sphere = &moved->spheres[i].shape;
    vec_store(sphere->center, to_stage(stage, vec_of(sphere->center)));
    sphere->radius *= stage->scale;
  }
  return RG_OK;
}

static rg_status inspect_structure(staging *work) {
  rgi_stage *stage = work->stage;
  rg_info info = {0};
  rg_status status = rg_get_info(stage->built.accel, &info);
  bool two_levels = info.geometry == RG_GEOMETRY_INSTANCES;
  stage->instanced = stage->built.layout == RG_LAYOUT_INSTANCED;
  stage->sphere_instance = !work->moved.sphere_count ? RG_NONE
                           : two_levels              ? (uint32_t)info.primitives - 1
                                                     : 0;
  if (status != RG_OK || !stage->instanced) return status;
  work->inner = rgi_new_zeroed(info.primitives, sizeof *work->inner);
  return work->inner ? rg_get_instances(stage->built.accel, work->inner) : RG_ERROR_MEMORY;
}

/* The records of an instanced mesh are about its structure's origin, since it may be a map tile. */
static void place_instanced(staging *work, size_t index, const double rows[3][4]) {
  rgi_placement *placement = work->stage->placements + index;
  rg_info info = {0};
  (void)rg_get_info(work->inner[index].accel, &info);
  vec3 origin = vec_of(info.origin), anchor = vec_map_point(rows, origin);
  vec3 local = vec_max(vec_abs(vec_sub(vec_of(info.bounds.lo), origin)),
                       vec_abs(vec_sub(vec_of(info.bounds.hi), origin)));
  vec3 reach = vec_along(
      vec_along(vec_scale(vec_abs(column(rows, 0)), local.x), local.y, vec_abs(column(rows, 1))),
      local.z, vec_abs(column(rows, 2)));
  vec_store_floats(placement->to_stage[3], anchor);
  vec_store_floats(placement->slack, slack_of(vec_add(reach, vec_abs(anchor)), vec_largest(reach)));
}

static void place(staging *work, size_t index) {
  const rg_scene_instance *instance = work->moved.instances + index;
  rgi_placement *placement = work->stage->placements + index;
  const rg_scene_mesh *mesh = placement->mesh = work->moved.meshes + instance->mesh;
  vec3 columns[3], cofactors[3];
  double stretch = 0, largest_cofactor = 0;
  for (unsigned k = 0; k < 3; k++) columns[k] = column(instance->transform, k);
  for (unsigned k = 0; k < 3; k++) {
    cofactors[k] = vec_cross(columns[(k + 1) % 3], columns[(k + 2) % 3]);
    stretch = fmax(stretch, vec_largest(vec_abs(columns[k])));
    largest_cofactor = fmax(largest_cofactor, vec_largest(vec_abs(cofactors[k])));
  }
  placement->mirrored = vec_dot(columns[0], cofactors[0]) < 0;
  placement->inverse_stretch = (float)(1 / stretch);
  for (unsigned k = 0; k < 3; k++) {
    vec_store_floats(placement->to_stage[k], columns[k]);
    vec_store_floats(placement->normal_to_stage[k],
                     vec_scale(cofactors[k], (placement->mirrored ? -1 : 1) / largest_cofactor));
  }
  placement->has_attributes =
      mesh->normals || mesh->colors || (work->moved.image_count && (mesh->uvs[0] || mesh->uvs[1]));
  if (work->stage->instanced) place_instanced(work, index, instance->transform);
}

/* Gives each placement its records, and lists the ones that own theirs. */
static rg_status place_all(staging *work) {
  rgi_stage *stage = work->stage;
  size_t count = work->moved.instance_count;
  stage->placements = rgi_new_zeroed(count, sizeof *stage->placements);
  work->owners = rgi_new_zeroed(count, sizeof *work->owners);
  const rgi_placement **first_of_mesh =
      rgi_new_zeroed(work->moved.mesh_count, sizeof(const rgi_placement *));
  bool allocated = stage->placements && work->owners && first_of_mesh;
  for (uint32_t i = 0; allocated && i < count; i++) {
    place(work, i);
    rgi_placement *placement = stage->placements + i;
    const rgi_placement **first = first_of_mesh + work->moved.instances[i].mesh;
    if (stage->instanced && *first) {
      placement->first_triangle = (*first)->first_triangle;
      continue;
    }
    *first = placement;
    placement->first_triangle = work->triangle_count;
    work->triangle_count += placement->mesh->triangle_count;
    work->owners[work->owner_count++] = i;
  }
  free(first_of_mesh);
  return allocated ? RG_OK : RG_ERROR_MEMORY;
}

static void describe_triangle(const vec3 corners[3], bool flipped, rgi_triangle *triangle) {
  vec3 edge_u = vec_sub(corners[1], corners[0]), edge_v = vec_sub(corners[2], corners[0]);
  vec3 normal = vec_scale(vec_normalize(vec_cross(edge_u, edge_v)), flipped ? -1 : 1);
  if (!(vec_dot(normal, normal) > 0.5)) normal = (vec3){0, 1, 0};
  vec3 reach = vec_max(vec_max(vec_abs(corners[0]), vec_abs(corners[1])), vec_abs(corners[2]));
  vec_store_floats(triangle->corner, corners[0]);
  vec_store_floats(triangle->edge_u, edge_u);
  vec_store_floats(triangle->edge_v, edge_v);
  vec_store_floats(triangle->normal, normal);
  triangle->clearance = (float)vec_dot(
      vec_abs(normal), slack_of(reach, vec_largest(vec_max(vec_abs(edge_u), vec_abs(edge_v)))));
}

static void describe_run(const staging *work, uint32_t index, size_t first, size_t end) {
  const rgi_stage *stage = work->stage;
  const rgi_placement *placement = stage->placements + index;
  const rg_scene_mesh *mesh = placement->mesh;
  vec3 inner_origin = stage->instanced ? origin_of(work->inner[index].accel) : (vec3){0};
  /* A mirrored instance keeps its outside. */
  bool flipped = placement->mirrored && !stage->instanced;
  for (size_t i = first; i < end; i++) {
    vec3 corners[3];
    for (unsigned k = 0; k < 3; k++) {
      vec3 vertex = vec_of(mesh->vertices + 3 * (size_t)mesh->indices[3 * i + k]);
      corners[k] = stage->instanced ? vec_sub(vertex, inner_origin)
                                    : vec_map_point(work->moved.instances[index].transform, vertex);
    }
    rgi_triangle *triangle = stage->triangles + placement->first_triangle + i;
    describe_triangle(corners, flipped, triangle);
    triangle->material = triangle_material(stage, mesh, i);
    triangle->light = RG_NONE;
    triangle->placement = index;
    const rgi_material *material = stage->materials + triangle->material;
    size_t record = placement->first_triangle + i;
    if (material->may_be_pane || material->source->alpha_mode != RG_ALPHA_OPAQUE)
      stage->see_through[record / 64] |= (uint64_t)1 << record % 64;
  }
}

static void describe_job(void *context, size_t job, unsigned worker) {
  (void)worker;
  const staging *work = context;
  const rgi_placement *placements = work->stage->placements;
  size_t next = job * TRIANGLES_A_JOB, end = RGI_MIN(next + TRIANGLES_A_JOB, work->triangle_count);
  size_t owner = 0;
  for (size_t past = work->owner_count; past - owner > 1;) {
    size_t middle = (owner + past) / 2;
    *(placements[work->owners[middle]].first_triangle <= next ? &owner : &past) = middle;
  }
  for (; next < end; owner++) {
    const rgi_placement *placement = placements + work->owners[owner];
    size_t first = placement->first_triangle,
           stop = RGI_MIN(end, first + placement->mesh->triangle_count);
    describe_run(work, work->owners[owner], next - first, stop - first);
    next = stop;
  }
}

/* Hits land all over the records, so they get huge pages where the system has them. */
static rgi_triangle *new_triangles(size_t count, void **memory) {
  const size_t huge_page = (size_t)1 << 21, bytes = count * sizeof(rgi_triangle);
  rgi_triangle *triangles =
      new_aligned(bytes, bytes >= huge_page ? huge_page : sizeof *triangles, memory);
#ifdef MADV_HUGEPAGE
  if (triangles && bytes >= huge_page) (void)madvise(triangles, bytes, MADV_HUGEPAGE);
#endif
  return triangles;
}

static rg_status describe_all(staging *work, const rg_build_options *options) {
  rgi_stage *stage = work->stage;
  stage->triangles = new_triangles(work->triangle_count, &stage->triangle_memory);
  stage->balls = rgi_new_zeroed(work->moved.sphere_count, sizeof *stage->balls);
  stage->see_through = rgi_new_zeroed(work->triangle_count / 64 + 1, sizeof *stage->see_through);
  if (!stage->triangles || !stage->balls || !stage->see_through) return RG_ERROR_MEMORY;
  rg_parallel_for(options->threads, options->tasks,
                  (work->triangle_count + TRIANGLES_A_JOB - 1) / TRIANGLES_A_JOB, describe_job,
                  work);
  for (size_t i = 0; i < work->moved.sphere_count; i++) {
    const rg_scene_sphere *sphere = work->moved.spheres + i;
    vec3 center = vec_of(sphere->shape.center);
    double reach = vec_length(center) + 2 * sphere->shape.radius;
    rgi_ball *ball = stage->balls + i;
    *ball = (rgi_ball){.radius = (float)sphere->shape.radius,
                       .clearance = (float)(0x1p-21 * reach),
                       .material = material_index(stage, sphere->material),
                       .light = RG_NONE};
    vec_store_floats(ball->center, center);
  }
  return RG_OK;
}

rg_status rgi_stage_geometry(rgi_stage *stage, const rg_render_options *options) {
  staging work = {.stage = stage};
  rg_status status = move_scene(&work);
  if (status == RG_OK)
    status = rgi_scene_build(&work.moved, options->layout, true, &options->build, &stage->built);
  if (status == RG_OK) status = inspect_structure(&work);
  if (status == RG_OK) status = place_all(&work);
  if (status == RG_OK) status = describe_all(&work, &options->build);
  free(work.moved.instances);
  free(work.moved.spheres);
  free(work.inner);
  free(work.owners);
  return status;
}
