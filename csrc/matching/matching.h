/* Matchings that are small, of middling size, or easy: augmenting paths, from the best prices to be had. */
#pragma once

#include "matching/paths.h"

/* Optimal pairs. */
typedef struct {
    Side short_side;
    double limit;        /* what a pair must beat, or infinity if the short side must all be matched */
    int32_t *partner[2]; /* by the short side, then by the long side; may be FREE */
    double *paid;        /* by the short side */
    double *price;       /* by the long side: minus the dual */
} Pairs;

/* Gives up, with `*solved` false, where the simplex would be more exact, or quicker. `warm` is NULL, or
 * the columns' duals in an earlier solution. An unchecked cost that holds a bad or huge value is never
 * solved, but may be reported as infeasible. */
CHECKED Status match_by_paths(const Cost *cost, double limit, const double *warm, Worker *worker,
                              Pairs *pairs, bool *solved);
