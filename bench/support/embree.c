#include "support/embree.h"

#include "base/compiler.h"
#include "support/timing.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

static atomic_long held_bytes;

static bool track_memory(void *user, ssize_t change, bool after) {
  (void)user, (void)after;
  held_bytes += change;
  return true;
}

static void stop_on_error(void *user, enum RTCError code, const char *message) {
  (void)user;
  (void)fprintf(stderr, "Embree error %d: %s\n", (int)code, message);
  exit(1);
}

RTCDevice embree_device(unsigned threads) {
  char settings[64];
  (void)snprintf(settings, sizeof settings, "threads=%u%s", threads,
                 strcmp(rg_isa_name(), "avx2") == 0 ? ",max_isa=avx2" : "");
  RTCDevice device = rtcNewDevice(settings);
  if (!device) stop_on_error(NULL, rtcGetDeviceError(NULL), "no device");
  rtcSetDeviceErrorFunction(device, stop_on_error, NULL);
  rtcSetDeviceMemoryMonitorFunction(device, track_memory, NULL);
  return device;
}

size_t embree_bytes(void) { return (size_t)held_bytes; }

RTCScene embree_scene(RTCDevice device, const rg_mesh *mesh, enum RTCBuildQuality quality,
                      enum RTCSceneFlags flags) {
  RTCGeometry triangles = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_TRIANGLE);
  rtcSetGeometryBuildQuality(triangles, quality);
  rtcSetSharedGeometryBuffer(triangles, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3,
                             mesh->vertices, 0, 3 * sizeof(float), mesh->vertex_count);
  rtcSetSharedGeometryBuffer(triangles, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3, mesh->indices,
                             0, 3 * sizeof(uint32_t), mesh->triangle_count);
  rtcCommitGeometry(triangles);

  RTCScene scene = rtcNewScene(device);
  rtcSetSceneFlags(scene, flags);
  rtcSetSceneBuildQuality(scene,
                          quality == RTC_BUILD_QUALITY_REFIT ? RTC_BUILD_QUALITY_LOW : quality);
  rtcAttachGeometry(scene, triangles);
  rtcReleaseGeometry(triangles);
  rtcCommitScene(scene);
  return scene;
}

#ifdef __x86_64__
unsigned embree_enter_float_mode(void) {
  enum { FLUSH_TO_ZERO = 1 << 15, DENORMALS_ARE_ZERO = 1 << 6 };
  unsigned saved = _mm_getcsr();
  _mm_setcsr(saved | FLUSH_TO_ZERO | DENORMALS_ARE_ZERO);
  return saved;
}
void embree_leave_float_mode(unsigned saved) { _mm_setcsr(saved); }
#else
unsigned embree_enter_float_mode(void) { return 0; }
void embree_leave_float_mode(unsigned saved) { (void)saved; }
#endif

/* Embree's packets of every width, and its single ray, share the layout of RTCRayHitN. */
typedef union {
  struct RTCRayHit one;
  struct RTCRayHit4 four;
  struct RTCRayHit8 eight;
  struct RTCRayHit16 sixteen;
} packet;

RGI_INLINE void put_ray(embree_word *lane, size_t width, const rg_ray *ray, size_t index) {
  for (size_t axis = 0; axis < 3; axis++) {
    lane[(RAY_ORIGIN + axis) * width].real = ray->origin[axis];
    lane[(RAY_DIRECTION + axis) * width].real = ray->direction[axis];
  }
  lane[RAY_NEAR * width].real = ray->tmin;
  lane[RAY_FAR * width].real = ray->tmax;
  lane[RAY_TIME * width].real = 0;
  lane[RAY_MASK * width].bits = UINT32_MAX;
  lane[RAY_ID * width].bits = (uint32_t)index;
  lane[RAY_FLAGS * width].bits = 0;
  lane[(RAY_WORDS + HIT_GEOMETRY) * width].bits = RTC_INVALID_GEOMETRY_ID;
}

RGI_INLINE rg_hit take_hit(const embree_word *lane, size_t width) {
  if (lane[(RAY_WORDS + HIT_GEOMETRY) * width].bits == RTC_INVALID_GEOMETRY_ID)
    return (rg_hit){INFINITY, 0, 0, RG_MISS, RG_MISS};
  return embree_hit(lane, lane + RAY_WORDS * width, width);
}

