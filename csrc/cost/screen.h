/* Lower bounds on Euclidean costs in many dimensions, from a single-precision matrix product.
 *
 * |x|^2 + |y|^2 - 2 x.y is several times quicker than summing squared differences, but it cancels. So it is
 * lowered by its worst-case error and only decides which pairs are worth computing properly. */
#pragma once

#include "cost/source.h"
#include "runtime/isa.h"

enum { SCREEN_PANEL = 32, SCREEN_ROWS = 48 };

/* One side's points, centred, scaled and packed in panels. */
struct Screen {
    int32_t count;
    double *centre;
    float *panels, *norms;
};

bool screen_pays(const Cost *cost);

/* Whether computing every pair properly would cost more than all the rest, even for a small problem. */
static inline bool screen_beats_matrix(const Cost *cost, int64_t pairs) {
    return pairs >= 100 * 100 && pairs * cost->dimensions > 1 << 23 && screen_pays(cost);
}

/* Whether the bounds can mostly tell what neighbours would gain by swapping partners. They cannot between
 * clouds that lie far apart, or within a few tight clusters. Judged on a sample. */
CHECKED Status screen_is_sharp(const CostSource *source, Worker *worker, bool *sharp);

CHECKED Status screen_pack(const Cost *cost, Side side, const Sites *sites, Worker *worker, Screen **screen);

/* Bounds from `count` sites of `side`, `step` apart from `first`, to the packed points of the other side.
 * Rows are overrun to a multiple of SCREEN_PANEL. Quickest for SCREEN_ROWS or more at a time. */
CHECKED Status screen_rows(const Cost *cost, Side side, const Sites *sites, const Screen *screen,
                           Worker *worker, int32_t first, int32_t step, int32_t count, float *out,
                           int64_t stride);

/* `points` holds `count` rows of floats, and zeros up to SCREEN_ROWS. */
DECLARE_KERNEL(void, screen_block, const Cost *cost, const float *points, const float *norms, int32_t count,
               const Screen *screen, int32_t first, int32_t end, float *out, int64_t stride);

/* Writes a centred and scaled point as floats. Returns the sum of their squares. */
DECLARE_KERNEL(double, narrow_point, const double *point, const double *centre, double scale,
               int32_t dimensions, float *out);
