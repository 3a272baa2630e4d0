/* raygrove merge: one picture from the checkpoints of several renders. */
#include "commands.h"
#include "render/picture.h"
#include "terminal.h"

#include <stdlib.h>

/* A picture stands for the checkpoint that was written beside it. */
static rg_status add_part(const char *path, rg_film **film) {
  rg_image_format format;
  if (rg_image_format_of(path, &format) != RG_OK) return add_checkpoint(path, film);
  char *name;
  TRY(checkpoint_beside(path, &name));
  rg_status status = add_checkpoint(name, film);
  free(name);
  return status;
}

static void summarize(const char *path, const rg_film *film, size_t parts) {
  rg_film_info info = rg_film_get_info(film);
  rg_sample_range gap = rg_film_gap(film, (rg_sample_range){0, RG_MAX_SAMPLES});
  if (gap.end < RG_MAX_SAMPLES && !is_checkpoint_name(path))
    warn_user("no part has the samples %u:%u; the picture is noisier without them", gap.first,
              gap.end);
  (void)fprintf(stderr, "%s: %ux%u, %u spp from %zu part%s\n", path, info.width, info.height,
                info.samples, parts, parts == 1 ? "" : "s");
}

static rg_status run(void *settings, operands files) {
  const picture_settings *picture = settings;
  TRY(check_picture(picture));
  rg_film *film = NULL;
  rg_status status = RG_OK;
  for (size_t i = 0; i < files.count && status == RG_OK; i++)
    status = add_part(files.names[i], &film);
  if (status == RG_OK) status = write_film(picture, film, NULL);
  if (status == RG_OK) summarize(picture->path, film, files.count);
  rg_film_free(film);
  return status;
}

const command_entry merge_command = {
    .name = "merge",
    .summary = "Join the parts of a render that was split by --sample-range",
    .usage = "PART... [OPTIONS]",
    .description =
        "Adds up the samples of several renders of one scene. The result has the same bits as one "
        "render of "
        "them all. Parts of different scenes, and parts with samples in common, are refused.\n\n"
        "PART is a checkpoint, or a picture that has its checkpoint beside it.",
    .examples = "raygrove merge part*.checkpoint -o room.exr\n"
                "raygrove merge monday.png tuesday.png -o both.checkpoint\n",
    .groups = (const option_group[]){{"Output", picture_options, 0}, {0}},
    .operand = "PART",
    .may_replace_operands = true,
    .settings_size = sizeof(picture_settings),
    .defaults = &(const picture_settings){.path = "render.png"},
    .run = run,
};
