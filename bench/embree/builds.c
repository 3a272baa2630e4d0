/* Building a scene in both libraries. */
#include "embree/contest.h"

static void build_ours(void *context) {
  contest *match = context;
  const bench_scene *scene = match->scene;
  rg_mesh mesh = mesh_view(&scene->mesh);
  require_ok(rg_build(&mesh, &match->options, &match->ours));
  if (!scene->instances) return;
  rg_accel *object = match->ours;
  for (size_t i = 0; i < scene->instance_count; i++) scene->instances[i].accel = object;
  require_ok(
      rg_build_instances(scene->instances, scene->instance_count, &match->options, &match->ours));
  rg_free(object);
}

static RTCScene new_embree_scene(const contest *match, enum RTCBuildQuality quality,
                                 enum RTCSceneFlags flags) {
  const bench_scene *scene = match->scene;
  rg_mesh mesh = mesh_view(&scene->mesh);
  RTCScene object = embree_scene(match->device, &mesh, quality, flags);
  if (!scene->instances) return object;

  RTCScene top = rtcNewScene(match->device);
  rtcSetSceneBuildQuality(top, quality);
  rtcSetSceneFlags(top, flags);
  for (size_t i = 0; i < scene->instance_count; i++) {
    float transform[12];
    for (int k = 0; k < 12; k++) transform[k] = (float)scene->instances[i].transform[k / 4][k % 4];
    RTCGeometry instance = rtcNewGeometry(match->device, RTC_GEOMETRY_TYPE_INSTANCE);
    rtcSetGeometryInstancedScene(instance, object);
    rtcSetGeometryTransform(instance, 0, RTC_FORMAT_FLOAT3X4_ROW_MAJOR, transform);
    rtcCommitGeometry(instance);
    rtcAttachGeometry(top, instance);
    rtcReleaseGeometry(instance);
  }
  rtcCommitScene(top);
  rtcReleaseScene(object);
  return top;
}

static void build_theirs(void *context) {
  static const enum RTCBuildQuality qualities[] = {[RG_QUALITY_DEFAULT] = RTC_BUILD_QUALITY_MEDIUM,
                                                   [RG_QUALITY_FAST] = RTC_BUILD_QUALITY_LOW,
                                                   [RG_QUALITY_HIGH] = RTC_BUILD_QUALITY_HIGH};
  contest *match = context;
  size_t before = embree_bytes();
  match->theirs = new_embree_scene(match, qualities[match->options.quality], match->flags);
  match->their_bytes = embree_bytes() - before;
}

static void drop_ours(void *context) {
  contest *match = context;
  rg_free(match->ours);
  match->ours = NULL;
}

static void drop_theirs(void *context) {
  contest *match = context;
  if (match->theirs) rtcReleaseScene(match->theirs);
  match->theirs = NULL;
}

void prepare_contest(contest *match, rg_quality quality, enum RTCSceneFlags flags) {
  if (quality != match->options.quality) drop_ours(match);
  if (quality != match->options.quality || flags != match->flags) drop_theirs(match);
  match->options.quality = quality;
  match->flags = flags;
  if (!match->ours) build_ours(match);
  if (!match->theirs) build_theirs(match);
}

RTCScene referee_scene(contest *match) {
  if (!match->referee)
    match->referee =
        new_embree_scene(match, RTC_BUILD_QUALITY_MEDIUM,
                         RTC_SCENE_FLAG_ROBUST | RTC_SCENE_FLAG_FILTER_FUNCTION_IN_ARGUMENTS);
  return match->referee;
}

void end_contest(contest *match) {
  drop_ours(match);
  drop_theirs(match);
  if (match->referee) rtcReleaseScene(match->referee);
}

/* Small scenes get more rounds, because one build of them is too short to time well. */
static unsigned build_rounds(const contest *match) {
  return match->rounds * (match->scene->mesh.triangle_count < 20000 ? 10 : 1);
}

comparison race_builds(contest *match) {
  return compare_speed((contender){build_ours, match, drop_ours},
                       (contender){build_theirs, match, drop_theirs}, build_rounds(match));
}

static void build_on_two_threads(void *context) {
  contest *match = context;
  match->options.threads = 2;
  build_ours(match);
  match->options.threads = 1;
}

comparison race_build_threads(contest *match) {
  return compare_speed((contender){build_on_two_threads, match, drop_ours},
                       (contender){build_ours, match, drop_ours}, build_rounds(match));
}
