/* Scalar helpers, and sums that carry their own rounding error. */
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

/* Unlike fmin and fmax these are one instruction; they return b if either is NaN. */
static inline double lesser(double a, double b) { return a < b ? a : b; }
static inline double greater(double a, double b) { return a > b ? a : b; }
static inline int64_t min_int(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t max_int(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t round_up(int64_t value, int64_t step) { return (value + step - 1) / step * step; }

/* The number high + low, good to about 32 digits. */
typedef struct {
    double high, low;
} Sum;

static inline Sum sum_add(Sum sum, double term) {
    const double high = sum.high + term, taken = high - sum.high;
    return (Sum){high, sum.low + ((sum.high - (high - taken)) + (term - taken))};
}

static inline Sum sum_merge(Sum a, Sum b) { return sum_add((Sum){a.high, a.low + b.low}, b.high); }
static inline double sum_value(Sum sum) { return sum.high + sum.low; }

static inline uint64_t double_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* The largest power of two that is at most the value, which must be positive; never below 2^-1022. */
static inline double power_of_two_below(double value) {
    const uint64_t exponent = double_bits(value) & UINT64_C(0x7ff0000000000000);
    memcpy(&value, &exponent, sizeof value);
    return greater(value, 0x1p-1022);
}

/* Well-mixed bits of a counter, for orders that should look random yet be the same on every run. */
static inline uint32_t scramble(uint64_t counter) {
    counter = (counter + 1) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)(((counter ^ (counter >> 32)) * UINT64_C(0xd6e8feb86659fd93)) >> 32);
}

static inline uint32_t scramble_below(uint64_t counter, uint32_t bound) {
    return (uint32_t)(((uint64_t)scramble(counter) * bound) >> 32);
}
