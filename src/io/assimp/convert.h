/* From Assimp's scene to ours. This runs in a child process that ends soon after. */
#pragma once

#include "io/loader.h"

#include <assimp/scene.h>

rg_status rgi_import_with_assimp(rgi_loader *loader);

/* Rewrites a 3MF file's bytes, in place, into a form that Assimp can open, and counts its models.
 */
rg_status rgi_simplify_3mf(char *bytes, size_t *size, size_t *model_count);

/* Sets the field of view, and its aspect, of a camera that Assimp has read. */
void rgi_convert_assimp_optics(rgi_loader *loader, const struct aiCamera *source,
                               rg_scene_camera *camera);

/* Adds the material and sets *index; to RG_NONE where Assimp made it up. */
rg_status rgi_convert_assimp_material(rgi_loader *loader, const struct aiScene *source,
                                      const struct aiMaterial *given, uint32_t *index);
