#include "batch/batch.h"

#include "cost/triangles.h"
#include "runtime/parallel.h"

Status batch_open(Batch *batch, double solves, Worker *worker) {
    batch->failed[ROWS] = batch->failed[COLS] = -1;
    if (batch->layout != COSTS_SHARED) return STATUS_OK;
    TRY(transport_prepare(&batch->options, batch->costs, worker));
    if (batch->options.totals > TOTALS_EQUAL) return STATUS_OK;
    /* A metric saves half of each solve or more, and most other costs show at once that they are none. */
    return check_triangles(batch->costs, solves * batch_pair_nanoseconds(batch) / TUNED(8, 1), worker);
}

double batch_pair_nanoseconds(const Batch *batch) {
    const int64_t costs = batch->layout == COSTS_LISTED ? batch->items[ROWS].count : 1;
    double sum = 0;
    for (const Cost *cost = batch->costs; cost < batch->costs + costs; cost++) {
        double pairs = 1;
        for (Side side = ROWS; side <= COLS; side++) {
            const Items *items = &batch->items[side];
            const bool own_sizes = items->starts && batch->layout != COSTS_LISTED;
            pairs *=
                own_sizes ? (double)items->starts[items->count] / (double)items->count : cost->count[side];
        }
        sum += 1000 + ((batch->options.weights[ROWS].ones ? 3 : 15) + 0.1 * cost->dimensions) * pairs;
    }
    return sum / (double)costs;
}

Status batch_pose(const Batch *batch, Worker *worker, int64_t first, int64_t second, Cost *cost,
                  Problem *problem) {
    *problem = batch->options;
    *cost = batch->costs[batch->layout == COSTS_LISTED ? first : 0];
    problem->cost = cost;
    if (batch->layout == COSTS_STACKED)
        cost->values = matrix_address(cost, first * cost->count[ROWS] * cost->count[COLS]);
    for (Side side = ROWS; side <= COLS; side++) {
        const Items *items = &batch->items[side];
        Weights *weights = &problem->weights[side];
        weights->count = cost->count[side != cost->transposed];
        if (!items->starts) continue;
        const int64_t *span = items->starts + (side == ROWS ? first : second), count = span[1] - span[0];
        if (batch->layout == COSTS_CLOUDS) {
            cost->count[side] = (int32_t)count;
            cost->points[side] = items->points + span[0] * cost->dimensions;
            if (items->vectors) cost->vectors[side] = items->vectors + span[0] * cost->dimensions;
        } else if ((items->bins ? items->width : count) != weights->count) {
            return STATUS_BAD_VALUE;
        }
        weights->count = (int32_t)count;
        weights->values = items->weights ? items->weights + span[0] : NULL;
        weights->index = items->bins ? items->bins + span[0] : NULL;
    }
    return batch->layout == COSTS_SHARED ? STATUS_OK : transport_prepare(problem, cost, worker);
}

static Status solve_pair(const Batch *batch, Worker *worker, int64_t first, int64_t second,
                         Solution *solution) {
    Cost cost;
    Problem problem;
    TRY(batch_pose(batch, worker, first, second, &cost, &problem));
    return transport_solve(&problem, worker, solution);
}

Status batch_value(const Batch *batch, Worker *worker, int64_t first, int64_t second, double *value) {
    Solution solution = {0};
    TRY(solve_pair(batch, worker, first, second, &solution));
    *value = solution.value;
    return STATUS_OK;
}

typedef struct {
    const Batch *batch;
    double *values;
    Solution *solutions;
    bool symmetric;
} Job;

static Status solve_item(void *context, Worker *worker, int64_t k) {
    const Job *job = context;
    if (job->solutions) return solve_pair(job->batch, worker, k, k, &job->solutions[k]);
    return batch_value(job->batch, worker, k, k, &job->values[k]);
}

Status batch_pairs(Batch *batch, Worker *worker, double *values, Solution *solutions) {
    TRY(batch_open(batch, values ? (double)batch->items[ROWS].count : 0, worker));
    Job job = {batch, values, solutions, false};
    const Status status = parallel_for(worker, batch->items[ROWS].count, batch_pair_nanoseconds(batch),
                                       solve_item, &job, batch->failed);
    batch->failed[COLS] = batch->failed[ROWS];
    return status;
}

static Status solve_cell(void *context, Worker *worker, int64_t cell) {
    const Job *job = context;
    const Batch *batch = job->batch;
    const int64_t width = batch->items[COLS].count, i = cell / width, j = cell % width;
    if (job->symmetric && j < i) return STATUS_OK;
    if (job->symmetric && j == i && batch->layout == COSTS_CLOUDS) {
        job->values[cell] = 0;
        return STATUS_OK;
    }
    TRY(batch_value(batch, worker, i, j, &job->values[cell]));
    if (!job->symmetric) return STATUS_OK;
    /* Totals that are only close are scaled to the first item's. */
    const double *totals = batch->items[ROWS].totals;
    const bool rescaled = batch->options.totals == TOTALS_CLOSE && !batch->options.per_unit;
    const bool by_rounding = !rescaled || fabs(totals[j] - totals[i]) <= 0x1p-46 * totals[i];
    job->values[j * width + i] = job->values[cell] * (by_rounding ? 1 : totals[j] / totals[i]);
    return STATUS_OK;
}

Status batch_matrix(Batch *batch, Worker *worker, bool symmetric, double *values) {
    const int64_t width = batch->items[COLS].count;
    TRY(batch_open(batch, (double)(batch->items[ROWS].count * width) / (1 + symmetric), worker));
    Job job = {batch, values, NULL, symmetric};
    int64_t cell = 0;
    const Status status = parallel_for(worker, batch->items[ROWS].count * width,
                                       batch_pair_nanoseconds(batch), solve_cell, &job, &cell);
    if (status != STATUS_OK) batch->failed[ROWS] = cell / width, batch->failed[COLS] = cell % width;
    return status;
}
