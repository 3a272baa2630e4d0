/* Meshes, nodes, cameras and lights. */
#include "io/assimp/convert.h"

#include "io/faces.h"

#include <assimp/cimport.h>
#include <assimp/config.h>
#include <assimp/postprocess.h>
#include <string.h>

typedef struct {
  rgi_loader *loader;
  const struct aiScene *source;
  uint32_t first_mesh;
  rg_box_f64 bounds; /* of the placed meshes, roughly */
} converter;

/* A copy of `count` items of `width` floats, from items of `stride`. */
static float *copy_floats(const void *source, size_t count, size_t stride, size_t width,
                          rg_status *status) {
  float *copy = source ? rgi_new_zeroed(count, width * sizeof(float)) : NULL;
  if (source && !copy) *status = RG_ERROR_MEMORY;
  for (size_t i = 0; copy && i < count * width; i++)
    copy[i] = (float)((const ai_real *)source)[i / width * stride + i % width];
  return copy;
}

static rg_status copy_attributes(rg_scene *scene, const struct aiMesh *source,
                                 rg_scene_mesh *mesh) {
  rg_status status = RG_OK;
  size_t count = mesh->vertex_count;
  mesh->normals = copy_floats(source->mNormals, count, 3, 3, &status);
  for (int set = 0; set < 2; set++) {
    mesh->uvs[set] = copy_floats(source->mTextureCoords[set], count, 3, 2, &status);
    for (size_t i = 0; mesh->uvs[set] && i < count; i++)
      mesh->uvs[set][2 * i + 1] = 1 - mesh->uvs[set][2 * i + 1];
  }
  mesh->colors = copy_floats(source->mColors[0], count, 4, 4, &status);
  return status ? status : rgi_show_colors(scene, mesh);
}

static rg_status add_mesh(rgi_loader *loader, const struct aiMesh *source, uint32_t material) {
  rg_scene_mesh mesh = {.vertex_count = source->mNumVertices, .material = material};
  mesh.vertices = rgi_new_zeroed(mesh.vertex_count, sizeof(double[3]));
  rg_status status = mesh.vertices ? RG_OK : RG_ERROR_MEMORY;
  for (size_t i = 0; mesh.vertices && i < 3 * mesh.vertex_count; i++)
    mesh.vertices[i] = ((const ai_real *)source->mVertices)[i];
  if (!status && !loader->geometry_only) status = copy_attributes(loader->scene, source, &mesh);
  rgi_faces faces = {0};
  for (const struct aiFace *face = source->mFaces;
       face < source->mFaces + source->mNumFaces && !status; face++)
    status = face->mNumIndices >= 3 ? rgi_faces_add(&faces, face->mIndices, face->mNumIndices)
                                    : rgi_warn(loader, "points and lines are left out");
  if (!status) status = rgi_faces_finish(&faces, &mesh);
  if (!status) status = rgi_scene_adopt_mesh(loader->scene, &mesh);
  rgi_faces_free(&faces);
  rgi_mesh_free(&mesh);
  return status;
}

static rg_status add_meshes(rgi_loader *loader, const struct aiScene *source) {
  uint32_t *materials = rgi_new_zeroed(source->mNumMaterials, sizeof *materials);
  rg_status status = materials ? RG_OK : RG_ERROR_MEMORY;
  for (unsigned i = 0; i < source->mNumMaterials && !status && !loader->geometry_only; i++)
    status = rgi_convert_assimp_material(loader, source, source->mMaterials[i], &materials[i]);
  for (unsigned i = 0; i < source->mNumMeshes && !status; i++) {
    const struct aiMesh *mesh = source->mMeshes[i];
    bool has_material = !loader->geometry_only && mesh->mMaterialIndex < source->mNumMaterials;
    status = add_mesh(loader, mesh, has_material ? materials[mesh->mMaterialIndex] : RG_NONE);
  }
  free(materials);
  return status;
}

static rg_status add_camera(rgi_loader *loader, const struct aiCamera *source,
                            const rgi_transform *world) {
  /* Those that Assimp 5.2 gives for 3DS files can face away from their targets. */
  if (rgi_has_extension(loader->path, ".3ds"))
    return rgi_warn(loader, "cameras of 3DS files are left out");
  rg_scene_camera camera = {
      .position = {source->mPosition.x, source->mPosition.y, source->mPosition.z},
      .forward = {source->mLookAt.x, source->mLookAt.y, source->mLookAt.z},
      .up = {source->mUp.x, source->mUp.y, source->mUp.z}};
  rgi_convert_assimp_optics(loader, source, &camera);
  /* Unlike glTF's, an orthographic view's size here is in the node's own units. */
  double up[3];
  rgi_transform_apply(world, camera.up, 0, up);
  camera.half_height *= vec_length(vec_of(up));
  return rgi_place_camera(loader, &camera, world);
}

