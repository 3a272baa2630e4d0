/* The node hierarchy, and what it places: meshes, cameras and lights. */
#include "io/gltf/gltf.h"

typedef struct {
  double translation[3], rotation[4], scale[3];
} pose;

#define REST_POSE ((pose){.rotation = {0, 0, 0, 1}, .scale = {1, 1, 1}})

typedef struct {
  uint32_t parent, first_child, next_sibling;
  bool reached, placed;
} node_links;

static rgi_transform transform_of_pose(const pose *given) {
  double x = given->rotation[0], y = given->rotation[1], z = given->rotation[2],
         w = given->rotation[3];
  /* Dividing by the length forgives the rounding in a stored quaternion. */
  double square = x * x + y * y + z * z + w * w, two = square > 0 ? 2 / square : 0;
  double rotation[3][3] = {
      {1 - two * (y * y + z * z), two * (x * y - z * w), two * (x * z + y * w)},
      {two * (x * y + z * w), 1 - two * (x * x + z * z), two * (y * z - x * w)},
      {two * (x * z - y * w), two * (y * z + x * w), 1 - two * (x * x + y * y)}};
  rgi_transform map;
  for (int i = 0; i < 3; i++) {
    for (int j = 0; j < 3; j++) map.rows[i][j] = rotation[i][j] * given->scale[j];
    map.rows[i][3] = given->translation[i];
  }
  return map;
}

static rgi_transform local_transform(gltf_reader *gltf, const cJSON *node) {
  double columns[16];
  if (rgi_gltf_numbers(gltf, node, "matrix", columns, 16)) return rgi_gltf_matrix(columns);
  pose given = REST_POSE;
  (void)rgi_gltf_numbers(gltf, node, "translation", given.translation, 3);
  (void)rgi_gltf_numbers(gltf, node, "rotation", given.rotation, 4);
  (void)rgi_gltf_numbers(gltf, node, "scale", given.scale, 3);
  return transform_of_pose(&given);
}

static void link_nodes(gltf_reader *gltf, node_links *links) {
  const gltf_item *nodes = gltf->items[GLTF_NODES];
  for (size_t i = 0; i < gltf->counts[GLTF_NODES]; i++)
    links[i] = (node_links){.parent = RG_NONE, .first_child = RG_NONE, .next_sibling = RG_NONE};
  for (uint32_t i = 0; i < gltf->counts[GLTF_NODES]; i++) {
    (void)rgi_gltf_enter(gltf, GLTF_NODES, &nodes[i]);
    const cJSON *children = rgi_gltf_member(gltf, nodes[i].json, "children", cJSON_Array), *index;
    uint32_t *link = &links[i].first_child;
    cJSON_ArrayForEach(index, children) {
      const gltf_item *child = rgi_gltf_item(gltf, index, GLTF_NODES);
      if (!child) return;
      *link = (uint32_t)(child - nodes);
      if (links[*link].parent != RG_NONE)
        rgi_gltf_fail(gltf, "its child %u has two parents", *link);
      links[*link].parent = i;
      link = &links[*link].next_sibling;
    }
  }
}

/* The next node under `root`, parents first, or RG_NONE. Any depth is safe without a stack. */
static uint32_t next_node(const node_links *links, uint32_t root, uint32_t node) {
  if (links[node].first_child != RG_NONE) return links[node].first_child;
  while (node != root && links[node].next_sibling == RG_NONE) node = links[node].parent;
  return node == root ? RG_NONE : links[node].next_sibling;
}

static void find_world_transforms(gltf_reader *gltf, node_links *links) {
  const gltf_item *nodes = gltf->items[GLTF_NODES];
  for (uint32_t root = 0; root < gltf->counts[GLTF_NODES] && !gltf->status; root++) {
    if (links[root].parent != RG_NONE) continue;
    for (uint32_t i = root; i != RG_NONE; i = next_node(links, root, i)) {
      (void)rgi_gltf_enter(gltf, GLTF_NODES, &nodes[i]);
      rgi_transform local = local_transform(gltf, nodes[i].json);
      gltf->world[i] =
          i == root ? local : rgi_transform_compose(&gltf->world[links[i].parent], &local);
      links[i].reached = true;
    }
  }
  for (size_t i = 0; i < gltf->counts[GLTF_NODES]; i++) {
    (void)rgi_gltf_enter(gltf, GLTF_NODES, &nodes[i]);
    if (!links[i].reached) rgi_gltf_fail(gltf, "its ancestors form a cycle");
  }
}

