/* Exact nearest neighbours. Lower bounds order the work and spare solves, but never give a distance. */
#pragma once

#include "batch/batch.h"

/* Each item's centre of weight, and a bound on its rounding error. For a norm, two items are at least as far
 * apart as their centres. NULL where that bound is not valid or not wanted. */
typedef struct {
    const double *points, *errors;
} Centres;

/* The batch's rows are the queries and its columns the corpus, all valid. Writes k of each per query. */
CHECKED Status batch_nearest(Batch *batch, const Centres centres[2], int64_t k, Worker *worker,
                             double *distances, int64_t *indices);