/* To the middle of the box, but no less than half its radius. */
static double square_distance(const rg_box_f64 *box, const double position[3]) {
  bool empty = !(box->lo[0] <= box->hi[0]);
  double half[3], offset[3];
  for (int i = 0; i < 3; i++) {
    half[i] = empty ? 1 : (box->hi[i] - box->lo[i]) / 2;
    offset[i] = (empty ? 0 : box->lo[i] + half[i]) - position[i];
  }
  return fmax(vec_dot(vec_of(offset), vec_of(offset)), vec_dot(vec_of(half), vec_of(half)) / 4);
}

/* These formats' lights have no unit: a colour of 1 makes a white surface white, often at any
 * distance. A physical light can match that at one distance, so it takes the scene's middle. */
static double light_scale(const converter *convert, const struct aiLight *source,
                          const double position[3]) {
  double square = 1, falloff = 1;
  if (source->mType != aiLightSource_DIRECTIONAL) {
    square = square_distance(&convert->bounds, position);
    falloff = source->mAttenuationConstant + source->mAttenuationLinear * sqrt(square) +
              source->mAttenuationQuadratic * square;
    if (!(falloff > 0)) falloff = 1;
  }
  /* Far above that, the colour is in some exporter's own unit, such as Blender's watts. */
  const struct aiColor3D *color = &source->mColorDiffuse;
  double brightest = fmaxf(color->r, fmaxf(color->g, color->b));
  return M_PI * square / (brightest > 4 * falloff ? brightest : falloff);
}

static rg_status add_light(const converter *convert, const struct aiLight *source,
                           const rgi_transform *world) {
  if (source->mType != aiLightSource_POINT && source->mType != aiLightSource_SPOT &&
      source->mType != aiLightSource_DIRECTIONAL)
    return rgi_warn(convert->loader, "ambient and area lights are left out");
  rg_scene_light light = {{source->mPosition.x, source->mPosition.y, source->mPosition.z},
                          {source->mDirection.x, source->mDirection.y, source->mDirection.z},
                          .inner_angle = source->mAngleInnerCone / 2,
                          .outer_angle = source->mAngleOuterCone / 2};
  if (source->mType == aiLightSource_SPOT) light.kind = RG_LIGHT_SPOT;
  if (source->mType == aiLightSource_DIRECTIONAL) light.kind = RG_LIGHT_DIRECTIONAL;
  double position[3];
  rgi_transform_apply(world, light.position, 1, position);
  double scale = light_scale(convert, source, position);
  const float color[3] = {source->mColorDiffuse.r, source->mColorDiffuse.g,
                          source->mColorDiffuse.b};
  for (int i = 0; i < 3; i++) light.intensity[i] = (float)(color[i] * scale);
  return rgi_place_light(convert->loader, &light, world);
}

static rg_status place_meshes(converter *convert, const struct aiNode *node,
                              const rgi_transform *world) {
  rg_status status = RG_OK;
  for (unsigned i = 0; i < node->mNumMeshes && !status; i++) {
    status = rg_scene_add_instance(convert->loader->scene, convert->first_mesh + node->mMeshes[i],
                                   (const double *)world);
    const struct aiAABB *box = &convert->source->mMeshes[node->mMeshes[i]]->mAABB;
    double corners[2][3] = {{box->mMin.x, box->mMin.y, box->mMin.z},
                            {box->mMax.x, box->mMax.y, box->mMax.z}};
    for (int corner = 0; corner < 2; corner++) {
      double placed[3];
      rgi_transform_apply(world, corners[corner], 1, placed);
      for (int axis = 0; axis < 3; axis++) {
        convert->bounds.lo[axis] = fmin(convert->bounds.lo[axis], placed[axis]);
        convert->bounds.hi[axis] = fmax(convert->bounds.hi[axis], placed[axis]);
      }
    }
  }
  return status;
}

