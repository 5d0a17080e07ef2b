/* Many transport problems, on the one parallel loop. */
#pragma once

#include "transport/transport.h"

/* One side's items, back to back: item k is entries starts[k] to starts[k + 1] of each array given. */
typedef struct {
    int64_t count;
    const int64_t *starts; /* NULL: uniform weights over all of the cost's bins */
    const double *weights;
    const int32_t *bins;            /* of sparse histograms, */
    int32_t width;                  /* all below this */
    const double *points, *vectors; /* as in a Cost */
    const double *totals;           /* of each item's weights; for batch_matrix and batch_nearest */
} Items;

typedef enum {
    COSTS_SHARED,  /* costs[0] for all */
    COSTS_STACKED, /* costs[0] is the first of several dense matrices in a row */
    COSTS_LISTED,  /* costs[k] */
    COSTS_CLOUDS,  /* costs[0] gives the metric, and the items the points */
} CostLayout;

typedef struct {
    Problem options;
    CostLayout layout;
    Cost *costs;
    Items items[2];
    int64_t failed[2]; /* on failure, the items at fault; -1 if it is the shared cost */
} Batch;

/* Item k against item k. Either `values` or `solutions` is NULL. */
CHECKED Status batch_pairs(Batch *batch, Worker *worker, double *values, Solution *solutions);

/* Every item against every item. If `symmetric`, each pair is solved once. */
CHECKED Status batch_matrix(Batch *batch, Worker *worker, bool symmetric, double *values);

/* For the drivers. `solves` is about how many values will be asked for. */
CHECKED Status batch_open(Batch *batch, double solves, Worker *worker);
double batch_pair_nanoseconds(const Batch *batch);
CHECKED Status batch_pose(const Batch *batch, Worker *worker, int64_t first, int64_t second, Cost *cost,
                          Problem *problem);
CHECKED Status batch_value(const Batch *batch, Worker *worker, int64_t first, int64_t second, double *value);
