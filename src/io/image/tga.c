/* Truevision TGA: true colour, grey or a palette, plain or in runs. */
#include "io/image/image.h"

enum { HEADER_BYTES = 18, PALETTE = 1, TRUE_COLOR = 2, GREY = 3, IN_RUNS = 8 };
enum { FROM_THE_RIGHT = 0x10, FROM_THE_TOP = 0x20 };

typedef struct {
  unsigned kind, depth, flags; /* depths are in bytes */
  unsigned width, height;
  unsigned palette_first, palette_count, palette_depth;
  size_t palette_start;
  bool in_runs;
} tga_header;

static tga_header read_header(const uint8_t *bytes) {
  return (tga_header){.kind = bytes[2] & ~(unsigned)IN_RUNS,
                      .in_runs = bytes[2] & IN_RUNS,
                      .palette_first = rgi_load_u16(bytes + 3, false),
                      .palette_count = bytes[1] ? rgi_load_u16(bytes + 5, false) : 0,
                      .palette_depth = (bytes[7] + 7u) / 8,
                      .palette_start = HEADER_BYTES + (size_t)bytes[0],
                      .width = rgi_load_u16(bytes + 12, false),
                      .height = rgi_load_u16(bytes + 14, false),
                      .depth = (bytes[16] + 7u) / 8,
                      .flags = bytes[17]};
}

bool rgi_looks_like_tga(rgi_image_file file) {
  if (file.size < HEADER_BYTES || file.bytes[1] > 1) return false;
  tga_header header = read_header(file.bytes);
  unsigned color_depth = header.kind == PALETTE ? header.palette_depth : header.depth;
  bool narrow = header.depth == 1 || header.depth == 2;
  bool has_color = color_depth >= 2 && color_depth <= 4;
  return header.kind == GREY
             ? narrow
             : has_color && (header.kind == TRUE_COLOR || (header.kind == PALETTE && narrow));
}

static void read_color(const uint8_t *stored, unsigned depth, uint8_t pixel[4]) {
  for (int i = 0; i < 3; i++)
    pixel[i] = depth > 2 ? stored[2 - i]
                         : (uint8_t)((rgi_load_u16(stored, false) >> 5 * (2 - i) & 31) * 255 / 31);
  pixel[3] = depth == 4 ? stored[3] : 255;
}

static rg_status read_pixel(rgi_image_file file, const tga_header *header, size_t at,
                            uint8_t pixel[4]) {
  const uint8_t *stored = file.bytes + at;
  if (at + header->depth > file.size) return rgi_image_truncated(file);
  if (header->kind == TRUE_COLOR) {
    read_color(stored, header->depth, pixel);
  } else if (header->kind == GREY) {
    memset(pixel, stored[0], 3);
    pixel[3] = header->depth == 2 ? stored[1] : 255;
  } else {
    size_t entry =
        (header->depth == 2 ? rgi_load_u16(stored, false) : *stored) - header->palette_first;
    if (entry >= header->palette_count)
      return rg_fail(RG_ERROR_FORMAT, "byte %zu: a colour is not in the palette", at);
    read_color(file.bytes + header->palette_start + entry * header->palette_depth,
               header->palette_depth, pixel);
  }
  return RG_OK;
}

rg_status rgi_decode_tga(rgi_image_file file, rg_image *image) {
  tga_header header = read_header(file.bytes);
  size_t at = header.palette_start + (size_t)header.palette_count * header.palette_depth;
  size_t width = header.width, height = header.height, packet_left = 0;
  rg_status status = rgi_allocate_image(image, header.width, header.height, false,
                                        (uint64_t)file.size * (header.in_runs ? 64 : 1));
  bool repeats = false, any_alpha = false;
  for (size_t y = 0; y < height && !status; y++) {
    uint8_t *row = image->bytes + 4 * width * (header.flags & FROM_THE_TOP ? y : height - 1 - y);
    for (size_t x = 0; x < width && !status; x++) {
      if (header.in_runs && !packet_left) {
        if (at >= file.size) return rgi_image_truncated(file);
        repeats = file.bytes[at] & 0x80;
        packet_left = (file.bytes[at++] & 0x7Fu) + 1;
      }
      uint8_t *pixel = row + 4 * (header.flags & FROM_THE_RIGHT ? width - 1 - x : x);
      status = read_pixel(file, &header, at, pixel);
      any_alpha |= pixel[3] != 0;
      packet_left -= header.in_runs;
      if (!repeats || !packet_left) at += header.depth;
    }
  }
  /* Many programs write 32 bits and leave the last byte zero. */
  for (size_t i = 0; !status && !any_alpha && i < width * height; i++)
    image->bytes[4 * i + 3] = 255;
  return status;
}
