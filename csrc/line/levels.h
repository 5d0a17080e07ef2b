/* Cumulative weights, or levels, are stored folded: up to half the total as they are, and from there on as
 * minus the weight that remains, ending in -0.0. Tiny weights so keep their digits at both ends of the line.
 * Levels are never divided by the total, so those of integer weights are exact. */
#pragma once

#include "line/sample.h"

/* Turns `weights`, the sorted weights with one spare entry in front, into the levels of `quantiles`. */
DECLARE_KERNEL(Status, accumulate_levels, Worker *worker, double *weights, Quantiles *quantiles);

/* Writes out the levels of unit weights, if there are no others. */
DECLARE_KERNEL(Status, require_levels, Worker *worker, Quantiles *quantiles);
