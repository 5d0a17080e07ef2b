/* W_1 is the integral of |U - V|. Within a bucket of values where U - V keeps its sign, the order of the
 * points does not matter: they can all be moved to one spot, and the change is their first moment about it.
 * Only the points of the other buckets, usually few, are left to be sorted. */
#pragma once

#include "line/sample.h"

/* Where that pays, replaces u and v by smaller samples whose W_1 is less by `*correction`. */
DECLARE_KERNEL(Status, condense, Worker *worker, Sample *u, Sample *v, double *correction);
