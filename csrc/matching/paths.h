/* Matching by shortest augmenting paths (Tomizawa; Jonker and Volgenant), for small or easy problems.
 *
 * Rows join one at a time. Invariant: every reduced cost of a row that has joined is at least 0, and its own
 * is 0. Only taken columns' prices rise, so if there are spare columns they keep the price 0, the least of
 * all. */
#pragma once

#include "cost/rows.h"

enum { FREE = -1 };

/* Optimal pairs. Each site of the short side has a partner. */
typedef struct {
    Side short_side;
    int32_t *partner[2]; /* by the short side, then by the long side, where it may be FREE */
    double *paid;        /* by the short side */
    double *price;       /* by the long side: minus the dual */
} Pairs;

/* Gives up, with `*solved` false, where another solver would be quicker or more exact. */
CHECKED Status match_by_paths(const Cost *cost, Worker *worker, Pairs *pairs, bool *solved);

/* Dijkstra's search over the columns. Arrays are as long as the rows, which have at least WIDEST_LANES
 * entries. */
typedef struct {
    double *price;    /* infinite once the search has settled the column */
    double *distance; /* likewise */
    double *via;      /* the row that the column was reached from */
    uint64_t *taken;  /* a bit for each column */
} Frontier;

/* Both return the nearest open column, a free one if there is a choice, or -1. The first starts a search from
 * a row; the second relaxes the arcs of row i, which start at `base`. */
DECLARE_KERNEL(int32_t, start_search, Row row, const Frontier *frontier);
DECLARE_KERNEL(int32_t, relax_row, Row row, int32_t i, double base, const Frontier *frontier);