RGI_INLINE void trace_packets(const embree_job *job, size_t width) {
  enum RTCRayQueryFlags flags =
      job->coherent ? RTC_RAY_QUERY_FLAG_COHERENT : RTC_RAY_QUERY_FLAG_INCOHERENT;
  if (job->filter) flags |= RTC_RAY_QUERY_FLAG_INVOKE_ARGUMENT_FILTER;
  struct RTCIntersectArguments closest;
  struct RTCOccludedArguments any;
  rtcInitIntersectArguments(&closest);
  rtcInitOccludedArguments(&any);
  closest.flags = any.flags = flags;
  closest.filter = any.filter = job->filter;
  closest.context = any.context = job->context;

  _Alignas(64) int valid[16];
  memset(valid, 0xff, sizeof valid);
  for (size_t first = 0; first < job->count; first += width) {
    packet rays;
    embree_word *lanes = (embree_word *)&rays;
    size_t used = RGI_MIN(width, job->count - first);
    for (size_t lane = 0; lane < used; lane++)
      put_ray(lanes + lane, width, job->rays + first + lane, first + lane);
    for (size_t lane = used; lane < width; lane++) valid[lane] = 0;
    if (job->hits) {
      if (width == 1) rtcIntersect1(job->scene, &rays.one, &closest);
      if (width == 4) rtcIntersect4(valid, job->scene, &rays.four, &closest);
      if (width == 8) rtcIntersect8(valid, job->scene, &rays.eight, &closest);
      if (width == 16) rtcIntersect16(valid, job->scene, &rays.sixteen, &closest);
      for (size_t lane = 0; lane < used; lane++)
        job->hits[first + lane] = take_hit(lanes + lane, width);
    } else {
      if (width == 1) rtcOccluded1(job->scene, &rays.one.ray, &any);
      if (width == 4) rtcOccluded4(valid, job->scene, &rays.four.ray, &any);
      if (width == 8) rtcOccluded8(valid, job->scene, &rays.eight.ray, &any);
      if (width == 16) rtcOccluded16(valid, job->scene, &rays.sixteen.ray, &any);
      for (size_t lane = 0; lane < used; lane++)
        job->occluded[first + lane] = lanes[RAY_FAR * width + lane].real == -INFINITY;
    }
  }
}

void embree_trace(void *context) {
  const embree_job job = *(embree_job *)context;
  unsigned saved = embree_enter_float_mode();
  if (job.width == 1) trace_packets(&job, 1);
  if (job.width == 4) trace_packets(&job, 4);
  if (job.width == 8) trace_packets(&job, 8);
  if (job.width == 16) trace_packets(&job, 16);
  embree_leave_float_mode(saved);
}

void embree_tune(embree_job *job, unsigned widest) {
  static const struct {
    unsigned width;
    bool coherent;
  } modes[] = {{1, false}, {4, false}, {8, false}, {16, false}, {4, true}, {8, true}, {16, true}};
  enum { MODES = sizeof modes / sizeof *modes, SLICES = 8 };
  /* Each mode gets slices from all over the set. Every slice is traced once beforehand, so that no
   * mode pays for a cold cache. */
  double seconds[MODES] = {0};
  size_t slice = job->count / 4 / SLICES / 64 * 64;
  for (size_t part = 0; part < SLICES; part++) {
    embree_job trial = *job;
    trial.rays += job->count / SLICES / 64 * 64 * part;
    trial.count = slice;
    trial.width = 1;
    embree_trace(&trial);
    for (size_t mode = 0; mode < MODES; mode++) {
      trial.width = modes[mode].width;
      trial.coherent = modes[mode].coherent;
      seconds[mode] += trial.width > widest
                           ? INFINITY
                           : best_seconds((contender){embree_trace, &trial, NULL}, 1);
    }
  }
  size_t best = 0;
  for (size_t mode = 1; mode < MODES; mode++)
    if (seconds[mode] < seconds[best]) best = mode;
  job->width = modes[best].width;
  job->coherent = modes[best].coherent;
}
