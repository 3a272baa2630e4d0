#include "points/search.h"

#include "points/ellipsoid.h"
#include "points/triangle_distance.h"

static bool improves(const rgi_search *search, double distance2, uint64_t key) {
  return (distance2 < search->distance2) | ((distance2 == search->distance2) & (key < search->key));
}

static void keep(rgi_search *search, double distance2, uint64_t key, vec3 offset, double u,
                 double v) {
  search->distance2 = distance2;
  search->key = key;
  search->offset = offset;
  search->u = u;
  search->v = v;
}

static void tighten(rgi_search *search) {
  double bound = sqrt(search->distance2) * search->view.scale * (1 + RGI_RELATIVE_SLACK);
  search->bound = RGI_MIN((float)bound, search->bound);
}

RGI_INLINE void decide(rgi_search *search, const rgi_gathered *triangles, unsigned first) {
  vdouble corners[3][3];
  const rg_accel *holder = search->instance ? search->instance->given.accel : search->top;
  unsigned lanes = rgi_load_gathered(triangles, first, holder, search->instance, corners);
  rgi_foot foot = rgi_foot_on_triangle(corners, search->point);
  const uint32_t *primitives = triangles->primitives + first;
  if (search->found) {
    lanes &= ~vd_less_bits(vd_splat(search->distance2), foot.distance2);
    for (; lanes; lanes &= lanes - 1)
      rgi_add_key(search->found,
                  rgi_key_of(search->instance_index, primitives[__builtin_ctz(lanes)]));
    return;
  }
  /* Distances are not negative, so they sort as their bits do. */
  vlong bits = (vlong)foot.distance2;
  unsigned __int128 best = ~(unsigned __int128)0;
  RGI_UNROLL
  for (unsigned lane = 0; lane < RGI_HALF; lane++) {
    uint64_t distance = (uint64_t)bits[lane] | ((uint64_t)(lanes >> lane & 1) - 1);
    unsigned __int128 rank = (unsigned __int128)distance << 64 | rgi_key_of(primitives[lane], lane);
    best = RGI_MIN(best, rank);
  }
  unsigned lane = (unsigned)best % RGI_HALF;
  uint64_t key = rgi_key_of(search->instance_index, primitives[lane]);
  if (improves(search, foot.distance2[lane], key))
    keep(search, foot.distance2[lane], key,
         (vec3){foot.offset[0][lane], foot.offset[1][lane], foot.offset[2][lane]}, foot.u[lane],
         foot.v[lane]);
}

void rgi_settle_search(rgi_search *search) {
  rgi_gathered triangles;
  for (unsigned next = 0; next < search->waiting;) {
    for (triangles.count = 0; next < search->waiting && triangles.count <= RGI_WIDTH; next++)
      rgi_gather(&triangles, search->clusters[next],
                 v_less_equal(search->lower[next], v_splat(search->bound)));
    for (unsigned first = 0; first < triangles.count; first += RGI_HALF)
      decide(search, &triangles, first);
  }
  search->waiting = 0;
  tighten(search);
}

static void search_cluster(rgi_search *search, const rgi_cluster *cluster) {
  if (!search->found) {
    rgi_search_for_nearest(search, cluster, search->instance);
    return;
  }
  vfloat lower, upper;
  rgi_bound_triangles(cluster, &search->view, search->instance, &lower, &upper);
  vmask certain = v_less(upper, v_splat(search->bound * (1 - 2 * RGI_RELATIVE_SLACK)));
  for (unsigned lanes = m_bits(certain); lanes; lanes &= lanes - 1)
    rgi_add_key(search->found, rgi_key_of(search->instance_index,
                                          rgi_cluster_primitives(cluster)[__builtin_ctz(lanes)]));
  rgi_let_wait(search, cluster, v_select(certain, v_splat(INFINITY), lower));
}

static void search_sphere(rgi_search *search, const rg_sphere *sphere, uint32_t item) {
  bool inside;
  vec3 offset = rgi_offset_to_sphere(sphere, search->instance, search->point, &inside);
  double distance2 = vec_dot(offset, offset);
  uint64_t key = rgi_key_of(search->instance_index, item);
  if (search->found) {
    if (inside || distance2 <= search->distance2) rgi_add_key(search->found, key);
  } else if (improves(search, distance2, key)) {
    keep(search, distance2, key, offset, 0, 0);
    tighten(search);
  }
}

static void search_item(rgi_search *search, const rg_accel *accel, uint32_t item) {
  if (accel->geometry == RG_GEOMETRY_SPHERES) {
    search_sphere(search, (const rg_sphere *)accel->items.data + item, item);
    return;
  }
  rgi_view outer = search->view;
  search->instance = rgi_instance_at(accel, item);
  search->instance_index = item;
  rgi_view_into(&search->view, search->instance, search->point);
  rgi_search_structure(search, search->instance->given.accel);
  search->instance = NULL;
  search->view = outer;
}

static void search_link(rgi_search *search, const rg_accel *accel, uint32_t link) {
  unsigned kind = rgi_link_kind(link);
  if (kind == RGI_LINK_CLUSTER)
    search_cluster(search, rgi_cluster_at(accel, rgi_link_offset(link)));
  if (kind == RGI_LINK_ITEM) search_item(search, accel, rgi_link_item(link));
  if (kind != RGI_LINK_NODE && kind != RGI_LINK_ITEM_NODE) return;
  const rgi_wide_node *node = rgi_wide_node_at(accel, link);
  vfloat distances = rgi_child_distances(node, &search->view, search->instance);
  for (;;) {
    vmask near = v_less_equal(distances, v_splat(rgi_child_limit(&search->view, search->bound)));
    if (!m_bits(near)) return;
    unsigned lane =
        search->found ? (unsigned)__builtin_ctz(m_bits(near)) : rgi_nearest_lane(distances, near);
    distances = v_select(m_from_bits(1U << lane), v_splat(INFINITY), distances);
    search_link(search, accel, node->links[lane]);
  }
}

void rgi_search_structure(rgi_search *search, const rg_accel *accel) {
  if (accel->options.method == RG_BVH) {
    search_link(search, accel, accel->root);
  } else if (accel->geometry != RG_GEOMETRY_TRIANGLES) {
    for (size_t i = 0; i < accel->primitives - accel->skipped; i++)
      search_item(search, accel, ((const uint32_t *)accel->tree.data)[i]);
  } else {
    /* As the reference, brute force goes without the filter. */
    for (size_t offset = accel->clusters_begin; offset < accel->clusters_end;) {
      const rgi_cluster *cluster = rgi_cluster_at(accel, offset);
      rgi_let_wait(search, cluster,
                   v_select(m_first(cluster->triangle_count), v_splat(0), v_splat(INFINITY)));
      offset += rgi_cluster_bytes(cluster);
    }
  }
  if (search->waiting) rgi_settle_search(search);
}

void rgi_list_in_ball(const rg_accel *accel, vec3 center, double radius, rgi_key_list *found) {
  rgi_search search;
  rgi_start_search(&search, accel, center, radius);
  search.found = found;
  search.distance2 = radius * radius;
  rgi_search_structure(&search, accel);
}
