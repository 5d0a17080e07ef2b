/* The metrics on vectors, shared by the kernels over panels and the k-d search. */
#pragma once

#include "cost/panels.h"
#include "runtime/vector.h"

/* Calls an inline function with the metric as a constant first argument; the cosine runs as the Euclidean. */
#define FOR_METRIC(metric, function, ...)                                                                    \
    ((metric) == METRIC_CITYBLOCK   ? function(METRIC_CITYBLOCK, __VA_ARGS__)                                \
     : (metric) == METRIC_CHEBYSHEV ? function(METRIC_CHEBYSHEV, __VA_ARGS__)                                \
                                    : function(METRIC_EUCLIDEAN, __VA_ARGS__))

ALWAYS_INLINE Vec fold_gap(Metric metric, Vec folded, Vec gap) {
    if (metric == METRIC_EUCLIDEAN) return vec_multiply_add(gap, gap, folded);
    return metric == METRIC_CITYBLOCK ? folded + vec_abs(gap) : vec_max(vec_abs(gap), folded);
}

ALWAYS_INLINE Vec vec_raise(Vec base, double exponent) {
    if (exponent == 1) return base;
    if (exponent == 0.5) return vec_sqrt(base);
    if (exponent == 2) return base * base;
    if (exponent == 1.5) return base * vec_sqrt(base);
    for (int lane = 0; lane < LANES; lane++) base[lane] = pow(base[lane], exponent);
    return base;
}

/* The costs from point * scale to the 16 points of a panel. */
ALWAYS_INLINE void panel_costs(Metric metric, int32_t dimensions, double exponent, const double *point,
                               double scale, const double *panel, Vec costs[PANEL / LANES]) {
    for (int v = 0; v < PANEL / LANES; v++) costs[v] = vec_all(0);
    for (int32_t k = 0; k < dimensions; k++, panel += PANEL)
        for (int v = 0; v < PANEL / LANES; v++)
            costs[v] = fold_gap(metric, costs[v], vec_load(panel + v * LANES) - point[k] * scale);
    for (int v = 0; v < PANEL / LANES; v++) costs[v] = vec_raise(costs[v], exponent);
}
