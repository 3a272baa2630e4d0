/* Putting rays into the slots of a flight, a vector of them at a time: new rays, and rays that
 * enter an instance. */
#pragma once

#include "accel/wide/flight.h"
#include "accel/wide/instance_lanes.h"

/* Lanes past `count` get the last slot again. */
RGI_INLINE void rgi_find_slots(const rgi_flight *flight, const uint32_t *places, unsigned count,
                               char *slots[RGI_WIDTH]) {
  uint32_t padded[RGI_WIDTH];
  vu_store(padded, vu_select(m_first(count), vu_load(places), vu_splat(places[count - 1])));
  RGI_UNROLL
  for (int lane = 0; lane < RGI_WIDTH; lane++) {
    slots[lane] = (char *)rgi_slot_at(flight, padded[lane]);
  }
}

RGI_INLINE void rgi_store_node_rays(char *const slots[RGI_WIDTH], const rgi_ray_lanes *rays,
                                    const rgi_slab_lanes *slabs, vfloat stretch) {
  const vfloat *inverse = slabs->inverse, *entry = slabs->entry_offset, *exit = slabs->exit_offset;
  vuint negative[3];
  RGI_UNROLL
  for (int axis = 0; axis < 3; axis++) negative[axis] = (vuint)inverse[axis] >> 31;
  const uint32_t row = sizeof(vfloat);
  const vfloat columns[16] = {inverse[0],
                              inverse[1],
                              inverse[2],
                              stretch, //
                              entry[0],
                              entry[1],
                              entry[2],
                              rays->origin[3] * stretch, //
                              exit[0],
                              exit[1],
                              exit[2],
                              rays->direction[3] * stretch, //
                              (vfloat)(negative[0] * row),
                              (vfloat)(negative[1] * row),
                              (vfloat)(negative[2] * row),
                              (vfloat)(negative[0] << 2 | negative[1] << 3 | negative[2] << 4)};
  v_store_columns(slots, offsetof(rgi_slot, ray), columns);
}

_Static_assert(offsetof(rgi_probe, hit.instance) == 16 * sizeof(float),
               "a probe begins with its frame, tmin and hit");

/* `hit` has the columns t, u, v and primitive. */
RGI_INLINE void rgi_store_probes(char *const slots[RGI_WIDTH], const rgi_ray_lanes *rays,
                                 const vfloat hit[4]) {
  rgi_frame_lanes frames = rgi_frame_lanes_of(rays);
  const vfloat *origin = frames.origin, *direction = frames.direction;
  const vfloat columns[16] = {origin[0],
                              origin[1],
                              origin[2],
                              frames.shear[0], //
                              direction[0],
                              direction[1],
                              direction[2],
                              frames.shear[1], //
                              (vfloat)frames.axis[0],
                              (vfloat)frames.axis[1],
                              (vfloat)frames.axis[2],
                              v_max(rays->origin[3], v_splat(-FLT_MAX)), //
                              hit[0],
                              hit[1],
                              hit[2],
                              hit[3]};
  v_store_columns(slots, offsetof(rgi_slot, probe), columns);
}

/* Starts the batch's next `count` rays in the slots at `places`, and returns the valid ones. */
RGI_INLINE vmask rgi_start_rays(rgi_flight *flight, const uint32_t *places, unsigned count) {
  const rg_accel *accel = flight->accel;
  const rg_ray *given = flight->batch->rays + flight->next_ray;
  RGI_UNROLL
  for (int i = 0; i < RGI_WIDTH; i += 2) __builtin_prefetch(given + 2 * RGI_WIDTH + i);
  if (flight->mode == RGI_CLOSEST) {
    RGI_UNROLL
    for (int i = 0; i < RGI_WIDTH; i += 3)
      __builtin_prefetch(flight->batch->hits + flight->next_ray + i, 1);
  }
  if (flight->mode == RGI_GENERAL && flight->batch->max_hits) {
    size_t each = flight->batch->max_hits * sizeof(rg_hit);
    for (size_t lane = 0; lane < count; lane++)
      for (size_t at = 0; at < RGI_MIN(each, 6 * RGI_CACHE_LINE); at += RGI_CACHE_LINE)
        __builtin_prefetch((char *)flight->batch->hits + (flight->next_ray + lane) * each + at, 1);
  }
  char *slots[RGI_WIDTH];
  rgi_find_slots(flight, places, count, slots);
  rgi_ray_lanes rays = rgi_load_rays(given, count);
  vfloat stretch = rgi_stretch_lanes(&rays), center[3];
  RGI_UNROLL
  for (int axis = 0; axis < 3; axis++) center[axis] = v_splat(accel->center[axis]);
  const rgi_turn *turn = flight->has_items ? NULL : rgi_turn_of(accel);
  rgi_turn_lanes turns;
  if (turn) turns = rgi_splat_turn(turn);
  rgi_slab_lanes slabs = rgi_slab_lanes_of(&rays, stretch, center, accel->cross_pad,
                                           flight->has_remainders, turn ? &turns : NULL);
  rgi_store_node_rays(slots, &rays, &slabs, stretch);
  vfloat reach = v_min(rays.direction[3], v_splat(FLT_MAX)), zero = v_splat(0);
  rgi_store_probes(slots, &rays, (const vfloat[]){reach, zero, zero, (vfloat)vu_splat(RG_MISS)});
  for (unsigned lane = 0; lane < count; lane++) {
    rgi_slot *slot = (rgi_slot *)slots[lane];
    rgi_assign_probe(&slot->probe, flight->next_ray + lane, flight->mode);
    if (flight->has_remainders)
      slot->probe.remainder = rgi_remainder_at(flight->batch, flight->next_ray + lane);
    if (flight->has_items) slot->outer_ray = slot->ray;
  }
  flight->next_ray += count;
  return rgi_valid_lanes(&rays);
}

