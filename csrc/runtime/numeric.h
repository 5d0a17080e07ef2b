/* Scalar helpers, and sums that carry their own rounding error. */
#pragma once

#include <math.h>
#include <stdint.h>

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