/* Assimp ties a camera or light to a node by their names. */
static rg_status place_cameras_and_lights(converter *convert, const struct aiNode *node,
                                          const rgi_transform *world) {
  const struct aiScene *source = convert->source;
  rg_status status = RG_OK;
  for (unsigned i = 0; i < source->mNumCameras && !status; i++)
    if (strcmp(source->mCameras[i]->mName.data, node->mName.data) == 0) {
      status = add_camera(convert->loader, source->mCameras[i], world);
      break;
    }
  for (unsigned i = 0; i < source->mNumLights && !status && !convert->loader->geometry_only; i++)
    if (strcmp(source->mLights[i]->mName.data, node->mName.data) == 0)
      return add_light(convert, source->mLights[i], world);
  return status;
}

// NOLINTNEXTLINE(misc-no-recursion): Assimp has recursed as deep, and an overflow ends only the
// child.
static rg_status walk(converter *convert, const struct aiNode *node, const rgi_transform *parent,
                      rg_status (*visit)(converter *, const struct aiNode *,
                                         const rgi_transform *)) {
  rgi_transform local;
  for (int i = 0; i < 12; i++)
    local.rows[i / 4][i % 4] = ((const ai_real *)&node->mTransformation)[i];
  rgi_transform world = rgi_transform_compose(parent, &local);
  rg_status status = visit(convert, node, &world);
  for (unsigned i = 0; i < node->mNumChildren && !status; i++)
    status = walk(convert, node->mChildren[i], &world, visit);
  return status;
}

/* Assimp's floats are coarser than a centimetre there, and coarse beside the scene too. */
static bool is_in_map_coordinates(const rg_box_f64 *bounds) {
  vec3 lo = vec_of(bounds->lo), hi = vec_of(bounds->hi);
  double reach = fmax(vec_largest(vec_abs(lo)), vec_largest(vec_abs(hi)));
  return lo.x <= hi.x && reach >= 0x1p17 && reach > 16 * vec_largest(vec_sub(hi, lo));
}

static rg_status import(rgi_loader *loader, const struct aiScene **source) {
  rgi_stream *stream = &loader->stream;
  bool is_3mf = rgi_has_extension(loader->path, ".3mf");
  size_t size = is_3mf ? rgi_stream_fill(stream, SIZE_MAX) : 0, model_count = 0;
  rg_status status = stream->status;
  if (is_3mf && !status) status = rgi_simplify_3mf(stream->at, &size, &model_count);
  if (status) return status;
  /* Assimp would leave those out, and say nothing. */
  if (model_count > 1)
    return rg_fail(RG_ERROR_UNSUPPORTED,
                   "its objects lie in several model parts, as in a slicer's project, and Assimp "
                   "reads only one; export them as STL or OBJ");

  const unsigned steps =
      aiProcess_ValidateDataStructure | aiProcess_GenUVCoords | aiProcess_GenBoundingBoxes;
  struct aiPropertyStore *properties = aiCreatePropertyStore();
  aiSetImportPropertyInteger(properties, AI_CONFIG_IMPORT_NO_SKELETON_MESHES, 1);
  *source = is_3mf ? aiImportFileFromMemoryWithProperties(stream->at, (unsigned)size, steps, "3mf",
                                                          properties)
                   : aiImportFileExWithProperties(loader->path, steps, NULL, properties);
  aiReleasePropertyStore(properties);
  if (*source && (*source)->mRootNode) return RG_OK;
  const char *cause = aiGetErrorString();
  if (strstr(cause, "bad_alloc"))
    cause = "the file claims far more data than it holds, or memory ran out";
  return rg_fail(RG_ERROR_FORMAT, "Assimp cannot read it: %s",
                 *cause ? cause : "it holds no scene");
}

rg_status rgi_import_with_assimp(rgi_loader *loader) {
  const struct aiScene *source = NULL;
  rg_status status = import(loader, &source);
  if (status || !source) return status;
  converter convert = {loader,
                       source,
                       (uint32_t)loader->scene->mesh_count,
                       {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}}};
  status = add_meshes(loader, source);
  if (!status) status = walk(&convert, source->mRootNode, &RGI_IDENTITY, place_meshes);
  if (!status && is_in_map_coordinates(&convert.bounds))
    status =
        rgi_warn(loader, "Assimp rounds map coordinates to 7 digits; OBJ and PLY keep them all");
  if (!status) status = walk(&convert, source->mRootNode, &RGI_IDENTITY, place_cameras_and_lights);
  return status;
}
