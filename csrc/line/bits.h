/* Doubles as integers. */
#pragma once

#include <stdint.h>
#include <string.h>

static inline uint64_t bits_of(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

/* Numbers the doubles in order, with both zeros at 0. */
static inline int64_t number_of(double x) {
    const int64_t size = (int64_t)(bits_of(x) & INT64_MAX);
    return bits_of(x) >> 63 ? -size : size;
}

static inline double double_numbered(int64_t number) {
    const int64_t bits = number < 0 ? -number | INT64_MIN : number;
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}
