/* The vector types of the *.simd.c files, on the vector extensions of GCC and Clang. Arithmetic and
 * comparisons are plain operators; this header adds what those lack. Where no intrinsic fits, loops over the
 * lanes stand in: on Arm, and under -DEMULATE_AVX512, which runs the 8-lane kernels on a processor with only
 * AVX2. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "runtime/isa.h"
#include "runtime/numeric.h"

#if VECTOR_BYTES == 64 && defined(__AVX512F__)
#define INTRINSIC(name) _mm512_##name
#elif VECTOR_BYTES == 32 && defined(__AVX2__)
#define INTRINSIC(name) _mm256_##name
#elif VECTOR_BYTES == 16 && defined(__SSE2__)
#define INTRINSIC(name) _mm_##name
#endif
#ifdef INTRINSIC
#include <immintrin.h>
#endif

#define ALWAYS_INLINE static inline __attribute__((always_inline))

enum { LANES = VECTOR_BYTES / 8 };
typedef double Vec __attribute__((vector_size(VECTOR_BYTES)));
typedef int64_t Mask __attribute__((vector_size(VECTOR_BYTES))); /* what comparing two Vec gives */
typedef uint64_t BitVec __attribute__((vector_size(VECTOR_BYTES)));
typedef float HalfVec __attribute__((vector_size(VECTOR_BYTES / 2)));

ALWAYS_INLINE Vec vec_load(const double *from) {
    Vec value;
    memcpy(&value, from, sizeof value);
    return value;
}

ALWAYS_INLINE Mask mask_load(const int64_t *from) {
    Mask value;
    memcpy(&value, from, sizeof value);
    return value;
}

ALWAYS_INLINE Vec vec_load_floats(const float *from) {
    HalfVec value;
    memcpy(&value, from, sizeof value);
#if defined(INTRINSIC) && VECTOR_BYTES > 16
    return INTRINSIC(cvtps_pd)(value);
#else
    return __builtin_convertvector(value, Vec);
#endif
}

ALWAYS_INLINE void vec_store(double *to, Vec value) { memcpy(to, &value, sizeof value); }
ALWAYS_INLINE Vec vec_all(double value) { return value - (Vec){0}; }
ALWAYS_INLINE Vec vec_abs(Vec value) { return (Vec)((Mask)value & INT64_MAX); }

/* 0, 1, 2, ... */
ALWAYS_INLINE Vec vec_iota(void) {
    static const double counting[WIDEST_LANES] = {0, 1, 2, 3, 4, 5, 6, 7};
    return vec_load(counting);
}

ALWAYS_INLINE Mask mask_iota(void) {
#if VECTOR_BYTES == 64
    return (Mask){0, 1, 2, 3, 4, 5, 6, 7};
#elif VECTOR_BYTES == 32
    return (Mask){0, 1, 2, 3};
#else
    return (Mask){0, 1};
#endif
}

ALWAYS_INLINE Vec vec_select(Mask mask, Vec yes, Vec no) {
#if defined(INTRINSIC) && VECTOR_BYTES == 32
    return _mm256_blendv_pd(no, yes, (Vec)mask);
#else
    return (Vec)((mask & (Mask)yes) | (~mask & (Mask)no));
#endif
}

/* Stores the lanes of `value` in which a < b. */
ALWAYS_INLINE void vec_store_if_less(double *to, Vec value, Vec a, Vec b) {
#if defined(INTRINSIC) && VECTOR_BYTES == 64
    _mm512_mask_storeu_pd(to, _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ), value);
#else
    vec_store(to, vec_select((Mask)(a < b), value, vec_load(to)));
#endif
}