static void add_instance(gltf_reader *gltf, uint32_t mesh, const rgi_transform *map) {
  if (!gltf->status)
    gltf->status = rg_scene_add_instance(gltf->loader->scene, mesh, (const double *)map);
}

static void place_mesh(gltf_reader *gltf, const cJSON *node, gltf_item *item,
                       const rgi_transform *world) {
  uint32_t mesh = rgi_gltf_mesh(gltf, item, node);
  const cJSON *instancing = rgi_gltf_extension(gltf, node, "EXT_mesh_gpu_instancing");
  const cJSON *attributes = rgi_gltf_member(gltf, instancing, "attributes", cJSON_Object);
  gltf_accessor parts[] = {rgi_gltf_accessor(gltf, attributes, "TRANSLATION", 3, 3),
                           rgi_gltf_accessor(gltf, attributes, "ROTATION", 4, 4),
                           rgi_gltf_accessor(gltf, attributes, "SCALE", 3, 3)};
  size_t count = RGI_MAX(parts[0].count, RGI_MAX(parts[1].count, parts[2].count));
  if (!count)
    add_instance(gltf, mesh, rgi_gltf_member(gltf, node, "skin", cJSON_Number) ? NULL : world);
  for (int part = 0; part < 3; part++)
    if (parts[part].count && parts[part].count != count)
      rgi_gltf_fail(gltf, "its instances' attributes differ in length");
  for (size_t i = 0; i < count && !gltf->status; i++) {
    pose given = REST_POSE;
    double *fields[] = {given.translation, given.rotation, given.scale};
    for (int part = 0; part < 3; part++)
      if (parts[part].count) rgi_gltf_read(&parts[part], i, fields[part]);
    rgi_transform local = transform_of_pose(&given), map = rgi_transform_compose(world, &local);
    add_instance(gltf, mesh, &map);
  }
}

static void place_camera(gltf_reader *gltf, const gltf_item *item, const rgi_transform *world) {
  (void)rgi_gltf_enter(gltf, GLTF_CAMERAS, item);
  rg_scene_camera camera = {.forward = {0, 0, -1}, .up = {0, 1, 0}};
  const char *type = rgi_gltf_text(gltf, item->json, "type", "");
  const cJSON *view = rgi_gltf_member(gltf, item->json, type, cJSON_Object);
  if (strcmp(type, "orthographic") == 0) {
    camera.half_height = fabs(rgi_gltf_number(gltf, view, "ymag", 0));
    camera.aspect = fabs(rgi_gltf_number(gltf, view, "xmag", 0)) / camera.half_height;
  } else {
    camera.vertical_fov = rgi_gltf_number(gltf, view, "yfov", 0) * 180 / M_PI;
    camera.aspect = rgi_gltf_number(gltf, view, "aspectRatio", 0);
  }
  if (!gltf->status) gltf->status = rgi_place_camera(gltf->loader, &camera, world);
}

