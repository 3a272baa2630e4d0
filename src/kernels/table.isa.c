/* The structures, as compiled for one instruction set. */
#include "kernels/kernels.h"
#include "points/points.h"
#include "simd/simd.h"

extern const rgi_structure RGI_PER_ISA(rgi_brute);
extern const rgi_structure RGI_PER_ISA(rgi_wide);
extern const rgi_structure RGI_PER_ISA(rgi_binary_bvh);
extern const rgi_structure RGI_PER_ISA(rgi_kdtree);
extern const rgi_structure RGI_PER_ISA(rgi_bsp);
extern const rgi_structure RGI_PER_ISA(rgi_octree);
extern const rgi_structure RGI_PER_ISA(rgi_uniform_grid);
rgi_census_taker RGI_PER_ISA(rgi_take_census);

const rgi_kernels RGI_PER_ISA(rgi_kernels) = {
    .isa = RGI_QUOTE(RGI_ISA),
    .width = RGI_WIDTH,
    .points = &(const rgi_point_kernels){rgi_find_nearest, rgi_find_inside, rgi_list_in_ball,
                                         rgi_list_in_box, rgi_find_surfaces},
    .take_census = RGI_PER_ISA(rgi_take_census),
    .structures =
        {
            [RG_BVH] = &RGI_PER_ISA(rgi_wide),
            [RG_BVH_SAH] = &RGI_PER_ISA(rgi_binary_bvh),
            [RG_BVH_MEDIAN] = &RGI_PER_ISA(rgi_binary_bvh),
            [RG_KDTREE] = &RGI_PER_ISA(rgi_kdtree),
            [RG_BSP] = &RGI_PER_ISA(rgi_bsp),
            [RG_OCTREE] = &RGI_PER_ISA(rgi_octree),
            [RG_GRID] = &RGI_PER_ISA(rgi_uniform_grid),
            [RG_BRUTE] = &RGI_PER_ISA(rgi_brute),
        },
};
