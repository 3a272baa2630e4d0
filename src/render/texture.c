/* Texture lookups. There are no mipmaps: a pixel's many samples filter the texture instead. */
#include "render/surface.h"

static uint32_t wrapped(int32_t index, uint32_t size, rg_wrap wrap) {
  if ((uint32_t)index < size) return (uint32_t)index;
  if (wrap == RG_WRAP_CLAMP) return index < 0 ? 0 : size - 1;
  int32_t period = (int32_t)(wrap == RG_WRAP_MIRROR ? 2 * size : size);
  index %= period;
  if (index < 0) index += period;
  return (uint32_t)((uint32_t)index < size ? index : period - 1 - index);
}

RGI_INLINE vfloat texel(const rgi_stage *stage, const rg_image *image, size_t index,
                        bool is_color) {
  if (!image->bytes) return load(image->floats + 4 * index);
  const uint8_t *bytes = image->bytes + 4 * index;
  const float *color = is_color ? stage->srgb_decoded : stage->linear_decoded;
  return (vfloat){color[bytes[0]], color[bytes[1]], color[bytes[2]],
                  stage->linear_decoded[bytes[3]]};
}

/* The upper left of the texels that a look-up blends, before wrapping, and how far it is past it.
 */
RGI_INLINE vint texel_of(const rg_image *image, const rg_texture *texture, vfloat uv,
                         vfloat *part) {
  const float(*rows)[3] = texture->transform;
  vfloat at = (vfloat){rows[0][0], rows[1][0]} * uv[0] + (vfloat){rows[0][1], rows[1][1]} * uv[1] +
              (vfloat){rows[0][2], rows[1][2]};
  at = at * (vfloat){(float)image->width, (float)image->height} - (texture->nearest ? 0 : 0.5f);
  at = only(vabs(at) < 0x1p30f, at);
  vint whole = __builtin_convertvector(at, vint);
  whole += __builtin_convertvector(whole, vfloat) > at;
  *part = at - __builtin_convertvector(whole, vfloat);
  return whole;
}

void rgi_prefetch_texels(const rgi_stage *stage, const rg_texture *texture, vfloat uv) {
  const rg_image *image = stage->scene->images + texture->image;
  vfloat part;
  vint whole = texel_of(image, texture, uv, &part);
  size_t column = wrapped(whole[0], image->width, texture->wrap[0]),
         row = wrapped(whole[1], image->height, texture->wrap[1]);
  for (size_t last = row + 1; row <= last && row < image->height; row++) {
    size_t first = 4 * (row * image->width + column);
    __builtin_prefetch(image->bytes ? (const void *)(image->bytes + first) : image->floats + first);
  }
}

vfloat rgi_look_up(const rgi_stage *stage, const rg_texture *texture, vfloat uv, bool is_color) {
  const rg_image *image = stage->scene->images + texture->image;
  vfloat part;
  vint whole = texel_of(image, texture, uv, &part);
  size_t left = wrapped(whole[0], image->width, texture->wrap[0]);
  size_t upper = (size_t)wrapped(whole[1], image->height, texture->wrap[1]) * image->width;
  vfloat above = texel(stage, image, upper + left, is_color);
  if (texture->nearest) return above;
  size_t right = wrapped(whole[0] + 1, image->width, texture->wrap[0]);
  size_t lower = (size_t)wrapped(whole[1] + 1, image->height, texture->wrap[1]) * image->width;
  vfloat below = texel(stage, image, lower + left, is_color);
  above += (texel(stage, image, upper + right, is_color) - above) * part[0];
  below += (texel(stage, image, lower + right, is_color) - below) * part[0];
  return above + (below - above) * part[1];
}
