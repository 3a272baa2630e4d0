/* A mesh of a few clusters needs no tree: a vector of rays, however they run, meets every face
 * sooner than it could be set up for rounds. A filter in float finds the triangles that each ray
 * may cross, and how soon. The exact test takes them nearest first, and so mostly takes one. */
#include "accel/wide/faces.h"
#include "accel/wide/lane_probes.h"
#include "accel/wide/wide.h"

/* This many vectors of rays share the loads of a face. */
enum { VECTORS = 4 };

/* Rays whose directions are divided by `longest`, their longest component. */
typedef struct {
  vfloat origin[5], direction[5]; /* x, y, z, x, y */
  vfloat longest, first, last;
  vfloat underflow; /* how far the rounding of a denormal t can move it */
  vfloat reach;     /* no crossing is further */
  /* For each triangle, a least t with the triangle's place in its last bits; or infinity. */
  vfloat keys[RGI_MOST_TINY_TRIANGLES], nearest;
  vfloat blocked; /* not negative where a ray is sure to hit something */
  rgi_ray_lanes given;
} ray_vector;

RGI_INLINE void start_vector(ray_vector *rays, const rg_accel *accel, const rg_ray *first,
                             unsigned count) {
  const rgi_ray_lanes given = rays->given = rgi_load_rays(first, count);
  vfloat longest = rays->longest = rgi_largest_lanes(given.direction), reach = v_splat(0);
  RGI_UNROLL
  for (int k = 0; k < 5; k++) {
    rays->origin[k] = given.origin[k % 3];
    rays->direction[k] = given.direction[k % 3] / longest;
  }
  RGI_UNROLL
  for (int k = 0; k < 3; k++)
    reach =
        v_max3(reach, given.origin[k] - accel->bounds.lo[k], accel->bounds.hi[k] - given.origin[k]);
  rays->reach = reach;
  rays->underflow = v_max(longest, v_splat(1)) * FLT_MIN;
  rays->first =
      v_select(rgi_valid_lanes(&given),
               v_max(given.origin[3], v_splat(-FLT_MAX)) * longest - rays->underflow, v_splat(NAN));
  rays->last = v_min(given.direction[3], v_splat(FLT_MAX)) * longest + rays->underflow;
  rays->nearest = v_splat(INFINITY);
  rays->blocked = v_splat(-1);
}

RGI_INLINE vfloat key_of(vfloat t, uint32_t place) {
  return (vfloat)(((vuint)v_max(t, v_splat(FLT_MIN)) & ~(uint32_t)RGI_PLACE_MASK) | place);
}

RGI_INLINE vfloat inside_by(const float edge[3], vfloat x, vfloat y) {
  return v_madd(x, v_splat(edge[0]), v_madd(y, v_splat(edge[1]), v_splat(edge[2])));
}

RGI_INLINE vfloat height_of(const rgi_face *face, const vfloat xyz[3]) {
  return v_madd(xyz[0], v_splat(face->slope[0]), v_madd(xyz[1], v_splat(face->slope[1]), xyz[2]));
}

/* Where rays cross a face's plane. */
typedef struct {
  vfloat t, error;
} plane_crossing;

RGI_INLINE vfloat from_anchor(const ray_vector *rays, const rgi_face *face, int axis) {
  return rays->origin[face->first_axis + axis] - face->anchor[axis];
}

RGI_INLINE plane_crossing cross_plane(const ray_vector *rays, const rgi_face *face) {
  const vfloat origin[3] = {from_anchor(rays, face, 0), from_anchor(rays, face, 1),
                            from_anchor(rays, face, 2)};
  vfloat rate = height_of(face, rays->direction + face->first_axis);
  vfloat flatness = 1 / v_max(v_abs(rate), v_splat(0x1p-40f));
  vfloat t = (vfloat)((vuint)height_of(face, origin) ^ (~(vuint)rate & 0x80000000)) * flatness;
  /* The true |t| is within a fifteenth of this one, unless the ray is all but parallel. */
  vfloat farthest =
      v_min(v_madd(flatness * (16 * face->drift), rays->reach, v_abs(t)), rays->reach);
  return (plane_crossing){t, v_madd(farthest, v_splat(face->drift), v_splat(face->thickness)) *
                                 flatness};
}

RGI_INLINE vmask is_within_range(const ray_vector *rays, plane_crossing at) {
  return m_and(v_less_equal(rays->first, at.t + at.error),
               v_less_equal(at.t - at.error, rays->last));
}

