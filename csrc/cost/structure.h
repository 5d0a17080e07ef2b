/* What the costs' pattern, or a sample of them, says about the quickest way to solve. */
#pragma once

#include "cost/reader.h"

static inline bool is_thin(const Cost *cost) {
    const int64_t pairs = (int64_t)cost->count[ROWS] * cost->count[COLS];
    return cost->kind == COST_SPARSE && TUNED(8, 2) * cost->starts[cost->count[ROWS]] <= pairs;
}

/* Whether reading entry by entry beats writing out so many pairs, even if they would fit a cache. */
static inline bool entries_beat_matrix(const Cost *cost, int64_t pairs) {
    return pairs > TUNED(150 * 150, 9 * 9) && is_thin(cost);
}

/* True for points in a few dimensions and for low-rank matrices, where most sites have others that resemble
 * them; false for noise and for points in many dimensions. Judged on a sample, and only ever a matter of
 * speed. */
bool has_smooth_costs(const CostSource *source);

/* Whether two rows can often swap their columns at no cost, as with distances along a line or a lattice. */
bool has_tied_plans(const CostSource *source);

/* Whether a row's few cheapest columns often cost the same, as with small integers or on a plateau. */
CHECKED Status has_tied_choices(Reader *reader, bool *tied);
