/* The structures, as compiled for one instruction set. */
#include "kernels/kernels.h"
#include "simd/simd.h"

extern const rgi_structure RGI_PER_ISA(rgi_brute);
extern const rgi_structure RGI_PER_ISA(rgi_wide);

const rgi_kernels RGI_PER_ISA(rgi_kernels) = {
    .isa = RGI_QUOTE(RGI_ISA),
    .width = RGI_WIDTH,
    .structures =
        {
            [RG_BVH] = &RGI_PER_ISA(rgi_wide),
            [RG_BRUTE] = &RGI_PER_ISA(rgi_brute),
        },
};