RGI_INLINE void meet_triangles(ray_vector *rays, const rgi_face *face, plane_crossing at,
                               size_t row, size_t triangles, rgi_mode mode) {
  const vfloat *direction = rays->direction + face->first_axis;
  vfloat x = v_madd(at.t, direction[0], from_anchor(rays, face, 0)),
         y = v_madd(at.t, direction[1], from_anchor(rays, face, 1));
  vfloat margin = v_madd(at.error, v_splat(-2), v_splat(-face->pad)), earliest = at.t - at.error;
  vfloat shared = inside_by(face->edges[0], x, y), deepest = v_splat(-INFINITY);
  RGI_UNROLL
  for (size_t i = 0; i < triangles; i++) {
    vfloat depth = v_min3(inside_by(face->edges[2 * i + 1], x, y),
                          inside_by(face->edges[2 * i + 2], x, y), i ? -shared : shared);
    vfloat key = v_select(m_and(is_within_range(rays, at), v_less_equal(margin, depth)),
                          key_of(earliest, face->places[i]), v_splat(INFINITY));
    rays->keys[row + i] = key;
    rays->nearest = v_min(rays->nearest, key);
    deepest = i ? v_max(deepest, depth) : depth;
  }
  if (mode == RGI_ANY) {
    /* An invalid ray's NaN must come second to pass through a minimum, and first to be dropped. */
    vfloat room = v_min(rays->last - (at.t + at.error), earliest - rays->first);
    rays->blocked = v_max(v_min(deepest + margin, room - 2 * rays->underflow), rays->blocked);
  }
}

/* Returns the number of keys. Each step runs for all the vectors, so their latencies overlap. */
RGI_INLINE size_t meet_faces(ray_vector *restrict vectors, size_t count, const rgi_face_list *list,
                             rgi_mode mode) {
  size_t rows = 0;
  for (const rgi_face *face = list->faces; face < list->faces + list->count; face++) {
    plane_crossing crossings[VECTORS];
    vmask within = m_first(0);
    RGI_UNROLL
    for (size_t k = 0; k < count; k++) crossings[k] = cross_plane(vectors + k, face);
    RGI_UNROLL
    for (size_t k = 0; k < count; k++)
      within = m_or(within, is_within_range(vectors + k, crossings[k]));
    if (mode == RGI_ANY && !m_bits(within)) continue;
    if (face->triangle_count == 2) {
      RGI_UNROLL
      for (size_t k = 0; k < count; k++)
        meet_triangles(vectors + k, face, crossings[k], rows, 2, mode);
    } else {
      RGI_UNROLL
      for (size_t k = 0; k < count; k++)
        meet_triangles(vectors + k, face, crossings[k], rows, 1, mode);
    }
    rows += face->triangle_count;
  }
  return rows;
}

/* Runs the exact test on each lane's triangle. */
RGI_INLINE void test_places(rgi_lane_probes *probes, const rg_accel *accel, vuint places,
                            unsigned testing, rgi_mode mode) {
  const rgi_cluster *begin = rgi_cluster_at(accel, accel->clusters_begin),
                    *end = rgi_cluster_at(accel, accel->clusters_end);
  vuint lane = places % (1 << RGI_LANE_BITS), holder = places >> RGI_LANE_BITS, primitive = {0};
  vfloat corners[3][3] = {0};
  uint32_t number = 0;
  for (const rgi_cluster *cluster = begin; cluster < end; cluster = rgi_next_cluster(cluster)) {
    vmask here = vu_equal(holder, vu_splat(number++));
    vuint slots = vu_permute(vu_load_u16(rgi_cluster_slots(cluster)), lane);
    primitive =
        vu_select(here, vu_permute(vu_load(rgi_cluster_primitives(cluster)), lane), primitive);
    RGI_UNROLL
    for (int k = 0; k < 3; k++) {
      vfloat row = v_load(rgi_cluster_row(cluster, (size_t)k));
      RGI_UNROLL
      for (int i = 0; i < 3; i++)
        corners[i][k] = v_select(here, v_permute(row, slots >> 4 * i), corners[i][k]);
    }
  }
  RGI_UNROLL
  for (int i = 0; i < 3; i++) rgi_rotate_lanes(probes->frames.axis[2], corners[i]);
  rgi_crossings found =
      rgi_cross_lanes(corners, probes->frames.origin, probes->frames.direction, NULL, NULL);
  found.hit &= testing;
  rgi_record_lanes(probes, &found, primitive, mode);
  number = 0;
  for (unsigned in_doubt = found.in_doubt & testing; RGI_UNLIKELY(in_doubt);
       begin = rgi_next_cluster(begin)) {
    unsigned here = in_doubt & m_bits(vu_equal(holder, vu_splat(number++)));
    if (here) rgi_settle_lanes(probes, begin, lane, here, mode);
    in_doubt &= ~here;
  }
}

