/* What is rare or beyond a plain closest or any hit: edges, masks, culling, filters and lists. */
#include "accel/probe.h"

#include <stdlib.h>

rgi_crossing rgi_settle_triangle(const rgi_probe *probe, const rg_accel *accel,
                                 const rgi_cluster *cluster, unsigned lane, rgi_mode mode) {
  return rgi_settle_crossing(rgi_sight_triangle(probe, accel, cluster, lane, mode));
}

bool rgi_probe_sees(const rgi_probe *probe, uint32_t mask) {
  const rg_query_options *rules = probe->batch->rules;
  if (!rules) return true;
  if (rules->ray_masks) return rules->ray_masks[probe->batch->first_index + probe->ray] & mask;
  return !rules->mask || (rules->mask & mask);
}

static bool passes_rules(const rgi_probe *probe, const rg_accel *accel, const rg_hit *hit,
                         bool front) {
  const rg_query_options *rules = probe->batch->rules;
  const uint32_t *masks = accel->lists[RGI_MASKS].data;
  if (rules->cull_back_faces && front == rgi_is_flipped(accel, hit->primitive)) return false;
  if (!rgi_probe_sees(probe, masks ? masks[hit->primitive] : UINT32_MAX)) return false;
  if (!rules->filter) return true;
  rg_hit callers = *hit;
  callers.t = rgi_callers_t(probe->batch, probe->ray, hit->t);
  return rules->filter(rules->filter_user, probe->batch->first_index + probe->ray, &callers);
}

static void gather(rgi_probe *probe, const rg_hit *hit) {
  size_t bytes = RGI_MAX((size_t)probe->crossings + 1, 32) * sizeof *hit;
  if (rgi_reserve(probe->top->options.allocator, bytes, &probe->gathered) == RG_OK)
    ((rg_hit *)probe->gathered.data)[probe->crossings++] = *hit;
  else
    probe->batch->out_of_memory = true;
}

void rgi_record_by_rules(rgi_probe *probe, const rg_accel *accel, rgi_crossing crossing,
                         uint32_t primitive) {
  rg_hit hit = {crossing.t, crossing.u, crossing.v, primitive, probe->instance};
  bool lists = probe->batch->query == RGI_FIND_ALL;
  if (lists ? !crossing.counted : !rgi_hit_precedes(&hit, &probe->hit)) return;
  if (probe->batch->rules && !passes_rules(probe, accel, &hit, crossing.front)) return;
  if (!lists)
    probe->hit = hit;
  else if (rgi_must_gather(probe->top, probe->batch))
    gather(probe, &hit);
  else
    rgi_insert_in_order(probe, hit);
}

static int compare_hits(const void *a, const void *b) {
  return rgi_hit_precedes(b, a) - rgi_hit_precedes(a, b);
}

static void list_gathered(rgi_probe *probe) {
  rg_hit *gathered = probe->gathered.data;
  uint32_t count = probe->crossings;
  qsort(gathered, count, sizeof *gathered, compare_hits);
  probe->crossings = 0;
  for (uint32_t i = 0; i < count; i++) {
    /* A sphere may be entered and left at one rounded t, but only triangles repeat. */
    bool repeat = i > 0 && probe->top->repeats_primitives &&
                  !rgi_hit_precedes(gathered + i - 1, gathered + i);
    if (!repeat) rgi_insert_in_order(probe, gathered[i]);
  }
}

void rgi_finish_list(rgi_probe *probe) {
  const rgi_batch *batch = probe->batch;
  if (probe->crossings && rgi_must_gather(probe->top, probe->batch)) list_gathered(probe);
  batch->counts[probe->ray] = probe->crossings;
  if (probe->crossings >= batch->max_hits) return;
  rg_hit *list = batch->hits + (size_t)probe->ray * batch->max_hits;
  for (rg_hit *rest = list + probe->crossings, *end = list + batch->max_hits; rest < end; rest++)
    *rest = rgi_miss;
}
