/* From OBJ's separate indices for positions, UVs and normals to a mesh with one. */
#include "io/obj/obj.h"

/* A vertex of the mesh. The first use of each position keeps that position's index. */
typedef struct {
  uint32_t position, uv, normal;
  uint32_t next; /* another with this position, newest first; 0 ends the list */
} variant;

/* The tip of a flat-shaded cone has as many variants as faces, and needs no search among them. */
enum { MOST_VARIANTS_SEARCHED = 12 };

static uint32_t corner_index(const rgi_array *corners, size_t corner) {
  return corner < 3 * corners->count ? ((const uint32_t *)corners->items)[corner] : 0;
}

/* Replaces the position in *vertex by the vertex that also has this UV and normal. */
static rg_status find_variant(rgi_array *variants, uint32_t *vertex, uint32_t uv, uint32_t normal) {
  variant *all = variants->items;
  uint32_t position = *vertex, at = position;
  if (all[at].position == RG_NONE) all[at] = (variant){position, uv, normal, 0};
  for (int tries = 0; tries < MOST_VARIANTS_SEARCHED; tries++) {
    if (all[at].uv == uv && all[at].normal == normal) {
      *vertex = at;
      return RG_OK;
    }
    at = all[at].next;
    if (!at) break;
  }
  *vertex = (uint32_t)variants->count;
  variant added = {position, uv, normal, all[position].next};
  all[position].next = *vertex;
  variant *room = rgi_array_add(variants, 1, sizeof added);
  if (room) *room = added;
  return room ? RG_OK : RG_ERROR_MEMORY;
}

/* Extends an array with an item for each position to one with an item for each vertex. */
static bool repeat_for_variants(rgi_array *array, size_t item_size, const rgi_array *variants) {
  size_t first = array->count;
  if (!rgi_array_add(array, variants->count - first, item_size)) return false;
  char *items = array->items;
  for (size_t i = first; i < variants->count; i++)
    memcpy(items + i * item_size, items + ((variant *)variants->items)[i].position * item_size,
           item_size);
  return true;
}

static float *gather(const rgi_obj_file *file, int part, const rgi_array *variants) {
  size_t width = part == RGI_OBJ_UV ? 2 : 3;
  const float *values = file->values[part].items;
  float *gathered = rgi_new_zeroed(variants->count, width * sizeof(float));
  for (size_t i = 0; gathered && i < variants->count; i++) {
    const variant *vertex = (const variant *)variants->items + i;
    size_t index = part == RGI_OBJ_UV ? vertex->uv : vertex->normal;
    for (size_t j = 0; index && j < width; j++)
      gathered[i * width + j] = values[(index - 1) * width + j];
  }
  return gathered;
}

static rg_status split_vertices(rgi_obj_file *file, rg_scene_mesh *mesh) {
  rgi_array variants = {0}, *positions = &file->values[RGI_OBJ_POSITION];
  const rgi_array *uvs = &file->corners[RGI_OBJ_UV], *normals = &file->corners[RGI_OBJ_NORMAL];
  variant *unused = rgi_array_add(&variants, positions->count, sizeof *unused);
  if (!unused) return RG_ERROR_MEMORY;
  for (size_t i = 0; i < positions->count; i++) unused[i] = (variant){.position = RG_NONE};
  uint32_t *indices = file->faces.triangles.items;
  bool done = true;
  for (size_t i = 0; i < 3 * file->faces.triangles.count && done; i++)
    done = !find_variant(&variants, &indices[i], corner_index(uvs, i), corner_index(normals, i));
  done = done && repeat_for_variants(positions, sizeof(double[3]), &variants) &&
         (!file->colors.count || repeat_for_variants(&file->colors, sizeof(float[4]), &variants));
  if (done && uvs->count) done = (mesh->uvs[0] = gather(file, RGI_OBJ_UV, &variants)) != NULL;
  if (done && normals->count)
    done = (mesh->normals = gather(file, RGI_OBJ_NORMAL, &variants)) != NULL;
  free(variants.items);
  return done ? RG_OK : RG_ERROR_MEMORY;
}

/* Vertices without a colour were padded with zeros. */
static void whiten_uncolored(rg_scene_mesh *mesh) {
  for (size_t i = 0; mesh->colors && i < mesh->vertex_count; i++) {
    float *color = mesh->colors + 4 * i;
    if (color[3] == 0) color[0] = color[1] = color[2] = color[3] = 1;
  }
}

/* `mesh->material` is that of faces which name none. */
static rg_status assign_materials(rgi_loader *loader, rgi_obj_file *file, rg_scene_mesh *mesh) {
  const rgi_material_run *runs = file->runs.items;
  uint32_t *materials = rgi_new_zeroed(mesh->triangle_count, sizeof *materials);
  if (!materials) return RG_ERROR_MEMORY;
  mesh->triangle_materials = materials;
  uint32_t material = mesh->material;
  for (size_t triangle = 0, run = 0; triangle < mesh->triangle_count; triangle++) {
    const char *name = NULL;
    while (run < file->runs.count && runs[run].first_triangle == triangle) name = runs[run++].name;
    if (name) material = rgi_find_material(&file->library, name);
    if (name && material == RG_NONE) {
      material = mesh->material;
      /* Without any library, one warning about that says enough. */
      rg_status status = file->library.paths.count
                             ? rgi_warn(loader, "the material '%s' is not defined", name)
                             : RG_OK;
      if (status) return status;
    }
    materials[triangle] = material;
  }
  return RG_OK;
}

rg_status rgi_add_obj_mesh(rgi_loader *loader, rgi_obj_file *file) {
  rg_scene_mesh mesh = {.material = RG_NONE};
  rg_status status = RG_OK;
  if (file->colors.count &&
      !rgi_array_pad(&file->colors, file->values[RGI_OBJ_POSITION].count, sizeof(float[4])))
    return RG_ERROR_MEMORY;
  if (file->corners[RGI_OBJ_UV].count || file->corners[RGI_OBJ_NORMAL].count)
    status = split_vertices(file, &mesh);
  mesh.vertex_count = file->values[RGI_OBJ_POSITION].count;
  mesh.vertices = rgi_array_take(&file->values[RGI_OBJ_POSITION], sizeof(double[3]));
  mesh.colors = rgi_array_take(&file->colors, sizeof(float[4]));
  if (!status) status = rgi_show_colors(loader->scene, &mesh);
  if (!status) whiten_uncolored(&mesh);
  if (!status) status = rgi_faces_finish(&file->faces, &mesh);
  if (!status && file->runs.count) status = assign_materials(loader, file, &mesh);
  if (!status && mesh.triangle_materials) rgi_orient_lamps(loader, &mesh);
  if (!status) status = rgi_scene_adopt_placed_mesh(loader->scene, &mesh);
  rgi_mesh_free(&mesh);
  return status;
}
