/* Doubles as integers. */
#pragma once

#include "runtime/numeric.h"

/* Numbers the doubles in order, with both zeros at 0. */
static inline int64_t number_of(double x) {
    const int64_t size = (int64_t)(double_bits(x) & INT64_MAX);
    return double_bits(x) >> 63 ? -size : size;
}

static inline double double_numbered(int64_t number) {
    const int64_t bits = number < 0 ? -number | INT64_MIN : number;
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}
