/* The vector operations of the instruction set that this *.isa.c file is being compiled for. */
#pragma once

#include RGI_SIMD_HEADER

#include <stddef.h>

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

RGI_INLINE vdouble vd_dot(const vdouble a[3], const vdouble b[3]) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* The lower (0) or upper (1) half of the lanes, in double. */
RGI_INLINE vdouble vd_widen(vfloat a, int half) {
  float lanes[RGI_WIDTH];
  v_store(lanes, a);
  return vd_load_floats(lanes + (ptrdiff_t)half * RGI_HALF);
}

RGI_INLINE vfloat v_narrow(vdouble lower, vdouble upper) {
  vhalf a = __builtin_convertvector(lower, vhalf), b = __builtin_convertvector(upper, vhalf);
#if RGI_WIDTH == 16
  return __builtin_shufflevector(a, b, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
#else
  return __builtin_shufflevector(a, b, 0, 1, 2, 3, 4, 5, 6, 7);
#endif
}

/* One shuffle of two vectors, repeated in each four lanes. */
#if RGI_WIDTH == 16
#define RGI_EACH_QUAD(a, b, c, d)                                                                  \
  a, b, c, d, a + 4, b + 4, c + 4, d + 4, a + 8, b + 8, c + 8, d + 8, a + 12, b + 12, c + 12, d + 12
#else
#define RGI_EACH_QUAD(a, b, c, d) a, b, c, d, a + 4, b + 4, c + 4, d + 4
#endif
#define RGI_MIX_QUADS(x, y, a, b, c, d) __builtin_shufflevector(x, y, RGI_EACH_QUAD(a, b, c, d))

#define RGI_QUAD(n) 4 * (n), 4 * (n) + 1, 4 * (n) + 2, 4 * (n) + 3
#define RGI_PICK_QUADS(x, y, a, b)                                                                 \
  __builtin_shufflevector(x, y, RGI_QUAD(a), RGI_QUAD(b), RGI_QUAD((a) + 4), RGI_QUAD((b) + 4))

/* Transposes each 4 x 4 block of four vectors. */
RGI_INLINE void v_transpose_quads(const vfloat rows[4], vfloat columns[4]) {
  enum { Y = RGI_WIDTH };
  vfloat low01 = RGI_MIX_QUADS(rows[0], rows[1], 0, Y, 1, Y + 1);
  vfloat low23 = RGI_MIX_QUADS(rows[2], rows[3], 0, Y, 1, Y + 1);
  vfloat high01 = RGI_MIX_QUADS(rows[0], rows[1], 2, Y + 2, 3, Y + 3);
  vfloat high23 = RGI_MIX_QUADS(rows[2], rows[3], 2, Y + 2, 3, Y + 3);
  columns[0] = RGI_MIX_QUADS(low01, low23, 0, 1, Y, Y + 1);
  columns[1] = RGI_MIX_QUADS(low01, low23, 2, 3, Y + 2, Y + 3);
  columns[2] = RGI_MIX_QUADS(high01, high23, 0, 1, Y, Y + 1);
  columns[3] = RGI_MIX_QUADS(high01, high23, 2, 3, Y + 2, Y + 3);
}

typedef float rgi_octet __attribute__((vector_size(32)));

RGI_INLINE rgi_octet rgi_join_quads(const void *a, const void *b) {
  return __builtin_shufflevector(q_load(a), q_load(b), 0, 1, 2, 3, 4, 5, 6, 7);
}

/* The four floats at `offset` in every `step`th record, one after another. */
RGI_INLINE vfloat v_load_quads(char *const *records, size_t step, size_t offset) {
  rgi_octet first = rgi_join_quads(records[0] + offset, records[step] + offset);
#if RGI_WIDTH == 16
  rgi_octet second = rgi_join_quads(records[2 * step] + offset, records[3 * step] + offset);
  return __builtin_shufflevector(first, second, RGI_EACH_QUAD(0, 1, 2, 3));
#else
  return first;
#endif
}

/* columns[k] gets float k of the four that start `offset` bytes into each lane's record. */
RGI_INLINE void v_load_columns(char *const records[RGI_WIDTH], size_t offset, vfloat columns[4]) {
  vfloat rows[4];
  RGI_UNROLL
  for (int k = 0; k < 4; k++) rows[k] = v_load_quads(records + k, 4, offset);
  v_transpose_quads(rows, columns);
}

/* The same for two doubles. */
RGI_INLINE void vd_load_columns(char *const records[RGI_HALF], size_t offset, vdouble columns[2]) {
  vfloat even = v_load_quads(records, 2, offset), odd = v_load_quads(records + 1, 2, offset);
  columns[0] = (vdouble)RGI_MIX_QUADS(even, odd, 0, 1, RGI_WIDTH, RGI_WIDTH + 1);
  columns[1] = (vdouble)RGI_MIX_QUADS(even, odd, 2, 3, RGI_WIDTH + 2, RGI_WIDTH + 3);
}

/* The reverse of v_load_columns. */
RGI_INLINE void v_store_four_columns(char *const records[RGI_WIDTH], size_t offset,
                                     const vfloat columns[4]) {
  union {
    vfloat rows[4];
    quad quads[4][RGI_WIDTH / 4];
  } turned;
  v_transpose_quads(columns, turned.rows);
  RGI_UNROLL
  for (int lane = 0; lane < RGI_WIDTH; lane++) {
    memcpy(records[lane] + offset, &turned.quads[lane % 4][lane / 4], sizeof(quad));
  }
}

/* The same for sixteen floats. Whole vectors are stored, since scattered stores are slow. */
RGI_INLINE void v_store_columns(char *const records[RGI_WIDTH], size_t offset,
                                const vfloat columns[16]) {
  vfloat quads[4][4];
  RGI_UNROLL
  for (size_t group = 0; group < 4; group++) v_transpose_quads(columns + 4 * group, quads[group]);
  RGI_UNROLL
  for (int k = 0; k < 4; k++) {
#if RGI_WIDTH == 16
    vfloat even01 = RGI_PICK_QUADS(quads[0][k], quads[1][k], 0, 2),
           even23 = RGI_PICK_QUADS(quads[2][k], quads[3][k], 0, 2);
    vfloat odd01 = RGI_PICK_QUADS(quads[0][k], quads[1][k], 1, 3),
           odd23 = RGI_PICK_QUADS(quads[2][k], quads[3][k], 1, 3);
    v_store(records[k] + offset, RGI_PICK_QUADS(even01, even23, 0, 2));
    v_store(records[k + 4] + offset, RGI_PICK_QUADS(odd01, odd23, 0, 2));
    v_store(records[k + 8] + offset, RGI_PICK_QUADS(even01, even23, 1, 3));
    v_store(records[k + 12] + offset, RGI_PICK_QUADS(odd01, odd23, 1, 3));
#else
    RGI_UNROLL
    for (size_t half = 0; half < 2; half++) {
      vfloat a = quads[2 * half][k], b = quads[2 * half + 1][k];
      v_store(records[k] + offset + half * sizeof a,
              __builtin_shufflevector(a, b, RGI_QUAD(0), RGI_QUAD(2)));
      v_store(records[k + 4] + offset + half * sizeof a,
              __builtin_shufflevector(a, b, RGI_QUAD(1), RGI_QUAD(3)));
    }
#endif
  }
}

/* splats[k] gets float k of four in every lane. Shuffles are more plentiful than loads. */
RGI_INLINE void v_splat_four(const void *four_floats, vfloat splats[4]) {
  vfloat repeated = v_repeat_quad(four_floats);
  splats[0] = RGI_MIX_QUADS(repeated, repeated, 0, 0, 0, 0);
  splats[1] = RGI_MIX_QUADS(repeated, repeated, 1, 1, 1, 1);
  splats[2] = RGI_MIX_QUADS(repeated, repeated, 2, 2, 2, 2);
  splats[3] = RGI_MIX_QUADS(repeated, repeated, 3, 3, 3, 3);
}

/* The sum of the lanes of each of four vectors. */
RGI_INLINE quad v_sum_of_each(const vfloat vectors[4]) {
  vfloat columns[4];
  v_transpose_quads(vectors, columns);
  union {
    vfloat whole;
    quad quads[RGI_WIDTH / 4];
  } sums = {(columns[0] + columns[1]) + (columns[2] + columns[3])};
  RGI_UNROLL
  for (int i = 1; i < RGI_WIDTH / 4; i++) sums.quads[0] += sums.quads[i];
  return sums.quads[0];
}

RGI_INLINE quad v_first_quad(vfloat a) { return __builtin_shufflevector(a, a, 0, 1, 2, 3); }
