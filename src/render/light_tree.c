/* Builds the tree that light_sampling.h descends, by halving the lights' bounds. */
#include "render/surface.h"

typedef struct {
  vfloat lo, hi, normal;
  float power;
  uint32_t light;
  rgi_light_kind kind;
} emitter;

typedef struct {
  rgi_stage *stage;
  uint32_t node_count;
} tree_builder;

/* Of a light that varies. It never reaches zero, as a few lookups can miss a bright spot. */
static vfloat typical_emission(const rgi_stage *stage, const rgi_light *light) {
  enum { SIDE = 3 };
  vfloat sum = load_xyz(light->emission) * 0.01f;
  for (unsigned i = 0; i < SIDE * SIDE; i++) {
    unsigned row = i / SIDE, column = i % SIDE;
    float u = ((float)column + 1.0f / 3) / SIDE, v = ((float)row + 1.0f / 3) / SIDE, color[4];
    if (row + column >= SIDE) u = 1 - u - 1.0f / (3 * SIDE), v = 1 - v - 1.0f / (3 * SIDE);
    rgi_light_emission(stage, light, u, v, color);
    sum += load(color) / (SIDE * SIDE);
  }
  return sum;
}

static emitter emitter_of(const rgi_stage *stage, uint32_t index) {
  const rgi_light *light = stage->lights + index;
  vfloat at = load_xyz(light->position);
  vfloat second = at + load_xyz(light->edge_u), third = at + load_xyz(light->edge_v);
  vfloat fourth = light->is_parallelogram ? second + load_xyz(light->edge_v) : at;
  float reach = light->kind == LIGHT_SPHERE ? light->radius : 0;
  vfloat emission = light->varies ? typical_emission(stage, light) : load_xyz(light->emission);
  emitter found = {vmin(vmin(at, fourth), vmin(second, third)) - reach,
                   vmax(vmax(at, fourth), vmax(second, third)) + reach,
                   load_xyz(light->normal),
                   dot3(emission, splat(light->area)),
                   index,
                   light->kind};
  /* The structure skips what is not finite, or is out of range. */
  bool valid =
      found.power < INFINITY && !any(~(vabs(at) + vabs(second) + vabs(third) + reach < 1e18f));
  return valid ? found : (emitter){.light = index};
}

static rgi_light_cluster cluster_of(const emitter *emitters, size_t count) {
  vfloat lo = emitters->lo, hi = emitters->hi, sum = {0};
  double power = 0;
  bool two_sided = false, all_round = false;
  for (size_t i = 0; i < count; i++) {
    lo = vmin(lo, emitters[i].lo), hi = vmax(hi, emitters[i].hi);
    power += emitters[i].power;
    two_sided |= emitters[i].kind == LIGHT_TWO_SIDED;
    all_round |= emitters[i].kind >= LIGHT_SPHERE;
  }
  for (size_t i = 0; i < count; i++)
    sum += times_sign(emitters[i].normal, splat(two_sided ? dot3(emitters[i].normal, sum) : 1));
  vfloat axis = unit_or(sum, (vfloat){1});
  float least_cosine = all_round ? -1 : 1;
  for (size_t i = 0; i < count; i++) {
    float cosine = dot3(emitters[i].normal, axis);
    least_cosine = RGI_MIN(least_cosine, two_sided ? fabsf(cosine) : cosine);
  }
  rgi_light_cluster cluster = {.power = (float)RGI_MIN(power, 1e36), .two_sided = two_sided};
  store(cluster.center, (lo + hi) / 2);
  store(cluster.axis, axis);
  cluster.radius = sqrtf(dot3(hi - lo, hi - lo)) / 2;
  cluster.spread = sqrtf(2 - 2 * RGI_MIN(least_cosine, 1));
  return cluster;
}

/* Returns the size of the first part. Both fit in `levels` more levels of the tree. */
static size_t split(emitter *emitters, size_t count, unsigned levels) {
  vfloat lo = splat(INFINITY), hi = -lo;
  for (size_t i = 0; i < count; i++) {
    vfloat middle = emitters[i].lo + emitters[i].hi;
    lo = vmin(lo, middle), hi = vmax(hi, middle);
  }
  vfloat size = hi - lo;
  unsigned axis = size[1] > size[0];
  if (size[2] > size[axis]) axis = 2;
  size_t first = 0;
  for (size_t i = 0; i < count; i++) {
    if ((emitters[i].lo + emitters[i].hi)[axis] >= ((lo + hi) / 2)[axis]) continue;
    emitter moved = emitters[i];
    emitters[i] = emitters[first];
    emitters[first++] = moved;
  }
  size_t most = RGI_MAX(first, count - first);
  return most < count && most <= (size_t)1 << levels ? first : count / 2;
}

/* NOLINTNEXTLINE(misc-no-recursion): a trail has 32 bits, and so the tree has 32 levels at most. */
static uint32_t build(tree_builder *builder, emitter *emitters, size_t count, unsigned depth,
                      uint32_t trail) {
  if (count == 1) {
    builder->stage->lights[emitters->light].trail = trail;
    return LIGHT_LEAF | emitters->light;
  }
  uint32_t node = builder->node_count++;
  size_t bounds[3] = {0, split(emitters, count, 31 - depth), count};
  for (uint32_t child = 0; child < 2; child++) {
    emitter *part = emitters + bounds[child];
    size_t size = bounds[child + 1] - bounds[child];
    rgi_light_cluster *cluster = builder->stage->light_nodes[node].children + child;
    *cluster = cluster_of(part, size);
    cluster->link = build(builder, part, size, depth + 1, trail | child << depth);
  }
  return node;
}

rg_status rgi_stage_light_tree(rgi_stage *stage) {
  if (!stage->light_count) return RG_OK;
  stage->light_nodes = rgi_new_zeroed(stage->light_count, sizeof *stage->light_nodes);
  emitter *emitters = rgi_new_zeroed(stage->light_count, sizeof *emitters);
  bool allocated = stage->light_nodes && emitters;
  if (allocated) {
    for (uint32_t i = 0; i < stage->light_count; i++) emitters[i] = emitter_of(stage, i);
    stage->light_root = build(&(tree_builder){.stage = stage}, emitters, stage->light_count, 0, 0);
  }
  free(emitters);
  return allocated ? RG_OK : RG_ERROR_MEMORY;
}