/* As lesser and greater: b where either is NaN. */
#ifdef INTRINSIC
ALWAYS_INLINE Vec vec_min(Vec a, Vec b) { return INTRINSIC(min_pd)(a, b); }
ALWAYS_INLINE Vec vec_max(Vec a, Vec b) { return INTRINSIC(max_pd)(a, b); }
ALWAYS_INLINE Vec vec_sqrt(Vec value) { return INTRINSIC(sqrt_pd)(value); }
#else
ALWAYS_INLINE Vec vec_min(Vec a, Vec b) { return vec_select((Mask)(a < b), a, b); }
ALWAYS_INLINE Vec vec_max(Vec a, Vec b) { return vec_select((Mask)(a > b), a, b); }
ALWAYS_INLINE Vec vec_sqrt(Vec value) {
    for (int lane = 0; lane < LANES; lane++) value[lane] = sqrt(value[lane]);
    return value;
}
#endif

/* Plain | on the results of comparisons can compile to a blend, or on SSE2 to scalar code. */
ALWAYS_INLINE Mask mask_or(Mask a, Mask b) { return (Mask)((BitVec)a | (BitVec)b); }
/* a * b + c, rounded once or twice. */
ALWAYS_INLINE Vec vec_multiply_add(Vec a, Vec b, Vec c) {
#if defined(INTRINSIC) && VECTOR_BYTES > 16
    return INTRINSIC(fmadd_pd)(a, b, c);
#else
    return a * b + c;
#endif
}

/* Bit k is set if lane k of the mask is. */
ALWAYS_INLINE unsigned mask_bits(Mask mask) {
#if defined(INTRINSIC) && VECTOR_BYTES == 64
    return _mm512_movepi64_mask((__m512i)mask);
#elif defined(INTRINSIC)
    return (unsigned)INTRINSIC(movemask_pd)((Vec)mask);
#else
    unsigned bits = 0;
    for (int lane = 0; lane < LANES; lane++) bits |= (unsigned)(mask[lane] & 1) << lane;
    return bits;
#endif
}

#ifdef __clang__
#define VEC_PERMUTE(v, ...) __builtin_shufflevector(v, v, __VA_ARGS__)
#else
#define VEC_PERMUTE(v, ...) __builtin_shuffle(v, (Mask){__VA_ARGS__})
#endif

ALWAYS_INLINE Vec vec_reverse(Vec v) {
#if VECTOR_BYTES == 64
    return VEC_PERMUTE(v, 7, 6, 5, 4, 3, 2, 1, 0);
#elif VECTOR_BYTES == 32
    return VEC_PERMUTE(v, 3, 2, 1, 0);
#else
    return VEC_PERMUTE(v, 1, 0);
#endif
}

/* Lane k is v[places[k]], or some other number if that place is not a lane's. */
ALWAYS_INLINE Vec vec_lookup(Vec v, Mask places) {
#if VECTOR_BYTES == 16
    return vec_select(-places, vec_all(v[1]), vec_all(v[0]));
#elif defined(__clang__)
    Vec found;
    for (int lane = 0; lane < LANES; lane++) found[lane] = v[places[lane] & (LANES - 1)];
    return found;
#else
    return __builtin_shuffle(v, places);
#endif
}

