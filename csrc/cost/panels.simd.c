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

ALWAYS_INLINE void fold_block(Metric metric, int rows, const Cost *cost, const double *const *x,
                              const Sites *cols, double *out, int64_t stride) {
    enum { COLUMNS = 3 };
    const int32_t dimensions = cost->dimensions, whole = dimensions - dimensions % LANES;
    const double scale = metric == METRIC_EUCLIDEAN ? cost->scale * cost->scale : cost->scale;
    const Mask fresh = (Mask)(vec_iota() >= LANES - (dimensions - whole)); /* the last vector overlaps */
    for (int32_t j = 0; j < cols->count; j += COLUMNS) {
        const double *y[COLUMNS];
        for (int c = 0; c < COLUMNS; c++)
            y[c] = site_point(cost, COLS, cols, (int32_t)min_int(j + c, cols->count - 1));
        Vec folded[FOLD_ROWS][COLUMNS];
        for (int r = 0; r < rows; r++)
            for (int c = 0; c < COLUMNS; c++) {
                const Vec gap = vec_load(x[r] + dimensions - LANES) - vec_load(y[c] + dimensions - LANES);
                folded[r][c] = fold_gap(metric, vec_all(0), (Vec)((Mask)gap & fresh));
            }
        for (int32_t k = 0; k < whole; k += LANES)
            for (int r = 0; r < rows; r++)
                for (int c = 0; c < COLUMNS; c++)
                    folded[r][c] = fold_gap(metric, folded[r][c], vec_load(x[r] + k) - vec_load(y[c] + k));
        double totals[FOLD_ROWS][COLUMNS];
        for (int r = 0; r < rows; r++)
            for (int c = 0; c < COLUMNS; c++)
                totals[r][c] =
                    metric == METRIC_CHEBYSHEV ? vec_greatest(folded[r][c]) : vec_sum(folded[r][c]);
        for (int r = 0; r < rows; r++)
            for (int c = 0; c < min_int(COLUMNS, cols->count - j); c++)
                out[r * stride + j + c] = raise_to(scale * totals[r][c], kernel_exponent(cost));
    }
}

void KERNEL(fold_rows)(const Cost *cost, const double *const *points, int rows, const Sites *cols,
                       double *out, int64_t stride) {
    if (rows == FOLD_ROWS)
        FOR_METRIC(cost->metric, fold_block, FOLD_ROWS, cost, points, cols, out, stride);
    else
        FOR_METRIC(cost->metric, fold_block, 1, cost, points, cols, out, stride);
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
