/* Distances between points, right at any scale.
 *
 * Normally the solvers multiply the coordinates by cost->scale, a power of two that brings every distance
 * under 1, and use vector kernels. If the costs that matter underflow that way (a large p, or a far outlier),
 * the solve is repeated with cost->unit set near the distances in use. */
#pragma once

#include "cost/cost.h"

/* In that second way costs are capped here. A plan that uses no capped pair is optimal without the cap. */
#define COST_CAP 0x1p900

CHECKED Status prepare_points(Cost *cost, Worker *worker);

/* The metric, times distance_factor. */
double point_distance(const Cost *cost, const double *x, const double *y);

/* The same between a row and a column, and right at small angles too. */
double pair_distance(const Cost *cost, int32_t row, int32_t col);

/* 1, unless the coordinates are so large that a distance might overflow. */
double distance_factor(const Cost *cost);

double point_cost(const Cost *cost, int32_t row, int32_t col);
double capped_cost(const Cost *cost, int32_t row, int32_t col);

/* The point_distance that costs 1 in the solvers' units. */
double solver_length(const Cost *cost);

static inline bool may_need_refitting(const Cost *cost) { return cost->kind == COST_POINTS && !cost->negate; }

/* More than underflow can change a cost by, in the solvers' units. */
static inline double underflow_error(const Cost *cost) {
    const bool squared_first = cost->unit == 0 && cost->metric == METRIC_EUCLIDEAN && cost->p < 2;
    return squared_first ? 0x1p-500 : 0x1p-900;
}

/* Whether a cost of this size may have lost digits on the way. */
static inline bool cost_underflows(const Cost *cost, double value) {
    return value < 0x1p100 * underflow_error(cost);
}

/* What the vector kernels sum or maximise is raised to this power. */
static inline double kernel_exponent(const Cost *cost) {
    return cost->metric == METRIC_EUCLIDEAN ? cost->p / 2 : cost->p;
}

static inline bool sums_squares(const Cost *cost) {
    return cost->metric == METRIC_EUCLIDEAN || cost->metric == METRIC_COSINE;
}

static inline const double *point_at(const Cost *cost, Side side, int32_t index) {
    return cost->points[side] + (int64_t)index * cost->dimensions;
}

static inline double raise_to(double base, double exponent) {
    return exponent == 1     ? base
           : exponent == 2   ? base * base
           : exponent == 0.5 ? sqrt(base)
                             : pow(base, exponent);
}