/* Of the rays as the batch has them. */
RGI_INLINE rgi_remainder_lanes rgi_load_remainder_lanes(const rgi_batch *batch,
                                                        char *const slots[RGI_WIDTH]) {
  rgi_remainder_lanes remainders = {0};
  if (!batch->remainders) return remainders;
  char *records[RGI_WIDTH];
  for (unsigned lane = 0; lane < RGI_WIDTH; lane++)
    records[lane] = (char *)(batch->remainders + ((rgi_slot *)slots[lane])->probe.ray);
  v_load_columns(records, offsetof(rgi_ray_remainder, origin), remainders.origin);
  v_load_columns(records, offsetof(rgi_ray_remainder, direction), remainders.direction);
  return remainders;
}

RGI_INLINE void rgi_load_inner_turns(char *const slots[RGI_WIDTH], rgi_turn_lanes *turns) {
  char *records[RGI_WIDTH];
  for (unsigned lane = 0; lane < RGI_WIDTH; lane++) {
    const rgi_turn *turn = rgi_turn_of(((rgi_slot *)slots[lane])->inner);
    records[lane] = (char *)(turn ? turn : &rgi_no_turn)->columns;
  }
  for (size_t k = 0; k < 3; k++) v_load_columns(records, k * sizeof(quad), turns->columns[k]);
}

/* Aims `count` rays at the instances that their links name, and pushes those instances' roots. */
RGI_INLINE void rgi_enter_instances(const rgi_flight *flight, const uint32_t *links,
                                    uint32_t *places, unsigned count) {
  char *slots[RGI_WIDTH], *records[RGI_WIDTH], *instances[RGI_WIDTH], *centers[RGI_WIDTH];
  rgi_find_slots(flight, places, count, slots);
  for (unsigned lane = 0; lane < RGI_WIDTH; lane++) {
    rgi_slot *slot = (rgi_slot *)slots[lane];
    slot->probe.instance = rgi_link_item(links[RGI_MIN(lane, count - 1)]);
    const rgi_instance *instance = rgi_instance_at(flight->accel, slot->probe.instance);
    slot->inner = instance->given.accel;
    slot->inner_tree = slot->inner->tree.data;
    instances[lane] = (char *)instance;
    records[lane] = (char *)(flight->batch->rays + slot->probe.ray);
    centers[lane] = (char *)&slot->inner->center;
  }
  rgi_ray_lanes rays = rgi_load_ray_records(records);
  rgi_remainder_lanes remainders = rgi_load_remainder_lanes(flight->batch, slots);
  rgi_lanes_into_instances(instances, &rays, &remainders);
  v_store_four_columns(slots, offsetof(rgi_slot, probe.remainder.origin), remainders.origin);
  v_store_four_columns(slots, offsetof(rgi_slot, probe.remainder.direction), remainders.direction);
  vfloat center[4], outer[4], hit[4];
  v_load_columns(slots, offsetof(rgi_slot, probe.hit), hit);
  rays.direction[3] = hit[0];
  v_load_columns(centers, 0, center);
  v_load_columns(slots, offsetof(rgi_slot, outer_ray.inverse), outer);
  rgi_turn_lanes turns;
  const bool any_turned = RGI_UNLIKELY(flight->accel->has_turned_parts);
  if (any_turned) rgi_load_inner_turns(slots, &turns);
  rgi_slab_lanes slabs =
      rgi_slab_lanes_of(&rays, outer[3], center, RGI_CROSS_PAD, true, any_turned ? &turns : NULL);
  rgi_store_node_rays(slots, &rays, &slabs, outer[3]);
  rgi_store_probes(slots, &rays, hit);
  unsigned valid = m_bits(rgi_valid_lanes(&rays));
  for (unsigned lane = 0; lane < count; lane++) {
    rgi_slot *slot = (rgi_slot *)slots[lane];
    uint32_t root = slot->links[places[lane] & RGI_HEIGHT_BITS] = slot->inner->root;
    bool enters = (valid >> lane & 1) && root != RGI_LINK_NONE;
    if (flight->mode == RGI_GENERAL)
      enters &= rgi_probe_sees(&slot->probe,
                               rgi_instance_at(flight->accel, slot->probe.instance)->given.mask);
    places[lane] += enters;
  }
}
