/* The order of a k-d tree's leaves. */
#pragma once

#include "runtime/worker.h"

/* How many sites a coarser level merges into one. */
enum { CELL = 4 };

/* Permutes `index` so that every aligned run of 2^k entries, from CELL up, is a cell of the tree. Taking one
 * point for each run of CELL therefore gives such an order again. */
CHECKED Status kd_order(Worker *worker, const double *points, int dimensions, int32_t *index, int32_t count);
