/* Points laid out for vector kernels: panels of 16 points, one coordinate after another, times
 * cost->scale. */
#pragma once

#include "cost/metric.h"
#include "cost/source.h"
#include "runtime/isa.h"

enum { PANEL = 16 };

static inline const double *site_point(const Cost *cost, Side side, const Sites *sites, int32_t place) {
    return sites->centroids ? sites->centroids + (int64_t)place * cost->dimensions
                            : point_at(cost, side, site_index(sites, place));
}

/* The first coordinate of a site; the others follow PANEL apart. */
static inline double *panel_point(const Sites *sites, int dimensions, int32_t place) {
    return sites->panels + (int64_t)(place / PANEL) * PANEL * dimensions + place % PANEL;
}

/* The last panel is filled up with copies of the last point. */
static inline Status pack_panels(const Cost *cost, Side side, Sites *sites, Worker *worker) {
    const int32_t dimensions = cost->dimensions, padded = (int32_t)round_up(sites->count, PANEL);
    sites->panels = ARENA_ARRAY(&worker->arena, double, (int64_t)padded * dimensions);
    TRY(worker_memory(worker));
    for (int32_t place = 0; place < padded; place++) {
        const double *point = site_point(cost, side, sites, (int32_t)min_int(place, sites->count - 1));
        double *packed = panel_point(sites, dimensions, place);
        for (int32_t k = 0; k < dimensions; k++) packed[(int64_t)k * PANEL] = point[k] * cost->scale;
        TRY(worker_spend(worker, dimensions));
    }
    return STATUS_OK;
}

/* The costs from one point, not yet scaled, to `count` packed ones; overruns to a multiple of
 * WIDEST_LANES. */
DECLARE_KERNEL(void, panel_row, const Cost *cost, const double *point, const double *panels, int32_t count,
               double *out);

/* With many dimensions the vectors can run along them, and nothing needs packing. That skips the scaling
 * until the end, so the scale must be moderate. */
static inline bool folds_in_place(const Cost *cost) {
    return cost->dimensions >= TUNED(100, 32) && cost->scale > 0x1p-100 && cost->scale < 0x1p100;
}

/* The costs from 1 or FOLD_ROWS points to all of `cols`. */
enum { FOLD_ROWS = 3 };
DECLARE_KERNEL(void, fold_rows, const Cost *cost, const double *const *points, int rows, const Sites *cols,
               double *out, int64_t stride);

/* The sum of squares, sum or maximum of |scale * x - scale * y|. */
DECLARE_KERNEL(double, fold_pair, const double *x, const double *y, int32_t dimensions, double scale,
               Metric metric);

/* Returns whether all coordinates are finite. */
DECLARE_KERNEL(bool, widen_box, const double *points, int32_t count, int32_t dimensions, double *low,
               double *high);
