/* Matching by shortest augmenting paths (Tomizawa; Jonker and Volgenant), for small or easy problems.
 *
 * Rows join one at a time. Invariant: every reduced cost of a row that has joined is at least 0, its own is
 * 0, and a free column has price 0, the least of all. */
#pragma once

#include "cost/rows.h"
#include "transport/level.h"

/* For a level whose sites all weigh the same. If `*solved`, the simplex holds an optimal basis and need not
 * run; otherwise it is untouched. Unless `small`, gives up as soon as the paths grow long. */
CHECKED Status match_by_paths(const Level *level, Simplex *simplex, bool small, bool *solved);

/* Dijkstra's search over the columns. Arrays are as long as the rows, which have at least WIDEST_LANES
 * entries. */
typedef struct {
    double *price;    /* infinite once the search has settled the column */
    double *distance; /* likewise */
    double *via;      /* the row that the column was reached from */
    double *taken;    /* 0 for a free column, else infinite */
} Frontier;

/* Relaxes one row's arcs, which start at `base`; the first row of a search resets the distances. Returns the
 * nearest open column, a free one if there is a choice, or -1. */
DECLARE_KERNEL(int32_t, relax_row, Row row, int32_t i, double base, bool first, const Frontier *frontier);
