/* Lower bounds on the mean cost between a query and an item, from weak duality, for any cost.
 *
 * Any duals u for the query give the bound  sum_i a_i u_i + sum_j b_j min_i (c_ij - u_i).  With u = 0 that is
 * the relaxed transport in which each bin of the item takes its nearest bin of the query. Supergradient steps
 * on u then aim at the distance to beat, and stop once they pass it. Floats suffice, since every bound is
 * lowered by its rounding error. */
#pragma once

#include "batch/batch.h"
#include "runtime/isa.h"

/* The bins that the corpus uses. */
typedef struct {
    Sites bins;
    int32_t *slot; /* of each of the cost's columns among them */
} Vocabulary;

enum { TABLE_PADDING = 16 };

/* Lower bounds on the costs, in the solvers' units, from a query's bins to each bin of the vocabulary. */
typedef struct {
    float *costs; /* a line for each slot */
    int64_t stride;
    int32_t count;  /* the query's bins */
    float *share;   /* of its weight in each, padded with 0 */
    float *nearest; /* the least of each line */
    const int32_t *slot;
} Table;

CHECKED Status collect_vocabulary(const Batch *batch, Worker *worker, Vocabulary *vocabulary);

/* Leaves the table empty if it would be large, or its costs out of range. */
CHECKED Status tabulate(const Batch *batch, const Vocabulary *vocabulary, int64_t query, Worker *worker,
                        Table *table);

double relaxed_bound(const Table *table, const Items *corpus, int64_t item);

/* Whether the mean cost, or the Wasserstein distance, is proved to exceed the target. */
CHECKED Status histogram_is_beyond(const Table *table, const Items *corpus, int64_t item, double target,
                                   Worker *worker, bool *beyond);
CHECKED Status cloud_is_beyond(const Batch *batch, int64_t query, int64_t item, double target, Worker *worker,
                               bool *beyond);

/* One bin of an item. */
typedef struct {
    const float *line;
    float share;
} Demand;

/* `scratch` holds two padded lines. */
DECLARE_KERNEL(bool, ascend_beyond, const Table *table, const Demand *demands, int32_t count, double target,
               float *scratch);
DECLARE_KERNEL(void, find_nearest, const Table *table, int32_t first, int32_t end);
