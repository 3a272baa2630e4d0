/* Choosing the code for this processor. */
#pragma once

#include "accel/accel.h"
#include "accel/census.h"

struct rgi_kernels {
  const char *isa;
  unsigned width;
  const rgi_structure *structures[RG_METHOD_COUNT];
  const struct rgi_point_kernels *points;
  rgi_census_taker *take_census;
};

/* The best that the processor runs and RAYGROVE_ISA allows. */
const rgi_kernels *rgi_choose_kernels(void);
