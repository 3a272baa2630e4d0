/* raygrove render: its options, and the way from them to a renderer. */
#include "camera_options.h"
#include "commands.h"
#include "render/progressive.h"
#include "render/views.h"
#include "scene_input.h"
#include "terminal.h"

#include <math.h>
#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_SAMPLES = 64, DEFAULT_SIDE = 800 };

typedef struct {
  picture_settings picture;
  progressive_settings progress;
  camera_settings camera;
  structure_settings structure;
  rg_render_options options;
  unsigned size[2], samples, camera_number;
  view_kind view;
  const char *environment;
  float environment_scale;
  double environment_rotation;
} render_settings;

static bool split_whole_numbers(const char *text, const char *separators, double *numbers,
                                size_t count, double limit) {
  bool valid = split_numbers(text, separators, numbers, count) == count;
  for (size_t i = 0; valid && i < count; i++)
    valid = numbers[i] >= 0 && numbers[i] <= limit && numbers[i] == floor(numbers[i]);
  return valid;
}

static rg_status parse_crop(const option_entry *option, const char *text, void *field) {
  double n[4];
  if (!split_whole_numbers(text, ",x", n, 4, RG_MAX_IMAGE_SIDE) || n[2] == 0 || n[3] == 0)
    return option_error(option, text,
                        "the left, top, width and height in pixels, such as 100,50,320,240");
  *(rg_crop *)field = (rg_crop){(uint32_t)n[0], (uint32_t)n[1], (uint32_t)n[2], (uint32_t)n[3]};
  return RG_OK;
}

static rg_status parse_range(const option_entry *option, const char *text, void *field) {
  double n[2];
  if (!split_whole_numbers(text, ":,", n, 2, RG_MAX_SAMPLES) || n[0] >= n[1])
    return option_error(option, text,
                        "a first sample and a larger end of at most 2^24, such as 64:128");
  *(rg_sample_range *)field = (rg_sample_range){(uint32_t)n[0], (uint32_t)n[1]};
  return RG_OK;
}

#define AT(field) offsetof(render_settings, field)

static const option_entry image_options[] = {
    {"size", "WxH", parse_size, AT(size),
     "In pixels (default: 800x600, or the shape of the scene's camera)", .min = 1,
     .max = RG_MAX_IMAGE_SIDE},
    {"crop", "X,Y,W,H", parse_crop, AT(options.crop),
     .help = "Render and write only this part, counted from the top left"},
    {"spp", "N", parse_unsigned, AT(samples),
     "Samples for each pixel (default: 64, or as many as --time-limit allows)", .min = 1,
     .max = RG_MAX_SAMPLES},
    {"max-depth", "N", parse_unsigned, AT(options.max_depth),
     "1 shows emitters only and 2 adds direct light (default: 0, no limit)", .max = UINT32_MAX},
    {"seed", "N", parse_uint64, AT(options.seed), "Another seed gives other noise (default: 0)",
     .max = INFINITY},
    {"view", VIEW_NAMES, parse_choice, AT(view),
     .help = "Show the geometry, or the structure's work for each ray as a heat map"},
    {"layers", NULL, parse_flag, AT(progress.with_layers),
     .help = "Add albedo, normal and depth channels to an EXR file"},
    {0}};

static const option_entry lens_options[] = {
    {"camera", "N", parse_unsigned, AT(camera_number),
     "Which of the scene's cameras to start from (default: 1)", .min = 1, .max = UINT32_MAX},
    {"aperture", "RADIUS", parse_double, AT(options.lens_radius),
     "Of the lens, in the scene's units (default: 0, a pinhole)", .max = INFINITY},
    {"focus", "DISTANCE", parse_double, AT(options.focus_distance),
     "What is sharp (default: the middle of the picture)", .max = INFINITY},
    {0}};

static const option_entry environment_options[] = {
    {"env", "FILE|R,G,B", parse_text, AT(environment),
     .help = "A latitude-longitude map or a constant sky (default: none, or daylight if the scene "
             "has no lights)",
     .file = FILE_READ},
    {"env-scale", "FACTOR", parse_float, AT(environment_scale), "Multiply its radiance",
     .max = 1e12},
    {"env-rotate", "DEGREES", parse_double, AT(environment_rotation),
     "Turn the map about the up axis", .min = -360, .max = 360},
    {0}};

