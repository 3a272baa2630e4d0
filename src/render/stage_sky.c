/* Prepares an environment map, and the quadtree by which it is sampled. */
#include "render/surface.h"

enum { MAX_LEVELS = 10 };

static rg_status set_texels(const rgi_stage *stage, const rg_image *map, rgi_sky *sky) {
  size_t pixels = (size_t)map->width * map->height;
  if (!pixels || pixels > RG_MAX_IMAGE_PIXELS || (!map->floats && !map->bytes))
    return rg_fail(RG_ERROR_ARGUMENT, "the environment map has no pixels, or too many");
  sky->width = map->width, sky->height = map->height;
  sky->texels = map->floats;
  if (map->floats) return RG_OK;
  sky->texels = sky->decoded = rgi_new_zeroed(pixels, 4 * sizeof(float));
  if (!sky->decoded) return RG_ERROR_MEMORY;
  for (size_t i = 0; i < 4 * pixels; i++) sky->decoded[i] = stage->srgb_decoded[map->bytes[i]];
  return RG_OK;
}

/* Texels first <= i < end have light in a cell. Bilinear lookups spread each by half a texel, and
 * the rim of a sun that only paths could find would make fireflies. */
typedef struct {
  int64_t first, end;
} texel_span;

static texel_span span_of(size_t cell, size_t cells, uint32_t texels) {
  double size = (double)texels / (double)cells;
  return (texel_span){(int64_t)floor((double)cell * size - 0.5),
                      (int64_t)ceil((double)(cell + 1) * size + 0.5)};
}

static float cell_brightness(const rgi_sky *sky, texel_span columns, texel_span rows) {
  vfloat sum = {0};
  for (int64_t y = rows.first; y < rows.end; y++) {
    const float *row =
        sky->texels + (size_t)RGI_MIN(RGI_MAX(y, 0), sky->height - 1) * sky->width * 4;
    for (int64_t x = columns.first; x < columns.end; x++)
      sum += vmin(positive(load(row + 4 * (x < 0            ? sky->width - 1
                                           : x < sky->width ? x
                                                            : 0))),
                  splat(1e25f));
  }
  return dot3(sum, load(sky->color)) /
         (float)((columns.end - columns.first) * (rows.end - rows.first));
}

static float row_sine(size_t row, size_t side) {
  return sin_turns(splat(((float)row + 0.5f) / (float)(2 * side)))[0];
}

/* Fills the leaves with what is above the sky's mean, since paths find the rest well: Karlik et
 * al., "MIS Compensation", 2019. Returns their sum, or 0 if the sky is too even to be worth it. */
static double weigh_cells(const rgi_sky *sky, size_t side) {
  double light = 0, area = 0, excess = 0;
  for (size_t y = 0; y < side; y++) {
    texel_span rows = span_of(y, side, sky->height);
    double sine = row_sine(y, side);
    for (size_t x = 0; x < side; x++) {
      sky->densities[y * side + x] = cell_brightness(sky, span_of(x, side, sky->width), rows);
      light += sky->densities[y * side + x] * sine;
      area += sine;
    }
  }
  for (size_t y = 0; y < side; y++) {
    double sine = row_sine(y, side);
    for (float *cell = sky->densities + y * side; cell < sky->densities + (y + 1) * side; cell++) {
      *cell = (float)(RGI_MAX(*cell - light / area, 0) * sine);
      excess += *cell;
    }
  }
  return excess > 0.05 * light ? excess : 0;
}

static size_t nodes_above(unsigned level) { return (((size_t)1 << 2 * level) - 1) / 3; }

static float node_sum(const float shares[4]) {
  return shares[0] + shares[1] + shares[2] + shares[3];
}

static void build_quadtree(const rgi_sky *sky) {
  for (unsigned level = sky->levels; level-- > 0;) {
    size_t side = (size_t)1 << level;
    float(*nodes)[4] = sky->shares + nodes_above(level),
    (*below)[4] = sky->shares + nodes_above(level + 1);
    for (size_t node = 0; node < side * side; node++)
      for (size_t k = 0; k < 4; k++) {
        size_t child = (2 * (node >> level) + k / 2) * 2 * side + 2 * (node & (side - 1)) + k % 2;
        nodes[node][k] = level + 1 == sky->levels ? sky->densities[child] : node_sum(below[child]);
      }
  }
  for (size_t node = 0; node < nodes_above(sky->levels); node++) {
    float sum = node_sum(sky->shares[node]);
    store(sky->shares[node], sum > 0 ? load(sky->shares[node]) / sum : splat(0.25f));
  }
}

static rg_status prepare_sampling(rgi_sky *sky) {
  sky->levels = 5;
  while (sky->levels < MAX_LEVELS && 1u << sky->levels < sky->width) sky->levels++;
  size_t side = (size_t)1 << sky->levels;
  sky->densities = rgi_new_zeroed(side * side, sizeof *sky->densities);
  if (!sky->densities) return RG_ERROR_MEMORY;
  double total = weigh_cells(sky, side);
  if (total == 0) return RG_OK;
  for (size_t i = 0; i < side * side; i++)
    sky->densities[i] = (float)(sky->densities[i] / total * (double)(side * side));
  sky->shares = rgi_new_zeroed(nodes_above(sky->levels), sizeof *sky->shares);
  if (!sky->shares) return RG_ERROR_MEMORY;
  build_quadtree(sky);
  return RG_OK;
}

rg_status rgi_stage_sky(rgi_stage *stage, const rg_environment *environment) {
  rgi_sky *sky = &stage->sky;
  for (unsigned c = 0; c < 3; c++) {
    sky->color[c] = environment->color[c];
    if (!(sky->color[c] >= 0 && sky->color[c] < INFINITY))
      return rg_fail(RG_ERROR_ARGUMENT, "the environment's colour must be finite and not negative");
  }
  sky->sampled_twice = !environment->map && !stage->has_emitters && !stage->sun_count;
  if (!environment->map) return RG_OK;
  if (!vec_is_finite(vec_of(environment->up)) || !isfinite(environment->rotation))
    return rg_fail(RG_ERROR_ARGUMENT, "the environment's pole and rotation must be finite");
  upright_axes axes = axes_about(vec_of(environment->up));
  double angle = environment->rotation * RADIANS_PER_DEGREE;
  vec_store_floats(sky->up, axes.up);
  vec_store_floats(sky->right,
                   vec_along(vec_scale(axes.right, cos(angle)), -sin(angle), axes.back));
  vec_store_floats(sky->back, vec_along(vec_scale(axes.back, cos(angle)), sin(angle), axes.right));
  rg_status status = set_texels(stage, environment->map, sky);
  return status == RG_OK ? prepare_sampling(sky) : status;
}
