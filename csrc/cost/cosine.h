/* The cosine metric at small angles.
 *
 * The kernels work on rounded unit vectors, which leave a small angle short of digits. Such a pair's cost is
 * taken from the vectors as given instead, and bounds that rest on the rounded ones are lowered to match. */
#pragma once

#include "cost/cost.h"

/* How far rounding may have moved two unit vectors together or apart; 0 for the other metrics. */
static inline double angle_error(const Cost *cost) {
    return cost->metric == METRIC_COSINE ? 0x1p-53 * (8 + cost->dimensions) : 0;
}

/* Above this angle, that changes a cost by under 4e-12 of itself. */
static inline double small_angle(const Cost *cost) { return lesser(0x1p-12 * cost->p, 0.5); }

/* What an angle costs in the units of the kernels. */
static inline double angle_cost(const Cost *cost, double angle) {
    return pow(angle * cost->scale, 2 * cost->p);
}

/* How far below a kernel's cost that of a small angle may lie. */
static inline double small_angle_error(const Cost *cost) {
    const double angle = lesser(small_angle(cost), 1 / cost->scale);
    return angle_cost(cost, angle) * 2 * cost->p * angle_error(cost) / angle;
}

/* 1 - cos of an acute angle, good to its last digits however small it is. */
double acute_cosine_distance(const Cost *cost, int32_t row, int32_t col);
