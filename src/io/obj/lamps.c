/* MTL does not say which side of a face emits. Both do, so that no winding leaves a scene dark,
 * except for a panel that hangs just under the ceiling: its back would only fill the gap with
 * light that nobody meant, and the room with fireflies. */
#include "io/obj/obj.h"

/* Each takes a pass over the mesh. */
enum { MOST_PANELS = 16 };

static bool is_ceiling_panel(const rg_scene_mesh *mesh, uint32_t material) {
  vec3 normal = {0};
  double area = 0;
  const double *on_panel = NULL;
  for (size_t i = 0; i < mesh->triangle_count; i++) {
    if (mesh->triangle_materials[i] != material) continue;
    const uint32_t *corners = mesh->indices + 3 * i;
    on_panel = mesh->vertices + 3 * (size_t)corners[0];
    vec3 span = rgi_doubled_area(mesh->vertices, corners);
    area += vec_length(span);
    normal = vec_add(normal, span);
  }
  if (!on_panel || !(vec_length(normal) > 0.999 * area)) return false;

  double behind = 0, ahead = 0, size = sqrt(area / 2);
  for (size_t i = 0; i < mesh->vertex_count; i++) {
    double height =
        vec_dot(vec_sub(vec_of(mesh->vertices + 3 * i), vec_of(on_panel)), normal) / area;
    behind = RGI_MAX(behind, -height), ahead = RGI_MAX(ahead, height);
  }
  return behind > 1e-5 * size && behind < size / 4 && behind < ahead / 20;
}

void rgi_orient_lamps(rgi_loader *loader, const rg_scene_mesh *mesh) {
  size_t tried = 0;
  for (size_t i = loader->earlier.material_count; i < loader->scene->material_count; i++) {
    rg_material *material = loader->scene->materials + i;
    bool emits = material->emission[0] + material->emission[1] + material->emission[2] > 0;
    if (emits && tried++ < MOST_PANELS && is_ceiling_panel(mesh, (uint32_t)i))
      material->double_sided = false;
  }
}