/* Stores the lanes whose bits are set, side by side, and returns how many. May write a whole vector. */
ALWAYS_INLINE int vec_store_packed(double *to, Vec v, unsigned bits) {
#if defined(INTRINSIC) && VECTOR_BYTES == 64
    vec_store(to, _mm512_maskz_compress_pd((__mmask8)bits, v));
    return __builtin_popcount(bits);
#elif defined(INTRINSIC) && VECTOR_BYTES == 32
    /* For each set of lanes, the halves that it takes in turn, one in each hexadecimal digit. */
    static const uint32_t halves[16] = {0,      0x10,     0x32,     0x3210,    0x54,   0x5410,
                                        0x5432, 0x543210, 0x76,     0x7610,    0x7632, 0x763210,
                                        0x7654, 0x765410, 0x765432, 0x76543210};
    const __m256i order = _mm256_srlv_epi32(_mm256_set1_epi32((int)halves[bits]),
                                            _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
    vec_store(to, (Vec)_mm256_permutevar8x32_epi32((__m256i)v, order));
    return __builtin_popcount(bits);
#else
    int count = 0;
    for (int lane = 0; lane < LANES; count += bits >> lane++ & 1) to[count] = v[lane];
    return count;
#endif
}

/* Moves the lanes up by a constant number of places, and fills those from the top of `before`. */
ALWAYS_INLINE Vec vec_slide(Vec before, Vec v, int places) {
#ifdef __clang__
    Vec slid;
    for (int lane = 0; lane < LANES; lane++)
        slid[lane] = lane < places ? before[LANES + lane - places] : v[lane - places];
    return slid;
#else
    return __builtin_shuffle(before, v, mask_iota() + (LANES - places));
#endif
}

ALWAYS_INLINE Vec vec_spread_last(Vec v) { return vec_lookup(v, (Mask){0} + (LANES - 1)); }

/* The first `count` lanes, if there are so many, and `fill` in the others. Reads no further. */
ALWAYS_INLINE Vec vec_load_some(const double *from, int64_t count, Vec fill) {
    if (__builtin_expect(count >= LANES, 1)) return vec_load(from);
#if defined(INTRINSIC) && VECTOR_BYTES == 64
    return _mm512_mask_loadu_pd(fill, (__mmask8)mask_bits(mask_iota() < count), from);
#elif defined(INTRINSIC) && VECTOR_BYTES == 32
    const Mask wanted = mask_iota() < count;
    return vec_select(wanted, _mm256_maskload_pd(from, (__m256i)wanted), fill);
#else
    for (int lane = 0; lane < LANES; lane++)
        if (lane < count) fill[lane] = from[lane];
    return fill;
#endif
}

/* Leaves in each 64-bit lane of the variable v what `combine` makes of all of them. */
#define FOLD_STEP(v, combine, ...) (v = combine(v, (__typeof__(v))VEC_PERMUTE((Vec)v, __VA_ARGS__)))
#if VECTOR_BYTES == 64
#define FOLD_LANES(v, combine)                                                                               \
    (FOLD_STEP(v, combine, 4, 5, 6, 7, 0, 1, 2, 3), FOLD_STEP(v, combine, 2, 3, 0, 1, 6, 7, 4, 5),           \
     FOLD_STEP(v, combine, 1, 0, 3, 2, 5, 4, 7, 6))
#elif VECTOR_BYTES == 32
#define FOLD_LANES(v, combine) (FOLD_STEP(v, combine, 2, 3, 0, 1), FOLD_STEP(v, combine, 1, 0, 3, 2))
#else
#define FOLD_LANES(v, combine) FOLD_STEP(v, combine, 1, 0)
#endif

/* The least lane, in every lane. */
ALWAYS_INLINE Vec vec_spread_min(Vec v) { return FOLD_LANES(v, vec_min); }
ALWAYS_INLINE double vec_least(Vec v) { return vec_spread_min(v)[0]; }
ALWAYS_INLINE double vec_greatest(Vec v) { return -vec_least(-v); }

ALWAYS_INLINE double vec_sum(Vec v) {
    double sum = v[0];
    for (int lane = 1; lane < LANES; lane++) sum += v[lane];
    return sum;
}

/* A Sum in each lane. */
typedef struct {
    Vec high, low;
} VecSum;

ALWAYS_INLINE VecSum vec_sum_add(VecSum sum, Vec term) {
    const Vec high = sum.high + term, taken = high - sum.high;
    return (VecSum){high, sum.low + ((sum.high - (high - taken)) + (term - taken))};
}

ALWAYS_INLINE Sum vec_sum_fold(VecSum sums) {
    Sum sum = {0};
    for (int lane = 0; lane < LANES; lane++) sum = sum_merge(sum, (Sum){sums.high[lane], sums.low[lane]});
    return sum;
}
