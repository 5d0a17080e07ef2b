#include "cost/ground.h"

ALWAYS_INLINE void write_row(Metric metric, const Cost *cost, const double *point, const double *panels,
                             int32_t count, double *out) {
    const double exponent = kernel_exponent(cost);
    for (int32_t j = 0; j < count; j += PANEL, panels += (int64_t)PANEL * cost->dimensions) {
        Vec costs[PANEL / LANES];
        panel_costs(metric, cost->dimensions, exponent, point, cost->scale, panels, costs);
        for (int v = 0; v < PANEL / LANES; v++)
            if (j + v * LANES < count) vec_store(out + j + v * LANES, costs[v]);
    }
}

void KERNEL(panel_row)(const Cost *cost, const double *point, const double *panels, int32_t count,
                       double *out) {
    FOR_METRIC(cost->metric, write_row, cost, point, panels, count, out);
}

ALWAYS_INLINE double fold(Metric metric, const double *x, const double *y, int32_t dimensions, double scale) {
    enum { CHAINS = 4 };
    Vec folded[CHAINS] = {{0}};
    int32_t k = 0;
    for (; k + CHAINS * LANES <= dimensions; k += CHAINS * LANES)
        for (int c = 0; c < CHAINS; c++) {
            const Vec gap = vec_multiply_add(vec_load(x + k + c * LANES), vec_all(scale),
                                             vec_load(y + k + c * LANES) * -scale);
            folded[c] = fold_gap(metric, folded[c], gap);
        }
    for (; k < dimensions; k++) folded[0] = fold_gap(metric, folded[0], (Vec){x[k] * scale - y[k] * scale});
    if (dimensions < CHAINS * LANES) return folded[0][0];
    if (metric == METRIC_CHEBYSHEV)
        return vec_greatest(vec_max(vec_max(folded[0], folded[1]), vec_max(folded[2], folded[3])));
    return vec_sum((folded[0] + folded[1]) + (folded[2] + folded[3]));
}

double KERNEL(fold_pair)(const double *x, const double *y, int32_t dimensions, double scale, Metric metric) {
    return FOR_METRIC(metric, fold, x, y, dimensions, scale);
}

bool KERNEL(widen_box)(const double *points, int32_t count, int32_t dimensions, double *low, double *high) {
    Mask bad = {0};
    bool finite = true;
    for (; count-- > 0; points += dimensions) {
        int32_t k = 0;
        for (; k + LANES <= dimensions; k += LANES) {
            const Vec value = vec_load(points + k);
            bad |= (Mask)(value - value != 0);
            vec_store(low + k, vec_min(value, vec_load(low + k)));
            vec_store(high + k, vec_max(value, vec_load(high + k)));
        }
        for (; k < dimensions; k++) {
            finite &= points[k] - points[k] == 0;
            low[k] = lesser(points[k], low[k]), high[k] = greater(points[k], high[k]);
        }
    }
    return finite && !mask_bits(bad);
}
