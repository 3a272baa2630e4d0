/* MTL does not say which side of a face emits. Both do, so that no winding leaves a scene dark,
 * except for a panel that hangs just under the ceiling: its back would only fill the gap with
 * light that nobody meant, and the room with fireflies. */
#include "io/obj/obj.h"

/* Each takes a pass over the mesh. */
enum { MOST_PANELS = 16 };

static bool is_ceiling_panel(const rg_scene_mesh *mesh, uint32_t material) {
  double normal[3] = {0}, area = 0;
  const double *on_panel = NULL;
  for (size_t i = 0; i < mesh->triangle_count; i++) {
    if (mesh->triangle_materials[i] != material) continue;
    const uint32_t *corners = mesh->indices + 3 * i;
    double edges[2][3], span[3];
    on_panel = mesh->vertices + 3 * (size_t)corners[0];
    for (int k = 0; k < 6; k++)
      edges[k / 3][k % 3] =
          mesh->vertices[3 * (size_t)corners[1 + k / 3] + k % 3] - on_panel[k % 3];
    rgi_cross(edges[0], edges[1], span);
    area += sqrt(rgi_dot(span, span));
    for (int k = 0; k < 3; k++) normal[k] += span[k];
  }
  if (!on_panel || !(sqrt(rgi_dot(normal, normal)) > 0.999 * area)) return false;

  double behind = 0, ahead = 0, size = sqrt(area / 2);
  for (size_t i = 0; i < mesh->vertex_count; i++) {
    double height = (rgi_dot(mesh->vertices + 3 * i, normal) - rgi_dot(on_panel, normal)) / area;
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
