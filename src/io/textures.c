/* The images that a scene file asks for: each is decoded once, and all on all cores. */
#include "io/image/image.h"
#include "io/loader.h"

#include <string.h>

rg_status rgi_request_image(rgi_loader *loader, const char *name, const void *bytes, size_t size,
                            uint32_t *image) {
  const rgi_image_request *requests = loader->image_requests.items;
  for (size_t i = 0; i < loader->image_requests.count; i++)
    if (requests[i].size == size && strcmp(requests[i].name, name) == 0) {
      *image = requests[i].image;
      return RG_OK;
    }
  rgi_image_request *request = rgi_array_add(&loader->image_requests, 1, sizeof *request);
  if (!request) return RG_ERROR_MEMORY;
  *image = (uint32_t)loader->scene->image_count;
  *request = (rgi_image_request){rgi_new_text(name), .size = size, .image = *image};
  if (bytes) request->bytes = rgi_new_zeroed(size + 1, 1);
  if (!request->name || (bytes && !request->bytes)) return RG_ERROR_MEMORY;
  if (bytes) memcpy(request->bytes, bytes, size);
  return rgi_scene_adopt_image(loader->scene, &(rg_image){0});
}

rg_status rgi_request_image_file(rgi_loader *loader, const char *referrer, const char *name,
                                 uint32_t *image) {
  char path[PATH_MAX];
  *image = RG_NONE;
  if (!rgi_find_file(referrer, name, path))
    return rgi_warn(loader, "the texture '%s' is missing", name);
  return rgi_request_image(loader, path, NULL, 0, image);
}

static void decode(void *context, size_t item, unsigned worker) {
  (void)worker;
  rgi_loader *loader = context;
  rgi_image_request *request = (rgi_image_request *)loader->image_requests.items + item;
  rg_image *image = &loader->scene->images[request->image];
  request->status =
      request->bytes
          ? rgi_decode_image((rgi_image_file){request->name, request->bytes, request->size}, image)
          : rg_image_read(request->name, image);
  if (request->status)
    (void)snprintf(request->message, sizeof request->message, "%s", rg_error_message());
}

typedef struct {
  uint32_t index; /* once the images that failed are gone */
  bool opaque, grey;
} image_summary;

static image_summary summarize(const rg_image *image) {
  uint8_t alpha = 255, tint = 0;
  for (size_t i = 0; image->bytes && i < (size_t)image->width * image->height; i++) {
    const uint8_t *pixel = image->bytes + 4 * i;
    alpha &= pixel[3];
    tint |= (pixel[0] ^ pixel[1]) | (pixel[0] ^ pixel[2]);
  }
  return (image_summary){RG_NONE, alpha == 255, image->bytes && !tint};
}

static rg_status settle_textures(rgi_loader *loader, rg_material *material,
                                 const image_summary *summaries) {
  rg_status status = RG_OK;
  for (int slot = 0; slot < RG_TEXTURE_SLOTS && !status; slot++) {
    rg_texture *texture = &material->textures[slot];
    if (texture->image == RG_NONE) continue;
    image_summary summary = summaries[texture->image - loader->earlier.image_count];
    texture->image = summary.index;
    if (slot == RG_TEXTURE_ALPHA && texture->channel == RGI_ALPHA_OR_GREY)
      texture->channel = summary.opaque ? 0 : 3;
    /* Files give normal maps and height maps under one name. */
    if (slot == RG_TEXTURE_NORMAL && summary.grey) {
      texture->image = RG_NONE;
      status = rgi_warn(loader, "bump maps that hold heights, not normals, are left out");
    }
  }
  return status;
}

rg_status rgi_finish_images(rgi_loader *loader) {
  rg_scene *scene = loader->scene;
  const rgi_image_request *requests = loader->image_requests.items;
  rg_parallel_for(0, NULL, loader->image_requests.count, decode, loader);
  rg_status status = RG_OK;
  for (size_t i = 0; i < loader->image_requests.count && !status; i++) {
    if (requests[i].status == RG_ERROR_MEMORY)
      status = rgi_out_of_memory();
    else if (requests[i].status)
      status = rgi_warn(loader, "a texture is left out: %s", requests[i].message);
  }
  if (status) return status;

  size_t first = loader->earlier.image_count, count = scene->image_count - first;
  image_summary *summaries = rgi_new_zeroed(count, sizeof *summaries);
  if (!summaries) return RG_ERROR_MEMORY;
  scene->image_count = first;
  for (size_t i = 0; i < count; i++) {
    rg_image image = scene->images[first + i];
    summaries[i] = summarize(&image);
    if (!image.width) continue;
    summaries[i].index = (uint32_t)scene->image_count;
    scene->images[scene->image_count++] = image;
  }
  for (size_t i = loader->earlier.material_count; i < scene->material_count && !status; i++)
    status = settle_textures(loader, &scene->materials[i], summaries);
  free(summaries);
  return status;
}

void rgi_free_image_requests(rgi_loader *loader) {
  rgi_image_request *requests = loader->image_requests.items;
  for (size_t i = 0; i < loader->image_requests.count; i++) {
    free(requests[i].name);
    free(requests[i].bytes);
  }
  free(requests);
  loader->image_requests = (rgi_array){0};
}