static const option_entry progress_options[] = {
    {"time-limit", "SECONDS", parse_double, AT(progress.time_limit),
     "Stop sampling after this long, and keep a checkpoint", .min = 0.001, .max = INFINITY},
    {"refresh", "SECONDS", parse_double, AT(progress.refresh),
     "Write the picture and a checkpoint this often (default: 5; 0: never)", .max = INFINITY},
    {"resume", NULL, parse_flag, AT(progress.resume),
     .help = "Go on from the checkpoint, to the same picture as an unbroken render"},
    {"checkpoint", "FILE", parse_text, AT(progress.checkpoint),
     .help = "Keep it here, even when done (default: the output's name + " CHECKPOINT_EXTENSION ")",
     .file = FILE_WRITTEN},
    {"sample-range", "FIRST:END", parse_range, AT(progress.samples),
     .help = "Render samples FIRST to END - 1 only, and keep a checkpoint for raygrove merge"},
    {0}};

/* What a render holds, so that one function can free it. */
typedef struct {
  rg_scene scene;
  rg_image map;
  rg_environment environment;
  rg_scene_camera camera;
  rg_renderer *renderer;
  char *checkpoint;
  int stop_signal;
} render_job;

static rg_status settle_samples(render_settings *settings) {
  progressive_settings *progress = &settings->progress;
  bool partial = progress->samples.end > 0;
  progress->keep_checkpoint =
      partial || progress->checkpoint || is_checkpoint_name(settings->picture.path);
  if (partial && settings->samples && progress->samples.end > settings->samples)
    return rg_fail(RG_ERROR_ARGUMENT, "--sample-range ends past the %u samples of --spp",
                   settings->samples);
  if (!partial)
    progress->samples.end = settings->samples          ? settings->samples
                            : progress->time_limit > 0 ? RG_MAX_SAMPLES
                                                       : DEFAULT_SAMPLES;
  return RG_OK;
}

static rg_status check_outputs(const render_settings *settings) {
  TRY(check_picture(&settings->picture));
  rg_image_format format = RG_IMAGE_PNG;
  bool is_picture = rg_image_format_of(settings->picture.path, &format) == RG_OK;
  if (settings->progress.with_layers && (format != RG_IMAGE_EXR || settings->view != VIEW_LIGHT))
    return rg_fail(RG_ERROR_ARGUMENT, "--layers needs an .exr output, and no --view");
  if (settings->view != VIEW_LIGHT)
    return is_picture ? RG_OK : rg_fail(RG_ERROR_ARGUMENT, "--view needs a picture as output");
  if (is_picture && strcmp(settings->picture.path, settings->progress.checkpoint) == 0)
    return rg_fail(RG_ERROR_ARGUMENT, "the checkpoint and the picture need different names");
  return check_writable(settings->progress.checkpoint);
}

static rg_status choose_environment(render_settings *settings, render_job *job) {
  if (!settings->environment &&
      (settings->environment_scale != 1 || settings->environment_rotation != 0))
    return rg_fail(RG_ERROR_ARGUMENT, "--env-scale and --env-rotate need --env");
  if (!settings->environment) return RG_OK;
  double color[3] = {1, 1, 1}, given[3];
  size_t numbers = split_numbers(settings->environment, ",", given, 3);
  if (numbers == 2)
    return rg_fail(RG_ERROR_ARGUMENT, "--env expects a file or three numbers, not '%s'",
                   settings->environment);
  job->environment = (rg_environment){.map = numbers ? NULL : &job->map,
                                      .rotation = settings->environment_rotation};
  for (unsigned c = 0; c < 3; c++) {
    if (numbers) color[c] = given[c % numbers];
    job->environment.color[c] = (float)color[c] * settings->environment_scale;
    job->environment.up[c] = settings->camera.up.xyz[c];
  }
  settings->options.environment = &job->environment;
  return numbers ? RG_OK : rg_image_read(settings->environment, &job->map);
}

static rg_status choose_view(render_settings *settings, render_job *job) {
  rg_camera_request request = camera_request(&settings->camera, &job->scene);
  if (settings->camera_number > job->scene.camera_count)
    return rg_fail(RG_ERROR_ARGUMENT, "--camera %u was asked for, but the scene has %zu",
                   settings->camera_number, job->scene.camera_count);
  if (settings->camera_number) request.start += settings->camera_number - 1;
  unsigned *size = settings->size;
  if (!size[0]) {
    double aspect = request.start && request.start->aspect > 0 ? request.start->aspect : 4.0 / 3;
    size[0] = (unsigned)fmax(1, round(DEFAULT_SIDE * fmin(aspect, 1)));
    size[1] = (unsigned)fmax(1, round(DEFAULT_SIDE / fmax(aspect, 1)));
  }
  settings->options.width = size[0], settings->options.height = size[1];
  settings->options.camera = &job->camera;
  /* Finding the bounds takes a pass over the scene, and only framing and aiming need them. */
  rg_box_f64 bounds = request.start || (request.eye && request.look_at)
                          ? (rg_box_f64){0}
                          : rg_scene_framing_bounds(&job->scene);
  return rg_place_camera(&request, &bounds, (double)size[0] / size[1], &job->camera);
}

