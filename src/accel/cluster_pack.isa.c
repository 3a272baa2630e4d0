#include "accel/cluster_pack.h"

/* Names each corner by the first one at its position, numbering corner i of lane j as
 * i * RGI_WIDTH + j. Comparing all pairs has no chain of dependent steps, as a search would. */
RGI_INLINE void find_first_uses(vfloat corners[3][3], unsigned count, vuint first_use[3]) {
  uint32_t bits[3][3][RGI_WIDTH];
  vfloat first[3], names[3];
  RGI_UNROLL
  for (int i = 0; i < 3; i++) {
    RGI_UNROLL
    for (int axis = 0; axis < 3; axis++) v_store(bits[i][axis], corners[i][axis]);
    first[i] = v_splat(INFINITY);
    names[i] = v_splat((float)(i * RGI_WIDTH));
  }
#pragma GCC unroll 1
  for (unsigned lane = 0; lane < count; lane++) {
    RGI_UNROLL
    for (int i = 0; i < 3; i++) {
      RGI_UNROLL
      for (int later = i; later < 3; later++) {
        vuint differences = ((vuint)corners[later][0] ^ bits[i][0][lane]) |
                            ((vuint)corners[later][1] ^ bits[i][1][lane]) |
                            ((vuint)corners[later][2] ^ bits[i][2][lane]);
        first[later] = v_min_where(vu_equal(differences, vu_splat(0)), names[i], first[later]);
      }
      names[i] += 1;
    }
  }
  RGI_UNROLL
  for (int i = 0; i < 3; i++) first_use[i] = v_to_int(first[i]);
}

size_t rgi_pack_cluster(const rgi_source *source, const uint32_t *triangles, unsigned count,
                        void *to) {
  vfloat corners[3][3];
  vuint first_use[3];
  rgi_load_triangles(source, triangles, count, corners);
  find_first_uses(corners, count, first_use);

  vmask is_new[3];
  unsigned start[4] = {0};
  RGI_UNROLL
  for (unsigned i = 0; i < 3; i++) {
    is_new[i] = vu_equal(first_use[i], vu_lanes() + i * RGI_WIDTH);
    start[i + 1] = start[i] + m_count(is_new[i]);
  }
  unsigned vertex_count = start[3];
  if (vertex_count > RGI_WIDTH) return 0;

  rgi_cluster *cluster = to;
  cluster->vertex_count = (uint16_t)vertex_count;
  cluster->triangle_count = (uint16_t)count;
  rgi_set_cluster_error(cluster, v_greatest(rgi_extents(corners)));

  /* Each store overwrites the spare lanes of the one before. */
  vuint new_lanes[3], slot_of[3], slots = vu_splat(0);
  RGI_UNROLL
  for (int i = 0; i < 3; i++) new_lanes[i] = vu_lanes_of(is_new[i]);
  RGI_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    float *row = (float *)rgi_cluster_row(cluster, axis);
    RGI_UNROLL
    for (int i = 0; i < 3; i++) {
      v_store(row + start[i], v_permute(corners[i][axis], new_lanes[i]));
    }
  }
  RGI_UNROLL
  for (unsigned i = 0; i < 3; i++) {
    slot_of[i] = vu_count_before(is_new[i]) + start[i];
    vuint slot = vu_permute(slot_of[0], first_use[i]);
    RGI_UNROLL
    for (unsigned k = 1; k <= i; k++) {
      slot = vu_select(vu_less(first_use[i], vu_splat(k * RGI_WIDTH)), slot,
                       vu_permute(slot_of[k], first_use[i]));
    }
    slots |= slot << 4 * i;
  }
  v_store((void *)rgi_cluster_primitives(cluster), v_load_first((const float *)triangles, count));
  uint16_t *stored_slots = (uint16_t *)rgi_cluster_slots(cluster);
  vu_store_u16(stored_slots, slots);
  memset(stored_slots + count, 0, RGI_CLUSTER_ALIGNMENT);
  return rgi_cluster_bytes(cluster);
}

size_t rgi_pack_some(const rgi_source *source, const uint32_t *triangles, size_t count, void *to) {
  /* A third of the width always fits. */
  for (unsigned taken = (unsigned)RGI_MIN(count, RGI_WIDTH);;
       taken = RGI_MAX(taken * 3 / 4, RGI_WIDTH / 3)) {
    size_t bytes = rgi_pack_cluster(source, triangles, taken, to);
    if (bytes) return bytes;
  }
}
