/* Full vectors of floats and of 32-bit integers, for bounds and estimates that need few digits. */
#pragma once

#include "runtime/vector.h"

enum { FLOAT_LANES = 2 * LANES };
typedef float Floats __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t Ints __attribute__((vector_size(VECTOR_BYTES))); /* also what comparing two Floats gives */

ALWAYS_INLINE Floats floats_load(const float *from) {
    Floats value;
    memcpy(&value, from, sizeof value);
    return value;
}

ALWAYS_INLINE void floats_store(float *to, Floats value) { memcpy(to, &value, sizeof value); }
ALWAYS_INLINE Floats floats_all(float value) { return value - (Floats){0}; }

ALWAYS_INLINE Floats floats_multiply_add(Floats a, Floats b, Floats c) {
#if defined(INTRINSIC) && VECTOR_BYTES > 16
    return INTRINSIC(fmadd_ps)(a, b, c);
#else
    return a * b + c;
#endif
}

ALWAYS_INLINE Floats floats_sqrt(Floats value) {
#ifdef INTRINSIC
    return INTRINSIC(sqrt_ps)(value);
#else
    for (int lane = 0; lane < FLOAT_LANES; lane++) value[lane] = sqrtf(value[lane]);
    return value;
#endif
}

ALWAYS_INLINE Floats floats_min(Floats a, Floats b) {
#ifdef INTRINSIC
    return INTRINSIC(min_ps)(a, b);
#else
    const Ints less = (Ints)(a < b);
    return (Floats)((less & (Ints)a) | (~less & (Ints)b));
#endif
}

/* Swaps the two halves of each 64-bit lane. */
#define SWAP_PAIRS(v) ((__typeof__(v))((BitVec)v >> 32 | (BitVec)v << 32))

/* The least lane, in every lane. */
ALWAYS_INLINE Floats floats_spread_min(Floats v) {
    v = floats_min(v, SWAP_PAIRS(v));
    return FOLD_LANES(v, floats_min);
}

ALWAYS_INLINE Floats floats_add(Floats a, Floats b) { return a + b; }

ALWAYS_INLINE float floats_sum(Floats v) {
    FOLD_LANES(v, floats_add);
    return v[0] + v[1];
}

enum { INT_LANES = FLOAT_LANES };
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

ALWAYS_INLINE Ints ints_spread_min(Ints v) {
    v = ints_min(v, SWAP_PAIRS(v));
    return FOLD_LANES(v, ints_min);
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
