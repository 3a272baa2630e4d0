/* Brute force: every ray meets every primitive. The tree is a list of clusters, or of the numbers
 * of the items that were not skipped. */
#include "accel/cluster_pack.h"
#include "accel/item.h"
#include "accel/survey.h"
#include "accel/walk.h"

static rg_status pack_all(rg_accel *accel, const rgi_source *source, const uint32_t *triangles,
                          size_t count) {
  const rg_allocator *allocator = accel->options.allocator;
  size_t used = 0;
  for (size_t done = 0; done < count;) {
    rg_status status =
        rgi_reserve(allocator, used + RGI_MAX_CLUSTER_BYTES + RGI_CLUSTER_OVERRUN, &accel->tree);
    if (status != RG_OK) return status;
    rgi_cluster *cluster = (rgi_cluster *)rgi_cluster_at(accel, used);
    used += rgi_pack_some(source, triangles + done, count - done, cluster);
    done += cluster->triangle_count;
  }
  accel->clusters_end = used;
  rg_status status = rgi_resize(allocator, used + RGI_CLUSTER_OVERRUN, &accel->tree);
  if (status == RG_OK) memset((char *)accel->tree.data + used, 0, RGI_CLUSTER_OVERRUN);
  return status;
}

static rg_status build(rg_accel *accel, const rgi_source *source, const rg_build_options *options) {
  rgi_block list;
  rg_status status = rgi_allocate(options->allocator, source->count * sizeof(uint32_t), &list);
  if (status != RG_OK) return status;
  uint32_t *kept = list.data, count = 0;
  accel->bounds = rgi_empty_box();
  for (uint32_t primitive = 0; primitive < source->count; primitive++) {
    rgi_box box;
    if (!rgi_source_box(source, primitive, &box)) continue;
    accel->bounds = rgi_box_union(accel->bounds, box);
    kept[count++] = primitive;
  }
  accel->skipped = source->count - count;
  if (accel->geometry != RG_GEOMETRY_TRIANGLES) {
    accel->tree = list;
    return RG_OK;
  }
  status = pack_all(accel, source, kept, count);
  rgi_release(options->allocator, &list);
  return status;
}

RGI_INLINE void walk(const rg_accel *accel, const rg_ray *ray, rgi_probe *probe, rgi_mode mode) {
  rgi_count_step(probe, mode);
  if (mode == RGI_GENERAL && accel->geometry != RG_GEOMETRY_TRIANGLES) {
    const uint32_t *items = accel->tree.data;
    for (size_t i = 0; i < accel->primitives - accel->skipped; i++)
      rgi_probe_item(probe, accel, ray, items[i]);
    return;
  }
  const rgi_cluster *end = rgi_cluster_at(accel, accel->clusters_end);
  for (const rgi_cluster *cluster = rgi_cluster_at(accel, 0);
       cluster < end && !rgi_probe_is_done(probe, mode); cluster = rgi_next_cluster(cluster))
    rgi_probe_cluster(probe, accel, cluster, mode);
}

RGI_DEFINE_WALK(brute, walk)

static void survey_list(const rg_accel *accel, rgi_survey *survey) {
  rgi_survey_box(survey, accel->bounds, 0, true, accel->primitives - accel->skipped);
}

const rgi_structure RGI_PER_ISA(rgi_brute) = {.holds_items = true,
                                              .build = build,
                                              .trace = brute_trace,
                                              .probe = brute_probe,
                                              .survey = survey_list};
