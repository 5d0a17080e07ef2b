/* What depends on the farthest pair. */
#pragma once

#include "cost/cost.h"

/* The largest finite cost, in the caller's units, of a prepared cost. */
CHECKED Status largest_cost(const Cost *cost, Worker *worker, double *largest);

/* After prepare_points. A dearest matching costs at least as much as that pair, so if its cost does not
 * underflow, the units need no refitting. */
CHECKED Status prepare_to_maximise(Cost *cost, Worker *worker);
