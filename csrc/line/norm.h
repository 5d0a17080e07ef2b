/* (sum of width * |gap|^p / unit)^(1/p), or the largest |gap| of any width at p = inf, without overflow. */
#pragma once

#include "runtime/isa.h"
#include "runtime/numeric.h"

/* Terms are added about so many at a time. */
enum { NORM_TERMS = 512 };

typedef struct {
    double p, unit;
    double widest;      /* no width is larger */
    Sum plain;          /* the terms that could be summed as they are */
    double top, scaled; /* and the others, which come to top^p * scaled, with the unit divided out */
} Norm;

/* Both arrays have room for `count` rounded up to WIDEST_LANES, and that padding is overwritten. */
DECLARE_KERNEL(void, norm_add, Norm *norm, double *width, double *gap, int count);
DECLARE_KERNEL(double, norm_value, const Norm *norm);

/* A rough cost of one term, for worker_spend. */
static inline int64_t norm_nanoseconds(double p) { return p == 1 || p == 2 || p == 3 ? 3 : 20; }
