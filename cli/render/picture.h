/* Writing what render and merge make: pictures and checkpoints. */
#pragma once

#include "options.h"

#include <raygrove_render.h>

#define CHECKPOINT_EXTENSION ".checkpoint"

typedef struct {
  const char *path;
  float exposure;
  bool denoise;
} picture_settings;

/* -o, --exposure and --denoise. */
extern const option_entry picture_options[];

/* Each is null, or has the film's size. */
typedef struct {
  float *albedo, *normal, *depth;
  bool stored; /* in an EXR file, and not only a guide for the denoiser */
} picture_layers;

bool is_checkpoint_name(const char *path);
/* The checkpoint that goes with an output, which may be one itself. The caller frees the name. */
rg_status checkpoint_beside(const char *path, char **name);

/* Both fail now as the writing would fail later. */
rg_status check_writable(const char *path);
rg_status check_picture(const picture_settings *settings);

/* Writes linear `rgb`, or for a PNG `srgb` if that is not null. `layers` may be null. */
rg_status write_picture(const picture_settings *settings, rg_film_info size, const float *rgb,
                        const uint8_t *srgb, const picture_layers *layers);
/* Writes the film as a picture, denoised if that was asked for, or as a checkpoint. */
rg_status write_film(const picture_settings *settings, const rg_film *film,
                     const picture_layers *layers);

rg_status write_checkpoint(const char *path, const rg_film *film);
/* Adds a checkpoint to *film, or makes that from it if it is null. */
rg_status add_checkpoint(const char *path, rg_film **film);
