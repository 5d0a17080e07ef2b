/* Full vectors of 32-bit integers. */
#pragma once

#include "runtime/vector.h"

enum { INT_LANES = 2 * LANES };
typedef int32_t Ints __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t HalfInts __attribute__((vector_size(VECTOR_BYTES / 2)));

ALWAYS_INLINE Ints ints_load(const int32_t *from) {
    Ints value;
    memcpy(&value, from, sizeof value);
    return value;
}

#if defined(INTRINSIC) && VECTOR_BYTES > 16
typedef long long IntRegister __attribute__((vector_size(VECTOR_BYTES)));
ALWAYS_INLINE Ints ints_min(Ints a, Ints b) {
    return (Ints)INTRINSIC(min_epi32)((IntRegister)a, (IntRegister)b);
}
ALWAYS_INLINE Ints ints_max(Ints a, Ints b) {
    return (Ints)INTRINSIC(max_epi32)((IntRegister)a, (IntRegister)b);
}
#else
ALWAYS_INLINE Ints ints_min(Ints a, Ints b) { return b ^ ((a ^ b) & (a < b)); }
ALWAYS_INLINE Ints ints_max(Ints a, Ints b) { return a ^ ((a ^ b) & (a < b)); }
#endif

/* The least lane, in every lane. */
ALWAYS_INLINE Ints ints_spread_min(Ints v) {
    v = ints_min(v, (Ints)((BitVec)v >> 32 | (BitVec)v << 32));
#if VECTOR_BYTES == 64
    v = ints_min(v, (Ints)VEC_PERMUTE((Vec)v, 4, 5, 6, 7, 0, 1, 2, 3));
    v = ints_min(v, (Ints)VEC_PERMUTE((Vec)v, 2, 3, 0, 1, 6, 7, 4, 5));
    return ints_min(v, (Ints)VEC_PERMUTE((Vec)v, 1, 0, 3, 2, 5, 4, 7, 6));
#elif VECTOR_BYTES == 32
    v = ints_min(v, (Ints)VEC_PERMUTE((Vec)v, 2, 3, 0, 1));
    return ints_min(v, (Ints)VEC_PERMUTE((Vec)v, 1, 0, 3, 2));
#else
    return ints_min(v, (Ints)VEC_PERMUTE((Vec)v, 1, 0));
#endif
}

/* The first lane in which a and b are equal; there must be one. */
ALWAYS_INLINE int ints_find(Ints a, Ints b) {
#if defined(INTRINSIC) && VECTOR_BYTES == 64
    return __builtin_ctz(_mm512_cmpeq_epi32_mask((IntRegister)a, (IntRegister)b));
#elif defined(INTRINSIC)
    return __builtin_ctz((unsigned)INTRINSIC(movemask_ps)((Floats)(a == b)));
#else
    int lane = 0;
    while (a[lane] != b[lane]) lane++;
    return lane;
#endif
}