static void place_light(gltf_reader *gltf, const gltf_item *item, const rgi_transform *world) {
  (void)rgi_gltf_enter(gltf, GLTF_LIGHTS, item);
  const cJSON *spot = rgi_gltf_member(gltf, item->json, "spot", cJSON_Object);
  rg_scene_light light = {.direction = {0, 0, -1},
                          .range = (float)rgi_gltf_number(gltf, item->json, "range", 0),
                          .inner_angle = (float)rgi_gltf_number(gltf, spot, "innerConeAngle", 0),
                          .outer_angle =
                              (float)rgi_gltf_number(gltf, spot, "outerConeAngle", M_PI / 4)};
  double color[3] = {1, 1, 1}, intensity = rgi_gltf_number(gltf, item->json, "intensity", 1);
  (void)rgi_gltf_numbers(gltf, item->json, "color", color, 3);
  for (int i = 0; i < 3; i++) light.intensity[i] = (float)(color[i] * intensity);
  const char *type = rgi_gltf_text(gltf, item->json, "type", "");
  if (strcmp(type, "spot") == 0)
    light.kind = RG_LIGHT_SPOT;
  else if (strcmp(type, "directional") == 0)
    light.kind = RG_LIGHT_DIRECTIONAL;
  else if (strcmp(type, "point") != 0)
    rgi_gltf_fail(gltf, "there is no light type '%s'", type);
  if (!gltf->status) gltf->status = rgi_place_light(gltf->loader, &light, world);
}

static void place_tree(gltf_reader *gltf, node_links *links, uint32_t root) {
  for (uint32_t i = root; i != RG_NONE && !links[i].placed; i = next_node(links, root, i)) {
    const gltf_item *node = &gltf->items[GLTF_NODES][i];
    links[i].placed = true;
    (void)rgi_gltf_enter(gltf, GLTF_NODES, node);
    gltf_item *mesh = rgi_gltf_reference(gltf, node->json, "mesh", GLTF_MESHES);
    const gltf_item *camera = rgi_gltf_reference(gltf, node->json, "camera", GLTF_CAMERAS);
    const gltf_item *light = rgi_gltf_reference(
        gltf, rgi_gltf_extension(gltf, node->json, "KHR_lights_punctual"), "light", GLTF_LIGHTS);
    if (mesh) place_mesh(gltf, node->json, mesh, &gltf->world[i]);
    if (camera) place_camera(gltf, camera, &gltf->world[i]);
    if (light && !gltf->loader->geometry_only) place_light(gltf, light, &gltf->world[i]);
  }
}

static void place_scene(gltf_reader *gltf, node_links *links, const gltf_item *scene) {
  (void)rgi_gltf_enter(gltf, GLTF_SCENES, scene);
  const cJSON *roots = rgi_gltf_member(gltf, scene->json, "nodes", cJSON_Array), *index;
  cJSON_ArrayForEach(index, roots) {
    (void)rgi_gltf_enter(gltf, GLTF_SCENES, scene);
    const gltf_item *node = rgi_gltf_item(gltf, index, GLTF_NODES);
    if (node) place_tree(gltf, links, (uint32_t)(node - gltf->items[GLTF_NODES]));
  }
}

/* A file without scenes is a library of parts, and whoever opens it wants to see them. */
static void place_everything(gltf_reader *gltf, node_links *links) {
  for (uint32_t i = 0; i < gltf->counts[GLTF_NODES]; i++)
    if (links[i].parent == RG_NONE) place_tree(gltf, links, i);
  for (size_t i = 0; !gltf->counts[GLTF_NODES] && i < gltf->counts[GLTF_MESHES]; i++)
    add_instance(gltf, rgi_gltf_mesh(gltf, &gltf->items[GLTF_MESHES][i], NULL), NULL);
}

void rgi_gltf_place_nodes(gltf_reader *gltf, const cJSON *root) {
  const gltf_item *scene = rgi_gltf_reference(gltf, root, "scene", GLTF_SCENES);
  if (!scene && gltf->counts[GLTF_SCENES]) scene = gltf->items[GLTF_SCENES];
  gltf->world = rgi_gltf_new(gltf, gltf->counts[GLTF_NODES], sizeof *gltf->world);
  node_links *links = rgi_gltf_new(gltf, gltf->counts[GLTF_NODES], sizeof *links);
  if (!links) return;
  link_nodes(gltf, links);
  if (!gltf->status) find_world_transforms(gltf, links);
  if (!gltf->status && scene) place_scene(gltf, links, scene);
  if (!gltf->status && !scene) place_everything(gltf, links);
  free(links);
}
