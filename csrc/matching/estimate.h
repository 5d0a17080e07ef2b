/* Prices to start paths from: earlier ones, or estimates once the paths have run long. */
#pragma once

#include "matching/paths.h"

/* From the columns' duals in the caller's units. Returns false, and leaves the prices 0, if they are of no
 * use. */
bool price_from_duals(Matcher *matcher, const Cost *cost, const double *duals);

/* Unless `must_finish`, which needs a dense source, the outcome stays TOO_FAR if no good estimate is
 * found. */
CHECKED Status join_from_estimates(Matcher *matcher, bool must_finish);

/* For a sparse source whose ties would cost an auction and the simplex more than paths do. */
CHECKED Status join_from_minima(Matcher *matcher);