static void summarize(const render_settings *settings, rg_film_info size, const render_job *job,
                      const progressive_result *result, double started) {
  size_t triangles = rg_scene_triangle_count(&job->scene);
  (void)fprintf(stderr, "%s: %ux%u, %u spp, %s %s in %s (%s sampling at %.1f Mrays/s)\n",
                settings->picture.path, size.width, size.height, result->samples,
                format_count(triangles).text, geometry_noun(RG_GEOMETRY_TRIANGLES, triangles),
                format_duration(seconds_now() - started).text,
                format_duration(result->seconds).text,
                (double)result->rays / fmax(result->seconds, 1e-9) / 1e6);
  if (result->unfinished)
    (void)fprintf(stderr, "Stopped %s. Add --resume to go on from %s.\n",
                  result->stop_signal ? "early" : "at the time limit",
                  settings->progress.checkpoint);
}

static rg_status render(render_settings *settings, operands files, ranks group, render_job *job) {
  double started = seconds_now();
  TRY(settle_samples(settings));
  TRY(checkpoint_beside(settings->picture.path, &job->checkpoint));
  if (!settings->progress.checkpoint) settings->progress.checkpoint = job->checkpoint;
  if (group.own == 0) TRY(check_outputs(settings));
  TRY(choose_environment(settings, job));
  TRY(files.count ? load_scene(files, false, &job->scene) : rg_scene_add_cornell_box(&job->scene));
  TRY(choose_view(settings, job));
  settings->options.build = settings->structure.build;
  TRY(rg_renderer_create(&job->scene, &settings->options, &job->renderer));
  if (group.own == 0) report_skipped(rg_renderer_accel(job->renderer));

  const rg_crop *crop = &settings->options.crop;
  rg_film_info size = {crop->width ? crop->width : settings->size[0],
                       crop->width ? crop->height : settings->size[1], 0};
  if (settings->view != VIEW_LIGHT)
    return group.own == 0 ? write_view(job->renderer, settings->view, size, &settings->picture)
                          : RG_OK;
  progressive_result result;
  TRY(render_progressively(job->renderer, group, &settings->progress, &settings->picture, &result));
  if (group.own == 0) summarize(settings, size, job, &result, started);
  job->stop_signal = result.stop_signal;
  return RG_OK;
}

static rg_status run(void *settings, operands files) {
  ranks group;
  TRY(ranks_start(&group));
  render_job job = {0};
  rg_status status = render(settings, files, group, &job);
  rg_renderer_free(job.renderer);
  rg_scene_free(&job.scene);
  rg_image_free(&job.map);
  free(job.checkpoint);
  if (status == RG_OK) ranks_finish(group);
  if (job.stop_signal) {
    /* Dying of the signal tells a shell to stop its loop too. */
    (void)signal(job.stop_signal, SIG_DFL);
    (void)raise(job.stop_signal);
  }
  return status;
}

const command_entry render_command = {
    .name = "render",
    .summary = "Path-trace a scene, or the built-in Cornell box",
    .usage = "[SCENE...] [OPTIONS]",
    .description = "Renders with an unbiased path tracer. A scene without a camera is framed, and "
                   "one without lights is lit. "
                   "Ctrl-C saves the picture and a checkpoint. Under mpirun, the processes share "
                   "the samples." SCENE_HELP,
    .examples = "raygrove render dragon.ply -o dragon.png\n"
                "raygrove render -o cornell.png --spp 256\n"
                "raygrove render room.glb --env sky.hdr --eye 0,1.6,4 --look-at 0,1,0 -o room.exr "
                "--layers\n"
                "raygrove render room.glb --spp 10000 --time-limit 3600 --resume -o room.png\n"
                "raygrove render dragon.ply --accel kdtree --view cost -o cost.png\n",
    .groups = (const option_group[]){{"Picture", picture_options, AT(picture)},
                                     {NULL, image_options, 0},
                                     {"Camera", camera_options, AT(camera)},
                                     {NULL, lens_options, 0},
                                     {"Environment", environment_options, 0},
                                     {"Long renders", progress_options, 0},
                                     STRUCTURE_GROUPS(AT(structure)),
                                     {0}},
    .settings_size = sizeof(render_settings),
    .defaults = &(const render_settings){.picture.path = "render.png",
                                         .progress.refresh = 5,
                                         .environment_scale = 1},
    .run = run,
};
