/* The vector operations of the instruction set that this *.isa.c file is being compiled for. */
#pragma once

#include RGI_SIMD_HEADER

/* Gives each compilation's copy of an external symbol its own name. */
#define RGI_PER_ISA(name) RGI_PASTE(name, RGI_ISA)

RGI_INLINE unsigned m_count(vmask mask) { return (unsigned)__builtin_popcount(m_bits(mask)); }
RGI_INLINE vmask v_equal(vfloat a, vfloat b) {
  return m_and(v_less_equal(a, b), v_less_equal(b, a));
}
RGI_INLINE vuint vu_select(vmask mask, vuint a, vuint b) {
  return (vuint)v_select(mask, (vfloat)a, (vfloat)b);
}
RGI_INLINE vuint vu_permute(vuint a, vuint index) { return (vuint)v_permute((vfloat)a, index); }
RGI_INLINE vfloat v_compress(vmask mask, vfloat a) { return (vfloat)vu_compress(mask, (vuint)a); }
RGI_INLINE vfloat v_min3(vfloat a, vfloat b, vfloat c) { return v_min(v_min(a, b), c); }
RGI_INLINE vfloat v_max3(vfloat a, vfloat b, vfloat c) { return v_max(v_max(a, b), c); }
RGI_INLINE float v_greatest(vfloat a) { return -v_least(-a); }

/* For each lane, how many of the mask's lanes come before it. */
RGI_INLINE vuint vu_count_before(vmask mask) {
  vuint bits = ((vu_splat(1) << vu_lanes()) - 1) & m_bits(mask);
  bits -= bits >> 1 & 0x5555;
  bits = (bits & 0x3333) + (bits >> 2 & 0x3333);
  bits = (bits + (bits >> 4)) & 0x0f0f;
  return (bits + (bits >> 8)) & 0xff;
}