RGI_INLINE vfloat key_after(const ray_vector *rays, size_t rows, vfloat key) {
  vfloat next[2] = {v_splat(INFINITY), v_splat(INFINITY)};
  for (size_t row = 0; row < rows; row += 2) {
    RGI_UNROLL
    for (size_t i = 0; i < 2; i++) {
      vfloat other = rays->keys[RGI_MIN(row + i, rows - 1)];
      next[i] = v_min_where(v_less(key, other), other, next[i]);
    }
  }
  return v_min(next[0], next[1]);
}

RGI_INLINE void resolve(rgi_lane_probes *probes, const rg_accel *accel, const ray_vector *rays,
                        size_t rows, rgi_mode mode) {
  vfloat key = rays->nearest;
  vmask open = v_less(key, v_splat(INFINITY));
  rgi_start_lanes(probes, &rays->given);
  if (mode == RGI_ANY) {
    vmask blocked = v_less_equal(v_splat(0), rays->blocked);
    probes->primitive = vu_select(blocked, vu_splat(0), probes->primitive);
    open = m_and(open, m_not(blocked));
  }
  while (m_bits(open)) {
    test_places(probes, accel, (vuint)key & RGI_PLACE_MASK, m_bits(open), mode);
    key = key_after(rays, rows, key);
    vfloat limit = v_min(probes->t * rays->longest + rays->underflow, v_splat(FLT_MAX));
    open = m_and(open, v_less_equal(key, key_of(limit, RGI_PLACE_MASK)));
    if (mode == RGI_ANY) open = m_and(open, vu_equal(probes->primitive, vu_splat(RG_MISS)));
  }
}

RGI_INLINE void finish(const rgi_lane_probes *probes, const rgi_batch *batch, size_t first,
                       size_t count, rgi_mode mode) {
  if (count >= RGI_WIDTH) {
    rgi_finish_lanes(probes, batch->hits, batch->occluded, first, mode);
    return;
  }
  rg_hit hits[RGI_WIDTH];
  bool occluded[RGI_WIDTH];
  rgi_finish_lanes(probes, hits, occluded, 0, mode);
  if (mode == RGI_ANY)
    memcpy(batch->occluded + first, occluded, count);
  else
    memcpy(batch->hits + first, hits, count * sizeof *hits);
}

RGI_INLINE void trace_run(const rg_accel *accel, const rgi_face_list *list, const rgi_batch *batch,
                          rgi_ray_run run, rgi_mode mode) {
  ray_vector vectors[VECTORS];
  for (size_t first = run.first, count; first < run.end; first += count * RGI_WIDTH) {
    count = run.end - first > (size_t)(VECTORS - 1) * RGI_WIDTH ? VECTORS : 1;
    for (size_t k = 0, at = first; k < count; k++, at += RGI_WIDTH)
      start_vector(vectors + k, accel, batch->rays + at,
                   (unsigned)RGI_MIN(run.end - at, RGI_WIDTH));
    size_t rows =
        count == 1 ? meet_faces(vectors, 1, list, mode) : meet_faces(vectors, VECTORS, list, mode);
    for (size_t k = 0, at = first; k < count; k++, at += RGI_WIDTH) {
      rgi_lane_probes probes;
      resolve(&probes, accel, vectors + k, rows, mode);
      finish(&probes, batch, at, run.end - at, mode);
    }
  }
}

bool rgi_trace_tiny(const rg_accel *accel, const rgi_batch *batch, const rgi_ray_runs *rays) {
  const rgi_face_list *list = rgi_get_lazy(&accel->faces, rgi_list_faces, accel);
  for (size_t i = 0; list && i < rays->count; i++) {
    if (batch->query == RGI_FIND_ANY)
      trace_run(accel, list, batch, rays->runs[i], RGI_ANY);
    else
      trace_run(accel, list, batch, rays->runs[i], RGI_CLOSEST);
  }
  return list != NULL;
}
