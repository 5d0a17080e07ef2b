/* A second start for paths that have run long, from estimated prices. */
#pragma once

#include "matching/paths.h"

/* Unless `must_finish`, which needs a dense source, the outcome stays TOO_FAR if no good estimate is
 * found. */
CHECKED Status join_from_estimates(Matcher *matcher, bool must_finish);

/* For a sparse source whose ties would cost an auction and the simplex more than paths do. */
CHECKED Status join_from_minima(Matcher *matcher);
