/* The largest finite cost, in the caller's units, of a prepared cost. */
#pragma once

#include "cost/cost.h"

CHECKED Status largest_cost(const Cost *cost, Worker *worker, double *largest);
