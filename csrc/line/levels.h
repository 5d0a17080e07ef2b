/* Cumulative weights, or levels, are stored folded: up to half the total as they are, and from there on as
 * minus the weight that remains, ending in -0.0. Tiny weights so keep their digits at both ends of the line.
 * Levels are never divided by the total, so those of integer weights are exact. */
#pragma once

#include "line/sample.h"

/* Gives `quantiles` the levels of its sorted weights. Those may lie in `levels` itself, from entry 1 on. */
DECLARE_KERNEL(Status, accumulate_levels, Worker *worker, const double *weights, double *levels,
               Quantiles *quantiles);

/* Writes out the levels of unit weights, if there are no others. */
DECLARE_KERNEL(Status, require_levels, Worker *worker, Quantiles *quantiles);

/* Cumulative weights closer than this, relatively, differ only by rounding. */
static const double LEVEL_ROUNDING = 0x1p-49;

/* With a whole of 2^64, even a subnormal share of it is a normal number. */
enum { LEVEL_EXPONENT = 64 };

/* Factors that give the levels of u and of v the same total. */
typedef struct {
    double u, v, whole;
} LevelScales;

/* Each side is multiplied by the other's total, which is exact for integers, and by the power of two that
 * brings the whole just under 2^exponent. */
static inline LevelScales level_scales(const Quantiles *u, const Quantiles *v, int exponent) {
    const double product = u->total * v->total, unit = ldexp(0.5, exponent) / power_of_two_below(product);
    return (LevelScales){v->total * unit, u->total * unit, product * unit};
}
